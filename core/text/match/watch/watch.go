// Package watch looks for patterns in a stream of any length, a line at a time and in constant memory. It does no I/O.
package watch

import (
	"bytes"
	"context"
	"regexp"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/vt"
	"slices"
	"time"
)

const (
	// A line that reaches longestLine is matched as it stands, and only its last keptOfLong bytes are kept.
	longestLine, keptOfLong = 8192, 2048
	// moreTime is how long a match that touches the end of an unfinished line waits for more.
	moreTime = 10 * time.Millisecond
	// doubtTime is how long an unfinished line that may be the start of an echo has to stand still.
	doubtTime = 250 * time.Millisecond
)

// Reply is written once, as soon as On matches.
type Reply struct {
	On   *regexp.Regexp
	Send []byte
}

// Options say what to watch for.
type Options struct {
	Encoding codec.Encoding
	// Patterns end the watch. The one that matches earliest counts.
	Patterns []*regexp.Regexp
	// WholeLine, where it is true for a pattern's index, makes that pattern wait for the end of the line.
	WholeLine []bool
	Replies   []Reply
	// ReplyAfter is the position up to which text is too old to be answered.
	ReplyAfter int64
	// Context is how many of the last lines are kept.
	Context int
	// Clean, if set, changes a line's text before it is matched or shown.
	Clean func(string) string
}

// Match is the pattern that ended a watch.
type Match struct {
	Index  int
	Groups []string
	// Line is the line that holds the match, as far as it had arrived.
	Line string
	// Start and End are the match's positions in the stream.
	Start, End int64
	// MayGoOn says that the match touches the end of a line that had not ended.
	MayGoOn bool
}

// Watcher follows one stream.
type Watcher struct {
	Options
	// Match is nil until a pattern has matched.
	Match *Match

	patterns []*pattern.Matcher
	waiting  []waitingReply
	due      [][]byte
	sieve    *pattern.Sieve
	echo     *echo.Matcher
	decoder  codec.Decoder
	renderer *vt.LineRenderer
	// echoEnd is the position after the last row of echo.
	echoEnd int64
	// early is a match from before the command's echo. It counts only if that never comes.
	early  *earlyMatch
	recent recentLines

	// line is the raw bytes of the unfinished line, and start its position.
	line  []byte
	start int64
	// settle is how long the stream must be quiet before the unfinished line is judged again.
	settle time.Duration
}

type earlyMatch struct {
	*Match
	before recentLines
}

type waitingReply struct {
	on   *pattern.Matcher
	send []byte
}

// New starts a watch at a position. The bytes just before it tell where the cursor is.
func New(o Options, position int64, before []byte) *Watcher {
	w := &Watcher{Options: o, start: position, echo: echo.New(before), recent: recentLines{limit: o.Context}}
	w.decoder.Encoding, w.renderer = o.Encoding, vt.NewLineRenderer(o.Encoding)
	all := slices.Clone(o.Patterns)
	for _, p := range o.Patterns {
		w.patterns = append(w.patterns, pattern.NewMatcher(p))
	}
	for _, reply := range o.Replies {
		w.waiting = append(w.waiting, waitingReply{pattern.NewMatcher(reply.On), reply.Send})
		all = append(all, reply.On)
	}
	w.sieve = pattern.NewSieve(o.Encoding, all...)
	return w
}

// ExpectEcho announces a line that the device may send back. Nothing matches in it.
func (w *Watcher) ExpectEcho(sent string, habit echo.Habit) { w.echo.Expect(sent, habit) }

// ExpectCommand is ExpectEcho for a line that is to be answered. Nothing matches before its echo either.
func (w *Watcher) ExpectCommand(sent string, habit echo.Habit) { w.echo.ExpectCommand(sent, habit) }

// EchoEnd is the position after the last echo, or 0.
func (w *Watcher) EchoEnd() int64 { return w.echoEnd }

// Feed takes the bytes that start at a position. If some were lost before that, so is the unfinished line.
func (w *Watcher) Feed(ctx context.Context, data []byte, position int64) {
	if position != w.start+int64(len(w.line)) {
		w.line, w.start = nil, position
	}
	for len(data) > 0 && w.Match == nil {
		whole := bytes.LastIndexByte(data, '\n') + 1
		if whole > 0 && len(w.line) == 0 && !w.echo.Pending() {
			w.feedLines(ctx, data[:whole])
			data = data[whole:]
		} else {
			data = w.feedRow(ctx, data)
		}
	}
	w.judgeUnfinished(ctx, false)
}

// feedLines takes whole lines. It decodes only those that may match.
func (w *Watcher) feedLines(ctx context.Context, block []byte) {
	base, done := w.start, 0
	for start, end := range w.sieve.Lines(block) {
		w.recent.addAll(block[done:start])
		w.start, done = base+int64(start), end
		for rest := block[start:end]; len(rest) > 0 && w.Match == nil; {
			rest = w.feedRow(ctx, rest)
		}
		if w.Match != nil {
			return
		}
	}
	w.recent.addAll(block[done:])
	w.start = base + int64(len(block))
}

// feedRow takes bytes up to the end of one row, and returns the rest. A lone CR ends a row too.
func (w *Watcher) feedRow(ctx context.Context, data []byte) (rest []byte) {
	afterCR := bytes.HasSuffix(w.line, []byte{'\r'})
	if afterCR && data[0] != '\r' && data[0] != '\n' {
		w.endRow(ctx, len(w.line))
		return data
	}
	length := min(len(data), longestLine-len(w.line))
	if ending := bytes.IndexAny(data[:length], "\r\n"); ending >= 0 {
		length = ending + 1
	}
	w.line = append(w.line, data[:length]...)
	w.followEcho(data[:length])
	switch {
	case data[length-1] == '\n':
		w.endRow(ctx, len(w.line))
	case len(w.line) == longestLine:
		w.endRow(ctx, longestLine-keptOfLong)
	}
	return data[length:]
}

// endRow judges the row, and then drops so many of its bytes.
func (w *Watcher) endRow(ctx context.Context, dropped int) {
	end := w.start + int64(len(w.line))
	if w.echo.RowIsEcho(bytes.HasSuffix(w.line, []byte{'\n'})) {
		w.echoEnd = end
	} else {
		w.judge(ctx, true)
	}
	if w.Match != nil {
		return
	}
	w.recent.add(w.line[:dropped])
	w.line, w.start = append(w.line[:0], w.line[dropped:]...), w.start+int64(dropped)
	w.echo.NextRow()
	if w.echo.Awaited() == 0 {
		w.acceptEarly()
	}
}

func (w *Watcher) followEcho(data []byte) {
	if w.echo.Idle() {
		w.echo.Skip(len(data))
		return
	}
	w.decoder.Feed(data, func(r rune, size int) {
		if w.echo.Feed(r, size).Completed {
			w.early = nil
		}
	})
}

func (w *Watcher) acceptEarly() {
	if w.early != nil {
		w.Match, w.recent, w.early = w.early.Match, w.early.before, nil
	}
}

// Settle is how long the stream must stay quiet before Quiet is called. It is 0 if nothing depends on that.
func (w *Watcher) Settle() time.Duration { return w.settle }

// Finish is Quiet for a stream that has ended, or whose time is up.
func (w *Watcher) Finish(ctx context.Context) {
	w.Quiet(ctx)
	if w.echo.Doubt() != echo.Surely {
		w.acceptEarly()
	}
}

// Quiet says that nothing has arrived for that long.
func (w *Watcher) Quiet(ctx context.Context) { w.judgeUnfinished(ctx, true) }

func (w *Watcher) judgeUnfinished(ctx context.Context, quiet bool) {
	w.settle = 0
	switch {
	case w.Match != nil || w.echo.Doubt() == echo.Surely:
		return
	case quiet && w.early != nil:
		w.acceptEarly()
	case len(w.line) == 0:
	case w.echo.Doubt() == echo.Maybe && !quiet:
		w.settle = doubtTime
	default:
		w.judge(ctx, quiet || bytes.HasSuffix(w.line, []byte{'\r'}))
	}
	if w.early != nil {
		w.settle = w.echo.Awaited()
	}
}

// judge looks for the patterns in the row. Unless the row is final, a match at its very end may yet grow.
func (w *Watcher) judge(ctx context.Context, final bool) {
	skipped := w.echo.Start()
	raw := w.line[min(skipped, len(w.line)):]
	text := w.text(raw)
	if text == "" && len(bytes.Trim(raw, "\r\n")) > 0 {
		return // Escape sequences or markers alone are no line.
	}
	positionOf := func(length int) int64 { return w.start + int64(skipped+w.renderer.RawLength(length)) }
	hasEnded := len(bytes.TrimRight(raw, "\r\n")) < len(raw)
	index, place := w.earliest(ctx, text, hasEnded)
	w.waiting = slices.DeleteFunc(w.waiting, func(reply waitingReply) bool {
		at := reply.on.Find(ctx, text)
		isDue := at != nil && (place == nil || at[0] < max(place[1], place[0]+1)) && positionOf(at[1]) > w.ReplyAfter
		if isDue {
			w.due = append(w.due, reply.send)
		}
		return isDue
	})
	switch {
	case place == nil || w.early != nil:
	case place[1] == len(text) && !final:
		w.settle = moreTime
	default:
		w.Match = &Match{
			Index: index, Groups: groupsOf(text, place), Line: text,
			Start: positionOf(place[0]), End: positionOf(place[1]), MayGoOn: !hasEnded && place[1] == len(text),
		}
		if w.echo.Awaited() > 0 {
			w.early, w.Match = &earlyMatch{w.Match, w.recent.clone()}, nil
		}
	}
}

func (w *Watcher) earliest(ctx context.Context, text string, hasEnded bool) (index int, place []int) {
	for i, p := range w.patterns {
		if i < len(w.WholeLine) && w.WholeLine[i] && !hasEnded {
			continue
		}
		if at := p.Find(ctx, text); at != nil && (place == nil || at[0] < place[0]) {
			index, place = i, at
		}
	}
	return index, place
}

func groupsOf(text string, place []int) []string {
	groups := make([]string, len(place)/2-1)
	for i := range groups {
		if start, end := place[2*i+2], place[2*i+3]; start >= 0 {
			groups[i] = text[start:end]
		}
	}
	return groups
}

func (w *Watcher) text(raw []byte) string {
	text := w.renderer.Row(raw)
	if w.Clean != nil {
		return w.Clean(text)
	}
	return text
}

// Due returns the replies that must be written now. Each is returned once.
func (w *Watcher) Due() [][]byte {
	due := w.due
	w.due = nil
	return due
}

// Before returns the last lines before the match, or with no match the very last ones, and how many came before those.
func (w *Watcher) Before() (lines []string, skipped int64) {
	recent := w.recent
	if w.Match == nil && len(w.line) > 0 {
		recent = recent.clone()
		recent.add(w.line)
	}
	lines = []string{}
	for _, raw := range recent.lines {
		if text := w.text(raw); text != "" {
			lines = append(lines, text)
		}
	}
	return lines, recent.count - int64(len(recent.lines))
}
