package gui

import (
	"cmp"
	"image/color"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// field is an entry whose text counts only on Enter or when it is left. Half a
// baud rate or half a payload must never reach a device.
type field struct {
	widget.Entry
	// OnCommit is called with text that differs from what was last set or committed.
	OnCommit func(string)
	// OnEscape may be nil.
	OnEscape  func()
	committed string
}

func newField() *field {
	f := &field{}
	f.ExtendBaseWidget(f)
	f.Wrapping, f.Scroll = fyne.TextWrap(fyne.TextTruncateClip), fyne.ScrollHorizontalOnly
	f.OnSubmitted = func(string) { f.commit() }
	return f
}

func (f *field) TypedKey(e *fyne.KeyEvent) {
	if e.Name == fyne.KeyEscape && f.OnEscape != nil {
		f.OnEscape()
	} else {
		f.Entry.TypedKey(e)
	}
}

func (f *field) FocusLost() {
	f.Entry.FocusLost()
	f.commit()
}

func (f *field) commit() {
	if f.Text != f.committed {
		if f.committed = f.Text; f.OnCommit != nil {
			f.OnCommit(f.Text)
		}
	}
}

// show sets the text without a commit. What the user is typing stays, unless the value has changed.
func (f *field) show(text string) {
	if text != f.committed {
		f.committed = text
		f.SetText(text)
	}
}

type choice struct{ label, value string }

var han = regexp.MustCompile(`\p{Han}`)

// selectOf is as wide as its widest option. Fyne sizes a Select by its placeholder alone.
func selectOf(options ...string) *widget.Select {
	width := func(text string) float32 {
		// Measuring one Chinese option would load a 20 MB font into an English window.
		return fyne.MeasureText(han.ReplaceAllString(text, "W"), theme.TextSize(), fyne.TextStyle{}).Width
	}
	s := widget.NewSelect(options, nil)
	s.PlaceHolder = slices.MaxFunc(options, func(a, b string) int { return cmp.Compare(width(a), width(b)) })
	return s
}

// withChoices gives the field a drop-down list, which is asked for each time it opens.
func (f *field) withChoices(choices func() []choice) *field {
	button := widget.NewButtonWithIcon("", theme.MenuDropDownIcon(), func() {
		menu := fyne.NewMenu("")
		for _, c := range choices() {
			item := fyne.NewMenuItem(c.label, func() {
				f.SetText(c.value)
				f.commit()
			})
			item.Disabled = c.value == ""
			menu.Items = append(menu.Items, item)
		}
		showMenuUnder(f, menu)
	})
	button.Importance = widget.LowImportance
	f.ActionItem = button
	return f
}

func showMenuUnder(o fyne.CanvasObject, menu *fyne.Menu) {
	widget.ShowPopUpMenuAtRelativePosition(menu, fyne.CurrentApp().Driver().CanvasForObject(o), fyne.NewPos(0, o.Size().Height), o)
}

// menuButton opens a menu that is made when it is asked for.
func menuButton(label string, icon fyne.Resource, items func() []*fyne.MenuItem) *widget.Button {
	button := widget.NewButtonWithIcon(label, icon, nil)
	button.OnTapped = func() { showMenuUnder(button, fyne.NewMenu("", items()...)) }
	return button
}

// atLeast gives o a minimum width.
func atLeast(width float32, o fyne.CanvasObject) fyne.CanvasObject {
	strut := canvas.NewRectangle(color.Transparent)
	strut.SetMinSize(fyne.NewSize(width, 0))
	return container.NewStack(strut, o)
}

// stretch lays out a row in which middle takes the spare width.
func stretch(left, middle, right fyne.CanvasObject) *fyne.Container {
	inTabOrder := slices.DeleteFunc([]fyne.CanvasObject{left, middle, right}, func(o fyne.CanvasObject) bool { return o == nil })
	return container.New(layout.NewBorderLayout(nil, nil, left, right), inTabOrder...)
}

// form lays out pairs of a label's text and a widget.
func form(rows ...formRow) *fyne.Container {
	box := container.New(layout.NewFormLayout())
	for _, row := range rows {
		box.Objects = append(box.Objects, widget.NewLabel(row.label), row.widget)
	}
	return box
}

type formRow struct {
	label  string
	widget fyne.CanvasObject
}

func heading(text string) *widget.Label {
	return widget.NewLabelWithStyle(text, fyne.TextAlignLeading, fyne.TextStyle{Bold: true})
}

func paragraph(text string) *widget.Label {
	label := widget.NewLabel(text)
	label.Wrapping = fyne.TextWrapWord
	return label
}

func clipped(text string) *widget.Label {
	label := widget.NewLabel(text)
	label.Truncation = fyne.TextTruncateEllipsis
	return label
}

// The setters below do nothing if nothing changes, so that an idle window is never repainted.

func setLabel(l *widget.Label, text string) {
	if l.Text != text {
		l.SetText(text)
	}
}

func setButton(b *widget.Button, text string, importance widget.Importance) {
	if b.Text != text || b.Importance != importance {
		b.Importance = importance
		b.SetText(text)
	}
}

func setEnabled(d fyne.Disableable, enabled bool) {
	if enabled && d.Disabled() {
		d.Enable()
	} else if !enabled && !d.Disabled() {
		d.Disable()
	}
}

func setVisible(o fyne.CanvasObject, visible bool) {
	if visible && !o.Visible() {
		o.Show()
		o.Refresh()
	} else if !visible && o.Visible() {
		o.Hide()
		if c := fyne.CurrentApp().Driver().CanvasForObject(o); c != nil {
			c.Content().Refresh() // Or its parent keeps the empty space.
		}
	}
}

// setFault shows the label only while there is a fault to tell.
func setFault(l *widget.Label, fault error) {
	if setVisible(l, fault != nil); fault != nil {
		l.Importance = widget.DangerImportance
		setLabel(l, sentence(fault))
	}
}

func setSelected(s *widget.Select, index int) {
	if s.SelectedIndex() != index {
		s.SetSelectedIndex(index)
	}
}

// banner shows the latest problem until it is dismissed.
type banner struct {
	box  *fyne.Container
	text *widget.Label
}

func newBanner() *banner {
	b := &banner{text: paragraph("")}
	b.text.Selectable = true
	dismiss := widget.NewButtonWithIcon(tr("Dismiss"), theme.CancelIcon(), func() { setVisible(b.box, false) })
	dismiss.Importance = widget.LowImportance
	tint := canvas.NewRectangle(color.NRGBA{R: 0xE5, G: 0x48, B: 0x3C, A: 0x38})
	b.box = container.NewStack(tint, stretch(container.NewPadded(widget.NewIcon(theme.ErrorIcon())), b.text, container.NewCenter(dismiss)))
	b.box.Hide()
	return b
}

// report shows err, if there is one.
func (w *Window) report(err error) {
	if err != nil {
		setLabel(w.banner.text, sentence(err))
		setVisible(w.banner.box, true)
		w.window.Content().Refresh()
	}
}

// sentence capitalises an error, unless it begins with a name such as baud_rate.
func sentence(err error) string {
	text := err.Error()
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(word, "_/.:") {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
