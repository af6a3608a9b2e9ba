package frame

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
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

// Value is a named part of a frame.
type Value struct {
	Name string
	// Number is NaN for a value that is only Text.
	Number float64
	Text   string
	// At and Size are its bytes in the frame. Size is 0 if it has none of its own.
	At, Size int
}

func (v Value) String() string {
	if v.Text != "" {
		return v.Text
	}
	if size := math.Abs(v.Number); size == 0 || size >= 1e-6 && size < 1e15 {
		return strconv.FormatFloat(v.Number, 'f', -1, 64)
	}
	return strconv.FormatFloat(v.Number, 'g', -1, 64)
}

func word(name, text string, at, size int) Value {
	return Value{Name: name, Number: math.NaN(), Text: text, At: at, Size: size}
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
	for _, v := range c.Values(f) {
		if len(words) > mostValues {
			words = append(words, "…")
			break
		}
		words = append(words, v.Name+"="+v.String())
	}
	return cmp.Or(strings.TrimSpace(strings.Join(words, " ")), fmt.Sprintf("%d bytes", len(f.Data)))
}
