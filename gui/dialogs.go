package gui

import (
	"context"
	"errors"
	"io"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"
)

// sheet is a dialog with a line for its own messages, and buttons that decide for themselves whether it closes.
type sheet struct {
	*dialog.CustomDialog
	message *widget.Label
	// dismiss is the button that only closes.
	dismiss *widget.Button
}

// showSheet shows content with a dismiss button and then the actions.
func (w *Window) showSheet(title string, content fyne.CanvasObject, actions ...fyne.CanvasObject) *sheet {
	const width, messageHeight = 500, 68
	s := &sheet{message: paragraph("")}
	message := container.NewVScroll(s.message)
	message.SetMinSize(fyne.NewSize(width, messageHeight))
	s.CustomDialog = dialog.NewCustomWithoutButtons(title, container.NewVBox(content, message), w.window)
	s.dismiss = widget.NewButton(tr("Cancel"), s.Hide)
	s.SetButtons(append([]fyne.CanvasObject{s.dismiss}, actions...))
	s.Show()
	return s
}

// say shows text, or err if there is one.
func (s *sheet) say(text string, err error) {
	if s.message.Importance = widget.MediumImportance; err != nil {
		text, s.message.Importance = sentence(err), widget.DangerImportance
	}
	s.message.SetText(text)
}

func primaryButton(label string) *widget.Button {
	return &widget.Button{Text: label, Importance: widget.HighImportance}
}

func entryWith(text, hint string) *widget.Entry {
	entry := widget.NewEntry()
	entry.Text, entry.PlaceHolder = text, hint
	return entry
}

// saveFile asks where to save, and writes there in the background.
func (w *Window) saveFile(name string, write func(context.Context, io.Writer) error) {
	w.createFile(name, func(ctx context.Context, out io.WriteCloser) error { return errors.Join(write(ctx, out), out.Close()) })
}

// createFile is saveFile for a user that closes the file itself.
func (w *Window) createFile(name string, use func(context.Context, io.WriteCloser) error) {
	chooser := dialog.NewFileSave(func(out fyne.URIWriteCloser, err error) {
		if w.report(err); out != nil && err == nil {
			w.do(nil, func(ctx context.Context) error { return use(ctx, out) })
		}
	}, w.window)
	chooser.SetFileName(name)
	w.showChooser(chooser)
}

// chooseFile asks for an existing file.
func (w *Window) chooseFile(use func(path string)) {
	w.showChooser(dialog.NewFileOpen(func(in fyne.URIReadCloser, err error) {
		if w.report(err); in != nil && err == nil {
			w.report(in.Close())
			use(in.URI().Path())
		}
	}, w.window))
}

func (w *Window) showChooser(chooser *dialog.FileDialog) {
	chooser.Show()
	chooser.Resize(fyne.NewSize(760, 520))
}
