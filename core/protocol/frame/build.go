package frame

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"serialdeck/core/base/coded"
	"slices"
	"strings"
)

// draft is the body of a frame that is being built.
type draft struct {
	body []byte
	// known has a 1 for each bit of the body that has been decided.
	known []byte
	// envelope lists the places that Wrap fills: the start marker and the length field.
	envelope []Value
}

func (c *Codec) newDraft(l *layout) *draft {
	d := &draft{}
	if m, isMarked := c.shared.(*marked); isMarked {
		d.envelope = []Value{{At: m.length.At, Size: m.length.size}, {Size: len(m.start)}}
		d.grow(max(m.size-m.check.Size-len(m.end), m.check.from))
	}
	for _, part := range d.envelope {
		d.grow(part.At + part.Size)
		copy(d.known[part.At:], bytes.Repeat([]byte{0xFF}, part.Size))
	}
	d.grow(l.WhenAt + len(l.when))
	copy(d.body[l.WhenAt:], l.when)
	copy(d.known[l.WhenAt:], bytes.Repeat([]byte{0xFF}, len(l.when)))
	return d
}

func (d *draft) grow(length int) {
	more := make([]byte, max(length-len(d.body), 0))
	d.body, d.known = append(d.body, more...), append(d.known, more...)
}

// put reports whether the data agrees with the bits that have been decided.
func (d *draft) put(s *Slot, data []byte) bool {
	d.grow(s.At + len(data))
	for i, own := range s.ownBits(len(data)) {
		at := s.At + i
		if (d.body[at]^data[i])&own&d.known[at] != 0 {
			return false
		}
		d.body[at] |= data[i]
		d.known[at] |= own
	}
	return true
}

// isDecided reports whether all of a field's bits are.
func (d *draft) isDecided(s *Slot) bool {
	for i, own := range s.ownBits(max(s.length(), 1)) {
		if at := s.At + i; own != 0 && (at >= len(d.known) || own&^d.known[at] != 0) {
			return false
		}
	}
	return true
}

func (d *draft) payload() []byte {
	payload := slices.Clone(d.body)
	for _, part := range d.envelope { // The later one comes first.
		payload = slices.Delete(payload, part.At, part.At+part.Size)
	}
	return payload
}

// Parameters lists the fields that a sender gives values for. The type bytes and the length are not among them.
func (c *Codec) Parameters(message string) ([]*Slot, error) {
	l, err := c.layoutNamed(message)
	if err != nil {
		return nil, err
	}
	d := c.newDraft(l)
	return slices.DeleteFunc(slices.Concat(c.content.slots, l.slots), d.isDecided), nil
}

// Build returns the frame of a message, with a value for each of its parameters as a user would type it.
// No value is guessed or rounded. Bytes that belong to no field are 0.
func (c *Codec) Build(message string, values map[string]string) ([]byte, error) {
	parameters, err := c.Parameters(message)
	if err != nil {
		return nil, err
	}
	l := findLayout(c.content.layouts, message)
	d := c.newDraft(l)
	var given []*Slot
	for _, name := range slices.Sorted(maps.Keys(values)) {
		s := findSlot(parameters, name)
		if s == nil {
			return nil, coded.Errorf("no_parameter_takes", "%s has no parameter %.40q; it takes %s", l.Name, name,
				cmp.Or(Describe(parameters), "none"))
		}
		data, err := s.Encode(values[name])
		if err != nil {
			return nil, fmt.Errorf("%s %w", s.Name, err)
		}
		if !d.put(s, data) {
			return nil, coded.Errorf("bits_disagree", "%s shares bits with another field, and their values disagree", s.Name)
		}
		given = append(given, s)
	}
	missing := slices.DeleteFunc(parameters, func(s *Slot) bool {
		return d.isDecided(s) || slices.Contains(given, s)
	})
	if len(missing) > 0 {
		return nil, coded.Errorf("needs_values", "%s needs a value for %s", l.Name, Describe(missing))
	}
	if other := layoutOf(c.content.layouts, d.body, cmp.Or(l.Direction, "tx")); other != l {
		return nil, coded.Errorf("these_values_frame",
			"with these values the frame would be the message %s, and not %s", other.Name, l.Name)
	}
	packet, err := c.Wrap(d.payload())
	if err != nil {
		return nil, err
	}
	if built := c.decodeOne(packet, Source{IsSent: l.Direction != "rx"}); built == nil || c.MessageOf(built) != l.Name {
		return nil, coded.Errorf("built_other",
			"with these values the frame would not be read as %s; check its length", l.Name)
	}
	return packet, nil
}

// findSlot prefers the name as it is spelt, and else takes it in any letter case.
func findSlot(slots []*Slot, name string) (found *Slot) {
	for _, s := range slots {
		if s.Name == name {
			return s
		}
		if strings.EqualFold(s.Name, name) {
			found = s
		}
	}
	return found
}

// Describe lists parameters with what each takes.
func Describe(parameters []*Slot) string {
	var words []string
	for _, s := range parameters {
		words = append(words, fmt.Sprintf("%s (%s)", s.Name, s.Takes()))
	}
	return strings.Join(words, ", ")
}

// Sent returns a whole frame as it is decoded when this app has sent it, or nil if it is not one.
func (c *Codec) Sent(packet []byte) *Frame { return c.decodeOne(packet, Source{IsSent: true}) }

func (c *Codec) decodeOne(packet []byte, from Source) (last *Frame) {
	keep := func(f *Frame) { last = new(*f) }
	cutter := c.NewCutter()
	cutter.Add(Piece{Source: from, Data: packet}, keep)
	cutter.Cut(true, keep)
	return last
}
