package vt

import (
	"cmp"
	"serialdeck/core/text/codec"
	"slices"

	"github.com/charmbracelet/x/ansi"
)

const (
	tabWidth   = 8
	insertMode = 4
	// maxLineCells stops cursor movement from making a short line huge.
	maxLineCells = 1 << 15
)

// LineRenderer draws a stream one line at a time, as a log shows it. Colour,
// carriage return and erasing work within the line. Colour, and a character or
// sequence that is cut short, carry over to the next.
type LineRenderer struct {
	decoder codec.Decoder
	parser  Parser
	style   Style
	cells   []Cell
	column  int
	// inserting makes a character push the rest of the line right. Line editors use that on a VT220.
	inserting bool
	// repainting is set from a CR until the cursor is moved. New text then replaces the row, and is not mixed with it.
	repainting bool
	// plain is set for Row. Cells then have no colour, and FG holds how many bytes had been used when each was drawn.
	plain, isVerbatim bool
	used              int
}

// NewLineRenderer returns a renderer for text in the given encoding.
func NewLineRenderer(e codec.Encoding) *LineRenderer {
	l := &LineRenderer{decoder: codec.Decoder{Encoding: e}}
	l.parser = NewParser(ansi.Handler{HandleCsi: l.csi})
	return l
}

// Render returns the cells of one line. They are valid until the next call.
func (l *LineRenderer) Render(raw []byte) []Cell {
	l.cells, l.column, l.inserting = l.cells[:0], 0, false
	l.repainting, l.used = false, 0
	l.decoder.Feed(raw, l.feed)
	return l.cells
}

func (l *LineRenderer) feed(r rune, size int) {
	l.used += size
	if !l.parser.Feed(r) {
		return
	}
	switch r {
	case '\n', '\a':
	case '\r':
		l.column, l.repainting = 0, true
	case '\b':
		l.column, l.repainting = max(l.column-1, 0), false
	case '\t':
		l.tab()
	default:
		if isMark(r) {
			addMark(l.cells, l.column, r)
			return
		}
		style := l.style
		if l.plain {
			r, style = cmp.Or(r, Visible(r)), Style{FG: Color(l.used)}
		} else if Visible(r) != r {
			r, style = Visible(r), Style{Attr: Faint}
		}
		l.put(Cell{r, style})
		if Width(r) == 2 {
			l.put(Cell{0, style})
		}
	}
}

func (l *LineRenderer) moveTo(column int) { l.column = min(max(column, 0), maxLineCells) }

func (l *LineRenderer) tab() {
	next := l.column + tabWidth - l.column%tabWidth
	if l.plain && l.column >= len(l.cells) {
		l.put(Cell{'\t', Style{FG: Color(l.used)}})
		for l.column < min(next, maxLineCells) {
			l.put(Cell{})
		}
	}
	l.moveTo(next)
}

func (l *LineRenderer) put(c Cell) {
	if l.repainting && l.column < len(l.cells) && l.cells[l.column].Rune != c.Rune {
		l.cells = l.cells[:l.column]
	}
	if l.inserting && l.column < len(l.cells) && len(l.cells) < maxLineCells {
		l.cells = slices.Insert(l.cells, l.column, c)
	}
	for len(l.cells) <= l.column {
		l.cells = append(l.cells, Cell{Rune: ' '})
	}
	l.cells[l.column] = c
	l.moveTo(l.column + 1)
}

func (l *LineRenderer) csi(cmd ansi.Cmd, params ansi.Params) {
	if cmd.Prefix() != 0 || cmd.Intermediate() != 0 {
		return
	}
	const furthest = 256 // Programs move to column 999 only to measure the screen.
	n, _, _ := params.Param(0, 0)
	steps := min(max(n, 1), furthest)
	l.repainting = l.repainting && cmd.Final() == 'm'
	switch cmd.Final() {
	case 'm':
		l.style.applySGR(params)
	case 'K', 'J':
		switch {
		case n == 0:
			l.cells = l.cells[:l.clip(l.column)]
		case n == 1:
			l.blank(0, l.column+1)
		case n == 2 && cmd.Final() == 'K':
			l.cells = l.cells[:0]
		}
	case 'C':
		l.moveTo(l.column + steps)
	case 'D':
		l.moveTo(l.column - steps)
	case 'G', '`':
		l.moveTo(steps - 1)
	case 'P':
		l.cells = slices.Delete(l.cells, l.clip(l.column), l.clip(l.column+steps))
	case 'X':
		l.blank(l.column, l.column+steps)
	case '@':
		if l.column < len(l.cells) && len(l.cells) < maxLineCells {
			l.cells = slices.Insert(l.cells, l.column, slices.Repeat([]Cell{{Rune: ' '}}, steps)...)
		}
	case 'h', 'l':
		if n == insertMode {
			l.inserting = cmd.Final() == 'h'
		}
	}
}

func (l *LineRenderer) clip(column int) int { return min(column, len(l.cells)) }

func (l *LineRenderer) blank(from, to int) {
	for i := from; i < l.clip(to); i++ {
		l.cells[i] = Cell{Rune: ' '}
	}
}
