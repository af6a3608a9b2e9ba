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
	rest  []byte
	until time.Time
	// interrupted is set once something else has arrived first.
	interrupted bool
}

func (e *secretEcho) expect(sent []byte) {
	const longest, patience = 4096, 2 * time.Second
	if e.interrupted || time.Now().After(e.until) {
		e.rest, e.interrupted = nil, false
	}
	sent = bytes.TrimSuffix(bytes.TrimPrefix(sent, []byte(ansi.BracketedPasteStart)), []byte(ansi.BracketedPasteEnd))
	e.rest = append(e.rest, bytes.TrimRight(sent, "\r\n\x7f")...)
	e.rest, e.until = e.rest[:min(len(e.rest), longest)], time.Now().Add(patience)
}

// mask replaces the echo with stars. Once it is interrupted, only the whole of
// the rest counts: single bytes that happen to match belong to the device.
func (e *secretEcho) mask(data []byte) {
	const surely = 4
	if len(e.rest) == 0 || time.Now().After(e.until) {
		e.rest = nil
		return
	}
	n := min(len(data), len(e.rest))
	at := 0
	if e.interrupted = e.interrupted || !bytes.Equal(data[:n], e.rest[:n]); e.interrupted {
		if at, n = bytes.Index(data, e.rest), len(e.rest); at < 0 || n < surely {
			return
		}
	}
	copy(data[at:], bytes.Repeat([]byte("*"), n))
	e.rest = e.rest[n:]
}

func (p *Port) maskEcho(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.typing.echo.mask(data)
}
