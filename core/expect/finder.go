// Package expect decides where a device's reply ends. It does no I/O.
package expect

import (
	"strings"
	"unicode"
)

// progress follows one pattern through a stream, in constant time per character.
type progress struct {
	want     []rune
	fallback []int
	matched  int
}

func newProgress(pattern string) *progress {
	p := &progress{want: []rune(pattern)}
	p.fallback = make([]int, len(p.want)+1)
	for i := 1; i < len(p.want); i++ {
		p.step(p.want[i])
		p.fallback[i+1] = p.matched
	}
	p.matched = 0
	return p
}

func (p *progress) complete() bool { return p.matched == len(p.want) }

func (p *progress) step(r rune) {
	for p.matched > 0 && (p.complete() || p.want[p.matched] != r) {
		p.matched = p.fallback[p.matched]
	}
	if p.want[p.matched] == r {
		p.matched++
	}
}

// echoLine is one sent line, less its blanks: terminals add and wrap those freely.
type echoLine struct {
	*progress
	needsEnding bool
}

// Finder counts occurrences of a text in a stream, except inside the echo of
// what was sent. The stream must be free of escape sequences.
type Finder struct {
	target *progress // Nil finds nothing, and only the echo is followed.
	echoes []echoLine

	fed       int   // Characters so far.
	starts    []int // Where each matched character of the possible echo was.
	suspended int   // Occurrences inside the possible echo.
	lineStart int   // Where the first visible character of this line was, or -1.
	wholeLine bool  // The possible echo began its line.
	kernel    bool  // A kernel message has cut into the possible echo.
	ending    bool  // The echo is complete but for the rest of its line ending.
}

// Step is what one character decided.
type Step struct {
	Found int
	// EchoLength, if not 0, says that so many characters before this one were a line holding only echo.
	EchoLength int
}

// NewFinder returns a finder for target, which may be empty.
func NewFinder(target string) *Finder {
	f := &Finder{lineStart: -1}
	if target != "" {
		f.target = newProgress(target)
	}
	return f
}

// ExpectEcho announces text that the device may send back.
func (f *Finder) ExpectEcho(sent string) {
	lines := strings.Split(strings.ReplaceAll(sent, "\r", "\n"), "\n")
	for i, line := range lines {
		if visible := strings.Map(dropBlank, line); visible != "" {
			f.echoes = append(f.echoes, echoLine{newProgress(visible), i < len(lines)-1})
		}
	}
}

// ForgetEcho stops expecting an echo, and returns the occurrences it held back.
func (f *Finder) ForgetEcho() int {
	found := f.suspended
	f.echoes, f.starts, f.suspended, f.kernel = nil, nil, 0, false
	return found
}

// Undecided is the number of visible characters that may yet prove to be echo.
func (f *Finder) Undecided() int { return len(f.starts) }

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func dropBlank(r rune) rune {
	if isBlank(r) {
		return -1
	}
	return r
}

// Feed takes the next character.
func (f *Finder) Feed(r rune) (step Step) {
	defer f.advance(r)
	if f.ending && (r == '\r' || r == '\n') {
		f.ending = r == '\r'
		return step
	}
	f.ending = false
	if len(f.echoes) > 0 && f.followEcho(r, &step) {
		return step
	}
	if f.target == nil {
		return step
	}
	if f.target.step(r); f.target.complete() {
		f.target.matched = 0
		if len(f.starts) > 0 && !f.kernel && f.fed+1-len(f.target.want) >= f.starts[0] {
			f.suspended++
		} else {
			step.Found++
		}
	}
	return step
}

func (f *Finder) advance(r rune) {
	if r == '\n' || r == '\r' {
		f.lineStart = -1
	} else if f.lineStart < 0 && !isBlank(r) {
		f.lineStart = f.fed
	}
	f.fed++
}

// followEcho reports whether r completed a line of the echo.
func (f *Finder) followEcho(r rune, step *Step) bool {
	const surelyEcho = 8 // So many matching characters are no coincidence.
	echo, newline := f.echoes[0], r == '\r' || r == '\n'
	sure := f.wholeLine || echo.matched >= surelyEcho
	switch {
	case f.kernel:
		f.kernel = r != '\n'
	case newline && echo.complete():
		f.ending = r == '\r'
		f.finishEcho(step)
		return true
	case newline && !sure:
		echo.matched = 0
		f.keepStarts(0, step)
	case isBlank(r):
	case r == '[' && echo.matched > 0 && sure && (echo.complete() || echo.want[echo.matched] != r):
		f.kernel, f.wholeLine = true, false
	default:
		f.starts = append(f.starts, f.fed)
		echo.step(r)
		f.keepStarts(echo.matched, step)
		if echo.matched == 1 {
			f.wholeLine = f.lineStart < 0
		}
		if echo.complete() && !echo.needsEnding {
			f.finishEcho(step)
			return true
		}
	}
	return false
}

// keepStarts shortens the possible echo. What it held back was real after all.
func (f *Finder) keepStarts(n int, step *Step) {
	if n < len(f.starts) {
		f.starts, f.wholeLine = f.starts[len(f.starts)-n:], false
		step.Found, f.suspended = step.Found+f.suspended, 0
	}
}

func (f *Finder) finishEcho(step *Step) {
	if f.wholeLine {
		step.EchoLength = f.fed - f.starts[0]
	}
	f.echoes, f.starts, f.suspended, f.wholeLine = f.echoes[1:], nil, 0, false
	if f.target != nil {
		f.target.matched = 0
	}
}
