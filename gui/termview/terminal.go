package termview

import (
	"image"
	"serialdeck/core/vt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// Terminal is the emulated screen that a view shows in place of its log.
type Terminal struct {
	Screen func() vt.Snapshot
	Resize func(columns, rows int)
	// Type receives what a key sends.
	Type  func(keys string)
	Paste func()

	shown vt.Snapshot
	// The selection, as cells counted in reading order.
	anchor, caret int
}

func (t *Terminal) cell(x, y int) int {
	return max(y, 0)*(vt.MaxColumns+1) + min(max(x, 0), vt.MaxColumns)
}

func (t *Terminal) selects(x, y int) bool {
	return t.cell(x, y) >= min(t.anchor, t.caret) && t.cell(x, y) < max(t.anchor, t.caret)
}

func (t *Terminal) grid(size image.Point, palette *Palette, focused bool) [][]vt.Cell {
	t.Resize(size.X, size.Y)
	t.shown = t.Screen()
	for y, row := range t.shown.Grid {
		for x := range row {
			if t.selects(x, y) {
				row[x].BG, row[x].Attr = palette.Selection, row[x].Attr&^vt.Reverse
			}
		}
	}
	if t.shown.CursorVisible {
		t.shown.Grid[t.shown.Y][t.shown.X].Attr ^= map[bool]vt.Attr{true: vt.Reverse, false: vt.Underline}[focused]
	}
	return t.shown.Grid
}

// Selected returns the selected part of the screen.
func (t *Terminal) Selected() string {
	var rows []string
	for y, row := range t.shown.Grid {
		var cells []vt.Cell
		for x, c := range row {
			if t.selects(x, y) {
				cells = append(cells, c)
			}
		}
		if cells != nil {
			rows = append(rows, strings.TrimRight(vt.Text(cells), " "))
		}
	}
	return strings.Join(rows, "\n")
}

var keyNames = map[fyne.KeyName]string{
	fyne.KeyReturn: "enter", fyne.KeyEnter: "enter", fyne.KeyPageUp: "page_up", fyne.KeyPageDown: "page_down",
}

func heldModifiers() fyne.KeyModifier {
	if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
		return driver.CurrentKeyModifiers()
	}
	return 0
}

func (t *Terminal) press(prefix string, key fyne.KeyName) {
	name, renamed := keyNames[key]
	if !renamed {
		name = string(key)
	}
	if sends, known := t.shown.Key(prefix + name); known {
		t.anchor = t.caret
		t.Type(sends)
	}
}

func (t *Terminal) typedKey(key fyne.KeyName) {
	switch {
	case key == fyne.KeySpace: // It also arrives as a rune.
	case key == fyne.KeyTab && heldModifiers() == fyne.KeyModifierShift:
		t.press("shift_", key)
	default:
		t.press("", key)
	}
}

// typedShortcut gives Ctrl and Alt chords to the device. Fyne reports Ctrl+C as
// "copy", but so it does Cmd+C and Ctrl+Insert, so it matters which keys are held.
func (t *Terminal) typedShortcut(s fyne.Shortcut, copySelection func()) {
	chord, ok := s.(fyne.KeyboardShortcut)
	if !ok {
		return
	}
	_, paste := s.(*fyne.ShortcutPaste)
	_, copying := s.(*fyne.ShortcutCopy)
	editing := chord.Mod() == fyne.KeyModifierSuper || heldModifiers() == fyne.KeyModifierShift
	switch {
	case paste && editing:
		t.Paste()
	case copying && editing:
		copySelection()
	case editing:
	case chord.Mod() == fyne.KeyModifierControl:
		t.press("ctrl_", chord.Key())
	case chord.Mod() == fyne.KeyModifierAlt:
		t.press("alt_", chord.Key())
	}
}
