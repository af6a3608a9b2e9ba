package echo

import (
	"serialdeck/core/text/match/pattern"
	"slices"
	"strings"
)

// row is one row of a terminal, as far as the echo needs it.
type row struct {
	cells  []rune
	column int
	// reach is the furthest column since the row was last begun.
	reach int
}

func (w *row) moveTo(column int) {
	w.column = min(max(column, 0), 2*longestRow)
	w.reach = max(w.reach, w.column)
}

func (w *row) put(r rune) {
	for len(w.cells) <= w.column {
		w.cells = append(w.cells, ' ')
	}
	w.cells[w.column] = r
	w.moveTo(w.column + 1)
}

// erase wipes from the cursor on, or for any other part the whole row. It reports whether that hid anything.
func (w *row) erase(part int) bool {
	from := 0
	if part == 0 {
		from = min(w.column, len(w.cells))
	}
	hid := slices.ContainsFunc(w.cells[from:], func(r rune) bool { return !IsBlank(r) })
	w.cells = w.cells[:from]
	return hid
}

// shift deletes (P), blanks (X) or inserts (@) n cells at the cursor.
func (w *row) shift(operation byte, n int) {
	if w.column >= len(w.cells) {
		return
	}
	if operation != '@' {
		n = min(n, len(w.cells)-w.column)
		w.cells = slices.Delete(w.cells, w.column, w.column+n)
	}
	if operation != 'P' {
		w.cells = slices.Insert(w.cells, w.column, slices.Repeat([]rune{' '}, n)...)
	}
	w.cells = w.cells[:min(len(w.cells), 2*longestRow)]
}

// rowMatch compares a row's visible characters with a sent line, one at a time.
type rowMatch struct {
	// anywhere follows the line after any prompt.
	anywhere pattern.Literal
	// resumed follows it from where an earlier row left off, or a little before. A guess that has failed is -1.
	resumed [overlap + 1]int
	visible int
	// seen holds the visible characters. Unless it is lenient, the line counts only at their start or after a prompt.
	seen        []rune
	lenient     bool
	needsPrompt bool
	promptEnd   rune
	// furthest is the most of the line that the row has surely shown.
	furthest int
}

func newRowMatch(line *pattern.Literal, earlier int) rowMatch {
	m := rowMatch{anywhere: *line}
	m.anywhere.Matched = 0
	for back := range m.resumed {
		m.resumed[back] = earlier - back
		if m.resumed[back] <= 0 {
			m.resumed[back] = -1
		}
	}
	return m
}

func (m *rowMatch) step(r rune) {
	if IsBlank(r) {
		return
	}
	m.visible++
	m.seen = append(m.seen, r)
	m.anywhere.Step(r)
	if matched := m.afterPrompt(); matched == m.visible || matched >= surelyEcho {
		m.furthest = max(m.furthest, matched)
	}
	want := m.anywhere.Want
	for i, at := range m.resumed {
		m.resumed[i] = -1
		if at >= 0 && at < len(want) && want[at] == r {
			m.resumed[i] = at + 1
			m.furthest = max(m.furthest, at+1)
		}
	}
}

// afterPrompt is how much of the line the row ends in, if what stands before that may be a prompt.
// So the reply mode=auto is no echo of auto.
func (m *rowMatch) afterPrompt() int {
	matched := m.anywhere.Matched
	if matched == m.visible && m.needsPrompt {
		return 0
	}
	if matched == 0 || matched == m.visible || m.lenient && !m.needsPrompt {
		return matched
	}
	if before := m.seen[m.visible-matched-1]; before == m.promptEnd || strings.ContainsRune("#$>%❯", before) {
		return matched
	}
	return 0
}

// atCursor is how much of the line the text up to here would complete.
func (m *rowMatch) atCursor() int {
	if m.visible == 0 {
		return 0
	}
	return max(m.afterPrompt(), slices.Max(m.resumed[:]))
}

func (m *rowMatch) reached() int     { return m.furthest }
func (m *rowMatch) complete() bool   { return m.atCursor() == len(m.anywhere.Want) }
func (m *rowMatch) isWholeRow() bool { return m.anywhere.Complete() && m.visible == m.anywhere.Matched }
