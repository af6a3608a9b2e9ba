package lines

import (
	"cmp"
	"math"
	"slices"
)

const (
	// Up to mostOdd lines on each side can be odd, among at least leastSamples, and one in rareShare at most.
	mostOdd, leastSamples, rareShare = 5, 20, 20
	// mostWatched bounds the shapes whose numbers are watched.
	mostWatched = 2000
)

// Outlier is a line with an odd number.
type Outlier struct {
	Text   string
	Offset int64
	// Value is that number. The same place in the other lines of its shape holds from Low to High.
	Value, Low, High float64
}

// distance is how far off the value is, measured by how much the others vary, or else by their size.
func (o Outlier) distance() float64 {
	return max(o.Low-o.Value, o.Value-o.High) / cmp.Or(o.High-o.Low, math.Abs(o.Low), 1)
}

// extremes holds the lowest and the highest numbers that one place in a shape has had, the most extreme first.
type extremes struct {
	count     int
	low, high []Outlier
}

func (x *extremes) add(value float64, text string, offset int64) {
	x.count++
	if len(x.low) <= mostOdd || value < x.low[mostOdd].Value {
		x.low = insertExtreme(x.low, Outlier{Text: text, Offset: offset, Value: value}, -1)
	}
	if len(x.high) <= mostOdd || value > x.high[mostOdd].Value {
		x.high = insertExtreme(x.high, Outlier{Text: text, Offset: offset, Value: value}, 1)
	}
}

func insertExtreme(all []Outlier, o Outlier, direction float64) []Outlier {
	place := 0
	for place < len(all) && direction*all[place].Value >= direction*o.Value {
		place++
	}
	all = slices.Insert(all, place, o)
	return all[:min(len(all), mostOdd+1)]
}

// outliers returns the few that a gap parts from the rest, if that gap is wider than the rest's whole range.
func (x *extremes) outliers() (found []Outlier) {
	if x.count < leastSamples {
		return nil
	}
	most := min(mostOdd, x.count/rareShare)
	low, high := x.low[most].Value, x.high[most].Value
	for _, side := range [][]Outlier{x.low, x.high} {
		for count := most; count > 0; count-- {
			if math.Abs(side[count-1].Value-side[count].Value) > leastGap(low, high) {
				found = append(found, side[:count]...)
				break
			}
		}
	}
	for i := range found {
		found[i].Low, found[i].High = low, high
	}
	return found
}

// leastGap lets a reading that hardly varies be off by a little more, as the last digit of a sensor is.
func leastGap(low, high float64) float64 {
	const slack = 0.02
	if low == high {
		return slack * math.Abs(low)
	}
	return max(2*(high-low), slack*math.Abs(low))
}

// oddNumbers watches the numbers of each shape that recurs.
type oddNumbers struct {
	byGroup map[int][]extremes
	numbers []Number
}

// add takes a line that is not its group's first.
func (n *oddNumbers) add(place int, group Group, e Entry) {
	if n.byGroup == nil {
		n.byGroup = map[int][]extremes{}
	}
	watched, isWatched := n.byGroup[place]
	if !isWatched && len(n.byGroup) == mostWatched {
		return
	}
	if !isWatched {
		watched = n.watch(nil, group.Example, group.Offset)
	}
	if grown := n.watch(watched, e.Text, e.Offset); !isWatched || len(grown) != len(watched) {
		n.byGroup[place] = grown
	}
}

func (n *oddNumbers) watch(watched []extremes, text string, offset int64) []extremes {
	n.numbers = AppendNumbers(n.numbers[:0], text)
	for i, number := range n.numbers {
		if i == len(watched) {
			watched = append(watched, extremes{})
		}
		watched[i].add(number.Value, text, offset)
	}
	return watched
}

// outliers names each line once.
func (n *oddNumbers) outliers() (all []Outlier) {
	for _, watched := range n.byGroup {
		for i := range watched {
			all = append(all, watched[i].outliers()...)
		}
	}
	slices.SortFunc(all, func(a, b Outlier) int {
		return cmp.Or(cmp.Compare(b.distance(), a.distance()), cmp.Compare(a.Offset, b.Offset))
	})
	isNamed := map[int64]bool{}
	return slices.DeleteFunc(all, func(o Outlier) bool {
		wasNamed := isNamed[o.Offset]
		isNamed[o.Offset] = true
		return wasNamed
	})
}
