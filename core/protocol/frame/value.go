package frame

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/states"
	"serialdeck/core/text/vt"
	"slices"
	"strconv"
	"strings"
)

// Value is a named part of a frame.
type Value struct {
	Name string
	// Number is NaN for a value that is only Text.
	Number float64
	Text   string
	// At and Size are its bytes in the frame. Size is 0 if it has none of its own.
	At, Size int

	// Slot is set for the value of a field. raw is then its bits.
	Slot *Slot
	raw  uint64
}

func word(name, text string, at, size int) Value {
	return Value{Name: name, Number: math.NaN(), Text: text, At: at, Size: size}
}

// IsText reports whether the value has no number, not even a missing one.
func (v Value) IsText() bool { return v.Text != "" || v.Slot != nil && !v.Slot.IsNumber() }

// Digits is the number, with every digit of a 64-bit integer.
func (v Value) Digits() string {
	switch s := v.Slot; {
	case s == nil || s.isScaled() || s.kind == float:
		return codec.Digits(v.Number)
	case s.kind == signed:
		return strconv.FormatInt(s.signedOf(v.raw), 10)
	}
	return strconv.FormatUint(v.raw, 10)
}

// Named returns the value's state or its flags, if it has a name.
func (v Value) Named() string {
	switch s := v.Slot; {
	case s == nil:
	case s.flags != nil:
		return cmp.Or(strings.Join(s.flags.In(v.raw), ", "), states.NoFlags)
	case s.states != nil:
		for _, state := range s.states {
			if state.Value == s.integerOf(v.raw) {
				return state.Name
			}
		}
	}
	return ""
}

// String is the value as it would be typed.
func (v Value) String() string {
	if v.IsText() {
		return v.Text
	}
	return cmp.Or(v.Named(), v.Digits())
}

// Shown is String with the unit.
func (v Value) Shown() string {
	if v.Slot == nil || v.Slot.Unit == "" || v.Named() != "" {
		return v.String()
	}
	return v.String() + " " + v.Slot.Unit
}

// Grouped yields each value alone, but the items of an array together.
func Grouped(values []Value) iter.Seq[[]Value] {
	return func(yield func([]Value) bool) {
		for len(values) > 0 {
			n := 1
			for n < len(values) && values[0].Slot != nil && values[n].Slot == values[0].Slot {
				n++
			}
			if !yield(values[:n]) {
				return
			}
			values = values[n:]
		}
	}
}

// IsEnvelope reports whether a part of a user's format only carries the frame, as its checksum does.
func (v Value) IsEnvelope() bool { return v.Slot == nil || v.Slot.isLength }

// IsItem reports whether the value is one of an array's.
func (v Value) IsItem() bool { return v.Slot != nil && v.Slot.IsArray() }

func readUnsigned(data []byte, bigEndian bool) (value uint64) {
	for i, b := range data {
		if bigEndian {
			value = value<<8 | uint64(b)
		} else {
			value |= uint64(b) << (8 * i)
		}
	}
	return value
}

func appendUnsigned(data []byte, value uint64, size int, bigEndian bool) []byte {
	for i := range size {
		data = append(data, byte(value>>(8*i)))
	}
	if bigEndian {
		slices.Reverse(data[len(data)-size:])
	}
	return data
}

func (s *Slot) mask() uint64 { return 1<<s.width - 1 }

func (s *Slot) rawAt(frame []byte, at int) uint64 {
	return readUnsigned(frame[at:at+s.size], s.bigEndian) >> s.lowBit & s.mask()
}

func (s *Slot) signedOf(raw uint64) int64 { return int64(raw<<(64-s.width)) >> (64 - s.width) }

func (s *Slot) integerOf(raw uint64) float64 {
	if s.kind == signed {
		return float64(s.signedOf(raw))
	}
	return float64(raw)
}

func (s *Slot) numberOf(raw uint64) float64 {
	switch {
	case s.kind != float:
		return s.scaled(s.integerOf(raw))
	case s.size == 8:
		return s.scaled(math.Float64frombits(raw))
	}
	// By its shortest digits, so that 0.1 is not shown as 0.10000000149.
	var room [24]byte
	digits := strconv.AppendFloat(room[:0], float64(math.Float32frombits(uint32(raw))), 'g', -1, 32)
	value, _ := strconv.ParseFloat(string(digits), 64)
	return s.scaled(value)
}

func (s *Slot) scaled(raw float64) float64 {
	if s.divisor != 0 {
		return (raw + s.Offset*s.divisor) / s.divisor
	}
	return raw*s.Scale + s.Offset
}

// appendValues leaves out what reaches past the body. asSeries puts the message's name before each value's.
func (s *Slot) appendValues(values []Value, body []byte, asSeries bool) []Value {
	names, series := s.names()
	if asSeries {
		names = series
	}
	if !s.IsNumber() && s.end() <= len(body) {
		return append(values, s.textIn(body, names[0]))
	}
	for i := 0; s.IsNumber() && i < len(names) && s.At+(i+1)*s.size <= len(body); i++ {
		at := s.At + i*s.size
		raw := s.rawAt(body, at)
		values = append(values, Value{Name: names[i], Number: s.numberOf(raw), At: at, Size: s.size, Slot: s, raw: raw})
	}
	return values
}

// textIn ends a string at its first zero.
func (s *Slot) textIn(body []byte, name string) Value {
	data := body[s.At:]
	if !s.takesTheRest() {
		data = data[:s.Count]
	}
	value := word(name, "", s.At, len(data))
	value.Slot = s
	if s.kind == octets {
		value.Text = codec.Hex(data)
	} else {
		data, _, _ = bytes.Cut(data, []byte{0})
		value.Text = vt.Plain(string(data))
	}
	return value
}

func readAll(values []Value, slots []*Slot, body []byte, asSeries bool) []Value {
	for _, s := range slots {
		values = s.appendValues(values, body, asSeries)
	}
	return values
}
