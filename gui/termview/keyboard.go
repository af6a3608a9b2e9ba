package termview

import "fyne.io/fyne/v2"

// FocusGained implements fyne.Focusable.
func (v *View) FocusGained() {}

// FocusLost implements fyne.Focusable.
func (v *View) FocusLost() {}

// TypedRune implements fyne.Focusable. A log takes no text.
func (v *View) TypedRune(rune) {}

// TypedKey scrolls.
func (v *View) TypedKey(e *fyne.KeyEvent) {
	if !v.ready() {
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
	if !v.ready() {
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
