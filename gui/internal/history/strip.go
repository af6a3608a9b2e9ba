package history

import (
	"image"
	"image/color"
	"math"
	"serialdeck/core/analyse/recorder"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// The ANSI colours of the marks.
const crashInk, bootInk, bookmarkInk = 1, 2, 4

// strip shows a port's whole span of time: its traffic, boots, crashes and bookmarks, and what is in view.
type strip struct {
	widget.BaseWidget
	scope  *kit.Scope
	raster *canvas.Raster
	canvas termview.Canvas
	// drawn is what the raster shows.
	drawn drawnStrip
	// area is where time runs, in pixels, and scale the pixels to one of Fyne's units.
	area  image.Rectangle
	scale float32
}

type drawnStrip struct {
	*survey
	inView  time.Time
	palette *termview.Palette
}

// Bar returns the strip with its button. It is shown for a view that can travel, once the port has a history.
func Bar(s *kit.Scope) fyne.CanvasObject {
	if s.Travel == nil {
		return &fyne.Container{Hidden: true}
	}
	const restFactor = 100
	b := &strip{scope: s, scale: 1}
	b.raster = canvas.NewRaster(b.generate)
	b.raster.ScaleMode = canvas.ImageScalePixels
	b.raster.SetMinSize(fyne.NewSize(120, 30))
	b.ExtendBaseWidget(b)
	bar := kit.Stretch(nil, b, kit.QuietButton(kit.Tr("Go to…"), theme.HistoryIcon(), func() { AskTime(s) }))
	bar.Hidden = true
	s.Travel.OnMoved = b.update
	s.Mirror(func() {
		status := recorder.StatusOf(s.Port.Port)
		if hasHistory := status.HasDevice && (status.Size > 0 || s.Values().KeepHistory); hasHistory && bar.Hidden {
			kit.SetVisible(bar, true)
			followSurvey(s, restFactor, b.update)
		}
		b.update()
	})
	return bar
}

func (b *strip) update() {
	next := drawnStrip{surveyOf(b.scope.Port), b.scope.Travel.Time().Truncate(time.Second), b.scope.Palette()}
	if next != b.drawn {
		b.drawn = next
		b.raster.Refresh()
	}
}

// CreateRenderer implements fyne.Widget.
func (b *strip) CreateRenderer() fyne.WidgetRenderer { return termview.WholePixels(b, b.raster) }

func (b *strip) generate(width, height int) image.Image {
	const fontSize = 10
	b.scale = max(float32(math.Round(float64(width)/float64(max(b.Size().Width, 1))*20)/20), 0.5)
	palette := b.scope.Palette()
	drawn := b.canvas.Begin(image.Pt(width, height), fontSize*b.scale, palette)
	cell, s := b.canvas.Cell(), b.drawn.survey
	b.area = image.Rect(cell.X, 1, width-cell.X, height-cell.Y)
	if s == nil || s.first.IsZero() || b.area.Empty() {
		return drawn
	}
	b.drawTraffic(s, palette.Thumb)
	unit := max(int(b.scale+0.5), 1)
	for _, m := range s.starts { // A thin line.
		b.fillAt(m.at, image.Rect(0, b.area.Min.Y, unit, b.area.Max.Y), palette.ANSI[bootInk])
	}
	for _, m := range s.bookmarks { // A diamond at the bottom.
		for i := range 3 * unit {
			y, reach := b.area.Max.Y-3*unit, 3*unit-i
			b.fillAt(m.at, image.Rect(-reach+1, y-i, reach, y+i+1), palette.ANSI[bookmarkInk])
		}
	}
	for _, m := range s.crashes { // A triangle at the top.
		for y := range 7 * unit {
			reach := 4*unit - y/2
			b.fillAt(m.at, image.Rect(-reach+1, b.area.Min.Y+y, reach, b.area.Min.Y+y+1), palette.ANSI[crashInk])
		}
	}
	b.drawLabels(s, palette)
	return drawn
}

func (b *strip) x(at time.Time) int {
	return b.area.Min.X + int(b.drawn.shareOf(at)*float64(b.area.Dx()-1))
}

// fillAt paints a rectangle whose x counts from a time.
func (b *strip) fillAt(at time.Time, r image.Rectangle, with color.RGBA) {
	b.canvas.Fill(r.Add(image.Pt(b.x(at), 0)), with)
}

// drawTraffic uses the square root, so that a trickle shows beside a flood.
func (b *strip) drawTraffic(s *survey, with color.RGBA) {
	most := float64(max(slices.Max(s.traffic[:]), 1))
	b.canvas.Fill(image.Rect(b.area.Min.X, b.area.Max.Y-1, b.area.Max.X, b.area.Max.Y), with)
	for slot, bytes := range s.traffic {
		if bytes > 0 {
			height := max(int(math.Sqrt(float64(bytes)/most)*float64(b.area.Dy())), 3)
			left, right := b.area.Min.X+slot*b.area.Dx()/slots, b.area.Min.X+(slot+1)*b.area.Dx()/slots
			b.canvas.Fill(image.Rect(left, b.area.Max.Y-height, max(right, left+1), b.area.Max.Y), with)
		}
	}
}

func (b *strip) drawLabels(s *survey, palette *termview.Palette) {
	cell, y := b.canvas.Cell(), b.area.Max.Y
	last := kit.ShortTime(s.last)
	b.canvas.Text(image.Pt(b.area.Min.X, y), kit.ShortTime(s.first), termview.Faint)
	b.canvas.Text(image.Pt(b.area.Max.X-len(last)*cell.X, y), last, termview.Faint)
	if at := b.drawn.inView; !at.IsZero() {
		label := " " + kit.ShortTime(at) + " "
		left := min(max(b.x(at)-len(label)*cell.X/2, 0), b.area.Max.X-(len(label)-1)*cell.X)
		b.fillAt(at, image.Rect(-1, 0, 1, y), palette.Text)
		b.canvas.Text(image.Pt(left, y), label, termview.Reversed)
	}
}

// Tapped implements fyne.Tappable. A click beside a mark goes to that mark.
func (b *strip) Tapped(e *fyne.PointEvent) {
	const reach = 5
	s, x := b.drawn.survey, int(e.Position.X*b.scale)
	if s == nil {
		return
	}
	distance := func(m mark) int { return max(b.x(m.at)-x, x-b.x(m.at)) }
	for _, marks := range [][]mark{s.crashes, s.bookmarks, s.starts} {
		if len(marks) == 0 {
			continue
		}
		if nearest := slices.MinFunc(marks,
			func(p, q mark) int { return distance(p) - distance(q) }); distance(nearest) <= reach {
			b.goTo(nearest.offset)
			return
		}
	}
	b.goToPlace(x)
}

// Dragged implements fyne.Draggable.
func (b *strip) Dragged(e *fyne.DragEvent) {
	if b.drawn.survey != nil {
		b.goToPlace(int(e.Position.X * b.scale))
	}
}

// DragEnd implements fyne.Draggable.
func (b *strip) DragEnd() {}

func (b *strip) goToPlace(x int) {
	share := min(max(float64(x-b.area.Min.X)/float64(max(b.area.Dx()-1, 1)), 0), 1)
	b.goTo(b.scope.Port.Past().OffsetAtTime(b.drawn.timeAt(share)))
}

func (b *strip) goTo(offset int64) {
	b.scope.OnFocus()
	b.scope.Travel.GoTo(offset)
	b.scope.Refresh()
}
