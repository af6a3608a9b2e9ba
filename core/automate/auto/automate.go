// Package auto sends by itself: auto-send and auto-reply.
//
// Each is a job. It is on exactly while its job runs, so whatever ends the job, such as Pause, also switches it off.
// It belongs to whoever switched it on, and to an assistant as soon as one changes what it sends.
package auto

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Kind is one of the automations.
type Kind int

// The kinds.
const (
	Send Kind = iota
	Reply
	kinds
)

func (k Kind) String() string { return [kinds]string{"auto-send", "auto-reply"}[k] }

// switchKey is the key that turns the automation on and off.
func (k Kind) switchKey() config.Key {
	return config.Must([kinds]string{config.AutoSendKey, config.AutoReplyKey}[k])
}

// kindOf finds the automation that a key sets up.
func kindOf(key config.Key) (Kind, bool) {
	switch {
	case strings.HasPrefix(key.Name, "auto_send"):
		return Send, true
	case strings.HasPrefix(key.Name, "auto_reply"):
		return Reply, true
	}
	return 0, false
}

// takesOver reports whether a change by editor makes a running automation theirs.
func takesOver(editor, owner *access.Principal) bool {
	return editor.Role() == access.Assistant && owner.Role() != access.Assistant
}

// Port is what an automation knows of its port.
type Port interface {
	access.Place
	// Profile returns the port's settings, and a channel that is closed when they or the opening change.
	Profile() (config.Profile, <-chan struct{})
	// Opening returns nil while the port is not open.
	Opening() Opening
	Note(format string, args ...any)
}

// Opening is one opening of the port. An automation never carries a message from one to the next.
type Opening interface {
	Context() context.Context
	// Start is the journal position at which the opening began.
	Start() int64
	TakeTurn(ctx context.Context) (release func(), err error)
	// Offer sends a message, or drops it if jobs must stay off the line now. It reports whether it tried.
	Offer(ctx context.Context, data []byte) (tried bool, err error)
	WireTime(bytes int) time.Duration
}

var errSwitchedOff = errors.New("it was switched off")

// Set is one port's automations.
type Set struct {
	port     Port
	journal  *journal.Journal
	defaults *Defaults
	jobs     [kinds]atomic.Pointer[access.Job]
	// lastBeat outlives a change of owner, so that the change sends nothing extra.
	lastBeat atomic.Pointer[time.Time]
	// watchFrom is the position from which auto-reply looks for its pattern.
	watchFrom atomic.Int64
	rewatched notify.Signal

	switching sync.Mutex
}

// NewSet returns a set with everything off.
func NewSet(p Port, j *journal.Journal, defaults *Defaults) *Set {
	return &Set{port: p, journal: j, defaults: defaults}
}

// Owner returns whose the automation is, or nil if it is off.
func (s *Set) Owner(kind Kind) *access.Principal {
	if job := s.jobs[kind].Load(); job.Running() {
		return job.Owner
	}
	return nil
}

// Claim comes before a change of key. An assistant that changes what a job sends becomes its owner.
func (s *Set) Claim(m *access.Mandate, key config.Key) error {
	kind, ok := kindOf(key)
	if !ok || key.Name == kind.switchKey().Name {
		return nil
	}
	s.switching.Lock()
	defer s.switching.Unlock()
	if owner := s.Owner(kind); owner == nil || !takesOver(m.Owner(), owner) {
		return nil
	}
	if err := m.Err(); err != nil {
		return err
	}
	s.stop(kind)
	if kind == Reply {
		s.watchFromNow() // What the last owner has answered is not answered again.
	}
	return s.start(m, kind)
}

// Apply follows a change of key to the value that it has in values.
func (s *Set) Apply(m *access.Mandate, key config.Key, values config.Values) error {
	if key.Name == "auto_reply_pattern" || key.Name == "encoding" {
		s.watchFromNow()
	}
	kind, ok := kindOf(key)
	if !ok || key.Name != kind.switchKey().Name {
		return nil
	}
	s.switching.Lock()
	defer s.switching.Unlock()
	s.stop(kind)
	if key.Get(values) == false {
		return nil
	}
	return s.switchOn(m, kind)
}

// Adopt starts what was set up for the next port. Auto-send goes to one port only, and auto-reply only if wanted.
func (s *Set) Adopt(ctx context.Context, withReply bool) error {
	s.switching.Lock()
	defer s.switching.Unlock()
	// A mandate that has ended starts nothing, and that is no fault of the opening.
	if m := s.defaults.mandate(Reply); m != nil && withReply {
		_ = s.start(m, Reply) // It looks from the start of the opening.
	}
	m := s.defaults.mandate(Send)
	if m == nil {
		return nil
	}
	_ = s.switchOn(m, Send)
	return s.defaults.disarm(ctx, Send, m)
}

// Stop switches everything off.
func (s *Set) Stop() {
	s.switching.Lock()
	defer s.switching.Unlock()
	for kind := range kinds {
		s.stop(kind)
	}
}

func (s *Set) stop(kind Kind) {
	if job := s.jobs[kind].Load(); job != nil {
		job.Stop(errSwitchedOff)
	}
}

func (s *Set) switchOn(m *access.Mandate, kind Kind) error {
	if kind == Send {
		s.lastBeat.Store(&time.Time{})
	} else {
		s.watchFromNow()
	}
	return s.start(m, kind)
}

func (s *Set) start(m *access.Mandate, kind Kind) error {
	run := [kinds]func(context.Context, Opening){s.repeat, s.answer}[kind]
	job, err := m.Start(context.Background(), kind.String(), s.port, func(ctx context.Context) {
		s.eachOpening(ctx, run)
		if errors.Is(context.Cause(ctx), access.ErrStopped) { // What was stopped does not return at the next start.
			s.noteFault(kind, s.defaults.disarm(context.WithoutCancel(ctx), kind, m))
		}
	})
	if err == nil {
		s.jobs[kind].Store(job)
	}
	return err
}

func (s *Set) eachOpening(ctx context.Context, run func(context.Context, Opening)) {
	for ctx.Err() == nil {
		_, changed := s.port.Profile()
		opening := s.port.Opening()
		if opening == nil || opening.Context().Err() != nil {
			_ = notify.Wait(ctx, changed)
			continue
		}
		during, cancel := notify.Either(ctx, opening.Context())
		run(during, opening)
		cancel()
	}
}

func (s *Set) noteFault(kind Kind, err error) {
	if err != nil {
		s.port.Note("%s: %v", [kinds]string{"Auto-send", "Auto-reply"}[kind], err)
	}
}

// Refusal is a guard's reason why an automation's message must not be sent.
type Refusal struct{ Cause error }

func (r Refusal) Error() string { return r.Cause.Error() }
func (r Refusal) Unwrap() error { return r.Cause }
