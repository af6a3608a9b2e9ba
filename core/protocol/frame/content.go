package frame

import (
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
)

// content is a frame's checksum and fields, whatever says where the frame ends.
type content struct {
	check check
	// slots are the fields that every frame has.
	slots   []*Slot
	layouts []*layout
	// trailer is the length of the end marker, if that is part of the frame's data.
	trailer int
}

func (f Format) content() (c content, err error) {
	switch {
	case !slices.Contains([]string{"", "le", "be"}, f.ChecksumOrder):
		return c, coded.Errorf("checksum_order_le", "checksum_order must be le or be")
	case f.ChecksumFrom < 0:
		return c, coded.Errorf("checksum_cannot_negative", "checksum_from cannot be negative")
	case f.Checksum != "":
		c.check = check{from: f.ChecksumFrom, bigEndian: f.ChecksumOrder == "be"}
		c.check.Algorithm, err = checksum.Find(f.Checksum)
		if err != nil {
			return c, err
		}
	}
	c.slots, err = checkFields(f.Fields, "", nil)
	if err != nil {
		return c, err
	}
	c.layouts, err = checkMessages(f.Messages, c.slots)
	return c, err
}

func (c content) judge(frame []byte) verdict {
	if c.check.holds(frame[:len(frame)-c.trailer]) {
		return sound
	}
	return damaged
}

// body is the frame without its checksum and end marker.
func (c content) body(f *Frame) []byte { return f.Data[:max(len(f.Data)-c.trailer-c.check.Size, 0)] }

func (c content) layoutOf(f *Frame) *layout {
	if !f.OK {
		return nil
	}
	return layoutOf(c.layouts, c.body(f), f.Direction())
}

func (c content) values(f *Frame) []Value { return c.appendValues(nil, f, false) }

func (c content) appendValues(values []Value, f *Frame, asSeries bool) []Value {
	body := c.body(f)
	values = readAll(values, c.slots, body, asSeries)
	if l := layoutOf(c.layouts, body, f.Direction()); l != nil {
		values = readAll(values, l.slots, body, asSeries)
	}
	return values
}

// messageTitle names a good frame's message, and the first field that the frame is too short for.
func (c content) messageTitle(f *Frame) string {
	if c.layouts == nil {
		return ""
	}
	body, l := c.body(f), c.layoutOf(f)
	if l == nil {
		usual := c.layouts[len(c.layouts)-1]
		typeBytes := body[min(usual.WhenAt, len(body)):min(usual.WhenAt+len(usual.when), len(body))]
		return strings.TrimSpace("unknown type " + codec.Hex(typeBytes))
	}
	for _, s := range l.slots {
		if s.end() > len(body) {
			return fmt.Sprintf("%s (too short for %s)", l.Name, s.Name)
		}
	}
	return l.Name
}

func (c content) title(f *Frame) string {
	body := c.body(f)
	if f.OK {
		return c.messageTitle(f)
	}
	if c.check.Size == 0 {
		return ""
	}
	right, err := c.check.appendTo(slices.Clip(body))
	if err != nil {
		return "too short for its checksum"
	}
	return "bad checksum; it should be " + codec.Hex(right[len(body):])
}

func (c content) envelope(f *Frame) (parts []Value) {
	at := len(c.body(f))
	if c.check.Size > 0 && at > 0 {
		parts = append(parts, word("checksum", c.check.Names[0], at, c.check.Size))
	}
	if c.trailer > 0 {
		parts = append(parts, word("end", "marker", len(f.Data)-c.trailer, c.trailer))
	}
	return parts
}
