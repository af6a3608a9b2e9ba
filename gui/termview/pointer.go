package termview

import (
	"image"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

func (v *View) ready() bool { return v.log != nil && v.painter.image != nil }

func (v *View) pixelAt(p fyne.Position) image.Point {
	scale := v.scale(v.painter.image.Rect.Dx())
	return image.Pt(int(p.X*scale), int(p.Y*scale))
}

// cellAt returns the nearest boundary between columns, and the row.
func (v *View) cellAt(p image.Point) (x, y int) {
	cell, margin := v.painter.fonts.cell, v.painter.margin
	return (p.X - margin + cell.X/2) / cell.X, int(math.Floor(float64(p.Y-margin) / float64(cell.Y)))
}

func (v *View) moved() {
	v.Update()
	if v.OnMoved != nil {
		v.OnMoved()
	}
}

// Cursor implements desktop.Cursorable.
func (v *View) Cursor() desktop.Cursor { return desktop.TextCursor }

// MouseDown starts a selection, or takes hold of the scroll bar.
func (v *View) MouseDown(e *desktop.MouseEvent) {
	if e.Button != desktop.MouseButtonPrimary || !v.ready() {
		return
	}
	if c := fyne.CurrentApp().Driver().CanvasForObject(v); c != nil {
		c.Focus(v)
	}
	at := v.pixelAt(e.Position)
	if t := v.terminal; !v.ShowsLog() {
		t.anchor = t.cell(v.cellAt(at))
		v.dragging = func(at image.Point) {
			t.caret = t.cell(v.cellAt(at))
			v.Update()
		}
	} else if at.In(v.painter.track()) && !v.thumb.Empty() {
		v.dragging = v.dragThumb
	} else {
		v.dragging = v.dragSelection
		if e.Modifier&fyne.KeyModifierShift == 0 {
			v.log.anchor = v.log.pointAt(v.cellAt(at))
		}
	}
	v.dragging(at)
}

// MouseUp implements desktop.Mouseable.
func (v *View) MouseUp(*desktop.MouseEvent) { v.dragging = nil }

// Dragged implements fyne.Draggable.
func (v *View) Dragged(e *fyne.DragEvent) {
	if v.dragging != nil && v.ready() {
		v.dragging(v.pixelAt(e.Position))
	}
}

// DragEnd implements fyne.Draggable.
func (v *View) DragEnd() { v.dragging = nil }

func (v *View) dragThumb(at image.Point) {
	travel := max(v.painter.track().Dy()-v.thumb.Dy(), 1)
	top, bottom := v.log.extent()
	if share := float64(at.Y-v.thumb.Dy()/2) / float64(travel); share >= 1 {
		v.log.ScrollToEnd()
	} else {
		v.log.scrollTo(share * (1 - (bottom - top)))
	}
	v.moved()
}

func (v *View) dragSelection(at image.Point) {
	x, y := v.cellAt(at)
	if y < 0 {
		v.log.scroll(y)
	} else if y >= v.log.rows {
		v.log.scroll(y - v.log.rows + 1)
	}
	v.log.caret = v.log.pointAt(x, y)
	if v.log.caret != v.log.anchor {
		v.log.detached = true // Text must not move under the mouse.
	}
	v.moved()
}

// DoubleTapped selects a word.
func (v *View) DoubleTapped(e *fyne.PointEvent) {
	if v.ready() && v.ShowsLog() {
		v.log.selectWord(v.cellAt(v.pixelAt(e.Position)))
		v.Update()
	}
}

// TappedSecondary implements fyne.SecondaryTappable.
func (v *View) TappedSecondary(e *fyne.PointEvent) {
	if v.OnMenu != nil && v.ready() {
		v.OnMenu(e.AbsolutePosition)
	}
}

// Scrolled implements fyne.Scrollable.
func (v *View) Scrolled(e *fyne.ScrollEvent) {
	const unitsPerRow = 8 // A wheel notch is about 25 units, and a touchpad sends fractions.
	v.wheelRest -= e.Scrolled.DY / unitsPerRow
	if rows := int(v.wheelRest); rows != 0 && v.ready() {
		if v.wheelRest -= float32(rows); !v.ShowsLog() {
			if v.terminal.shown.Alternate { // A full-screen program has no scrollback.
				return
			}
			v.log.layout(v.painter.gridSize())
			v.log.ScrollToEnd()
		}
		v.log.scroll(rows)
		v.moved()
	}
}
