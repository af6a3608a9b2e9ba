package regmap

import (
	"math"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strconv"
	"strings"
)

// NotAvailable is what a row reads as while its device says that it has no value.
const NotAvailable = "not available"

const mostSentinels = 6

// sentinels are the raw values that stand for none. It compares by value.
type sentinels struct {
	raw    [mostSentinels]uint64
	count  int
	anyNaN bool
}

func parseSentinels(r Row) (s sentinels, err error) {
	isSeparator := func(c rune) bool { return strings.ContainsRune(";, ；，", c) }
	for word := range strings.FieldsFuncSeq(r.NotAvailable, isSeparator) {
		if strings.EqualFold(word, "nan") && r.Type[0] == 'f' {
			s.anyNaN = true
			continue
		}
		raw, ok := rawOf(r.Format, word)
		switch {
		case !ok:
			return s, FieldError{"not_available", coded.Errorf("no_raw_value",
				"%.40q is no raw value of %s, such as 0x8000", word, r.Type)}
		case s.count == mostSentinels:
			return s, FieldError{"not_available", coded.Errorf("row_values_most",
				"a row may have %d such values at most", mostSentinels)}
		}
		s.raw[s.count] = raw
		s.count++
	}
	return s, nil
}

// rawOf takes a value as the register's bits, or as its number before scaling. For text, 0 is one that is all zeros.
func rawOf(f modbus.Format, word string) (raw uint64, ok bool) {
	if f.Type == modbus.String {
		return 0, word == "0"
	}
	digits, isHex := strings.CutPrefix(strings.ToLower(word), "0x")
	if isHex {
		raw, err := strconv.ParseUint(digits, 16, f.Width())
		return raw, err == nil
	}
	f.Scale, f.Offset = 0, 0
	if words, err := f.Encode(word); err == nil {
		return f.Raw(words), true
	}
	if negative, err := strconv.ParseInt(word, 10, f.Width()); err == nil {
		return uint64(negative) & (1<<f.Width() - 1), true
	}
	raw, err := strconv.ParseUint(word, 10, f.Width())
	return raw, err == nil
}

// isSentinel takes the point's own registers.
func (p *Point) isSentinel(own []uint16) bool {
	s := &p.sentinels
	switch {
	case s.anyNaN && math.IsNaN(p.Format.Number(own)):
		return true
	case s.count == 0:
		return false
	case p.Type == modbus.String:
		return slices.Max(own) == 0
	}
	return slices.Contains(s.raw[:s.count], p.Raw(own))
}
