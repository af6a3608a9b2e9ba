// Package journal keeps a bounded, timestamped record of one port's traffic.
//
// Bytes are addressed in two ways, and neither ever restarts. An offset counts
// every byte of every kind. A position counts received text only, so readers of
// the device's output see a plain byte stream. Stored bytes never change, so
// readers get them without a copy and hold no lock while they work.
//
// A journal reads memory only, so nothing that waits or reacts can meet old output.
// The view that WithPast returns reads on into the device's archive.
package journal

import (
	"iter"
	"math"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"slices"
	"sort"
	"sync"
	"time"
)

// Position counts the received text alone. An offset, which counts every byte, is a plain int64.
type Position int64

// After returns the position at the end of text that begins here.
func (p Position) After(text []byte) Position { return p + Position(len(text)) }

// Kind says what a record is.
type Kind uint8

// The kinds of record.
const (
	Received Kind = iota // Text or data from the device.
	Sent                 // A whole message to the device.
	Keys                 // Single key presses; the device's echo shows them.
	FrameIn              // A protocol reply, which belongs to its request.
	FrameOut             // A protocol request.
	Note                 // The app's own words. They never touched the wire.
)

// Direction is "rx", "tx" or "note".
func (k Kind) Direction() string {
	return [...]string{"rx", "tx", "tx", "rx", "tx", "note"}[k]
}

// Arrow marks the direction.
func (k Kind) Arrow() string { return [...]string{"←", "→", "→", "←", "→", "•"}[k] }

// Source says who caused a record and, for a frame, what it means.
type Source struct {
	Origin, Meaning string
	// Role is the sender's. It means nothing without an Origin.
	Role access.Role
	// Message is set for a note that has a code.
	Message *coded.Message
}

// Record is a run of bytes of one kind. Data must not be changed.
type Record struct {
	Offset int64
	Time   time.Time
	Kind   Kind
	Source
	Data []byte
	// Position is that of received text. For other kinds it counts from the start of the message.
	Position Position
}

// Skip returns the record without its first n bytes.
func (r Record) Skip(n int64) Record {
	r.Offset, r.Position, r.Data = r.Offset+n, r.Position+Position(n), r.Data[n:]
	return r
}

// IsPassedOn reports whether the bytes came from another program or port, in whatever pieces they arrived.
func (r Record) IsPassedOn() bool { return r.Kind == Sent && r.Origin != "" && r.Role == access.Peer }

// End is the offset after the record.
func (r Record) End() int64 { return r.Offset + int64(len(r.Data)) }

// Journal is safe for concurrent use.
type Journal struct {
	*memory
	// readsPast is set for the view that WithPast returns.
	readsPast bool
}

// memory is what a journal shares with its view of the past.
type memory struct {
	// Grew is raised after every append, and every change of the bookmarks.
	Grew notify.Signal

	mu       sync.Mutex
	segments []*Segment // Never empty.
	sealed   int        // Memory held by all but the last segment.
	limit    int
	// bookmarks is in order. What has been handed out of it never changes.
	bookmarks []int64
	past      past
}

// New returns a journal that holds about limit bytes, bookkeeping included.
func New(limit int) *Journal {
	return &Journal{memory: &memory{limit: limit, segments: []*Segment{newSegment(0, 0)}}}
}

// SetLimit changes the bound, and evicts at once if it shrank.
func (j *Journal) SetLimit(limit int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.limit = limit
	j.evict()
}

// Snapshot returns what is held now, for reading only. Nothing is evicted from it, and no bytes are copied.
func (j *Journal) Snapshot() *Journal {
	j.mu.Lock()
	defer j.mu.Unlock()
	segments := slices.Clone(j.segments)
	segments[len(segments)-1] = new(*j.last())
	return &Journal{&memory{segments: segments, bookmarks: j.bookmarks, past: j.past}, j.readsPast}
}

// Drop evicts all that is held.
func (j *Journal) Drop() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.segments, j.sealed = []*Segment{newSegment(j.last().end(), j.last().endPosition())}, 0
}

// Append records data as of now.
func (j *Journal) Append(kind Kind, source Source, data []byte) {
	j.AppendAt(time.Now(), kind, source, data)
}

// AppendAt records data that passed at the given time.
func (j *Journal) AppendAt(at time.Time, kind Kind, source Source, data []byte) {
	if len(data) == 0 {
		return
	}
	j.mu.Lock()
	for len(data) > 0 {
		last := j.last()
		if !last.takes(kind, len(data)) {
			j.sealed += last.memory()
			last = newSegment(last.end(), last.endPosition())
			j.segments = append(j.segments, last)
			j.evict()
		}
		n := min(len(data), last.room())
		last.add(at, kind, source, data[:n])
		data = data[n:]
	}
	j.mu.Unlock()
	j.Grew.Raise()
}

func (j *Journal) last() *Segment { return j.segments[len(j.segments)-1] }

func (j *Journal) evict() {
	for j.sealed > j.limit && len(j.segments) > 1 {
		j.sealed -= j.segments[0].memory()
		j.segments[0] = nil
		j.segments = j.segments[1:]
	}
}

// Bounds returns the oldest offset still held and the offset after the newest.
func (j *Journal) Bounds() (start, end int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	start = j.memoryStart()
	if archive, until := j.archive(); archive != nil && archive.Oldest() < until {
		start = archive.Oldest()
	}
	return start, j.last().end()
}

// IsEmpty reports whether nothing is held.
func (j *Journal) IsEmpty() bool {
	start, end := j.Bounds()
	return start == end
}

// End is the offset after the newest byte.
func (j *Journal) End() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.last().end()
}

// Position is the count of text bytes ever received.
func (j *Journal) Position() Position {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.last().endPosition()
}

// find copies the first segment in memory that satisfies reaches, or else the last. It needs the mutex.
func (j *Journal) find(reaches func(*Segment) bool) Segment {
	start := j.memoryStart()
	i := sort.Search(len(j.segments)-1, func(i int) bool {
		return j.segments[i].offset >= start && reaches(j.segments[i])
	})
	return *j.segments[i]
}

// Records yields what is held between two offsets, cut to fit. If the first
// record starts after from, the difference was evicted.
func (j *Journal) Records(from, to int64) iter.Seq[Record] { return j.records(from, to, false) }

// Runs is Records with neighbouring received text joined. A run has the time of its first byte.
func (j *Journal) Runs(from, to int64) iter.Seq[Record] { return j.records(from, to, true) }

func (j *Journal) records(from, to int64, join bool) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		next := from
		for s := range j.segmentsBetween(from, to) {
			for i := s.entryAt(next); i < len(s.entries); i++ {
				r := s.record(i)
				if r.Offset >= to {
					return
				}
				if join && r.Kind == Received {
					r.Data, i = s.run(i)
				}
				r.Data = r.Data[:min(r.End(), to)-r.Offset]
				if !yield(r.Skip(max(next-r.Offset, 0))) {
					return
				}
			}
			next = s.end()
		}
	}
}

// segmentsBetween yields the segments that overlap two offsets, from the archive and then from memory.
func (j *Journal) segmentsBetween(from, to int64) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		for next := from; next < to; {
			j.mu.Lock()
			archive, until := j.archive()
			held := j.find(func(s *Segment) bool { return s.end() > next })
			j.mu.Unlock()
			if archive == nil || next >= until {
				if held.end() <= next || len(held.data) == 0 || !yield(held) {
					return
				}
				next = held.end()
				continue
			}
			for archived := range archive.Between(next, min(to, until)) {
				if !yield(archived.before(until)) {
					return
				}
			}
			next = until // More may have left memory meanwhile.
		}
	}
}

// TimedText returns the text at or after a position that arrived together, where it starts, and its time.
func (j *Journal) TimedText(position Position) (data []byte, start Position, at time.Time) {
	s, start := j.findText(position)
	if start >= s.endPosition() {
		return nil, start, at
	}
	r := s.record(s.entryOfText(start))
	return r.Data[start-r.Position:], start, r.Time
}

func (j *Journal) findText(position Position) (s Segment, start Position) {
	j.mu.Lock()
	archive, until := j.archive()
	oldest := j.find(func(*Segment) bool { return true }).position
	s = j.find(func(s *Segment) bool { return s.endPosition() > max(position, oldest) })
	j.mu.Unlock()
	if archive != nil && position < oldest {
		if archived := archive.WithText(position); archived != nil && archived.offset < until {
			if part := archived.before(until); part.endPosition() > position {
				s = part
			}
		}
	}
	return s, max(position, s.position)
}

// OffsetAt is the offset of the received text at a position, or the end of the journal if that has not arrived.
func (j *Journal) OffsetAt(position Position) int64 {
	s, start := j.findText(position)
	if start >= s.endPosition() {
		return s.end()
	}
	return s.offsetAt(start)
}

// PositionAt is the position of the first received text at or after an offset.
func (j *Journal) PositionAt(offset int64) Position {
	end := j.Position()
	for s := range j.segmentsBetween(offset, math.MaxInt64) {
		return s.positionAt(offset)
	}
	return end
}

// TextBefore returns up to n bytes of the received text that ends at position.
func (j *Journal) TextBefore(position Position, n int) []byte {
	var text []byte
	for next := max(position-Position(n), 0); next < position; {
		s, start := j.findText(next)
		data := s.text(start)
		if len(data) == 0 || start >= position {
			break
		}
		text = append(text, data[:min(Position(len(data)), position-start)]...)
		next = start.After(data)
	}
	return text
}

// Tail returns the end of the text that has arrived since a position, and at most so many bytes of it.
func (j *Journal) Tail(since Position, most int) []byte {
	end := j.Position()
	return j.TextBefore(end, min(int(end-since), most))
}
