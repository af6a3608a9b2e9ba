package series

import (
	"context"
	"math"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"slices"
)

// A window's points are thinned in so many groups, and in up to mostBreaks more where the line is broken.
const groupsInWindow, mostBreaks = 32, 64

// overview is one window of a record, thinned. Each of its points is a true value at its true time.
type overview struct {
	Series []thinSeries
	// Headings are those in force at the window's end.
	Headings []string
}

type thinSeries struct {
	Name   string
	Points []Point
	// Others has an entry for each point.
	Others    []leftOut
	UsualStep float64
}

// Derivation makes the overviews that let a long record be drawn without reading it.
func (s Source) Derivation() history.Derivation[overview] {
	derive := func(ctx context.Context, j *journal.Journal, window journal.Span, previous overview) (overview, error) {
		store, headings, err := s.read(ctx, j, window, previous.Headings)
		o := overview{Headings: headings}
		for _, series := range store.all {
			o.Series = append(o.Series, thin(series))
		}
		return o, err
	}
	return history.Derivation[overview]{Kind: "series 2 " + s.name, Derive: derive}
}

// thin keeps the lowest and the highest point of each group, and those at the ends of the line and of its breaks.
func thin(s *Series) thinSeries {
	t := thinSeries{Name: s.Name, UsualStep: s.usualStep}
	size, breaks := s.length/groupsInWindow+1, 0
	for start := 0; start < s.length; {
		end := start
		for end < min(start+size, s.length) && (breaks >= mostBreaks || !math.IsNaN(s.point(end).Value)) {
			end++
		}
		t.addGroup(s, start, end)
		start = end
		if start < s.length && math.IsNaN(s.point(start).Value) {
			t.Points, t.Others, breaks = append(t.Points, s.point(start)), append(t.Others, leftOut{}), breaks+1
		}
		for start < s.length && math.IsNaN(s.point(start).Value) {
			start++
		}
	}
	return t
}

func (t *thinSeries) addGroup(s *Series, start, end int) {
	all := s.summarise(start, end)
	if all.Count == 0 {
		return
	}
	isEnd := func(neighbour int) bool {
		return neighbour < 0 || neighbour >= s.length || math.IsNaN(s.point(neighbour).Value)
	}
	low, high := start, start
	for i := start; i < end; i++ {
		if s.point(i).Value == all.Min {
			low = i
		}
		if s.point(i).Value == all.Max {
			high = i
		}
	}
	kept := []int{low, high}
	if isEnd(start - 1) {
		kept = append(kept, start)
	}
	if isEnd(end) && !math.IsNaN(s.point(end-1).Value) {
		kept = append(kept, end-1)
	}
	slices.Sort(kept)
	first, others := len(t.Points), leftOut{all.Sum, all.Count}
	for _, i := range slices.Compact(kept) {
		t.Points, t.Others = append(t.Points, s.point(i)), append(t.Others, leftOut{})
		others = leftOut{others.Sum - s.point(i).Value, others.Count - 1}
	}
	t.Others[first] = others
}

// times returns those of the overview's first and last point. They are 0 if it has none.
func (o overview) times() (first, last int64) {
	for _, s := range o.Series {
		if first == 0 || s.Points[0].At < first {
			first = s.Points[0].At
		}
		last = max(last, s.Points[len(s.Points)-1].At)
	}
	return first, last
}
