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

func (s stroke) polyline(points []series.Point, x func(int64) float64, y func(float64) float64) {
	s.path(len(points), func(i int) spot { return spot{x(points[i].At), y(points[i].Value)} })
}

// path breaks at NaN. It marks each point where they are far apart, and any that stands alone.
func (s stroke) path(count int, spotAt func(int) spot) {
	const sparse, farOutside = 12, 1e9
	marksAll := count*sparse*s.thickness < s.box.Dx()
	within := func(i int) spot {
		if i >= count {
			return spot{math.NaN(), math.NaN()}
		}
		p := spotAt(i)
		return spot{min(max(p.x, -farOutside), farOutside), min(max(p.y, -farOutside), farOutside)}
	}
	last, here := within(count), within(0)
	for i := range count {
		next := within(i + 1)
		if last.exists() && here.exists() {
			s.line(last, here)
		}
		isMarked := here.exists() && (marksAll || !last.exists() && !next.exists())
		if at := image.Pt(int(here.x), int(here.y)); isMarked && at.In(s.box) {
			s.square(at.Sub(image.Pt(s.thickness, s.thickness)), 3*s.thickness)
		}
		last, here = here, next
	}
}

func (p spot) exists() bool { return !math.IsNaN(p.x + p.y) }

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
