package trigger

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"serialdeck/core/text/match/echo"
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
	// echoTime is how long the echo of a reply is expected.
	echoTime = time.Second
	// noticeRest is the least time between a trigger's notes in the traffic.
	noticeRest = time.Second
)

// watching is one table on one opening.
type watching struct {
	target   session.Target
	triggers []Trigger
	rows     []*row
	scripts  *scriptRuns
	next     int64
	// last is the latest reply.
	last sent
}

type sent struct {
	text     string
	position int64
	at       time.Time
}

// row is one trigger that is on.
type row struct {
	Trigger
	pattern *regexp.Regexp
	watcher *watch.Watcher
	// streak counts its firings that have closely followed an action.
	streak int
	// firedAt is the position of its last match, and lastRound the text that had led to that.
	firedAt   int64
	lastRound string
	notedAt   time.Time
}

func newWatching(target session.Target, triggers []Trigger, from int64, scripts *scriptRuns) *watching {
	w := &watching{target: target, triggers: triggers, scripts: scripts, next: from}
	for _, t := range triggers {
		if !t.Off {
			r := &row{Trigger: t, pattern: regexp.MustCompile(t.Pattern)} // Set has checked it.
			w.watchFrom(r, from)
			w.rows = append(w.rows, r)
		}
	}
	return w
}

// reached is the position up to which text has been acted on.
func (w *watching) reached() int64 {
	if w == nil {
		return 0
	}
	return w.next
}

func (w *watching) watchFrom(r *row, position int64) {
	const before = 64
	echoIsDue := r.watcher != nil && r.watcher.EchoEnd() <= w.last.position && time.Since(w.last.at) < echoTime
	options := watch.Options{Encoding: w.target.Status().Profile.Encoding, Patterns: []*regexp.Regexp{r.pattern}}
	r.watcher = watch.New(options, position, w.target.Journal.TextBefore(position, before))
	if echoIsDue {
		r.watcher.ExpectEcho(w.last.text, echo.Echoes)
	}
}

// step looks through the next piece of text, and reports whether there was any.
func (w *watching) step(ctx context.Context) bool {
	data, start := w.target.Journal.Text(w.next)
	if len(data) == 0 || w.target.Check() != nil {
		return false
	}
	data = data[:min(len(data), piece)]
	w.next = start + int64(len(data))
	for _, r := range w.rows {
		r.watcher.Feed(ctx, data, start)
	}
	w.fireAll(ctx)
	return true
}

// settled fires when an unfinished line has stood long enough to be judged.
func (w *watching) settled() <-chan time.Time {
	var longest time.Duration
	for _, r := range w.rows {
		longest = max(longest, r.watcher.Settle())
	}
	if longest == 0 {
		return nil
	}
	return time.After(longest)
}

func (w *watching) quiet(ctx context.Context) {
	for _, r := range w.rows {
		r.watcher.Quiet(ctx)
	}
	w.fireAll(ctx)
}

// fireAll acts on the matches in the order in which they arrived.
func (w *watching) fireAll(ctx context.Context) {
	for ctx.Err() == nil {
		matched := slices.DeleteFunc(slices.Clone(w.rows), func(r *row) bool { return r.watcher.Match == nil })
		if len(matched) == 0 {
			return
		}
		r := slices.MinFunc(matched, func(a, b *row) int { return cmp.Compare(a.watcher.Match.Start, b.watcher.Match.Start) })
		match := *r.watcher.Match
		rest := min(max(match.End, match.Start+1), w.next)
		w.watchFrom(r, rest)
		r.watcher.Feed(ctx, w.target.Journal.TextBefore(w.next, int(w.next-rest)), rest)
		w.fire(ctx, r, match)
	}
}

func (w *watching) fire(ctx context.Context, r *row, match watch.Match) {
	p := w.target.Port
	switch {
	case r.Action == Bookmark:
		p.Journal.Bookmark(p.Journal.OffsetAt(match.Start))
	case r.Action == Notify:
		w.notify(r, match)
	case r.Action == RunScript && w.scripts.busy.Load():
	case w.isLooping(r, match):
	case r.Action == RunScript:
		w.scripts.start(ctx, r.Text, match.End)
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
	w.target.Note("Trigger: %s", text)
}

// stamp is a time at the start of a line, which differs even in a loop.
var stamp = regexp.MustCompile(`(?m)^(?:\x1b\[[\d;]*m)?(?:[A-Z] )?[\[(][ \d.:,]+[\])]`)

// isLooping counts a firing, and switches the trigger off at the limit. In a loop the device answers each action at
// once, and with the same text as before. A pager or a counter makes progress, and a heartbeat keeps its own time.
func (w *watching) isLooping(r *row, match watch.Match) bool {
	const longestRound = 4096
	text := w.target.Journal.TextBefore(match.End, int(min(match.End-r.firedAt, longestRound)))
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
	r.firedAt, r.lastRound = match.End, round
	if r.streak == loopLimit+1 {
		w.target.Note("The trigger on %s was switched off: it fired %d times in a row, each right after a trigger had acted",
			r.Pattern, loopLimit)
		switchOff(w.target.Port, func(t Trigger) bool { return t == r.Trigger })
	}
	return r.streak > loopLimit
}

func (w *watching) reply(ctx context.Context, r *row) {
	profile, position := w.target.Status().Profile, w.target.Journal.Position()
	profile.LineEnding = shell.LineEnding(w.target, r.Text, profile.LineEnding)
	data, err := r.reply(profile)
	tried := false
	if err == nil && len(data) > 0 {
		tried, err = w.target.TrySend(ctx, data)
	}
	if err != nil && time.Since(r.notedAt) > noticeRest {
		r.notedAt = time.Now()
		w.target.Note("The trigger on %s: %v", r.Pattern, err)
	}
	if !tried {
		return
	}
	text, _ := profile.Encoding.Decode(data)
	w.last = sent{text, position, time.Now()}
	for _, each := range w.rows {
		each.watcher.ExpectEcho(text, echo.Echoes)
	}
}
