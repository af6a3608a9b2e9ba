package app

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/port/demo"
	"serialdeck/core/session"
)

// startPolling begins at each connect what a port's profile asks for. The demo PLC is polled whenever the engineer
// opens it, so that it is live at once.
type startPolling struct {
	session.BaseFeature
	app *App
}

func (f startPolling) Attach(ctx context.Context, p *session.Port) {
	table := f.app.PLC.Table(p)
	// ownLog is the value log that was started here. It ends with the connection, as polling does.
	var ownLog poll.ValueLog
	for polledAt := int64(-1); ctx.Err() == nil; {
		changed, s := p.Changed(), p.Status()
		if s.State == session.Closed && ownLog.Path != "" && table.Activity().Log == ownLog {
			f.app.report(table.StopLog())
			ownLog = poll.ValueLog{}
		}
		if s.State != session.Closed && s.ConnectedAt != polledAt && s.OpenedBy.Has(access.Engineer) {
			polledAt, ownLog = s.ConnectedAt, f.start(p)
		}
		_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
	}
}

func (f startPolling) start(p *session.Port) poll.ValueLog {
	const demoMs = 500
	profile, _ := f.app.Profiles.Get(ProfileOf(p)) // With none, nothing is asked for.
	wanted, table := profile.Polling, f.app.PLC.Table(p)
	if wanted == nil && p.Name() == demo.PLCPort {
		wanted = &workspace.Polling{EveryMs: demoMs}
	}
	if wanted == nil {
		return poll.ValueLog{}
	}
	if p.Status().CheckCanTransmit() == nil {
		table.Poll(notify.Millis(max(wanted.EveryMs, 0)))
	}
	if wanted.Log.Path == "" {
		return poll.ValueLog{}
	}
	if err := table.LogTo(wanted.Log); err != nil {
		f.app.report(coded.Errorf("value_log_failed", "the values of %s are not being logged: %w", p.Name(), err))
	}
	return wanted.Log
}

// PollingOf returns how a port is being polled now, for its profile. It is nil if it is not.
func (a *App) PollingOf(p *session.Port) *workspace.Polling {
	activity := a.PLC.Table(p).Activity()
	if !activity.Polling && !activity.Logging {
		return nil
	}
	polling := &workspace.Polling{EveryMs: int(activity.Interval.Milliseconds())}
	if activity.Logging {
		polling.Log = activity.Log
	}
	if !activity.Polling {
		polling.EveryMs = activity.Log.EveryMs
	}
	return polling
}
