package modbus

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"serialdeck/core/codec"
	"slices"
	"strconv"
	"strings"
)

// Type says how registers hold a number.
type Type string

// Bit is the type of coils and discrete inputs; U16 is a register's own.
const (
	Bit Type = "bit"
	U16 Type = "u16"
)

// Order says where the bytes of a value are, A being the most significant.
type Order string

// Types and Orders list the valid names.
var (
	Types  = []string{"u16", "i16", "u32", "i32", "f32", "u64", "i64", "f64", "bit"}
	Orders = []string{"ABCD", "CDAB", "BADC", "DCBA"}
)

// Words is the number of registers, or bits, that a value takes.
func (t Type) Words() int {
	size, _ := strconv.Atoi(string(t[1:]))
	return max(size/16, 1)
}

// arrange converts between wire order and most significant first, either way.
func (o Order) arrange(words []uint16) []uint16 {
	words = slices.Clone(words)
	if o == "CDAB" || o == "DCBA" {
		slices.Reverse(words)
	}
	if o == "BADC" || o == "DCBA" {
		for i, word := range words {
			words[i] = bits.ReverseBytes16(word)
		}
	}
	return words
}

// Format turns registers into a value and back. The zero Scale means 1.
type Format struct {
	Type   Type    `json:"type"`
	Order  Order   `json:"order,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Offset float64 `json:"offset,omitempty"`
}

func (f Format) scaled() bool { return f.Scale != 0 && f.Scale != 1 || f.Offset != 0 }

func (f Format) factor() float64 {
	if f.Scale == 0 {
		return 1
	}
	return f.Scale
}

// Decode returns the value of Type.Words() registers. The text is exact where the number cannot be.
func (f Format) Decode(words []uint16) (text string, number float64) {
	if f.Type == Bit {
		return strconv.Itoa(int(words[0])), float64(words[0])
	}
	var raw uint64
	for _, word := range f.Order.arrange(words) {
		raw = raw<<16 | uint64(word)
	}
	switch unused := 64 - 16*len(words); {
	case f.Type == "f32":
		text = floatText(float64(math.Float32frombits(uint32(raw))), 32)
	case f.Type == "f64":
		text = floatText(math.Float64frombits(raw), 64)
	case f.Type[0] == 'i':
		text = strconv.FormatInt(int64(raw<<unused)>>unused, 10)
	default:
		text = strconv.FormatUint(raw, 10)
	}
	number, _ = strconv.ParseFloat(text, 64)
	if f.scaled() {
		number = number*f.factor() + f.Offset
		text = Rounded(number)
	}
	return text, number
}

func floatText(x float64, size int) string {
	if magnitude := math.Abs(x); magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e15) {
		return strconv.FormatFloat(x, 'g', -1, size)
	}
	return strconv.FormatFloat(x, 'f', -1, size)
}

// Rounded writes a scaled value without the noise of binary fractions.
func Rounded(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return floatText(x, 64)
}

// Encode returns the registers for a value. One that they cannot hold is refused, never rounded or wrapped.
func (f Format) Encode(text string) ([]uint16, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if f.Type == Bit {
		bit, ok := map[string]uint16{"0": 0, "off": 0, "false": 0, "1": 1, "on": 1, "true": 1}[text]
		if !ok {
			return nil, fmt.Errorf("a coil's value must be 0 or 1, not %.40q", text)
		}
		return []uint16{bit}, nil
	}
	number, ok := codec.Number(text)
	if !ok {
		return nil, fmt.Errorf("%.40q is not a number; write a fraction as 1.5", text)
	}
	raw, err := f.bitsOf(text, (number-f.Offset)/f.factor())
	words := make([]uint16, f.Type.Words())
	for i := range words {
		words[len(words)-1-i] = uint16(raw >> (16 * i))
	}
	return f.Order.arrange(words), err
}

func (f Format) bitsOf(text string, raw float64) (uint64, error) {
	switch {
	case math.IsInf(raw, 0) || f.Type == "f32" && math.IsInf(float64(float32(raw)), 0):
		return 0, fmt.Errorf("%.40s is too large for %s", text, f.Type)
	case f.Type == "f32":
		return uint64(math.Float32bits(float32(raw))), nil
	case f.Type == "f64":
		return math.Float64bits(raw), nil
	}
	whole, exact := new(big.Int).SetString(text, 10) // A float64 would lose the low digits of a 64-bit value.
	if !exact || f.scaled() {
		if math.Abs(raw-math.Round(raw)) > 1e-6 || !f.scaled() && raw != math.Round(raw) || math.Abs(raw) >= 1<<53 {
			return 0, fmt.Errorf("%.40s cannot be stored exactly: %s holds whole steps of %s", text, f.Type, Rounded(f.factor()))
		}
		whole = big.NewInt(int64(math.Round(raw)))
	}
	low, high := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(16*f.Type.Words()))
	if f.Type[0] == 'i' {
		low.Neg(high.Rsh(high, 1))
	}
	if high.Sub(high, big.NewInt(1)); whole.Cmp(low) < 0 || whole.Cmp(high) > 0 {
		return 0, fmt.Errorf("%.40s is out of range: %s holds %s to %s", text, f.Type, f.limit(low), f.limit(high))
	}
	if whole.Sign() < 0 {
		return uint64(whole.Int64()), nil
	}
	return whole.Uint64(), nil
}

func (f Format) limit(raw *big.Int) string {
	if x, _ := raw.Float64(); f.scaled() {
		return Rounded(x*f.factor() + f.Offset)
	}
	return raw.String()
}
