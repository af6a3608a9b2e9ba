package journal

import (
	"cmp"
	"math"
	"serialdeck/core/text/when"
	"time"
)

// earliest and latest stand for a side of a stretch of time that has no limit.
var earliest, latest = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)

// overlaps reports whether a segment has a record from one time to another, or on both sides of them.
func (s *Segment) overlaps(since, until time.Time) bool {
	first, last := s.Times()
	return len(s.entries) > 0 && !last.Before(since) && !first.After(until)
}

// inMemory returns the segments that are read from memory, and the archive with its limit.
func (j *Journal) inMemory() (segments []*Segment, archive Archive, until int64) {
	frozen := j.Snapshot()
	archive, until = frozen.archive()
	segments = frozen.segments
	for len(segments) > 0 && segments[0].offset < frozen.memoryStart() {
		segments = segments[1:]
	}
	return segments, archive, until
}

// During returns the span from the first to the last record between two times, both included. It is empty if there is
// none. Where the clock was set back, those times occur twice, and the span reaches from the first to the second.
func (j *Journal) During(since, until time.Time) Span {
	segments, archive, archivedTo := j.inMemory()
	outer := Span{math.MaxInt64, 0}
	if archive != nil {
		if archived := archive.During(since, until); archived.Size() > 0 && archived.From < archivedTo {
			outer = Span{archived.From, min(archived.To, archivedTo)}
		}
	}
	for _, s := range segments {
		if s.overlaps(since, until) {
			outer = Span{min(outer.From, s.offset), s.end()}
		}
	}
	isInside := func(r Record) bool { return !r.Time.Before(since) && !r.Time.After(until) }
	inner := Span{}
	for r := range j.Records(outer.From, outer.To) {
		if isInside(r) {
			inner = Span{r.Offset, r.End()}
			break
		}
	}
	if inner.Size() == 0 {
		return Span{j.OffsetAtTime(since), j.OffsetAtTime(since)}
	}
	inner.To = max(inner.To, outer.To-segmentBytes)
	for r := range j.Records(inner.To, outer.To) {
		if isInside(r) {
			inner.To = r.End()
		}
	}
	return inner
}

// OffsetAtTime is that of the first record at or after a time, or the end of the journal if there is none.
func (j *Journal) OffsetAtTime(at time.Time) int64 {
	segments, archive, archivedTo := j.inMemory()
	var nearest *Segment
	if isInMemory := len(segments) > 0 && segments[0].overlaps(earliest, at.Add(-1)); archive != nil && !isInMemory {
		if archived := archive.Near(at); archived != nil && archived.offset < archivedTo {
			segments = append([]*Segment{new(archived.before(archivedTo))}, segments...)
		}
	}
	for _, s := range segments {
		if s.overlaps(at, latest) && (nearest == nil || s.lastNanos() < nearest.lastNanos()) {
			nearest = s
		}
	}
	for i := 0; nearest != nil && i < len(nearest.entries); i++ {
		if r := nearest.record(i); !r.Time.Before(at) {
			return r.Offset
		}
	}
	return j.End()
}

// TimeAt is the time of the first record at or after an offset, or else of the last. It is zero if nothing is held.
func (j *Journal) TimeAt(offset int64) time.Time {
	end := j.End()
	for r := range j.Records(min(offset, end-1), end) {
		return r.Time
	}
	return time.Time{}
}

// Within is During for a range that may be open. An open end takes in what is still to come.
func (j *Journal) Within(r when.Range) Span {
	if r == (when.Range{}) {
		return Everywhere
	}
	span := j.During(cmp.Or(r.Since, earliest), cmp.Or(r.Until, latest))
	if r.Until.IsZero() {
		span.To = Everywhere.To
	}
	return span
}
