package termview

import (
	"image"
	"math"
	"serialdeck/core/text/vt"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/charmbracelet/x/ansi"
)

// clicks counts the clicks in a row at one place. Fyne reports a double click late, and a triple one not at all.
type clicks struct {
	count int
	at    image.Point
	last  time.Time
}

func (c *clicks) add(at image.Point) int {
	const within, slack = 400 * time.Millisecond, 4
	if time.Since(c.last) > within || !at.In(image.Rectangle{c.at, c.at}.Inset(-slack)) {
		c.count = 0
	}
	c.count, c.at, c.last = c.count%3+1, at, time.Now()
	return c.count
}

func (v *View) pixelAt(p fyne.Position) image.Point {
	scale := v.scale(v.painter.image.Rect.Dx())
	return image.Pt(int(p.X*scale), int(p.Y*scale))
}

// cellAt returns the nearest boundary between columns, and the row.
func (v *View) cellAt(p image.Point) (x, y int) {
	cell, margin := v.painter.fonts.cell, v.painter.margin
	return (p.X - margin + cell.X/2) / cell.X, int(math.Floor(float64(p.Y-margin) / float64(cell.Y)))
}

// characterAt returns the cell that holds a pixel.
func (v *View) characterAt(p image.Point) (x, y int) {
	return v.cellAt(p.Sub(image.Pt(v.painter.fonts.cell.X/2, 0)))
}

func (v *View) moved() {
	v.Update()
	call(v.OnMoved)
}

// Cursor implements desktop.Cursorable.
func (v *View) Cursor() desktop.Cursor {
	if v.table != nil {
		return desktop.DefaultCursor
	}
	return desktop.TextCursor
}

// reportsMouse reports whether a program on the device gets the mouse. Shift keeps it for selecting.
func (v *View) reportsMouse() bool {
	return v.terminal != nil && v.terminal.wantsMouse() && heldModifiers()&fyne.KeyModifierShift == 0
}

var mouseButtons = map[desktop.MouseButton]ansi.MouseButton{
	desktop.MouseButtonPrimary: ansi.MouseLeft, desktop.MouseButtonTertiary: ansi.MouseMiddle,
	desktop.MouseButtonSecondary: ansi.MouseRight,
}

// MouseDown starts a selection, takes hold of the scroll bar, or pastes.
func (v *View) MouseDown(e *desktop.MouseEvent) {
	if v.shown() == nil {
		return
	}
	hadFocus := v.focused
	if c := fyne.CurrentApp().Driver().CanvasForObject(v); c != nil {
		c.Focus(v)
	}
	at := v.pixelAt(e.Position)
	onBar := at.In(v.painter.track()) && !v.bar.thumb.Empty()
	switch {
	case v.reportsMouse() && !onBar:
		if hadFocus { // The click that chooses the pane is not for the device.
			v.reportPress(mouseButtons[e.Button], at)
		}
	case v.table != nil && !onBar:
		v.pressTable(e, at)
	case e.Button == desktop.MouseButtonTertiary:
		call(v.OnPaste)
	case e.Button != desktop.MouseButtonPrimary:
	case onBar:
		v.dragging = v.dragThumb
		v.dragThumb(at)
	default:
		v.startSelection(at, e.Modifier&fyne.KeyModifierShift != 0 && v.terminal == nil)
	}
}

func (v *View) startSelection(at image.Point, extend bool) {
	v.selecting = true
	switch x, y := v.characterAt(at); v.clicks.add(at) {
	case 2:
		v.shownText().selectWord(x, y)
	case 3:
		v.shownText().selectLine(y)
	default:
		if !extend {
			v.shownText().beginSelection(v.cellAt(at))
		}
		v.dragging = v.dragSelection
		v.dragSelection(at)
		v.awaitClick(x, y)
	}
	v.moved()
}

// awaitClick reports the text under a cell if the button is let go with nothing selected.
func (v *View) awaitClick(x, y int) {
	log, isLog := v.shownText().(*Log)
	if !isLog || v.OnTextClicked == nil {
		return
	}
	text, at, line := log.textAt(x, y)
	v.released = func() {
		if log.anchor == log.caret {
			v.OnTextClicked(text, at, line)
		}
	}
}

func (v *View) reportPress(button ansi.MouseButton, at image.Point) {
	x, y := v.characterAt(at)
	v.reported = &vt.MouseEvent{Button: button, X: x, Y: y}
	v.terminal.report(*v.reported)
	v.dragging = func(at image.Point) {
		if x, y := v.characterAt(at); x != v.reported.X || y != v.reported.Y {
			v.reported = &vt.MouseEvent{Button: button, X: x, Y: y, Dragged: true}
			v.terminal.report(*v.reported)
		}
	}
}

// MouseUp implements desktop.Mouseable.
func (v *View) MouseUp(*desktop.MouseEvent) { v.DragEnd() }

// Dragged implements fyne.Draggable.
func (v *View) Dragged(e *fyne.DragEvent) {
	if v.dragging != nil && v.shown() != nil {
		v.dragging(v.pixelAt(e.Position))
	}
}

// DragEnd implements fyne.Draggable.
func (v *View) DragEnd() {
	if last := v.reported; last != nil && v.terminal != nil {
		v.terminal.report(vt.MouseEvent{Button: last.Button, X: last.X, Y: last.Y, Release: true})
	}
	if v.selecting {
		call(v.OnSelected)
	}
	released := v.released
	v.dragging, v.released, v.reported, v.selecting = nil, nil, nil, false
	if released != nil {
		fyne.Do(released) // Fyne ends a click by taking the keyboard from all others, a dialog that has just opened too.
	}
}

func (v *View) dragThumb(at image.Point) {
	thumb := v.bar.thumb.Dy()
	top, bottom := v.shown().extent()
	share := float64(at.Y-thumb/2) / float64(max(v.painter.track().Dy()-thumb, 1))
	if share >= 1 {
		v.shown().ScrollToEnd()
	} else {
		v.shown().scrollTo(share * (1 - (bottom - top)))
	}
	v.moved()
}

func (v *View) dragSelection(at image.Point) {
	x, y := v.cellAt(at)
	if _, rows := v.painter.gridSize(); y >= rows {
		v.shown().scroll(y - rows + 1)
	} else if y < 0 {
		v.shown().scroll(y)
	}
	v.shownText().extendSelection(x, y)
	v.moved()
}

// DoubleTapped selects a word, unless MouseDown has seen these clicks already.
func (v *View) DoubleTapped(e *fyne.PointEvent) {
	if v.shown() != nil && v.table == nil && time.Since(v.clicks.last) > time.Second && !v.reportsMouse() {
		v.shownText().selectWord(v.characterAt(v.pixelAt(e.Position)))
		v.Update()
	}
}

// TappedSecondary implements fyne.SecondaryTappable.
func (v *View) TappedSecondary(e *fyne.PointEvent) {
	if v.OnMenu != nil && v.shown() != nil && !v.reportsMouse() {
		v.OnMenu(e.AbsolutePosition)
	}
}

// Scrolled implements fyne.Scrollable.
func (v *View) Scrolled(e *fyne.ScrollEvent) {
	const unitsPerRow = 8 // A wheel notch is about 25 units, and a touchpad sends fractions.
	v.wheelRest -= e.Scrolled.DY / unitsPerRow
	rows := int(v.wheelRest)
	if rows == 0 || v.shown() == nil {
		return
	}
	v.wheelRest -= float32(rows)
	if !v.reportsMouse() {
		v.shown().scroll(rows)
		v.moved()
		return
	}
	wheel := vt.MouseEvent{Button: ansi.MouseWheelDown}
	if rows < 0 {
		wheel.Button = ansi.MouseWheelUp
	}
	wheel.X, wheel.Y = v.characterAt(v.pixelAt(e.Position))
	v.terminal.report(wheel)
}
