package trigger

import (
	"context"
	"regexp"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/echo"
	"serialdeck/core/text/match/expect"
	"serialdeck/core/text/match/watch"
	"strings"
	"time"
)

// echoTime is how long the echo of a reply is expected.
const echoTime = time.Second

// finder looks for one trigger's pattern in the stream.
type finder interface {
	feed(ctx context.Context, run journal.Run)
	// match returns the first match that has not been taken, or nil.
	match() *watch.Match
	// take goes on after that match. reached is the end of what has been fed.
	take(ctx context.Context, reached journal.Position)
	// settle is how long the stream must be still before quiet is called. It is 0 if nothing depends on that.
	settle() time.Duration
	quiet(ctx context.Context)
	expectEcho(reply sent)
}

// lineFinder matches a regular expression a line at a time.
type lineFinder struct {
	journal *journal.Journal
	options watch.Options
	watcher *watch.Watcher
	last    sent
}

func newLineFinder(j *journal.Journal, encoding codec.Encoding, pattern string, from journal.Position) *lineFinder {
	compiled := regexp.MustCompile(pattern) // Set has checked it.
	f := &lineFinder{journal: j, options: watch.Options{Encoding: encoding, Patterns: []*regexp.Regexp{compiled}}}
	f.watchFrom(from)
	return f
}

func (f *lineFinder) watchFrom(position journal.Position) {
	const cursorContext = 64
	f.watcher = watch.New(f.options, int64(position), f.journal.TextBefore(position, cursorContext))
}

func (f *lineFinder) feed(ctx context.Context, run journal.Run) {
	f.watcher.Feed(ctx, run.Data, int64(run.Start))
}
func (f *lineFinder) match() *watch.Match       { return f.watcher.Match }
func (f *lineFinder) settle() time.Duration     { return f.watcher.Settle() }
func (f *lineFinder) quiet(ctx context.Context) { f.watcher.Quiet(ctx) }

func (f *lineFinder) expectEcho(reply sent) {
	f.last = reply
	f.watcher.ExpectEcho(reply.text, echo.Echoes)
}

func (f *lineFinder) take(ctx context.Context, reached journal.Position) {
	rest := min(journal.Position(max(f.match().End, f.match().Start+1)), reached)
	echoIsDue := journal.Position(f.watcher.EchoEnd()) <= f.last.position && time.Since(f.last.at) < echoTime
	f.watchFrom(rest)
	if echoIsDue {
		f.watcher.ExpectEcho(f.last.text, echo.Echoes)
	}
	f.feed(ctx, journal.Run{Data: f.journal.TextBefore(reached, int(reached-rest)), Start: rest})
}

// textFinder counts the occurrences of a plain text. Its matches have no place.
type textFinder struct {
	text    string
	finder  *expect.Finder
	decoder codec.Decoder
	// owed counts the occurrences that have not been taken.
	owed int
	// echoUntil is when an echo is no longer expected. It is zero if none is.
	echoUntil time.Time
}

func newTextFinder(encoding codec.Encoding, text string) *textFinder {
	return &textFinder{text: text, finder: expect.NewFinder(text, nil), decoder: codec.Decoder{Encoding: encoding}}
}

func (f *textFinder) feed(_ context.Context, run journal.Run) {
	f.decoder.Feed(run.Data, func(r rune, _ int) { f.owed += f.finder.Feed(r).Found })
}

func (f *textFinder) match() *watch.Match {
	if f.owed == 0 {
		return nil
	}
	return &watch.Match{}
}

func (f *textFinder) take(context.Context, journal.Position) { f.owed-- }

func (f *textFinder) settle() time.Duration {
	if f.echoUntil.IsZero() {
		return 0
	}
	return max(time.Until(f.echoUntil), 1)
}

func (f *textFinder) quiet(context.Context) {
	f.owed += f.finder.ForgetEcho()
	f.echoUntil = time.Time{}
}

func (f *textFinder) expectEcho(reply sent) {
	if strings.Contains(reply.text, f.text) {
		f.finder.ExpectEcho(reply.text)
		f.echoUntil = reply.at.Add(echoTime + reply.wireTime)
	}
}
