package termview

import (
	"image"
	"serialdeck/core/text/vt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// DisplayTable is Display for a table.
func (v *View) DisplayTable(table *Table, palette *Palette, fontSize float32) {
	v.table = table
	v.Display(nil, nil, palette, fontSize)
}

// placeAt returns the cell at a column and row of the view, if there is one.
func (t *Table) placeAt(x, y int) (place, bool) {
	row := t.top + y - 1
	if y <= 0 {
		row = -1
	}
	for column, width := range t.widths {
		if width > 0 {
			x -= width + columnGap
			if x < -columnGap/2 {
				return place{row, column}, row < t.Rows
			}
		}
	}
	return place{row, -1}, row < t.Rows
}

// textAt also reports whether the cell has too little room.
func (t *Table) textAt(p place) (text string, isClipped bool) {
	if p.row < 0 || p.row >= t.Rows || p.column < 0 || p.column >= len(t.Columns) {
		return "", false
	}
	left := 0
	for _, width := range t.widths[:p.column] {
		if width > 0 {
			left += width + columnGap
		}
	}
	text = t.Cell(p.row, p.column).Text
	return text, len(vt.AppendText(nil, text, vt.Style{})) > min(t.widths[p.column], t.width-left)
}

// pressTable chooses rows at once. What else a click does waits for its release.
func (v *View) pressTable(e *desktop.MouseEvent, at image.Point) {
	t := v.table
	pressed, found := t.placeAt(v.characterAt(at))
	if !found {
		t.pointed = place{-1, -1}
		return
	}
	t.pointed = pressed
	if pressed.row >= 0 && (e.Button == desktop.MouseButtonPrimary || !t.selected[pressed.row]) {
		t.choose(pressed.row, e.Modifier)
		v.Update()
	}
	if e.Button != desktop.MouseButtonPrimary || e.Modifier != 0 {
		return
	}
	clicks := v.clicks.add(at)
	v.released = func() {
		if whole, isClipped := t.textAt(pressed); isClipped && v.OnClipped != nil {
			v.OnClipped(whole)
		}
		switch {
		case pressed.row >= 0 && clicks == 2 && t.OnOpen != nil:
			t.OnOpen(pressed.row)
		case pressed.column < 0:
		case pressed.row < 0 && t.OnHeader != nil:
			t.OnHeader(pressed.column)
		case pressed.row >= 0 && clicks == 1 && t.OnCell != nil:
			t.OnCell(pressed.row, pressed.column)
		}
	}
	v.dragging = func(at image.Point) {
		if now, _ := t.placeAt(v.characterAt(at)); now.row != pressed.row && pressed.row >= 0 {
			v.released = nil
			t.choose(min(max(now.row, 0), t.Rows-1), fyne.KeyModifierShift)
			v.Update()
		}
	}
}

// choose selects a row. Shift takes all from the last one chosen, and Ctrl adds or removes it.
func (t *Table) choose(row int, held fyne.KeyModifier) {
	if t.NoSelection {
		return
	}
	switch anchor := t.anchor; {
	case held&fyne.KeyModifierShift != 0:
		t.selected = map[int]bool{}
		for each := min(anchor, row); each <= max(anchor, row); each++ {
			t.selected[each] = true
		}
	case held&fyne.KeyModifierShortcutDefault != 0 && t.selected[row]:
		delete(t.selected, row)
	case held&fyne.KeyModifierShortcutDefault != 0 && t.selected != nil:
		t.selected[row], t.anchor = true, row
	default:
		t.Select(row)
	}
	t.pointed.row = row
	t.reveal(row)
	call(t.OnSelected)
}

func (v *View) tableKey(e *fyne.KeyEvent) {
	t := v.table
	switch step := map[fyne.KeyName]int{fyne.KeyUp: -1, fyne.KeyDown: 1}[e.Name]; {
	case t.OnKey != nil && t.OnKey(e), v.Page(e.Name), t.Rows == 0:
	case step != 0:
		t.choose(min(max(t.pointed.row+step, 0), t.Rows-1), heldModifiers()&fyne.KeyModifierShift)
	case keyNames[e.Name] == "enter" && t.OnOpen != nil && len(t.Selection()) > 0:
		t.OnOpen(t.Selection()[0])
	}
	v.Update()
}

func (v *View) tableShortcut(s fyne.Shortcut) {
	switch t := v.table; s.(type) {
	case *fyne.ShortcutCopy:
		call(v.OnCopy)
	case *fyne.ShortcutSelectAll:
		if t.Rows > 0 {
			t.anchor = t.Rows - 1
			t.choose(0, fyne.KeyModifierShift)
		}
	default:
		if t.OnShortcut != nil {
			t.OnShortcut(s)
		}
	}
	v.Update()
}

// ShownCell is a table's cell as it is on the screen.
type ShownCell struct {
	// Row is the text of its row's first cell.
	Text, Row string
	At        fyne.Position
	Size      fyne.Size
}

// ShownCells lists those that are painted, the header's first.
func (v *View) ShownCells() (cells []ShownCell) {
	if v.table == nil || v.painter.image == nil {
		return nil
	}
	scale, margin := v.scale(v.painter.image.Rect.Dx()), v.painter.margin
	cell := v.painter.fonts.cell
	for y, line := range v.painter.painted {
		x, row := 0, ""
		for _, width := range v.table.widths {
			if width == 0 || x >= len(line) {
				continue
			}
			text := strings.TrimSpace(vt.Text(line[x:min(x+width, len(line))]))
			if x == 0 {
				row = text
			}
			at := fyne.NewPos(float32(margin+x*cell.X)/scale, float32(margin+y*cell.Y)/scale)
			cells = append(cells, ShownCell{text, row, at, fyne.NewSize(float32(width*cell.X)/scale, float32(cell.Y)/scale)})
			x += width + columnGap
		}
	}
	return cells
}
