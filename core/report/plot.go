package report

import (
	"fmt"
	"serialdeck/core/analyse/series"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// A plot's own coordinates run from 0 to these.
	plotColumns, plotHeight = 300, 100
	mostPlots               = 240
	// muchLater is how many of its usual steps a curve may leave out, and still be one line.
	muchLater = 5
)

// plot is a value over the section's time.
type plot struct {
	Title, Unit, Min, Mean, Max string
	// Path is for SVG. It goes through each column's lowest and highest value.
	Path string
}

// bar is a part of the section's time, in a plot's coordinates.
type bar struct{ X, Width float64 }

func (s *section) barFor(from, to time.Time) bar {
	const thinnest = 0.8
	place := func(at time.Time) float64 {
		return min(max(float64(at.Sub(s.From))/float64(max(s.To.Sub(s.From), 1)), 0), 1) * plotColumns
	}
	return bar{min(place(from), plotColumns-thinnest), max(place(to)-place(from), thinnest)}
}

// figure keeps six digits.
func figure(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	return modbus.Rounded(x)
}

// addPlot leaves out a value that has never changed.
func (s *section) addPlot(title, unit string, curve series.Curve) {
	if curve.Count == 0 || curve.Min == curve.Max {
		return
	}
	if len(s.Plots) == mostPlots {
		if caution := fmt.Sprintf("Only the first %d values are plotted.", mostPlots); !slices.Contains(s.Cautions, caution) {
			s.caution("%s", caution)
		}
		return
	}
	s.Plots = append(s.Plots, plot{
		title, unit, modbus.Rounded(curve.Min), figure(curve.Mean()), modbus.Rounded(curve.Max), pathOf(curve),
	})
}

func pathOf(curve series.Curve) string {
	var filled, steps []int
	for x, column := range curve.Columns {
		if column.Count > 0 && filled != nil {
			steps = append(steps, x-filled[len(filled)-1])
		}
		if column.Count > 0 {
			filled = append(filled, x)
		}
	}
	longestStep := 1
	if slices.Sort(steps); steps != nil && curve.Count < 2*len(filled) { // The values are fewer than the columns.
		longestStep = muchLater * steps[len(steps)/2]
	}
	height := func(value float64) float64 { return (curve.Max - value) / (curve.Max - curve.Min) * plotHeight }
	var path strings.Builder
	for i, x := range filled {
		move, column := "L", curve.Columns[x]
		if i == 0 || x-filled[i-1] > longestStep+1 {
			move = "M"
		}
		fmt.Fprintf(&path, "%s%d %.0fV%.0f", move, x, height(column.Min), height(column.Max))
	}
	return path.String()
}
