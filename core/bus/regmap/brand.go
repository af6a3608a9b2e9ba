// Package regmap says what a device's registers mean: the brands' address notations, users' maps and their limits.
// It sends nothing.
//
// Invariant: a row that cannot be resolved to one place and one format is an error, and never a guess.
package regmap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"serialdeck/assets"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

// Brand is a PLC family's way of naming Modbus addresses.
type Brand struct {
	Name, Model, Example string
	Order                modbus.Order
	Defaults             []string
	Areas                []area
	// LacksWriteCoil says that the family has no function 5.
	LacksWriteCoil bool `json:"lacks_write_coil"`
}

// area is a run of devices with one prefix. First and Last count wire items, or bytes if Bytes is set.
type area struct {
	Prefix      string
	Table       modbus.Table
	First, Last int
	Wire        string
	Type        modbus.Type
	Octal       bool
	Bytes       bool
	Bits        int  // Bits to a unit, for names such as Q0.1.
	Contact     bool // The same number is also a coil, meant if the type is bit.
}

var presets = func() (p struct {
	Brands []Brand
	Demo   Map
},
) {
	if err := json.Unmarshal(assets.PLC, &p); err != nil {
		panic(err) // The file is compiled in.
	}
	return p
}()

// BrandNames lists the brands.
func BrandNames() (names []string) {
	for _, b := range presets.Brands {
		names = append(names, b.Name)
	}
	return names
}

// BrandOf finds a brand, in any letter case.
func BrandOf(name string) (Brand, error) {
	i := slices.IndexFunc(presets.Brands, func(b Brand) bool { return strings.EqualFold(b.Name, name) })
	if i < 0 {
		return Brand{}, coded.Errorf("brand_not",
			"the brand must be one of %s, not %.40q", strings.Join(BrandNames(), ", "), name)
	}
	return presets.Brands[i], nil
}

// Place is where a value is on the wire.
type Place struct {
	Table   modbus.Table
	Address int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.Table, p.Address) }

var (
	devicePattern  = regexp.MustCompile(`^%?([A-Z]+)(\d{1,6})(?:\.(\d{1,2}))?$`)
	wirePattern    = regexp.MustCompile(`^(?:(HOLDING|INPUT|COIL|DISCRETE):?)?(0X[0-9A-F]{1,4}|\d{1,5})$`)
	ModiconPattern = regexp.MustCompile(`^([0134])(\d{4,5})$`)
	ModiconTables  = map[string]modbus.Table{
		"0": modbus.Coil, "1": modbus.Discrete, "3": modbus.Input, "4": modbus.Holding,
	}
)

// locate finds the place that text names, and the type that the name implies, if any.
func (b Brand) locate(text string, wantBit bool, holdStart int) (Place, modbus.Type, error) {
	name := strings.ToUpper(strings.Join(strings.Fields(text), ""))
	if m := ModiconPattern.FindStringSubmatch(name); m != nil {
		n, _ := strconv.Atoi(m[2])
		if n < 1 || n > 1<<16 {
			return Place{}, "",
				coded.Errorf("out_range_numbers",
					"%q is out of range: such numbers start at %s0001; for a wire address write holding:%s", text, m[1],
					name)
		}
		return Place{ModiconTables[m[1]], n - 1}, "", nil
	}
	if m := wirePattern.FindStringSubmatch(name); m != nil {
		n, _ := codec.Number(m[2])
		if n > 0xFFFF {
			return Place{}, "", coded.Errorf("beyond_last_wire", "%q is beyond the last wire address, 65535", text)
		}
		if m[1] == "" && len(m[2]) > 1 && m[2][0] == '0' && m[2][1] != 'X' {
			return Place{}, "",
				coded.Errorf("could_coil_register",
					"%q could be a coil or a register; write coil:N or holding:N with the wire address", text)
		}
		return Place{modbus.Table(strings.ToLower(cmp.Or(m[1], "holding"))), int(n)}, "", nil
	}
	err := coded.Errorf("not_address_examples", "%.40q is not a %s address; examples are %s", text, b.Name, b.Example)
	if m := devicePattern.FindStringSubmatch(name); m != nil {
		for _, a := range b.Areas {
			if a.Prefix != m[1] {
				continue
			}
			place, problem := a.locate(m[2], m[3], wantBit, holdStart)
			if problem == nil {
				return place, a.Type, nil
			}
			err = fmt.Errorf("%q: %w", text, problem)
		}
	}
	return Place{}, "", err
}

func (a area) locate(digits, bitDigits string, wantBit bool, holdStart int) (Place, error) {
	n, _ := strconv.Atoi(digits)
	if a.Octal {
		octal, err := strconv.ParseInt(digits, 8, 32)
		if err != nil {
			return Place{}, coded.Errorf("numbers_octal_no", "%s numbers are octal, with no digit 8 or 9", a.Prefix)
		}
		n = int(octal)
	}
	bit, _ := strconv.Atoi(bitDigits)
	switch {
	case a.Bits == 0 && bitDigits != "":
		return Place{}, coded.Errorf("no_bit_number", "%s has no bit number", a.Prefix)
	case a.Bits > 0 && (bitDigits == "" || bit >= a.Bits):
		return Place{}, coded.Errorf("needs_bit_number",
			"it needs a bit number from 0 to %d, as in %s0.1", a.Bits-1, a.Prefix)
	case a.Bits > 0:
		n = n*a.Bits + bit
	}
	if n < a.First || n > a.Last {
		return Place{}, coded.Errorf("outside_devices_modbus",
			"that is outside the %s devices that Modbus can reach", a.Prefix)
	}
	if a.Bytes {
		if a.Table == modbus.Holding {
			n -= holdStart
		}
		if n < 0 || n%2 != 0 {
			return Place{}, coded.Errorf("register_starts_even", "a register starts an even number of bytes after HoldStart")
		}
		n /= 2
	}
	base, _ := codec.Number(cmp.Or(a.Wire, "0"))
	place := Place{a.Table, int(base) + n - a.First}
	if a.Contact && wantBit {
		place.Table = modbus.Coil
	}
	return place, nil
}
