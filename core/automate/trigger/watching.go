package trigger

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"serialdeck/core/config"
	"serialdeck/core/console/shell"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/watch"
	"serialdeck/core/text/vt"
	"slices"
	"time"
)

const (
	// A trigger that fires loopLimit times running, each within loopTime of an action, is taken to be in a loop.
	loopLimit = 20
	loopTime  = 150 * time.Millisecond
	// piece bounds the text that is looked through again after each match.
	piece = 2048
	// noticeRest is the least time between a trigger's notes in the traffic.
	noticeRest = time.Second
)

// watching is one table on one opening.
type watching struct {
	target   session.Target
	triggers []Trigger
	rows     []*row
	scripts  *scriptRuns
	encoding codec.Encoding
	cursor   *journal.Cursor
	// last is the latest reply.
	last sent
}

type sent struct {
	text     string
	position journal.Position
	at       time.Time
	wireTime time.Duration
}

// row is one trigger that is on.
type row struct {
	Trigger
	finder
	// streak counts its firings that have closely followed an action.
	streak int
	// firedAt is the position of its last match, and lastRound the text that had led to that.
	firedAt   journal.Position
	lastRound string
	notedAt   time.Time
}

func newWatching(target session.Target, triggers []Trigger, from journal.Position, scripts *scriptRuns) *watching {
	w := &watching{
		target: target, triggers: triggers, scripts: scripts,
		encoding: target.Status().Settings.Encoding, cursor: target.Journal.TextFrom(from),
	}
	for _, t := range triggers {
		switch {
		case t.Off:
		case t.Action == autoReply:
			w.rows = append(w.rows, &row{Trigger: t, finder: newTextFinder(w.encoding, t.Pattern)})
		default:
			w.rows = append(w.rows, &row{Trigger: t, finder: newLineFinder(target.Journal, w.encoding, t.Pattern, from)})
		}
	}
	return w
}

func (w *watching) isFor(target session.Target, triggers []Trigger) bool {
	return w != nil && w.target == target && slices.Equal(w.triggers, triggers) &&
		w.encoding == target.Status().Settings.Encoding
}

// reached is the position up to which text has been acted on.
func (w *watching) reached() journal.Position {
	if w == nil {
		return 0
	}
	return w.cursor.Position()
}

// step looks through the next piece of text, and reports whether there was any.
func (w *watching) step(ctx context.Context) bool {
	run := w.cursor.Text(piece)
	if len(run.Data) == 0 || w.target.Check() != nil {
		return false
	}
	for _, r := range w.rows {
		r.feed(ctx, run)
	}
	w.fireAll(ctx)
	return true
}

// settled fires when an unfinished line has stood long enough to be judged.
func (w *watching) settled() <-chan time.Time {
	var longest time.Duration
	for _, r := range w.rows {
		longest = max(longest, r.settle())
	}
	if longest == 0 {
		return nil
	}
	return time.After(longest)
}

func (w *watching) quiet(ctx context.Context) {
	for _, r := range w.rows {
		r.quiet(ctx)
	}
	w.fireAll(ctx)
}

// fireAll acts on the matches in the order in which they arrived.
func (w *watching) fireAll(ctx context.Context) {
	for ctx.Err() == nil {
		matched := slices.DeleteFunc(slices.Clone(w.rows), func(r *row) bool { return r.match() == nil })
		if len(matched) == 0 {
			return
		}
		r := slices.MinFunc(matched, func(a, b *row) int { return cmp.Compare(a.match().Start, b.match().Start) })
		match := *r.match()
		r.take(ctx, w.reached())
		w.fire(ctx, r, match)
	}
}

func (w *watching) fire(ctx context.Context, r *row, match watch.Match) {
	p := w.target.Port
	switch {
	case r.Action == autoReply:
		w.reply(ctx, r)
	case r.Action == Bookmark:
		p.Journal.Bookmark(p.Journal.OffsetAt(journal.Position(match.Start)))
	case r.Action == Notify:
		w.notify(r, match)
	case r.Action == RunScript && w.scripts.busy.Load():
	case w.isLooping(r, match):
	case r.Action == RunScript:
		w.scripts.start(ctx, r.Text, journal.Position(match.End))
	default:
		w.reply(ctx, r)
	}
}

func (w *watching) notify(r *row, match watch.Match) {
	if time.Since(r.notedAt) < noticeRest {
		return
	}
	r.notedAt = time.Now()
	text := fmt.Sprintf("%.200s", cmp.Or(r.Text, vt.Plain(match.Line)))
	change(w.target.Port, func(t *table) { t.notice = Notice{t.notice.Number + 1, text} })
	w.target.NoteCoded("trigger_notice", "Trigger: %s", text)
}

// stamp is a time at the start of a line, which differs even in a loop.
var stamp = regexp.MustCompile(`(?m)^(?:\x1b\[[\d;]*m)?(?:[A-Z] )?[\[(][ \d.:,]+[\])]`)

// isLooping counts a firing, and switches the trigger off at the limit. In a loop the device answers each action at
// once, and with the same text as before. A pager or a counter makes progress, and a heartbeat keeps its own time.
func (w *watching) isLooping(r *row, match watch.Match) bool {
	const longestRound = 4096
	end := journal.Position(match.End)
	text := w.target.Journal.TextBefore(end, int(min(end-r.firedAt, longestRound)))
	round := string(stamp.ReplaceAll(text, nil))
	atOnce := loopTime + w.target.Status().Applied.WireTime(len(text))
	ended := w.scripts.ended.Load()
	followsAction := time.Since(w.last.at) < atOnce || ended != nil && time.Since(*ended) < atOnce
	switch {
	case !followsAction:
		r.streak = 1
	case round != r.lastRound: // A loop may begin with the firing that led to this one.
		r.streak = 2
	default:
		r.streak++
	}
	r.firedAt, r.lastRound = end, round
	if r.streak == loopLimit+1 {
		w.target.Note("The trigger on %s was switched off: it fired %d times in a row, each right after a trigger had acted",
			r.Pattern, loopLimit)
		switchOff(w.target.Port, func(t Trigger) bool { return t == r.Trigger })
	}
	return r.streak > loopLimit
}

func (w *watching) reply(ctx context.Context, r *row) {
	status, position := w.target.Status(), w.target.Journal.Position()
	data, err := w.message(r.Trigger, status.Settings)
	tried := false
	if err == nil && len(data) > 0 {
		tried, err = w.target.TrySend(ctx, data)
	}
	if err != nil && ctx.Err() == nil && time.Since(r.notedAt) > noticeRest {
		r.notedAt = time.Now()
		w.noteFault(r, err)
	}
	if !tried {
		return
	}
	text, _ := w.encoding.Decode(data)
	w.last = sent{text: text, position: position, at: time.Now(), wireTime: status.Applied.WireTime(len(data))}
	for _, each := range w.rows {
		each.expectEcho(w.last)
	}
}

func (w *watching) message(t Trigger, settings config.PortSettings) ([]byte, error) {
	if t.Action == autoReply {
		return settings.Encoding.Encode(codec.Terminate(settings.AutoReplyResponse, settings.LineEnding))
	}
	settings.LineEnding = shell.LineEnding(w.target, t.Text, settings.LineEnding)
	return t.reply(settings)
}

func (w *watching) noteFault(r *row, err error) {
	if r.Action == autoReply {
		w.target.NoteCoded("auto_reply_fault", "Auto-reply: %v", err)
	} else {
		w.target.Note("The trigger on %s: %v", r.Pattern, err)
	}
}
