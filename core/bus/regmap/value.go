package regmap

import (
	"cmp"
	"fmt"
	"math"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/states"
	"strconv"
	"strings"
)

// IsAvailable reports whether a point's words hold a value.
func (p *Point) IsAvailable(words []uint16) bool {
	_, isScaled := p.Scaled(words)
	return isScaled && !p.isSentinel(words[:p.Size()])
}

// Number returns the value of a point's words. It is NaN if they hold none, or text.
func (p *Point) Number(words []uint16) float64 {
	f, isScaled := p.Scaled(words)
	if own := words[:p.Size()]; isScaled && !p.isSentinel(own) {
		return f.Number(own)
	}
	return math.NaN()
}

// Decode is Number, with an exact text.
func (p Point) Decode(words []uint16) (text string, number float64) {
	if !p.IsAvailable(words) {
		return NotAvailable, math.NaN()
	}
	f, _ := p.Scaled(words)
	return f.Decode(words[:p.Size()])
}

// Digits is the text of Decode, in the row's radix.
func (p Point) Digits(words []uint16) string {
	text, _ := p.Decode(words)
	switch {
	case !p.IsAvailable(words):
	case p.Radix == Hex:
		return fmt.Sprintf("0x%0*X", (p.Width()+3)/4, p.Raw(words[:p.Size()]))
	case p.Radix == Binary:
		return fmt.Sprintf("0b%0*b", p.Width(), p.Raw(words[:p.Size()]))
	}
	return text
}

// Named returns what a value is called, if it has a name: its state, its flags, or NotAvailable.
func (p Point) Named(words []uint16) string {
	switch {
	case !p.IsAvailable(words):
		return NotAvailable
	case p.Flags != "":
		return cmp.Or(strings.Join(p.FlagsIn(p.Raw(words[:p.Size()])), ", "), states.NoFlags)
	}
	return p.StateOf(p.Number(words))
}

// Value writes a point's words for a person: by name, or with the row's decimals or radix.
func (p Point) Value(words []uint16) string {
	if name := p.Named(words); name != "" {
		return name
	}
	if number := p.Number(words); p.Decimals.Given && !math.IsNaN(number) && p.Radix == "" && p.Type != modbus.Time {
		return strconv.FormatFloat(number, 'f', p.Decimals.Value, 64)
	}
	return p.Digits(words)
}

// Steady is Value with as many decimals as the scale and offset can give, so that 62.0 follows 62.6.
func (p Point) Steady(words []uint16) string {
	const mostDecimals = 6
	text := p.Value(words)
	decimalsOf := func(number string) int {
		_, fraction, _ := strings.Cut(number, ".")
		return len(fraction)
	}
	number, err := strconv.ParseFloat(text, 64)
	wanted := max(decimalsOf(codec.Digits(p.Scale)), decimalsOf(codec.Digits(p.Offset)))
	isPlain := err == nil && p.Radix == "" && !p.Decimals.Given && math.Abs(number) < 1e9 && !strings.Contains(text, "e")
	if !isPlain || wanted > mostDecimals || wanted <= decimalsOf(text) {
		return text
	}
	return strconv.FormatFloat(number, 'f', wanted, 64)
}

// Show is Value with the unit.
func (p Point) Show(words []uint16) string {
	if len(words) == p.Size() && p.HasPower() {
		text, _ := p.Format.Decode(words)
		return strings.TrimSpace(fmt.Sprintf("%s × 10^%s %s", text, p.ScaleFrom, p.Unit))
	}
	if !p.IsAvailable(words) {
		return NotAvailable
	}
	return strings.TrimSpace(p.Value(words) + " " + p.Unit)
}

// The alarms that a value can be in.
const (
	Low  = "low"
	High = "high"
)

// Alarm is Low or High for a value beyond an alarm limit, and otherwise empty.
func (p *Point) Alarm(words []uint16) string {
	if !p.AlarmLow.Given && !p.AlarmHigh.Given {
		return ""
	}
	switch number := modbus.Round(p.Number(words)); {
	case p.AlarmLow.Given && number < p.AlarmLow.Value:
		return Low
	case p.AlarmHigh.Given && number > p.AlarmHigh.Value:
		return High
	}
	return ""
}

// Coding is all that decides which value a slave's registers are. It compares by value.
type Coding struct {
	Place
	modbus.Format
	power     Power
	sentinels sentinels
}

// Coding returns the point's.
func (p *Point) Coding() Coding {
	c := Coding{p.Place, p.Format, p.Power, p.sentinels}
	c.Scale, c.power.IsNear = cmp.Or(c.Scale, 1), false
	return c
}

// IsQuantity reports whether a mean of the point's values means anything.
func (p *Point) IsQuantity() bool {
	return p.Flags == "" && p.Radix == "" && p.Type != modbus.Time && p.Type != modbus.String
}
