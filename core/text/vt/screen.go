package vt

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Limits on a screen's size.
const (
	MaxColumns = 500
	MaxRows    = 200
)

// Modes are the settings that change what keys and pastes send.
type Modes struct {
	AppCursor, BracketedPaste bool
	Mouse                     MouseMode
	// MouseSGR chooses the encoding of mouse reports that has no limit on the column.
	MouseSGR bool
	// Enter and Backspace, if set, are what those keys send in place of CR and DEL.
	Enter, Backspace string
}

type cursor struct {
	x, y     int
	style    Style
	graphics [2]bool // Whether G0 and G1 are the line drawing set.
	shifted  int
	origin   bool
}

// Screen is a VT100 and xterm screen. It is not safe for concurrent use.
type Screen struct {
	// CRFeeds and LFReturns suit devices that end lines with only one of the two.
	CRFeeds, LFReturns bool
	// OnReply receives the answers to the device's queries.
	OnReply func(string)
	// Now is when the text that is being fed arrived.
	Now time.Time

	parser        Parser
	columns, rows int
	grid          []Row
	scrollback    []Row
	// scrolled is the number of the screen's top row.
	scrolled int64
	// hidden is the main screen while the alternate one is shown, and otherwise nil.
	hidden []Row
	cursor
	// saved is the shown screen's saved cursor, and savedHidden the other screen's.
	saved, savedHidden cursor
	top, bottom        int
	tabs               [MaxColumns]bool
	modes              Modes

	wrapDue, noWrap, insert, noCursor, afterCR bool
	last                                       rune
}

// NewScreen returns a blank 80×24 screen.
func NewScreen() *Screen {
	s := &Screen{OnReply: func(string) {}}
	s.parser = NewParser(ansi.Handler{HandleCsi: s.csi, HandleEsc: s.escape})
	s.Resize(80, 24)
	s.reset()
	return s
}

func (s *Screen) reset() {
	s.cursor, s.saved, s.modes, s.hidden = cursor{}, cursor{}, Modes{}, nil
	s.savedHidden = cursor{}
	s.wrapDue, s.noWrap, s.insert, s.noCursor = false, false, false, false
	s.top, s.bottom = 0, s.rows-1
	for x := range s.tabs {
		s.tabs[x] = x%tabWidth == 0
	}
	s.eraseRows(0, s.rows)
}

// Resize wraps the main screen and its scrollback anew. A full-screen program has to paint its own again.
func (s *Screen) Resize(columns, rows int) {
	columns, rows = min(max(columns, 2), MaxColumns), min(max(rows, 1), MaxRows)
	if columns == s.columns && rows == s.rows {
		return
	}
	s.columns, s.rows = columns, rows
	s.top, s.bottom = 0, rows-1
	switch {
	case s.grid == nil:
		s.grid = s.fit(nil)
	case s.Alternate():
		s.grid, s.hidden = s.fit(s.grid), s.reflow(s.hidden, &s.savedHidden)
	default:
		if s.wrapDue {
			s.x++
		}
		s.grid = s.reflow(s.grid, &s.cursor)
	}
	atEdge := s.x >= columns && !s.Alternate()
	s.moveTo(s.x, s.y)
	s.wrapDue = atEdge
}

// fit copies rows into a grid of the screen's size.
func (s *Screen) fit(old []Row) []Row {
	grid := make([]Row, s.rows)
	copy(grid, old)
	for y, row := range grid {
		grid[y].Cells = slices.Repeat([]Cell{{Rune: ' '}}, s.columns)
		copy(grid[y].Cells, row.Cells)
	}
	return grid
}

// Snapshot is a copy of what a screen shows.
type Snapshot struct {
	Grid [][]Cell
	X, Y int
	Modes
	CursorVisible, Alternate bool
}

// Snapshot copies the screen.
func (s *Screen) Snapshot() Snapshot {
	grid := make([][]Cell, s.rows)
	for y, row := range s.grid {
		grid[y] = slices.Clone(row.Cells)
	}
	return Snapshot{grid, s.x, s.y, s.modes, !s.noCursor, s.Alternate()}
}

// Alternate reports whether a full-screen program has the screen.
func (s *Screen) Alternate() bool { return s.hidden != nil }

// Lines returns each row's text without its trailing blanks.
func (s Snapshot) Lines() []string {
	lines := make([]string, len(s.Grid))
	for y, row := range s.Grid {
		lines[y] = strings.TrimRight(Text(row), " ")
	}
	return lines
}

// lineDrawing is DEC's special graphics set, from the backquote on.
var lineDrawing = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

// Feed takes the next character from the device.
func (s *Screen) Feed(r rune) {
	if !s.parser.Feed(r) {
		return
	}
	afterCR := s.afterCR
	s.afterCR = r == '\r'
	switch r {
	case '\r':
		s.moveTo(0, s.y)
		if s.CRFeeds && !afterCR {
			s.index()
		}
	case '\n', '\v', '\f':
		if s.LFReturns {
			s.moveTo(0, s.y)
		}
		if !s.CRFeeds || !afterCR {
			s.index()
		}
	case '\b':
		s.moveTo(s.x-1, s.y)
	case '\t':
		s.tab(1)
	case ansi.SO, ansi.SI:
		s.shifted = int(ansi.SI - r)
	default:
		if s.graphics[s.shifted] && r >= '`' && r <= '~' {
			r = lineDrawing[r-'`']
		}
		s.print(r)
	}
}

func (s *Screen) print(r rune) {
	width := Width(r)
	if isMark(r) {
		after := s.x
		if s.wrapDue {
			after++
		}
		addMark(s.grid[s.y].Cells, after, r)
		return
	}
	if width == 0 {
		return
	}
	if (s.wrapDue || s.x+width > s.columns) && !s.noWrap {
		s.grid[s.y].Wraps = true
		s.moveTo(0, s.y)
		s.index()
	}
	s.x = min(s.x, s.columns-width)
	if s.insert {
		s.shiftRow(width)
	}
	if s.grid[s.y].Time.IsZero() {
		s.grid[s.y].Time = s.Now
	}
	row := s.grid[s.y].Cells
	s.erase(s.x, s.x+width)
	row[s.x], s.last = Cell{r, s.style}, r
	if width == 2 {
		row[s.x+1] = Cell{0, s.style}
	}
	s.wrapDue = s.x+width == s.columns
	s.x = min(s.x+width, s.columns-1)
}

func (s *Screen) moveTo(x, y int) {
	s.x, s.y, s.wrapDue = min(max(x, 0), s.columns-1), min(max(y, 0), s.rows-1), false
}

func (s *Screen) tab(direction int) {
	x := s.x + direction
	for x > 0 && x < s.columns-1 && !s.tabs[x] {
		x += direction
	}
	s.moveTo(x, s.y)
}

func (s *Screen) blank(cells []Cell) {
	for i := range cells {
		cells[i] = Cell{' ', Style{BG: s.style.BG}}
	}
}

// erase blanks part of the cursor's row, and the other half of any wide character that it cuts.
func (s *Screen) erase(from, to int) {
	row := s.grid[s.y].Cells
	to = min(to, s.columns)
	if from > 0 && row[from].Rune == 0 {
		from--
	}
	if to < s.columns && row[to].Rune == 0 {
		to++
	}
	s.blank(row[from:to])
}

func (s *Screen) eraseRows(from, to int) {
	for y := from; y < to; y++ {
		s.grid[y] = Row{Cells: s.grid[y].Cells}
		s.blank(s.grid[y].Cells)
	}
}

// shiftRow moves the rest of the cursor's row right, or left if n is negative.
func (s *Screen) shiftRow(n int) {
	rest := s.grid[s.y].Cells[s.x:]
	n = min(max(n, -len(rest)), len(rest))
	if n > 0 {
		copy(rest[n:], rest)
		s.blank(rest[:n])
	} else {
		s.blank(rest[copy(rest, rest[-n:]):])
	}
}

// scroll moves the rows from top to the region's bottom up, or down if n is negative.
func (s *Screen) scroll(top, n int) {
	region := s.grid[top : s.bottom+1]
	n = min(max(n, -len(region)), len(region))
	split := (n + len(region)) % len(region)
	slices.Reverse(region[:split])
	slices.Reverse(region[split:])
	slices.Reverse(region)
	if n > 0 {
		s.eraseRows(s.bottom+1-n, s.bottom+1)
	} else {
		s.eraseRows(top, top-n)
	}
}

func (s *Screen) index() {
	if s.y == s.bottom {
		if s.top == 0 && !s.Alternate() {
			s.keep(s.grid[0])
		}
		s.scroll(s.top, 1)
		s.wrapDue = false
	} else {
		s.moveTo(s.x, s.y+1)
	}
}
