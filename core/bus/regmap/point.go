package regmap

import (
	"fmt"
	"math"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

// End is the address after the last that the point takes.
func (p Point) End() int { return p.Place.Address + p.Size() }

// Span returns where the point lies among a request's values, and whether the request covers any and all of it.
func (p *Point) Span(r *modbus.Request) (at, end int, touched, whole bool) {
	at = p.Place.Address - r.Address
	end = at + p.Size()
	touched = end > 0 && at < r.Count && p.Place.Table == r.Function.Table()
	return at, end, touched, touched && at >= 0 && end <= r.Count
}

// Writable reports whether the row may be written at all.
func (p Point) Writable() bool { return p.Place.Table.Writable() && !p.ReadOnly }

// IsFlag reports whether the value is a single bit.
func (p Point) IsFlag() bool { return p.Type == modbus.Bit || p.BitCount == 1 }

// Where writes the place on the wire, with the bits of a bit field.
func (p Point) Where() string {
	if p.BitCount == 0 {
		return p.Place.String()
	}
	return p.Place.String() + "." + bitsText(p.Format)
}

// Summary writes how the registers become a value, such as "i32 CDAB ×0.1 V".
func (p Point) Summary() string {
	parts := []string{string(p.Type)}
	if p.Type.Words() > 1 {
		parts = append(parts, string(p.Order))
	}
	if p.Scale != 0 && p.Scale != 1 {
		parts = append(parts, "×"+modbus.Rounded(p.Scale))
	}
	if p.Offset != 0 {
		parts = append(parts, fmt.Sprintf("%+g", p.Offset))
	}
	if p.Unit != "" {
		parts = append(parts, p.Unit)
	}
	if p.Writable() {
		parts = append(parts, "R/W")
	}
	return strings.Join(parts, " ")
}

// WriteRequest returns the request that stores a value, given in the row's units or as one of its states.
// A value that the row's limits forbid is refused. For a bit field the request has a mask.
func (p Point) WriteRequest(slave int, value string) (modbus.Request, error) {
	words, err := p.Encode(p.NumberOf(value))
	if err != nil {
		return modbus.Request{}, err
	}
	request, err := modbus.Write(p.Slave.Or(slave), p.Place.Table, p.Place.Address, words)
	if err != nil {
		return request, err
	}
	request.Mask, request.Label = p.Mask(), fmt.Sprintf("Set %s to %s", p.Name, p.Show(words))
	if p.WriteMultiple {
		request.Function = request.Function.Multiple()
	}
	return request, p.permit(&request)
}

// Value writes registers as the row's value: the name of its state, or a number with the row's decimals.
func (p Point) Value(words []uint16) string {
	text, number := p.Decode(words)
	if state := p.StateOf(number); state != "" {
		return state
	}
	if p.Decimals.Given && !math.IsNaN(number) {
		return strconv.FormatFloat(number, 'f', p.Decimals.Value, 64)
	}
	return text
}

// Show is Value with the unit.
func (p Point) Show(words []uint16) string { return strings.TrimSpace(p.Value(words) + " " + p.Unit) }

// Alarm is "low" or "high" for a value beyond an alarm limit, and otherwise empty.
func (p Point) Alarm(words []uint16) string {
	switch _, number := p.Decode(words); {
	case p.AlarmLow.Given && number < p.AlarmLow.Value:
		return "low"
	case p.AlarmHigh.Given && number > p.AlarmHigh.Value:
		return "high"
	}
	return ""
}

// State is a value with a name.
type State struct {
	Value float64
	Name  string
}

// StateList returns the row's named states.
func (r Row) StateList() []State {
	states, _ := parseStates(r.States) // Resolve has checked them.
	return states
}

// StateOf names a value, if the row has a name for it.
func (r Row) StateOf(value float64) string {
	for _, state := range r.StateList() {
		if state.Value == value {
			return state.Name
		}
	}
	return ""
}

// NumberOf returns the number of a named state. Other text stays as it is.
func (r Row) NumberOf(text string) string {
	for _, state := range r.StateList() {
		if strings.EqualFold(state.Name, strings.TrimSpace(text)) {
			return modbus.Rounded(state.Value)
		}
	}
	return text
}

func parseStates(text string) (states []State, err error) {
	separators := ";；\n"
	if !strings.ContainsAny(text, separators) {
		separators = ","
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if strings.TrimSpace(part) == "" {
			continue
		}
		digits, name, _ := strings.Cut(strings.NewReplacer(":", "=", "：", "=").Replace(part), "=")
		value, isNumber := codec.Number(strings.TrimSpace(digits))
		state := State{value, strings.TrimSpace(name)}
		_, nameIsNumber := codec.Number(state.Name)
		repeats := slices.ContainsFunc(states, func(s State) bool {
			return s.Value == value || strings.EqualFold(s.Name, state.Name)
		})
		switch {
		case !isNumber || state.Name == "":
			return nil, fmt.Errorf("write states as 0=Stop; 1=Run, not %.40q", part)
		case nameIsNumber || repeats: // A write could then mean two things.
			return nil, fmt.Errorf("each state needs its own number, and its own name that is not a number; %.40q has not", part)
		}
		states = append(states, state)
	}
	return states, nil
}
