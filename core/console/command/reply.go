package command

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"serialdeck/core/access"
	"serialdeck/core/console/wait"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/watch"
	"slices"
	"sync"
	"time"
)

// lateFor is how long after its time-out a reply may still come.
const lateFor = 10 * time.Second

// Reply is what has answered a command.
type Reply struct {
	// One of these is set, unless nothing came in time.
	Frame *frame.Frame
	Line  *watch.Match
	// Took runs from the write to the reply's first byte.
	Took time.Duration
	// Counts has all the frames that came meanwhile. PassedOver counts the received ones that were not the reply.
	frame.Counts
	PassedOver int
	// Next is the offset up to which frames have been looked at.
	Next int64
	// MayBeLate says that the command before this one was still owed the same reply.
	MayBeLate bool
}

// Came reports whether there was a reply.
func (r Reply) Came() bool { return r.Frame != nil || r.Line != nil }

// unanswered is a port's last command, if that has timed out.
type unanswered struct {
	mu      sync.Mutex
	expects string
	at      time.Time
	offset  int64
}

// Awaits reports whether the command says what its reply is.
func (c Command) Awaits() bool { return c.Expect != "" || c.Pattern != nil }

// Send writes the command in one turn with the wait for its reply.
// For a frame that expects none, that is the next frame.
// The engineer needs no turn, and leaves unread what assistants have not read.
func (c Command) Send(ctx context.Context, client *session.Client, t session.Target, timeout time.Duration) (
	reply Reply, err error,
) {
	exchange := func(ctx context.Context, deadline time.Time, say func() error) error {
		before, habit, began := t.Journal.End(), t.EchoHabit(), time.Now()
		if err := say(); err != nil {
			return err
		}
		written := writeAfter(t.Journal, before, client.Name(), began)
		if c.Codec != nil {
			reply = c.awaitFrame(ctx, t, written, deadline)
		} else {
			reply = c.awaitLine(ctx, t, written, deadline, habit)
		}
		reply.MayBeLate = c.noteOutcome(t, written, reply)
		return context.Cause(ctx)
	}
	if client.AtTheWindow() {
		err = exchange(ctx, time.Now().Add(timeout), func() error {
			_, err := client.Send(ctx, t, session.SendRequest{Data: c.Data})
			return err
		})
		return reply, err
	}
	err = client.Converse(ctx, t, access.Sending(c.Data), timeout,
		func(ctx context.Context, talk *session.Conversation) error {
			return exchange(ctx, talk.Deadline, func() error { return talk.Say(ctx, c.Data) })
		})
	return reply, err
}

// writeAfter finds a sender's first write after an offset. What arrived while it waited for the line is no reply.
func writeAfter(j *journal.Journal, offset int64, sender string, began time.Time) journal.Record {
	for r := range j.Records(offset, j.End()) {
		if r.Kind == journal.Sent && r.Origin == sender {
			return r
		}
	}
	return journal.Record{Offset: offset, Time: began}
}

func (c Command) isReply(f *frame.Frame) bool {
	return !f.IsOwn && !f.IsSent && (c.Expect == "" || c.Codec.MessageOf(f) == c.Expect)
}

func (c Command) awaitFrame(ctx context.Context, t session.Target, written journal.Record,
	deadline time.Time) (r Reply) {
	// A frame that was under way at the write must be known for one, and not taken for the answer.
	decoder := frames.NewDecoder(c.Codec, t.Journal, written.Offset-frame.MaxFrame)
	decoder.Read(min(written.Offset, frame.MaxFrame), func(*frame.Frame) {})
	decoder.Counts = frame.Counts{}
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for isOver := false; r.Frame == nil && !isOver; {
		isOver = decoder.Await(waiting) != nil
		decoder.Read(math.MaxInt32, func(f *frame.Frame) {
			switch {
			case r.Frame != nil || f.IsSent || f.Offset < written.Offset:
			case c.isReply(f):
				r.Frame, r.Took = new(*f), f.Time.Sub(written.Time)
			default:
				r.PassedOver++
			}
		})
	}
	r.Counts, r.Next = decoder.Counts, decoder.Decided()
	return r
}

func (c Command) awaitLine(
	ctx context.Context, t session.Target, written journal.Record, deadline time.Time, habit echo.Habit,
) Reply {
	encoding := t.Status().Settings.Encoding
	sent, _ := encoding.Decode(c.Data)
	watched := wait.Peek(ctx, t, wait.Request{
		Options: watch.Options{Patterns: []*regexp.Regexp{c.Pattern}, WholeLine: []bool{true}, Encoding: encoding},
		Echo:    []string{sent}, Habit: habit, From: &written.Offset, Timeout: time.Until(deadline),
	})
	return Reply{Line: watched.Match, Took: watched.Time.Sub(written.Time)}
}

// noteOutcome reports whether a reply may answer the command before.
func (c Command) noteOutcome(t session.Target, written journal.Record, reply Reply) (mayBeLate bool) {
	last := session.Attached[unanswered](t.Port)
	last.mu.Lock()
	defer last.mu.Unlock()
	expects := fmt.Sprint(c.Expect, " ", c.Pattern)
	mayBeLate = reply.Came() && c.Awaits() && last.expects == expects && written.Time.Sub(last.at) < lateFor &&
		!c.cameBetween(t, last.offset, written.Offset)
	last.expects = ""
	if !reply.Came() {
		last.expects, last.at, last.offset = expects, time.Now(), written.Offset
	}
	return mayBeLate
}

// cameBetween reports whether the expected reply lies between two offsets.
func (c Command) cameBetween(t session.Target, from, to int64) bool {
	if c.Codec == nil {
		end := t.Journal.PositionAt(to)
		return c.Pattern.Match(t.Journal.TextBefore(end, int(end-t.Journal.PositionAt(from))))
	}
	found, _ := frames.DecodeNow(c.Codec, t.Journal, from)
	return slices.ContainsFunc(found, func(f frame.Frame) bool { return f.Offset < to && c.isReply(&f) })
}
