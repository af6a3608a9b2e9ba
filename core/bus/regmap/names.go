package regmap

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

// State is a value with a name.
type State struct {
	Value float64
	Name  string
}

// StateList returns the row's named states.
func (r Row) StateList() []State {
	states, _ := parseStates(r.States) // Resolve has checked them.
	return states
}

// StateOf names a value, if the row has a name for it.
func (r Row) StateOf(value float64) string {
	for _, state := range r.StateList() {
		if modbus.Round(state.Value) == modbus.Round(value) {
			return state.Name
		}
	}
	return ""
}

// NumberOf returns the number of a named state, or of some flags. Other text stays as it is.
func (r Row) NumberOf(text string) string {
	for _, state := range r.StateList() {
		if strings.EqualFold(state.Name, strings.TrimSpace(text)) {
			return modbus.Rounded(state.Value)
		}
	}
	return r.numberOfFlags(text)
}

func parseStates(text string) (states []State, err error) {
	separators := ";；\n"
	if !strings.ContainsAny(text, separators) {
		separators = ","
	}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if strings.TrimSpace(part) == "" {
			continue
		}
		digits, name, _ := strings.Cut(strings.NewReplacer(":", "=", "：", "=").Replace(part), "=")
		value, isNumber := codec.Number(strings.TrimSpace(digits))
		state := State{value, strings.TrimSpace(name)}
		_, nameIsNumber := codec.Number(state.Name)
		repeats := slices.ContainsFunc(states, func(s State) bool {
			return s.Value == value || strings.EqualFold(s.Name, state.Name)
		})
		switch {
		case !isNumber || state.Name == "":
			return nil, fmt.Errorf("write states as 0=Stop; 1=Run, not %.40q", part)
		case nameIsNumber || repeats: // A write could then mean two things.
			return nil, fmt.Errorf("each state needs its own number, and its own name that is not a number; %.40q has not", part)
		}
		states = append(states, state)
	}
	return states, nil
}

// noFlags is what a row with flags reads as while none is set.
const noFlags = "none"

// FlagsIn names the bits that are set in a raw value.
func (r Row) FlagsIn(raw uint64) (names []string) {
	flags, _ := parseStates(r.Flags) // Resolve has checked them.
	for bit := range bits.Len64(raw) {
		if raw>>bit&1 == 0 {
			continue
		}
		name := fmt.Sprint("bit ", bit)
		if i := slices.IndexFunc(flags, func(flag State) bool { return flag.Value == float64(bit) }); i >= 0 {
			name = flags[i].Name
		}
		names = append(names, name)
	}
	return names
}

// numberOfFlags is the reverse of FlagsIn, for names with commas between them. Other text stays as it is.
func (r Row) numberOfFlags(text string) string {
	if r.Flags == "" {
		return text
	}
	var raw uint64
	for name := range strings.SplitSeq(text, ",") {
		isIt := func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) }
		if bit := slices.IndexFunc(r.FlagsIn(1<<r.Width()-1), isIt); bit >= 0 {
			raw |= 1 << bit
		} else if !isIt(noFlags) {
			return text
		}
	}
	return strconv.FormatUint(raw, 10)
}

// Radix says that a row is shown as its bits.
type Radix string

// The radixes.
const (
	Hex    Radix = "hex"
	Binary Radix = "binary"
)

// checkNames checks the parts of a row that say how its value is shown.
func (r Row) checkNames() error {
	_, badStates := parseStates(r.States)
	flags, badFlags := parseStates(r.Flags)
	isBits := r.Type.IsInteger() && cmp.Or(r.Scale, 1) == 1 && r.Offset == 0 && r.ScaleFrom == ""
	isNoBit := func(flag State) bool {
		return flag.Value < 0 || flag.Value >= float64(r.Width()) || flag.Value != math.Trunc(flag.Value)
	}
	switch {
	case badStates != nil:
		return FieldError{"states", badStates}
	case badFlags != nil || slices.ContainsFunc(flags, isNoBit):
		return FieldError{"flags", fmt.Errorf(
			"write flags as 0=Ground fault; 3=Too hot, each with its own name and a bit from 0 to %d", r.Width()-1)}
	case flags != nil && (!isBits || r.States != ""):
		return FieldError{"flags", errors.New("flags need an integer with no scale and no states")}
	case r.Radix != "" && r.Radix != Hex && r.Radix != Binary:
		return FieldError{"show", fmt.Errorf("a value can be shown as hex or binary, not %.40q", r.Radix)}
	case r.Radix != "" && !isBits:
		return FieldError{"show", fmt.Errorf("only an integer with no scale can be shown as %s", r.Radix)}
	}
	return nil
}
