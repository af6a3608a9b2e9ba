// Package wait waits on a port for patterns, and sends what is to be sent on the way.
//
// Invariants:
//   - Nothing matches in the echo of what was sent, or in what came before it.
//   - A wait that does not transmit takes no turn, and so delays nobody.
package wait

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/watch"
	"strings"
	"sync"
	"time"
)

// Request is a wait for patterns, and what to do on the way.
type Request struct {
	watch.Options
	// Send is written first. Reset, in its place, resets the board first.
	Send  []byte
	Reset uart.Wiring
	// Echo holds lines that were sent before the watch. Nothing matches in their echo.
	Echo []string
	// Habit is what the device had shown before the first of those.
	Habit echo.Habit
	// From, if set, is the journal offset to start at.
	From    *int64
	Timeout time.Duration
	// Progress, if set, is told how many bytes have been watched.
	Progress func(bytes int64)
}

func (r Request) acts() bool { return r.Send != nil || r.Reset != nil || len(r.Replies) > 0 }

func (r Request) intent() access.Intent {
	intent := access.Sending(r.Send)
	describeSend := intent.Describe
	intent.IsRaw = r.Send != nil || len(r.Replies) > 0
	if len(r.Replies) > 0 {
		intent.Data = nil
	}
	if r.Reset != nil {
		intent.Action = "reset the board"
	}
	intent.Describe = func(ctx context.Context) string {
		if len(r.Replies) == 0 && r.Send != nil {
			return describeSend(ctx)
		}
		steps := []string{fmt.Sprintf("Replies: %d", len(r.Replies))}
		if r.Send != nil {
			steps[0] += fmt.Sprintf(", after it sends %q", r.Send)
		}
		for _, reply := range r.Replies {
			steps = append(steps, fmt.Sprintf("%q when %q appears", reply.Send, reply.On))
		}
		return strings.Join(steps, "\n")
	}
	return intent
}

// Result is how a watch ended.
type Result struct {
	// Match is nil at the time-out, and if the port has gone.
	Match *watch.Match
	// Before is the last lines, and Skipped counts those before them.
	Before  []string
	Skipped int64
	// Elapsed runs from the write, or else from the start, to the arrival of the match.
	Elapsed time.Duration
	// Offset is the journal offset of the match, or else of the end of what was watched.
	Offset int64
	// Time is when the match arrived.
	Time time.Time
	// From is the position in the received text at which the watch began.
	From        journal.Position
	RepliesSent int
	// Lost counts the bytes that the journal evicted before they were watched.
	Lost int64
	// Gone says why the port went away, if it did.
	Gone error
}

// For waits for the first of some patterns, and moves the read position past it.
// Unless it writes or resets, it takes no turn.
func For(ctx context.Context, c *session.Client, t session.Target, request Request) (Result, error) {
	w := &watching{Request: request, client: c, target: t}
	var err error
	if request.acts() {
		err = c.Converse(ctx, t, request.intent(), request.Timeout, w.act)
	} else {
		err = w.observe(ctx)
	}
	switch {
	case err == nil:
	case request.Send != nil && w.watcher != nil:
		err = fmt.Errorf("%w (send had been written, and %d of the replies)", err, w.RepliesSent)
	case w.RepliesSent > 0:
		err = fmt.Errorf("%w (%d of the replies had been sent)", err, w.RepliesSent)
	}
	return w.Result, err
}

// Peek is For with no gate, and it moves no read position. It is for a caller that has just written, and only watches.
func Peek(ctx context.Context, t session.Target, request Request) Result {
	w := &watching{Request: request, target: t}
	w.begin(t.Journal.Position(), time.Now().Add(w.Timeout))
	_ = w.run(ctx) // The caller sees the end of its own context.
	return w.Result
}

// watching is one watch under way.
type watching struct {
	Request
	Result
	client  *session.Client
	target  session.Target
	talk    *session.Conversation
	watcher *watch.Watcher

	started, deadline time.Time
	first             journal.Position
	cursor            *journal.Cursor
}

func (w *watching) observe(ctx context.Context) error {
	t := w.target
	ctx, done, err := w.client.ObserveOn(ctx, t)
	if err != nil {
		return err
	}
	defer done()
	w.begin(w.unread(), time.Now().Add(w.Timeout))
	err = w.run(ctx)
	if err == nil && w.Match != nil {
		t.MarkRead(journal.Position(w.Match.End))
	}
	return err
}

func (w *watching) act(ctx context.Context, talk *session.Conversation) (err error) {
	w.talk, w.ReplyAfter = talk, int64(openPromptStart(w.target))
	if len(w.Replies) > 0 { // It will transmit by itself, so the engineer can see and stop it.
		tracked, finish, refusal := access.Track(ctx, "waiting to reply", w.target.Port)
		if refusal != nil {
			return refusal
		}
		defer func() { finish(err) }()
		ctx = tracked
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var resetting sync.WaitGroup
	defer resetting.Wait()
	switch {
	case w.Send != nil:
		if err := talk.Say(ctx, w.Send); err != nil {
			return err
		}
		w.begin(talk.Position(), talk.Deadline)
		w.started = talk.FirstWrite
		w.watcher.ExpectCommand(w.decode(w.Send), talk.Habit)
	case w.Reset != nil:
		talk.Listen(w.target.Journal.Position())
		w.begin(talk.Position(), talk.Deadline)
		resetting.Go(func() { // The board may speak before the lines are back.
			if err := talk.Reset(ctx, w.Reset); err != nil {
				fail(err)
			}
		})
	default:
		talk.Listen(w.unread())
		w.begin(talk.Position(), talk.Deadline)
	}
	err = w.run(ctx)
	talk.SkipTo(max(talk.Position(), journal.Position(w.watcher.EchoEnd())))
	if w.Match != nil {
		talk.SkipTo(journal.Position(w.Match.End))
	}
	resetting.Wait()
	if err == nil && w.Gone == nil && w.Reset != nil {
		return context.Cause(ctx)
	}
	return err
}

// openPromptStart is the position from which received text may still wait for an answer:
// the start of its last line, unless something has been sent since.
func openPromptStart(t session.Target) journal.Position {
	const longestPrompt = 1024
	end := t.Journal.Position()
	tail := t.Journal.TextBefore(end, longestPrompt)
	lineStart := bytes.LastIndexByte(bytes.TrimRight(tail, " \r\n"), '\n') + 1
	return max(end-journal.Position(len(tail)-lineStart), t.SentAt(), t.StartPosition())
}

func (w *watching) begin(position journal.Position, deadline time.Time) {
	const cursorContext = 64
	j := w.target.Journal
	if from := w.Request.From; from != nil {
		oldest, _ := j.Bounds()
		position, w.Lost = j.PositionAt(*from), max(oldest-*from, 0)
	}
	w.started, w.deadline, w.first, w.cursor = time.Now(), deadline, position, j.TextFrom(position)
	w.watcher = watch.New(w.Options, int64(position), j.TextBefore(position, cursorContext))
	for _, sent := range w.Echo {
		w.watcher.ExpectCommand(sent, w.Habit)
	}
}

func (w *watching) decode(sent []byte) string {
	text, _ := w.Encoding.Decode(sent)
	return text
}

// unread is where a watch that sends nothing begins. Text from before the client's own last write is no answer to it.
func (w *watching) unread() journal.Position {
	position := w.target.ReadPosition()
	last := w.client.LastSent(w.target)
	if last == nil || last.Position < position || w.Request.From != nil {
		return position
	}
	w.Echo, w.Habit = []string{last.Text}, last.Habit
	return last.Position
}

// run follows the stream until the watch ends. That the port has gone is no error, and its last words still count.
func (w *watching) run(ctx context.Context) error {
	err := w.follow(ctx)
	if errors.Is(err, session.ErrNotConnected) && w.target.Check() != nil {
		<-w.target.Released()
		last := context.WithoutCancel(ctx)
		for end := w.target.Journal.Position(); w.cursor.Position() < end && w.watcher.Match == nil && w.feed(last); {
		}
		w.watcher.Finish(last)
		w.Gone, err = err, nil
	}
	w.Match, w.Elapsed, w.Result.From = w.watcher.Match, time.Since(w.started), w.first
	w.Before, w.Skipped = w.watcher.Before()
	w.Offset = w.target.Journal.OffsetAt(w.cursor.Position())
	if w.Match != nil {
		_, _, arrived := w.target.Journal.TimedText(journal.Position(max(w.Match.End-1, w.Match.Start)))
		w.Time = arrived
		w.Offset, w.Elapsed = w.target.Journal.OffsetAt(journal.Position(w.Match.Start)), max(arrived.Sub(w.started), 0)
	}
	return err
}

func (w *watching) follow(ctx context.Context) error {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	// What had arrived at the start is looked through even if the time-out is shorter than that takes.
	backlogEnd := w.target.Journal.Position()
	for lastByte := time.Now(); ; {
		fed := w.feed(ctx)
		if fed {
			lastByte = time.Now()
		}
		wake, settle := w.deadline, w.watcher.Settle()
		timeIsUp := !time.Now().Before(w.deadline) && w.cursor.Position() >= backlogEnd
		switch {
		case settle == 0:
		case timeIsUp:
			w.watcher.Finish(ctx)
		case !fed && time.Since(lastByte) >= settle:
			w.watcher.Quiet(ctx)
			wake = time.Now() // That may have begun another wait.
		case lastByte.Add(settle).Before(wake):
			wake = lastByte.Add(settle)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := w.sendReplies(ctx); err != nil || w.watcher.Match != nil || timeIsUp {
			return err
		}
		if fed {
			continue
		}
		timer.Reset(time.Until(wake))
		select {
		case <-w.cursor.More():
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// feed passes the next run of text to the watcher, and reports whether there was any.
func (w *watching) feed(ctx context.Context) bool {
	run := w.cursor.Text(journal.Everything)
	if len(run.Data) == 0 {
		return false
	}
	w.watcher.Feed(ctx, run.Data, int64(run.Start))
	w.Lost += run.Lost
	if w.Progress != nil {
		w.Progress(int64(w.cursor.Position() - w.first))
	}
	return true
}

func (w *watching) sendReplies(ctx context.Context) error {
	for _, reply := range w.watcher.Due() {
		if !time.Now().Before(w.deadline) {
			return nil
		}
		if err := w.talk.Say(ctx, reply); err != nil {
			return err
		}
		w.RepliesSent++
		w.watcher.ExpectEcho(w.decode(reply), w.target.EchoHabit())
	}
	return nil
}
