// Package auto runs the jobs behind the auto_send and auto_reply keys. Auto-reply is a trigger.
//
// Invariants:
//   - A key is on exactly while its job runs, so whatever ends the job, such as Pause, also switches it off.
//   - A job belongs to whoever switched it on, and to an assistant as soon as one changes what it sends.
//   - No message is carried from one opening to the next.
package auto

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
	"time"
)

var errSwitchedOff = coded.Errorf("switched_off", "it was switched off")

// Feature implements session.Feature and session.Automation.
type Feature struct {
	session.BaseFeature

	hub      *session.Hub
	defaults *defaults
}

// New restores the stored auto-reply for its owner, or switches it off if they have lost access.
func New(hub *session.Hub) *Feature { return &Feature{hub: hub, defaults: loadDefaults(hub)} }

// portJobs is what a port keeps.
type portJobs struct {
	jobs [kinds]atomic.Pointer[access.Job]
	// lastBeat outlives a change of owner, so that the change sends nothing extra.
	lastBeat atomic.Pointer[time.Time]
	// replyFrom is the position from which auto-reply looks for its pattern.
	replyFrom atomic.Int64
	// switching is held while a job is stopped or started.
	switching sync.Mutex
}

func jobsOf(p *session.Port) *portJobs { return session.Attached[portJobs](p) }

// owner returns whose the automation is, or nil if it is off.
func (j *portJobs) owner(k kind) *access.Principal {
	if job := j.jobs[k].Load(); job.Running() {
		return job.Owner
	}
	return nil
}

func (j *portJobs) stop(k kind) {
	if job := j.jobs[k].Load(); job != nil {
		job.Stop(errSwitchedOff)
	}
}

func replyFromNow(p *session.Port) { jobsOf(p).replyFrom.Store(int64(p.Journal.Position())) }

// Switches implements session.Automation.
func (f *Feature) Switches(p *session.Port) (autoSend, autoReply bool) {
	if p == nil {
		return f.defaults.isOn(send), f.defaults.isOn(reply)
	}
	j := jobsOf(p)
	return j.owner(send) != nil, j.owner(reply) != nil
}

// BeforeChange implements session.Automation. An assistant that changes what a job sends becomes its owner.
func (f *Feature) BeforeChange(m *access.Mandate, p *session.Port, key config.Key) error {
	if key.Name == "auto_reply_pattern" || key.Name == "encoding" {
		replyFromNow(p)
	}
	k, isOurs := kindOf(key)
	if !isOurs || key.Name == k.switchKey().Name {
		return nil
	}
	j := jobsOf(p)
	j.switching.Lock()
	defer j.switching.Unlock()
	if owner := j.owner(k); owner == nil || !takesOver(m.Owner(), owner) {
		return nil
	}
	if err := m.Err(); err != nil {
		return err
	}
	j.stop(k)
	if k == reply {
		replyFromNow(p) // What the last owner has answered is not answered again.
	}
	return f.start(m, p, k)
}

// AfterChange implements session.Automation.
func (f *Feature) AfterChange(m *access.Mandate, p *session.Port, key config.Key, now config.Values) error {
	k, isOurs := kindOf(key)
	if !isOurs || key.Name != k.switchKey().Name {
		return nil
	}
	j := jobsOf(p)
	j.switching.Lock()
	defer j.switching.Unlock()
	j.stop(k)
	if key.Get(now) == false {
		return nil
	}
	return f.switchOn(m, p, k)
}

// Opened implements session.Automation. Auto-send goes to the next port only, and auto-reply to each main one.
func (f *Feature) Opened(ctx context.Context, p *session.Port, isMain bool) {
	j := jobsOf(p)
	j.switching.Lock()
	defer j.switching.Unlock()
	// A mandate that has ended starts nothing, and that is no fault of the opening.
	if m := f.defaults.mandate(reply); m != nil && isMain {
		_ = f.start(m, p, reply) // It looks from the start of the opening.
	}
	if m := f.defaults.mandate(send); m != nil {
		_ = f.switchOn(m, p, send)
		_ = f.defaults.disarm(ctx, send, m) // This switch is never written to the disk.
	}
}

// Stop implements session.Automation.
func (*Feature) Stop(p *session.Port) {
	j := jobsOf(p)
	j.switching.Lock()
	defer j.switching.Unlock()
	for k := range kinds {
		j.stop(k)
	}
}

func (f *Feature) switchOn(m *access.Mandate, p *session.Port, k kind) error {
	if k == send {
		jobsOf(p).lastBeat.Store(&time.Time{})
	} else {
		replyFromNow(p)
	}
	return f.start(m, p, k)
}

func (f *Feature) start(m *access.Mandate, p *session.Port, k kind) error {
	j, plan := jobsOf(p), access.Plan{Name: k.jobName(), Place: p}
	job, err := f.hub.StartJobUnder(m, plan, func(ctx context.Context, _ *session.Client) error {
		if k == send {
			p.EachOpening(ctx, repeat)
		} else {
			trigger.AutoReply(ctx, p, func() journal.Position { return journal.Position(j.replyFrom.Load()) })
		}
		if !errors.Is(context.Cause(ctx), access.ErrStopped) {
			return nil
		}
		err := f.defaults.disarm(context.WithoutCancel(ctx), k, m) // What was stopped does not return at the next start.
		if err != nil {
			p.NoteCoded("auto_reply_fault", "Auto-reply: %v", err)
		}
		return err
	})
	if err == nil {
		j.jobs[k].Store(job)
	}
	return err
}
