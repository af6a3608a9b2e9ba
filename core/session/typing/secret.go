package typing

import (
	"bytes"
	"regexp"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"slices"
	"strings"
	"sync"
)

// logMessage begins a line of the kernel, systemd, Zephyr or ESP-IDF, which may follow a prompt and may be cut short.
const logMessage = `\s*(?:\[(?:[ \d.:,]*$|[ \d.:,]+\]|[ a-z*]{6}\])|[ewid] \(\d+\) )[^\n]*\n?`

// passwordWord is in small letters. promptWords has a part of each: the window looks at every frame, and these are
// quick to rule out.
const passwordWord = `(?:pass(?:word|wort|wd|phrase|code|key)|\bpin\b|kennwort|mot de passe|contraseña|senha|` +
	`wachtwoord|пароль|密码|密碼|口令|パスワード|비밀번호)`

var (
	promptWords    = []string{"pass", "pin", "kennw", "contras", "senha", "wachtw", "пароль", "密", "口令", "パス", "비밀"}
	passwordPrompt = regexp.MustCompile(`(?:` + passwordWord + `[^\n]{0,120}[:：?？]|(?:^|\s)` + passwordWord +
		`(?:\s[^\n]{0,120})?>|enter [^\n]{0,40}` + passwordWord + `)\s*(?:` + logMessage + `)*$`)
	mentionsPassword = regexp.MustCompile(`(?i)` + passwordWord + `|assw|assp`)
)

// MentionsPassword reports whether a text or a pattern seems to be about a password prompt.
func MentionsPassword(text string) bool { return mentionsPassword.MatchString(text) }

// Secrets keeps passwords out of a port's journal. All text from the device passes through it.
type Secrets struct {
	journal *journal.Journal

	mu sync.Mutex
	// answering is set from the first character of a password until it is entered.
	answering bool
	// answered is the position at the last write. Only a prompt after it still waits.
	answered journal.Position
	echo     echoMask

	// author is the peer that sent the last secret, if a peer did.
	author *access.Principal
	// unmasked is what has arrived and is not yet recorded, while a secret is looked for.
	unmasked []byte
	hidden   []hidden
}

// NewSecrets returns the keeper for a journal.
func NewSecrets(j *journal.Journal) *Secrets { return &Secrets{journal: j} }

// Asked reports whether the device is waiting for a password, or for the rest of one.
func (s *Secrets) Asked(encoding codec.Encoding) bool {
	const lookBack = 2048
	s.mu.Lock()
	answering, answered := s.answering, s.answered
	s.mu.Unlock()
	if answering {
		return true
	}
	text := s.journal.Tail(answered, lookBack)
	if len(text) == 0 {
		return false
	}
	plain := strings.ToLower(vt.PlainText(encoding, text))
	hasWord := slices.ContainsFunc(promptWords, func(word string) bool { return strings.Contains(plain, word) })
	return hasWord && passwordPrompt.MatchString(plain)
}

// Abandon forgets a password that was begun and never entered.
func (s *Secrets) Abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answering = false
}

// Write describes bytes that are about to be sent.
type Write struct {
	Data []byte
	// Prompted says that Asked was true, and Private that the engineer has said so.
	Prompted, Private bool
	// Whole says that no more of the same text follows, even if it has no line ending.
	Whole bool
	// Peer is set if a remote peer writes. It gets its own secret's echo.
	Peer *access.Principal
}

// Secret reports whether the bytes must stay out of every record.
func (w Write) Secret() bool { return w.Prompted || w.Private }

// Ends reports whether the bytes complete what is being typed.
func (w Write) Ends() bool { return w.Whole || bytes.ContainsAny(w.Data, "\r\n\x03\x04") }

// Sending comes before a write. The caller calls sent after it, however long pacing makes it.
func (s *Secrets) Sending(w Write) (sent func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An Enter by itself may only be meant to wake the device, which then still asks.
	if isBareEnter := !s.answering && len(bytes.Trim(w.Data, "\r\n")) == 0; !w.Prompted || !isBareEnter {
		s.answered = s.journal.Position()
	}
	s.answering = w.Prompted && !w.Ends()
	if !w.Secret() {
		s.echo.movedOn()
		return func() {}
	}
	s.author = w.Peer
	s.echo.expect(w.Data, w.Ends())
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.echo.sent()
	}
}

// Receive records text from the device, with stars in place of a secret's echo.
func (s *Secrets) Receive(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unmasked) > 0 || s.echo.active() {
		s.unmasked = append(s.unmasked, data...)
	}
	s.record(s.echo.mask(data, s.Flush))
}

func (s *Secrets) record(masked []byte) {
	s.keepHidden(masked)
	s.journal.Append(journal.Received, journal.Source{}, masked)
}

// Flush records the bytes that were held back because they began like a secret.
func (s *Secrets) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record(s.echo.release())
}
