package crash

import (
	"context"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

// Sighting is where a crash is in a record. It is small, so that a week of them can be kept.
type Sighting struct {
	// Offset is that of its first line, and LastLine that of its last.
	Offset, LastLine int64
	Time             time.Time
	Cause, BoardHash string
}

// sightings are those of one window. BoardHash is the last that the board had printed by its end.
type sightings struct {
	All       []Sighting
	BoardHash string
}

// Derivation finds the crashes in a record.
var Derivation = history.Derivation[sightings]{Kind: "crashes 2", Derive: sight}

func sight(ctx context.Context, j *journal.Journal, window journal.Span, previous sightings) (sightings, error) {
	s := newScanner(j, j.PositionAt(max(window.From-history.Margin, 0)))
	s.boardHash, s.keepsAll = previous.BoardHash, true
	s.readTo(ctx, j.PositionAt(window.To))
	found := sightings{BoardHash: s.boardHash}
	s.readTo(ctx, j.PositionAt(window.To+history.Margin))
	s.endLine(s.cursor.Position())
	for _, r := range s.reports {
		if r.Offset >= window.From && r.Offset < window.To {
			c := r.place(nil, time.Time{})
			found.All = append(found.All, Sighting{c.Offset, c.Lines[len(c.Lines)-1].Offset, c.Time, c.Cause, r.boardHash})
		}
	}
	return found, nil
}

// Sightings returns the crashes that begin in a span of a record, in order.
func Sightings(ctx context.Context, j *journal.Journal, span journal.Span) (all []Sighting, err error) {
	for window, err := range Derivation.Windows(ctx, j, span) {
		if err != nil {
			return nil, err
		}
		all = append(all, window.Found.All...)
	}
	return slices.DeleteFunc(all, func(s Sighting) bool { return s.Offset < span.From || s.Offset >= span.To }), nil
}

// reread returns the crash with its lines, or nil if they have gone meanwhile.
func (s Sighting) reread(ctx context.Context, j *journal.Journal) *report {
	scan := newScanner(j, j.PositionAt(s.Offset))
	scan.boardHash = s.BoardHash
	scan.readTo(ctx, j.PositionAt(s.LastLine)+longestLine)
	scan.endLine(scan.cursor.Position())
	if len(scan.reports) == 0 || scan.reports[0].Offset != s.Offset {
		return nil
	}
	r := scan.reports[0]
	r.Lines = slices.DeleteFunc(r.Lines, func(line Line) bool { return line.Offset > s.LastLine })
	return r
}

func rereadAll(ctx context.Context, j *journal.Journal, sightings []Sighting) (reports []*report) {
	for _, s := range sightings {
		if r := s.reread(ctx, j); r != nil {
			reports = append(reports, r)
		}
	}
	return reports
}

// Read returns sighted crashes whole, placed by a table, which may be nil. Those that a port's list has are taken from
// there, since it has placed them by the build of their time. The list may be nil too.
func Read(ctx context.Context, j *journal.Journal, sightings []Sighting, table *symbols.Table, list *List) []Crash {
	var crashes, listed []Crash
	if list != nil {
		listed = list.Crashes
	}
	for _, s := range sightings {
		if i := slices.IndexFunc(listed, func(c Crash) bool { return c.Offset == s.Offset }); i >= 0 {
			crashes = append(crashes, listed[i])
		} else if r := s.reread(ctx, j); r != nil {
			crashes = append(crashes, r.place(table, time.Time{}))
		}
	}
	return crashes
}
