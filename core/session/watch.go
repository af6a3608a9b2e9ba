package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/watch"
	"strings"
	"sync"
	"time"
)

// WatchRequest is a wait for patterns, and what to do on the way.
type WatchRequest struct {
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

func (r WatchRequest) acts() bool { return r.Send != nil || r.Reset != nil || len(r.Replies) > 0 }

func (r WatchRequest) intent() access.Intent {
	intent := access.Sending(r.Send)
	describeSend := intent.Describe
	if intent.IsRaw = r.Send != nil || len(r.Replies) > 0; len(r.Replies) > 0 {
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

// Watched is how a watch ended.
type Watched struct {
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
	From        int64
	RepliesSent int
	// Lost counts the bytes that the journal evicted before they were watched.
	Lost int64
	// Gone says why the port went away, if it did.
	Gone error
}

// Watch waits for the first of some patterns, and moves the read position past it.
// Unless it writes or resets, it takes no turn.
func (c *Client) Watch(ctx context.Context, t Target, request WatchRequest) (Watched, error) {
	w := &watching{WatchRequest: request, client: c, target: t}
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
	return w.Watched, err
}

// watching is one watch under way.
type watching struct {
	WatchRequest
	Watched
	client  *Client
	target  Target
	talk    *Conversation
	watcher *watch.Watcher

	started, deadline time.Time
	first, next       int64
}

func (w *watching) observe(ctx context.Context) error {
	t := w.target
	ctx, done, err := w.client.begin(ctx, t, access.Intent{Observes: true})
	if err != nil {
		return t.withUnread(err)
	}
	defer done()
	w.begin(w.unread(), time.Now().Add(w.Timeout))
	err = w.run(ctx)
	if err == nil && w.Match != nil {
		t.changeReads(func(r *readState) { r.position = max(r.position, w.Match.End) })
	}
	return err
}

func (w *watching) act(ctx context.Context, talk *Conversation) error {
	w.talk, w.ReplyAfter = talk, w.target.openPromptStart()
	if len(w.Replies) > 0 { // It will transmit by itself, so the engineer can see and stop it.
		tracked, done, err := access.Track(ctx, "waiting to reply", w.target.Port)
		if err != nil {
			return err
		}
		defer done()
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
		w.begin(talk.start, talk.Deadline)
		w.started = talk.firstWrite
		w.watcher.ExpectCommand(w.decode(w.Send), talk.habit)
	case w.Reset != nil:
		talk.Listen(w.target.Journal.Position())
		w.begin(talk.start, talk.Deadline)
		resetting.Go(func() { // The board may speak before the lines are back.
			if err := w.client.pulse(ctx, w.target, w.Reset); err != nil {
				fail(err)
			}
		})
	default:
		talk.Listen(w.unread())
		w.begin(talk.start, talk.Deadline)
	}
	err := w.run(ctx)
	talk.next = max(talk.next, w.watcher.EchoEnd())
	if w.Match != nil {
		talk.next = w.Match.End
	}
	resetting.Wait()
	if err == nil && w.Gone == nil && w.Reset != nil {
		return context.Cause(ctx)
	}
	return err
}

// openPromptStart is the position from which received text may still wait for an answer:
// the start of its last line, unless something has been sent since.
func (t Target) openPromptStart() int64 {
	const longestPrompt = 1024
	end := t.Journal.Position()
	tail := t.Journal.TextBefore(end, longestPrompt)
	lineStart := bytes.LastIndexByte(bytes.TrimRight(tail, " \r\n"), '\n') + 1
	return max(end-int64(len(tail)-lineStart), t.sentAt.Load(), t.opening.start)
}

func (w *watching) begin(position int64, deadline time.Time) {
	journal := w.target.Journal
	if from := w.WatchRequest.From; from != nil {
		oldest, _ := journal.Bounds()
		position, w.Lost = journal.PositionAt(*from), max(oldest-*from, 0)
	}
	w.started, w.deadline, w.first, w.next = time.Now(), deadline, position, position
	w.watcher = watch.New(w.Options, position, journal.TextBefore(position, escapeContext))
	for _, sent := range w.Echo {
		w.watcher.ExpectCommand(sent, w.Habit)
	}
}

func (w *watching) decode(sent []byte) string {
	text, _ := w.Encoding.Decode(sent)
	return text
}

// unread is where a watch that sends nothing begins. Text from before the client's own last write is no answer to it.
func (w *watching) unread() int64 {
	position := w.target.readState().position
	last := w.client.own.lastSent(w.target)
	if last == nil || last.position < position || w.WatchRequest.From != nil {
		return position
	}
	w.Echo, w.Habit = []string{last.text}, last.habit
	return last.position
}

// run follows the stream until the watch ends. That the port has gone is no error, and its last words still count.
func (w *watching) run(ctx context.Context) error {
	err := w.follow(ctx)
	if errors.Is(err, ErrNotConnected) && w.target.Check() != nil {
		<-w.target.opening.released
		last := context.WithoutCancel(ctx)
		for end := w.target.Journal.Position(); w.next < end && w.watcher.Match == nil && w.feed(last); {
		}
		w.watcher.Finish(last)
		w.Gone, err = err, nil
	}
	w.Match, w.Elapsed, w.Watched.From = w.watcher.Match, time.Since(w.started), w.first
	w.Before, w.Skipped = w.watcher.Before()
	w.Offset = w.target.Journal.OffsetAt(w.next)
	if w.Match != nil {
		_, _, arrived := w.target.Journal.TimedText(max(w.Match.End-1, w.Match.Start))
		w.Time = arrived
		w.Offset, w.Elapsed = w.target.Journal.OffsetAt(w.Match.Start), max(arrived.Sub(w.started), 0)
	}
	return err
}

func (w *watching) follow(ctx context.Context) error {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	// What had arrived at the start is looked through even if the time-out is shorter than that takes.
	backlogEnd := w.target.Journal.Position()
	for lastByte := time.Now(); ; {
		grew := w.target.Journal.Grew.Next()
		fed := w.feed(ctx)
		if fed {
			lastByte = time.Now()
		}
		wake, settle := w.deadline, w.watcher.Settle()
		timeIsUp := !time.Now().Before(w.deadline) && w.next >= backlogEnd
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
		case <-grew:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// feed passes the next run of text to the watcher, and reports whether there was any.
func (w *watching) feed(ctx context.Context) bool {
	data, start := w.target.Journal.Text(w.next)
	if len(data) == 0 {
		return false
	}
	w.watcher.Feed(ctx, data, start)
	w.Lost, w.next = w.Lost+start-w.next, start+int64(len(data))
	if w.Progress != nil {
		w.Progress(w.next - w.first)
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
