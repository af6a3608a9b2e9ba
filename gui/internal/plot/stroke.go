package plot

import (
	"image"
	"image/color"
	"math"
	"serialdeck/core/analyse/series"
)

// stroke draws in one colour, and never outside its box.
type stroke struct {
	image     *image.RGBA
	box       image.Rectangle
	color     color.RGBA
	thickness int
}

type spot struct{ x, y float64 }

// polyline breaks at NaN. It marks each point where they are far apart, and any that stands alone.
func (s stroke) polyline(points []series.Point, x func(int64) float64, y func(float64) float64) {
	const sparse = 12
	marksAll := len(points)*sparse*s.thickness < s.box.Dx()
	exists := func(i int) bool { return i >= 0 && i < len(points) && !math.IsNaN(points[i].Value) }
	var last spot
	for i, p := range points {
		if !exists(i) {
			continue
		}
		const farOutside = 1e9
		here := spot{x(p.At), min(max(y(p.Value), -farOutside), farOutside)}
		if exists(i - 1) {
			s.line(last, here)
		}
		if at := image.Pt(int(here.x), int(here.y)); at.In(s.box) && (marksAll || !exists(i-1) && !exists(i+1)) {
			s.square(at.Sub(image.Pt(s.thickness, s.thickness)), 3*s.thickness)
		}
		last = here
	}
}

func (s stroke) line(from, to spot) {
	enter, leave := 0.0, 1.0
	clip := func(start, end float64, low, high int) {
		if start == end && (start < float64(low) || start >= float64(high)) {
			leave = -1
		} else if start != end {
			a, b := (float64(low)-start)/(end-start), (float64(high)-0.5-start)/(end-start)
			enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
		}
	}
	clip(from.x, to.x, s.box.Min.X, s.box.Max.X)
	clip(from.y, to.y, s.box.Min.Y, s.box.Max.Y)
	if enter > leave {
		return
	}
	at := func(share float64) image.Point {
		return image.Pt(int(from.x+(to.x-from.x)*share), int(from.y+(to.y-from.y)*share))
	}
	start, end := at(enter), at(leave)
	delta := end.Sub(start)
	steps := max(delta.X, -delta.X, delta.Y, -delta.Y, 1)
	x, y := float64(start.X)+0.5, float64(start.Y)+0.5
	stepX, stepY := float64(delta.X)/float64(steps), float64(delta.Y)/float64(steps)
	for range steps + 1 {
		s.square(image.Pt(int(x), int(y)), s.thickness)
		x, y = x+stepX, y+stepY
	}
}

func (s stroke) square(at image.Point, size int) {
	for y := range size {
		for x := range size {
			s.image.SetRGBA(at.X+x, at.Y+y, s.color)
		}
	}
}
