package termview

import "fyne.io/fyne/v2"

// FocusGained implements fyne.Focusable.
func (v *View) FocusGained() {
	v.focused = true
	v.Update()
}

// FocusLost implements fyne.Focusable.
func (v *View) FocusLost() {
	v.focused = false
	v.Update()
}

// AcceptsTab implements fyne.Tabbable.
func (v *View) AcceptsTab() bool { return v.terminal != nil }

// TypedRune goes to the device in terminal mode. A log takes no text.
func (v *View) TypedRune(r rune) {
	if v.terminal != nil {
		v.terminal.Type(string(r))
	}
}

// TypedKey goes to the device in terminal mode, and otherwise scrolls.
func (v *View) TypedKey(e *fyne.KeyEvent) {
	if v.terminal != nil {
		v.terminal.typedKey(e.Name)
	}
	if v.terminal != nil || !v.ready() {
		return
	}
	page := max(v.log.rows-1, 1)
	switch e.Name {
	case fyne.KeyHome:
		v.log.scrollTo(0)
	case fyne.KeyEnd:
		v.log.ScrollToEnd()
	case fyne.KeyUp, fyne.KeyDown, fyne.KeyPageUp, fyne.KeyPageDown:
		v.log.scroll(map[fyne.KeyName]int{fyne.KeyUp: -1, fyne.KeyDown: 1, fyne.KeyPageUp: -page, fyne.KeyPageDown: page}[e.Name])
	}
	v.moved()
}

// TypedShortcut handles copy and select all.
func (v *View) TypedShortcut(s fyne.Shortcut) {
	if v.terminal != nil {
		v.terminal.typedShortcut(s, v.OnCopy)
	}
	if v.terminal != nil || !v.ready() {
		return
	}
	switch s.(type) {
	case *fyne.ShortcutCopy:
		v.OnCopy()
	case *fyne.ShortcutSelectAll:
		v.log.SelectAll()
		v.Update()
	}
}
