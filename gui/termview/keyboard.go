package termview

import (
	"runtime"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// FocusGained implements fyne.Focusable.
func (v *View) FocusGained() {
	v.focused = true
	v.Update()
	call(v.OnFocus)
}

// FocusLost implements fyne.Focusable.
func (v *View) FocusLost() {
	v.focused = false
	v.Update()
}

func call(callback func()) {
	if callback != nil {
		callback()
	}
}

// AcceptsTab implements fyne.Tabbable.
func (v *View) AcceptsTab() bool { return v.terminal != nil }

// TypedRune goes to the device from a terminal, and to the input line from a log.
func (v *View) TypedRune(r rune) {
	if v.terminal != nil {
		v.terminal.send(string(r))
		v.moved()
	} else if v.focusInput() {
		v.Input.TypedRune(r)
	}
}

func (v *View) focusInput() bool {
	canvas := fyne.CurrentApp().Driver().CanvasForObject(v)
	if v.Input != nil && canvas != nil {
		canvas.Focus(v.Input)
	}
	return v.Input != nil
}

// TypedKey goes to the device from a terminal. With Shift there, and always in a log, the paging keys scroll.
func (v *View) TypedKey(e *fyne.KeyEvent) {
	shifted := heldModifiers() == fyne.KeyModifierShift
	switch {
	case v.table != nil:
		v.tableKey(e)
	case (v.terminal == nil || shifted) && v.Page(e.Name):
	case v.terminal != nil:
		v.terminal.typedKey(e.Name, shifted)
		v.moved()
	case e.Name == fyne.KeyUp && v.shown() != nil:
		v.log.scroll(-1)
		v.moved()
	case e.Name == fyne.KeyDown && v.shown() != nil:
		v.log.scroll(1)
		v.moved()
	case (e.Name == fyne.KeyReturn || e.Name == fyne.KeyEnter || e.Name == fyne.KeyBackspace) && v.focusInput():
		v.Input.TypedKey(e)
	}
}

// Page scrolls for Page Up, Page Down, Home and End, and reports whether the key was one of them.
func (v *View) Page(key fyne.KeyName) bool {
	shown := v.shown()
	if shown == nil {
		return false
	}
	_, rows := v.painter.gridSize()
	switch key {
	case fyne.KeyHome:
		shown.scrollTo(0)
	case fyne.KeyEnd:
		shown.ScrollToEnd()
	case fyne.KeyPageUp:
		shown.scroll(-max(rows-1, 1))
	case fyne.KeyPageDown:
		shown.scroll(max(rows-1, 1))
	default:
		return false
	}
	v.moved()
	return true
}

// TypedShortcut gives chords to the device from a terminal. A log copies and selects, and leaves the rest to its input.
func (v *View) TypedShortcut(s fyne.Shortcut) {
	if v.terminal != nil {
		v.terminal.typedShortcut(s, chordState{heldModifiers(), v.insertHeld, runtime.GOOS}, v.OnCopy)
		v.moved()
		return
	}
	if v.shown() == nil {
		return
	}
	if v.table != nil {
		v.tableShortcut(s)
		return
	}
	switch s.(type) {
	case *fyne.ShortcutCopy:
		if from, to := v.log.SelectedSpan(); from != to || v.insertHeld {
			call(v.OnCopy)
			return
		}
	case *fyne.ShortcutSelectAll:
		v.log.SelectAll()
		v.Update()
		return
	}
	if v.focusInput() {
		v.Input.TypedShortcut(s)
	}
}

// KeyDown implements desktop.Keyable.
// Fyne reports Ctrl+Insert and Ctrl+C as the same shortcut, and only this tells them apart.
func (v *View) KeyDown(e *fyne.KeyEvent) { v.insertHeld = e.Name == fyne.KeyInsert }

// KeyUp implements desktop.Keyable.
func (v *View) KeyUp(*fyne.KeyEvent) {}

func heldModifiers() fyne.KeyModifier {
	if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
		return driver.CurrentKeyModifiers()
	}
	return 0
}

var keyNames = map[fyne.KeyName]string{
	fyne.KeyReturn: "enter", fyne.KeyEnter: "enter", fyne.KeyPageUp: "page_up", fyne.KeyPageDown: "page_down",
}

func (t *Terminal) press(prefix string, key fyne.KeyName) {
	name, renamed := keyNames[key]
	if !renamed {
		name = string(key)
	}
	if sends, known := t.Screen().Key(prefix + name); known {
		t.send(sends)
	}
}

func (t *Terminal) typedKey(key fyne.KeyName, shifted bool) {
	switch {
	case key == fyne.KeySpace: // It also arrives as a rune.
	case key == fyne.KeyTab && shifted:
		t.press("shift_", key)
	default:
		t.press("", key)
	}
}

// chordState is what a shortcut does not say of the keys that made it.
type chordState struct {
	held   fyne.KeyModifier
	insert bool
	system string
}

func (t *Terminal) typedShortcut(s fyne.Shortcut, state chordState, copySelection func()) {
	chord, ok := s.(fyne.KeyboardShortcut)
	if !ok {
		return
	}
	_, pasting := s.(*fyne.ShortcutPaste)
	_, copying := s.(*fyne.ShortcutCopy)
	editing := chord.Mod() == fyne.KeyModifierSuper || state.held == fyne.KeyModifierShift ||
		state.insert && (copying || pasting)
	key := chord.Key()
	switch {
	case editing && pasting:
		call(t.Paste)
	case editing && copying:
		call(copySelection)
	case editing:
	case chord.Mod() == fyne.KeyModifierControl:
		t.press("ctrl_", key)
	case chord.Mod() == fyne.KeyModifierControl|fyne.KeyModifierShift &&
		(key == fyne.Key2 || key == fyne.Key6 || key == fyne.KeyMinus):
		t.press("ctrl_", key) // Ctrl+@, Ctrl+^ and Ctrl+_.
	case chord.Mod() == fyne.KeyModifierAlt && (state.system != "darwin" || len(key) > 1):
		t.press("alt_", key) // On macOS, Option with a character key types another character, which arrives by itself.
	}
}
