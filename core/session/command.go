package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/match/echo"
	"time"
)

// CommandRequest is a message and the wait for its reply.
type CommandRequest struct {
	Data []byte
	Wait
	// KeepUnread makes text that arrived earlier part of the reply.
	KeepUnread bool
}

// Command writes and collects the reply in one turn. No concurrent read gets that reply.
func (c *Client) Command(ctx context.Context, t Target, request CommandRequest) (reply Reply, err error) {
	err = c.Converse(ctx, t, access.Sending(request.Data), request.Timeout,
		func(ctx context.Context, talk *Conversation) error {
			owed := t.owesReply()
			written, err := talk.say(ctx, request.Data, request.KeepUnread)
			if err != nil {
				return err
			}
			reader := collector{Target: t, Wait: request.Wait, deadline: talk.Deadline}
			reader.Habit = talk.Habit
			reader.begin(talk.next)
			reply, err = reader.run(ctx)
			reply.Written, reply.Skipped, talk.next = written, talk.skipped, reader.end()
			reply.MayBeLate = owed && reply.Text != ""
			t.noteIfUnanswered(reply, request.Echo)
			c.countRead(len(reply.Raw))
			return err
		})
	return reply, err
}

// Conversation is one turn on the port, for a series of commands.
type Conversation struct {
	// Deadline is when the turn's time, which began before it was granted, is up.
	Deadline time.Time
	// FirstWrite is when the first message was written, and Habit what the device had shown before that.
	FirstWrite time.Time
	Habit      echo.Habit

	client *Client
	target Target
	// start is where the first reply begins, and next where the following one does. Both are -1 before the first write.
	start, next journal.Position
	// skipped counts the unread bytes before start.
	skipped int64
	written int
}

// Converse takes the turn, waiting no longer than timeout, and runs talk.
func (c *Client) Converse(ctx context.Context, t Target, intent access.Intent, timeout time.Duration,
	talk func(context.Context, *Conversation) error,
) error {
	t.noteIfPrompted(ctx)
	ctx, done, err := c.begin(ctx, t, intent)
	if err != nil {
		return err
	}
	defer done()
	conversation := &Conversation{Deadline: time.Now().Add(timeout), client: c, target: t, start: -1, next: -1}
	release, err := t.takeTurnBy(ctx, conversation.Deadline)
	if err != nil {
		return err
	}
	defer release()
	err = talk(ctx, conversation)
	consumed := conversation.next
	if err != nil { // Its caller never sees the reply, so that stays unread.
		consumed = conversation.start
	}
	t.changeReads(func(r *readState) { r.claimed, r.position = false, max(r.position, consumed) })
	if conversation.start < 0 {
		return err
	}
	return t.withLastWords(err, conversation.start)
}

var errNoTurn = coded.Errorf("nothing_sent", "nothing was sent")

func (t Target) takeTurnBy(ctx context.Context, deadline time.Time) (release func(), err error) {
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errNoTurn)
	defer cancel()
	release, err = t.opening.arbiter.TakeTurn(ctx)
	if queue := t.Queue(); errors.Is(err, errNoTurn) && len(queue) > 0 {
		err = coded.Errorf("held_port_until", "%w: %s held the port until the time-out", err, queue[0])
	}
	return release, err
}

// Occupy runs long work within the conversation. It is listed as a job, and changes of settings are refused meanwhile.
func (v *Conversation) Occupy(ctx context.Context, purpose string, work func(context.Context) error) error {
	return v.client.occupy(ctx, v.target, purpose, work)
}

// Say writes a message by the conversation's deadline.
func (v *Conversation) Say(ctx context.Context, data []byte) error {
	_, err := v.say(ctx, data, false)
	return err
}

func (v *Conversation) say(ctx context.Context, data []byte, keepUnread bool) (int, error) {
	ctx, cancel := context.WithDeadlineCause(ctx, v.Deadline, coded.Errorf("time_out_passed",
		"the time-out passed while sending"))
	defer cancel()
	m := message{kind: journal.Sent, data: data}
	if v.start < 0 {
		m.ready = func() {
			v.FirstWrite, v.Habit = time.Now(), v.target.EchoHabit()
			v.claimReplies(func(unread journal.Position) journal.Position {
				if keepUnread {
					return unread
				}
				return v.target.Journal.Position()
			})
		}
	}
	n, err := v.client.write(ctx, v.target, m)
	if errors.Is(err, errHalfTyped) && v.written > 0 {
		err = fmt.Errorf("only the first %d bytes of this call were sent: the engineer then began a line in the terminal",
			v.written)
	}
	v.written += n
	return n, err
}

// Listen makes the text from a position on the conversation's own, before anything is said.
func (v *Conversation) Listen(position journal.Position) {
	v.claimReplies(func(journal.Position) journal.Position { return position })
}

// Position is where the text that Next has not returned begins.
func (v *Conversation) Position() journal.Position { return v.next }

// claimReplies keeps concurrent reads away from the reply. Its start is chosen with the read position in hand.
func (v *Conversation) claimReplies(startFor func(unread journal.Position) journal.Position) {
	v.target.changeReads(func(r *readState) {
		v.start = startFor(r.position)
		v.next, v.skipped = v.start, int64(max(v.start-r.position, 0))
		r.claimed, r.limit = true, v.start
	})
}

// Next returns the next bytes of the reply to what was said, or none at until.
func (v *Conversation) Next(ctx context.Context, until time.Time) ([]byte, error) {
	cursor, timeout := v.target.Journal.TextFrom(v.next), time.After(time.Until(until))
	for {
		if run := cursor.Text(journal.Everything); len(run.Data) > 0 {
			v.next = cursor.Position()
			v.client.countRead(len(run.Data))
			return run.Data, nil
		}
		select {
		case <-cursor.More():
		case <-timeout:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// SkipTo says that the caller has read the journal itself, up to a position.
func (v *Conversation) SkipTo(position journal.Position) { v.next = position }

// Reset is Client.Reset within the turn.
func (v *Conversation) Reset(ctx context.Context, wiring uart.Wiring) error {
	return v.client.pulse(ctx, v.target, wiring)
}
