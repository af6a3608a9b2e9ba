package capture

import (
	"cmp"
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
	"sync"
	"time"
)

// Replay is a file that is played at its recorded pace.
type Replay struct {
	*recording
	changed notify.Signal

	mu    sync.Mutex
	speed float64
	// paused and ended stop the clock, which showed the recorded time reached at the moment since.
	paused, ended  bool
	reached, since time.Time
}

// Playing is a replay's state.
type Playing struct {
	Speed         float64
	Paused, Ended bool
	// At is the recorded time that it has reached.
	At time.Time
}

// State returns a snapshot.
func (r *Replay) State() Playing {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Playing{r.speed, r.paused, r.ended, r.clock()}
}

func (r *Replay) clock() time.Time {
	if r.paused || r.ended || r.since.IsZero() {
		return r.reached
	}
	return r.reached.Add(time.Duration(float64(time.Since(r.since)) * r.speed))
}

func (r *Replay) change(change func()) {
	defer r.changed.Raise()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reached, r.since = r.clock(), time.Now()
	change()
}

// Set pauses or resumes the replay, at a speed above 0.
func (r *Replay) Set(paused bool, speed float64) {
	r.change(func() { r.paused, r.speed = paused, speed })
}

// Load implements session.Recording. Nothing is there at first.
func (*Replay) Load(context.Context, *journal.Journal) error { return nil }

// Play implements session.Recording.
func (r *Replay) Play(ctx context.Context, j *journal.Journal) {
	for count := 0; ; count++ {
		e, err := r.next()
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			r.change(func() { r.ended = true })
			j.AppendAt(r.State().At, journal.Note, journal.Source{},
				[]byte(cmp.Or(r.describeEnd(err, count), "The replay has ended")))
			return
		}
		if count == 0 {
			r.change(func() { r.reached = e.Time })
		}
		if r.awaitTime(ctx, e.Time) != nil {
			return
		}
		e.addTo(j)
	}
}

func (r *Replay) awaitTime(ctx context.Context, recorded time.Time) error {
	for {
		changed, state := r.changed.Next(), r.State()
		var due <-chan time.Time
		if wait := time.Duration(float64(recorded.Sub(state.At)) / state.Speed); !state.Paused && wait <= 0 {
			return nil
		} else if !state.Paused {
			due = time.After(wait)
		}
		select {
		case <-due:
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
