package console

import (
	"fmt"
	"serialdeck/core/console/shell"
	"serialdeck/core/console/terminal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Terminal shows the emulated screen, and sends each key as it is pressed.
type Terminal struct{}

// Name implements kit.View.
func (Terminal) Name() string { return "terminal" }

// Title implements kit.View.
func (Terminal) Title() string { return kit.Tr("Terminal") }

// Build implements kit.View.
func (Terminal) Build(s *kit.Scope) fyne.CanvasObject {
	c := newConsole(s)
	c.terminal.Type, c.terminal.Paste = c.typeKeys, c.pasteKeys
	c.view.OnSelected = func() {
		if s.Values().CopyOnSelect {
			c.copySelection()
		}
	}
	s.Mirror(func() {
		values := s.Values()
		c.terminal.Timestamps, c.terminal.Rules = values.ShowTimestamp, c.rules.of(s)
		c.view.Display(nil, c.terminal, s.Palette(), float32(values.FontSize))
	})
	c.offerTerminalCommands()
	c.remarkOnAside()

	tell := s.Button(kit.Tr("Tell the shell this size"), nil, c.tellSize)
	s.Mirror(func() { kit.SetEnabled(tell, s.Status().State.Live()) })
	private := c.privateCheck(func(bool) {})
	if s.Port.IsFile() {
		tell.Hide()
		private.Hide()
	}
	tools := kit.Bar(s.KeyCheck("show_timestamp", kit.Tr("Times")), private, kit.Wide(0, c.quickBar()), tell)
	find := newTerminalFind(c)
	s.Mirror(func() { kit.SetVisible(tools, !find.bar.Visible()) })
	// The find bar takes the place of the tools, so that opening it does not resize the screen.
	return container.NewBorder(nil, kit.OneRow(tools, find.bar), nil, nil, c.withJumpButton(c.terminal))
}

func (c *console) offerTerminalCommands() {
	c.Offer(kit.Focus, func() { c.Window.Canvas().Focus(c.view) })
	c.Offer(kit.Paste, c.pasteKeys)
	c.Offer(kit.Save, func() { c.saveText(lines.OptionsFor(c.Values()), lines.Filter{}) })
	c.Offer(kit.Clear, func() {
		terminal.Of(c.Session()).ClearScrollback()
		c.Port.Touch(session.Cleared)
	})
	c.OfferMenu(func() []*fyne.MenuItem {
		return []*fyne.MenuItem{
			c.item(kit.Tr("Copy"), kit.Copy), c.item(kit.Tr("Paste"), kit.Paste),
			c.item(kit.Tr("Clear the scrollback"), kit.Clear), c.item(kit.Tr("Save as text…"), kit.Save),
		}
	})
}

// pasteKeys asks first about several lines, unless the program on the device has said that it will not run them.
func (c *console) pasteKeys() {
	text, modes, target := fyne.CurrentApp().Clipboard().Content(), terminal.Of(c.Session()).Snapshot().Modes, c.Target()
	send := func() {
		c.terminal.ScrollToEnd()
		c.typeOn(target, modes.Paste(text))
		c.Run(kit.Focus)
	}
	if c.offerAsPython(text) {
		return
	}
	if pasted := splitLines(text); len(pasted) > 1 && !modes.BracketedPaste {
		c.confirmLines(pasted, send)
	} else if text != "" {
		send()
	}
}

// tellSize types stty, since a serial line has no resize signal.
// It does so only at a prompt: in an editor it would land in the file.
func (c *console) tellSize() {
	if !shell.AtPrompt(c.Target()) {
		c.Inform(kit.Tr("Nothing was sent: no shell prompt is showing. Leave the program, or press Enter, and try again."))
		c.Run(kit.Focus)
		return
	}
	screen := terminal.Of(c.Session()).Snapshot()
	enter, _ := screen.Key("enter")
	c.typeKeys(fmt.Sprintf("stty rows %d cols %d%s", len(screen.Grid), len(screen.Grid[0]), enter))
	c.Run(kit.Focus)
}
