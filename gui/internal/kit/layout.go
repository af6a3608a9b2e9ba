package kit

import (
	"image/color"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// AtLeast gives o a minimum width.
func AtLeast(width float32, o fyne.CanvasObject) *fyne.Container {
	strut := canvas.NewRectangle(color.Transparent)
	strut.SetMinSize(fyne.NewSize(width, 0))
	return container.NewStack(strut, o)
}

// Stretch lays out a row in which middle takes the spare width. The ends may be nil.
func Stretch(left, middle, right fyne.CanvasObject) *fyne.Container {
	inTabOrder := slices.DeleteFunc([]fyne.CanvasObject{left, middle, right},
		func(o fyne.CanvasObject) bool { return o == nil })
	return container.New(layout.NewBorderLayout(nil, nil, left, right), inTabOrder...)
}

// OneRow shows whichever of its objects is visible, and is always as high as the highest.
func OneRow(objects ...fyne.CanvasObject) *fyne.Container { return container.New(oneRow{}, objects...) }

type oneRow struct{}

func (oneRow) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	for _, o := range objects {
		o.Resize(size)
	}
}

func (oneRow) MinSize(objects []fyne.CanvasObject) (size fyne.Size) {
	for _, o := range objects {
		size = size.Max(o.MinSize())
	}
	return size
}

// Row is a label's text and a widget.
type Row struct {
	Label  string
	Widget fyne.CanvasObject
}

// Labelled returns a form's row.
func Labelled(label string, control fyne.CanvasObject) Row { return Row{label, control} }

// Form lays out rows.
func Form(rows ...Row) *fyne.Container {
	box := container.New(layout.NewFormLayout())
	for _, row := range rows {
		box.Objects = append(box.Objects, widget.NewLabel(row.Label), row.Widget)
	}
	return box
}

// Heading returns bold text.
func Heading(text string) *widget.Label {
	return widget.NewLabelWithStyle(text, fyne.TextAlignLeading, fyne.TextStyle{Bold: true})
}

// Paragraph returns text that wraps.
func Paragraph(text string) *widget.Label {
	label := widget.NewLabel(text)
	label.Wrapping = fyne.TextWrapWord
	return label
}

// Clipped returns text that is cut where the room ends.
func Clipped(text string) *widget.Label {
	label := widget.NewLabel(text)
	label.Truncation = fyne.TextTruncateEllipsis
	return label
}

// Surface is a rectangle in a colour of the theme, which it follows.
type Surface struct {
	widget.BaseWidget
	// Fill and Edge may be empty.
	Fill, Edge fyne.ThemeColorName
	box        *canvas.Rectangle
}

// NewSurface returns a surface.
func NewSurface(fill, edge fyne.ThemeColorName) *Surface {
	s := &Surface{Fill: fill, Edge: edge, box: canvas.NewRectangle(color.Transparent)}
	s.ExtendBaseWidget(s)
	return s
}

// SetFill changes the colour.
func (s *Surface) SetFill(fill fyne.ThemeColorName) {
	if s.Fill != fill {
		s.Fill = fill
		s.Refresh()
	}
}

// CreateRenderer implements fyne.Widget.
func (s *Surface) CreateRenderer() fyne.WidgetRenderer {
	renderer := surfaceRenderer{widget.NewSimpleRenderer(s.box), s}
	renderer.Refresh()
	return renderer
}

type surfaceRenderer struct {
	fyne.WidgetRenderer
	surface *Surface
}

func (r surfaceRenderer) Refresh() {
	s := r.surface
	s.box.FillColor = color.Transparent
	if s.Fill != "" {
		s.box.FillColor = theme.Color(s.Fill)
	}
	if s.Edge != "" {
		s.box.StrokeColor, s.box.StrokeWidth, s.box.CornerRadius = theme.Color(s.Edge), 1, 4
	}
	s.box.Refresh()
}

// The setters below do nothing if nothing changes, so that an idle window is never repainted.

// SetLabel changes a label's text.
func SetLabel(l *widget.Label, text string) {
	if l.Text != text {
		l.SetText(text)
	}
}

// SetButton changes a button's text and importance.
func SetButton(b *Button, text string, importance widget.Importance) {
	if b.Text != text || b.Importance != importance {
		b.Importance = importance
		b.SetText(text)
		layoutIsStale = layoutIsStale || b.MinSize().Width > b.Size().Width
	}
}

// SetEnabled enables or disables a control.
func SetEnabled(d fyne.Disableable, enabled bool) {
	if enabled && d.Disabled() {
		d.Enable()
	} else if !enabled && !d.Disabled() {
		d.Disable()
	}
}

// SetVisible shows or hides a widget, and has its parent lay itself out again.
func SetVisible(o fyne.CanvasObject, visible bool) {
	if visible == o.Visible() {
		return
	}
	if visible {
		o.Show()
		o.Refresh()
	} else {
		o.Hide()
	}
	layoutIsStale = true
}

// layoutIsStale is set when a widget has come, gone or grown. Fyne leaves its siblings where they were.
var layoutIsStale bool

// LayoutIsStale reports, once, that the window must be laid out again.
func LayoutIsStale() bool {
	stale := layoutIsStale
	layoutIsStale = false
	return stale
}

// SetFault shows the label only while there is a fault to tell.
func SetFault(l *widget.Label, fault error) {
	SetVisible(l, fault != nil)
	if fault != nil {
		l.Importance = widget.DangerImportance
		SetLabel(l, Sentence(fault))
	}
}

// SetSelected chooses an option.
func SetSelected(s *Select, index int) {
	if s.SelectedIndex() != index {
		s.SetSelectedIndex(index)
	}
}

// FormScroll scrolls fields. The wheel moves it over a field too, where Fyne would give the wheel to that.
func FormScroll(content fyne.CanvasObject) *container.Scroll {
	catcher := &wheelCatcher{}
	catcher.ExtendBaseWidget(catcher)
	catcher.scroll = container.NewVScroll(container.NewStack(content, catcher))
	return catcher.scroll
}

// wheelCatcher takes the wheel, and lets all else through.
type wheelCatcher struct {
	widget.BaseWidget
	scroll *container.Scroll
}

func (*wheelCatcher) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(&fyne.Container{})
}

func (c *wheelCatcher) Scrolled(e *fyne.ScrollEvent) { c.scroll.Scrolled(e) }
