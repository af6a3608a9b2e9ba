// Package series holds numbers over time, and outlines any stretch of them in a time that does not grow with its
// length.
package series

import (
	"math"
	"sort"
	"time"
)

const (
	blockSize = 64
	chunkSize = blockSize * blockSize
)

// Point is a value at a time in Unix nanoseconds. NaN breaks the line.
type Point struct {
	At    int64
	Value float64
}

// Summary describes some values. Gaps do not count.
type Summary struct {
	Min, Max, Sum float64
	Count         int
}

// Mean is NaN if there are no values.
func (s Summary) Mean() float64 { return s.Sum / float64(s.Count) }

// Merge adds another summary's values.
func (s *Summary) Merge(other Summary) {
	switch {
	case other.Count == 0:
	case s.Count == 0:
		*s = other
	default:
		*s = Summary{min(s.Min, other.Min), max(s.Max, other.Max), s.Sum + other.Sum, s.Count + other.Count}
	}
}

func (s *Summary) add(value float64) {
	if !math.IsNaN(value) {
		s.Merge(Summary{value, value, value, 1})
	}
}

// leftOut is values that lie between two that were kept.
type leftOut struct {
	Sum   float64
	Count int
}

// chunk keeps a summary of each block of its points, and of all.
type chunk struct {
	points []Point
	// others, if set, has what each point stands for besides itself, in a series that was thinned.
	others []leftOut
	blocks []Summary
	whole  Summary
}

// Series is the points with one name, in order. It belongs to a Store.
type Series struct {
	Name string

	// chunks are all full but the last.
	chunks []*chunk
	// earlier, if set, has the points before those in chunks. length counts both.
	earlier *Series
	length  int
	// usualStep is about the longest recent time between points, and lastRow the store's row of the last.
	usualStep float64
	lastRow   int64
}

func (s *Series) earlierLength() int {
	if s.earlier == nil {
		return 0
	}
	return s.earlier.length
}

func (s *Series) point(i int) Point {
	if i < s.earlierLength() {
		return s.earlier.point(i)
	}
	i -= s.earlierLength()
	return s.chunks[i/chunkSize].points[i%chunkSize]
}

// muchLater is how many of its usual steps a series may leave out, and still be one line.
const muchLater = 5

func isPause(step, usualStep float64) bool {
	return step > float64(time.Second) && step > muchLater*usualStep
}

// add breaks the line if the value comes far later than its series' usually do.
// A slow series is joined only once it has shown its pace.
func (s *Series) add(at int64, value float64) {
	const forgetting = 0.95
	if math.IsInf(value, 0) {
		value = math.NaN()
	}
	if s.length > 0 {
		last := s.point(s.length - 1).At
		at = max(at, last+2)
		step := float64(at - last)
		if isPause(step, s.usualStep) {
			s.append(Point{last + 1, math.NaN()})
			step = max(muchLater*s.usualStep, float64(time.Second)/2)
		}
		s.usualStep = max(step, s.usualStep*forgetting)
	}
	s.append(Point{at, value})
}

func (s *Series) append(p Point) { s.appendFor(p, leftOut{}) }

// appendFor adds a point that also stands for others.
func (s *Series) appendFor(p Point, others leftOut) {
	if s.length%chunkSize == 0 {
		s.chunks = append(s.chunks, &chunk{points: make([]Point, 0, min(s.length, chunkSize))})
	}
	c := s.chunks[len(s.chunks)-1]
	if s.length%blockSize == 0 {
		c.blocks = append(c.blocks, Summary{})
	}
	c.points = append(c.points, p)
	if others.Count > 0 {
		c.others = append(c.others, make([]leftOut, len(c.points)-len(c.others))...)
		c.others[len(c.others)-1] = others
	}
	summary := c.summaryAt(len(c.points) - 1)
	c.blocks[len(c.blocks)-1].Merge(summary)
	c.whole.Merge(summary)
	s.length++
}

func (c *chunk) summaryAt(i int) (s Summary) {
	s.add(c.points[i].Value)
	if i < len(c.others) {
		s.Sum, s.Count = s.Sum+c.others[i].Sum, s.Count+c.others[i].Count
	}
	return s
}

// index is that of the first point at or after a time.
func (s *Series) index(at int64) int {
	return sort.Search(s.length, func(i int) bool { return s.point(i).At >= at })
}

func (s *Series) summarise(from, to int) (all Summary) {
	if n := s.earlierLength(); n > 0 {
		all = s.earlier.summarise(min(from, n), min(to, n))
		from, to = max(from-n, 0), to-n
	}
	for i := from; i < to; {
		switch c := s.chunks[i/chunkSize]; {
		case i%chunkSize == 0 && i+chunkSize <= to:
			all.Merge(c.whole)
			i += chunkSize
		case i%blockSize == 0 && i+blockSize <= to:
			all.Merge(c.blocks[i%chunkSize/blockSize])
			i += blockSize
		default:
			all.Merge(c.summaryAt(i % chunkSize))
			i++
		}
	}
	return all
}

// Between summarises the values from one time to another, both included.
func (s *Series) Between(from, to int64) Summary { return s.summarise(s.index(from), s.index(to+1)) }

// At returns the last point at or before a time. Its value is NaN in a gap, and before the first.
func (s *Series) At(at int64) Point {
	if i := s.index(at + 1); i > 0 {
		return s.point(i - 1)
	}
	return Point{at, math.NaN()}
}

// Outline returns a line that looks like the series when it is drawn so many columns wide. It keeps each
// column's extremes, and has a point beyond each end.
func (s *Series) Outline(from, to int64, columns int) (line []Point) {
	const fewPoints = 4
	i := s.index(from)
	if i > 0 {
		line = append(line, s.point(i-1))
	}
	for column := 1; column <= columns && i < s.length; column++ {
		end := s.index(from + int64(float64(to-from+1)*float64(column)/float64(columns)))
		if end-i > fewPoints {
			first, last := s.point(i), s.point(end-1)
			line = append(line, first)
			if all := s.summarise(i, end); all.Count > 0 {
				line = append(line, Point{first.At, all.Min}, Point{first.At, all.Max})
			}
			line, i = append(line, last), end
		}
		for ; i < end; i++ {
			line = append(line, s.point(i))
		}
	}
	if i < s.length {
		line = append(line, s.point(i))
	}
	return line
}
