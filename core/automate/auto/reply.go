package auto

import (
	"context"
	"errors"
	"serialdeck/core/base/notify"
	"serialdeck/core/session/arbiter"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/expect"
	"strings"
	"time"
)

// echoWait is how long after a reply the device's echo of it is expected.
const echoWait = time.Second

func (s *Set) watchFromNow() {
	s.watchFrom.Store(s.journal.Position())
	s.rewatched.Raise()
}

// answer replies to each occurrence of the pattern. It takes no turn: the prompt may be holding up a command.
func (s *Set) answer(ctx context.Context, opening Opening) {
	for ctx.Err() == nil {
		rewatched := s.rewatched.Next()
		profile, _ := s.port.Profile()
		if profile.AutoReplyPattern == "" {
			_ = notify.Wait(ctx, rewatched)
			continue
		}
		w := watcher{
			Set: s, opening: opening, pattern: profile.AutoReplyPattern,
			finder: expect.NewFinder(profile.AutoReplyPattern, nil), decoder: codec.Decoder{Encoding: profile.Encoding},
			next: max(s.watchFrom.Load(), opening.Start()),
		}
		w.run(ctx, rewatched)
	}
}

// watcher follows one pattern on one opening.
type watcher struct {
	*Set
	opening Opening
	pattern string
	finder  *expect.Finder
	decoder codec.Decoder
	next    int64
	// owed counts the occurrences that have not been answered.
	owed     int
	echoOver <-chan time.Time
}

func (w *watcher) run(ctx context.Context, rewatched <-chan struct{}) {
	for ctx.Err() == nil && !notify.Fired(rewatched) {
		grew := w.journal.Grew.Next()
		if w.owed > 0 {
			w.owed--
			w.reply(ctx)
			continue
		}
		if w.read() {
			continue
		}
		select {
		case <-w.echoOver:
			w.owed += w.finder.ForgetEcho()
		case <-grew:
		case <-rewatched:
		case <-ctx.Done():
		}
	}
}

// read looks through the next piece of text, and reports whether there was any.
func (w *watcher) read() bool {
	data, start := w.journal.Text(w.next)
	w.next = start + int64(len(data))
	w.decoder.Feed(data, func(r rune, _ int) { w.owed += w.finder.Feed(r).Found })
	return len(data) > 0
}

func (w *watcher) reply(ctx context.Context) {
	profile, _ := w.port.Profile()
	text := codec.Terminate(profile.AutoReplyResponse, profile.LineEnding)
	data, err := profile.Encoding.Encode(text)
	w.noteFault(Reply, err)
	if len(data) == 0 {
		return
	}
	tried, err := w.opening.Offer(ctx, data)
	if busy, ok := errors.AsType[arbiter.BusyError](err); ok { // Any other failure makes its own note.
		w.noteFault(Reply, busy)
	}
	if refusal, ok := errors.AsType[Refusal](err); ok {
		w.noteFault(Reply, refusal)
	}
	if tried && strings.Contains(text, w.pattern) {
		w.finder.ExpectEcho(text)
		w.echoOver = time.After(echoWait + w.opening.WireTime(len(text)))
	}
}
