package regmap

import (
	"cmp"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strings"
	"time"
)

// MaxRows bounds a map.
const MaxRows = 2000

// GenericBrand uses plain wire addresses.
const GenericBrand = "Generic"

// Row is one named value. An empty type or order follows from the address and the brand.
type Row struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	modbus.Format
	Unit string `json:"unit,omitempty"`
	// ScaleFrom names a row that holds a power of ten, by which the value is multiplied.
	ScaleFrom string `json:"scale_from,omitempty"`
	// NotAvailable lists the raw values that mean that there is none, as in "0x8000; -1".
	NotAvailable string `json:"not_available,omitempty"`
	// Description and VendorAddress are the vendor's words, and how its manual writes the address.
	Description   string `json:"description,omitempty"`
	VendorAddress string `json:"vendor_address,omitempty"`
	// Slave takes the place of the map's.
	Slave Optional[int] `json:"slave,omitzero"`
	// These change only how the value is shown. States is written as "0=Stop; 1=Run", and Flags likewise for bits.
	Decimals Optional[int] `json:"decimals,omitzero"`
	States   string        `json:"states,omitempty"`
	Flags    string        `json:"flags,omitempty"`
	Radix    Radix         `json:"show,omitempty"`
	// PollMs takes the place of the table's interval.
	PollMs    int               `json:"poll_ms,omitempty"`
	AlarmLow  Optional[float64] `json:"alarm_low,omitzero"`
	AlarmHigh Optional[float64] `json:"alarm_high,omitzero"`
	Limits
}

// Manners are what a slave needs of the master.
type Manners struct {
	// WriteMultiple writes even one value with function 15 or 16.
	WriteMultiple bool `json:"write_multiple,omitempty"`
	// GapMs is the least silence before a request.
	GapMs int `json:"gap_ms,omitempty"`
	// MaxRead is the most items in one read. Zero is the standard's limit.
	MaxRead int `json:"max_read,omitempty"`
	// Retries is how often an unanswered read is repeated. A write never is.
	Retries int `json:"retries,omitempty"`
}

// Map is the values of one slave, or of several if rows name their own.
type Map struct {
	// Name is empty for a brand's default group.
	Name  string `json:"name"`
	Brand string `json:"brand"`
	Slave int    `json:"slave"`
	// HoldStart is the V memory byte at which a Siemens program starts its holding registers.
	HoldStart int `json:"hold_start,omitempty"`
	Manners
	Rows []Row `json:"rows"`
	// Answers are those that were given when it was imported. They serve its next import.
	Answers Answers `json:"import_answers,omitzero"`
}

// NewMap returns an empty map with no name.
func NewMap() Map { return Map{Brand: GenericBrand, Slave: 1} }

// Point is a row with everything worked out.
type Point struct {
	Row
	Place Place
	Manners
	// Power is set for a row with ScaleFrom.
	Power Power

	sentinels sentinels
}

// Preset returns a brand's default group.
func Preset(brand Brand, slave int) Map {
	m := Map{Brand: brand.Name, Slave: slave}
	for _, device := range brand.Defaults {
		m.Rows = append(m.Rows, Row{Name: device, Address: device})
	}
	return m
}

// FieldError blames one field of a row, so that an import can name the column.
type FieldError struct {
	Field string
	error
}

// Resolve works out a row in the map's notation.
func (m Map) Resolve(r Row) (Point, error) { return (&resolver{Map: m}).resolve(r) }

// ResolveAlone is Resolve, but leaves the row that ScaleFrom names to be found later.
func (m Map) ResolveAlone(r Row) (Point, error) {
	brand, err := BrandOf(m.Brand)
	if err != nil {
		return Point{}, FieldError{"brand", err}
	}
	place, implied, err := brand.locate(r.Address, r.Type == modbus.Bit, m.HoldStart)
	if err != nil {
		return Point{}, FieldError{"address", err}
	}
	if place.Table.HoldsBits() {
		implied = modbus.Bit
	}
	r.Name, r.Type, r.Order = cmp.Or(r.Name, r.Address), cmp.Or(r.Type, implied, modbus.U16), cmp.Or(r.Order, brand.Order)
	switch {
	case !slices.Contains(modbus.Types, string(r.Type)):
		err = FieldError{
			"type", coded.Errorf("type_not", "the type must be one of %s, not %.40q", strings.Join(modbus.Types, ", "), r.Type),
		}
	case !slices.Contains(modbus.Orders, string(r.Order)):
		err = FieldError{
			"order",
			coded.Errorf("order_named_letters",
				"the order must be named by letters (%s), not %.40q", strings.Join(modbus.Orders, ", "), r.Order),
		}
	case place.Table.HoldsBits() != (r.Type == modbus.Bit):
		err = FieldError{
			"type", coded.Errorf("table_cannot_hold",
				"%s is in the %s table, which cannot hold type %s", r.Address, place.Table, r.Type),
		}
	case r.Check() != nil:
		err = FieldError{"type", r.Check()}
	case place.Address+r.Size() > 1<<16 || place.Address < 0:
		err = FieldError{"address", coded.Errorf("runs_past_wire",
			"%s as %s runs past wire address 65535", r.Address, r.Type)}
	default:
		err = r.checkUse()
	}
	manners := m.Manners
	manners.WriteMultiple = manners.WriteMultiple || brand.LacksWriteCoil && place.Table == modbus.Coil
	point := Point{Row: r, Place: place, Manners: manners}
	if err == nil {
		point.sentinels, err = parseSentinels(r)
	}
	return point, err
}

// checkUse checks the parts of a row that do not say where the value is.
func (r Row) checkUse() error {
	crossed := func(low, high Optional[float64]) bool { return low.Given && high.Given && low.Value > high.Value }
	switch badNames := r.checkNames(); {
	case badNames != nil:
		return badNames
	case crossed(r.Min, r.Max):
		return FieldError{"min", coded.Errorf("minimum_above_maximum", "the minimum is above the maximum")}
	case crossed(r.AlarmLow, r.AlarmHigh):
		return FieldError{"alarm_low", coded.Errorf("low_alarm_above", "the low alarm is above the high one")}
	case r.Type == modbus.String && (r.Min.Given || r.Max.Given):
		return FieldError{"min", coded.Errorf("string_no_minimum", "a string has no minimum or maximum")}
	}
	return nil
}

// Points resolves every row, or says which one is wrong.
func (m Map) Points() ([]Point, error) {
	if len(m.Rows) > MaxRows {
		return nil, coded.Errorf("map_rows_most", "a map may have %d rows at most", MaxRows)
	}
	if err := modbus.Read(m.Slave, modbus.Holding, 0, 1).CheckForm(); err != nil {
		return nil, err
	}
	points, names := make([]Point, len(m.Rows)), map[string]bool{}
	r := resolver{Map: m}
	for i, row := range m.Rows {
		var err error
		points[i], err = r.resolve(row)
		if err != nil {
			return nil, coded.Errorf("regmap_row", "row %q: %w", cmp.Or(row.Name, row.Address), err)
		}
		name := strings.ToLower(points[i].Name)
		if names[name] {
			return nil, coded.Errorf("two_rows_named", "two rows are named %q", points[i].Name)
		}
		names[name] = true
	}
	return points, nil
}

// Named returns the row with a name, in any letter case.
func (m Map) Named(name string) (Row, bool) {
	i := slices.IndexFunc(m.Rows, func(r Row) bool {
		return strings.EqualFold(cmp.Or(r.Name, r.Address), strings.TrimSpace(name))
	})
	if i < 0 {
		return Row{}, false
	}
	return m.Rows[i], true
}

// FreeRowName returns a row's name, with a number if the map has that name already.
func (m Map) FreeRowName(r Row) string {
	wanted := cmp.Or(r.Name, r.Address)
	name := wanted
	for n := 2; ; n++ {
		if _, taken := m.Named(name); !taken {
			return name
		}
		name = fmt.Sprintf("%s (%d)", wanted, n)
	}
}

// Device resolves a row's name or, failing that, an address.
func (m Map) Device(name string) (Point, error) {
	row, ok := m.Named(name)
	if !ok {
		row = Row{Address: strings.TrimSpace(name)}
	}
	return m.Resolve(row)
}

// Covers reports whether the map has anything to say about a slave.
func (m Map) Covers(slave int) bool {
	return m.Slave == slave || slices.ContainsFunc(m.Rows, func(r Row) bool { return r.Slave == Some(slave) })
}

// Rate is how often the row is polled in a table with that interval.
func (r *Row) Rate(interval time.Duration) time.Duration {
	if r.PollMs > 0 {
		return notify.Millis(r.PollMs)
	}
	return interval
}
