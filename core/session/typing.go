package session

import (
	"bytes"
	"context"
	"errors"
	"serialdeck/core/journal"
	"time"
)

// typingWait is how long a write with no deadline of its own waits for a half-typed line.
const typingWait = 5 * time.Second

var errHalfTyped = errors.New("nothing was sent: the engineer has a half-typed line in the terminal")

// typing is what is known of the line being typed. The port's mutex guards it.
type typing struct {
	// pending counts the engineer's characters that have not been entered.
	pending int
	// private lasts until the line is entered.
	private bool
	// answered is the position at the last write; only a prompt after it still waits.
	answered int64
	echo     secretEcho
}

// record comes before the write, so that the reply cannot appear first. Private text is never recorded at all.
func (c *Client) record(ctx context.Context, t Target, kind journal.Kind, data []byte) {
	engineer := c.Name() == EngineerName
	if kind == journal.Keys && !engineer { // The terminal's reply to a query.
		t.Journal.Append(kind, journal.Source{Origin: c.Name()}, data)
		return
	}
	c.touch(t.Port, Typed)
	prompted := t.atPasswordPrompt()
	private := prompted || engineer && t.Status().Private
	fullScreen := kind == journal.Keys && t.fullScreen()
	entered := bytes.ContainsAny(data, "\r\n\x03\x04")
	t.mu.Lock()
	was := t.typing
	t.typing.private, t.typing.answered = prompted && !entered && kind == journal.Keys, t.Journal.Position()
	if private {
		t.typing.echo.expect(data, entered || kind != journal.Keys)
		traceOf(ctx).hide()
	}
	if fullScreen || entered && kind != journal.Keys {
		t.typing.pending = 0
	} else if kind == journal.Keys {
		t.typing.count(data)
	}
	moved := (was.pending == 0) != (t.typing.pending == 0)
	t.mu.Unlock()
	if moved {
		t.update(func(*Status) {})
	}

	switch {
	case private && (entered || kind != journal.Keys):
		t.Journal.Append(journal.Sent, journal.Source{Origin: c.Name()}, []byte("(private)"))
	case !private:
		if t.Journal.Append(kind, journal.Source{Origin: c.Name()}, data); kind == journal.Keys {
			t.echoLocally(data)
		}
	}
}

func (t *typing) count(keys []byte) {
	for _, r := range string(keys) {
		switch r {
		case '\r', '\n', 0x03, 0x04, 0x15:
			t.pending = 0
		case 0x7F, '\b':
			t.pending = max(t.pending-1, 0)
		default:
			t.pending++
		}
	}
}

// HalfTyped reports whether the engineer has begun a line in terminal mode.
func (p *Port) HalfTyped() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.typing.pending > 0
}

// acquireBetweenLines takes the writing lock through acquire. An AI gets it only while
// the engineer has no line begun, which cannot change for as long as it is held.
func (c *Client) acquireBetweenLines(ctx context.Context, t Target, acquire func(context.Context) error) error {
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(typingWait)
	}
	for {
		changed := t.changed.Next()
		if err := acquire(ctx); err != nil || !c.ai || !t.HalfTyped() {
			return err
		}
		t.link.writing.release()
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
		case <-ctx.Done():
		}
		if !time.Now().Before(deadline) {
			return errHalfTyped
		}
	}
}

// Share marks the part of the traffic that serial_history returns as the selection.
func (p *Port) Share(from, to int64) { p.update(func(s *Status) { s.Shared = [2]int64{from, to} }) }
