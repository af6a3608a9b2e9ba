package plot

import (
	"serialdeck/core/analyse/series"
	"slices"
	"time"
)

// narrowest is the least time that can be in view.
const narrowest = 20 * time.Microsecond

func (v *view) timesInView(shown []*series.Series) (from, to int64) {
	first, last := series.Span(shown)
	to = last
	if v.held {
		to = min(max(v.end, first), last)
	}
	if v.choices.Seconds <= 0 {
		if start := v.startOfRun(); start < to && !v.showsAll {
			first = max(first, start)
		}
		return min(first, to-int64(narrowest)), to
	}
	const year = 365 * 24 * 3600
	return to - max(int64(min(v.choices.Seconds, year)*float64(time.Second)), int64(narrowest)), to
}

// startOfRun is the time of the port's first traffic in this run of the app, if it has had any.
func (v *view) startOfRun() int64 {
	if offset := v.ThisRun().From; v.runStart == 0 && offset > 0 {
		v.runStart = v.Port.Past().TimeAt(offset).UnixNano()
	}
	return v.runStart
}

// goTo puts the time of an offset into the middle of the view.
func (v *view) goTo(offset int64) {
	const usualSeconds = 600
	if v.choices.Seconds <= 0 {
		v.choices.Seconds = usualSeconds
	}
	v.held, v.end = true, v.Port.Past().TimeAt(offset).UnixNano()+int64(v.choices.Seconds*float64(time.Second)/2)
}

func (v *view) timeInView() time.Time {
	if !v.held {
		return time.Time{}
	}
	return time.Unix(0, v.drawn.from/2+v.drawn.to/2)
}

// look puts a stretch of time in view, counted from the present left edge, and keeps it within what is held.
func (v *view) look(from, width float64) {
	first, last := series.Span(v.drawn.series)
	width = max(width, float64(narrowest))
	if width >= float64(last-first) {
		v.choices.Seconds, v.held, v.showsAll = 0, false, true
		return
	}
	v.choices.Seconds = width / float64(time.Second)
	v.end = max(v.drawn.from+int64(from), first) + int64(width)
	v.held = v.end < last
}

// zoom keeps the time at a share of the width where it is.
func (v *view) zoom(factor, around float64) {
	width := float64(v.drawn.to - v.drawn.from)
	if v.trigger.edgeAt != 0 && !v.held { // The edge stays where it is.
		v.choices.Seconds = max(width*factor, float64(narrowest)) / float64(time.Second)
	} else {
		v.look(width*around*(1-factor), width*factor)
	}
	v.Refresh()
}

// pan moves by a share of the width.
func (v *view) pan(share float64) {
	width, wasHeld := float64(v.drawn.to-v.drawn.from), v.held
	if first, last := series.Span(v.drawn.series); width >= float64(last-first) {
		return
	}
	v.look(width*share, width)
	v.redraw()
	if v.held != wasHeld {
		v.Refresh()
	}
}

func (v *view) follow(on bool) {
	v.held, v.end = !on, v.drawn.to
	v.Refresh()
}

// placeCursor sets A, then B, and from then on moves the nearer.
func (v *view) placeCursor(share float64) {
	if len(v.drawn.series) == 0 || v.drawn.across != nil {
		return
	}
	at := v.drawn.from + int64(share*float64(v.drawn.to-v.drawn.from))
	cursors := slices.Clone(v.cursors)
	distance := func(i int) int64 { return max(cursors[i]-at, at-cursors[i]) }
	switch {
	case len(cursors) < 2:
		cursors = append(cursors, at)
	case distance(0) < distance(1):
		cursors[0] = at
	default:
		cursors[1] = at
	}
	v.cursors = cursors
	v.follow(false)
}
