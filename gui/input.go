package gui

import (
	"context"
	"serialdeck/core/codec"
	"serialdeck/core/session"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const maxHistory = 500

// inputLine is an entry with a history on the Up and Down keys.
type inputLine struct {
	widget.Entry
	hex bool
	// onLines takes a paste of several lines, which the entry would join with spaces.
	onLines func(text string)

	history []string
	cursor  int    // In history; its length stands for the line being typed.
	typing  string // That line, while an older one is shown.
}

func (in *inputLine) TypedKey(e *fyne.KeyEvent) {
	step := map[fyne.KeyName]int{fyne.KeyUp: -1, fyne.KeyDown: 1}[e.Name]
	if step == 0 {
		in.Entry.TypedKey(e)
		return
	}
	if in.cursor == len(in.history) {
		in.typing = in.Text
	}
	text := in.typing
	if in.cursor = min(max(in.cursor+step, 0), len(in.history)); in.cursor < len(in.history) {
		text = in.history[in.cursor]
	}
	in.SetText(text)
	in.Entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyEnd})
}

func (in *inputLine) TypedShortcut(s fyne.Shortcut) {
	if paste, ok := s.(*fyne.ShortcutPaste); ok && !in.hex {
		text := paste.Clipboard.Content()
		line := strings.TrimRight(text, "\r\n")
		if strings.ContainsAny(line, "\r\n") {
			in.onLines(text)
			return
		}
		s = &fyne.ShortcutPaste{Clipboard: fixedClipboard(line)}
	}
	in.Entry.TypedShortcut(s)
}

type fixedClipboard string

func (c fixedClipboard) Content() string { return string(c) }
func (fixedClipboard) SetContent(string) {}

func (in *inputLine) remember(text string) {
	if text != "" {
		in.history = slices.DeleteFunc(in.history, func(old string) bool { return old == text })
		in.history = append(in.history[max(len(in.history)-maxHistory+1, 0):], text)
	}
	in.cursor = len(in.history)
}

func (w *Window) inputBar() fyne.CanvasObject {
	if w.input == nil {
		w.input = &inputLine{onLines: w.offerLines}
		w.input.ExtendBaseWidget(w.input)
		w.input.Wrapping, w.input.Scroll = fyne.TextWrap(fyne.TextTruncateClip), fyne.ScrollHorizontalOnly
		w.input.TextStyle.Monospace = true
		w.input.OnSubmitted = func(string) { w.sendInput() }
	}
	ending := w.keySelect("line_ending", choice{tr("No ending"), "None"}, choice{"CR", "CR"}, choice{"LF", "LF"}, choice{"CR LF", "CRLF"})
	format := selectOf(tr("Text"), tr("Hex"))
	format.OnChanged = func(string) {
		w.input.hex = format.SelectedIndex() == 1
		setEnabled(ending, !w.input.hex)
		if w.input.hex {
			w.input.SetPlaceHolder(tr("Bytes, such as 01 03 00 0A"))
		} else {
			w.input.SetPlaceHolder(tr("Type here; Enter sends, Up recalls"))
		}
	}
	format.SetSelectedIndex(map[bool]int{true: 1}[w.input.hex])
	send := widget.NewButtonWithIcon(tr("Send"), theme.MailSendIcon(), w.sendInput)
	bar := stretch(nil, w.input, container.NewHBox(format, ending, send))
	w.mirror(func() {
		setEnabled(send, w.tab.status().State.Live())
		setVisible(bar, !w.inTerminal())
	})
	return bar
}

// sendInput leaves the text where it is if it cannot be sent.
func (w *Window) sendInput() {
	text, values := w.input.Text, w.values()
	data, err := codec.Message(text, w.input.hex, values.Encoding, values.LineEnding)
	if err == nil {
		err = w.tab.target().Check()
	}
	if w.report(err); err != nil {
		return
	}
	target := w.tab.target()
	private := w.input.Password || target.TypingIsPrivate()
	if !private {
		w.input.remember(text)
	}
	if private || !values.KeepInput {
		w.input.SetText("")
	}
	w.submit(target, session.SendRequest{Data: data, Private: private})
}

func (w *Window) send(target session.Target, data []byte) {
	w.submit(target, session.SendRequest{Data: data})
}

func (w *Window) submit(target session.Target, request session.SendRequest) {
	setVisible(w.banner.box, false)
	if len(request.Data) > 0 {
		w.transmit(target, func(ctx context.Context) error {
			_, err := w.me.Send(ctx, target, request)
			return err
		})
	}
}

func splitLines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// offerLines asks before sending pasted lines, each with the port's line ending.
func (w *Window) offerLines(text string) {
	target, values, pasted := w.tab.target(), w.values(), splitLines(text)
	ending := codec.Ending(values.LineEnding)
	data, err := values.Encoding.Encode(strings.Join(pasted, ending) + ending)
	if err == nil {
		err = target.Check()
	}
	if w.report(err); err != nil {
		return
	}
	w.confirmLines(pasted, func() { w.send(target, data) })
}

func (w *Window) confirmLines(pasted []string, send func()) {
	preview := container.NewVBox()
	for _, line := range pasted[:min(len(pasted), 6)] {
		preview.Add(clipped(line[:min(len(line), 200)]))
	}
	dialog.ShowCustomConfirm(tr("Send %d pasted lines?", len(pasted)), tr("Send"), tr("Cancel"), atLeast(420, preview), func(yes bool) {
		if yes {
			send()
		}
	}, w.window)
}
