package session

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/automate/auto"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
	"time"
)

// automatedPort is a port as core/automate/auto sees it.
type automatedPort struct{ *Port }

func (p automatedPort) Profile() (config.Profile, <-chan struct{}) {
	changed := p.changed.Next()
	return p.Status().Profile, changed
}

func (p automatedPort) Opening() auto.Opening {
	if t := p.Target(); t.opening != nil {
		return automatedOpening{t}
	}
	return nil
}

type automatedOpening struct{ Target }

func (o automatedOpening) Context() context.Context { return o.opening.ctx }
func (o automatedOpening) Start() int64             { return o.opening.start }
func (o automatedOpening) WireTime(bytes int) time.Duration {
	return o.Status().Applied.WireTime(bytes)
}

func (o automatedOpening) TakeTurn(ctx context.Context) (release func(), err error) {
	return o.opening.arbiter.TakeTurn(ctx)
}

// TrySend drops an assistant's message while the engineer has a line begun: after a wait it would be stale.
func (o automatedOpening) Offer(ctx context.Context, data []byte) (tried bool, err error) {
	release, err := o.opening.arbiter.TakeLine(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	job := o.hub.clientFor(access.MandateOf(ctx).Owner())
	if o.opening.arbiter.Held() || job.mustYield(o.Target) {
		return false, nil
	}
	if _, err := o.clear(ctx, data); err != nil {
		return false, auto.Refusal{Cause: err}
	}
	_, err = job.writeOnLine(ctx, o.Target, message{kind: journal.Sent, data: data, whole: true})
	return true, err
}

// TrySend is for a job that answers the device. It takes no turn, since the question may be holding up a command.
// It sends nothing while jobs must stay off the line, and reports whether it tried.
func (t Target) TrySend(job context.Context, data []byte) (tried bool, err error) {
	ctx, cancel := notify.Either(job, t.opening.ctx)
	defer cancel()
	if _, err := access.Granted(ctx); err != nil {
		return false, err
	}
	return automatedOpening{t}.Offer(ctx, data)
}

// showAutomations fills in the fields of a profile that say which automations run, and for whom.
func showAutomations(profile *config.Profile, ownerOf func(auto.Kind) *access.Principal) {
	sender, replier := ownerOf(auto.Send), ownerOf(auto.Reply)
	profile.AutoSend, profile.AutoReply = sender != nil, replier != nil
}
