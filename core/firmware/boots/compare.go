package boots

import (
	"context"
	"serialdeck/core/record/journal"
	"slices"
)

// Difference says how a row of a comparison differs.
type Difference uint8

// The differences.
const (
	Same Difference = iota
	OnlyInFirst
	OnlyInSecond
	// Changed is a line with another number, where that number does not vary from boot to boot anyway.
	Changed
)

// Row stands for all the lines of one shape.
type Row struct {
	Difference
	First, Second Line
}

// Compare puts two of the boots side by side, by their places in the list. The others show what varies anyway.
func (f Finder) Compare(ctx context.Context, j *journal.Journal, all []Boot, first, second int) ([]Row, error) {
	a, b := f.outline(ctx, j, all[first]), f.outline(ctx, j, all[second])
	var others []*outline
	start := max(min(second-mostPeers/2, len(all)-mostPeers), 0)
	for i := start; i < min(start+mostPeers, len(all)); i++ {
		if i != first && i != second {
			others = append(others, f.outline(ctx, j, all[i]))
		}
	}
	var rows []Row
	next := 0
	addSecondUpTo := func(end int) {
		for ; next < end; next++ {
			if shape := b.order[next]; a.byShape[shape] == nil {
				rows = append(rows, Row{Difference: OnlyInSecond, Second: b.byShape[shape].first})
			}
		}
	}
	places := make(map[string]int, len(b.order))
	for place, shape := range b.order {
		places[shape] = place
	}
	for _, shape := range a.order {
		if place, isShared := places[shape]; isShared {
			addSecondUpTo(place)
			rows = append(rows, compareNumbers(a.byShape[shape], b.byShape[shape], shape, others))
		} else {
			rows = append(rows, Row{Difference: OnlyInFirst, First: a.byShape[shape].first})
		}
	}
	addSecondUpTo(len(b.order))
	return rows, context.Cause(ctx)
}

func compareNumbers(a, b *alike, shape string, others []*outline) Row {
	for place := range min(len(a.numbers), len(b.numbers)) {
		x, y := a.numbers[place], b.numbers[place]
		if x.low == y.low && x.high == y.high {
			continue
		}
		row := Row{Changed, a.first, b.first}
		u := usualIn(others, shape, place)
		if u.boots < 2 { // Little is known of what varies.
			isApart := x.high < y.low || y.high < x.low
			isThirdValue := u.boots == 1 && u.low != x.low && u.low != y.low
			if isApart && !x.isDuration && !isThirdValue {
				return row
			}
			continue
		}
		lineOfA, isOddInA := u.oddLine(x)
		lineOfB, isOddInB := u.oddLine(y)
		if isOddInA {
			row.First = lineOfA
		}
		if isOddInB {
			row.Second = lineOfB
		}
		if isOddInA || isOddInB {
			return row
		}
	}
	return Row{Same, a.first, b.first}
}

// Odd is the boot that is least like the others.
type Odd struct {
	// Index is its place in the list, and Usual that of a boot to compare it with.
	Index, Usual int
	// Extra holds its lines that hardly any other boot has, Missing the usual ones that it lacks, and Numbers its lines
	// with an odd number.
	Extra, Missing, Numbers []Line
	// EndsBadly says that it has a crash, or ends in a watchdog's reset or a brown-out, and that few others do.
	EndsBadly bool
	// Others are the places of the few other boots that differ from the rest, in order.
	Others []int
}

// weight counts many differing lines little more than a few, since a typed command gives many.
func (o Odd) weight() int {
	const mostCounted, badEnd = 6, 20
	weight := min(len(o.Extra), mostCounted) + min(len(o.Missing), mostCounted) + min(2*len(o.Numbers), mostCounted)
	if o.EndsBadly {
		weight += badEnd
	}
	return weight
}

// FindOdd looks among the latest boots. It gives nil if there are too few, or none stands out.
func (f Finder) FindOdd(ctx context.Context, j *journal.Journal, all []Boot) (*Odd, error) {
	const fewest = 3
	if len(all) < fewest {
		return nil, nil
	}
	start := max(len(all)-mostPeers, 0)
	var outlines []*outline
	for _, b := range all[start:] {
		outlines = append(outlines, f.outline(ctx, j, b))
	}
	var odds []Odd
	for i := range outlines {
		odd := judge(outlines, i)
		odd.Index = start + i
		odds = append(odds, odd)
	}
	slices.SortStableFunc(odds, func(a, b Odd) int { return b.weight() - a.weight() })
	usual := odds[len(odds)/2].weight()
	if odds[0].weight() <= usual {
		return nil, context.Cause(ctx)
	}
	const mostOthers = 8
	for _, other := range odds[1:min(len(odds), mostOthers+1)] {
		isOnlyUnfinished := all[other.Index].IsOpenEnded && !other.EndsBadly && other.Numbers == nil
		if other.weight() > usual && !isOnlyUnfinished {
			odds[0].Others = append(odds[0].Others, other.Index)
		}
	}
	slices.Sort(odds[0].Others)
	odds[0].Usual = usualBoot(all, odds)
	return &odds[0], context.Cause(ctx)
}

// usualBoot prefers a whole boot that began as the odd one did.
func usualBoot(all []Boot, odds []Odd) int {
	unlikeness := func(o Odd) int {
		points := o.weight()
		if all[o.Index].IsOpenEnded {
			points += 2
		}
		if all[o.Index].Reason() != all[odds[0].Index].Reason() {
			points++
		}
		return points
	}
	return slices.MinFunc(odds[1:], func(a, b Odd) int { return unlikeness(a) - unlikeness(b) }).Index
}

func endsBadly(outlines []*outline, i int) bool {
	return len(outlines[i].Crashes) > 0 ||
		i+1 < len(outlines) && (outlines[i+1].Kind == Watchdog || outlines[i+1].Kind == BrownOut)
}

// judge says how one boot differs from the others.
func judge(outlines []*outline, index int) (odd Odd) {
	const rareShare = 10
	own, others := outlines[index], slices.Delete(slices.Clone(outlines), index, index+1)
	few, badEnds := len(others)/rareShare, 0
	for i := range outlines {
		if endsBadly(outlines, i) {
			badEnds++
		}
	}
	odd.EndsBadly = endsBadly(outlines, index) && 2*badEnds < len(outlines)
	for _, shape := range own.order {
		a := own.byShape[shape]
		if countWith(others, shape) <= few && !tellsOfReset(a.first.Text) {
			odd.Extra = append(odd.Extra, a.first)
		} else if line, isOdd := oddNumber(a, shape, others); isOdd {
			odd.Numbers = append(odd.Numbers, line)
		}
	}
	isListed := map[string]bool{}
	for _, other := range others[:min(len(others), few+2)] { // One of these has each shape that nearly all have.
		for _, shape := range other.order {
			a := other.byShape[shape]
			mayStillCome := own.IsOpenEnded && (a.after >= own.Uptime || index == len(outlines)-1)
			if own.byShape[shape] == nil && !isListed[shape] && !mayStillCome && !tellsOfReset(a.first.Text) &&
				countWith(others, shape) >= max(len(others)-few-1, 2) {
				odd.Missing, isListed[shape] = append(odd.Missing, a.first), true
			}
		}
	}
	return odd
}

func countWith(outlines []*outline, shape string) (count int) {
	for _, o := range outlines {
		if o.byShape[shape] != nil {
			count++
		}
	}
	return count
}

// tellsOfReset finds a line that says more of the boot before than of its own.
func tellsOfReset(text string) bool {
	return slices.ContainsFunc(signs, func(s sign) bool { return s.reason != "" && s.pattern.MatchString(text) })
}

func oddNumber(a *alike, shape string, others []*outline) (Line, bool) {
	for place, x := range a.numbers {
		if u := usualIn(others, shape, place); u.boots >= 2 {
			if line, isOdd := u.oddLine(x); isOdd && !tellsOfReset(line.Text) {
				return line, true
			}
		}
	}
	return Line{}, false
}
