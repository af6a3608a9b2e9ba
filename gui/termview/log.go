package termview

import (
	"cmp"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"slices"
	"time"
)

// Format says how a Log shows its lines.
type Format struct {
	lines.Options
	Timestamps bool
	// Delta shows the time since the line before.
	Delta bool
	// AutoScroll keeps the newest line in view unless the user has scrolled away.
	AutoScroll bool
}

// Log is one port's traffic with a scroll position and a selection. Both are
// journal offsets, so they stay still while data arrives.
type Log struct {
	Journal *journal.Journal
	Marks
	// Term and Words, if set, put the app's own names and notes into the window's words.
	Term  func(string) string
	Words func(error) string
	// Date, if set, words the rows that show where a day begins.
	Date func(time.Time) string
	// Explain, if set, gives remarks on a received line that has none.
	Explain func(lines.Line) []string

	format        Format
	columns, rows int
	top           point
	detached      bool
	visible       []row
	atEnd         bool
	anchor, caret point
	// pointedAt is the offset that was last gone to, if isPointing is set.
	pointedAt  int64
	isPointing bool
}

// point is a column in the line that starts at an offset.
type point struct {
	line   int64
	column int
}

func (p point) before(q point) bool {
	return p.line < q.line || p.line == q.line && p.column < q.column
}

// row is as much of a line as fits the width.
type row struct {
	point
	next   int64
	gutter []vt.Cell
	cells  []vt.Cell
}

var (
	faint      = vt.Style{Attr: vt.Faint}
	byEngineer = vt.Style{FG: vt.Indexed(4)}
	byOthers   = vt.Style{FG: vt.Indexed(5)}
)

// SetFormat changes how lines are shown. What was cleared stays hidden.
func (l *Log) SetFormat(f Format) {
	f.Floor, f.HexWidth = l.format.Floor, l.format.HexWidth
	if f == l.format {
		return
	}
	if f.Options != l.format.Options {
		l.anchor, l.top.column = l.caret, 0
	}
	if f.AutoScroll && !l.format.AutoScroll {
		l.detached = false
	}
	l.format = f
}

// Options returns how the journal is split into the lines that are shown.
func (l *Log) Options() lines.Options { return l.format.Options }

// Clear hides all traffic so far. AI clients can still read what they have not read.
func (l *Log) Clear() {
	l.format.Floor = l.Journal.End()
	l.top, l.detached, l.anchor = point{line: l.format.Floor}, false, l.caret
}

// Unclear shows the traffic that Clear has hidden.
func (l *Log) Unclear() { l.format.Floor = 0 }

// Time is that of the line in the middle of the view, or zero while the newest lines are shown.
func (l *Log) Time() time.Time {
	if l.atEnd || len(l.visible) == 0 {
		return time.Time{}
	}
	return l.Journal.TimeAt(l.visible[len(l.visible)/2].line)
}

// Behind reports whether newer lines are below the view.
func (l *Log) Behind() bool { return !l.atEnd }

// ScrollToEnd shows the newest lines.
func (l *Log) ScrollToEnd() {
	l.detached = false
	if last := l.rowsBefore(point{line: lines.Newest}, l.rows); len(last) > 0 {
		l.top = last[0].point
	}
}

func (l *Log) gutter(line lines.Line, style vt.Style) []vt.Cell {
	var cells []vt.Cell
	if l.format.Timestamps && l.format.Delta {
		cells = vt.AppendText(cells, fmt.Sprintf("%+12.3f ", line.Time.Sub(cmp.Or(line.Previous, line.Time)).Seconds()),
			faint)
	} else if l.format.Timestamps {
		cells = vt.AppendText(cells, line.Time.Format(timeLayout), faint)
	}
	space := vt.AppendText(nil, " ", style)
	if line.Offset <= l.pointedAt && l.pointedAt < line.Next && l.isPointing {
		space = vt.AppendText(nil, "▶", Alert)
	}
	if l.isBookmarked(line) {
		space = vt.AppendText(nil, "◆", byEngineer)
	}
	cells = append(vt.AppendText(cells, line.Kind.Arrow(), style), space...)
	switch {
	case l.format.Hex && line.Kind != journal.Note:
		return vt.AppendText(cells, fmt.Sprintf("%08X  ", uint32(line.Position)), faint)
	case line.Origin != "":
		const longestSender = 32
		sender := []rune(l.term(line.Origin))
		if len(sender) > longestSender {
			sender = append(sender[:longestSender-1], '…')
		}
		return vt.AppendText(cells, string(sender)+": ", style)
	}
	return cells
}

func (l *Log) term(name string) string {
	if l.Term == nil {
		return name
	}
	return l.Term(name)
}

// words returns the window's words for a note, if it has a code.
func (l *Log) words(text string, m *coded.Message) string {
	if l.Words == nil || m == nil {
		return text
	}
	return vt.Plain(l.Words(m))
}

// wrap appends the rows of a line.
func (l *Log) wrap(rows []row, line lines.Line) []row {
	style, cells := faint, slices.Clone(line.Cells)
	if line.Kind == journal.Note {
		cells = vt.AppendText(nil, l.words(line.Text(), line.Message), faint)
	}
	if line.Kind.Direction() == "tx" {
		style = byOthers
		if line.Role == access.Engineer {
			style = byEngineer
		}
		for i := range cells {
			cells[i].FG = style.FG
		}
	}
	l.mark(line, cells)
	rows = l.addDate(rows, line)
	gutter := l.gutter(line, style)
	width := max(l.columns-len(gutter), 2)
	// One row, whatever the width. The sender comes last, so the columns line up.
	if l.format.Hex && line.Kind != journal.Note {
		if line.Origin != "" {
			cells = vt.AppendText(cells, "  "+l.term(line.Origin), style)
		}
		return append(rows, row{point{line.Offset, 0}, line.Next, gutter, cells[:min(len(cells), width)]})
	}
	for start := 0; start == 0 || start < len(cells); {
		end := min(start+width, len(cells))
		if end < len(cells) && cells[end].Rune == 0 {
			end-- // A wide character stays whole.
		}
		rows = append(rows, row{point{line.Offset, start}, line.Next, gutter, cells[start:end]})
		if start == 0 && end < len(cells) {
			gutter = slices.Repeat([]vt.Cell{{Rune: ' '}}, len(gutter))
		}
		start = max(end, start+1)
	}
	return l.addRemarks(rows, line, len(gutter))
}

// dateColumn puts the row with a date before its line.
const dateColumn = -1

// addDate appends a row where the day changes, and above the first line unless that is of today.
func (l *Log) addDate(rows []row, line lines.Line) []row {
	day := func(at time.Time) [2]int { return [2]int{at.Year(), at.YearDay()} }
	if l.Date == nil || day(line.Time) == day(cmp.Or(line.Previous, time.Now())) {
		return rows
	}
	gutter := vt.AppendText(nil, "── "+l.Date(line.Time)+" ──", vt.Style{Attr: vt.Bold})
	return append(rows, row{point{line.Offset, dateColumn}, line.Next, gutter, nil})
}

// rowsFrom returns up to n rows, the first of which holds p.
func (l *Log) rowsFrom(p point, n int) []row {
	var rows []row
	for line := range l.scan(p.line, lines.Newest) {
		rows = l.wrap(rows, line)
		for len(rows) > 1 && rows[1].line == p.line && rows[1].column <= p.column {
			rows = rows[1:]
		}
		if len(rows) >= n {
			return rows[:n]
		}
	}
	return rows
}

// rowsBefore returns the last n rows that start before p.
func (l *Log) rowsBefore(p point, n int) []row {
	to := min(p.line, l.Journal.End())
	exact := l.startBefore(to, n)
	// Lines that wrap many times fill the view from far fewer than n.
	likely := max(exact, to-int64(4*n*l.columns))
	var rows []row
	for _, from := range []int64{likely, exact} {
		rows = rows[:0]
		for line := range l.scan(from, to+1) {
			rows = l.wrap(rows, line)
		}
		rows = slices.DeleteFunc(rows, func(r row) bool { return !r.before(p) })
		if len(rows) >= n || from == exact {
			break
		}
	}
	return rows[max(len(rows)-n, 0):]
}

// fitHex chooses the most bytes for a row that fit, each with its two digits, a blank and its character.
func (l *Log) fitHex() {
	const arrowAndOffset, fewest = 13, 4
	if !l.format.Hex {
		return
	}
	room := l.columns - arrowAndOffset
	if l.format.Timestamps {
		room -= len(timeLayout)
	}
	l.format.HexWidth = 16
	for l.format.HexWidth > fewest && 4*l.format.HexWidth > room {
		l.format.HexWidth /= 2
	}
}

// layout finds the visible rows.
func (l *Log) layout(columns, rows int) {
	l.columns, l.rows = columns, rows
	l.fitHex()
	if l.format.AutoScroll && !l.detached {
		l.visible, l.atEnd = l.rowsBefore(point{line: lines.Newest}, rows), true
	} else {
		l.visible = l.rowsFrom(l.top, rows+1)
		l.atEnd = len(l.visible) <= rows
		l.visible = l.visible[:min(len(l.visible), rows)]
		if l.atEnd && l.Narrowed { // The matches may all be above where the view stood.
			l.visible = l.rowsBefore(point{line: lines.Newest}, rows)
		}
	}
	if len(l.visible) > 0 {
		l.top = l.visible[0].point
	}
}

// scroll moves the view by n rows, towards newer ones if n is positive.
func (l *Log) scroll(n int) {
	if n < 0 {
		if earlier := l.rowsBefore(l.top, -n); len(earlier) > 0 {
			l.top, l.detached = earlier[0].point, true
		}
	} else if later := l.rowsFrom(l.top, n+l.rows+1); len(later) > n+l.rows {
		l.top = later[n].point
	} else {
		l.ScrollToEnd()
	}
}

func (l *Log) bounds() (start, end int64) {
	start, end = l.Journal.Bounds()
	return max(start, l.format.Floor), end
}

// scrollTo moves to a share, from 0 to 1, of the bytes held.
func (l *Log) scrollTo(share float64) {
	start, end := l.bounds()
	l.top, l.detached = point{line: start + int64(max(share, 0)*float64(end-start))}, true
	l.scroll(0)
}

// extent returns the shares of the bytes held that are above the view's top and bottom.
func (l *Log) extent() (top, bottom float64) {
	start, end := l.bounds()
	if len(l.visible) == 0 || end == start {
		return 0, 1
	}
	top, bottom = float64(l.top.line-start)/float64(end-start), 1
	if !l.atEnd {
		bottom = float64(l.visible[len(l.visible)-1].next-start) / float64(end-start)
	}
	return max(top, 0), bottom
}

// grid returns the visible rows as they are painted.
func (l *Log) grid(palette *Palette) [][]vt.Cell {
	from, to := l.selection()
	grid := make([][]vt.Cell, len(l.visible))
	for y, r := range l.visible {
		grid[y] = slices.Concat(r.gutter, r.cells)
		for x, c := range r.cells {
			if c.BG == matchColor {
				grid[y][len(r.gutter)+x].BG = palette.Match
			}
			if p := (point{r.line, r.column + x}); from != to && !p.before(from) && p.before(to) {
				cell := &grid[y][len(r.gutter)+x]
				cell.BG, cell.Attr = palette.Selection, cell.Attr&^vt.Reverse
			}
		}
	}
	return grid
}
