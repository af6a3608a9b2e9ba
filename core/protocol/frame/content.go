package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

// MaxFields bounds a format's fields.
const MaxFields = 64

// Field is a number in a frame. At counts from the frame's first byte. A Scale of 0 is 1.
type Field struct {
	Name  string  `json:"name"`
	At    int     `json:"at"`
	Type  string  `json:"type"`
	Scale float64 `json:"scale,omitempty"`
}

// FieldTypes lists the types of fields.
var FieldTypes = strings.Fields("u8 i8 u16le u16be i16le i16be u24le u24be i24le i24be u32le u32be i32le i32be " +
	"f32le f32be f64le f64be")

// number is a field that has been checked.
type number struct {
	Field
	size      int
	bigEndian bool
}

func (f Field) check() (number, error) {
	f.Type = strings.ToLower(strings.TrimSpace(f.Type))
	if !slices.Contains(FieldTypes, f.Type) {
		return number{}, fmt.Errorf("type must be one of %s, not %.40q", strings.Join(FieldTypes, ", "), f.Type)
	}
	bits, _ := strconv.Atoi(strings.TrimRight(f.Type[1:], "lbe")) // The type is from the list.
	n := number{f, bits / 8, strings.HasSuffix(f.Type, "be")}
	if f.At < 0 || f.At+n.size > MaxFrame {
		return n, fmt.Errorf("at must be from 0 to %d", MaxFrame-n.size)
	}
	return n, nil
}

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

func (n number) end() int { return n.At + n.size }

func (n number) read(frame []byte) float64 {
	raw, unused := readUnsigned(frame[n.At:n.end()], n.bigEndian), 64-8*n.size
	value := float64(raw)
	switch {
	case n.Type[0] == 'i':
		value = float64(int64(raw<<unused) >> unused)
	case n.Type[0] == 'f' && n.size == 8:
		value = math.Float64frombits(raw)
	case n.Type[0] == 'f': // By its shortest digits, so that 0.1 is not shown as 0.10000000149.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(float64(math.Float32frombits(uint32(raw))), 'g', -1, 32), 64)
	}
	scale := cmp.Or(n.Scale, 1)
	if divisor := math.Round(1 / scale); 1/divisor == scale { // 3/10 is 0.3, and 3×0.1 is not.
		return value / divisor
	}
	return value * scale
}

// readAll leaves out the fields that reach past the body.
func readAll(fields []number, body []byte) []Value {
	values := make([]Value, 0, len(fields))
	for _, n := range fields {
		if n.end() <= len(body) {
			values = append(values, Value{Name: n.Name, Number: n.read(body), At: n.At, Size: n.size})
		}
	}
	return values
}

// content is a frame's checksum and fields, whatever says where the frame ends.
type content struct {
	check  check
	fields []number
	// trailer is the length of the end marker, if that is part of the frame's data.
	trailer int
}

func (f Format) content() (c content, err error) {
	switch {
	case !slices.Contains([]string{"", "le", "be"}, f.ChecksumOrder):
		return c, errors.New("checksum_order must be le or be")
	case f.ChecksumFrom < 0:
		return c, errors.New("checksum_from cannot be negative")
	case len(f.Fields) > MaxFields:
		return c, fmt.Errorf("a format may have %d fields at most", MaxFields)
	case f.Checksum != "":
		c.check = check{from: f.ChecksumFrom, bigEndian: f.ChecksumOrder == "be"}
		c.check.Algorithm, err = checksum.Find(f.Checksum)
		if err != nil {
			return c, err
		}
	}
	for _, field := range f.Fields {
		n, err := field.check()
		if field.Name == "" || slices.ContainsFunc(c.fields, func(other number) bool { return other.Name == field.Name }) {
			err = errors.New("every field needs a name of its own")
		}
		if err != nil {
			return c, fmt.Errorf("field %.40q: %w", field.Name, err)
		}
		c.fields = append(c.fields, n)
	}
	return c, nil
}

func (c content) judge(frame []byte) verdict {
	if c.check.holds(frame[:len(frame)-c.trailer]) {
		return sound
	}
	return damaged
}

// body is the frame without its checksum and end marker.
func (c content) body(f *Frame) []byte { return f.Data[:max(len(f.Data)-c.trailer-c.check.Size, 0)] }

func (c content) values(f *Frame) []Value { return readAll(c.fields, c.body(f)) }

func (c content) title(f *Frame) string {
	body := c.body(f)
	if f.OK || c.check.Size == 0 {
		return ""
	}
	right, err := c.check.appendTo(slices.Clip(body))
	if err != nil {
		return "too short for its checksum"
	}
	return "bad checksum; it should be " + codec.Hex(right[len(body):])
}

func (c content) envelope(f *Frame) (parts []Value) {
	at := len(c.body(f))
	if c.check.Size > 0 && at > 0 {
		parts = append(parts, word("checksum", c.check.Names[0], at, c.check.Size))
	}
	if c.trailer > 0 {
		parts = append(parts, word("end", "marker", len(f.Data)-c.trailer, c.trailer))
	}
	return parts
}
