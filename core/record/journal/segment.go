package journal

import (
	"sort"
	"time"
)

const (
	segmentBytes = 32 << 10 // Small enough for the 16-bit fields of an entry.
	entryBytes   = 16
	sourceBytes  = 48
	// messageBytes is about what a coded note holds besides its text in the segment.
	messageBytes = 300
	// Reads this close together share an entry; times are shown to the millisecond.
	mergeWithin = time.Millisecond / 2
)

// Segment is the unit of eviction, and of an archive. It only grows, so a copy of the struct is a
// snapshot that can be read without a lock.
type Segment struct {
	offset   int64
	position Position
	received int
	data     []byte
	entries  []entry
	sources  []Source
	meanings int // Bytes held by the sources' strings.
}

type entry struct {
	nanos    int64
	start    uint16 // In data.
	received uint16 // Received text in this segment before the entry.
	source   uint16
	kind     Kind
}

func newSegment(offset int64, position Position) *Segment {
	return &Segment{offset: offset, position: position, data: make([]byte, 0, segmentBytes), sources: []Source{{}}}
}

func (s *Segment) room() int             { return cap(s.data) - len(s.data) }
func (s *Segment) end() int64            { return s.offset + int64(len(s.data)) }
func (s *Segment) endPosition() Position { return s.position + Position(s.received) }

// takes reports whether a record, or its start, goes into the segment.
// Only received text may be cut anywhere; a frame or message stays whole if it can.
func (s *Segment) takes(kind Kind, size int) bool {
	return s.room() > 0 && (kind == Received || s.room() >= min(size, segmentBytes))
}

func (s *Segment) memory() int {
	return cap(s.data) + cap(s.entries)*entryBytes + cap(s.sources)*sourceBytes + s.meanings
}

func (s *Segment) add(at time.Time, kind Kind, source Source, data []byte) {
	if !s.continues(at, kind) {
		e := entry{nanos: at.UnixNano(), start: uint16(len(s.data)), received: uint16(s.received), kind: kind}
		if source != (Source{}) {
			if source != s.sources[len(s.sources)-1] {
				s.sources = append(s.sources, source)
				s.meanings += len(source.Meaning)
				if source.Message != nil {
					s.meanings += messageBytes
				}
			}
			e.source = uint16(len(s.sources) - 1)
		}
		s.entries = append(s.entries, e)
	}
	s.data = append(s.data, data...)
	if kind == Received {
		s.received += len(data)
	}
}

func (s *Segment) continues(at time.Time, kind Kind) bool {
	if kind != Received || len(s.entries) == 0 {
		return false
	}
	last := s.entries[len(s.entries)-1]
	return last.kind == Received && time.Duration(at.UnixNano()-last.nanos).Abs() < mergeWithin
}

// entryAt is the index of the entry that holds offset, or 0 if that is earlier.
func (s *Segment) entryAt(offset int64) int {
	after := sort.Search(len(s.entries), func(i int) bool { return s.offset+int64(s.entries[i].start) > offset })
	return max(after-1, 0)
}

func (s *Segment) startOf(i int) int {
	if i < len(s.entries) {
		return int(s.entries[i].start)
	}
	return len(s.data)
}

func (s *Segment) record(i int) Record {
	e, end := s.entries[i], s.startOf(i+1)
	r := Record{
		Offset: s.offset + int64(e.start), Time: time.Unix(0, e.nanos),
		Kind: e.kind, Source: s.sources[e.source], Data: s.data[e.start:end:end],
	}
	if e.kind == Received {
		r.Position = s.position + Position(e.received)
	}
	return r
}

// entryOfText is the index of the entry that holds a position.
func (s *Segment) entryOfText(position Position) int {
	within := int(position - s.position)
	return sort.Search(len(s.entries), func(i int) bool { return int(s.entries[i].received) > within }) - 1
}

// text returns the received bytes from position up to the next entry of another kind.
func (s *Segment) text(position Position) []byte {
	if position >= s.endPosition() {
		return nil
	}
	i := s.entryOfText(position)
	run, _ := s.run(i)
	return run[int(position-s.position)-int(s.entries[i].received):]
}

// run returns the received bytes from an entry up to the next of another kind, and the index of their last entry.
func (s *Segment) run(first int) (data []byte, last int) {
	last = first
	for last+1 < len(s.entries) && s.entries[last+1].kind == Received {
		last++
	}
	end := s.startOf(last + 1)
	return s.data[s.startOf(first):end:end], last
}

// positionAt is the position of the first received text at or after an offset.
func (s *Segment) positionAt(offset int64) Position {
	if offset >= s.end() {
		return s.endPosition()
	}
	e := s.entries[s.entryAt(offset)]
	position := s.position + Position(e.received)
	if e.kind == Received {
		position += Position(max(offset-s.offset-int64(e.start), 0))
	}
	return position
}

// offsetAt is the offset of text that the segment holds.
func (s *Segment) offsetAt(position Position) int64 {
	e := s.entries[s.entryOfText(position)]
	return s.offset + int64(e.start) + int64(position-s.position) - int64(e.received)
}
