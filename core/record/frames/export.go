package frames

import (
	"context"
	"encoding/csv"
	"io"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/codec"
	"strconv"
)

const mostColumns = 1024

// Export writes frames as CSV, with a column for each of the first mostColumns names of values.
func Export(ctx context.Context, w io.Writer, c *frame.Codec, frames []*frame.Frame) error {
	header := []string{codec.BOM + "time", "direction", "sender", "ok", "hex", "summary"}
	columns := map[string]int{}
	for _, f := range frames {
		for _, v := range c.AppendSeries(nil, f) {
			if columns[v.Name] == 0 && len(columns) < mostColumns {
				columns[v.Name], header = len(header), append(header, codec.Cell(v.Name))
			}
		}
	}
	out := csv.NewWriter(w)
	err := out.Write(header)
	for i := 0; i < len(frames) && err == nil; i++ {
		f, row := frames[i], make([]string, len(header))
		copy(row, []string{
			f.Time.Format(lines.TimeLayout), f.Direction(), codec.Cell(f.Origin), strconv.FormatBool(f.OK),
			codec.Hex(f.Data), codec.Cell(c.Summary(f)),
		})
		for _, v := range c.AppendSeries(nil, f) {
			if column := columns[v.Name]; column > 0 && (v.IsText() || v.Named() != "") {
				row[column] = codec.Cell(v.String())
			} else if column > 0 {
				row[column] = v.String()
			}
		}
		err = context.Cause(ctx)
		if err == nil {
			err = out.Write(row)
		}
	}
	out.Flush()
	if err == nil {
		err = out.Error()
	}
	return err
}
