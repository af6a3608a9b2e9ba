package regmap

import (
	"encoding/csv"
	"io"
	"serialdeck/core/text/codec"
	"slices"
)

// PlainColumns are in every export. The others are there only if a row or the map uses them.
var PlainColumns = []string{
	"name", "address", "type", "order", "scale", "offset", "unit", "brand", "slave", "hold_start",
}

// ExportCSV writes the map. Every row names the brand and slave, so the file cannot be read in another notation.
func ExportCSV(w io.Writer, m Map) error {
	points, err := m.Points()
	if err != nil {
		return err
	}
	table := make([][]string, 1+len(points))
	addColumn := func(name string, cellOf func(Point) string) {
		if !slices.Contains(PlainColumns, name) &&
			!slices.ContainsFunc(points, func(p Point) bool { return cellOf(p) != "" }) {
			return
		}
		table[0] = append(table[0], name)
		for i, p := range points {
			cell := cellOf(p)
			if _, isNumber := codec.Number(cell); !isNumber {
				cell = codec.Cell(cell)
			}
			table[1+i] = append(table[1+i], cell)
		}
	}
	for _, field := range RowFields {
		addColumn(field.Name, func(p Point) string {
			if ModiconPattern.MatchString(p.Address) && p.Address[0] == '0' { // A spreadsheet would drop the zeros.
				p.Address = p.Place.String()
			}
			return field.Get(p.Row)
		})
	}
	for _, field := range MapFields {
		addColumn(field.Name, func(Point) string { return field.Get(m) })
	}
	table[0][0] = codec.BOM + table[0][0]
	return csv.NewWriter(w).WriteAll(table)
}
