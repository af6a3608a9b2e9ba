package series

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"slices"
	"time"
)

// table is a CSV file with a column for each series, and a row for each time.
type table struct {
	out   *csv.Writer
	names []string
}

func newTable(w io.Writer, columns []*Series) *table {
	t, header := &table{out: csv.NewWriter(w)}, []string{codec.BOM + "time"}
	for _, s := range columns {
		t.names, header = append(t.names, s.Name), append(header, codec.Cell(s.Name))
	}
	_ = t.out.Write(header) // finish tells.
	return t
}

func (t *table) finish(err error) error {
	t.out.Flush()
	return errors.Join(err, t.out.Error())
}

// add writes the rows between two times. It leaves out the series that have no column.
func (t *table) add(ctx context.Context, all []*Series, from, to int64) error {
	const timeLayout = "2006-01-02 15:04:05.000000"
	columns, next := make([]*Series, len(t.names)), make([]int, len(t.names))
	for i, name := range t.names {
		columns[i] = &Series{}
		if place := slices.IndexFunc(all, func(s *Series) bool { return s.Name == name }); place >= 0 {
			columns[i], next[i] = all[place], all[place].index(from)
		}
	}
	row := make([]string, 1+len(columns))
	for ctx.Err() == nil {
		at := to + 1
		for i, s := range columns {
			if next[i] < s.length {
				at = min(at, s.point(next[i]).At)
			}
		}
		if at > to {
			return nil
		}
		clear(row)
		for i, s := range columns {
			if next[i] == s.length || s.point(next[i]).At != at {
				continue
			}
			if value := s.point(next[i]).Value; !math.IsNaN(value) {
				row[0], row[i+1] = time.Unix(0, at).Format(timeLayout), frame.Value{Number: value}.String()
			}
			next[i]++
		}
		if row[0] != "" && t.out.Write(row) != nil {
			return nil //nolint:nilerr // finish tells.
		}
	}
	return context.Cause(ctx)
}
