package regmap

import (
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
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
	if p.ScaleFrom != "" {
		parts = append(parts, "×10^"+p.ScaleFrom)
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

// Encode returns the words for a value, given in the row's units or by name.
// A point with a power needs the words that it holds now.
func (p Point) Encode(value string, held []uint16) ([]uint16, error) {
	f, isScaled := p.Scaled(held)
	if !isScaled {
		return nil, coded.Errorf("scale_not_available", "the scale of %q is not available in %q", p.Name, p.ScaleFrom)
	}
	if digits, isBinary := strings.CutPrefix(strings.TrimSpace(value), "0b"); isBinary && p.Radix == Binary {
		if raw, err := strconv.ParseUint(digits, 2, 64); err == nil {
			value = strconv.FormatUint(raw, 10)
		}
	}
	words, err := f.Encode(p.NumberOf(value))
	if p.HasPower() {
		words = append(words, held[p.Size()])
	}
	return words, err
}

// RequestFor is Encode and then WriteRequest.
func (p Point) RequestFor(slave int, value string, held []uint16) (modbus.Request, error) {
	if p.ReadOnly {
		return modbus.Request{}, p.refuseAsReadOnly()
	}
	words, err := p.Encode(value, held)
	if err != nil {
		return modbus.Request{}, err
	}
	return p.WriteRequest(slave, words)
}

// WriteRequest returns the request that stores a point's words, unless the row's limits forbid that.
// For a bit field the request has a mask, and for a point with a power a premise.
func (p Point) WriteRequest(slave int, words []uint16) (modbus.Request, error) {
	request, err := modbus.Write(p.Slave.Or(slave), p.Place.Table, p.Place.Address, words[:p.Size()])
	if err != nil {
		return request, err
	}
	request.Mask, request.Label = p.Mask(), fmt.Sprintf("Set %s to %s", p.Name, p.Show(words))
	if p.HasPower() {
		request.Premise = &modbus.Premise{Table: p.Power.Place.Table, Address: p.Power.Place.Address, Value: words[p.Size()]}
	}
	if p.WriteMultiple {
		request.Function = request.Function.Multiple()
	}
	return request, p.permit(&request)
}

// WordsIn returns the point's words in a write that covers it whole. They lack its power unless that is the premise.
func (p *Point) WordsIn(r *modbus.Request) []uint16 {
	at, end, _, _ := p.Span(r)
	words := r.Values[at:end:end]
	if r.Premise != nil && p.Power.Place == (Place{r.Premise.Table, r.Premise.Address}) {
		return append(words, r.Premise.Value)
	}
	return words
}
