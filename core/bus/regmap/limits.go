package regmap

import (
	"math"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strconv"
	"strings"
)

// Limits bind what may be written to a row. Min and Max are in the row's units.
type Limits struct {
	ReadOnly bool              `json:"read_only,omitempty"`
	Min      Optional[float64] `json:"min,omitzero"`
	Max      Optional[float64] `json:"max,omitzero"`
}

// Range writes the allowed values, or nothing if all are.
func (r Row) Range() string {
	low, high := modbus.Rounded(r.Min.Value), modbus.Rounded(r.Max.Value)
	switch {
	case r.Min.Given && r.Max.Given:
		return strings.TrimSpace(low + " to " + high + " " + r.Unit)
	case r.Min.Given:
		return strings.TrimSpace("at least " + low + " " + r.Unit)
	case r.Max.Given:
		return strings.TrimSpace("at most " + high + " " + r.Unit)
	}
	return ""
}

// LimitError refuses a write. Code is the exception that a gateway's client gets for it.
type LimitError struct {
	Code   byte
	Reason error
}

func (e LimitError) Error() string { return e.Message().Error() }

// Message implements coded.Worded.
func (e LimitError) Message() *coded.Message {
	return coded.New("nothing_written", "nothing was written: %w", e.Reason)
}

// Refuse returns a LimitError, with the exception that a gateway answers.
func Refuse(code byte, reason error) error { return LimitError{code, reason} }

func (p *Point) refuseAsReadOnly() error {
	return Refuse(modbus.IllegalAddress,
		coded.Errorf("row_read_only", "%q (%s) is read-only in its map", p.Name, p.Where()))
}

// permit says why the point's limits forbid a write to its slave, if they do.
// A request with a mask must be checked again once the rest of its value has been read.
func (p *Point) permit(r *modbus.Request) error {
	at, _, touched, whole := p.Span(r)
	if !touched || p.Limits == (Limits{}) {
		return nil
	}
	written, all := p.BitsWritten(r, at)
	switch {
	case !written:
		return nil
	case p.ReadOnly:
		return p.refuseAsReadOnly()
	case !whole:
		return Refuse(modbus.IllegalValue,
			coded.Errorf("part_of_row", "that is only part of %q (%s), which must be %s", p.Name, p.Where(), p.Range()))
	case r.Values == nil:
		return Refuse(modbus.IllegalValue,
			coded.Errorf("masked_write", "a masked write cannot be checked against the limits of %q", p.Name))
	case !all:
		return nil
	}
	words := p.WordsIn(r)
	if _, isScaled := p.Scaled(words); !isScaled {
		return Refuse(modbus.IllegalValue,
			coded.Errorf("limits_need_scale", "the limits of %q depend on its scale, so it must be written by its name", p.Name))
	}
	text, value := p.Decode(words)
	if exact, err := strconv.ParseFloat(text, 64); err == nil { // The text is free of the noise that scaling leaves.
		value = exact
	}
	if math.IsNaN(value) || value < p.Min.Or(math.Inf(-1)) || value > p.Max.Or(math.Inf(1)) {
		return Refuse(modbus.IllegalValue,
			coded.Errorf("outside_limits", "%q (%s) must be %s, not %s", p.Name, p.Where(), p.Range(), text))
	}
	return nil
}

// BitsWritten reports whether a request sets any, and all, of the point's bits. The point starts at its value at.
func (p *Point) BitsWritten(r *modbus.Request, at int) (some, all bool) {
	own := p.Mask()
	all = true
	for i := range p.Size() {
		mine, set := uint16(0xFFFF), uint16(0)
		if own != nil {
			mine = own[i]
		}
		if place := at + i; place >= 0 && place < r.Count {
			set = 0xFFFF
			if r.Mask != nil {
				set = r.Mask[place]
			}
		}
		some, all = some || mine&set != 0, all && mine&^set == 0
	}
	return some, all
}

// Guard is a row with limits, on its slave.
type Guard struct {
	Point
	slave int
}

// Guards returns the map's rows that have limits, and an error if one of those cannot be placed.
// The power of a row with a least or a most value is read-only, since it would move them.
func (m Map) Guards() (guards []Guard, err error) {
	r := resolver{Map: m}
	for _, row := range m.Rows {
		if row.Limits == (Limits{}) {
			continue
		}
		point, fault := r.resolve(row)
		if fault != nil {
			err = coded.Errorf("row_map_wrong", "the row %q of the map %q is wrong: %w", row.Name, m.Name, fault)
			continue
		}
		if point.Place.Table.Writable() {
			guards = append(guards, Guard{point, row.Slave.Or(m.Slave)})
		}
		if point.Power.Place.Table.Writable() && point.Writable() {
			holder := Row{Name: row.ScaleFrom, Format: point.Power.Format, Limits: Limits{ReadOnly: true}}
			guards = append(guards, Guard{Point{Row: holder, Place: point.Power.Place}, row.Slave.Or(m.Slave)})
		}
	}
	return guards, err
}

// PermitAll holds a write to every guard. Slave 0 reaches all slaves behind a gateway, so it counts as a broadcast.
func PermitAll(guards []Guard, r modbus.Request) error {
	r = r.AsTableWrite()
	for i := range guards {
		if g := &guards[i]; g.slave == r.Slave || r.Slave == 0 {
			if err := g.permit(&r); err != nil {
				return err
			}
		}
	}
	return nil
}

// Loosened names a row of m whose limits the other map drops or widens, if there is one.
func (m Map) Loosened(other Map) (name string, found bool) {
	kept, _ := other.Guards() // A row that cannot be placed keeps nothing.
	old, _ := m.Guards()
	for _, was := range old {
		keeps := func(now Guard) bool {
			sameValue := now.slave == was.slave && now.Coding() == was.Coding()
			within := now.Min.Or(math.Inf(-1)) >= was.Min.Or(math.Inf(-1)) && now.Max.Or(math.Inf(1)) <= was.Max.Or(math.Inf(1))
			return sameValue && (now.ReadOnly || !was.ReadOnly && within)
		}
		if !slices.ContainsFunc(kept, keeps) {
			return was.Name, true
		}
	}
	return "", false
}
