package session

import (
	"bytes"
	"context"
	"regexp"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// bootMessage begins a line of the kernel or systemd, which may follow a prompt and may be cut short.
const bootMessage = `\s*\[(?:[ \d.]*$|[ \d.]+\]|[ A-Z*]{6}\])[^\n]*\n?`

var passwordPrompt = regexp.MustCompile(`(?i)(password|passphrase|passcode|\bpin\b|密码|口令)[^\n]{0,120}[:：] *(?:` + bootMessage + `)*$`)

// SetPrivate turns private typing on or off. After a password prompt it is on regardless.
func (p *Port) SetPrivate(on bool) {
	p.update(func(s *Status) { s.Private, p.typing.private = on, p.typing.private && on })
}

// TypingIsPrivate reports whether what the engineer types next will be kept out of the record.
func (p *Port) TypingIsPrivate() bool { return p.Status().Private || p.atPasswordPrompt() }

func (p *Port) atPasswordPrompt() bool {
	const lookBack = 2048
	p.mu.Lock()
	t := p.typing
	p.mu.Unlock()
	position := p.Journal.Position()
	text := p.Journal.TextBefore(position, int(min(position-t.answered, lookBack)))
	if t.private || bytes.IndexByte(text, ':') < 0 && bytes.IndexFunc(text, func(r rune) bool { return r > '~' }) < 0 {
		return t.private
	}
	decoded, _ := p.Status().Profile.Encoding.Decode(text)
	return passwordPrompt.MatchString(ansi.Strip(decoded))
}

// hideIfPrompted comes before the gate: a password that is refused must stay out of the log too.
func (t Target) hideIfPrompted(ctx context.Context) {
	if t.Port != nil && t.atPasswordPrompt() {
		traceOf(ctx).hide()
	}
}

// secretEcho is private text that the device may send back.
type secretEcho struct {
	text  []byte
	until time.Time
	// echoed counts the bytes of text that have come back.
	echoed int
	// interrupted is set once something else has arrived, and entered once the line has been sent.
	interrupted, entered bool
}

func (e *secretEcho) expect(sent []byte, entered bool) {
	const longest, patience = 4096, 2 * time.Second
	if e.entered {
		*e = secretEcho{}
	}
	sent = bytes.TrimSuffix(bytes.TrimPrefix(sent, []byte(ansi.BracketedPasteStart)), []byte(ansi.BracketedPasteEnd))
	if e.interrupted || time.Now().After(e.until) { // What was typed before will not be echoed now.
		e.echoed, e.interrupted = len(e.text), false
	}
	e.text = append(e.text, bytes.TrimRight(sent, "\r\n\x7f")...)
	e.text, e.until, e.entered = e.text[:min(len(e.text), longest)], time.Now().Add(patience), entered
}

// mask replaces with stars the echo that follows at once, and any whole repetition, as in
// a shell's complaint. Single bytes that happen to match belong to the device.
func (e *secretEcho) mask(data []byte) {
	const surely = 4
	if len(e.text) == 0 || time.Now().After(e.until) {
		return
	}
	n := min(len(data), len(e.text)-e.echoed)
	if e.interrupted = e.interrupted || !bytes.Equal(data[:n], e.text[e.echoed:][:n]); !e.interrupted {
		e.echoed += copy(data, bytes.Repeat([]byte("*"), n))
	}
	if len(e.text) >= surely {
		copy(data, bytes.ReplaceAll(data, e.text, bytes.Repeat([]byte("*"), len(e.text))))
	}
}

func (p *Port) maskEcho(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.typing.echo.mask(data)
}
