package trigger

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
)

// JobName is how a port's triggers are listed. Stopping that job switches them all off.
const JobName = "triggers"

// Feature runs the engineer's triggers.
type Feature struct {
	session.BaseFeature

	Hub     *session.Hub
	Scripts script.Runner
}

type saved struct {
	Triggers []Trigger `json:"triggers,omitempty"`
}

// Save implements session.Feature.
func (Feature) Save(p *session.Port) any { return saved{Of(p)} }

// Restore implements session.Feature.
func (Feature) Restore(p *session.Port, members config.Members) error {
	var own saved
	if err := members.Decode(&own); err != nil {
		return coded.Errorf("triggers_cannot_read", "the triggers cannot be read: %w", err)
	}
	return Set(p, own.Triggers)
}

// Attach keeps a job running for as long as the port is in use and has a trigger that is on.
func (f Feature) Attach(ctx context.Context, p *session.Port) {
	engineer := f.Hub.Engineer()
	defer engineer.Leave()
	for ctx.Err() == nil {
		changed := p.Changed()
		if !isWanted(p) {
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
			continue
		}
		err := engineer.RunJob(ctx, p, JobName, func(ctx context.Context, job *session.Client) error {
			f.serve(ctx, job, p)
			return nil
		})
		if err != nil {
			return
		}
	}
}

func isWanted(p *session.Port) bool { return p.Status().State != session.Closed && anyOn(Of(p)) }

func (f Feature) serve(ctx context.Context, job *session.Client, p *session.Port) {
	scripts := &scriptRuns{runner: f.Scripts, job: job, port: p}
	running, cancel := context.WithCancel(ctx)
	follow(running, p, scripts, func() ([]Trigger, journal.Position, bool) {
		triggers, setAt := session.Attached[table](p).current()
		return triggers, setAt, isWanted(p)
	})
	cancel()
	scripts.workers.Wait()
	if errors.Is(context.Cause(ctx), access.ErrStopped) {
		switchOff(p, func(Trigger) bool { return true })
	}
}

// AutoReply runs the port's auto_reply keys as a trigger, until the job's context ends.
// It acts on the text from setAt on.
func AutoReply(job context.Context, p *session.Port, setAt func() journal.Position) {
	follow(job, p, &scriptRuns{}, func() ([]Trigger, journal.Position, bool) {
		text := p.Status().Settings.AutoReplyPattern
		return []Trigger{{Pattern: text, Action: autoReply, Off: text == ""}}, setAt(), true
	})
}

// source gives the triggers to follow, and the position at which they were set.
type source func() (triggers []Trigger, setAt journal.Position, goesOn bool)

// follow starts afresh for each opening, and for each change of the triggers or the encoding.
func follow(ctx context.Context, p *session.Port, scripts *scriptRuns, current source) {
	var w *watching
	for ctx.Err() == nil {
		changed, target := p.Changed(), p.Target()
		triggers, setAt, goesOn := current()
		if !goesOn {
			return
		}
		if target.Check() != nil {
			w = nil
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
			continue
		}
		if !w.isFor(target, triggers) {
			w = newWatching(target, triggers, max(setAt, target.StartPosition(), w.reached()), scripts)
		}
		if w.step(ctx) {
			continue
		}
		select {
		case <-changed:
		case <-w.cursor.More():
		case <-w.settled():
			w.quiet(ctx)
		case <-ctx.Done():
		}
	}
}
