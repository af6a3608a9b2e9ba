// Package lines reads a journal as lines, for the window, history and export.
//
// There is no index: where a line breaks depends only on the few kilobytes
// before it, so any part of the journal can be laid out on demand, always the
// same way, and receiving costs nothing here.
package lines

import (
	"bytes"
	"context"
	"iter"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/pattern"
	"time"
)

const (
	// A line with no break of its own is cut at a multiple of this offset, once it is this long.
	longLine = 4096
	// lookBack is enough to contain the start of the line that holds any offset.
	lookBack = 2*longLine + 1
)

// Options say how bytes become lines.
type Options struct {
	Encoding codec.Encoding
	// Hex ignores line endings and shows every byte.
	Hex bool
	// HexWidth is the number of bytes in a row of hex. The default is 16.
	HexWidth int
	// BreakOnCR makes every lone CR start a new line, even that of a progress line.
	BreakOnCR bool
	// ShowKeys shows key presses, for devices that do not echo.
	ShowKeys bool
	// Gap, if set, is the pause that starts a new line.
	Gap time.Duration
	// Floor hides everything before this offset.
	Floor int64

	// sieve, if set, lets the splitter leave out received lines that cannot match.
	sieve *pattern.Sieve
}

// Raw is the bytes of one line. Next is where the following line may start.
type Raw struct {
	journal.Record
	Next int64
}

// splitter gathers records into lines.
type splitter struct {
	Options
	emit     func(Raw) bool
	line     Raw
	lastTime time.Time
	journal  *journal.Journal
	// next is the offset after the last record.
	next int64
	// crTime is when the last CR arrived, and crFollowedPause says that the text before it had stood for a while.
	crTime          time.Time
	crFollowedPause bool
}

// split yields the lines that overlap the offsets from..to, after a few earlier
// ones whose breaks may be inexact. A line that is still growing comes last. It ends early if ctx does.
func split(ctx context.Context, j *journal.Journal, o Options, from, to int64) iter.Seq[Raw] {
	return func(yield func(Raw) bool) {
		s := splitter{Options: o, journal: j, emit: func(line Raw) bool { return line.Offset < to && yield(line) }}
		start := max((from-lookBack)/longLine*longLine, o.Floor)
		records := j.Records(start, j.End())
		if o.sieve != nil {
			records = runsWorthReading(ctx, j, o, start, to)
		}
		for record := range records {
			if record.Offset >= to && len(s.line.Data) == 0 || ctx.Err() != nil {
				return
			}
			if !s.sift(j, record) {
				return
			}
		}
		s.flush()
	}
}

// sift adds a record or, with a sieve, a run less those of its whole lines that the sieve holds back.
func (s *splitter) sift(j *journal.Journal, r journal.Record) bool {
	if s.sieve == nil || r.Kind != journal.Received {
		return s.add(r)
	}
	// The first line may have begun in an earlier record, and the last may go on in the next.
	first, last := bytes.IndexByte(r.Data, '\n')+1, bytes.LastIndexByte(r.Data, '\n')+1
	addPart := func(start, end int) bool {
		for part := range j.Records(r.Offset+int64(start), r.Offset+int64(end)) {
			if !s.add(part) {
				return false
			}
		}
		return true
	}
	if !addPart(0, first) {
		return false
	}
	for start, end := range s.sieve.Lines(r.Data[first:last]) {
		if !addPart(first+start, first+end) {
			return false
		}
	}
	return addPart(last, len(r.Data))
}

func (s *splitter) add(r journal.Record) bool {
	followsGap := r.Offset != s.next
	s.next = r.End()
	if followsGap && !s.flush() {
		return false
	}
	if r.Kind == journal.Keys && !s.Hex && !s.ShowKeys {
		return true
	}
	stream := r.Kind == journal.Received || r.Kind == journal.Keys || r.IsPassedOn()
	paused := s.Gap > 0 && r.Time.Sub(s.lastTime) > s.Gap
	if (!stream || paused || r.Kind != s.line.Kind || r.Source != s.line.Source) && !s.flush() {
		return false
	}
	followsPause := r.Data[0] == '\r' && r.Time.Sub(s.lastTime) > repaintPause
	s.lastTime = r.Time
	byEndings := !s.Hex && (stream || r.Kind == journal.Sent)
	for len(r.Data) > 0 {
		if s.breaksBefore(r, byEndings) && !s.flush() {
			return false
		}
		n, ended := min(len(r.Data), int(longLine-r.Offset%longLine)), false
		if byEndings {
			n, ended = firstEnding(r.Data[:n])
		}
		s.extend(r, n)
		s.crTime, s.crFollowedPause, followsPause = r.Time, followsPause, false
		r = r.Skip(int64(n))
		if ended && !s.flush() {
			return false
		}
	}
	return true
}

// breaksBefore looks at the byte after a CR, so a CRLF split between reads is one break.
func (s *splitter) breaksBefore(r journal.Record, byEndings bool) bool {
	held := s.line.Data
	if len(held) == 0 {
		return false
	}
	afterCR := held[len(held)-1] == '\r' && r.Data[0] != '\n' && r.Data[0] != '\r'
	if afterCR && byEndings && (s.BreakOnCR || r.Kind != journal.Received || !s.isRepaint(r)) {
		return true
	}
	crossed := r.Offset/longLine != (s.line.Next-1)/longLine
	return crossed && r.Offset/longLine*longLine-s.line.Offset >= longLine
}

// firstEnding returns the length up to and including the first character that may end the line.
func firstEnding(data []byte) (n int, ended bool) {
	n = len(data)
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		n, ended = i+1, true
	}
	if i := bytes.IndexByte(data[:n], '\r'); i >= 0 && (!ended || i < n-2) {
		return i + 1, false
	}
	return n, ended
}

func (s *splitter) extend(r journal.Record, n int) {
	if len(s.line.Data) == 0 {
		s.line.Record = r
		s.line.Data = r.Data[:n:n] // Full, so that append copies and the journal stays unchanged.
	} else {
		s.line.Data = append(s.line.Data, r.Data[:n]...)
	}
	s.line.Next = r.Offset + int64(n)
}

func (s *splitter) flush() bool {
	if len(s.line.Data) == 0 {
		return true
	}
	line := s.line
	s.line.Data = nil
	return s.emit(line)
}
