package session

import (
	"cmp"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/expect"
	"serialdeck/core/text/vt"
	"strings"
	"sync/atomic"
)

// SentLine is a message, and the position in the received text at which it was written.
type SentLine struct {
	target   Target
	Text     string
	Position journal.Position
	// Habit is what the device had shown before.
	Habit echo.Habit
	// unansweredAt is set if it was a command whose call ended with no answer, to the position that had been reached.
	unansweredAt atomic.Pointer[journal.Position]
}

// noteSent comes just before a message is written. A secret leaves only its position, and so does a piece of a
// peer's stream, which is no line.
func (c *Client) noteSent(t Target, data []byte, isSecret bool) {
	const longestEcho = 64 << 10
	line := &SentLine{target: t, Position: t.Journal.Position(), Habit: t.EchoHabit()}
	if !isSecret && len(data) <= longestEcho && c.Role() != access.Peer {
		line.Text, _ = t.Status().Settings.Encoding.Decode(data)
	}
	t.lastLine.Store(line)
	c.own.noteSent(line)
}

// EchoHabit says whether the device echoes, going by the last line that it was sent.
func (t Target) EchoHabit() echo.Habit {
	const lookAhead = 1024
	last := t.lastLine.Load()
	if last == nil || last.target != t {
		return echo.Unknown
	}
	if t.AsksForSecret() {
		return echo.Silent
	}
	if last.Text == "" {
		return last.Habit
	}
	end := min(t.Journal.Position(), last.Position+journal.Position(lookAhead+2*len(last.Text)))
	before, after := t.Journal.TextBefore(last.Position, escapeContext), t.Journal.TextBefore(end, int(end-last.Position))
	return cmp.Or(echo.HabitOf(t.Status().Settings.Encoding, last.Text, before, after), last.Habit)
}

// SentAt is the position in the received text at which anything was last written.
func (p *Port) SentAt() journal.Position { return journal.Position(p.sentAt.Load()) }

// owesReply reports whether the last command's call ended with no answer, and the device has said nothing since.
func (t Target) owesReply() bool {
	last := t.lastLine.Load()
	if last == nil || last.target != t {
		return false
	}
	at := last.unansweredAt.Load()
	return at != nil && *at == t.Journal.Position()
}

// noteIfUnanswered follows a command, whose caller still has the turn.
func (t Target) noteIfUnanswered(reply Reply, sent string) {
	last := t.lastLine.Load()
	isOnlyEcho := strings.TrimSpace(vt.PlainText("", []byte(reply.Text))) == strings.TrimSpace(sent)
	if last != nil && (reply.Reason == expect.Timeout || isOnlyEcho || strings.TrimSpace(reply.Text) == "") {
		last.unansweredAt.Store(new(t.Journal.Position()))
	}
}
