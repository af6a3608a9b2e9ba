package frame

import (
	"bytes"
	"cmp"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/numbers"
	"slices"
)

// terminated is a format with an end marker and nothing else to go by.
type terminated struct {
	content
	end []byte
}

func (t terminated) boundary(data []byte, _ bool) int {
	if i := bytes.Index(data, t.end); i >= 0 {
		return i + len(t.end)
	}
	return 0
}

func (t terminated) unpack(f *Frame) verdict {
	if len(f.Data) == len(t.end) {
		return filler
	}
	return t.judge(f.Data)
}

var errEndsEarly = coded.Errorf("payload_checksum_holds",
	"the payload or its checksum holds the end marker, so the frame would end early")

func (t terminated) wrap(payload []byte) ([]byte, error) {
	frame, err := t.check.appendTo(slices.Clone(payload))
	if bytes.Contains(frame, t.end) {
		return nil, errEndsEarly
	}
	return append(frame, t.end...), err
}

// bursts is the preset Gap: a pause ends a frame.
type bursts struct{ content }

func (bursts) boundary(data []byte, quiet bool) int {
	if quiet || len(data) >= MaxFrame {
		return min(len(data), MaxFrame)
	}
	return 0
}

func (b bursts) unpack(f *Frame) verdict { return b.judge(f.Data) }

func (b bursts) wrap(payload []byte) ([]byte, error) { return b.check.appendTo(slices.Clone(payload)) }

// slip is the framing of RFC 1055.
type slip struct{ content }

const slipEnd, slipEscape, slipEscapedEnd, slipEscapedEscape = 0xC0, 0xDB, 0xDC, 0xDD

func (slip) boundary(data []byte, _ bool) int { return bytes.IndexByte(data, slipEnd) + 1 }

func (s slip) unpack(f *Frame) verdict {
	stuffed := f.Data[:len(f.Data)-1]
	f.Data = stuffed
	if len(stuffed) == 0 {
		return filler
	}
	if bytes.IndexByte(stuffed, slipEscape) < 0 {
		return s.judge(stuffed)
	}
	plain := make([]byte, 0, len(stuffed))
	for i := 0; i < len(stuffed); i++ {
		b := stuffed[i]
		if b == slipEscape {
			i++
			if i == len(stuffed) || stuffed[i] != slipEscapedEnd && stuffed[i] != slipEscapedEscape {
				return damaged
			}
			if stuffed[i] == slipEscapedEnd {
				b = slipEnd
			}
		}
		plain = append(plain, b)
	}
	f.Data = plain
	return s.judge(plain)
}

func (s slip) title(f *Frame) string { return stuffingTitle(s.content, f) }

func stuffingTitle(c content, f *Frame) string {
	if f.OK {
		return c.title(f)
	}
	return cmp.Or(c.title(f), "bad stuffing")
}

func (s slip) wrap(payload []byte) ([]byte, error) {
	plain, err := s.check.appendTo(slices.Clone(payload))
	frame := []byte{slipEnd}
	for _, b := range plain {
		switch b {
		case slipEnd:
			frame = append(frame, slipEscape, slipEscapedEnd)
		case slipEscape:
			frame = append(frame, slipEscape, slipEscapedEscape)
		default:
			frame = append(frame, b)
		}
	}
	return append(frame, slipEnd), err
}

// cobs is consistent overhead byte stuffing, with a zero after each frame.
type cobs struct{ content }

// cobsFull is the code of a block that no zero follows.
const cobsFull = 0xFF

func (cobs) boundary(data []byte, _ bool) int { return bytes.IndexByte(data, 0) + 1 }

func (c cobs) unpack(f *Frame) verdict {
	stuffed := f.Data[:len(f.Data)-1]
	f.Data = stuffed
	if len(stuffed) == 0 {
		return filler
	}
	plain := make([]byte, 0, len(stuffed))
	for len(stuffed) > 0 {
		code := int(stuffed[0])
		if code > len(stuffed) {
			return damaged
		}
		plain, stuffed = append(plain, stuffed[1:code]...), stuffed[code:]
		if code != cobsFull && len(stuffed) > 0 {
			plain = append(plain, 0)
		}
	}
	f.Data = plain
	return c.judge(plain)
}

func (c cobs) title(f *Frame) string { return stuffingTitle(c.content, f) }

func (c cobs) wrap(payload []byte) ([]byte, error) {
	plain, err := c.check.appendTo(slices.Clone(payload))
	frame, codeAt := []byte{1}, 0
	for i, b := range plain {
		if b != 0 {
			frame = append(frame, b)
			frame[codeAt]++
		}
		if b == 0 || frame[codeAt] == cobsFull && i < len(plain)-1 {
			codeAt, frame = len(frame), append(frame, 1)
		}
	}
	return append(frame, 0), err
}

// numberLines is the preset Numbers: each received line that has values is a frame.
type numberLines struct {
	parser   *numbers.Parser
	encoding codec.Encoding
	// headings is the parser's, as each frame's Detail.
	headings *[]string
}

// HeadingsOf returns the headings that were in force at a frame of the preset Numbers.
func HeadingsOf(f *Frame) []string {
	if headings, ok := f.Detail.(*[]string); ok {
		return *headings
	}
	return nil
}

func newNumberLines(f Format, _ content) protocol {
	return &numberLines{f.Numbers.NewParser(f.Headings), f.Encoding, new(f.Headings)}
}

func (*numberLines) boundary(data []byte, _ bool) int {
	for i, b := range data {
		if b == '\n' || b == '\r' {
			return i + 1
		}
	}
	return 0
}

func (l *numberLines) unpack(f *Frame) verdict {
	f.Data = f.Data[:len(f.Data)-1]
	if len(f.Data) == 0 {
		return filler
	}
	line, _ := l.encoding.Decode(f.Data)
	found := l.parser.Parse(line)
	if len(found) == 0 {
		return noise
	}
	if !slices.Equal(*l.headings, l.parser.Headings) {
		l.headings = new(l.parser.Headings)
	}
	f.Detail, f.values = l.headings, make([]Value, len(found))
	for i, v := range found {
		f.values[i] = Value{Name: v.Name, Number: v.Number}
	}
	return sound
}

func (*numberLines) title(*Frame) string     { return "" }
func (*numberLines) values(f *Frame) []Value { return f.values }
func (*numberLines) envelope(*Frame) []Value { return nil }

func (*numberLines) wrap([]byte) ([]byte, error) {
	return nil, coded.Errorf("preset_numbers_only", "the preset numbers only reads; send a line as text")
}
