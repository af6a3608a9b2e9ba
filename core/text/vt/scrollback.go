package vt

import (
	"slices"
	"time"
)

// MaxScrollback is how many rows a screen keeps above its top.
const MaxScrollback = 10_000

// Row is one row of a screen or of its scrollback.
type Row struct {
	Cells []Cell
	// Wraps says that the next row continues this one.
	Wraps bool
	// Time is when its first character arrived.
	Time time.Time
}

// Rows gives rows by numbers that stay the same as they scroll. The last rows are the screen's.
type Rows interface {
	// Span returns the number of the oldest row, and the number after the last.
	Span() (first, end int64)
	// Row's cells must not be changed or kept.
	Row(n int64) Row
}

// Span implements Rows. A full-screen program has no scrollback.
func (s *Screen) Span() (first, end int64) {
	first, end = s.scrolled-int64(len(s.scrollback)), s.scrolled+int64(s.rows)
	if s.Alternate() {
		first = s.scrolled
	}
	return first, end
}

// Row implements Rows.
func (s *Screen) Row(n int64) Row {
	if n >= s.scrolled {
		return s.grid[n-s.scrolled]
	}
	return s.scrollback[len(s.scrollback)-int(s.scrolled-n)]
}

// Span implements Rows.
func (s Snapshot) Span() (first, end int64) { return 0, int64(len(s.Grid)) }

// Row implements Rows.
func (s Snapshot) Row(n int64) Row { return Row{Cells: s.Grid[n]} }

// ClearScrollback drops the rows above the screen.
func (s *Screen) ClearScrollback() { s.scrollback = nil }

// used returns the cells of a row without the blanks after its end.
func (r Row) used() []Cell {
	cells := r.Cells
	for !r.Wraps && len(cells) > 0 && cells[len(cells)-1] == (Cell{Rune: ' '}) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// keep copies a row that leaves the top into the scrollback.
func (s *Screen) keep(row Row) {
	var spare []Cell
	if len(s.scrollback) >= MaxScrollback {
		spare = s.scrollback[0].Cells[:0]
		s.scrollback = s.scrollback[1:]
	}
	row.Cells = append(spare, row.used()...)
	s.scrollback = append(s.scrollback, row)
	s.scrolled++
}

// keepScreen saves what a clear is about to erase.
func (s *Screen) keepScreen() {
	if !s.Alternate() {
		for _, row := range s.grid[:usedRows(s.grid, 0)] {
			s.keep(row)
		}
	}
}

// usedRows counts the rows down to the last one with text, and at least so many.
func usedRows(grid []Row, atLeast int) int {
	n := len(grid)
	for n > atLeast && len(grid[n-1].used()) == 0 {
		n--
	}
	return n
}

// reflow wraps the scrollback and the main screen to the current size, and keeps the cursor at its place in the text.
func (s *Screen) reflow(grid []Row, at *cursor) []Row {
	old := slices.Concat(s.scrollback, grid[:usedRows(grid, min(at.y+1, len(grid)))])
	cursorRow := len(s.scrollback) + min(at.y, len(grid)-1)
	var rows []Row
	for start := 0; start < len(old); {
		line, cursorAt := Row{Time: old[start].Time}, -1
		end := start
		for more := true; more && end < len(old); end++ {
			if end == cursorRow {
				cursorAt = len(line.Cells) + at.x
			}
			line.Cells, more = append(line.Cells, old[end].used()...), old[end].Wraps
		}
		for len(line.Cells) < cursorAt {
			line.Cells = append(line.Cells, Cell{Rune: ' '})
		}
		for _, row := range wrap(line, s.columns) {
			if cursorAt >= 0 && (cursorAt < len(row.Cells) || !row.Wraps) {
				at.x, at.y = cursorAt, len(rows)
				cursorAt = -1
			}
			cursorAt -= len(row.Cells)
			rows = append(rows, row)
		}
		start = end
	}
	above := min(max(len(rows)-s.rows, 0), at.y)
	at.y -= above
	s.scrolled += int64(above - len(s.scrollback))
	s.scrollback = rows[max(above-MaxScrollback, 0):above:above]
	return s.fit(rows[above:])
}

// wrap cuts a line into rows. A wide character stays whole.
func wrap(line Row, columns int) (rows []Row) {
	cells := line.Cells
	for len(cells) > columns {
		n := columns
		if cells[n].Rune == 0 {
			n--
		}
		rows = append(rows, Row{Cells: cells[:n:n], Wraps: true, Time: line.Time})
		cells = cells[n:]
	}
	return append(rows, Row{Cells: cells, Time: line.Time})
}
