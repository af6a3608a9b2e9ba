package frame

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/states"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The limits of a field.
const (
	// MaxCount is the most items in an array.
	MaxCount    = 256
	longestName = 60
)

// The types of fields that are no numbers. Count is their length; with none they take the rest of the payload.
const (
	StringType = "string"
	BytesType  = "bytes"
)

// FieldTypes lists the types of fields.
var FieldTypes = strings.Fields("u8 i8 u16le u16be i16le i16be u24le u24be i24le i24be u32le u32be i32le i32be " +
	"u64le u64be i64le i64be f32le f32be f64le f64be " + StringType + " " + BytesType)

// Field is a value in a frame. At counts from the frame's first byte.
type Field struct {
	Name string `json:"name"`
	At   int    `json:"at"`
	Type string `json:"type"`
	// The value is the raw number times Scale, plus Offset. A Scale of 0 is 1.
	Scale  float64 `json:"scale,omitempty"`
	Offset float64 `json:"offset,omitempty"`
	Unit   string  `json:"unit,omitempty"`
	// Bits takes some of an integer's bits, such as 3 or 4-7. Bit 0 is the lowest.
	Bits string `json:"bits,omitempty"`
	// States names raw numbers, and Flags names bits.
	States string `json:"states,omitempty"`
	Flags  string `json:"flags,omitempty"`
	// Count makes a number an array.
	Count int `json:"count,omitempty"`
	// Min and Max limit what can be sent.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

type fieldKind uint8

const (
	unsigned fieldKind = iota
	signed
	float
	characters
	octets
)

// Slot is a field that has been checked.
type Slot struct {
	Field
	kind fieldKind
	// size is that of one item, in bytes. Of its bits, width count, from lowBit up.
	size, lowBit, width int
	bigEndian           bool
	// isLength marks the format's length field.
	isLength bool
	// divisor is 1/Scale if that is whole: 3/10 is 0.3, and 3×0.1 is not.
	divisor float64
	states  []states.State
	flags   states.Flags
	// names gives each item's name, and then each one's name as a series.
	names func() (own, series []string)
}

// Check returns the field as one that can be read and written. Its errors name the key that is wrong.
func (f Field) Check() (*Slot, error) { return f.checkIn("") }

func (f Field) checkIn(message string) (*Slot, error) {
	f.Type, f.Scale = strings.ToLower(strings.TrimSpace(f.Type)), cmp.Or(f.Scale, 1)
	s := &Slot{Field: f, size: 1}
	s.names = sync.OnceValues(func() (own, series []string) { return s.itemNames(message) })
	if !slices.Contains(FieldTypes, f.Type) {
		return s, coded.Errorf("frame_type_not", "type must be one of %s, not %.40q", strings.Join(FieldTypes, ", "), f.Type)
	}
	check := s.checkNumber
	if f.Type == StringType || f.Type == BytesType {
		check = s.checkText
	}
	if err := check(); err != nil {
		return s, err
	}
	if f.At < 0 || f.At > MaxFrame || s.end() > MaxFrame {
		return s, coded.Errorf("frame_at_range", "at must be from 0 to %d", MaxFrame-s.length())
	}
	return s, nil
}

func (s *Slot) checkText() error {
	s.kind = characters
	if s.Type == BytesType {
		s.kind = octets
	}
	switch {
	case s.Count < 0 || s.Count > MaxFrame:
		return coded.Errorf("frame_count", "count must be from 1 to %d", MaxFrame)
	case s.isScaled() || s.Bits != "" || s.States != "" || s.Flags != "" || s.Min != nil || s.Max != nil:
		return coded.Errorf("type_takes_no", "the type %s takes no scale, offset, bits, states, flags, min or max", s.Type)
	}
	return nil
}

func (s *Slot) checkNumber() (err error) {
	s.kind = map[byte]fieldKind{'u': unsigned, 'i': signed, 'f': float}[s.Type[0]]
	s.width, _ = strconv.Atoi(strings.TrimRight(s.Type[1:], "lbe")) // The type is from the list.
	s.size, s.bigEndian = s.width/8, strings.HasSuffix(s.Type, "be")
	if divisor := math.Round(1 / s.Scale); 1/divisor == s.Scale {
		s.divisor = divisor
	}
	switch {
	case s.Count < 0 || s.Count > MaxCount:
		return coded.Errorf("array_items_not", "an array has from 1 to %d items, not %d", MaxCount, s.Count)
	case s.kind == float && s.Bits+s.States+s.Flags != "":
		return coded.Errorf("bits_states_flags", "bits, states and flags need an integer type")
	case s.Flags != "" && (s.isScaled() || s.States != ""):
		return coded.Errorf("flags_need_integer", "flags need an integer with no scale and no states")
	case s.Min != nil && s.Max != nil && *s.Min > *s.Max:
		return coded.Errorf("min_above_max", "min is above max")
	}
	if err := s.checkBits(); err != nil {
		return err
	}
	s.flags, err = states.ParseFlags(s.Flags, s.width)
	if err != nil {
		return err
	}
	s.states, err = states.Parse(s.States)
	for _, state := range s.states {
		if low, high := s.rawRange(); state.Value < low || state.Value > high || state.Value != math.Trunc(state.Value) {
			return coded.Errorf("state_whole_raw",
				"the state %.40q must have a whole raw number from %.0f to %.0f", state.Name, low, high)
		}
	}
	return err
}

var bitRange = regexp.MustCompile(`^(\d{1,2})(?:\s*(?:-|–|:|\.\.)\s*(\d{1,2}))?$`)

func (s *Slot) checkBits() error {
	text := strings.TrimSpace(s.Bits)
	if text == "" {
		return nil
	}
	fault := coded.Errorf("bits_not", "bits must be such as 3 or 4-7, from 0 to %d, not %.40q", s.width-1, text)
	ends := bitRange.FindStringSubmatch(text)
	if ends == nil {
		return fault
	}
	first, _ := strconv.Atoi(ends[1]) // The pattern has checked them.
	last, _ := strconv.Atoi(cmp.Or(ends[2], ends[1]))
	if max(first, last) >= s.width {
		return fault
	}
	s.lowBit, s.width = min(first, last), max(first, last)-min(first, last)+1
	if s.width == 1 {
		s.kind = unsigned
	}
	return nil
}

// IsNumber is false for a string and for bytes.
func (s *Slot) IsNumber() bool { return s.kind < characters }

// IsArray reports whether the field has a list of numbers.
func (s *Slot) IsArray() bool { return s.IsNumber() && s.Count > 0 }

func (s *Slot) isScaled() bool { return s.Scale != 1 || s.Offset != 0 }

// takesTheRest reports whether the field ends where the payload does.
func (s *Slot) takesTheRest() bool { return !s.IsNumber() && s.Count == 0 }

func (s *Slot) length() int {
	if s.takesTheRest() {
		return 0
	}
	return s.size * max(s.Count, 1)
}

func (s *Slot) end() int { return s.At + s.length() }

// rawRange returns the least and the greatest raw number of an integer.
func (s *Slot) rawRange() (low, high float64) {
	if s.kind == signed {
		return -math.Exp2(float64(s.width - 1)), math.Exp2(float64(s.width-1)) - 1
	}
	return 0, math.Exp2(float64(s.width)) - 1
}

func (s *Slot) itemNames(message string) (own, series []string) {
	own = []string{s.Name}
	if s.IsArray() {
		own = nil
		for i := range s.Count {
			own = append(own, fmt.Sprintf("%s[%d]", s.Name, i))
		}
	}
	for _, name := range own {
		if message != "" {
			name = message + "." + name
		}
		series = append(series, name)
	}
	return own, series
}
