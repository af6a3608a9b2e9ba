package echo

import (
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/vt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	// surelyEcho is how many matching characters are no coincidence.
	surelyEcho = 8
	// longestRow bounds the work of a repaint. A longer line is taken to wrap there.
	longestRow = 1024
	// overlap is how many characters a line editor may print again when it wraps.
	overlap = 2
)

// rowVerdict is what a character has shown about the row that it ended.
type rowVerdict uint8

// The verdicts.
const (
	// rowOpen means that the row goes on.
	rowOpen rowVerdict = iota
	// rowEchoed means that the row completed the echo of a line.
	rowEchoed
	// rowUnfinished means that the row held part of the echo, or is about to be painted again.
	rowUnfinished
	// rowErased means that the row was wiped.
	rowErased
	// rowOutput means that the row was the device's own.
	rowOutput
	// rowEnding means that the character is the rest of the echo's line ending.
	rowEnding
)

// follower recognises the echo of what was sent by what each row of the terminal finally shows.
// How a line editor wraps, erases and repaints the row on the way does not matter. Blanks never count.
type follower struct {
	lines  []sentLine
	parser vt.Parser
	row    row
	match  rowMatch
	// earlier is how much of the line's echo earlier rows have shown.
	earlier int
	// repaints is set once the device has been seen to edit or break the row.
	repaints bool
	// finished is the line whose echo a CR has just ended. A repaint may still take that back.
	finished *sentLine
	afterCR  bool
	verdict  rowVerdict
	// alone says that the last echoed line was all that its row held.
	alone bool
	// lenient takes a row that ends in the line for its echo, whatever stands before that.
	lenient bool
	// needsPrompt takes the line only after a prompt, and not at the start of a row.
	needsPrompt bool
	// promptEnd is the last visible character of the prompt at which the stream began.
	promptEnd rune
}

type sentLine struct {
	*pattern.Literal
	needsEnding bool
}

// newFollower returns a follower that expects nothing yet.
func newFollower() *follower {
	e := &follower{}
	e.parser = vt.NewParser(ansi.Handler{HandleCsi: e.edit})
	return e
}

// begin takes the bytes just before the stream. They tell where the cursor is, and whether a sequence has begun.
func (e *follower) begin(before []byte) {
	for _, b := range before {
		if !e.parser.Feed(rune(b)) {
			continue
		}
		e.row.column++
		if !IsBlank(rune(b)) {
			e.promptEnd = rune(b)
		}
		if b == '\r' || b == '\n' {
			e.row.column, e.promptEnd = 0, 0
		}
	}
}

// expect announces text that the device may send back.
func (e *follower) expect(sent string) {
	wasPending := e.isPending()
	lines := strings.Split(strings.ReplaceAll(sent, "\r", "\n"), "\n")
	for i, line := range lines {
		visible, needsEnding := strings.Map(dropBlank, line), i < len(lines)-1
		// A key or two, such as the y that answers a question, would be found in any text.
		if len(visible) > maxAccidentalPrefix || visible != "" && needsEnding {
			e.lines = append(e.lines, sentLine{pattern.NewLiteral(visible), needsEnding})
		}
	}
	if !wasPending {
		e.row.cells, e.earlier, e.finished = nil, 0, nil
		e.rematch(0)
	}
}

// forget stops expecting an echo.
func (e *follower) forget() { e.lines, e.finished = nil, nil }

// isPending reports whether an echo is still expected.
func (e *follower) isPending() bool { return len(e.lines) > 0 }

// isRepainting reports whether the device has been seen to edit or break the row, while an echo is still expected.
func (e *follower) isRepainting() bool { return e.isPending() && e.repaints }

// partial is how many of the last visible characters may yet prove to be echo.
func (e *follower) partial() int {
	if !e.isPending() {
		return 0
	}
	return e.match.atCursor()
}

// feed takes the next character. isText is false for one that belongs to an escape sequence.
func (e *follower) feed(r rune) (isText bool, v rowVerdict) {
	e.verdict = rowOpen
	if !e.parser.Feed(r) {
		return false, e.verdict
	}
	if e.finished != nil && (r == '\r' || r == '\n') {
		if r == '\n' {
			e.finished = nil
		}
		return true, rowEnding
	}
	e.finished = nil
	if !e.isPending() {
		return true, rowOpen
	}
	switch r {
	case '\n':
		return true, e.endRow()
	case '\r':
		return true, e.carriageReturn()
	case '\b':
		e.moveTo(e.row.column - 1)
		return true, rowOpen
	}
	return true, e.print(r)
}

func (e *follower) print(r rune) rowVerdict {
	if e.afterCR { // The row is painted again, or the terminal has wrapped and this is the next row.
		e.afterCR, e.repaints = false, true
		e.row.reach = 0
		e.rematch(0)
	}
	e.row.put(r)
	e.match.step(r)
	if e.match.complete() && !e.lines[0].needsEnding {
		return e.finishLine()
	}
	if e.row.column >= longestRow && !e.match.complete() {
		e.earlier, e.row = e.match.reached(), row{}
		e.rematch(0)
	}
	return rowOpen
}

func (e *follower) carriageReturn() rowVerdict {
	if e.afterCR {
		return rowOpen
	}
	e.rematch(e.row.reach)
	if e.match.complete() && !e.repaints { // Some devices end a line with CR alone.
		line := e.lines[0]
		defer func() { e.finished = &line }()
		return e.finishLine()
	}
	e.earlier = max(e.earlier, e.match.reached())
	e.row.column, e.afterCR = 0, true
	if e.match.atCursor() > 0 {
		return rowUnfinished
	}
	return rowOpen
}

func (e *follower) endRow() rowVerdict {
	if !e.afterCR { // A CR has matched the row already.
		e.rematch(e.row.reach)
	}
	if !e.match.complete() { // A repaint of the start may have left the rest standing.
		painted := e.match
		e.rematch(len(e.row.cells))
		if !e.match.complete() {
			e.match = painted
		}
	}
	if e.match.complete() {
		return e.finishLine()
	}
	reached := e.match.reached()
	e.earlier = max(e.earlier, reached)
	e.row, e.afterCR = row{}, false
	e.rematch(0)
	if reached == 0 {
		return rowOutput
	}
	e.repaints = e.repaints || reached > 1
	return rowUnfinished
}

func (e *follower) finishLine() rowVerdict {
	e.alone = e.match.isWholeRow()
	e.lines, e.earlier = e.lines[1:], 0
	e.row, e.afterCR = row{}, false
	e.rematch(0)
	return rowEchoed
}

func (e *follower) moveTo(column int) {
	e.repaints = e.repaints || column < e.row.column
	if e.afterCR && column > 0 {
		e.afterCR, e.repaints = false, true
		e.row.reach = 0
	}
	e.row.moveTo(column)
	e.rematch(e.row.column)
}

func (e *follower) edit(cmd ansi.Cmd, params ansi.Params) {
	if cmd.Prefix() != 0 || cmd.Intermediate() != 0 || !strings.ContainsRune("ACDGJKPX@", rune(cmd.Final())) {
		return
	}
	if e.finished != nil { // The CR was the start of a repaint.
		e.lines, e.finished = append([]sentLine{*e.finished}, e.lines...), nil
		e.earlier, e.repaints = len(e.lines[0].Want), true
		e.rematch(0)
	}
	if !e.isPending() {
		return
	}
	n, _, _ := params.Param(0, 0)
	steps := min(max(n, 1), longestRow)
	switch cmd.Final() {
	case 'A': // The editor goes back to a row that has wrapped.
		e.repaints = true
	case 'C':
		e.moveTo(e.row.column + steps)
	case 'D':
		e.moveTo(e.row.column - steps)
	case 'G':
		e.moveTo(steps - 1)
	case 'J', 'K':
		e.erase(n)
	default:
		e.row.shift(cmd.Final(), steps)
	}
}

func (e *follower) erase(part int) {
	atLeftEdge := e.afterCR || e.row.column == 0
	if e.row.erase(part) || atLeftEdge {
		e.repaints, e.verdict = true, rowErased
	}
	e.rematch(e.row.column)
}

// rematch compares the first cells of the row with the expected line.
func (e *follower) rematch(cells int) {
	if !e.isPending() {
		return
	}
	e.match = newRowMatch(e.lines[0].Literal, e.earlier)
	e.match.lenient, e.match.promptEnd = e.repaints || e.lenient && e.lines[0].needsEnding, e.promptEnd
	e.match.needsPrompt = e.needsPrompt
	for _, r := range e.row.cells[:min(cells, len(e.row.cells))] {
		e.match.step(r)
	}
}
