package frame

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/states"
	"strings"
)

// exactIntegers is how far a float64 holds every whole number.
const exactIntegers = 1 << 53

// Range returns the least and the greatest value that can be sent. They are infinite for a float with no limits.
func (s *Slot) Range() (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if s.kind != float {
		least, most := s.rawRange()
		low, high = min(s.scaled(least), s.scaled(most)), max(s.scaled(least), s.scaled(most))
	}
	if s.Min != nil {
		low = max(low, *s.Min)
	}
	if s.Max != nil {
		high = min(high, *s.Max)
	}
	return low, high
}

// Step is the distance between two values of an integer. It is 0 for a float.
func (s *Slot) Step() float64 {
	if s.kind == float {
		return 0
	}
	return math.Abs(s.Scale)
}

// Nearest returns the value within the range that the field can hold, and that is closest to a number.
func (s *Slot) Nearest(number float64) float64 {
	low, high := s.Range()
	number = min(max(number, low), high)
	if s.kind == float {
		return number
	}
	raw := math.Round((number - s.Offset) / s.Scale)
	for _, step := range []float64{0, -1, 1} {
		if value := s.scaled(raw + step); value >= low && value <= high {
			return value
		}
	}
	return number
}

// Choices lists the states of a field that can be nothing else. One with a unit, a scale or limits is also a number.
func (s *Slot) Choices() (names []string) {
	if s.isScaled() || s.Unit != "" || s.Min != nil || s.Max != nil {
		return nil
	}
	return namesOf(s.states)
}

func namesOf(list []states.State) (names []string) {
	for _, state := range list {
		names = append(names, state.Name)
	}
	return names
}

// Takes says in a few words, which need no translation, what can be typed for the field.
func (s *Slot) Takes() string {
	var text string
	switch low, high := s.Range(); {
	case !s.IsNumber():
		text = s.Type
	case s.flags != nil:
		text = strings.Join(namesOf(s.flags), ", ")
	case s.Choices() != nil:
		text = strings.Join(s.Choices(), " | ")
	case math.IsInf(low, 0) && math.IsInf(high, 0):
		text = strings.TrimSpace(s.Type + " " + s.Unit)
	default:
		text = strings.TrimSpace(fmt.Sprintf("%s … %s %s", codec.Digits(low), codec.Digits(high), s.Unit))
	}
	if s.Count > 0 {
		return fmt.Sprintf("%d × %s", s.Count, text)
	}
	return text
}

// Encode returns the field's bytes for what a user has typed. Bits that are not the field's are 0.
func (s *Slot) Encode(typed string) ([]byte, error) {
	if !s.IsNumber() {
		return s.encodeText(typed)
	}
	items := []string{typed}
	if s.IsArray() {
		items = s.splitItems(typed)
	}
	if len(items) != max(s.Count, 1) {
		return nil, coded.Errorf("takes_items", "takes %d values, not %d", s.Count, len(items))
	}
	var data []byte
	for _, item := range items {
		raw, err := s.rawOf(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		data = appendUnsigned(data, raw&s.mask()<<s.lowBit, s.size, s.bigEndian)
	}
	return data, nil
}

// splitItems takes a list with semicolons, commas or blanks, in brackets or not.
func (s *Slot) splitItems(typed string) []string {
	typed = strings.Trim(typed, "[] ")
	switch {
	case strings.Contains(typed, ";") || s.flags != nil:
		return strings.Split(typed, ";")
	case strings.Contains(typed, ","):
		return strings.Split(typed, ",")
	}
	return strings.Fields(typed)
}

func (s *Slot) encodeText(typed string) (data []byte, err error) {
	data = []byte(typed)
	if s.kind == octets {
		data, err = codec.ParseHex(typed)
	}
	switch {
	case err != nil || s.takesTheRest():
		return data, err
	case len(data) > s.Count || len(data) < s.Count && s.kind == octets:
		return nil, coded.Errorf("takes_bytes", "has room for %d bytes, not %d", s.Count, len(data))
	}
	return append(data, make([]byte, s.Count-len(data))...), nil
}

// rawOf never rounds an integer: a value that the field cannot hold is refused.
func (s *Slot) rawOf(typed string) (uint64, error) {
	if raw, areNames := s.flags.Raw(strings.ReplaceAll(typed, ";", ","), s.width); areNames && s.flags != nil {
		return raw, nil
	}
	typed = s.withoutUnit(strings.TrimSpace(typed))
	number, isNumber := codec.Number(typed)
	for _, state := range s.states {
		if strings.EqualFold(state.Name, typed) || strings.EqualFold(state.Name, typed+s.Unit) ||
			isNumber && s.Choices() != nil && number == state.Value {
			return uint64(int64(state.Value)), nil
		}
	}
	whole, isWhole := s.wholeNumber(typed)
	if isWhole {
		number, _ = whole.Float64()
	}
	low, high := s.Range()
	switch {
	case !isNumber && !isWhole || s.Choices() != nil || number < low || number > high:
		return 0, s.refuse(typed)
	case s.kind == float:
		return s.floatBits(number, typed)
	case isWhole && s.holds(whole):
		return new(big.Int).And(whole, new(big.Int).SetUint64(math.MaxUint64)).Uint64(), nil
	}
	raw := math.Round((number - s.Offset) / s.Scale)
	if math.Abs(raw) >= exactIntegers {
		return 0, s.refuse(typed)
	}
	if math.Abs(s.scaled(raw)-number) > s.Step()/1e4 {
		return 0, coded.Errorf("takes_steps", "goes in steps of %s, so it cannot be %s; the nearest is %s",
			codec.Digits(s.Step()), typed, codec.Digits(s.Nearest(number)))
	}
	return uint64(int64(raw)), nil
}

// withoutUnit leaves whole a number that only seems to end in the unit, as 0x1A does in A.
func (s *Slot) withoutUnit(typed string) string {
	if _, isNumber := codec.Number(typed); isNumber {
		return typed
	}
	return strings.TrimSpace(strings.TrimSuffix(typed, s.Unit))
}

func (s *Slot) refuse(typed string) error {
	return coded.Errorf("takes_other", "takes %s, not %.40q", s.Takes(), typed)
}

// wholeNumber keeps every digit of an integer with no scale.
func (s *Slot) wholeNumber(typed string) (*big.Int, bool) {
	const longest = 24
	if s.kind == float || s.isScaled() || len(typed) > longest {
		return nil, false
	}
	if digits, isHex := strings.CutPrefix(strings.ToLower(typed), "0x"); isHex {
		return new(big.Int).SetString(digits, 16)
	}
	return new(big.Int).SetString(typed, 10)
}

func (s *Slot) holds(whole *big.Int) bool {
	if s.kind == signed {
		return whole.IsInt64() && s.signedOf(uint64(whole.Int64())) == whole.Int64()
	}
	return whole.IsUint64() && whole.Uint64() <= s.mask()
}

func (s *Slot) floatBits(number float64, typed string) (uint64, error) {
	raw := (number - s.Offset) / s.Scale
	switch {
	case s.size == 8 && !math.IsInf(raw, 0):
		return math.Float64bits(raw), nil
	case math.IsInf(float64(float32(raw)), 0):
		return 0, s.refuse(typed)
	}
	return uint64(math.Float32bits(float32(raw))), nil
}

// ownBits returns the field's bytes with just its own bits set.
func (s *Slot) ownBits(length int) (bits []byte) {
	if !s.IsNumber() {
		return bytes.Repeat([]byte{0xFF}, length)
	}
	for len(bits) < length {
		bits = appendUnsigned(bits, s.mask()<<s.lowBit, s.size, s.bigEndian)
	}
	return bits
}
