package termview

import (
	"fmt"
	"math"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"strings"
)

// maxCopy bounds the traffic that goes to the clipboard at once.
const maxCopy = 8 << 20

func ordered(a, b point) (from, to point) {
	if b.before(a) {
		return b, a
	}
	return a, b
}

func (l *Log) selection() (from, to point) { return ordered(l.anchor, l.caret) }

func (l *Log) beginSelection(x, y int) { l.anchor = l.pointAt(x, y) }

func (l *Log) extendSelection(x, y int) {
	l.caret = l.pointAt(x, y)
	if l.caret != l.anchor {
		l.detached = true // Text must not move under the mouse.
	}
}

func (l *Log) selectLine(y int) {
	line := l.pointAt(0, y).line
	l.anchor, l.caret = point{line, 0}, point{line, math.MaxInt32}
}

// pointAt returns the place in the text under a cell of the view.
func (l *Log) pointAt(x, y int) point {
	if len(l.visible) == 0 {
		return l.top
	}
	if y >= len(l.visible) {
		x = math.MaxInt32
	}
	r := l.visible[min(max(y, 0), len(l.visible)-1)]
	return point{r.line, max(r.column, 0) + min(max(x-len(r.gutter), 0), len(r.cells))}
}

// selectWord selects the run of non-blank characters under a cell.
func (l *Log) selectWord(x, y int) {
	p := l.pointAt(x, y)
	for line := range l.scan(p.line, p.line+1) {
		from, to := wordAround(line.Cells, p.column)
		l.anchor, l.caret = point{p.line, from}, point{p.line, to}
	}
}

// SelectAll selects every line that is held.
func (l *Log) SelectAll() {
	start, end := l.bounds()
	l.anchor = point{line: start}
	l.caret = point{lines.Before(l.Journal, l.format.Options, end, 1), math.MaxInt32}
}

// Selected returns the selected text, without times and senders.
func (l *Log) Selected() (string, error) {
	from, to := l.selection()
	if from == to {
		return "", nil
	}
	if to.line-from.line > maxCopy {
		return "", fmt.Errorf("the selection is larger than %d MiB; use Save instead", maxCopy>>20)
	}
	var parts []string
	for line := range l.scan(from.line, to.line+1) {
		cells := line.Cells
		if line.Offset == to.line {
			cells = cells[:min(to.column, len(cells))]
		}
		if line.Offset == from.line {
			cells = cells[min(from.column, len(cells)):]
		}
		if line.Offset != from.line || from.column < remarkColumns {
			parts = append(parts, vt.Text(cells))
		}
		parts = append(parts, l.selectedRemarks(line, from, to)...)
	}
	return strings.Join(parts, "\n"), nil
}

// SelectedSpan returns offsets that cover the selected lines. They are equal if there are none.
func (l *Log) SelectedSpan() (from, to int64) {
	first, last := l.selection()
	if first == last {
		return 0, 0
	}
	return first.line, last.line + 1
}
