// Package termview is the widget that paints traffic. It lays out and paints the
// visible rows only, so its cost does not depend on how much is held or arriving.
package termview

import (
	"image"
	"math"
	"serialdeck/core/text/vt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/widget"
)

// content is what a view shows: a Log, a Terminal or a Table. Places are given as columns and rows of the view.
type content interface {
	layout(columns, rows int)
	grid(*Palette) [][]vt.Cell
	// extent returns the shares of the whole that are above the view's top and bottom.
	extent() (top, bottom float64)
	// places returns where on a scroll bar of some height the marks are.
	places(height int) barMarks
	scroll(rows int)
	scrollTo(share float64)
	ScrollToEnd()
}

// text is content in which characters can be selected.
type text interface {
	beginSelection(x, y int)
	extendSelection(x, y int)
	selectWord(x, y int)
	selectLine(y int)
}

// View shows one Log, Terminal or Table at a time. All methods belong to the Fyne thread.
type View struct {
	widget.BaseWidget
	// OnCopy is called when the user asks for the selection.
	OnCopy func()
	// OnClipped is given the whole text of a table's cell that is cut short, at a click on that.
	OnClipped func(whole string)
	// OnMenu is called for a right click, with its place in the window.
	OnMenu func(at fyne.Position)
	// OnMoved is called when the user has scrolled.
	OnMoved func()
	// OnSelected is called when the mouse has finished a selection, and OnPaste for a middle click.
	OnSelected, OnPaste func()
	// OnTextClicked is for a click in a log that selects nothing, with what textAt gives.
	OnTextClicked func(text string, at int, line string)
	// OnFocus is called when the view gets the keyboard.
	OnFocus func()
	// Input, if set, takes what is typed at a log.
	Input Input

	log      *Log
	terminal *Terminal
	table    *Table
	focused  bool
	// insertHeld says that the last key to go down was Insert.
	insertHeld bool
	palette    *Palette
	fontSize   float32
	raster     *canvas.Raster
	painter    painter
	bar        scrollBar

	dragging func(at image.Point)
	// released, if set, is what the button that is down will do.
	released  func()
	wheelRest float32
	clicks    clicks
	selecting bool
	// reported is the last mouse event that a program on the device was told of, while a button is held.
	reported *vt.MouseEvent
}

// Input is the line that goes with a log.
type Input interface {
	fyne.Focusable
	fyne.Shortcutable
}

// New returns an empty view.
func New() *View {
	v := &View{palette: Dark, fontSize: 13, painter: painter{fonts: newFonts()}}
	v.raster = canvas.NewRaster(v.generate)
	v.raster.ScaleMode = canvas.ImageScalePixels
	v.raster.SetMinSize(fyne.NewSize(200, 80))
	v.ExtendBaseWidget(v)
	return v
}

// CreateRenderer implements fyne.Widget.
func (v *View) CreateRenderer() fyne.WidgetRenderer { return WholePixels(v, v.raster) }

// WholePixels renders a widget that is one raster. It keeps the image from being stretched by a fraction,
// which would drop a row of pixels from one line of text.
func WholePixels(owner fyne.Widget, raster *canvas.Raster) fyne.WidgetRenderer {
	return wholePixels{widget.NewSimpleRenderer(raster), owner, raster}
}

type wholePixels struct {
	fyne.WidgetRenderer
	owner  fyne.Widget
	raster *canvas.Raster
}

func (w wholePixels) Layout(size fyne.Size) {
	scale := float32(1)
	if c := fyne.CurrentApp().Driver().CanvasForObject(w.owner); c != nil {
		scale = c.Scale()
	}
	w.raster.Resize(fyne.NewSize(float32(int(size.Width*scale))/scale, float32(int(size.Height*scale))/scale))
}

// Display chooses what is shown and how. The log may be nil, and a terminal is shown in its place.
func (v *View) Display(log *Log, terminal *Terminal, palette *Palette, fontSize float32) {
	v.log, v.terminal = log, terminal
	if palette != v.palette || fontSize != v.fontSize {
		v.palette, v.fontSize = palette, fontSize
		v.raster.Refresh()
	}
	v.Update()
}

// ShowsLog is false while a terminal is shown.
func (v *View) ShowsLog() bool { return v.log != nil && v.terminal == nil }

// shown returns nil while there is nothing to show, or nowhere to show it.
func (v *View) shown() content {
	switch {
	case v.painter.image == nil:
		return nil
	case v.terminal != nil:
		return v.terminal
	case v.log != nil:
		return v.log
	case v.table != nil:
		return v.table
	}
	return nil
}

// shownText must not be called for a table.
func (v *View) shownText() text { return v.shown().(text) }

// SetMinSize is for a view in a dialog.
func (v *View) SetMinSize(size fyne.Size) { v.raster.SetMinSize(size) }

// Selected returns the selected text of whatever is shown.
func (v *View) Selected() (string, error) {
	switch {
	case v.terminal != nil:
		return v.terminal.Selected(), nil
	case v.log != nil:
		return v.log.Selected()
	case v.table != nil:
		return v.table.copied(), nil
	}
	return "", nil
}

// Update repaints if anything visible has changed.
func (v *View) Update() {
	if v.painter.image != nil && v.draw() {
		v.raster.Refresh()
	}
}

// scale is the number of pixels to one of Fyne's units, in steps that rounding does not disturb.
func (v *View) scale(pixelsWide int) float32 {
	return float32(math.Round(float64(pixelsWide)/float64(max(v.Size().Width, 1))*20) / 20)
}

func (v *View) generate(width, height int) image.Image {
	if v.painter.prepare(image.Pt(width, height), v.fontSize*max(v.scale(width), 0.5), v.palette) {
		v.bar = scrollBar{}
		v.draw()
	}
	return v.painter.image
}

func (v *View) draw() (changed bool) {
	var grid [][]vt.Cell
	var bar scrollBar
	if shown := v.shown(); shown != nil {
		if v.terminal != nil {
			v.terminal.focused = v.focused
		}
		shown.layout(v.painter.gridSize())
		grid = shown.grid(v.palette)
		bar.thumb = v.thumbFor(shown.extent())
		bar.barMarks = shown.places(v.painter.track().Dy() - markHeight)
	}
	if !bar.equal(v.bar) {
		v.bar, changed = bar, true
		v.painter.paintScrollBar(bar)
	}
	return v.painter.paint(grid) || changed
}

func (v *View) thumbFor(top, bottom float64) image.Rectangle {
	share := bottom - top
	if share >= 1 {
		return image.Rectangle{}
	}
	track := v.painter.track()
	height := max(int(share*float64(track.Dy())), 3*track.Dx())
	y := int(top / (1 - share) * float64(track.Dy()-height))
	return image.Rect(track.Min.X, y, track.Max.X, y+height)
}

// Text returns the rows as they were last painted.
func (v *View) Text() string {
	rows := make([]string, len(v.painter.painted))
	for i, cells := range v.painter.painted {
		rows[i] = strings.TrimRight(vt.Text(cells), " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}
