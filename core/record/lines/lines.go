package lines

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"math"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"slices"
	"strings"
	"time"
)

// TimeLayout is how times are written in results and files.
const TimeLayout = "2006-01-02 15:04:05.000"

// Newest stands for the end of the journal, wherever that is.
const Newest = math.MaxInt64

const hexRowBytes = 16

// RowBytes is the number of bytes in a row of hex.
func (o Options) RowBytes() int { return cmp.Or(o.HexWidth, hexRowBytes) }

// Line is one line as it is shown.
type Line struct {
	Raw
	Cells []vt.Cell
	// Previous is the time of the line before, if that is known.
	Previous time.Time
}

// Text is the line without its colours.
func (l Line) Text() string { return vt.Text(l.Cells) }

// Stamped is the line as a log file has it.
func (l Line) Stamped() string {
	who := ""
	if l.Origin != "" {
		who = "[" + vt.Plain(l.Origin) + "] "
	}
	return fmt.Sprintf("%s %s %s%s", l.Time.Format(TimeLayout), l.Kind.Arrow(), who, l.Text())
}

// Scan yields the lines that overlap the offsets from..to. A line's Cells are
// valid until the next one is yielded.
func Scan(j *journal.Journal, o Options, from, to int64) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		received := vt.NewLineRenderer(o.Encoding)
		var previous time.Time
		for raw := range pieces(context.Background(), j, o, from, to) {
			if o.Hex && raw.Next+hexRowBytes > from { // A row of a long run has its own time.
				for first := range j.Records(raw.Offset, raw.Offset+1) {
					raw.Time = first.Time
				}
			}
			if raw.Next > from {
				if !yield(Line{Raw: raw, Cells: o.render(received, raw), Previous: previous}) {
					return
				}
			} else if !o.Hex && raw.Kind == journal.Received && carriesOver(raw.Data) {
				received.Render(raw.Data)
			}
			previous = raw.Time
		}
	}
}

// carriesOver reports whether a line can affect how later ones are drawn.
func carriesOver(data []byte) bool {
	return data[len(data)-1] != '\n' || bytes.IndexByte(data, 0x1B) >= 0 || len(data) < 8
}

// pieces is split, with hex lines cut into rows.
func pieces(ctx context.Context, j *journal.Journal, o Options, from, to int64) iter.Seq[Raw] {
	if !o.Hex {
		return split(ctx, j, o, from, to)
	}
	return func(yield func(Raw) bool) {
		for raw := range split(ctx, j, o, from, to) {
			size := o.RowBytes()
			if raw.Kind == journal.Note {
				size = len(raw.Data)
			}
			for data := range slices.Chunk(raw.Data, size) {
				row := Raw{Record: raw.Record, Next: raw.Offset + int64(len(data))}
				row.Data = data
				if row.Offset >= to || !yield(row) {
					return
				}
				raw.Record = raw.Skip(int64(len(data)))
			}
		}
	}
}

// Before returns the start of the nth line before offset, or of the first line
// if there are fewer. The line that holds offset-1 is the first counted.
func Before(j *journal.Journal, o Options, offset int64, n int) int64 {
	start, end := j.Bounds()
	start, offset = max(start, o.Floor), min(offset, end)
	for span := int64(128 * max(n, 1)); n > 0 && offset > start; span *= 2 {
		from := max(offset-span, start)
		var starts []int64
		for raw := range pieces(context.Background(), j, o, from, offset) {
			if raw.Next > from {
				starts = append(starts, raw.Offset)
			}
		}
		if len(starts) >= n {
			return starts[len(starts)-n]
		}
		if from == start {
			return start
		}
	}
	return max(offset, start)
}

func (o Options) render(received *vt.LineRenderer, raw Raw) []vt.Cell {
	faint := vt.Style{Attr: vt.Faint}
	switch {
	case raw.Kind == journal.Note:
		return vt.AppendText(nil, string(raw.Data), faint)
	case o.Hex:
		cells := vt.AppendText(nil, fmt.Sprintf("%-*s", 3*o.RowBytes()+1, codec.Hex(raw.Data)), vt.Style{})
		return vt.AppendText(cells, printable(raw.Data), faint)
	case raw.Kind == journal.Received:
		return received.Render(raw.Data)
	case raw.Meaning != "":
		return vt.AppendText(vt.AppendText(nil, raw.Meaning+"  ", vt.Style{}), o.literal(raw.Data), faint)
	}
	return vt.AppendText(nil, o.literal(raw.Data), vt.Style{})
}

// literal shows sent bytes as text if that is what they are, and else as hex.
func (o Options) literal(data []byte) string {
	const typedControls = "\t\x1b\x15" // Tab, Escape, and the Ctrl-U before a shell command.
	text, used := o.Encoding.Decode(data)
	text = strings.TrimRight(text, "\r\n")
	binary := strings.ContainsFunc(text, func(r rune) bool {
		return r == '\uFFFD' || vt.Visible(r) != r && !strings.ContainsRune(typedControls, r)
	})
	if used < len(data) || binary {
		return codec.Hex(data)
	}
	return text
}

func printable(data []byte) string {
	text := bytes.Clone(data)
	for i, b := range text {
		if b < ' ' || b > '~' {
			text[i] = '.'
		}
	}
	return string(text)
}

// ExportReceived writes the exact bytes that the device sent.
func ExportReceived(ctx context.Context, w io.Writer, j *journal.Journal, o Options) error {
	out := bufio.NewWriter(w)
	for record := range j.Records(o.Floor, j.End()) {
		if record.Kind.Direction() != "rx" {
			continue
		}
		if _, err := out.Write(record.Data); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return out.Flush()
}

// OptionsFor says how the settings split traffic into lines.
func OptionsFor(v config.Values) Options {
	options := Options{Encoding: v.Encoding, Hex: v.HexMode, BreakOnCR: v.CRBreaks, ShowKeys: v.LocalEcho}
	if v.Aggregate {
		options.Gap = notify.Millis(v.AggregateMs)
	}
	return options
}
