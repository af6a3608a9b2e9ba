package console

import (
	"cmp"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
)

// Input is the line that is sent on Enter. Up and Down recall earlier ones.
type Input struct {
	kit.Entry
	console *console
	// recalled counts back from the newest line of the history. typing is the new line while an old one is shown.
	recalled int
	typing   string
	// insertHeld tells Ctrl+Insert from Ctrl+C, which Fyne reports alike.
	insertHeld bool
}

// KeyDown implements desktop.Keyable.
func (in *Input) KeyDown(e *fyne.KeyEvent) {
	in.insertHeld = e.Name == fyne.KeyInsert
	in.Entry.KeyDown(e)
}

// TypedKey implements fyne.Focusable.
func (in *Input) TypedKey(e *fyne.KeyEvent) {
	switch e.Name {
	case fyne.KeyUp:
		in.recall(1)
	case fyne.KeyDown:
		in.recall(-1)
	case fyne.KeyPageUp, fyne.KeyPageDown:
		in.console.view.Page(e.Name)
	default:
		in.Entry.TypedKey(e)
	}
}

func (in *Input) recall(step int) {
	history := in.console.Port.Stored.History
	if in.recalled == 0 {
		in.typing = in.Text
	}
	in.recalled = min(max(in.recalled+step, 0), len(history))
	if in.recalled == 0 {
		in.SetText(in.typing)
	} else {
		in.SetText(history[len(history)-in.recalled])
	}
	in.Entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyEnd})
}

// TypedShortcut sends Ctrl+C to the device if there is nothing to copy.
func (in *Input) TypedShortcut(s fyne.Shortcut) {
	switch s := s.(type) {
	case *fyne.ShortcutPaste:
		in.paste(s.Clipboard.Content())
	case *fyne.ShortcutCopy:
		if in.SelectedText() == "" && !in.insertHeld && s.Mod() == fyne.KeyModifierControl {
			in.console.typeKeys(ctrlC)
		} else {
			in.Entry.TypedShortcut(s)
		}
	case *desktop.CustomShortcut:
		// Whoever presses Ctrl+F types a search next, which must not go to the device.
		if s.KeyName != fyne.KeyF || s.Modifier != fyne.KeyModifierShortcutDefault || !in.console.Run(kit.Find) {
			in.Entry.TypedShortcut(s)
		}
	default:
		in.Entry.TypedShortcut(s)
	}
}

// paste does not let the entry join several lines with spaces, unless they are hex.
func (in *Input) paste(text string) {
	line := strings.TrimRight(text, "\r\n")
	if strings.ContainsAny(line, "\r\n") && sendFormatOf(in.console.Port) == asText {
		in.console.offerLines(text)
	} else {
		in.Entry.TypedShortcut(&fyne.ShortcutPaste{Clipboard: fixedClipboard(line)})
	}
}

type fixedClipboard string

func (c fixedClipboard) Content() string { return string(c) }
func (fixedClipboard) SetContent(string) {}

// submit leaves the text where it is if it cannot be sent.
func (in *Input) submit() {
	c := in.console
	values, target := c.Values(), c.Target()
	data, err := c.encode(in.Text)
	if err == nil {
		err = cmp.Or(target.Check(), c.Status().CheckCanTransmit())
	}
	if err != nil {
		c.Report(err)
		return
	}
	private := c.draftPrivate || c.Port.TypingIsPrivate()
	if !private {
		c.Port.Remember(in.Text)
	}
	in.recalled = 0
	if private || !values.KeepInput {
		in.SetText("")
	}
	send(c.Scope, target, session.SendRequest{Data: data, Private: private})
}

// sendFormat is how the input line is read. It counts the choices of its selector.
type sendFormat int

const (
	asText sendFormat = iota
	asHex
	asFrame
)

func sendFormatOf(p *kit.Listed) sendFormat {
	switch {
	case p.Stored.SendFrame:
		return asFrame
	case p.Stored.SendHex:
		return asHex
	}
	return asText
}

func (c *console) encode(input string) ([]byte, error) {
	values, format := c.Values(), sendFormatOf(c.Port)
	if format != asFrame {
		return codec.Message(input, format == asHex, values.Encoding, shell.LineEnding(c.Target(), input, values.LineEnding))
	}
	frames, err := c.Formats.CodecFor(values.PortSettings)
	if err != nil {
		return nil, err
	}
	return frames.WrapTyped(input)
}

func (c *console) inputHint() string {
	switch status, format := c.Status(), sendFormatOf(c.Port); {
	case status.CheckCanTransmit() != nil:
		return kit.Tr("Listening only")
	case format == asFrame && status.Settings.FrameFormat == "":
		return kit.Tr("Choose a format in the Frames view first")
	case format == asFrame:
		return kit.Tr("A payload to wrap in %s", status.Settings.FrameFormat)
	case format == asHex:
		return "01 03 00 0A"
	case c.isLent && status.Settings.FrameFormat != "":
		return kit.Tr("Sent as text, not wrapped")
	case c.Port.Stored.View == (Hex{}).Name():
		return kit.Tr("Sent as text; for bytes, choose Hex →")
	}
	return kit.Tr("Enter sends")
}

// Sender returns the quick commands and the input line, for a view that is not a console.
func Sender(s *kit.Scope) fyne.CanvasObject {
	c := &console{Scope: s, memory: memoryOf(s.Port), view: termview.New(), isLent: true}
	return container.NewVBox(c.quickBar(), c.inputBar())
}

func (c *console) newInput() *Input {
	in := &Input{console: c}
	in.Extend(in)
	in.Text, in.TextStyle.Monospace = c.draft, true
	in.CursorColumn = len([]rune(c.draft))
	in.OnFocus = func() { c.OnFocus() }
	in.OnSubmitted = func(string) { c.Action(in.submit)() }
	in.OnChanged = func(text string) {
		// What was typed in private stays so, even if the prompt has scrolled away.
		c.draft, c.draftPrivate = text, text != "" && (c.draftPrivate || c.Port.TypingIsPrivate())
	}
	if c.Port.IsFile() {
		return in
	}
	c.view.Input = in
	c.Offer(kit.Focus, func() { c.Window.Canvas().Focus(in) })
	c.Offer(kit.Paste, func() {
		c.Run(kit.Focus)
		in.paste(fyne.CurrentApp().Clipboard().Content())
	})
	return in
}

func (c *console) inputBar() fyne.CanvasObject {
	in := c.newInput()
	ending := c.LineEndingSelect()
	format := kit.NewSelect(kit.Tr("Text"), kit.Tr("Hex"), kit.Tr("Frame"))
	format.OnChanged = func(string) {
		chosen := sendFormat(format.SelectedIndex())
		c.Port.Stored.SendHex, c.Port.Stored.SendFrame = chosen == asHex, chosen == asFrame
		c.Refresh()
	}
	private := c.privateCheck(func(private bool) {
		if hidden := private || c.draftPrivate; hidden != in.Password {
			in.Password = hidden
			in.Refresh()
		}
	})
	sendButton := c.Button(kit.Tr("Send"), theme.MailSendIcon(), in.submit)
	c.Mirror(func() {
		kit.SetSelected(format, int(sendFormatOf(c.Port)))
		if hint := c.inputHint(); in.PlaceHolder != hint {
			in.SetPlaceHolder(hint)
		}
		if in.Text != c.draft { // It was typed in the port's other pane.
			in.SetText(c.draft)
		}
		kit.SetEnabled(ending, sendFormatOf(c.Port) == asText)
		kit.SetEnabled(sendButton, c.Status().State.Live() && c.Status().CheckCanTransmit() == nil)
	})
	bar := kit.Bar(kit.Wide(140, in), format, ending, private, sendButton)
	bar.Hidden = c.Port.IsFile()
	return bar
}

// offerLines asks before sending pasted lines, each with the port's line ending.
func (c *console) offerLines(text string) {
	if c.offerAsPython(text) {
		return
	}
	target, values, pasted := c.Target(), c.Values(), splitLines(text)
	ending := codec.Ending(shell.LineEnding(target, pasted[0], values.LineEnding))
	data, err := values.Encoding.Encode(strings.Join(pasted, ending) + ending)
	if err == nil {
		err = target.Check()
	}
	if err != nil {
		c.Report(err)
		return
	}
	c.confirmLines(pasted, func() { send(c.Scope, target, session.SendRequest{Data: data}) })
}
