package termview

import (
	"serialdeck/core/text/vt"
	"slices"
)

const timeLayout = "15:04:05.000 "

// Terminal is an emulated screen with its scrollback, a scroll position and a selection.
// Those are kept as row numbers, so they stay still while output scrolls by.
type Terminal struct {
	Screen func() vt.Snapshot
	// Rows, if set, gives access to the scrollback as well as the screen.
	Rows   func(look func(vt.Rows))
	Resize func(columns, rows int)
	// Type receives what a key sends.
	Type  func(keys string)
	Paste func()
	// Timestamps shows when each row began.
	Timestamps bool
	// Rules colour the rows that match.
	Rules []Rule

	shown         vt.Snapshot
	focused       bool
	columns, rows int
	// first and end are the span of rows, and top is the first in view.
	first, top, end int64
	detached        bool
	anchor, caret   point
	terminalSearch
}

func (t *Terminal) look(look func(vt.Rows)) {
	if t.Rows == nil {
		look(t.Screen())
	} else {
		t.Rows(look)
	}
}

func (t *Terminal) gutterWidth() int {
	if t.Timestamps {
		return len(timeLayout)
	}
	return 0
}

func (t *Terminal) layout(columns, rows int) {
	columns, rows = min(columns-t.gutterWidth(), vt.MaxColumns), min(rows, vt.MaxRows)
	if columns != t.columns { // The rows are wrapped anew, and get other numbers.
		t.anchor, t.detached, t.matches, t.stale = t.caret, false, nil, true
	}
	t.columns, t.rows = columns, rows
	t.Resize(columns, rows)
	t.shown = t.Screen()
}

func (t *Terminal) screenTop() int64 { return max(t.end-int64(t.rows), t.first) }

func (t *Terminal) grid(palette *Palette) (grid [][]vt.Cell) {
	t.look(func(rows vt.Rows) {
		t.first, t.end = rows.Span()
		t.detached = t.detached && t.top < t.screenTop()
		t.top = max(t.top, t.first)
		if !t.detached {
			t.top = t.screenTop()
		}
		for n := t.top; n < min(t.top+int64(t.rows), t.end); n++ {
			grid = append(grid, t.paintedRow(rows, n, palette))
		}
	})
	return grid
}

func (t *Terminal) paintedRow(rows vt.Rows, n int64, palette *Palette) []vt.Cell {
	row := rows.Row(n)
	cells := slices.Clone(row.Cells)
	if !t.shown.Alternate {
		applyRules(t.Rules, cells)
	}
	t.markMatches(n, cells, palette)
	from, to := ordered(t.anchor, t.caret)
	for x := range cells {
		if p := (point{n, x}); !p.before(from) && p.before(to) {
			cells[x].BG, cells[x].Attr = palette.Selection, cells[x].Attr&^vt.Reverse
		}
	}
	if t.shown.CursorVisible && n == t.screenTop()+int64(t.shown.Y) && t.shown.X < len(cells) {
		cursor := vt.Underline
		if t.focused {
			cursor = vt.Reverse
		}
		cells[t.shown.X].Attr ^= cursor
	}
	if !t.Timestamps {
		return cells
	}
	gutter := slices.Repeat([]vt.Cell{{Rune: ' '}}, len(timeLayout))
	if continues := n > t.first && rows.Row(n-1).Wraps; !row.Time.IsZero() && !continues {
		gutter = vt.AppendText(nil, row.Time.Format(timeLayout), faint)
	}
	return append(gutter, cells...)
}

func (t *Terminal) share(n int64) float64 { return float64(n-t.first) / float64(max(t.end-t.first, 1)) }

func (t *Terminal) extent() (top, bottom float64) {
	return t.share(t.top), t.share(t.top + int64(t.rows))
}

func (t *Terminal) scroll(rows int) {
	t.top = min(max(t.top+int64(rows), t.first), t.screenTop())
	t.detached = t.top < t.screenTop()
}

func (t *Terminal) scrollTo(share float64) {
	t.top = t.first + int64(share*float64(t.end-t.first))
	t.scroll(0)
}

// ScrollToEnd shows the screen.
func (t *Terminal) ScrollToEnd() { t.detached = false }

// Behind reports whether the view is scrolled back.
func (t *Terminal) Behind() bool { return t.detached }

// send types keys, which brings the screen back.
func (t *Terminal) send(keys string) {
	t.anchor, t.detached = t.caret, false
	t.Type(keys)
}

func (t *Terminal) wantsMouse() bool { return t.shown.Mouse != vt.NoMouse && !t.detached }

// report takes the event's place as a cell of the view.
func (t *Terminal) report(e vt.MouseEvent) {
	e.X, e.Y = min(max(e.X-t.gutterWidth(), 0), t.columns-1), min(max(e.Y, 0), t.rows-1)
	if text := t.shown.Report(e); text != "" {
		t.Type(text)
	}
}
