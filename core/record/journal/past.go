package journal

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Archive holds what a device has sent and been sent before. Each call is a short read of a local disk.
type Archive interface {
	// Oldest is the first offset that it holds, or math.MaxInt64. It does not read the disk.
	Oldest() int64
	// Between yields the segments that overlap two offsets, in order.
	Between(from, to int64) iter.Seq[*Segment]
	// WithText returns the first segment that has received text at or after a position, or nil.
	WithText(Position) *Segment
	// Near returns the segment whose last record is the first at or after a time, or nil.
	Near(time.Time) *Segment
	// During returns the offsets from the first to the last segment that overlap two times. They are equal if none does.
	During(since, until time.Time) Span
}

// Span is the offsets from From up to, and not including, To.
type Span struct{ From, To int64 }

// Everywhere is the span of all offsets.
var Everywhere = Span{0, math.MaxInt64}

// Size is the number of offsets in the span.
func (s Span) Size() int64 { return max(s.To-s.From, 0) }

// past ties a journal to an archive.
type past struct {
	archive Archive
	// joinedAt is the offset from which memory holds the archive's device.
	joinedAt       int64
	joinedPosition Position
	// archived is the latest stretch that the archive was given whole. What it has after that is another program's.
	archived Span
	// jumps are the offsets that were passed over to go on where an archive ended. No byte of this journal had them.
	jumps   []Span
	edition int
}

// WithPast returns a view for reading that begins with the archive, if there is one. It grows with the journal.
func (j *Journal) WithPast() *Journal { return &Journal{j.memory, true} }

// Join makes an archive the journal's past, and goes on counting from its end, or from the journal's if that is later.
func (j *Journal) Join(archive Archive, end int64, position Position, bookmarks []int64) {
	defer j.Grew.Raise()
	j.mu.Lock()
	defer j.mu.Unlock()
	last := j.last()
	next := newSegment(max(end, last.end()), max(position, last.endPosition()))
	if next.offset > last.end() {
		j.past.jumps = append(slices.Clip(j.past.jumps), Span{last.end(), next.offset})
	}
	j.replaceSegments(append(j.segments, next))
	j.past.archive, j.past.archived = archive, Span{end, end}
	j.past.joinedAt, j.past.joinedPosition = next.offset, next.position
	j.past.edition++
	j.bookmarks = bookmarks
}

// replaceSegments leaves out those that are empty, but for the last. It needs the mutex.
func (j *Journal) replaceSegments(segments []*Segment) {
	last := segments[len(segments)-1]
	j.segments = slices.DeleteFunc(segments, func(s *Segment) bool { return len(s.data) == 0 && s != last })
	j.sealed = -last.memory()
	for _, s := range j.segments {
		j.sealed += s.memory()
	}
}

// SetArchived says that the archive has been given all of this journal's records in a span, and none after it.
func (j *Journal) SetArchived(span Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.past.archived = span
}

// Archive returns the journal's past, or nil.
func (j *Journal) Archive() Archive {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.past.archive
}

// IsArchived reports whether a view of the past reads nothing in a span that the archive does not have.
func (j *Journal) IsArchived(span Span) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	archived := j.past.archived
	isWhole := archived.From <= max(span.From, j.memoryStart()) || span.To <= j.memoryStart()
	return j.readsPast && span.To <= archived.To && isWhole
}

// Edition changes whenever what was read before may no longer be true: the past is another, or part of it is forgotten.
func (j *Journal) Edition() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.past.edition
}

// Lost counts the bytes that were recorded between two offsets, for a reader that has found none of them.
func (j *Journal) Lost(from, to int64) int64 {
	if from >= to {
		return 0
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	lost := to - from
	for _, jump := range j.past.jumps {
		lost -= Span{max(jump.From, from), min(jump.To, to)}.Size()
	}
	return lost
}

// HasText reports whether the device has sent any text since the journal joined its past.
func (j *Journal) HasText() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.last().endPosition() > j.past.joinedPosition
}

// memoryStart is the first offset that is read from memory. It needs the mutex.
func (j *Journal) memoryStart() int64 {
	if j.readsPast {
		return max(j.segments[0].offset, j.past.joinedAt)
	}
	return j.segments[0].offset
}

// archive returns what is read before an offset, or nil. It needs the mutex.
func (j *Journal) archive() (archive Archive, until int64) {
	if !j.readsPast || j.past.archive == nil {
		return nil, 0
	}
	return j.past.archive, min(j.memoryStart(), j.past.archived.To)
}

// Forget drops a span from memory, with its bookmarks. The marker, which may be nil, takes its place.
func (j *Journal) Forget(span Span, marker *Segment) {
	j.Unmark(span.From, span.To)
	defer j.Grew.Raise()
	j.mu.Lock()
	defer j.mu.Unlock()
	var before, after []*Segment
	for _, s := range j.segments {
		before, after = append(before, s.Part(Span{0, span.From})...), append(after, s.Part(Span{span.To, s.end()})...)
	}
	if marker != nil && marker.offset >= max(j.segments[0].offset, j.past.joinedAt) && marker.end() <= span.To {
		before = append(before, marker)
	}
	next := newSegment(j.last().end(), j.last().endPosition())
	j.replaceSegments(slices.Concat(before, after, []*Segment{next}))
	j.past.edition++
}

// JoinedAt is the offset at which the journal joined its past, or 0.
func (j *Journal) JoinedAt() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.past.joinedAt
}
