package series

import (
	"context"
	"maps"
	"math"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

// mostExact is how many windows may be in view for every one of their points to be read.
const mostExact = 8

// past is the part of a record before a feed's own store. It is thinned, but for a short stretch that is looked at.
type past struct {
	source  Source
	journal *journal.Journal
	windows []history.Window[overview]
	// exact holds the series of the windows in view, by their starts.
	exact  map[int64][]*Series
	series []*Series
}

func (p *past) end() int64 {
	if len(p.windows) == 0 {
		return 0
	}
	return p.windows[len(p.windows)-1].To
}

// headingsBefore returns those that are in force at the start of a window.
func (p *past) headingsBefore(index int) []string {
	if index == 0 {
		return nil
	}
	return p.windows[index-1].Found.Headings
}

// extend adds the windows up to an offset. While that takes long, it calls progress from time to time.
func (p *past) extend(ctx context.Context, to int64, progress func()) error {
	const progressInterval = time.Second
	oldest, _ := p.journal.Bounds()
	p.windows = slices.DeleteFunc(p.windows, func(w history.Window[overview]) bool { return w.To <= oldest })
	shownAt := time.Now()
	for window, err := range p.source.Derivation().Windows(ctx, p.journal, journal.Span{From: p.end(), To: to}) {
		if err != nil {
			return err
		}
		p.windows = append(p.windows, window)
		if time.Since(shownAt) > progressInterval {
			p.assemble()
			progress()
			shownAt = time.Now()
		}
	}
	p.assemble()
	return nil
}

// look reads the windows between two times whole, if they are few. It reports whether the series have changed.
func (p *past) look(ctx context.Context, from, to int64) (hasChanged bool) {
	var inView []int
	for i, w := range p.windows {
		if first, last := w.Found.times(); last != 0 && first <= to && last >= from {
			inView = append(inView, i)
		}
	}
	if len(inView) > mostExact {
		inView = nil
	}
	exact := map[int64][]*Series{}
	for _, i := range inView {
		w := p.windows[i]
		exact[w.From] = p.exact[w.From]
		if exact[w.From] != nil {
			continue
		}
		store, _, err := p.source.read(ctx, p.journal, w.Span, p.headingsBefore(i))
		if err != nil {
			return false
		}
		exact[w.From] = append([]*Series{}, store.all...)
	}
	if maps.EqualFunc(exact, p.exact, slices.Equal) {
		return false
	}
	p.exact = exact
	p.assemble()
	return true
}

// assemble joins the windows' series by name.
func (p *past) assemble() {
	var all []*Series
	byName := map[string]*Series{}
	resume := func(name string, at int64, usualStep float64) *Series {
		if byName[name] == nil {
			byName[name] = &Series{Name: name}
			all = append(all, byName[name])
		}
		byName[name].resumeAt(at, usualStep)
		return byName[name]
	}
	for _, w := range p.windows {
		exact, isExact := p.exact[w.From]
		for _, part := range exact {
			s := resume(part.Name, part.point(0).At, part.usualStep)
			for i := range part.length {
				s.appendInOrder(part.point(i), leftOut{})
			}
		}
		for i := 0; i < len(w.Found.Series) && !isExact; i++ {
			part := w.Found.Series[i]
			s := resume(part.Name, part.Points[0].At, part.UsualStep)
			for n, point := range part.Points {
				s.appendInOrder(point, part.Others[n])
			}
		}
	}
	p.series = busiest(all)
}

// busiest bounds the series as a store does, and keeps their order.
func busiest(all []*Series) []*Series {
	if len(all) <= MaxSeries {
		return all
	}
	kept := slices.SortedStableFunc(slices.Values(all), func(a, b *Series) int { return b.length - a.length })[:MaxSeries]
	return slices.DeleteFunc(all, func(s *Series) bool { return !slices.Contains(kept, s) })
}

// resumeAt breaks the line if its next part begins after a pause.
func (s *Series) resumeAt(at int64, usualStep float64) {
	if s.length > 0 {
		if last := s.point(s.length - 1).At; isPause(float64(at-last), max(s.usualStep, usualStep)) {
			s.append(Point{last + 1, math.NaN()})
		}
	}
	s.usualStep = usualStep
}

func (s *Series) appendInOrder(p Point, others leftOut) {
	if s.length > 0 {
		p.At = max(p.At, s.point(s.length-1).At+1)
	}
	s.appendFor(p, others)
}

// join puts the past's series before those of a snapshot.
func (p *past) join(snapshot []*Series) []*Series {
	all := slices.Clone(p.series)
	for _, recent := range snapshot {
		i := slices.IndexFunc(p.series, func(s *Series) bool { return s.Name == recent.Name })
		if i < 0 {
			all = append(all, recent)
			continue
		}
		earlier := p.series[i].upTo(recent.point(0).At, recent.usualStep)
		recent.earlier, recent.length = earlier, earlier.length+recent.length
		all[i] = recent
	}
	return all
}

// upTo returns the series as the part before another, which begins at a time. It shares the points.
func (s *Series) upTo(at int64, usualStep float64) *Series {
	last := s.point(s.length - 1).At
	if last >= at { // The clock was set back.
		return &Series{Name: s.Name, chunks: s.chunks, length: s.index(at)}
	}
	if !isPause(float64(at-last), max(s.usualStep, usualStep)) {
		return s
	}
	pause := &Series{Name: s.Name}
	pause.append(Point{last + 1, math.NaN()})
	pause.earlier, pause.length = s, s.length+1
	return pause
}
