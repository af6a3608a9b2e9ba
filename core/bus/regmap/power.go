package regmap

import (
	"cmp"
	"math"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strings"
	"time"
)

// highestPower is the limit that SunSpec sets. Beyond it a register holds no scale, but a word for "none".
const highestPower = 10

// Power is the register that holds a row's power of ten. It is zero for a row that has none.
type Power struct {
	Place  Place
	Format modbus.Format
	// IsNear says that the map has every address between the row and this, so that one request can read both.
	IsNear bool
}

// IsIn reports whether a request covers the register.
func (p *Power) IsIn(r *modbus.Request) bool {
	place := p.Place.Address - r.Address
	return p.Place.Table != "" && p.Place.Table == r.Function.Table() && place >= 0 && place < r.Count
}

// HasPower reports whether the point's scale comes from another register.
// Its words are then its own registers, followed by that one.
func (p *Point) HasPower() bool { return p.Power.Place.Table != "" }

// Scaled returns the point as it is while its power's register holds what words end in.
// It fails if words lack that, or it is no power of ten.
func (p *Point) Scaled(words []uint16) (modbus.Format, bool) {
	f := p.Format
	if !p.HasPower() {
		return f, true
	}
	if len(words) <= p.Size() {
		return f, false
	}
	power := p.Power.Format.Number(words[p.Size():])
	f.Scale = cmp.Or(f.Scale, 1) * math.Pow10(int(power))
	return f, math.Abs(power) <= highestPower
}

// Extent returns the addresses that a request of up to so many items reads for the point: with its power, if it can.
func (p *Point) Extent(most int) (first, end int) {
	first, end = min(p.Place.Address, p.Power.Place.Address), max(p.End(), p.Power.Place.Address+1)
	if !p.Power.IsNear || end-first > most {
		return p.Place.Address, p.End()
	}
	return first, end
}

// resolver works out rows that may refer to others.
type resolver struct {
	Map
	// byName and taken are made when first needed. taken has the slaves' addresses that rows cover.
	byName map[string]Row
	taken  map[slavePlace]bool
}

type slavePlace struct {
	slave Optional[int]
	Place
}

func (r *resolver) index() {
	r.byName, r.taken = map[string]Row{}, map[slavePlace]bool{}
	for _, row := range r.Rows {
		r.byName[strings.ToLower(cmp.Or(row.Name, row.Address))] = row
		p, err := r.ResolveAlone(row)
		for address := p.Place.Address; err == nil && address < p.End(); address++ {
			r.taken[slavePlace{p.Slave, Place{p.Place.Table, address}}] = true
		}
	}
}

func (r *resolver) resolve(row Row) (Point, error) {
	p, err := r.ResolveAlone(row)
	if err != nil || row.ScaleFrom == "" {
		return p, err
	}
	if r.byName == nil {
		r.index()
	}
	p.Power, err = r.powerOf(&p)
	if err != nil {
		return p, FieldError{"scale_from", err}
	}
	return p, nil
}

func (r *resolver) powerOf(p *Point) (Power, error) {
	row, isKnown := r.byName[strings.ToLower(strings.TrimSpace(p.ScaleFrom))]
	holder, err := r.ResolveAlone(row)
	isPlain := cmp.Or(holder.Scale, 1) == 1 && holder.Offset == 0 && holder.ScaleFrom == ""
	switch {
	case !isKnown:
		return Power{}, coded.Errorf("scale_come_no",
			"its scale is to come from %.40q, and no row has that name", p.ScaleFrom)
	case err != nil:
		return Power{}, err
	case p.Type == modbus.Bit || p.Type == modbus.String || p.Type == modbus.Time:
		return Power{}, coded.Errorf("no_scale", "a %s has no scale", p.Type)
	case !isPlain || holder.Size() > 1 || !holder.Type.IsInteger() && holder.Type != modbus.SM16:
		return Power{}, coded.Errorf("cannot_hold_power",
			"%q cannot hold a power of ten: that takes one register with no scale of its own",
			holder.Name)
	case holder.Slave != p.Slave:
		return Power{}, coded.Errorf("scale_come_row", "its scale must come from a row of the same slave")
	}
	power := Power{Place: holder.Place, Format: holder.Format}
	first, last := min(p.Place.Address, holder.Place.Address), max(p.Place.Address, holder.Place.Address)
	power.IsNear = holder.Place.Table == p.Place.Table && last-first < modbus.ReadHolding.Limit()
	for address := first + 1; power.IsNear && address < last; address++ {
		power.IsNear = r.taken[slavePlace{p.Slave, Place{p.Place.Table, address}}]
	}
	return power, nil
}

// longestBracket is how far apart two readings of a power may be, to vouch for a value that was read between them.
const longestBracket = time.Minute

// Pairing finds one point's words in the replies of its slave. A value whose power is not in the same reply counts only
// if that power was read before it and after it, and was the same. The zero value is ready.
type Pairing struct {
	power   uint16
	powerAt time.Time
	waiting []uint16
}

// Take returns the point's words, if the values that a request has read complete them.
func (s *Pairing) Take(p *Point, r *modbus.Request, values []uint16, at time.Time) []uint16 {
	first, end, _, hasOwn := p.Span(r)
	if !p.HasPower() && hasOwn {
		return values[first:end:end]
	}
	if !p.Power.IsIn(r) {
		if hasOwn {
			s.waiting = values[first:end:end]
		}
		return nil
	}
	before := *s
	*s = Pairing{power: values[p.Power.Place.Address-r.Address], powerAt: at}
	switch {
	case hasOwn:
		return append(values[first:end:end], s.power)
	case before.waiting != nil && before.power == s.power && at.Sub(before.powerAt) < longestBracket:
		return append(slices.Clip(before.waiting), s.power)
	}
	return nil
}

// Faults says, for each row, why it cannot be resolved.
func (m Map) Faults() []error {
	r, faults := resolver{Map: m}, make([]error, len(m.Rows))
	for i, row := range m.Rows {
		_, faults[i] = r.resolve(row)
	}
	return faults
}
