package plc

import (
	"cmp"
	"errors"
	"fmt"
	"serialdeck/core/modbus"
	"slices"
	"strings"
)

// MaxRows bounds a map.
const MaxRows = 2000

// Row is one named value. An empty type or order follows from the address and the brand.
type Row struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	modbus.Format
	Unit string `json:"unit,omitempty"`
}

// Map is the values of one slave.
type Map struct {
	// Name is empty for a brand's default group.
	Name  string `json:"name"`
	Brand string `json:"brand"`
	Slave int    `json:"slave"`
	// HoldStart is the V memory byte at which a Siemens program starts its holding registers.
	HoldStart int   `json:"hold_start,omitempty"`
	Rows      []Row `json:"rows"`
}

// Point is a row with everything worked out.
type Point struct {
	Row
	Place Place
}

// Preset returns a brand's default group.
func Preset(brand Brand, slave int) Map {
	m := Map{Brand: brand.Name, Slave: slave}
	for _, device := range brand.Defaults {
		m.Rows = append(m.Rows, Row{Name: device, Address: device})
	}
	return m
}

// fieldError blames one field of a row, so that an import can name the column.
type fieldError struct {
	field string
	error
}

// Resolve works out a row in the map's notation.
func (m Map) Resolve(r Row) (Point, error) {
	brand, err := BrandOf(m.Brand)
	if err != nil {
		return Point{}, fieldError{"brand", err}
	}
	place, implied, err := brand.locate(r.Address, r.Type == modbus.Bit, m.HoldStart)
	if err != nil {
		return Point{}, fieldError{"address", err}
	}
	if place.Table.HoldsBits() {
		implied = modbus.Bit
	}
	r.Name, r.Type, r.Order = cmp.Or(r.Name, r.Address), cmp.Or(r.Type, implied, modbus.U16), cmp.Or(r.Order, brand.Order)
	switch {
	case !slices.Contains(modbus.Types, string(r.Type)):
		err = fieldError{"type", fmt.Errorf("the type must be one of %s, not %.40q", strings.Join(modbus.Types, ", "), r.Type)}
	case !slices.Contains(modbus.Orders, string(r.Order)):
		err = fieldError{"order", fmt.Errorf("the order must be named by letters (%s), not %.40q", strings.Join(modbus.Orders, ", "), r.Order)}
	case place.Table.HoldsBits() != (r.Type == modbus.Bit):
		err = fieldError{"type", fmt.Errorf("%s is in the %s table, which cannot hold type %s", r.Address, place.Table, r.Type)}
	case r.Type == modbus.Bit && (r.Scale != 0 && r.Scale != 1 || r.Offset != 0):
		err = fieldError{"scale", errors.New("a bit has no scale or offset")}
	case place.Address+r.Type.Words() > 1<<16 || place.Address < 0:
		err = fieldError{"address", fmt.Errorf("%s as %s runs past wire address 65535", r.Address, r.Type)}
	}
	return Point{r, place}, err
}

// Points resolves every row, or says which one is wrong.
func (m Map) Points() ([]Point, error) {
	if len(m.Rows) > MaxRows {
		return nil, fmt.Errorf("a map may have %d rows at most", MaxRows)
	}
	if err := modbus.Read(m.Slave, modbus.Holding, 0, 1).Check(); err != nil {
		return nil, err
	}
	points, names := make([]Point, len(m.Rows)), map[string]bool{}
	for i, row := range m.Rows {
		var err error
		if points[i], err = m.Resolve(row); err != nil {
			return nil, fmt.Errorf("row %q: %w", cmp.Or(row.Name, row.Address), err)
		}
		name := strings.ToLower(points[i].Name)
		if names[name] {
			return nil, fmt.Errorf("two rows are named %q", points[i].Name)
		}
		names[name] = true
	}
	return points, nil
}

// Named returns the row with a name, in any letter case.
func (m Map) Named(name string) (Row, bool) {
	i := slices.IndexFunc(m.Rows, func(r Row) bool { return strings.EqualFold(cmp.Or(r.Name, r.Address), strings.TrimSpace(name)) })
	if i < 0 {
		return Row{}, false
	}
	return m.Rows[i], true
}

// Device resolves a row's name or, failing that, an address.
func (m Map) Device(name string) (Point, error) {
	row, ok := m.Named(name)
	if !ok {
		row = Row{Address: strings.TrimSpace(name)}
	}
	return m.Resolve(row)
}

func (p Point) end() int { return p.Place.Address + p.Type.Words() }

// span returns where the point lies among a request's values, and whether the request covers any and all of it.
func (p Point) span(r modbus.Request) (at, end int, touched, whole bool) {
	at, end = p.Place.Address-r.Address, p.end()-r.Address
	touched = p.Place.Table == r.Function.Table() && end > 0 && at < r.Count
	return at, end, touched, touched && at >= 0 && end <= r.Count
}

// WriteRequest returns the request that stores a value, given in the row's units.
func (p Point) WriteRequest(slave int, value string) (modbus.Request, error) {
	words, err := p.Encode(value)
	if err != nil {
		return modbus.Request{}, err
	}
	request, err := modbus.Write(slave, p.Place.Table, p.Place.Address, words)
	request.Label = fmt.Sprintf("Set %s to %s", p.Name, p.Show(words))
	return request, err
}

// Show writes registers as the row's value with its unit.
func (p Point) Show(words []uint16) string {
	text, _ := p.Decode(words)
	return strings.TrimSpace(text + " " + p.Unit)
}
