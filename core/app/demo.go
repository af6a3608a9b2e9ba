package app

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/port/demo"
	"serialdeck/core/session"
	"strings"
	"time"
)

// demoPolling reads the demo PLC whenever the engineer opens it, so that it is live at once.
type demoPolling struct {
	session.BaseFeature
	master *poll.Service
}

func (d demoPolling) Attach(ctx context.Context, p *session.Port) {
	const interval = 500 * time.Millisecond
	if p.Name() != demo.PLCPort {
		return
	}
	for polledAt := int64(-1); ctx.Err() == nil; {
		changed, s := p.Changed(), p.Status()
		if s.State != session.Closed && s.ConnectedAt != polledAt && s.OpenedBy.Has(access.Engineer) {
			polledAt = s.ConnectedAt
			d.master.Table(p).Poll(interval)
		}
		_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
	}
}

// offerDemoFor plugs in the demo boards when the engineer asks for one by name.
func (a *App) offerDemoFor(name string) {
	if strings.HasPrefix(name, demo.Scheme+":") {
		a.Demo.OfferDemo()
	}
}
