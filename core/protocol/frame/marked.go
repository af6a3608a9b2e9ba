package frame

import (
	"bytes"
	"errors"
	"serialdeck/core/base/coded"
	"slices"
)

// marked is a format of the user's own: markers, a size or a length field, and a checksum.
type marked struct {
	content
	start, end []byte
	size       int
	// length has a size of 0 if there is none.
	length    *Slot
	lengthAdd int
	// least is the size of a frame with no payload.
	least int
}

func (f Format) ownProtocol(c content) (protocol, error) {
	start, startErr := marker("start", f.Start)
	end, endErr := marker("end", f.End)
	if err := errors.Join(startErr, endErr); err != nil {
		return nil, err
	}
	c.trailer = len(end)
	m := &marked{content: c, start: start, end: end, size: f.Size, length: &Slot{}, lengthAdd: f.LengthAdd}
	if f.LengthType != "" {
		var err error
		m.length, err = (Field{Name: "length", At: f.LengthAt, Type: f.LengthType}).Check()
		if err != nil {
			return nil, coded.Errorf("frame_length", "length_%w", err)
		}
		m.length.isLength = true
	}
	m.least = max(len(start), m.length.end(), c.check.from) + c.check.Size + len(end)
	if err := m.validate(); err != nil {
		return nil, err
	}
	if start == nil && m.size == 0 && m.length.size == 0 {
		return terminated{m.content, end}, nil
	}
	return m, nil
}

func (m *marked) validate() error {
	switch hasLength := m.length.size > 0; {
	case m.size == 0 && !hasLength && m.end == nil:
		return coded.Errorf("nothing_says_where", "nothing says where a frame ends; give a preset, end, size or length_type")
	case m.size != 0 && hasLength:
		return coded.Errorf("give_size_length", "give size or a length field, not both")
	case hasLength && !slices.Contains(LengthTypes, m.length.Type):
		return coded.Errorf("length_type_u8", "length_type must be u8, u16le or u16be")
	case hasLength && m.length.At < len(m.start):
		return coded.Errorf("length_inside_start",
			"length_at is inside the start marker; it counts from the frame's first byte, "+
				"so it is at least %d", len(m.start))
	case m.size != 0 && (m.size < m.least || m.size > MaxFrame):
		return coded.Errorf("size_since_counts",
			"size must be from %d to %d, since it counts the markers and the checksum too", max(m.least, 1),
			MaxFrame)
	}
	all := slices.Clone(m.slots)
	for _, l := range m.layouts {
		all = append(all, l.slots...)
	}
	for _, field := range all {
		if room := m.size - m.check.Size - len(m.end); m.size > 0 && field.end() > room {
			return coded.Errorf("field_reaches_past",
				"field %.40q reaches past byte %d, where the payload ends", field.Name, room-1)
		}
	}
	return nil
}

func (m *marked) try(data []byte, quiet bool) (verdict, int) {
	switch {
	case bytes.HasPrefix(data, m.start):
	case bytes.HasPrefix(m.start, data):
		return partial, 0
	default:
		return noise, lengthBefore(data, m.start[0])
	}
	n := m.size
	if m.length.size > 0 {
		if len(data) < m.length.end() {
			return partial, 0
		}
		n = int(m.length.rawAt(data, m.length.At)) + m.lengthAdd
		if n < m.least || n > MaxFrame {
			return noise, 1
		}
	}
	switch {
	case n == 0:
		return m.tryEnds(data, quiet)
	case n > len(data):
		return partial, 0
	case !bytes.HasSuffix(data[:n], m.end):
		return noise, 1
	}
	return m.judge(data[:n]), n
}

// lengthBefore counts the bytes before the next b that is not the first.
func lengthBefore(data []byte, b byte) int {
	if i := bytes.IndexByte(data[1:], b); i >= 0 {
		return i + 1
	}
	return len(data)
}

// tryEnds is for frames that only their end marker ends. With a checksum, a payload may hold that marker too.
func (m *marked) tryEnds(data []byte, quiet bool) (verdict, int) {
	const mostEnds = 32
	window := data[:min(len(data), MaxFrame)]
	first, next := 0, m.least-len(m.end)
	for range mostEnds {
		i := bytes.Index(window[min(next, len(window)):], m.end)
		if i < 0 && len(data) < MaxFrame && (first == 0 || !quiet) {
			return partial, 0
		} else if i < 0 {
			break
		}
		n := next + i + len(m.end)
		if payload := data[len(m.start) : n-len(m.end)]; m.check.Size == 0 &&
			(len(payload) == 0 || bytes.Contains(payload, m.start)) {
			return noise, 1
		}
		if m.judge(data[:n]) == sound {
			return sound, n
		}
		next += i + 1
		if first == 0 {
			first = n
		}
		if m.soundByFirstEnd(data[n:]) {
			break
		}
	}
	if first == 0 {
		return noise, 1
	}
	return damaged, first
}

// soundByFirstEnd reports whether data begins with a good frame that has no end marker in its payload.
func (m *marked) soundByFirstEnd(data []byte) bool {
	from := m.least - len(m.end)
	if !bytes.HasPrefix(data, m.start) || len(data) < m.least {
		return false
	}
	i := bytes.Index(data[from:min(len(data), MaxFrame)], m.end)
	return i >= 0 && m.judge(data[:from+i+len(m.end)]) == sound
}

func (*marked) accept(*Frame, int) {}

// wrap takes any bytes between the start marker and the length field from the front of the payload.
func (m *marked) wrap(payload []byte) ([]byte, error) {
	frame := slices.Clone(m.start)
	size := len(m.start) + m.length.size + len(payload) + m.check.Size + len(m.end)
	if m.size > 0 && size != m.size {
		return nil, coded.Errorf("payload_bytes_format",
			"the payload must have %d bytes for this format, not %d", len(payload)+m.size-size,
			len(payload))
	}
	if m.length.size > 0 {
		header, length := m.length.At-len(m.start), size-m.lengthAdd
		if len(payload) < header {
			return nil, coded.Errorf("payload_begin_bytes",
				"the payload must begin with the %d bytes that come before the length field", header)
		}
		if length < 0 || length >= 1<<(8*m.length.size) {
			return nil, coded.Errorf("payload_bytes_needs",
				"a payload of %d bytes needs a length of %d, which a %s cannot hold", len(payload), length,
				m.length.Type)
		}
		frame = appendUnsigned(append(frame, payload[:header]...), uint64(length), m.length.size, m.length.bigEndian)
		payload = payload[header:]
	}
	frame, err := m.check.appendTo(append(frame, payload...))
	endsByMarker := m.end != nil && m.size == 0 && m.length.size == 0 && m.check.Size == 0
	if err == nil && endsByMarker && bytes.Contains(frame[len(m.start):], m.end) {
		return nil, errEndsEarly
	}
	return append(frame, m.end...), err
}

func (m *marked) envelope(f *Frame) []Value {
	parts := m.content.envelope(f)
	if m.start != nil {
		parts = append(parts, word("start", "marker", 0, len(m.start)))
	}
	if m.length.size > 0 {
		parts = m.length.appendValues(parts, f.Data, false)
	}
	return parts
}

// mustMarked returns the protocol of a format that is written in the source, for a preset to be or to build on.
// Compile cannot serve there, since it reads the table of presets.
func mustMarked(f Format) *marked {
	checked, err := f.content()
	if err != nil {
		panic(err)
	}
	own, err := f.ownProtocol(checked)
	if err != nil {
		panic(err)
	}
	return own.(*marked)
}
