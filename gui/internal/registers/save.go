package registers

import (
	"context"
	"encoding/csv"
	"io"
	"serialdeck/core/bus/poll"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"strconv"
	"time"
)

// saveValues writes the rows that are listed, with the values that they have now.
func (v *view) saveValues() {
	rows := v.grid.values
	if !v.exploring {
		rows = nil
		for _, each := range v.rows.order {
			if !each.isHeading {
				rows = append(rows, v.rows.all[each.place])
			}
		}
	}
	table := [][]string{{codec.BOM + "name", "slave", "address", "value", "unit", "time", "error"}}
	for _, row := range rows {
		table = append(table, cellsOf(row))
	}
	name := "values-" + time.Now().Format("20060102-150405") + ".csv"
	v.SaveFile(kit.Tr("Export CSV"), name, func(_ context.Context, out io.Writer) error {
		return csv.NewWriter(out).WriteAll(table)
	})
}

// cellsOf gives no value for a row that has failed. The time tells an old one.
func cellsOf(row poll.Live) []string {
	var value, at string
	if row.Err == nil && row.Words != nil {
		value, at = row.Value(row.Words), row.At.Format(time.DateTime)
	}
	if _, isNumber := codec.Number(value); !isNumber {
		value = codec.Cell(value)
	}
	return []string{
		codec.Cell(row.Name), strconv.Itoa(row.SlaveID), row.Where(), value, codec.Cell(row.Unit), at,
		codec.Cell(kit.Words(row.Err)),
	}
}
