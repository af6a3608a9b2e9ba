package journal

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"time"
)

// clockStep is how far back a record's time may be from the one before it in a segment that Take fills.
const clockStep = time.Second

// NewSegment returns an empty segment, for Take.
func NewSegment(offset int64, position Position) *Segment { return newSegment(offset, position) }

// Marker returns a segment with one note, which stands in a span where records are missing.
// It is nil if the span is too short for the note.
func Marker(span Span, position Position, at time.Time, m *coded.Message) *Segment {
	text := []byte(m.Error())
	if int64(len(text)) > min(span.Size(), segmentBytes) {
		return nil
	}
	s := newSegment(span.From, position)
	s.add(at, Note, Source{Message: m}, text)
	return s
}

// Span returns the segment's offsets.
func (s *Segment) Span() Span { return Span{s.offset, s.end()} }

// Positions returns where the segment's received text begins and ends.
func (s *Segment) Positions() (start, end Position) { return s.position, s.endPosition() }

// Times returns those of the segment's first and last record.
func (s *Segment) Times() (first, last time.Time) {
	if len(s.entries) == 0 {
		return first, last
	}
	return time.Unix(0, s.entries[0].nanos), time.Unix(0, s.lastNanos())
}

func (s *Segment) lastNanos() int64 { return s.entries[len(s.entries)-1].nanos }

// Take adds as much of a record as fits, and returns the rest. It takes nothing of a record that does not follow on:
// one after a gap, or after the clock was set back.
func (s *Segment) Take(r Record) (rest Record) {
	followsOn := r.Offset == s.end() && (r.Kind != Received || r.Position == s.endPosition())
	isEarlier := len(s.entries) > 0 && r.Time.UnixNano() < s.lastNanos()-int64(clockStep)
	if !followsOn || isEarlier || !s.takes(r.Kind, len(r.Data)) {
		return r
	}
	n := min(len(r.Data), s.room())
	s.add(r.Time, r.Kind, r.Source, r.Data[:n])
	return r.Skip(int64(n))
}

// Part returns what of the segment lies in a span: nothing, itself, or a copy that shares no memory with it.
func (s *Segment) Part(span Span) []*Segment {
	from, to := max(span.From, s.offset), min(span.To, s.end())
	switch {
	case from >= to:
		return nil
	case from == s.offset && to == s.end():
		return []*Segment{s}
	}
	part := newSegment(from, s.positionAt(from))
	for i := s.entryAt(from); i < len(s.entries) && s.record(i).Offset < to; i++ {
		r := s.record(i)
		part.add(r.Time, r.Kind, r.Source, r.Data[max(from-r.Offset, 0):min(to, r.End())-r.Offset])
	}
	return []*Segment{part}
}

// before returns the segment without what it has from an offset on. It must begin before that.
func (s *Segment) before(offset int64) Segment {
	part := *s
	if offset < s.end() {
		part.received = int(s.positionAt(offset) - s.position)
		part.entries = s.entries[:s.entryAt(offset-1)+1]
		part.data = s.data[:offset-s.offset]
	}
	return part
}

// packedSource is a Source as it is stored.
type packedSource struct {
	Origin  string         `json:"origin,omitempty"`
	Meaning string         `json:"meaning,omitempty"`
	Role    uint8          `json:"role,omitempty"`
	Message *coded.Message `json:"message,omitempty"`
}

// Pack returns the segment's bytes, and an index of its records.
//
// The index is varints: the number of records, and for each its size, its kind, its source (0 for none, else counted
// from 1) and, signed, its time in nanoseconds after the one before.
// The sources follow as a JSON list, if there are any.
func (s *Segment) Pack() (data, index []byte, err error) {
	index = binary.AppendUvarint(make([]byte, 0, 8*len(s.entries)), uint64(len(s.entries)))
	previous := int64(0)
	for i, e := range s.entries {
		index = binary.AppendUvarint(index, uint64(s.startOf(i+1)-s.startOf(i)))
		index = binary.AppendUvarint(index, uint64(e.kind))
		index = binary.AppendUvarint(index, uint64(e.source))
		index = binary.AppendVarint(index, e.nanos-previous)
		previous = e.nanos
	}
	if len(s.sources) == 1 {
		return s.data, index, nil
	}
	sources := make([]packedSource, len(s.sources)-1)
	for i, source := range s.sources[1:] {
		sources[i] = packedSource{source.Origin, source.Meaning, uint8(source.Role), source.Message}
	}
	list, err := json.Marshal(sources)
	return s.data, append(index, list...), err
}

var errBadIndex = errors.New("the index of its records does not fit its bytes")

// varints reads a packed index. After a fault it gives zeros.
type varints struct {
	rest  []byte
	isBad bool
}

func (v *varints) next() uint64 {
	value, n := binary.Uvarint(v.rest)
	if n <= 0 {
		v.isBad = true
		return 0
	}
	v.rest = v.rest[n:]
	return value
}

func (v *varints) nextSigned() int64 {
	zigzag := v.next()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Unpack makes a segment of what Pack has stored. The segment keeps data, and cannot grow.
func Unpack(offset int64, position Position, data, index []byte) (*Segment, error) {
	in := varints{rest: index}
	count := in.next()
	if count == 0 || count > uint64(len(data)) || len(data) > segmentBytes {
		return nil, errBadIndex
	}
	s := &Segment{offset: offset, position: position, data: data[:len(data):len(data)], sources: []Source{{}}}
	s.entries = make([]entry, count)
	start, nanos, lastSource := 0, int64(0), uint64(0)
	for i := range s.entries {
		size, kind, source := in.next(), in.next(), in.next()
		nanos += in.nextSigned()
		if size == 0 || size > uint64(len(data)-start) || kind > uint64(Note) {
			return nil, errBadIndex
		}
		s.entries[i] = entry{nanos, uint16(start), uint16(s.received), uint16(source), Kind(kind)}
		start, lastSource = start+int(size), max(lastSource, source)
		if Kind(kind) == Received {
			s.received += int(size)
		}
	}
	if err := s.unpackSources(in.rest); err != nil {
		return nil, err
	}
	if in.isBad || start != len(data) || lastSource >= uint64(len(s.sources)) {
		return nil, errBadIndex
	}
	return s, nil
}

func (s *Segment) unpackSources(list []byte) error {
	if len(list) == 0 {
		return nil
	}
	var sources []packedSource
	if err := json.Unmarshal(list, &sources); err != nil {
		return fmt.Errorf("its senders cannot be read: %w", err)
	}
	for _, source := range sources {
		role := min(access.Role(source.Role), access.Peer)
		s.sources = append(s.sources, Source{source.Origin, source.Meaning, role, source.Message})
	}
	return nil
}
