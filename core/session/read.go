package session

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/match/expect"
	"serialdeck/core/text/vt"
	"strings"
	"time"
)

const (
	// escapeContext is how far back a capture looks for an unfinished escape sequence.
	escapeContext = 64
	// settleTime is how long a prompt's unfinished escape sequence is waited for.
	settleTime = 100 * time.Millisecond
)

// readState is the one consuming read position that all clients share.
type readState struct {
	position journal.Position
	// claimed says that a command is running, and that text from limit on is its reply.
	claimed bool
	limit   journal.Position
	// speedSince is the position at which the speed was last changed.
	speedSince journal.Position
}

// Wait says when a read or a command's reply is complete.
type Wait struct {
	expect.Options
	// Timeout is for the whole call; arriving bytes never extend it.
	Timeout time.Duration
	// Idle, if set, ends the wait after that much quiet once the reply has begun.
	Idle time.Duration
	// Any ends the wait as soon as there is something to return.
	Any bool
}

// Reply is what a read or a command received.
type Reply struct {
	Raw    []byte
	Text   string
	Reason expect.Reason
	// Lost counts unread bytes that the journal evicted before this reply.
	Lost    int64
	Written int
	// Skipped counts unread bytes that a command passed over.
	Skipped int64
	// AtOldSpeed counts the bytes at the start of Raw that arrived before the last change of speed.
	AtOldSpeed int
	// MayBeLate says that the command before this one was still unanswered, so this may hold its reply.
	MayBeLate bool
}

var errOvertaken = errors.New("another client read these bytes first")

// collector feeds a port's received text into a capture.
type collector struct {
	Target
	Wait
	deadline time.Time
	// shared means that the text is the read position's, not a command's own.
	shared bool

	from, start, next journal.Position
	capture           *expect.Capture
}

func (c *collector) begin(from journal.Position) {
	c.from, c.start, c.next = from, from, from
	c.capture = expect.NewCapture(c.Options, c.Journal.TextBefore(from, escapeContext))
}

// feed passes on what has arrived, and reports whether there was anything.
func (c *collector) feed() (fed bool, err error) {
	for c.capture.Reason == "" || c.capture.Settling() {
		run := c.Journal.TextFrom(c.next).Text(journal.Everything)
		data, start := run.Data, run.Start
		if c.shared {
			// Looked at after the journal: a claim is in place before its reply can arrive.
			reads := c.readState()
			if reads.position != c.from {
				return false, errOvertaken
			}
			if reads.claimed {
				data = data[:max(min(len(data), int(reads.limit-start)), 0)]
			}
		}
		if len(data) == 0 {
			break
		}
		if run.Lost > 0 { // Evicted; the reply begins with what is still held.
			from := c.from
			c.begin(start)
			c.from = from
		}
		c.capture.Feed(data)
		c.next, fed = start.After(data), true
	}
	return fed, nil
}

func (c *collector) run(ctx context.Context) (Reply, error) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	lastByte := time.Now()
	for {
		grew, changed := c.Journal.Grew.Next(), c.readsMoved.Next()
		fed, err := c.feed()
		if err != nil {
			return Reply{}, err
		}
		if fed {
			lastByte = time.Now()
		}
		reason, at := c.nextEnd(lastByte)
		if !time.Now().Before(at) {
			if reason == expect.Sequence {
				c.capture.AcceptDoubtful()
				reason = c.capture.Reason
			}
			reply := Reply{Raw: c.capture.Raw(), Text: c.capture.Text(), Reason: reason, Lost: int64(c.start - c.from)}
			reply.AtOldSpeed = min(max(int(c.SpeedSince()-c.start), 0), len(reply.Raw))
			return reply, nil
		}
		timer.Reset(time.Until(at))
		select {
		case <-grew:
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
			return Reply{}, context.Cause(ctx)
		}
	}
}

// nextEnd says when and why the wait ends if no more bytes come.
func (c *collector) nextEnd(lastByte time.Time) (expect.Reason, time.Time) {
	reason, at := expect.Timeout, c.deadline
	switch {
	case c.capture.Settling():
		reason, at = c.capture.Reason, lastByte.Add(settleTime)
	case c.capture.Reason != "":
		reason, at = c.capture.Reason, time.Time{}
	case c.capture.Doubt() > 0:
		reason, at = expect.Sequence, lastByte.Add(c.capture.Doubt())
	case c.capture.Started() && c.Any:
		reason, at = expect.Idle, time.Time{}
	case c.capture.Started() && c.Idle > 0 && lastByte.Add(c.Idle).Before(at):
		reason, at = expect.Idle, lastByte.Add(c.Idle)
	}
	if at.After(c.deadline) {
		at = c.deadline
	}
	return reason, at
}

func (c *collector) end() journal.Position { return c.start.After(c.capture.Raw()) }

func (p *Port) readState() readState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reads
}

func (p *Port) changeReads(change func(*readState)) {
	p.mu.Lock()
	change(&p.reads)
	p.mu.Unlock()
	p.readsMoved.Raise()
}

// SpeedSince is the journal position from which text has arrived at the speed that the port has now.
func (p *Port) SpeedSince() journal.Position { return p.readState().speedSince }

// ReadPosition is where the unread text begins.
func (p *Port) ReadPosition() journal.Position { return p.readState().position }

// SkipUnread moves the read position to the end. The scrollback is untouched.
func (p *Port) SkipUnread() {
	p.changeReads(func(r *readState) { r.position = p.Journal.Position() })
}

// Read consumes received text. It takes no turn, so a long read delays nobody,
// and it consumes only when it returns, so a cancelled read loses nothing.
func (c *Client) Read(ctx context.Context, t Target, wait Wait) (Reply, error) {
	ctx, done, err := c.ObserveOn(ctx, t)
	if err != nil {
		return Reply{}, err
	}
	defer done()
	reader := collector{Target: t, Wait: wait, deadline: time.Now().Add(wait.Timeout), shared: true}
	for {
		reader.begin(t.readState().position)
		reply, err := reader.run(ctx)
		if err == nil {
			t.changeReads(func(r *readState) {
				if r.position != reader.from || r.claimed && reader.end() > max(r.limit, reader.from) {
					err = errOvertaken
				} else {
					r.position = reader.end()
				}
			})
		}
		if !errors.Is(err, errOvertaken) {
			c.countRead(len(reply.Raw))
			return reply, t.withUnread(err)
		}
	}
}

func (t Target) withUnread(err error) error {
	if t.Port == nil {
		return err
	}
	return t.withLastWords(err, t.readState().position)
}

// withLastWords adds to the error of a port that has gone the end of what it sent after a position.
func (t Target) withLastWords(err error, from journal.Position) error {
	const most = 2048
	if !errors.Is(err, ErrNotConnected) {
		return err
	}
	last := t.Journal.Tail(from, most)
	text := strings.TrimSpace(vt.PlainText(t.Status().Settings.Encoding, last))
	if text == "" {
		return err
	}
	return coded.Errorf("device_last_output", "%w; the device's last output was %q", err, text)
}

// MarkRead moves the read position forward to a position.
func (p *Port) MarkRead(position journal.Position) {
	p.changeReads(func(r *readState) { r.position = max(r.position, position) })
}
