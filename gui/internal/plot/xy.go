package plot

import (
	"image"
	"math"
	"serialdeck/core/analyse/series"
	"serialdeck/gui/termview"
)

// mostPairs is how many of the newest points of a series an XY plot draws.
const mostPairs = 20_000

// drawXY draws each series against the one that takes the place of time. They share the upright axis.
func (d *drawing) drawXY() {
	cell, box := d.Cell(), d.area
	label := box.Min.Add(image.Pt(cell.X/2, 1))
	box.Min.Y += cell.Y
	curves := make([][]series.Pair, len(d.series))
	var xs, ys series.Summary
	for i, s := range d.series {
		if s != d.across {
			curves[i] = s.Against(d.across, d.from, d.to, mostPairs)
			label = d.Text(label, s.Name+"  ", styleOf(i))
		}
		for _, p := range curves[i] {
			if !math.IsNaN(p.X + p.Y) {
				xs.Merge(series.Summary{Min: p.X, Max: p.X, Count: 1})
				ys.Merge(series.Summary{Min: p.Y, Max: p.Y, Count: 1})
			}
		}
	}
	d.Text(label, "→ "+d.across.Name, termview.Faint)
	left, right := d.fixedOr(d.across.Name, xs)
	low, high := d.fixedOr("", ys)
	x := func(value float64) float64 {
		return float64(box.Min.X) + shareOf(value, left, right)*float64(box.Dx()-1)
	}
	y := func(value float64) float64 {
		return float64(box.Max.Y-1) - shareOf(value, low, high)*float64(box.Dy()-1)
	}
	d.valueAxis(box, low, high, y)
	d.acrossAxis(box, left, right, x)
	for i, curve := range curves {
		pen := stroke{d.image, box, d.palette.ANSI[inks[i%len(inks)]], max(cell.Y/16, 1)}
		pen.path(len(curve), func(n int) spot { return spot{x(curve[n].X), y(curve[n].Y)} })
	}
}

func shareOf(value, low, high float64) float64 { return (value/2 - low/2) / (high/2 - low/2) }

func (d *drawing) fixedOr(axis string, seen series.Summary) (low, high float64) {
	if fixed := d.ranges[axis]; fixed[0] < fixed[1] {
		return fixed[0], fixed[1]
	}
	return widened(seen.Min, seen.Max)
}

func (d *drawing) acrossAxis(box image.Rectangle, left, right float64, x func(float64) float64) {
	cell := d.Cell()
	step := roundStep((right/2 - left/2) / float64(box.Dx()) * float64(2*axisWidth*cell.X))
	for n := range box.Dx() / cell.X {
		value := (math.Ceil(left/step) + float64(n)) * step
		if value > right {
			return
		}
		at, text := int(x(value)), axisLabel(value)
		d.gridLine(image.Rect(at, box.Min.Y, at+1, box.Max.Y))
		if half := len(text) * cell.X / 2; at+half <= d.image.Rect.Max.X {
			d.Text(image.Pt(at-half, box.Max.Y+cell.Y/8), text, termview.Faint)
		}
	}
}
