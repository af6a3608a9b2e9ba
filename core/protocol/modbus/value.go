package modbus

import (
	"cmp"
	"math/bits"
	"serialdeck/core/base/coded"
	"slices"
)

// Type says how registers hold a number.
type Type string

// Bit is the type of coils and discrete inputs, and U16 a register's own.
// String is two characters a register, and BCD four digits. I8 is the low byte of a register.
// In SM16 and SM32 the top bit is the sign, and the others the magnitude. Time is Unix seconds in two registers.
const (
	Bit    Type = "bit"
	U16    Type = "u16"
	String Type = "string"
	BCD    Type = "bcd"
	I8     Type = "i8"
	SM16   Type = "sm16"
	SM32   Type = "sm32"
	Time   Type = "time"
)

// Order says where the bytes of a value are, A being the most significant.
type Order string

// Types and Orders list the valid names.
var (
	Types = []string{
		"u16", "i16", "u32", "i32", "f32", "u64", "i64", "f64", "bit", "string", "bcd", "i8", "sm16", "sm32", "time",
	}
	Orders = []string{"ABCD", "CDAB", "BADC", "DCBA"}
)

// Words is the number of registers, or bits, that a value takes. For a string or BCD it is the least: see Format.Size.
func (t Type) Words() int {
	switch t {
	case "u32", "i32", "f32", SM32, Time:
		return 2
	case "u64", "i64", "f64":
		return 4
	}
	return 1
}

// IsInteger reports whether the type is a binary whole number.
func (t Type) IsInteger() bool { return t != "" && (t[0] == 'u' || t[0] == 'i') }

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

// ofText leaves out the swap of words: text always begins in its first register.
func (o Order) ofText() Order {
	if o == "BADC" || o == "DCBA" {
		return "BADC"
	}
	return "ABCD"
}

// Format turns registers into a value and back. The zero Scale means 1.
type Format struct {
	Type   Type    `json:"type"`
	Order  Order   `json:"order,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Offset float64 `json:"offset,omitempty"`
	// Length is the registers of a string or a BCD number. Zero means one.
	Length int `json:"length,omitempty"`
	// BitCount, unless it is zero, takes only so many bits of an integer, from FirstBit up. Bit 0 is the lowest.
	FirstBit int `json:"first_bit,omitempty"`
	BitCount int `json:"bit_count,omitempty"`
}

// Size is the number of registers, or bits, that a value takes.
func (f Format) Size() int { return max(f.Type.Words(), f.Length) }

// Check refuses parts that do not go together.
func (f Format) Check() error {
	const longestBCD = 4
	switch {
	case (f.Type == Bit || f.Type == String) && f.scaled():
		return coded.Errorf("no_scale_offset", "a %s has no scale or offset", f.Type)
	case f.Type == Time && f.factor() != 1:
		return coded.Errorf("time_no_scale", "a time has no scale; an offset in seconds moves its start from 1970")
	case f.Length != 0 && f.Type != String && f.Type != BCD:
		return coded.Errorf("only_string_bcd", "only a string or a BCD number has a length, and this is %s", f.Type)
	case f.Length < 0 || f.Length > WriteRegisters.Limit() || f.Type == BCD && f.Length > longestBCD:
		return coded.Errorf("string_takes_registers",
			"a string takes 1 to %d registers, and a BCD number 1 to %d", WriteRegisters.Limit(), longestBCD)
	case f.BitCount == 0 && f.FirstBit == 0:
		return nil
	case f.Type == I8:
		return coded.Errorf("i8_low_byte", "i8 is the low byte; for other bits of a register, use i16")
	case !f.Type.IsInteger():
		return coded.Errorf("bits_taken_only", "bits can be taken only from an integer, and this is %s", f.Type)
	case f.FirstBit < 0 || f.BitCount < 1 || f.FirstBit+f.BitCount > 16*f.Size():
		return coded.Errorf("modbus_bits", "%s has the bits 0 to %d", f.Type, 16*f.Size()-1)
	}
	return nil
}

// Width is the number of bits that hold the value.
func (f Format) Width() int {
	if f.Type == I8 {
		return 8
	}
	return cmp.Or(f.BitCount, 16*f.Size())
}

func (f Format) hasSignBit() bool { return f.Type == SM16 || f.Type == SM32 }

// signed is false for a single bit, which is 0 or 1 in any type.
func (f Format) signed() bool { return f.Type[0] == 'i' && f.BitCount != 1 }

// Mask returns the bits of each register that belong to a bit field, or nil if the value has all.
func (f Format) Mask() []uint16 {
	if f.BitCount == 0 {
		return nil
	}
	return f.registers((1<<f.BitCount - 1) << f.FirstBit)
}

// registers lays a number out on the wire.
func (f Format) registers(raw uint64) []uint16 {
	words := make([]uint16, f.Size())
	for i := range words {
		words[len(words)-1-i] = uint16(raw >> (16 * i))
	}
	return f.Order.arrange(words)
}

func (f Format) scaled() bool { return f.Scale != 0 && f.Scale != 1 || f.Offset != 0 }

func (f Format) factor() float64 {
	if f.Scale == 0 {
		return 1
	}
	return f.Scale
}
