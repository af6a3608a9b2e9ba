package expect

import (
	"bytes"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/vt"
	"strings"
	"time"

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
	// BreakOnCR makes a lone CR end a line too.
	BreakOnCR bool
	// Echo is the text that was sent. Until never matches inside its echo, nor before it.
	Echo  string
	Habit echo.Habit
	// AT drops the echo from the text, and ends at a modem's final result line.
	AT       bool
	MaxBytes int
}

// Capture gathers whole characters until its options are met.
type Capture struct {
	Options
	Reason Reason // Empty until the capture is complete.

	raw    []byte
	used   int
	text   []rune
	finder *Finder
	modem  modemReply
	// doubtful is where the capture ends if the match that the finder holds back proves real.
	doubtful struct{ used, text int }
	// prompt is the row at which the command was typed. inRow is set while a match of it may be part of a longer row.
	prompt  string
	inRow   bool
	afterCR bool
	closed  bool
}

// NewCapture starts a capture. The bytes just before it tell whether it begins
// inside an escape sequence.
func NewCapture(o Options, before []byte) *Capture {
	c := &Capture{Options: o, finder: NewFinder(o.Until, before), modem: newModemReply(o.Echo)}
	c.afterCR = bytes.HasSuffix(before, []byte("\r"))
	c.finder.literal = !o.StripANSI && !o.AT
	c.finder.echo.ExpectCommand(o.Echo, o.Habit)
	c.prompt = vt.LastRow(vt.PlainText(o.Encoding, before))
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
		case c.StripANSI && (r == ansi.ESC || c.finder.echo.InSequence()) && !c.finder.Feed(r).IsText:
			c.used += size // A prompt's closing sequences belong to it.
		case c.Reason == Line && c.afterCR && r == '\n':
			c.used += size
			c.take(r)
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
	wasHeld := c.finder.held() > 0
	step := c.finder.Feed(r)
	if step.IsText || !c.StripANSI {
		c.text = append(c.text, r)
	}
	c.inRow = c.inRow && !step.IsText
	if (!wasHeld || step.Dropped) && !c.inRow {
		c.doubtful.used, c.doubtful.text = c.used, len(c.text)
	}
	switch {
	case step.Found > 0 && c.isInsideRow():
		c.inRow = c.used == c.doubtful.used
	case step.Found > 0:
		c.endAtMatch()
	case c.UntilLine && c.endsLine(r):
		c.end(Line)
	case c.AT && step.IsText:
		c.followAT(r, step)
	}
	c.afterCR = r == '\r'
}

// isInsideRow reports whether Until is a prompt, and has matched where other text stands before it, as "=> " does in
// "crc32 ==> 1a2b". That is the prompt only if nothing follows.
func (c *Capture) isInsideRow() bool {
	const longestRow = 256
	if c.Echo == "" || !strings.HasSuffix(c.Until, " ") || strings.ContainsAny(c.Until, "\r\n") {
		return false
	}
	end := c.doubtful.text
	row := vt.LastRow(vt.PlainText("", []byte(string(c.text[max(end-longestRow, 0):end]))))
	before, found := strings.CutSuffix(row, c.Until)
	if !found || row == c.prompt {
		return false
	}
	return strings.HasSuffix(c.prompt, c.Until) || strings.HasSuffix(before, c.Until[:1])
}

// endsLine does not take the LF of a CR LF, whose CR has ended the last read, for a line of its own.
func (c *Capture) endsLine(r rune) bool {
	if c.BreakOnCR {
		return r == '\r' || r == '\n' && !c.afterCR
	}
	return r == '\n'
}

func (c *Capture) endAtMatch() {
	if c.AT {
		c.end(FinalAT)
	}
	c.end(Sequence)
	c.closed = c.used != c.doubtful.used
	c.used, c.text = c.doubtful.used, c.text[:c.doubtful.text]
}

// Doubt is how long the stream must stay quiet before a match that is held back counts, or 0.
// The caller then calls AcceptDoubtful.
func (c *Capture) Doubt() time.Duration {
	switch {
	case c.Reason != "":
		return 0
	case c.inRow:
		return settleTime
	}
	return c.finder.patience()
}

// AcceptDoubtful ends the capture at that match, if there is one.
func (c *Capture) AcceptDoubtful() {
	if c.Doubt() > 0 {
		c.endAtMatch()
	}
}

func (c *Capture) followAT(r rune, step Step) {
	if step.Completed {
		c.text = c.modem.dropEcho(c.text, step.EchoLength)[c.modem.stale:]
		c.modem.stale = 0
		return
	}
	if !c.modem.add(r, len(c.text)-1, c.finder.echo.Pending()) {
		return
	}
	if c.finder.echo.Awaited() == 0 {
		c.end(FinalAT)
		return
	}
	c.finder.early++ // It may be the last command's.
	c.modem.stale = len(c.text)
}

// Started reports whether the reply has begun. With AT, the echo does not count.
func (c *Capture) Started() bool {
	if c.AT {
		return c.modem.started(c.finder.echo.Partial(), c.finder.echo.Pending())
	}
	return c.used > 0
}

// Settling reports that the capture is complete but ends inside an escape sequence.
func (c *Capture) Settling() bool {
	return c.Reason != "" && !c.closed && c.StripANSI && c.finder.echo.InSequence()
}

// Raw returns the bytes that the capture used.
func (c *Capture) Raw() []byte { return c.raw[:c.used] }

// Text returns their text.
func (c *Capture) Text() string { return string(c.text) }
