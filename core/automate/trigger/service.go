package trigger

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// JobName is how a port's triggers are listed. Stopping that job switches them all off.
const JobName = "triggers"

// Service runs the triggers.
type Service struct {
	Hub     *session.Hub
	Scripts script.Runner
}

// Follow keeps a job running for as long as the port is in use and has a trigger that is on.
func (s Service) Follow(ctx context.Context, p *session.Port) {
	for ctx.Err() == nil {
		changed := p.Changed()
		if !isWanted(p) {
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
			continue
		}
		engineer := s.Hub.Engineer()
		err := engineer.RunJob(ctx, p, JobName, func(ctx context.Context, job *session.Client) {
			s.serve(ctx, job, p)
			if errors.Is(context.Cause(ctx), access.ErrStopped) {
				switchOff(p, func(Trigger) bool { return true })
			}
		})
		engineer.Leave()
		if err != nil {
			return
		}
	}
}

func isWanted(p *session.Port) bool { return p.Status().State != session.Closed && anyOn(Of(p)) }

// serve starts afresh for each opening and each change of the table.
func (s Service) serve(ctx context.Context, job *session.Client, p *session.Port) {
	scripts := &scriptRuns{Service: s, job: job, port: p}
	defer scripts.workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var w *watching
	for ctx.Err() == nil && isWanted(p) {
		changed, grew := p.Changed(), p.Journal.Grew.Next()
		triggers, setAt := session.Attached[table](p).current()
		target := p.Target()
		switch {
		case target.Check() != nil:
			w, grew = nil, nil
		case w == nil || w.target != target || !slices.Equal(w.triggers, triggers):
			w = newWatching(target, triggers, max(setAt, target.StartPosition(), w.reached()), scripts)
		}
		var settled <-chan time.Time
		if w != nil {
			if w.step(ctx) {
				continue
			}
			settled = w.settled()
		}
		select {
		case <-changed:
		case <-grew:
		case <-settled:
			w.quiet(ctx)
		case <-ctx.Done():
		}
	}
}

// scriptRuns starts the scripts of one port's triggers, one at a time.
type scriptRuns struct {
	Service
	job     *session.Client
	port    *session.Port
	workers sync.WaitGroup
	// busy is set while one runs, and ended holds when the last did.
	busy  atomic.Bool
	ended atomic.Pointer[time.Time]
	// skipTo is the position up to which text arrived while one ran. Such text may be the script's own doing.
	skipTo atomic.Int64
}

// start does nothing for a match that came while a script ran.
func (r *scriptRuns) start(ctx context.Context, name string, position int64) {
	if position < r.skipTo.Load() || !r.busy.CompareAndSwap(false, true) {
		return
	}
	r.workers.Go(func() {
		defer r.busy.Store(false)
		saved, err := script.FolderIn(r.Hub.Config.Dir()).Load(name)
		var result script.Result
		if err == nil {
			saved.From = &position
			result, err = r.Scripts.RunScript(ctx, r.job, r.port, saved)
		}
		script.Note(r.port, name, result, err)
		r.skipTo.Store(r.port.Journal.Position())
		r.ended.Store(new(time.Now()))
	})
}
