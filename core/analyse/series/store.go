package series

import (
	"cmp"
	"math"
	"serialdeck/core/protocol/frame"
	"slices"
	"strings"
	"time"
)

const (
	// MaxSeries bounds a store. A new name takes the place of the one that has been quiet longest.
	MaxSeries = 256
	// MaxPoints bounds all series together. The oldest points go first.
	MaxPoints = 12 << 20
)

// Store holds the series of one source. The zero value is ready. It is not safe for concurrent use.
type Store struct {
	all    []*Series
	byName map[string]*Series
	points int
	// rows counts the calls of Add, and last is the time of the latest.
	rows, last int64
}

// Add records the values of one line or frame. Those that arrived in one read are a microsecond apart.
func (s *Store) Add(at time.Time, values []frame.Value) {
	if len(values) == 0 {
		return
	}
	s.rows++
	s.last = max(at.UnixNano(), s.last+int64(time.Microsecond))
	for _, value := range values {
		if value.IsText() {
			continue
		}
		series := s.named(value.Name)
		s.points -= series.length
		series.add(s.last, value.Number)
		s.points += series.length
		series.lastRow = s.rows
	}
	for s.points > MaxPoints {
		s.dropOldest()
	}
}

func (s *Store) named(name string) *Series {
	if series := s.byName[name]; series != nil {
		return series
	}
	if s.byName == nil {
		s.byName = map[string]*Series{}
	}
	if len(s.all) == MaxSeries {
		oneOffsFirst := func(a, b *Series) int {
			return cmp.Or(cmp.Compare(min(a.length, 2), min(b.length, 2)), cmp.Compare(a.lastRow, b.lastRow))
		}
		quiet := slices.MinFunc(s.all, oneOffsFirst)
		s.all, s.points = slices.DeleteFunc(s.all, func(other *Series) bool { return other == quiet }), s.points-quiet.length
		delete(s.byName, quiet.Name)
	}
	series := &Series{Name: strings.Clone(name)}
	s.all, s.byName[series.Name] = append(s.all, series), series
	return series
}

func (s *Store) dropOldest() {
	var oldest *Series
	for _, series := range s.all {
		if len(series.chunks) > 1 && (oldest == nil || series.point(chunkSize).At < oldest.point(chunkSize).At) {
			oldest = series
		}
	}
	oldest.chunks = slices.Clone(oldest.chunks[1:])
	oldest.length -= chunkSize
	s.points -= chunkSize
}

// Snapshot returns the series as they are now, in the order that they appeared. They can be read while the store grows.
func (s *Store) Snapshot() []*Series {
	all := make([]*Series, len(s.all))
	for i, series := range s.all {
		frozen, growing := *series, *series.chunks[len(series.chunks)-1]
		growing.blocks = slices.Clone(growing.blocks)
		frozen.chunks = append(slices.Clip(series.chunks[:len(series.chunks)-1]), &growing)
		all[i] = &frozen
	}
	return all
}

// Active returns up to so many series that keep getting values, so that a boot banner's numbers make way for a
// sensor's.
func Active(all []*Series, most int) []*Series {
	const recentRows = 200
	newest := int64(0)
	for _, s := range all {
		newest = max(newest, s.lastRow)
	}
	active := slices.DeleteFunc(slices.Clone(all), func(s *Series) bool {
		return s.length < 2 || newest-s.lastRow > max(recentRows, newest/2)
	})
	if len(active) == 0 {
		active = slices.Clone(all)
	}
	slices.SortStableFunc(active, func(a, b *Series) int { return magnitude(b.length) - magnitude(a.length) })
	return active[:min(len(active), most)]
}

// magnitude is coarse, so that series that come together keep their order.
func magnitude(n int) int { return math.Ilogb(float64(n)) / 2 }

// Span returns the times of the first and the last point of some series.
func Span(all []*Series) (from, to int64) {
	for i, s := range all {
		first, last := s.point(0).At, s.point(s.length-1).At
		if i == 0 {
			from, to = first, last
		}
		from, to = min(from, first), max(to, last)
	}
	return from, to
}
