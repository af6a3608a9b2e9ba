// Package expect decides where a device's reply ends. It does no I/O.
package expect

import (
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/pattern"
	"time"
)

// settleTime is how long a match waits for what would show it to be echo, or no prompt.
const settleTime = 100 * time.Millisecond

// Finder counts occurrences of a text in a stream, except inside the echo of what was sent, or before it.
type Finder struct {
	echo   *echo.Matcher
	target *pattern.Literal // Nil finds nothing, and only the echo is followed.
	// literal makes escape sequences part of the text that is searched.
	literal bool
	// onRow counts the occurrences in a row that may be echo, and early those before a command's echo.
	onRow, early int
	afterCR      bool
	// rowLength counts the characters since the first visible one of the row.
	rowLength int
}

// Step is what one character decided.
type Step struct {
	echo.Step
	Found int
	// Dropped says that the occurrences which were held back have proved not to count.
	Dropped bool
	// EchoLength, if not 0, says that so many characters before this one were a line holding only echo.
	EchoLength int
}

// NewFinder returns a finder for target, which may be empty. The bytes before the stream tell where the cursor is.
func NewFinder(target string, before []byte) *Finder {
	f := &Finder{echo: echo.New(before)}
	if target != "" {
		f.target = pattern.NewLiteral(target)
	}
	return f
}

// ExpectEcho announces text that the device may send back.
func (f *Finder) ExpectEcho(sent string) { f.echo.Expect(sent, echo.Echoes) }

// ForgetEcho stops expecting an echo, and returns the occurrences it held back.
func (f *Finder) ForgetEcho() int {
	found := f.held()
	f.echo.Forget()
	f.onRow, f.early = 0, 0
	return found
}

func (f *Finder) held() int { return f.onRow + f.early }

// patience is how long the stream must be quiet before what is held back counts. It is 0 if quiet decides nothing.
func (f *Finder) patience() time.Duration {
	switch {
	case f.held() == 0 || f.echo.Doubt() == echo.Surely:
		return 0
	case f.early > 0:
		return f.echo.Awaited()
	}
	return settleTime
}

// Feed takes the next character.
func (f *Finder) Feed(r rune) Step {
	wasHeld := f.held() > 0
	if f.afterCR && r != '\r' && r != '\n' {
		f.endRow(false)
	}
	f.afterCR = r == '\r'
	step := Step{Step: f.echo.Feed(r, 1)}
	if step.WasEcho {
		f.onRow = 0
	}
	if step.Completed {
		f.early = 0
	}
	if step.Alone {
		step.EchoLength = f.rowLength
	}
	if step.IsText {
		f.measureRow(r)
	}
	step.Dropped = wasHeld && f.held() == 0
	if f.matches(r, step) {
		f.onRow++
	}
	if r == '\n' {
		f.endRow(true)
	} else if f.echo.Doubt() == echo.None {
		f.onRow, f.early = 0, f.held()
	}
	if f.echo.Awaited() == 0 {
		step.Found, f.early = f.early, 0
	}
	return step
}

// matches reports whether the character completes the target.
func (f *Finder) matches(r rune, step Step) bool {
	if f.target == nil || !step.IsText && !f.literal {
		return false
	}
	if step.Completed || step.IsEnding {
		f.target.Matched = 0
		return false
	}
	f.target.Step(r)
	if !f.target.Complete() {
		return false
	}
	f.target.Matched = 0
	return true
}

func (f *Finder) endRow(atLineFeed bool) {
	if !f.echo.RowIsEcho(atLineFeed) {
		f.early += f.onRow
	}
	f.onRow = 0
	f.echo.NextRow()
}

func (f *Finder) measureRow(r rune) {
	if r == '\r' || r == '\n' {
		f.rowLength = 0
	} else if f.rowLength > 0 || !echo.IsBlank(r) {
		f.rowLength++
	}
}
