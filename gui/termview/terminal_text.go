package termview

import (
	"regexp"
	"serialdeck/core/text/vt"
	"slices"
	"sort"
	"strings"
	"unicode"
)

// stretch is the cells from one point of a terminal up to another.
type stretch struct{ from, to point }

// wholeLine is a line of a terminal with the rows that it has wrapped to.
type wholeLine struct {
	cells []vt.Cell
	// starts holds where in cells each row begins, and first is the number of the first row.
	starts []int
	first  int64
}

// lineAt returns the line that holds a row.
func lineAt(rows vt.Rows, n int64) (line wholeLine) {
	first, end := rows.Span()
	line.first = min(max(n, first), end-1)
	for line.first > first && rows.Row(line.first-1).Wraps {
		line.first--
	}
	for n, more := line.first, true; more && n < end; n++ {
		row := rows.Row(n)
		line.starts = append(line.starts, len(line.cells))
		line.cells, more = append(line.cells, row.Cells...), row.Wraps
	}
	return line
}

func (l wholeLine) next() int64 { return l.first + int64(len(l.starts)) }

func (l wholeLine) pointOf(index int) point {
	row := sort.SearchInts(l.starts, index+1) - 1
	return point{l.first + int64(row), index - l.starts[row]}
}

// indexOf gives the nearest end of the line for a point outside it.
func (l wholeLine) indexOf(p point) int {
	switch {
	case p.line < l.first:
		return 0
	case p.line >= l.next():
		return len(l.cells)
	}
	return min(l.starts[p.line-l.first]+p.column, len(l.cells))
}

// wordAround returns the run of characters that are not blank.
func wordAround(cells []vt.Cell, index int) (from, to int) {
	inWord := func(i int) bool { return i >= 0 && i < len(cells) && !unicode.IsSpace(cells[i].Rune) }
	for from = index; inWord(index) && inWord(from-1); {
		from--
	}
	for to = index; inWord(to); {
		to++
	}
	return from, to
}

func (t *Terminal) pointAt(x, y int) point {
	return point{t.top + int64(min(max(y, 0), t.rows-1)), max(x-t.gutterWidth(), 0)}
}

func (t *Terminal) beginSelection(x, y int)  { t.anchor = t.pointAt(x, y) }
func (t *Terminal) extendSelection(x, y int) { t.caret = t.pointAt(x, y) }

func (t *Terminal) selectWord(x, y int) {
	t.look(func(rows vt.Rows) {
		p := t.pointAt(x, y)
		line := lineAt(rows, p.line)
		from, to := wordAround(line.cells, line.indexOf(p))
		t.anchor, t.caret = line.pointOf(from), line.pointOf(to)
	})
}

func (t *Terminal) selectLine(y int) {
	t.look(func(rows vt.Rows) {
		line := lineAt(rows, t.pointAt(0, y).line)
		t.anchor, t.caret = line.pointOf(0), line.pointOf(len(line.cells))
	})
}

// Selected returns the selected text. A line that has wrapped is one line.
func (t *Terminal) Selected() string {
	from, to := ordered(t.anchor, t.caret)
	if from == to {
		return ""
	}
	var texts []string
	t.look(func(rows vt.Rows) {
		first, end := rows.Span()
		for n := max(from.line, first); n <= min(to.line, end-1); {
			line := lineAt(rows, n)
			cells := line.cells[line.indexOf(from):max(line.indexOf(to), line.indexOf(from))]
			texts, n = append(texts, strings.TrimRight(vt.Text(cells), " ")), line.next()
		}
	})
	return strings.Join(texts, "\n")
}

// terminalSearch is what Find has found.
type terminalSearch struct {
	pattern *regexp.Regexp
	matches []stretch
	// current is the match that was last stepped to. stepped says whether there is one.
	current point
	stepped bool
	// searchedTo is where the scrollback ended at the last search. Rows before it do not change, unless stale is set.
	searchedTo int64
	stale      bool
}

// Find brings the matches of a pattern up to date. nil ends the search.
func (t *Terminal) Find(pattern *regexp.Regexp) {
	if pattern != t.pattern || t.stale {
		t.terminalSearch = terminalSearch{pattern: pattern}
	}
	if pattern == nil {
		return
	}
	t.look(func(rows vt.Rows) {
		first, end := rows.Span()
		n := lineAt(rows, t.searchedTo).first
		t.matches = slices.DeleteFunc(t.matches, func(m stretch) bool { return m.from.line < first || m.from.line >= n })
		for n < end {
			line := lineAt(rows, n)
			for _, match := range matchingCells(pattern, line.cells) {
				t.matches = append(t.matches, stretch{line.pointOf(match[0]), line.pointOf(match[1])})
			}
			n = line.next()
		}
		t.searchedTo = end - int64(t.rows)
		t.stale = t.shown.Alternate // The scrollback is out of sight, and must be searched when it returns.
	})
}

// Found returns the number of matches, and which of them was stepped to, counting from 1.
func (t *Terminal) Found() (current, total int) {
	if i := t.matchAt(t.current); t.stepped && i < len(t.matches) {
		current = i + 1
	}
	return current, len(t.matches)
}

func (t *Terminal) matchAt(p point) int {
	return sort.Search(len(t.matches), func(i int) bool { return p.before(t.matches[i].to) })
}

// Step goes to the next match, or the previous, and round from one end to the other.
func (t *Terminal) Step(direction int) {
	if len(t.matches) == 0 {
		return
	}
	i := min(direction, 0)
	if t.stepped {
		i = t.matchAt(t.current) + direction
	}
	t.current, t.stepped = t.matches[(i+len(t.matches))%len(t.matches)].from, true
	t.top = t.current.line
	t.scroll(-t.rows / 2)
}

func (t *Terminal) markMatches(n int64, cells []vt.Cell, palette *Palette) {
	for _, match := range t.matches[t.matchAt(point{n, 0}):] {
		if match.from.line > n {
			return
		}
		for x := range cells {
			if p := (point{n, x}); !p.before(match.from) && p.before(match.to) {
				markMatch(&cells[x], palette.Match, t.stepped && match.from == t.current)
			}
		}
	}
}

func (t *Terminal) places(height int) barMarks {
	var hits []int
	for _, match := range t.matches {
		if y := int(t.share(match.from.line) * float64(height)); len(hits) == 0 || y > hits[len(hits)-1] {
			hits = append(hits, y)
		}
	}
	return barMarks{hits: hits}
}
