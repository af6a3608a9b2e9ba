package regmap

import (
	"cmp"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

// Field is one part of a row or a map, as text. The editor, import and export all go through these.
type Field[T any] struct {
	Name string
	Get  func(T) string
	// Set takes what Get gives. Empty text sets the default.
	Set func(*T, string) error
}

const longestPollMs = 86_400_000

// RowFields lists the parts of a row.
var RowFields = []Field[Row]{
	textField("name", func(r *Row) *string { return &r.Name }),
	textField("address", func(r *Row) *string { return &r.Address }),
	{"type", func(r Row) string { return string(r.Type) }, func(r *Row, text string) error {
		r.Type = modbus.Type(strings.ToLower(text))
		return nil
	}},
	{"order", func(r Row) string { return string(r.Order) }, func(r *Row, text string) error {
		r.Order = modbus.Order(strings.ToUpper(text))
		return nil
	}},
	{"scale", func(r Row) string { return NumberText(cmp.Or(r.Scale, 1)) }, func(r *Row, text string) (err error) {
		r.Scale, err = ParseNumber(cmp.Or(text, "1"))
		if err == nil && r.Scale == 0 {
			return coded.Errorf("scale_would_hide", "a scale of 0 would hide the value")
		}
		return err
	}},
	{"offset", func(r Row) string { return NumberText(r.Offset) }, func(r *Row, text string) (err error) {
		r.Offset, err = ParseNumber(cmp.Or(text, "0"))
		return err
	}},
	textField("unit", func(r *Row) *string { return &r.Unit }),
	optionalWhole("own_slave", modbus.LastAnySlave, func(r *Row) *Optional[int] { return &r.Slave }),
	wholeField("length", modbus.WriteRegisters.Limit(), func(r *Row) *int { return &r.Length }),
	{"bits", func(r Row) string { return bitsText(r.Format) }, setBits},
	optionalWhole("decimals", 9, func(r *Row) *Optional[int] { return &r.Decimals }),
	textField("states", func(r *Row) *string { return &r.States }),
	wholeField("poll_ms", longestPollMs, func(r *Row) *int { return &r.PollMs }),
	optionalNumber("alarm_low", func(r *Row) *Optional[float64] { return &r.AlarmLow }),
	optionalNumber("alarm_high", func(r *Row) *Optional[float64] { return &r.AlarmHigh }),
	flagField("read_only", func(r *Row) *bool { return &r.ReadOnly }),
	optionalNumber("min", func(r *Row) *Optional[float64] { return &r.Min }),
	optionalNumber("max", func(r *Row) *Optional[float64] { return &r.Max }),
	textField("scale_from", func(r *Row) *string { return &r.ScaleFrom }),
	textField("not_available", func(r *Row) *string { return &r.NotAvailable }),
	textField("flags", func(r *Row) *string { return &r.Flags }),
	{"show", func(r Row) string { return string(r.Radix) }, func(r *Row, text string) error {
		r.Radix = Radix(strings.ToLower(text))
		return nil
	}},
	textField("description", func(r *Row) *string { return &r.Description }),
	textField("vendor_address", func(r *Row) *string { return &r.VendorAddress }),
}

// MapFields lists the parts that are the same for a whole map.
var MapFields = []Field[Map]{
	{"brand", func(m Map) string { return m.Brand }, func(m *Map, text string) error {
		brand, err := BrandOf(cmp.Or(text, GenericBrand))
		m.Brand = brand.Name
		return err
	}},
	{"slave", func(m Map) string { return strconv.Itoa(m.Slave) }, func(m *Map, text string) (err error) {
		m.Slave, err = parseWhole(text, modbus.LastAnySlave)
		return err
	}},
	{"hold_start", func(m Map) string { return strconv.Itoa(m.HoldStart) }, func(m *Map, text string) (err error) {
		m.HoldStart, err = parseWhole(cmp.Or(text, "0"), 0xFFFF)
		return err
	}},
	flagField("write_multiple", func(m *Map) *bool { return &m.WriteMultiple }),
	wholeField("gap_ms", 10_000, func(m *Map) *int { return &m.GapMs }),
	wholeField("max_read", modbus.ReadCoils.Limit(), func(m *Map) *int { return &m.MaxRead }),
	wholeField("retries", 5, func(m *Map) *int { return &m.Retries }),
}

// FieldNamed finds a field in a list.
func FieldNamed[T any](fields []Field[T], name string) (Field[T], bool) {
	i := slices.IndexFunc(fields, func(f Field[T]) bool { return f.Name == name })
	if i < 0 {
		return Field[T]{}, false
	}
	return fields[i], true
}

// NumberText writes a number as a field shows it.
func NumberText(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// ParseNumber reads one back.
func ParseNumber(text string) (float64, error) {
	x, ok := codec.Number(text)
	if !ok {
		return 0, coded.Errorf("regmap_not_number", "%.40q is not a number such as 0.1", text)
	}
	return x, nil
}

func parseWhole(text string, most int) (int, error) {
	n, err := codec.Rule{Type: "integer", Max: float64(most)}.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("it %w", err)
	}
	return n.(int), nil
}

func textField[T any](name string, at func(*T) *string) Field[T] {
	return Field[T]{name, func(v T) string { return *at(&v) }, func(v *T, text string) error {
		*at(v) = text
		return nil
	}}
}

// plainField leaves out the zero value.
func plainField[T any, V comparable](
	name string, at func(*T) *V, show func(V) string, parse func(string) (V, error),
) Field[T] {
	var zero V
	get := func(v T) string {
		if *at(&v) == zero {
			return ""
		}
		return show(*at(&v))
	}
	return Field[T]{name, get, func(v *T, text string) (err error) {
		*at(v) = zero
		if text != "" {
			*at(v), err = parse(text)
		}
		return err
	}}
}

func wholeField[T any](name string, most int, at func(*T) *int) Field[T] {
	return plainField(name, at, strconv.Itoa, func(text string) (int, error) { return parseWhole(text, most) })
}

func flagField[T any](name string, at func(*T) *bool) Field[T] {
	return plainField(name, at, strconv.FormatBool, func(text string) (bool, error) {
		if flag, known := YesOrNo[strings.ToLower(text)]; known {
			return flag, nil
		}
		return false, coded.Errorf("neither_true_nor", "%.40q is neither true nor false", text)
	})
}

// YesOrNo holds the words that a flag may be written as.
var YesOrNo = map[string]bool{
	"true": true, "yes": true, "y": true, "1": true, "x": true, "是": true, "false": false, "no": false, "n": false,
	"0": false, "否": false,
}

func optionalWhole(name string, most int, at func(*Row) *Optional[int]) Field[Row] {
	return plainField(name, at, func(o Optional[int]) string {
		return strconv.Itoa(o.Value)
	}, func(text string) (Optional[int], error) {
		n, err := parseWhole(text, most)
		return Some(n), err
	})
}

func optionalNumber(name string, at func(*Row) *Optional[float64]) Field[Row] {
	return plainField(name, at, func(o Optional[float64]) string {
		return NumberText(o.Value)
	}, func(text string) (Optional[float64], error) {
		x, err := ParseNumber(text)
		return Some(x), err
	})
}

func bitsText(f modbus.Format) string {
	switch f.BitCount {
	case 0:
		return ""
	case 1:
		return strconv.Itoa(f.FirstBit)
	}
	return fmt.Sprintf("%d-%d", f.FirstBit, f.FirstBit+f.BitCount-1)
}

var bitRange = regexp.MustCompile(`(?i)^(?:bits? ?)?(\d{1,2})(?: ?(?:-|–|\.\.|:|~|to) ?(?:bit ?)?(\d{1,2}))?$`)

func setBits(r *Row, text string) error {
	r.FirstBit, r.BitCount = 0, 0
	if text == "" {
		return nil
	}
	ends := bitRange.FindStringSubmatch(text)
	if ends == nil {
		return coded.Errorf("write_bit_field", "write one bit as 3 and a field as 4-7, not %.40q", text)
	}
	first, _ := strconv.Atoi(ends[1])
	last, _ := strconv.Atoi(cmp.Or(ends[2], ends[1]))
	r.FirstBit, r.BitCount = min(first, last), max(first, last)-min(first, last)+1
	return nil
}
