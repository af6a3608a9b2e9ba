package frame

import (
	"bytes"
	"cmp"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits of a format.
const (
	MaxMessages = 256
	// MaxFields bounds the format's own fields, and those of each message.
	MaxFields = 64
)

// Directions lists what a message's direction can be. The first is both.
var Directions = []string{"", "rx", "tx"}

// Message is one type of frame, with fields of its own.
type Message struct {
	Name string `json:"name"`
	// A frame is this message if it has the hex bytes When at WhenAt. Of several that fit, the longest When wins.
	WhenAt int    `json:"when_at"`
	When   string `json:"when"`
	// Direction tells a command from a reply that has the same When.
	Direction string `json:"direction,omitempty"`
	// Reply names the message that answers this one.
	Reply  string  `json:"reply,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// layout is a message that has been checked.
type layout struct {
	Message
	when  []byte
	slots []*Slot
}

// checkFields refuses a name that is among those taken.
func checkFields(fields []Field, message string, taken []*Slot) (slots []*Slot, err error) {
	if len(fields) > MaxFields {
		return nil, coded.Errorf("fields_limit", "there are %d fields, and the limit is %d", len(fields), MaxFields)
	}
	for _, field := range fields {
		slot, err := field.checkIn(message)
		isNamesake := func(other *Slot) bool { return other.Name == field.Name }
		if field.Name == "" || slices.ContainsFunc(slots, isNamesake) || slices.ContainsFunc(taken, isNamesake) {
			err = coded.Errorf("every_field_needs", "every field needs a name of its own")
		}
		if err != nil {
			return nil, coded.Errorf("frame_field", "field %.40q: %w", field.Name, err)
		}
		slots = append(slots, slot)
	}
	return slots, nil
}

// checkMessages returns them in the order in which they are tried.
func checkMessages(messages []Message, common []*Slot) (layouts []*layout, err error) {
	if len(messages) > MaxMessages {
		return nil, coded.Errorf("messages_limit", "there are %d messages, and the limit is %d", len(messages), MaxMessages)
	}
	for _, m := range messages {
		checked, err := m.check(common, layouts)
		isReply := func(other Message) bool { return strings.EqualFold(other.Name, m.Reply) }
		if err == nil && m.Reply != "" && !slices.ContainsFunc(messages, isReply) {
			err = coded.Errorf("reply_no_message", "its reply %.40q is no message of this format", m.Reply)
		}
		if err != nil {
			return nil, coded.Errorf("frame_message", "message %.40q: %w", m.Name, err)
		}
		layouts = append(layouts, checked)
	}
	slices.SortStableFunc(layouts, func(a, b *layout) int { return len(b.when) - len(a.when) })
	return layouts, nil
}

func (m Message) check(common []*Slot, earlier []*layout) (*layout, error) {
	when, err := marker("when", m.When)
	switch {
	case err != nil:
		return nil, err
	case m.Name == "" || utf8.RuneCountInString(m.Name) > longestName || findLayout(earlier, m.Name) != nil:
		return nil, coded.Errorf("every_message_needs",
			"every message needs a name of its own, of up to %d characters", longestName)
	case m.WhenAt < 0 || m.WhenAt > MaxFrame-len(when):
		return nil, coded.Errorf("when_at_range", "when_at must be from 0 to %d", MaxFrame-len(when))
	case !slices.Contains(Directions, m.Direction):
		return nil, coded.Errorf("direction_rx_tx", "direction must be rx or tx")
	}
	for _, other := range earlier {
		areOpposite := m.Direction != "" && other.Direction != "" && m.Direction != other.Direction
		if bytes.Equal(other.when, when) && (other.WhenAt == m.WhenAt || when == nil) && !areOpposite {
			return nil, coded.Errorf("cannot_told_give",
				"it cannot be told from %.40q; give it other type bytes, or each a direction", other.Name)
		}
	}
	slots, err := checkFields(m.Fields, m.Name, common)
	return &layout{m, when, slots}, err
}

func findLayout(layouts []*layout, name string) *layout {
	for _, l := range layouts {
		if strings.EqualFold(l.Name, strings.TrimSpace(name)) {
			return l
		}
	}
	return nil
}

// layoutOf returns nil for a frame of no known type.
func layoutOf(layouts []*layout, body []byte, direction string) *layout {
	for _, l := range layouts {
		end := l.WhenAt + len(l.when)
		if l.when != nil && (end > len(body) || body[end-1] != l.when[len(l.when)-1]) { // The last byte differs most.
			continue
		}
		if (l.when == nil || bytes.Equal(body[l.WhenAt:end], l.when)) && (l.Direction == "" || l.Direction == direction) {
			return l
		}
	}
	return nil
}

// MessageOf names the message that a frame is. It is empty for a bad frame, and for one of no known type.
func (c *Codec) MessageOf(f *Frame) string {
	if l := c.content.layoutOf(f); l != nil {
		return l.Name
	}
	return ""
}

// Message finds one by its name, in any letter case. The error lists those that there are.
func (c *Codec) Message(name string) (Message, error) {
	l, err := c.layoutNamed(name)
	if err != nil {
		return Message{}, err
	}
	return l.Message, nil
}

func (c *Codec) layoutNamed(name string) (*layout, error) {
	if l := findLayout(c.content.layouts, name); l != nil {
		return l, nil
	}
	var names []string
	for _, m := range c.Format.Messages {
		names = append(names, m.Name)
	}
	return nil, coded.Errorf("format_no_message",
		"the format has no message %.40q; it has %.1000s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Seen is a type of frame in some traffic.
type Seen struct {
	// Message is empty for a type that the format does not know. When is the bytes that tell it.
	Message, When string
	Count         int
	// Sample is its newest frame.
	Sample *Frame
}

// TypesIn sorts good frames by their message, and those that have none by so many bytes at a place.
func (c *Codec) TypesIn(frames []Frame, at, length int) (types []Seen) {
	for i := range frames {
		f := &frames[i]
		body := c.content.body(f)
		seen := Seen{When: codec.Hex(body[min(at, len(body)):min(at+length, len(body))])}
		if l := c.content.layoutOf(f); l != nil {
			seen = Seen{Message: l.Name, When: codec.Hex(l.when)}
		}
		place := slices.IndexFunc(types, func(t Seen) bool { return t.Message == seen.Message && t.When == seen.When })
		if !f.OK || place < 0 && len(types) == MaxMessages {
			continue
		}
		if place < 0 {
			place, types = len(types), append(types, seen)
		}
		types[place].Count++
		types[place].Sample = f
	}
	slices.SortFunc(types, func(a, b Seen) int { return strings.Compare(a.When, b.When) })
	return types
}
