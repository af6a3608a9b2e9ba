package command

import (
	"bytes"
	"context"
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
	"time"
)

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
	// MayBeEcho says that the frame equals the command, and that no other reply came in time.
	MayBeEcho bool
}

// Came reports whether there was a reply.
func (r Reply) Came() bool { return r.Frame != nil || r.Line != nil }

// Awaits reports whether the command says what its reply is.
func (c Command) Awaits() bool { return c.Expect != "" || c.Pattern != nil }

// Pending is a command that has been written, and whose reply is still to be awaited.
type Pending struct {
	Command
	target  session.Target
	written journal.Record
	habit   echo.Habit
	// asFrame is the command as it is decoded, which may lack a leading marker. It is nil if it is no frame.
	asFrame *frame.Frame
	// owed, if set, is an earlier command whose reply is the same, and had not come at the write.
	owed *debt
}

// Send writes an assistant's command in one turn with the wait for its reply.
// For a frame that expects none, that is the next frame.
func (c Command) Send(ctx context.Context, client *session.Client, t session.Target, timeout time.Duration) (
	reply Reply, err error,
) {
	err = client.Converse(ctx, t, access.Sending(c.Data), timeout,
		func(ctx context.Context, talk *session.Conversation) error {
			pending, err := c.begin(client, t, func() error { return talk.Say(ctx, c.Data) })
			if err == nil {
				reply, err = pending.Await(ctx, talk.Deadline)
			}
			return err
		})
	return reply, err
}

// Write is for the engineer, who needs no turn, and leaves unread what assistants have not read.
func (c Command) Write(ctx context.Context, engineer *session.Client, t session.Target) (*Pending, error) {
	return c.begin(engineer, t, func() error {
		_, err := engineer.Send(ctx, t, session.SendRequest{Data: c.Data})
		return err
	})
}

func (c Command) begin(client *session.Client, t session.Target, say func() error) (*Pending, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	before, habit, began := t.Journal.End(), t.EchoHabit(), time.Now()
	if err := say(); err != nil {
		return nil, err
	}
	p := &Pending{Command: c, target: t, written: writeAfter(t.Journal, before, client.Name(), began), habit: habit}
	if c.Codec != nil {
		p.asFrame = c.Codec.Sent(c.Data)
	}
	p.owed = ledgerOf(t).enter(p)
	return p, nil
}

// Await waits for the reply.
func (p *Pending) Await(ctx context.Context, deadline time.Time) (reply Reply, err error) {
	if p.Codec != nil {
		reply = p.awaitFrame(ctx, deadline)
	} else {
		reply = p.awaitLine(ctx, deadline)
	}
	reply.MayBeLate = reply.Came() && p.owed != nil
	ledgerOf(p.target).settle(p, reply)
	return reply, context.Cause(ctx)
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

func (p *Pending) isCopy(f *frame.Frame) bool {
	return p.asFrame != nil && bytes.Equal(f.Data, p.asFrame.Data)
}

// awaitFrame takes a copy of the command for its reply only if no other comes, or the line is known not to echo.
func (p *Pending) awaitFrame(ctx context.Context, deadline time.Time) (r Reply) {
	// A frame that was under way at the write must be known for one, and not taken for the answer.
	decoder := frames.NewDecoder(p.Codec, p.target.Journal, p.written.Offset-frame.MaxFrame)
	decoder.Read(min(p.written.Offset, frame.MaxFrame), func(*frame.Frame) {})
	decoder.Counts = frame.Counts{}
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var echoed *frame.Frame
	mayEcho := !ledgerOf(p.target).isEchoFree()
	for isOver := false; r.Frame == nil && !isOver; {
		isOver = decoder.Await(waiting) != nil
		decoder.Read(math.MaxInt32, func(f *frame.Frame) {
			switch {
			case r.Frame != nil || f.IsSent || f.Offset < p.written.Offset:
			case mayEcho && echoed == nil && p.isCopy(f):
				echoed = new(*f)
				r.PassedOver++
			case p.isReply(f):
				r.Frame = new(*f)
			default:
				r.PassedOver++
			}
		})
	}
	if r.Frame == nil && echoed != nil && p.isReply(echoed) {
		r.Frame, r.MayBeEcho = echoed, true
	}
	if r.Frame != nil {
		r.Took = r.Frame.Time.Sub(p.written.Time)
	}
	if r.Frame != nil && echoed == nil && p.Expect != "" && p.owed == nil && decoder.Bad+decoder.Skipped == 0 {
		ledgerOf(p.target).noteEchoFree()
	}
	r.Counts, r.Next = decoder.Counts, decoder.Decided()
	return r
}

func (p *Pending) awaitLine(ctx context.Context, deadline time.Time) Reply {
	encoding := p.target.Status().Settings.Encoding
	sent, _ := encoding.Decode(p.Data)
	watched := wait.Peek(ctx, p.target, wait.Request{
		Options: watch.Options{Patterns: []*regexp.Regexp{p.Pattern}, WholeLine: []bool{true}, Encoding: encoding},
		Echo:    []string{sent}, Habit: p.habit, From: &p.written.Offset, Timeout: time.Until(deadline),
	})
	return Reply{Line: watched.Match, Took: watched.Time.Sub(p.written.Time)}
}
