package lines

import (
	"context"
	"iter"
	"regexp"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/vt"
	"time"
)

// entryCost is about what a line's offset, time and sender add to a result.
const entryCost = 96

// Entry is a line of history.
type Entry struct {
	Offset, Next int64
	Time         time.Time
	Kind         journal.Kind
	Origin, Text string
	// Role is the sender's.
	Role access.Role
	// Hex is the line's bytes, if they were asked for or Text cannot show them all.
	Hex string
}

// Query selects history.
type Query struct {
	From, To int64
	// Pattern, if set, keeps only matching lines and Context lines on each side.
	Pattern *regexp.Regexp
	Context int
	// Exclude, if set, leaves out the lines that match it.
	Exclude *regexp.Regexp
	// Last, if set, keeps the newest so many lines. Otherwise the oldest that fit are kept.
	Last     int
	MaxBytes int
	// Hex gives each line's bytes too, and lets the patterns match those.
	Hex bool
	// TextOnly counts only a line's text against MaxBytes.
	TextOnly bool
	// Cleaner, if set, changes each line's text before anything else sees it.
	Cleaner Cleaner
}

// Cleaner removes what is of no use to a reader. A line that it empties is left out.
type Cleaner interface{ Clean(text string) string }

func (q Query) searches() bool { return q.Pattern != nil || q.Exclude != nil }

func (q Query) sizeOf(e Entry) int {
	if q.TextOnly {
		return max(len(e.Text), len(e.Hex)) + 1
	}
	return len(e.Text) + len(e.Hex) + entryCost
}

// Page is the answer to a query.
type Page struct {
	Entries []Entry
	// Next is where the following page begins.
	Next int64
	// Truncated says that MaxBytes left out lines that were asked for, or that Last left out matches.
	Truncated bool
	// Matches counts all the lines that a search found, whether they fit or not.
	Matches int

	size int
	full bool
}

// History reads the journal without consuming anything.
func History(ctx context.Context, j *journal.Journal, o Options, q Query) (Page, error) {
	q.To = min(q.To, j.End())
	if q.Last > 0 && !q.searches() {
		q.From = max(q.From, Before(j, o, q.To, q.Last))
	}
	page, picker := Page{Next: q.To}, newPicker(o, q)
	if q.Context == 0 {
		o.sieve = picker.sieve
	}
	var before []Raw
	after := 0
	for raw := range split(ctx, j, o, q.From, q.To) {
		if raw.Next <= q.From {
			continue
		}
		matches := picker.matches(ctx, raw)
		page.Matches += len(matches)
		switch {
		case page.full && !q.searches():
			return page, nil
		case page.full:
		case len(matches) > 0:
			for _, earlier := range before {
				page.add(picker.asContext(ctx, earlier), q)
			}
			page.add(matches, q)
			before, after = before[:0], q.Context
		case after > 0:
			page.add(picker.asContext(ctx, raw), q)
			after--
		case q.Context > 0 && q.Pattern != nil:
			before = append(before[max(len(before)-q.Context+1, 0):], raw)
		}
	}
	return page, context.Cause(ctx)
}

// add keeps the page within the query's limits. A page always has at least one line.
func (p *Page) add(entries []Entry, q Query) {
	for _, e := range entries {
		e.Text = vt.Shown(e.Text)
		if p.full || q.Last == 0 && len(p.Entries) > 0 && p.size+q.sizeOf(e) > q.MaxBytes {
			p.Next, p.Truncated, p.full = p.Entries[len(p.Entries)-1].Next, true, true
			return
		}
		p.Entries, p.size = append(p.Entries, e), p.size+q.sizeOf(e)
		for q.Last > 0 && len(p.Entries) > 1 && (len(p.Entries) > q.Last || p.size > q.MaxBytes) {
			p.Truncated = p.Truncated || len(p.Entries) <= q.Last || q.searches()
			p.Entries, p.size = p.Entries[1:], p.size-q.sizeOf(p.Entries[0])
		}
	}
}

// Received yields the device's lines that a query selects, whatever their size. It ends early if ctx does.
func Received(ctx context.Context, j *journal.Journal, o Options, q Query) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		from, to := q.From, min(q.To, j.End())
		if q.Last > 0 {
			from = max(from, Before(j, o, to, q.Last))
		}
		picker, options := newPicker(o, q), o
		options.sieve = picker.sieve
		for raw := range split(ctx, j, options, from, to) {
			if raw.Next <= from || raw.Kind != journal.Received {
				continue
			}
			for _, e := range picker.matches(ctx, raw) {
				if !yield(e) {
					return
				}
			}
		}
	}
}
