// Package states reads the names that users give to values and to bits, such as 0=Stop; 1=Run.
package states

import (
	"fmt"
	"math"
	"math/bits"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
)

// State is a value with a name.
type State struct {
	Value float64
	Name  string
}

// Parse reads a list of states.
func Parse(text string) (states []State, err error) {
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
			return nil, coded.Errorf("write_states_stop", "write states as 0=Stop; 1=Run, not %.40q", part)
		case nameIsNumber || repeats: // A write could then mean two things.
			return nil, coded.Errorf("each_state_needs",
				"each state needs its own number, and its own name that is not a number; %.40q has not", part)
		}
		states = append(states, state)
	}
	return states, nil
}

// NoFlags is what a value with flags reads as while none is set.
const NoFlags = "none"

// Flags names the bits of a value. Each state's value is a bit's number.
type Flags []State

// ParseFlags reads the names of the bits of a value that is so many bits wide.
func ParseFlags(text string, width int) (Flags, error) {
	flags, err := Parse(text)
	isNoBit := func(flag State) bool {
		return flag.Value < 0 || flag.Value >= float64(width) || flag.Value != math.Trunc(flag.Value)
	}
	if err != nil || slices.ContainsFunc(flags, isNoBit) {
		return nil, coded.Errorf("write_flags_ground",
			"write flags as 0=Ground fault; 3=Too hot, each with its own name and a bit from 0 to %d",
			width-1)
	}
	return flags, nil
}

// In names the bits that are set in a raw value.
func (f Flags) In(raw uint64) (names []string) {
	for bit := range bits.Len64(raw) {
		if raw>>bit&1 == 0 {
			continue
		}
		name := fmt.Sprint("bit ", bit)
		if i := slices.IndexFunc(f, func(flag State) bool { return flag.Value == float64(bit) }); i >= 0 {
			name = f[i].Name
		}
		names = append(names, name)
	}
	return names
}

// Raw gives the number for names with commas between them.
func (f Flags) Raw(text string, width int) (raw uint64, areNames bool) {
	all := f.In(1<<width - 1)
	for name := range strings.SplitSeq(text, ",") {
		isIt := func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) }
		if bit := slices.IndexFunc(all, isIt); bit >= 0 {
			raw |= 1 << bit
		} else if !isIt(NoFlags) {
			return 0, false
		}
	}
	return raw, true
}
