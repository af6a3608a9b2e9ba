package modbus

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// Raw returns the bits that hold a number, without their sign or scale.
func (f Format) Raw(words []uint16) (raw uint64) {
	swapsWords, swapsBytes := f.Order == "CDAB" || f.Order == "DCBA", f.Order == "BADC" || f.Order == "DCBA"
	for i, word := range words {
		if swapsWords {
			word = words[len(words)-1-i]
		}
		if swapsBytes {
			word = bits.ReverseBytes16(word)
		}
		raw = raw<<16 | uint64(word)
	}
	return raw >> f.FirstBit & (1<<f.Width() - 1)
}

// whole reads raw bits as a signed number.
func (f Format) whole(raw uint64) int64 {
	unused, sign := 64-f.Width(), uint64(1)<<(f.Width()-1)
	if f.hasSignBit() && raw&sign != 0 {
		return -int64(raw &^ sign)
	}
	return int64(raw<<unused) >> unused
}

// Number returns the value of Size registers. It is NaN for a string, and for digits that are not BCD.
func (f Format) Number(words []uint16) (number float64) {
	switch {
	case f.Type == Bit:
		return float64(words[0])
	case f.Type == String:
		return math.NaN()
	case f.Type == "f32": // It is 230.1, and not the 230.100006 that those bits are in 64.
		var digits [32]byte
		exact := float64(math.Float32frombits(uint32(f.Raw(words))))
		number, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], exact, 'e', -1, 32)), 64)
	case f.Type == "f64":
		number = math.Float64frombits(f.Raw(words))
	case f.Type == BCD:
		digits, err := strconv.ParseUint(strconv.FormatUint(f.Raw(words), 16), 10, 64)
		if err != nil {
			return math.NaN()
		}
		number = float64(digits)
	case f.signed() || f.hasSignBit():
		number = float64(f.whole(f.Raw(words)))
	default:
		number = float64(f.Raw(words))
	}
	if f.scaled() {
		return number*f.factor() + f.Offset
	}
	return number
}

// Decode is Number, with a text that is exact where the number cannot be.
func (f Format) Decode(words []uint16) (text string, number float64) {
	number = f.Number(words)
	switch {
	case f.Type == Bit:
		return strconv.Itoa(int(words[0])), number
	case f.Type == String:
		return printable(Pack(Holding, f.Order.ofText().arrange(words))), number
	case f.Type == BCD && math.IsNaN(number):
		return "not BCD: 0x" + strings.ToUpper(strconv.FormatUint(f.Raw(words), 16)), number
	case f.Type == Time:
		return time.Unix(int64(number), 0).UTC().Format(time.RFC3339), number
	case f.scaled():
		return Rounded(number), number
	case f.Type[0] == 'f':
		return floatText(number, f.Width()), number
	case f.Type == BCD:
		return strconv.FormatUint(f.Raw(words), 16), number
	case f.signed() || f.hasSignBit():
		return strconv.FormatInt(f.whole(f.Raw(words)), 10), number
	}
	return strconv.FormatUint(f.Raw(words), 10), number
}

func floatText(x float64, size int) string {
	if magnitude := math.Abs(x); magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e15) {
		return strconv.FormatFloat(x, 'g', -1, size)
	}
	return strconv.FormatFloat(x, 'f', -1, size)
}

// Round takes the noise of binary fractions out of a scaled value.
func Round(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return x
}

// Rounded is Round as text.
func Rounded(x float64) string { return floatText(Round(x), 64) }
