package kit

import (
	"cmp"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Entry is one line of text. In a dialog, Enter and Escape go to the dialog.
type Entry struct {
	widget.Entry
	// OnEscape and OnFocus may be nil.
	OnEscape, OnFocus func()
	// OnArrow, if set, gets Up and Down.
	OnArrow func(*fyne.KeyEvent)
}

// NewEntry returns an entry with a text, and a hint for when it is empty.
func NewEntry(text, hint string) *Entry {
	e := &Entry{}
	e.Extend(e)
	e.Text, e.PlaceHolder = text, hint
	return e
}

// Extend is for a widget that embeds an Entry.
func (e *Entry) Extend(outer fyne.Widget) {
	e.ExtendBaseWidget(outer)
	e.Wrapping, e.Scroll = fyne.TextWrap(fyne.TextTruncateClip), fyne.ScrollHorizontalOnly
}

// TypedKey implements fyne.Focusable.
func (e *Entry) TypedKey(event *fyne.KeyEvent) {
	switch {
	case DialogKey(event):
	case event.Name == fyne.KeyEscape && e.OnEscape != nil:
		e.OnEscape()
	case (event.Name == fyne.KeyUp || event.Name == fyne.KeyDown) && e.OnArrow != nil:
		e.OnArrow(event)
	default:
		e.Entry.TypedKey(event)
	}
}

// FocusGained implements fyne.Focusable.
func (e *Entry) FocusGained() {
	e.Entry.FocusGained()
	if e.OnFocus != nil {
		e.OnFocus()
	}
}

// Choice is a value and how it is shown.
type Choice struct{ Label, Value string }

// Choices shows each value as it is.
func Choices(values ...string) (choices []Choice) {
	for _, value := range values {
		choices = append(choices, Choice{value, value})
	}
	return choices
}

// OfferChoices gives the entry a drop-down list, which is asked for each time it opens.
// A choice with no value is a remark.
func (e *Entry) OfferChoices(under fyne.CanvasObject, choices func() []Choice, chosen func()) {
	button := widget.NewButtonWithIcon("", theme.MenuDropDownIcon(), func() {
		var items []*fyne.MenuItem
		for _, c := range choices() {
			item := fyne.NewMenuItem(c.Label, func() {
				e.SetText(c.Value)
				chosen()
			})
			item.Disabled = c.Value == ""
			items = append(items, item)
		}
		ShowMenuUnder(under, items)
	})
	button.Importance = widget.LowImportance
	e.ActionItem = button
}

// Field is an entry for a value that is in use. Half a baud rate must never reach a device, so its text counts
// only on Enter, when it is left, or at the next Action. Text that is not valid stays, and blocks that Action.
type Field struct {
	Entry
	name      string
	scope     *Scope
	commit    func(string) error
	committed string
}

// Field returns a field. commit takes its text, or says why it cannot.
func (s *Scope) Field(name string, commit func(text string) error) *Field {
	f := &Field{name: name, scope: s, commit: commit}
	f.Extend(f)
	f.OnSubmitted = func(string) { f.Submit() }
	f.OnEscape = func() { f.SetText(f.committed) }
	f.OnFocus = func() { s.OnFocus() }
	s.fields = append(s.fields, f)
	return f
}

// FocusLost implements fyne.Focusable.
func (f *Field) FocusLost() {
	f.Entry.FocusLost()
	f.Submit()
}

// Submit makes the text count now, or shows why it cannot.
func (f *Field) Submit() { f.scope.Report(f.tryCommit()) }

func (f *Field) tryCommit() error {
	if f.Text == f.committed {
		return nil
	}
	was := f.committed
	f.committed = f.Text
	if err := f.commit(f.Text); err != nil {
		f.committed = was
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// ShowValue sets the text without a commit. What the user is typing stays, unless the value has changed.
func (f *Field) ShowValue(text string) {
	if text != f.committed {
		f.committed = text
		f.SetText(text)
	}
}

// CommitOwnFields is for the shell's CommitFields.
func (s *Scope) CommitOwnFields() error {
	for _, f := range s.fields {
		if err := f.tryCommit(); err != nil {
			return err
		}
	}
	return nil
}

// WholeNumber reads what the user has typed.
func WholeNumber(text string, low, high float64) (int, error) {
	value, err := codec.Rule{Type: "integer", Min: low, Max: high}.Parse(text)
	if err != nil {
		return 0, coded.Errorf("the_number", "the number %w", err)
	}
	return value.(int), nil
}

// Editor is several lines of code.
type Editor struct{ widget.Entry }

// NewEditor returns an empty editor.
func NewEditor() *Editor {
	e := &Editor{}
	e.ExtendBaseWidget(e)
	e.MultiLine, e.TextStyle.Monospace, e.Wrapping, e.Scroll = true, true, fyne.TextWrapOff, fyne.ScrollBoth
	return e
}

// TypedKey implements fyne.Focusable. Tab types blanks, since a tab among them would change the indentation.
// Enter keeps the line's indentation, and adds to it after a colon.
func (e *Editor) TypedKey(event *fyne.KeyEvent) {
	const step = 4
	blanks := step
	if event.Name != fyne.KeyTab {
		e.Entry.TypedKey(event)
		blanks = 0
	}
	if isEnter(event) && e.CursorRow > 0 {
		above := strings.Split(e.Text, "\n")[e.CursorRow-1]
		blanks = len(above) - len(strings.TrimLeft(above, " "))
		if strings.HasSuffix(above, ":") {
			blanks += step
		}
	}
	for range blanks {
		e.TypedRune(' ')
	}
}

// OptionalNumber reads what the user has typed. It is nil for nothing.
func OptionalNumber(label, text string) (*float64, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	number, isNumber := codec.Number(strings.TrimSpace(text))
	if !isNumber {
		return nil, errors.New(Tr("%s must be a number, such as 2.5.", label))
	}
	return &number, nil
}

// NumberOrZero is OptionalNumber where nothing means 0.
func NumberOrZero(label, text string) (float64, error) {
	number, err := OptionalNumber(label, text)
	return *cmp.Or(number, new(0.0)), err
}

// OptionalEntry returns an entry for a number that may be missing.
func OptionalEntry(number *float64, hint string) *Entry {
	if number == nil {
		return NewEntry("", hint)
	}
	return NewEntry(codec.Digits(*number), hint)
}

// NumberEntry returns an entry that is empty for 0.
func NumberEntry(number float64, hint string) *Entry {
	if number == 0 {
		return NewEntry("", hint)
	}
	return OptionalEntry(&number, hint)
}
