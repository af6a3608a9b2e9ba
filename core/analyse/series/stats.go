package series

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Statistic describes the values with one name.
type Statistic struct {
	Name string
	Summary

	first time.Time
	// The means of the seconds since first and of the values, the former's squared deviations, and their products'.
	meanTime, meanValue, timeSpread, jointSpread float64
}

// Slope is the change a second of the straight line that fits best. It is NaN if all values came at one time.
func (s *Statistic) Slope() float64 {
	if s.timeSpread == 0 {
		return math.NaN()
	}
	return s.jointSpread / s.timeSpread
}

// Statistics gathers any number of values in constant memory. The zero value is ready.
type Statistics struct {
	byName map[string]*Statistic
	all    []*Statistic
	// Unnamed counts the values that had a new name after MaxSeries others.
	Unnamed int
}

// Add leaves out what is no finite number.
func (s *Statistics) Add(at time.Time, name string, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	one := s.byName[name]
	if one == nil && len(s.all) == MaxSeries && !s.dropOneOff() {
		s.Unnamed++
		return
	}
	if s.byName == nil {
		s.byName = map[string]*Statistic{}
	}
	if one == nil {
		one = &Statistic{Name: strings.Clone(name), first: at}
		s.all, s.byName[one.Name] = append(s.all, one), one
	}
	one.add(value)
	seconds := at.Sub(one.first).Seconds()
	deviation := seconds - one.meanTime
	one.meanTime += deviation / float64(one.Count)
	one.meanValue += (value - one.meanValue) / float64(one.Count)
	one.timeSpread += deviation * (seconds - one.meanTime)
	one.jointSpread += deviation * (value - one.meanValue)
}

// dropOneOff makes room by a name that has had only one value, and reports whether there was one.
func (s *Statistics) dropOneOff() bool {
	i := slices.IndexFunc(s.all, func(one *Statistic) bool { return one.Count == 1 })
	if i >= 0 {
		delete(s.byName, s.all[i].Name)
		s.all, s.Unnamed = slices.Delete(s.all, i, i+1), s.Unnamed+1
	}
	return i >= 0
}

// All has those with the most values first.
func (s *Statistics) All() []*Statistic {
	return slices.SortedStableFunc(slices.Values(s.all), func(a, b *Statistic) int { return b.Count - a.Count })
}
