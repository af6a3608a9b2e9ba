// Package echo tells the echo of what was sent from what a device says by itself. It does no I/O.
//
// Commands, waits, triggers and auto-reply all use its one Matcher. That judges a row at a time.
package echo

import (
	"serialdeck/core/text/codec"
	"strings"
	"time"
	"unicode"
)

const (
	// patience is how much output may pass before the device is taken not to echo.
	patience = 16 << 10
	// maxAccidentalPrefix is the most characters that a prompt may share with the start of the sent line by chance.
	maxAccidentalPrefix = 2
	// narrowest is the width below which no terminal wraps a line.
	narrowest = 20
	// rowsOfDoubt is for how many rows a device of unknown habit may still begin its echo.
	rowsOfDoubt = 4
)

// Habit is what a device did with the last line that it was sent.
type Habit uint8

// The habits.
const (
	Unknown Habit = iota
	Echoes
	Silent
)

// HabitOf judges by a line that was sent, and the text that arrived before and after it.
func HabitOf(e codec.Encoding, sent string, before, after []byte) Habit {
	m := New(before)
	m.Expect(sent, Unknown)
	if !m.Pending() {
		return Unknown
	}
	text, _ := e.Decode(after)
	for _, r := range text {
		if m.Feed(r, 1).Completed {
			return Echoes
		}
	}
	if m.Doubt() != None || strings.Map(dropBlank, text) == "" {
		return Unknown
	}
	return Silent
}

// Doubt says how far the row that is arriving looks like echo.
type Doubt uint8

// The degrees.
const (
	None Doubt = iota
	Maybe
	Surely
)

// Matcher follows one stream.
type Matcher struct {
	follower *follower
	// second follows commands that were typed ahead, while a shell was busy. The terminal has echoed them with no
	// prompt before them, and the shell shows them again after its next one.
	second *follower
	// left is what remains of patience.
	left  int
	habit Habit
	// awaited is set until the echo of a command has come, and rowsBefore counts the rows of output meanwhile.
	awaited    bool
	rowsBefore int
	// isCommand says that an answer is expected, and wasSecond that the last character ended a second echo.
	isCommand, wasSecond bool
	current              currentRow
}

// currentRow is what is known about the row that is arriving.
type currentRow struct {
	length, width, visible int
	// partial is how many of its last visible characters are part of the sent line.
	partial                   int
	echoed, erased, sequences bool
	// cutAt is where the echo ends, if the device's own text follows it on the row.
	cutAt int
}

// Step is what one character has shown.
type Step struct {
	// IsText is false for a character of an escape sequence.
	IsText bool
	// Completed says that the echo of a line is whole, and Alone that its row held nothing else.
	Completed, Alone bool
	// WasEcho says that what came before it on the row was echo, or has been erased.
	WasEcho bool
	// IsEnding says that it is part of the echo's line ending.
	IsEnding bool
}

// New returns a matcher that expects nothing yet. The bytes before the stream tell where the cursor is.
func New(before []byte) *Matcher {
	m := &Matcher{follower: newFollower(), second: newFollower()}
	m.second.needsPrompt = true
	m.follower.begin(before)
	m.current.width = m.follower.row.column
	return m
}

// Expect announces text that the device may send back.
func (m *Matcher) Expect(sent string, habit Habit) {
	m.follower.lenient = habit == Echoes
	m.follower.expect(sent)
	m.left = patience + 4*len(sent)
}

// ExpectCommand is Expect for text that is to be answered. What comes before its echo is no answer to it.
func (m *Matcher) ExpectCommand(sent string, habit Habit) {
	wasPending := m.Pending()
	m.Expect(sent, habit)
	m.isCommand = true
	if !wasPending && m.Pending() && m.follower.lines[0].needsEnding {
		m.habit, m.awaited, m.rowsBefore = habit, habit != Silent, 0
	}
}

// Awaited is how long the stream must be quiet before a command's echo is given up.
// It is 0 if none is awaited, so that text which arrives now can answer the command.
func (m *Matcher) Awaited() time.Duration {
	switch {
	case !m.awaited || !m.Pending():
		return 0
	case m.habit == Echoes:
		return time.Second
	}
	return 100 * time.Millisecond
}

// Forget stops expecting an echo.
func (m *Matcher) Forget() { m.follower.forget() }

// Pending reports whether an echo is still expected.
func (m *Matcher) Pending() bool { return m.follower.isPending() }

// Idle reports whether the rest of the row need not be fed.
func (m *Matcher) Idle() bool { return !m.Pending() && !m.second.isPending() && !m.current.echoed }

// Skip passes over bytes of the row while the matcher is idle.
func (m *Matcher) Skip(bytes int) { m.current.length += bytes }

// Partial is how many of the last visible characters may yet prove to be echo.
func (m *Matcher) Partial() int { return max(m.follower.partial(), m.second.partial()) }

// InSequence reports whether an escape sequence has begun and not ended.
func (m *Matcher) InSequence() bool { return m.follower.parser.InSequence() }

// Start is how many bytes at the start of the row are echo, though the rest is not.
func (m *Matcher) Start() int { return m.current.cutAt }

// Feed takes the next character, which had so many bytes.
func (m *Matcher) Feed(r rune, size int) Step {
	row := &m.current
	isText, verdict := m.feedFollowers(r)
	step := Step{IsText: isText, Completed: verdict == rowEchoed, IsEnding: verdict == rowEnding}
	step.Alone, step.WasEcho = step.Completed && m.follower.alone && !m.wasSecond, step.Completed || verdict == rowErased
	row.erased = row.erased || verdict == rowErased
	row.sequences = row.sequences || !isText
	if isText && !unicode.IsControl(r) {
		row.width++
	}
	if isText && !IsBlank(r) {
		isKernelMessage := r == '[' && row.partial > 0 && row.partial >= row.visible && m.Partial() == 0
		if isKernelMessage {
			row.cutAt, step.WasEcho = row.length, true
		}
		row.visible++
		row.partial = m.Partial()
	}
	m.left -= size
	row.length += size
	switch {
	case !step.Completed:
	case r == '\r' || r == '\n':
		row.echoed, m.awaited = true, false
	default: // No line ending was sent, so the device goes on in the same row.
		row.cutAt, row.partial = row.length, 0
	}
	return step
}

func (m *Matcher) feedFollowers(r rune) (isText bool, verdict rowVerdict) {
	expected := m.follower.lines
	isText, verdict = m.follower.feed(r)
	m.wasSecond = false
	if verdict == rowEchoed {
		if m.isCommand && m.follower.alone && m.follower.promptEnd == 0 && expected[0].needsEnding {
			m.second.lines = append(m.second.lines, expected[0])
			m.second.rematch(0)
		}
		return isText, verdict
	}
	if m.second.isPending() || m.second.finished != nil {
		if _, again := m.second.feed(r); again == rowEchoed || again == rowEnding {
			m.wasSecond = true
			return isText, again
		}
	}
	return isText, verdict
}

// Doubt judges a row that has not ended.
func (m *Matcher) Doubt() Doubt {
	row := m.current
	switch {
	case row.echoed || row.partial > maxAccidentalPrefix:
		return Surely
	case row.partial > 0 || m.follower.isRepainting() && row.cutAt == 0:
		return Maybe
	}
	return None
}

// RowIsEcho judges a row that has ended: at a line feed, or else at a lone CR.
func (m *Matcher) RowIsEcho(atLineFeed bool) bool {
	row := m.current
	resumes := row.partial > row.visible
	wraps := row.partial > 0 && row.width >= narrowest && row.partial >= min(row.visible, surelyEcho)
	isRepainted := !atLineFeed && (row.erased || row.partial >= surelyEcho || row.partial > 0 && row.sequences)
	return row.echoed || resumes || wraps || isRepainted
}

// NextRow follows RowIsEcho.
func (m *Matcher) NextRow() {
	if m.current.visible > 0 {
		m.rowsBefore++
	}
	if m.habit == Unknown && m.rowsBefore > rowsOfDoubt {
		m.awaited = false
	}
	m.current = currentRow{}
	if m.left < 0 {
		m.Forget()
	}
}

// IsBlank reports whether a character plays no part in an echo.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func dropBlank(r rune) rune {
	if IsBlank(r) {
		return -1
	}
	return r
}
