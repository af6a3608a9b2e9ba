package series

import "slices"

// isExact is false for a point of a part that has been thinned.
func (s *Series) isExact(i int) bool {
	if i < s.earlierLength() {
		return s.earlier.isExact(i)
	}
	return s.chunks[(i-s.earlierLength())/chunkSize].others == nil
}

// Pair is the values of two series at one time. NaN breaks the line.
type Pair struct{ X, Y float64 }

// Against returns the newest values between two times, each with the value that x had then.
// It stops at a thinned part, whose points do not belong together.
func (s *Series) Against(x *Series, from, to int64, most int) (pairs []Pair) {
	for i, first := s.index(to+1)-1, s.index(from); i >= first && len(pairs) < most && s.isExact(i); i-- {
		p := s.point(i)
		partner := x.index(p.At+1) - 1
		if partner < 0 || !x.isExact(partner) {
			break
		}
		pairs = append(pairs, Pair{x.point(partner).Value, p.Value})
	}
	slices.Reverse(pairs)
	return pairs
}

// EdgeAfter returns the time of the first point after a time at which the values cross a level.
func (s *Series) EdgeAfter(after int64, level float64, isFalling bool) (at int64, found bool) {
	for i := max(s.index(after+1), 1); i < s.length; i++ {
		before, p := s.point(i-1).Value, s.point(i)
		if isFalling && before > level && p.Value <= level || !isFalling && before < level && p.Value >= level {
			return p.At, true
		}
	}
	return 0, false
}
