package typing

import (
	"bytes"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const (
	// A secret is looked for until echoPatience after the next thing is sent, and for longestPatience at most.
	echoPatience, longestPatience = 2 * time.Second, time.Minute
	// holdBack is how long bytes that begin like the secret wait for the rest of it.
	holdBack      = 250 * time.Millisecond
	longestSecret = 4096
	// shortestRepeat is the length from which a repetition is no coincidence.
	shortestRepeat = 4
)

// echoMask finds a secret in what the device sends back.
type echoMask struct {
	secret []byte
	// writing is set while part of the secret is being sent. After that it is looked for until the deadline.
	writing  bool
	deadline time.Time
	// echoed counts the bytes of the secret that have come back.
	echoed int
	// interrupted is set once something else has arrived, and entered once the secret is complete.
	interrupted, entered bool
	filler               filler

	held  []byte
	timer *time.Timer
}

// filler follows what a device may put between the characters of an echo: escape sequences, line breaks, and messages
// of its kernel.
type filler struct{ inSequence, inMessage bool }

func (f *filler) takes(b byte) bool {
	switch {
	case f.inSequence:
		f.inSequence = b == '[' || b < '@'
	case f.inMessage:
		f.inMessage = b != '\n'
	case b == ansi.ESC:
		f.inSequence = true
	case b == '[':
		f.inMessage = true
	default:
		return b == '\r' || b == '\n'
	}
	return true
}

func (m *echoMask) active() bool {
	return len(m.secret) > 0 && (m.writing || time.Now().Before(m.deadline))
}

func (m *echoMask) expect(data []byte, entered bool) {
	if m.entered {
		m.secret, m.echoed = nil, 0
	}
	if m.interrupted || !m.active() { // What was typed before will not be echoed now.
		m.echoed, m.interrupted, m.filler = len(m.secret), false, filler{}
	}
	data = bytes.TrimPrefix(data, []byte(ansi.BracketedPasteStart))
	data = bytes.TrimSuffix(data, []byte(ansi.BracketedPasteEnd))
	data = bytes.TrimRight(data, "\r\n\x7f")
	m.secret = append(m.secret, data[:min(len(data), longestSecret-len(m.secret))]...)
	m.writing, m.entered = true, entered
}

func (m *echoMask) sent() { m.writing, m.deadline = false, time.Now().Add(longestPatience) }

// movedOn says that something else is being sent. A password such as "root" must not star a shell's prompts for long.
func (m *echoMask) movedOn() {
	if soon := time.Now().Add(echoPatience); soon.Before(m.deadline) {
		m.deadline = soon
	}
}

// mask returns the bytes to record now. If it holds any back, it has flush called when their time is up.
func (m *echoMask) mask(data []byte, flush func()) []byte {
	if len(m.held) == 0 && !m.active() {
		return data
	}
	m.maskEcho(data)
	data = append(m.release(), data...)
	if len(m.secret) < shortestRepeat || !m.active() {
		return data
	}
	start := len(data)
	if rest := m.secret[m.echoed:]; m.echoed >= shortestRepeat/2 && len(rest) > 1 { // Other text has cut the echo.
		start = starAll(data, rest)
	}
	start = min(start, starAll(data, m.secret))
	if start < len(data) { // A shell's complaint repeats it, for one.
		m.held, m.timer = data[start:], time.AfterFunc(holdBack, flush)
		return data[:start]
	}
	return data
}

// starAll stars each occurrence of a secret. It returns where one begins that may go on in later bytes.
func starAll(data, secret []byte) (undecided int) {
	const longestCut = 1024
	var places []int
	for start := range data {
		if data[start] != secret[0] {
			continue
		}
		var between filler
		at := start
		for places = places[:0]; at < len(data) && len(places) < len(secret); at++ {
			if between == (filler{}) && data[at] == secret[len(places)] {
				places = append(places, at)
			} else if !between.takes(data[at]) || at-start > len(secret)*16+longestCut {
				break
			}
		}
		if len(places) == len(secret) {
			for _, place := range places {
				data[place] = '*'
			}
		} else if at == len(data) {
			return start
		}
	}
	return len(data)
}

// maskEcho stars the echo that follows at once. Single bytes that happen to match later belong to the device.
func (m *echoMask) maskEcho(data []byte) {
	if m.writing {
		m.interrupted, m.filler.inMessage = false, false
	}
	for at := 0; at < len(data) && m.echoed < len(m.secret) && !m.interrupted; at++ {
		if n := m.echoIn(data[at:]); n > 0 {
			m.echoed += copy(data[at:], bytes.Repeat([]byte("*"), n))
			at += n - 1
		} else {
			m.interrupted = !m.filler.takes(data[at])
		}
	}
}

// echoIn is how many bytes at the start of data go on with the echo. A word that only begins alike does not.
func (m *echoMask) echoIn(data []byte) (n int) {
	if m.filler != (filler{}) {
		return 0
	}
	rest := m.secret[m.echoed:]
	for n < min(len(data), len(rest)) && data[n] == rest[n] {
		n++
	}
	if n == len(data) || n == len(rest) || m.echoed+n >= shortestRepeat-1 || new(filler).takes(data[n]) {
		return n
	}
	return 0
}

func (m *echoMask) release() []byte {
	held := m.held
	if m.timer != nil {
		m.timer.Stop()
	}
	m.held, m.timer = nil, nil
	return held
}
