package task

import (
	"bytes"
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"strings"
	"sync"
)

const (
	longestLine = 1000
	tailBytes   = 2000
	// mostNotes keeps a talkative program from pushing the device's own output out of the scrollback.
	mostNotes = 20000
)

// output puts a program's lines into the port's traffic, and keeps the last of them.
// Of a line that is redrawn, such as a progress bar, only the last state is kept.
type output struct {
	port *session.Port

	mu      sync.Mutex
	line    []byte
	afterCR bool
	notes   int
	last    []byte
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, b := range data {
		switch {
		case b == '\n':
			o.endLine()
		case b == '\r':
		case o.afterCR:
			o.line = append(o.line[:0], b)
		case len(o.line) < longestLine:
			o.line = append(o.line, b)
		}
		o.afterCR = b == '\r'
	}
	return len(data), nil
}

func (o *output) text() string {
	return strings.TrimRight(vt.PlainRow("", o.line), " ")
}

func (o *output) endLine() {
	text := o.text()
	o.line = o.line[:0]
	if text == "" {
		return
	}
	o.last = append(append(o.last, text...), '\n')
	for len(o.last) > tailBytes {
		_, o.last, _ = bytes.Cut(o.last, []byte{'\n'})
	}
	o.notes++
	if o.notes < mostNotes {
		o.port.Note("| %s", text)
	} else if o.notes == mostNotes {
		o.port.Note("The rest of the task's output is left out")
	}
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endLine()
}

func (o *output) tail() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSuffix(string(o.last)+o.text(), "\n")
}
