package gui

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/notify"
	"serialdeck/core/session"
	"serialdeck/gui/termview"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// The ways to view a port.
const (
	logMode = iota
	hexMode
	terminalMode
)

func (w *Window) mode() int {
	switch values := w.values(); {
	case values.HexMode:
		return hexMode
	case values.Terminal:
		return terminalMode
	}
	return logMode
}

func (w *Window) inTerminal() bool { return w.mode() == terminalMode && w.tab.port != nil }

func (w *Window) setMode(mode int) {
	w.setKey(config.Must("terminal_mode"), strconv.FormatBool(mode == terminalMode))
	w.setKey(config.Must("hex_mode"), strconv.FormatBool(mode == hexMode))
}

// chooseMode also moves the keyboard to where that mode takes input.
func (w *Window) chooseMode(mode int) {
	w.setMode(mode)
	w.doThen(settingsLane, func(context.Context) error { return nil }, func(error) {
		w.mirrorAll()
		w.focusInput()
	})
}

func (w *Window) modeSelect() *widget.Select {
	modes := selectOf(tr("Log"), tr("Hex"), tr("Terminal"))
	modes.OnChanged = func(string) {
		if !w.mirroring {
			w.chooseMode(modes.SelectedIndex())
		}
	}
	w.bind("terminal_mode", func(string) {}) // The one selector shows both keys.
	w.bind("hex_mode", func(string) { setSelected(modes, w.mode()) })
	return modes
}

func (w *Window) focusInput() {
	if w.inTerminal() {
		w.window.Canvas().Focus(w.view)
	} else {
		w.window.Canvas().Focus(w.input)
	}
}

func (w *Window) newTerminal(t *tab) *termview.Terminal {
	return &termview.Terminal{
		Screen: t.port.Screen, Resize: t.port.ResizeScreen, Paste: w.paste,
		Type: func(keys string) {
			if keys == "\x03" {
				w.abandonSends(t)
			}
			w.typeKeys(t.target(), keys)
		},
	}
}

// abandonSends clears the way for Ctrl-C. Keys pressed just before it get a moment to go out.
func (w *Window) abandonSends(t *tab) {
	const grace = 150 * time.Millisecond
	stop := t.stopSends
	t.sends, t.stopSends = context.WithCancel(w.ctx)
	w.do(nil, func(ctx context.Context) error {
		defer stop()
		return notify.Sleep(ctx, grace)
	})
}

// transmit runs a write in order with the port's others, unless Ctrl-C abandons it.
func (w *Window) transmit(target session.Target, write func(context.Context) error) {
	ctx := cmp.Or(w.tabOf(target.Port), w.tab).sends
	w.do(target.Port, func(context.Context) error { return write(ctx) })
}

func (w *Window) typeKeys(target session.Target, keys string) {
	if w.view.ShowsLog() { // Typing brings the screen back.
		w.tab.log.ScrollToEnd()
		w.mirrorAll()
	}
	data, err := w.values().Encoding.Encode(keys)
	if w.report(err); err == nil {
		w.transmit(target, func(ctx context.Context) error { return w.me.Type(ctx, target, data) })
	}
}

// paste goes to the device in terminal mode, where Ctrl-C stops it, and otherwise to the input line.
func (w *Window) paste() {
	text := w.app.Clipboard().Content()
	if !w.inTerminal() {
		w.focusInput()
		w.input.TypedShortcut(&fyne.ShortcutPaste{Clipboard: fixedClipboard(text)})
		return
	}
	target, modes := w.tab.target(), w.tab.port.Screen().Modes
	send := func() {
		w.typeKeys(target, modes.Paste(text))
		w.focusInput()
	}
	if pasted := splitLines(text); len(pasted) > 1 && !modes.BracketedPaste {
		w.confirmLines(pasted, send)
	} else if text != "" {
		send()
	}
}

// tellSize types the command that a serial line has in place of a resize signal.
func (w *Window) tellSize() {
	if target := w.tab.target(); target.Check() == nil {
		grid := target.Screen().Grid
		w.typeKeys(target, fmt.Sprintf("stty rows %d cols %d\r", len(grid), len(grid[0])))
		w.focusInput()
	}
}
