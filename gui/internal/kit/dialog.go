package kit

import (
	"errors"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"
)

// Dialogs opens dialogs in a window.
type Dialogs struct{ Window fyne.Window }

var (
	// openDialogs is a stack, and openDialog its top. There is one window.
	openDialogs []*Dialog
	openDialog  *Dialog
)

// Dialog has a line for its own messages. Enter presses its main button, and Escape the one that dismisses it.
type Dialog struct {
	// Dismiss closes the dialog. Main, which may be nil, decides for itself whether it does.
	Dismiss, Main *Button
	// OnClosed and OnDropped may be nil.
	OnClosed  func()
	OnDropped func(path string)

	box     *dialog.CustomDialog
	message *widget.Label
	canvas  fyne.Canvas
	// warnedAbout is the subject of the last Warning, which was first given at warnedAt.
	warnedAbout string
	warnedAt    time.Time
	// content is looked at by GuardEdits, and unedited is what it held then.
	content  fyne.CanvasObject
	unedited []string
}

// MainButton returns the button for what a dialog is for.
func MainButton(label string) *Button {
	b := NewButton(label, nil, nil)
	b.Importance = widget.HighImportance
	return b
}

// ShowDialog shows content above a dismiss button, any others, and the main one. With no main button it only informs.
func (d *Dialogs) ShowDialog(
	title string, content fyne.CanvasObject, main *Button, others ...fyne.CanvasObject,
) *Dialog {
	const width, messageHeight = 500, 62
	s := &Dialog{Main: main, message: Paragraph(""), canvas: d.Window.Canvas(), content: content}
	s.Dismiss = NewButton(Tr("Close"), nil, s.Hide)
	buttons := append([]fyne.CanvasObject{s.Dismiss}, others...)
	body := container.NewVBox(AtLeast(width, content))
	if main != nil {
		s.Dismiss.Text = Tr("Cancel")
		buttons = append(buttons, main)
		message := container.NewVScroll(s.message)
		message.SetMinSize(fyne.NewSize(width, messageHeight))
		body.Add(message)
	}
	s.box = dialog.NewCustomWithoutButtons(title, body, d.Window)
	s.box.SetButtons(buttons)
	openDialogs, openDialog = append(openDialogs, s), s
	s.box.Show()
	return s
}

// Hide closes the dialog, and any that were opened over it.
func (s *Dialog) Hide() {
	place := slices.Index(openDialogs, s)
	if place < 0 {
		return
	}
	for len(openDialogs) > place+1 {
		openDialog.Hide()
	}
	openDialogs, openDialog = openDialogs[:place], nil
	if place > 0 {
		openDialog = openDialogs[place-1]
	}
	s.box.Hide()
	if s.OnClosed != nil {
		s.OnClosed()
	}
}

// Say shows text, or err if there is one.
func (s *Dialog) Say(text string, err error) {
	s.message.Importance = widget.MediumImportance
	if err != nil {
		text, s.message.Importance = Sentence(err), widget.DangerImportance
	}
	s.message.SetText(text)
}

// Refuses shows err, if there is one, and reports whether there was.
func (s *Dialog) Refuses(err error) bool {
	if err != nil {
		s.Say("", err)
	}
	return err != nil
}

// ArmTime keeps the second half of a double click from agreeing to something that the first has brought up.
const ArmTime = 500 * time.Millisecond

// Warning returns an error that asks for a second press, about a subject such as a path.
func (s *Dialog) Warning(subject, text string) error {
	if subject != s.warnedAbout {
		s.warnedAbout, s.warnedAt = subject, time.Now()
	}
	return errors.New(text)
}

// HasWarned reports whether the user has had time to see a warning about the subject.
func (s *Dialog) HasWarned(subject string) bool {
	return subject != "" && subject == s.warnedAbout && time.Since(s.warnedAt) > ArmTime
}

// Focus gives one of the dialog's widgets the keyboard.
func (s *Dialog) Focus(o fyne.Focusable) { s.canvas.Focus(o) }

func isEnter(e *fyne.KeyEvent) bool { return e.Name == fyne.KeyReturn || e.Name == fyne.KeyEnter }

// DialogKey gives Enter or Escape to the open dialog, and reports whether it did.
func DialogKey(e *fyne.KeyEvent) bool {
	switch s := openDialog; {
	case s == nil:
		return false
	case e.Name == fyne.KeyEscape && s.warnsOfEdits():
	case e.Name == fyne.KeyEscape:
		s.Dismiss.Tapped(nil)
	case isEnter(e) && s.Main != nil:
		s.Main.Tapped(nil)
	case isEnter(e) && s.Dismiss.Text == Tr("Close"):
		s.Hide()
	default:
		return false
	}
	return true
}

// DialogIsOpen reports whether a dialog has the user's attention.
func DialogIsOpen() bool { return openDialog != nil }

// DropOnDialog gives a dropped file to the open dialog, and reports whether there is one.
func DropOnDialog(path string) bool {
	if openDialog != nil && openDialog.OnDropped != nil {
		openDialog.OnDropped(path)
	}
	return openDialog != nil
}

// Confirm asks before something that cannot be undone.
func (d *Dialogs) Confirm(title string, content fyne.CanvasObject, verb string, confirmed func()) {
	button := MainButton(verb)
	s := d.ShowDialog(title, content, nil, button)
	s.Main = button
	s.Dismiss.SetText(Tr("Cancel"))
	button.OnTapped = func() {
		s.Hide()
		confirmed()
	}
}
