package frame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Frame is one message of a protocol.
type Frame struct {
	// Offset and End are its place in the stream.
	Offset, End int64
	// Source is that of its first byte.
	Source
	// Data is the whole frame, unstuffed for SLIP and COBS. It must not be changed.
	Data []byte
	// Detail is what the protocol has made of a sound frame, if it needs earlier frames for that. See ModbusOf.
	Detail any
	// OK is false if the checksum or the stuffing is wrong.
	OK bool

	// values is set by a protocol that reads them as it decodes.
	values []Value
}

// verdict is what a protocol makes of some bytes.
type verdict uint8

const (
	noise   verdict = iota // They are no frame.
	filler                 // They belong between frames.
	partial                // More must arrive.
	damaged
	sound
)

// protocol is what a format does. It is also either searched or delimited.
type protocol interface {
	wrap(payload []byte) ([]byte, error)
	// title says what a frame is. It may be empty.
	title(*Frame) string
	values(*Frame) []Value
	// envelope lists the parts that only carry the frame, such as its checksum.
	envelope(*Frame) []Value
}

// searched is a protocol whose frames may begin at any byte.
type searched interface {
	// try judges the bytes at the start of data, and says how many they are.
	// Quiet says that no more have come for a while.
	try(data []byte, quiet bool) (verdict, int)
	// accept is told of each frame that counts, in order, and how many bytes were skipped before it.
	accept(f *Frame, skipped int)
}

// delimited is a protocol whose every frame ends at a boundary that cannot occur inside one.
type delimited interface {
	// boundary returns the length up to and including the first one, or 0.
	boundary(data []byte, quiet bool) int
	// unpack judges a frame's Data, and may replace it.
	unpack(*Frame) verdict
}

// Values returns what a frame says. A frame that is not OK says nothing.
func (c *Codec) Values(f *Frame) []Value {
	if !f.OK {
		return nil
	}
	return c.shared.values(f)
}

// AppendSeries adds a frame's values as a plot names them: by the message, if there is one, and the field.
func (c *Codec) AppendSeries(values []Value, f *Frame) []Value {
	if f.OK && c.preset.takesContent {
		return c.content.appendValues(values, f, true)
	}
	return append(values, c.Values(f)...)
}

// Parts returns the values and the envelope, in the order of their bytes.
func (c *Codec) Parts(f *Frame) []Value {
	parts := slices.Concat(c.shared.envelope(f), c.Values(f))
	slices.SortStableFunc(parts, func(a, b Value) int { return cmp.Compare(a.At, b.At) })
	return parts
}

// Summary puts a frame into one line.
func (c *Codec) Summary(f *Frame) string {
	const mostValues = 12
	title := c.shared.title(f)
	if !f.OK {
		return cmp.Or(title, "bad checksum")
	}
	if c.preset.titleSaysAll {
		return title
	}
	words := []string{title}
	for group := range Grouped(c.Values(f)) {
		if len(words) > mostValues {
			words = append(words, "…")
			break
		}
		words = append(words, summarise(group))
	}
	return cmp.Or(strings.TrimSpace(strings.Join(words, " ")), fmt.Sprintf("%d bytes", len(f.Data)))
}

// Remark is what a summary says of a frame besides its message and its values, such as that it is too short.
func (c *Codec) Remark(f *Frame) string {
	if title := c.shared.title(f); title != c.MessageOf(f) {
		return title
	}
	return ""
}

func summarise(group []Value) string {
	const mostItems = 16
	first := group[0]
	if !first.IsItem() {
		return first.Name + "=" + first.Shown()
	}
	var items []string
	for _, item := range group[:min(len(group), mostItems)] {
		items = append(items, item.String())
	}
	if len(group) > mostItems {
		items = append(items, "…")
	}
	return strings.TrimSpace(fmt.Sprintf("%s=[%s] %s", first.Slot.Name, strings.Join(items, " "), first.Slot.Unit))
}
