package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/notify"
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
	err = c.Converse(ctx, t, Sending(request.Data), request.Timeout, func(ctx context.Context, talk *Conversation) error {
		written, err := talk.say(ctx, request.Data, request.KeepUnread)
		if err != nil {
			return err
		}
		reader := collector{Target: t, Wait: request.Wait, deadline: talk.Deadline}
		reader.begin(talk.next)
		reply, err = reader.run(ctx)
		reply.Written, talk.next = written, reader.end()
		c.countRead(len(reply.Raw))
		return err
	})
	return reply, err
}

// Conversation is one turn on the port, for a series of commands.
type Conversation struct {
	// Deadline is when the turn's time, which began before it was granted, is up.
	Deadline time.Time

	client *Client
	target Target
	// next is where the following reply begins, or -1 before the first write.
	next int64
}

// Converse takes the turn, waiting no longer than timeout, and runs talk.
func (c *Client) Converse(ctx context.Context, t Target, intent Intent, timeout time.Duration, talk func(context.Context, *Conversation) error) error {
	t.hideIfPrompted(ctx)
	ctx, cancel, err := c.begin(ctx, t, intent)
	if err != nil {
		return err
	}
	defer cancel()
	conversation := &Conversation{Deadline: time.Now().Add(timeout), client: c, target: t, next: -1}
	release, err := t.takeTurnBy(ctx, c, conversation.Deadline)
	if err != nil {
		return err
	}
	defer release()
	defer t.changeReads(func(r *readState) {
		r.claimed, r.position = false, max(r.position, conversation.next)
	})
	return talk(ctx, conversation)
}

var errNoTurn = errors.New("nothing was sent")

func (t Target) takeTurnBy(ctx context.Context, c *Client, deadline time.Time) (release func(), err error) {
	limit, stop := context.WithDeadlineCause(ctx, deadline, errNoTurn)
	defer stop()
	ctx, cancel := notify.Either(ctx, limit) // limit alone would learn of a pause too late.
	defer cancel()
	release, err = t.turn.take(ctx, c.Name())
	if queue := t.Queue(); errors.Is(err, errNoTurn) && len(queue) > 0 {
		err = fmt.Errorf("%w: %s held the port until the time-out", err, queue[0])
	}
	return release, err
}

// Say writes a message by the conversation's deadline.
func (v *Conversation) Say(ctx context.Context, data []byte) error {
	_, err := v.say(ctx, data, false)
	return err
}

func (v *Conversation) say(ctx context.Context, data []byte, keepUnread bool) (int, error) {
	ctx, cancel := context.WithDeadlineCause(ctx, v.Deadline, errors.New("the time-out passed while sending"))
	defer cancel()
	return v.client.write(ctx, v.target, data, func() {
		if v.next >= 0 {
			return
		}
		v.target.changeReads(func(r *readState) {
			if v.next = v.target.Journal.Position(); keepUnread {
				v.next = r.position
			}
			r.claimed, r.limit = true, v.next
		})
	})
}

// Next returns the next bytes of the reply to what was said, or none at until.
func (v *Conversation) Next(ctx context.Context, until time.Time) ([]byte, error) {
	for timeout := time.After(time.Until(until)); ; {
		grew := v.target.Journal.Grew.Next()
		if data, start := v.target.Journal.Text(v.next); len(data) > 0 {
			v.next = start + int64(len(data))
			v.client.countRead(len(data))
			return data, nil
		}
		select {
		case <-grew:
		case <-timeout:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
