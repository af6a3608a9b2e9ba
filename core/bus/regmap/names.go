package regmap

import (
	"cmp"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/states"
	"strconv"
	"strings"
)

// StateList returns the row's named states.
func (r Row) StateList() []states.State {
	list, _ := states.Parse(r.States) // Resolve has checked them.
	return list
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

// FlagsIn names the bits that are set in a raw value.
func (r Row) FlagsIn(raw uint64) []string { return r.flagList().In(raw) }

func (r Row) flagList() states.Flags {
	flags, _ := states.ParseFlags(r.Flags, r.Width()) // Resolve has checked them.
	return flags
}

// numberOfFlags gives the number for names of flags with commas between them. Other text stays as it is.
func (r Row) numberOfFlags(text string) string {
	if r.Flags == "" {
		return text
	}
	if raw, areNames := r.flagList().Raw(text, r.Width()); areNames {
		return strconv.FormatUint(raw, 10)
	}
	return text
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
	_, badStates := states.Parse(r.States)
	flags, badFlags := states.ParseFlags(r.Flags, r.Width())
	isBits := r.Type.IsInteger() && cmp.Or(r.Scale, 1) == 1 && r.Offset == 0 && r.ScaleFrom == ""
	switch {
	case badStates != nil:
		return FieldError{"states", badStates}
	case badFlags != nil:
		return FieldError{"flags", badFlags}
	case flags != nil && (!isBits || r.States != ""):
		return FieldError{"flags", coded.Errorf("flags_need_integer", "flags need an integer with no scale and no states")}
	case r.Radix != "" && r.Radix != Hex && r.Radix != Binary:
		return FieldError{"show", coded.Errorf("value_shown_hex",
			"a value can be shown as hex or binary, not %.40q", r.Radix)}
	case r.Radix != "" && !isBits:
		return FieldError{"show", coded.Errorf("only_integer_no",
			"only an integer with no scale can be shown as %s", r.Radix)}
	}
	return nil
}
