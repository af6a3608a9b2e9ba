package boots

import (
	"context"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"time"
)

const (
	// Of a long boot, only the first headBytes and the last tailBytes are looked at.
	headBytes, tailBytes = 192 << 10, 64 << 10
	// mostPeers is how many boots are read to learn what is usual.
	mostPeers = 60
)

// outline is a boot's lines by their shapes.
type outline struct {
	Boot
	// order has each shape once, as they first came.
	order   []string
	byShape map[string]*alike
}

// alike is the lines of one shape in one boot.
type alike struct {
	first Line
	count int
	// after is how long after the boot's start the first came.
	after time.Duration
	// numbers has the range of each number in them.
	numbers []extent
}

// Line is a line of a boot. The zero value is none.
type Line struct {
	Text   string
	Offset int64
}

type extent struct {
	low, high         float64
	lowLine, highLine Line
	isDuration        bool
}

// IsLong reports whether the middle of a boot is left out when it is compared.
func (b Boot) IsLong() bool { return b.Size() > headBytes+tailBytes }

func (f Finder) outline(ctx context.Context, j *journal.Journal, b Boot) *outline {
	o, parts := &outline{Boot: b, byShape: map[string]*alike{}}, []journal.Span{b.Span}
	if b.IsLong() {
		parts = []journal.Span{{From: b.From, To: b.From + headBytes}, {From: b.To - tailBytes, To: b.To}}
	}
	for _, part := range parts {
		for e := range lines.Received(ctx, j, f.Options, lines.Query{From: part.From, To: part.To}) {
			o.add(e)
		}
	}
	return o
}

func (o *outline) add(e lines.Entry) {
	shape, line := lines.Shape(e.Text), Line{e.Text, e.Offset}
	if shape == "" {
		return
	}
	a := o.byShape[shape]
	if a == nil {
		a = &alike{first: line, after: e.Time.Sub(o.Time)}
		o.order, o.byShape[shape] = append(o.order, shape), a
	}
	a.count++
	for i, number := range lines.AppendNumbers(nil, e.Text) {
		if i == len(a.numbers) {
			a.numbers = append(a.numbers, extent{number.Value, number.Value, line, line, number.IsDuration})
		}
		if x := &a.numbers[i]; number.Value < x.low {
			x.low, x.lowLine = number.Value, line
		} else if number.Value > x.high {
			x.high, x.highLine = number.Value, line
		}
	}
}

// usual is the range that one number of a shape has in other boots.
type usual struct {
	low, high float64
	boots     int
}

func usualIn(others []*outline, shape string, place int) (u usual) {
	for _, other := range others {
		a := other.byShape[shape]
		if a == nil || place >= len(a.numbers) {
			continue
		}
		x := a.numbers[place]
		if u.boots == 0 {
			u.low, u.high = x.low, x.high
		}
		u.low, u.high, u.boots = min(u.low, x.low), max(u.high, x.high), u.boots+1
	}
	return u
}

// oddLine returns the line whose number is farther from the usual ones than those are from each other, if there is one.
// The fewer boots there are to go by, the farther it must be.
func (u usual) oddLine(x extent) (line Line, isOdd bool) {
	const enoughBoots = 8
	slack := (u.high - u.low) * max(1, enoughBoots/float64(u.boots))
	if x.isDuration {
		slack = max(slack, u.high, 2)
	}
	if x.low < u.low-slack {
		return x.lowLine, true
	}
	return x.highLine, x.high > u.high+slack
}
