package session

import (
	"cmp"
	"serialdeck/core/text/match/echo"
)

// sentLine is a message, and the position in the received text at which it was written.
type sentLine struct {
	target   Target
	text     string
	position int64
	// habit is what the device had shown before.
	habit echo.Habit
}

// noteSent comes just before a message is written. What is secret leaves only its position.
func (c *Client) noteSent(t Target, data []byte, isSecret bool) {
	const longestEcho = 64 << 10
	line := &sentLine{target: t, position: t.Journal.Position(), habit: t.EchoHabit()}
	if !isSecret && len(data) <= longestEcho {
		line.text, _ = t.Status().Profile.Encoding.Decode(data)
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
	end := min(t.Journal.Position(), last.position+int64(lookAhead+2*len(last.text)))
	before, after := t.Journal.TextBefore(last.position, escapeContext), t.Journal.TextBefore(end, int(end-last.position))
	return cmp.Or(echo.HabitOf(t.Status().Profile.Encoding, last.text, before, after), last.habit)
}

// SentAt is the position in the received text at which anything was last written.
func (p *Port) SentAt() int64 { return p.sentAt.Load() }
