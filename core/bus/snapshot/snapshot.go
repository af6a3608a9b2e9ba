// Package snapshot saves a device's values, compares them with another device's or another day's, and writes them back.
//
// Invariants:
//   - A snapshot holds its own rows and their raw registers, so that it means the same whatever becomes of its map.
//   - Only rows that are named are written, within the limits that hold today, and each is judged by reading it back.
package snapshot

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"time"
)

const (
	version     = 1
	longestName = 80
)

// Snapshot is what one slave held at one time.
type Snapshot struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
	Port string    `json:"port"`
	// By is the role of whoever saved it.
	By access.Role `json:"by"`
	// Map has the slave and its rows, and Values has one for each of those.
	Map    regmap.Map `json:"map"`
	Values []Value    `json:"values"`
}

// Value is one row's.
type Value struct {
	// Words are the row's registers, and its power's. They are missing if Error says why.
	Words []uint16 `json:"registers,omitempty"`
	Error string   `json:"error,omitempty"`
}

// Points returns its rows, or says why it is not sound.
func (s Snapshot) Points() ([]regmap.Point, error) {
	points, err := s.Map.Points()
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(s.Name) == "" || len([]rune(s.Name)) > longestName:
		return nil, coded.Errorf("snapshot_name", "a snapshot needs a name of up to %d characters", longestName)
	case len(points) != len(s.Values):
		return nil, coded.Errorf("rows_values", "it has %d rows and %d values", len(points), len(s.Values))
	}
	for i := range points {
		size := points[i].Size()
		if points[i].HasPower() {
			size++
		}
		if words := s.Values[i].Words; words != nil && len(words) != size {
			return nil, coded.Errorf("snapshot_row_takes_registers",
				"the row %q takes %d registers, and has %d", points[i].Name, size, len(words))
		}
	}
	return points, nil
}

// Unread names the rows that could not be read.
func (s Snapshot) Unread() (names []string) {
	for i, value := range s.Values {
		if value.Words == nil {
			names = append(names, s.Map.Rows[i].Name)
		}
	}
	return names
}

// WritableRows names those that were writable when it was saved.
func (s Snapshot) WritableRows() (names []string) {
	points, _ := s.Points() // One that is not sound has none.
	for _, p := range points {
		if p.Writable() {
			names = append(names, p.Name)
		}
	}
	return names
}

// ExportCSV writes a line for each row.
func (s Snapshot) ExportCSV(out io.Writer) error {
	points, err := s.Points()
	table := [][]string{{codec.BOM + "name", "slave", "address", "value", "state", "unit", "registers", "error"}}
	for i, p := range points {
		var value, state, registers string
		if words := s.Values[i].Words; words != nil {
			state, registers = p.Named(words), strings.Trim(fmt.Sprintf("%#04x", words[:p.Size()]), "[]")
			if p.IsAvailable(words) {
				value, _ = p.Decode(words)
			}
		}
		if _, isNumber := codec.Number(value); !isNumber {
			value = codec.Cell(value)
		}
		table = append(table, []string{
			codec.Cell(p.Name), fmt.Sprint(s.Map.Slave), p.Where(), value, codec.Cell(state), codec.Cell(p.Unit), registers,
			codec.Cell(s.Values[i].Error),
		})
	}
	if err != nil {
		return err
	}
	return csv.NewWriter(out).WriteAll(table)
}

// Service holds the saved snapshots, and works with devices through the master.
type Service struct {
	config.Shelf[Snapshot]
	master *poll.Service
}

// Open loads dir/snapshots. The result is usable even with an error, which names the files left out.
func Open(dir string, master *poll.Service) (*Service, error) {
	s := &Service{master: master}
	s.Kind, s.NameOf = "snapshot", func(saved Snapshot) string { return saved.Name }
	s.Keeper = &config.Folder[Snapshot]{
		Dir: filepath.Join(dir, "snapshots"), Version: version, NameOf: s.NameOf,
		LeftOut: func(_ string, cause error) error {
			return coded.Errorf("snapshot_left_out", "a snapshot was left out: %w", cause)
		},
		Check: func(path string, saved Snapshot) error {
			if _, err := saved.Points(); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		},
	}
	return s, s.Open()
}

// rowsOfSlave returns the map with only the rows of its slave, none of which then names a slave of its own.
func rowsOfSlave(m regmap.Map) regmap.Map {
	m.Rows = slices.DeleteFunc(slices.Clone(m.Rows), func(r regmap.Row) bool { return r.Slave.Or(m.Slave) != m.Slave })
	for i := range m.Rows {
		m.Rows[i].Slave = regmap.Optional[int]{}
	}
	m.Answers = regmap.Answers{}
	return m
}

// take reads a map's rows from its slave, and saves nothing. It fails if no row can be read.
func (s *Service) take(
	ctx context.Context, c *session.Client, t session.Target, name string, m regmap.Map,
) (Snapshot, error) {
	m = rowsOfSlave(m)
	taken := Snapshot{
		Name: strings.TrimSpace(name), Time: time.Now(), By: c.Role(), Map: m,
		Values: make([]Value, len(m.Rows)),
	}
	points, err := taken.Points()
	if err == nil && len(points) == 0 {
		err = coded.Errorf("snapshot_no_rows", "the map %q has no rows for slave %d", m.Name, m.Slave)
	}
	if err != nil {
		return taken, session.BadArgument(err)
	}
	readings, err := s.master.Read(ctx, c, t, m.Slave, points)
	if err != nil {
		return taken, err
	}
	taken.Port = t.Name()
	for i, reading := range readings {
		taken.Map.Rows[i].Name, taken.Values[i].Words = points[i].Name, reading.Words
		if reading.Err != nil {
			taken.Values[i].Error = reading.Err.Error()
		}
	}
	if len(taken.Unread()) == len(points) {
		return taken, s.master.Explain(t.Port, m.Slave, readings[0].Err)
	}
	return taken, nil
}

// ErrExists refuses to replace a snapshot unasked.
var ErrExists = coded.Errorf("snapshot_exists", "there is a snapshot of that name")

// Backup takes a snapshot and saves it.
// To replace one takes overwrite and, for an assistant and the engineer's, their yes.
func (s *Service) Backup(
	ctx context.Context, c *session.Client, t session.Target, name string, m regmap.Map, overwrite bool,
) (Snapshot, error) {
	s.Reload() // Another instance may have saved one of that name.
	old, missing := s.Get(name)
	intent := access.Intent{Action: "save a snapshot", Detail: name}
	switch {
	case missing == nil && !overwrite:
		return Snapshot{}, ErrExists
	case missing == nil && old.By != access.Assistant:
		intent.Action, intent.AlwaysAsk = "replace a snapshot", true
	}
	if err := c.Permit(ctx, "", intent); err != nil {
		return Snapshot{}, err
	}
	taken, err := s.take(ctx, c, t, name, m)
	if err != nil {
		return taken, err
	}
	return taken, s.Change(ctx, taken.Name, func(stored *Snapshot) (*Snapshot, error) {
		if stored != nil && !stored.Time.Equal(old.Time) {
			return nil, coded.Errorf("changed_meanwhile", "it was changed meanwhile")
		}
		return &taken, nil
	})
}
