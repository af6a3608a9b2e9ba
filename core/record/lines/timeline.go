package lines

import (
	"context"
	"serialdeck/core/record/journal"
	"time"
)

// Strand is one port's part of a timeline.
type Strand struct {
	Journal *journal.Journal
	Options Options
	Span    journal.Span
}

// Woven is a line of a timeline.
type Woven struct {
	Entry
	// Strand is the index of the one that it comes from.
	Strand int
}

// Timeline is the lines of several ports in the order of their times.
type Timeline struct {
	Lines     []Woven
	Matches   int
	Truncated bool
	// Next holds, for each strand, where the following page begins.
	Next []int64
}

// Weave is History for several ports. The query's limits are for all of them together, and its offsets are not used.
// Where it is cut, it is cut at one time for all, so that no port seems to have been silent.
func Weave(ctx context.Context, strands []Strand, q Query) (t Timeline, err error) {
	pages := make([]Page, len(strands))
	for i, s := range strands {
		q.From, q.To = s.Span.From, s.Span.To
		pages[i], err = History(ctx, s.Journal, s.Options, q)
		if err != nil {
			return t, err
		}
		t.Matches, t.Truncated = t.Matches+pages[i].Matches, t.Truncated || pages[i].Truncated
		t.Next = append(t.Next, pages[i].Next)
	}
	t.Lines = merge(pages)
	if q.Last > 0 {
		t.keepNewest(q)
	} else {
		t.keepOldest(q, pages)
	}
	return t, nil
}

// merge keeps each page's own order, even where its clock was set back.
func merge(pages []Page) (all []Woven) {
	next := make([]int, len(pages))
	for {
		first, at := -1, time.Time{}
		for i, page := range pages {
			if next[i] < len(page.Entries) && (first < 0 || page.Entries[next[i]].Time.Before(at)) {
				first, at = i, page.Entries[next[i]].Time
			}
		}
		if first < 0 {
			return all
		}
		all = append(all, Woven{pages[first].Entries[next[first]], first})
		next[first]++
	}
}

func (t *Timeline) keepNewest(q Query) {
	start, size := len(t.Lines), 0
	for start > 0 && len(t.Lines)-start < q.Last {
		size += q.sizeOf(t.Lines[start-1].Entry)
		if size > q.MaxBytes && start < len(t.Lines) {
			t.Truncated = true
			break
		}
		start--
	}
	t.Truncated = t.Truncated || start > 0 && q.searches()
	t.Lines = t.Lines[start:]
}

// keepOldest also stops at the last line of a page that was cut, since what follows on that port is not known.
func (t *Timeline) keepOldest(q Query, pages []Page) {
	end, size := 0, 0
	for end < len(t.Lines) {
		line := t.Lines[end]
		if size += q.sizeOf(line.Entry); size > q.MaxBytes && end > 0 {
			break
		}
		end++
		if page := pages[line.Strand]; page.Truncated && line.Next == page.Next {
			break
		}
	}
	for i := len(t.Lines) - 1; i >= end; i-- {
		t.Truncated, t.Next[t.Lines[i].Strand] = true, t.Lines[i].Offset
	}
	t.Lines = t.Lines[:end]
}
