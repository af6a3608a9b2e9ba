package lines

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"serialdeck/core/record/journal"
	"slices"
)

// Filter chooses lines. The zero value keeps them all.
type Filter struct {
	// Search finds the hits, among the lines that are kept.
	Search *Search
	// Only, if set, keeps no other lines but its own, and Context on each side of one.
	Only    *Search
	Context int
	// Tags, if there are any, hide the received lines that have none of them.
	Tags []string
	// Exclude hides lines, and so does a level below Least. A line with no level is not hidden for that.
	Exclude *Search
	Least   Level
	// Hide, if set, hides the received lines whose text it accepts.
	Hide func(text string) bool
}

// Narrows reports whether any line can be left out.
func (f Filter) Narrows() bool { return f.Only != nil || f.hides() }

func (f Filter) hides() bool {
	return f.Exclude != nil || f.Least > NoLevel || f.Tags != nil || f.Hide != nil
}

// Run returns the hits among the lines that overlap from..to and, if the filter narrows, the lines to show.
func (f Filter) Run(ctx context.Context, j *journal.Journal, o Options, from, to int64) (hits, shown []Span) {
	earlier := from
	var matches []Span
	if f.Only != nil {
		earlier = Before(j, o, from, f.Context) // A match there may give context here.
		matches = slices.Collect(f.Only.Find(ctx, j, o, earlier, to))
	}
	hits, shown = slices.Clone(matches), matches
	if f.Search != nil && f.Search != f.Only {
		hits = slices.Collect(f.Search.Find(ctx, j, o, earlier, to))
	}
	if f.hides() || f.Only != nil && f.Context > 0 {
		shown = f.scan(ctx, j, o, Span{earlier, to}, matches)
	}
	if kept := shown; f.Narrows() {
		hits = slices.DeleteFunc(hits, func(hit Span) bool { return !takeSpan(&kept, hit) })
	}
	tooEarly := func(s Span) bool { return s.Next <= from }
	return slices.DeleteFunc(hits, tooEarly), slices.DeleteFunc(shown, tooEarly)
}

func (f Filter) scan(ctx context.Context, j *journal.Journal, o Options, part Span, matches []Span) (shown []Span) {
	var excluded, before []Span
	if f.Exclude != nil {
		excluded = slices.Collect(f.Exclude.Find(ctx, j, o, part.Offset, part.Next))
	}
	after := 0
	for line := range Scan(j, o, part.Offset, part.Next) {
		if ctx.Err() != nil {
			break
		}
		span := Span{line.Offset, line.Next}
		isMatch := takeSpan(&matches, span)
		if takeSpan(&excluded, span) || f.rejects(line) {
			continue
		}
		if isMatch {
			shown, before = append(shown, before...), before[:0]
			after = f.Context + 1
		}
		if after > 0 || f.Only == nil {
			shown, after = append(shown, span), after-1
		} else if f.Context > 0 {
			before = append(before[max(len(before)-f.Context+1, 0):], span)
		}
	}
	return shown
}

// rejects judges a received line by its level, its tag and Hide.
func (f Filter) rejects(line Line) bool {
	if line.Kind != journal.Received || f.Least == NoLevel && f.Tags == nil && f.Hide == nil {
		return false
	}
	text := line.Text()
	if f.Least != NoLevel {
		if level := LevelOf(text); level != NoLevel && level < f.Least {
			return true
		}
	}
	return f.Tags != nil && !slices.Contains(f.Tags, TagOf(text)) || f.Hide != nil && f.Hide(text)
}

// takeSpan drops spans up to this one from a sorted list, and reports whether it was among them.
func takeSpan(spans *[]Span, span Span) (found bool) {
	for len(*spans) > 0 && (*spans)[0].Offset <= span.Offset {
		found = (*spans)[0].Offset == span.Offset
		*spans = (*spans)[1:]
	}
	return found
}

// Export writes the lines of a span that the filter keeps, with times and senders.
func (f Filter) Export(ctx context.Context, w io.Writer, j *journal.Journal, o Options, span journal.Span) error {
	oldest, end := j.Bounds()
	out, written := bufio.NewWriter(w), int64(0)
	for from, to := range Steps(max(span.From, o.Floor, oldest), min(span.To, end)) {
		shown := []Span{{from, to}}
		if f.Narrows() {
			_, shown = f.Run(ctx, j, o, max(Before(j, o, from, f.Context), span.From), to)
		}
		for _, part := range joinNeighbours(shown) {
			for line := range Scan(j, o, max(part.Offset, written), part.Next) {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if line.Offset < written {
					continue
				}
				written = line.Next
				if _, err := fmt.Fprintln(out, line.Stamped()); err != nil {
					return err
				}
			}
		}
	}
	return cmp.Or(context.Cause(ctx), out.Flush())
}

// Steps cuts a long stretch into parts that are quick to go through, so that progress can be shown between them.
func Steps(from, to int64) iter.Seq2[int64, int64] {
	const step = 32 << 20
	return func(yield func(from, to int64) bool) {
		for start := from; start < to; start += step {
			if !yield(start, min(start+step, to)) {
				return
			}
		}
	}
}

func joinNeighbours(spans []Span) (joined []Span) {
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].Next == span.Offset {
			joined[last].Next = span.Next
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}
