package modbus

import (
	"fmt"
	"math"
	"math/big"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"strconv"
	"strings"
	"time"
)

// Encode returns the registers for a value. One that they cannot hold is refused, never rounded or wrapped.
// Bits outside a bit field are zero.
func (f Format) Encode(text string) ([]uint16, error) {
	if f.Type == String {
		return f.encodeText(text)
	}
	text = strings.TrimSpace(text)
	if at, err := time.Parse(time.RFC3339, text); err == nil && f.Type == Time {
		text = strconv.FormatInt(at.Unix(), 10)
	}
	text = strings.ToLower(text)
	bit, isBit := map[string]uint16{"0": 0, "off": 0, "false": 0, "1": 1, "on": 1, "true": 1}[text]
	switch {
	case f.Type == Bit && !isBit:
		return nil, coded.Errorf("coil_value_not", "a coil's value must be 0 or 1, not %.40q", text)
	case f.Type == Bit:
		return []uint16{bit}, nil
	case f.BitCount == 1 && isBit:
		text = strconv.Itoa(int(bit))
	}
	number, ok := codec.Number(text)
	switch {
	case !ok && f.Type == Time:
		return nil, coded.Errorf("not_rfc3339", "%.40q is not a time such as 2026-03-01T02:00:00Z", text)
	case !ok:
		return nil, coded.Errorf("not_number_write", "%.40q is not a number; write a fraction as 1.5", text)
	}
	raw, err := f.bitsOf(text, (number-f.Offset)/f.factor())
	if f.Type == I8 { // The sign fills the high byte, for a device that reads all of the register.
		return f.registers(raw), err
	}
	return f.registers(raw & (1<<f.Width() - 1) << f.FirstBit), err
}

// encodeText pads with zero bytes.
func (f Format) encodeText(text string) ([]uint16, error) {
	data := make([]byte, 2*f.Size())
	if copy(data, text) < len(text) {
		return nil, coded.Errorf("bytes_room", "%.40q has %d bytes, and there is room for %d", text, len(text), len(data))
	}
	return f.Order.ofText().arrange(Unpack(Holding, data, f.Size())), nil
}

// holder names what holds the value, for an error.
func (f Format) holder() string {
	if f.BitCount > 0 {
		return fmt.Sprintf("a field of %d bits", f.BitCount)
	}
	return string(f.Type)
}

func (f Format) bitsOf(text string, raw float64) (uint64, error) {
	switch {
	case math.IsInf(raw, 0) || f.Type == "f32" && math.IsInf(float64(float32(raw)), 0):
		return 0, coded.Errorf("too_large", "%.40s is too large for %s", text, f.Type)
	case f.Type == "f32":
		return uint64(math.Float32bits(float32(raw))), nil
	case f.Type == "f64":
		return math.Float64bits(raw), nil
	}
	whole, exact := new(big.Int).SetString(text, 10) // A float64 would lose the low digits of a 64-bit value.
	if !exact || f.scaled() {
		if math.Abs(raw-math.Round(raw)) > 1e-6 || !f.scaled() && raw != math.Round(raw) || math.Abs(raw) >= 1<<53 {
			return 0, coded.Errorf("cannot_stored_exactly",
				"%.40s cannot be stored exactly: %s holds whole steps of %s", text, f.Type, Rounded(f.factor()))
		}
		whole = big.NewInt(int64(math.Round(raw)))
	}
	low, high := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(f.Width()))
	switch {
	case f.Type == BCD:
		high.Exp(big.NewInt(10), big.NewInt(int64(f.Width()/4)), nil)
	case f.signed():
		low.Neg(high.Rsh(high, 1))
	case f.hasSignBit():
		low.Sub(big.NewInt(1), high.Rsh(high, 1))
	}
	high.Sub(high, big.NewInt(1))
	if whole.Cmp(low) < 0 || whole.Cmp(high) > 0 {
		return 0, coded.Errorf("out_range_holds",
			"%.40s is out of range: %s holds %s to %s", text, f.holder(), f.limit(low), f.limit(high))
	}
	if f.Type == BCD {
		return strconv.ParseUint(whole.String(), 16, 64)
	}
	if whole.Sign() < 0 && f.hasSignBit() {
		return uint64(-whole.Int64()) | 1<<(f.Width()-1), nil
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
