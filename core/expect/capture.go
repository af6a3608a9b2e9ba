package expect

import (
	"serialdeck/core/codec"
	"serialdeck/core/vt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Reason says why a capture ended.
type Reason string

// The reasons. The first five are the stop_reason values of the tools.
const (
	Timeout  Reason = "timeout"
	Idle     Reason = "idle"
	Line     Reason = "line"
	Sequence Reason = "sequence"
	MaxBytes Reason = "max_bytes"
	FinalAT  Reason = "at_result"
)

// Bytes is the encoding to use for exact bytes: each is one whole character.
const Bytes codec.Encoding = "Latin-1"

// Options say what a capture waits for.
type Options struct {
	Encoding codec.Encoding
	// StripANSI leaves escape sequences out of the text and of the matching.
	StripANSI bool
	// Until ends the capture after this text, with the reason Sequence.
	Until string
	// UntilLine ends it after a line feed.
	UntilLine bool
	// Echo is the text that was sent. Until never matches inside its echo.
	Echo string
	// AT drops the echo from the text, and ends at a modem's final result line.
	AT       bool
	MaxBytes int
}

// Capture gathers whole characters until its options are met.
type Capture struct {
	Options
	Reason Reason // Empty until the capture is complete.

	raw     []byte
	used    int
	text    []rune
	fedAt   []int // For AT: where in text each character given to the finder is.
	line    []rune
	visible int
	parser  vt.Parser
	finder  *Finder
	closed  bool
}

// NewCapture starts a capture. The bytes just before it tell whether it begins
// inside an escape sequence.
func NewCapture(o Options, before []byte) *Capture {
	c := &Capture{Options: o, parser: vt.NewParser(ansi.Handler{}), finder: NewFinder(o.Until)}
	c.finder.ExpectEcho(o.Echo)
	for _, b := range before {
		c.parser.Feed(rune(b))
	}
	return c
}

// Feed takes the next bytes of the stream. It may use only some of them.
func (c *Capture) Feed(data []byte) {
	c.raw = append(c.raw, data...)
	for !c.closed {
		r, size := c.Encoding.Next(c.raw[c.used:])
		switch {
		case size == 0:
			return
		case c.used > 0 && c.used+size > c.MaxBytes:
			c.end(MaxBytes)
			c.closed = true
		case c.Reason == "":
			c.used += size
			c.take(r)
			if c.used >= c.MaxBytes {
				c.end(MaxBytes)
			}
		case c.StripANSI && (r == ansi.ESC || c.parser.InSequence()) && !c.parser.Feed(r):
			c.used += size // A prompt's closing sequences belong to it.
		default:
			c.closed = true
		}
	}
}

func (c *Capture) end(reason Reason) {
	if c.Reason == "" {
		c.Reason = reason
	}
}

func (c *Capture) take(r rune) {
	isText := c.parser.Feed(r)
	if isText || !c.StripANSI {
		c.text = append(c.text, r)
	}
	if !isText && (c.StripANSI || c.AT) {
		return
	}
	step := c.finder.Feed(r)
	switch {
	case step.Found > 0:
		c.end(Sequence)
	case c.UntilLine && r == '\n':
		c.end(Line)
	case c.AT:
		c.followAT(r, step)
	}
}

func (c *Capture) followAT(r rune, step Step) {
	if step.EchoLength > 0 {
		start := c.fedAt[len(c.fedAt)-step.EchoLength]
		for _, at := range c.fedAt[len(c.fedAt)-step.EchoLength:] {
			if !isBlank(c.text[at]) {
				c.visible--
			}
		}
		c.text, c.line = c.text[:start], c.line[:0]
		c.fedAt = append(c.fedAt, start)
		return
	}
	c.fedAt = append(c.fedAt, len(c.text)-1)
	if !isBlank(r) {
		c.visible++
	}
	if c.line = append(c.line, r); r == '\n' {
		line := strings.TrimSpace(string(c.line))
		if line == "OK" || line == "ERROR" || strings.HasPrefix(line, "+CME ERROR:") || strings.HasPrefix(line, "+CMS ERROR:") {
			c.end(FinalAT)
		}
		c.line = c.line[:0]
	}
}

// Started reports whether the reply has begun. With AT, the echo does not count.
func (c *Capture) Started() bool {
	if c.AT {
		return c.visible > c.finder.Undecided()
	}
	return c.used > 0
}

// Settling reports that the capture is complete but ends inside an escape sequence.
func (c *Capture) Settling() bool {
	return c.Reason != "" && !c.closed && c.StripANSI && c.parser.InSequence()
}

// Raw returns the bytes that the capture used.
func (c *Capture) Raw() []byte { return c.raw[:c.used] }

// Text returns their text.
func (c *Capture) Text() string { return string(c.text) }
