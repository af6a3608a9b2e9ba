package lines

import (
	"context"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

// Backward runs a filter over a long record in steps, from an offset back to the oldest line.
type Backward struct {
	filter  Filter
	journal *journal.Journal
	options Options
	// began is where it started. The lines that end after done have been given, and the hits from next on looked for.
	began, done, next int64
}

// Backward begins before the line that starts at an offset.
func (f Filter) Backward(j *journal.Journal, o Options, from int64) *Backward {
	// A hit just after the start may need lines before it.
	return &Backward{filter: f, journal: j, options: o, began: from, done: from, next: j.End()}
}

func (b *Backward) oldest() int64 {
	oldest, _ := b.journal.Bounds()
	return max(oldest, b.options.Floor)
}

// Share is how much has been gone through, from 0 to 1.
func (b *Backward) Share() float64 {
	if oldest := b.oldest(); b.done > oldest {
		return float64(b.began-b.done) / float64(b.began-oldest)
	}
	return 1
}

// RunFor is Run for the next older stretch, of as many steps as take about so long.
func (b *Backward) RunFor(ctx context.Context, limit time.Duration) (hits, shown []Span) {
	const step = 8 << 20
	var hitParts, shownParts [][]Span
	for began := time.Now(); b.done > b.oldest() && ctx.Err() == nil && time.Since(began) < limit; {
		start := max(b.done-step, b.oldest())
		withContext := Before(b.journal, b.options, start, b.filter.Context)
		hits, shown := b.filter.Run(ctx, b.journal, b.options, withContext, b.next)
		isGiven := func(s Span) bool { return s.Next > b.done }
		hitParts, shownParts = append(hitParts, slices.DeleteFunc(hits, isGiven)),
			append(shownParts, slices.DeleteFunc(shown, isGiven))
		b.done, b.next = withContext, start
	}
	slices.Reverse(hitParts)
	slices.Reverse(shownParts)
	return slices.Concat(hitParts...), slices.Concat(shownParts...)
}
