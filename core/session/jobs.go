package session

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/journal"
)

// SetAccess is the engineer's. Whatever takes access away ends all that assistants have running or queued,
// their jobs included. When it returns, none of that transmits any more.
func (h *Hub) SetAccess(ctx context.Context, mode access.Mode, paused bool) error {
	return h.ChangeAccess(mode, paused)(ctx)
}

// ChangeAccess is SetAccess for a caller that must not wait. The change is in effect at once, and settle does the rest.
func (h *Hub) ChangeAccess(mode access.Mode, paused bool) (settle func(context.Context) error) {
	h.Gate.SetAccess(mode, paused)
	return func(ctx context.Context) error {
		defer h.Changed.Raise()
		err := h.Gate.AwaitWindDown(ctx)
		for _, automation := range h.automations {
			err = errors.Join(err, automation.AccessChanged(ctx))
		}
		return err
	}
}

// Work is what a job does. It acts through the client that it is given, and what it returns is the job's result.
// Its context ends when the job is stopped, its owner loses access, or its port is forgotten.
type Work func(context.Context, *Client) error

// StartJob asks the gate, and starts a job of the client's. The place is a *Port, or an address that is listened on.
func (c *Client) StartJob(ctx context.Context, place access.Place, name string, work Work) (*access.Job, error) {
	mandate, err := c.Mandate(ctx, place.Name(), access.Intent{Action: "start a job", Detail: name})
	if err != nil {
		return nil, err
	}
	return c.hub.StartJobUnder(mandate, access.Plan{Name: name, Place: place}, work)
}

// StartJobUnder is StartJob for a caller that the gate has admitted already.
func (h *Hub) StartJobUnder(m *access.Mandate, plan access.Plan, work Work) (*access.Job, error) {
	lifetime := h.ctx
	if p, isPort := plan.Place.(*Port); isPort {
		lifetime = p.tracked
	}
	return m.Start(lifetime, plan, func(ctx context.Context) error {
		return work(ctx, h.clientFor(access.MandateOf(ctx).Owner()))
	})
}

// StopJob stops a job and waits for its end. An assistant can stop only an assistant's job.
func (c *Client) StopJob(ctx context.Context, id int) (*access.Job, error) {
	return c.hub.Gate.StopJob(ctx, c.principal, id)
}

// RunJob runs a job that only passes on requests, each of which meets the gate by itself.
// It returns the job's result, and the job ends with ctx.
func (c *Client) RunJob(ctx context.Context, place access.Place, name string, work Work) error {
	granted, done, err := c.Observe(ctx, place.Name())
	if err != nil {
		return err
	}
	defer done()
	job, err := access.MandateOf(granted).Start(granted, access.Plan{Name: name, Place: place},
		func(ctx context.Context) error {
			delegate := c.hub.clientFor(access.MandateOf(ctx).Owner())
			delegate.Transport, delegate.IP = c.Transport, c.IP
			return work(ctx, delegate)
		})
	if err != nil {
		return err
	}
	<-job.Done()
	return job.Err()
}

// Nowhere is the place of a job that has no port.
type Nowhere struct{}

// Name implements access.Place.
func (Nowhere) Name() string { return "" }

// PlaceOf returns the place for a job on a port, which may be nil.
func PlaceOf(p *Port) access.Place {
	if p == nil {
		return Nowhere{}
	}
	return p
}

// Detach goes on with a call as a job, which outlives the call and its client. Its requests go to p, which may be nil,
// unless they name a port. Each of them meets the gate by itself.
func (c *Client) Detach(ctx context.Context, p *Port, name string, errand *access.Errand, work Work) error {
	ctx = access.WithErrand(context.WithoutCancel(ctx), errand)
	granted, done, err := c.Observe(ctx, PlaceOf(p).Name())
	if err != nil {
		return err
	}
	ctx, finish, err := access.Track(granted, name, PlaceOf(p))
	if err != nil {
		done()
		return err
	}
	c.noteUse(ctx, p)
	standIn := c.hub.clientFor(c.principal)
	standIn.Transport, standIn.IP, standIn.own = c.Transport, c.IP, c.own.pinnedTo(p)
	go func() {
		defer done()
		finish(work(ctx, standIn))
	}()
	return nil
}

// HoldResult keeps the report of a call under its job's id or, if that is 0, under a new one. It returns the id.
func (c *Client) HoldResult(id int, name, portName string, report any) int {
	return c.hub.Gate.Hold(access.Result{ID: id, Name: name, Place: portName, Owner: c.principal, Report: report})
}

// Act runs work that takes many turns on a port, and lists it as a job. The gate asks once, about all of it.
func (c *Client) Act(
	ctx context.Context, t Target, name string, intent access.Intent, work func(context.Context) error,
) (err error) {
	granted, done, err := c.begin(access.AsOneAct(ctx, ""), t, intent)
	if err != nil {
		return err
	}
	defer done()
	ctx, finish, err := access.Track(granted, name, t.Port)
	if err != nil {
		return err
	}
	defer func() { finish(err) }()
	return work(ctx)
}

// Observe admits something that only looks or waits. The context that it returns ends at Pause.
func (c *Client) Observe(ctx context.Context, portName string) (granted context.Context, done func(), err error) {
	return c.admit(ctx, portName, access.Intent{Observes: true})
}

// ObserveOn is Observe for an open port. The context also ends with the opening.
func (c *Client) ObserveOn(ctx context.Context, t Target) (granted context.Context, done func(), err error) {
	granted, done, err = c.begin(ctx, t, access.Intent{Observes: true})
	return granted, done, t.withUnread(err)
}

// TakeTurn is for a job that must not send into another's command. ctx must be the job's.
func (t Target) TakeTurn(ctx context.Context) (release func(), err error) {
	return t.opening.arbiter.TakeTurn(ctx)
}

// Refusal is a guard's reason why TrySend must not send a message.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// TrySend is for a job that answers the device. It takes no turn, since the question may be holding up a command.
// It drops the message while jobs must stay off the line, or the engineer has a line begun: after a wait it would
// be stale.
func (t Target) TrySend(job context.Context, data []byte) (tried bool, err error) {
	ctx, cancel := notify.Either(job, t.opening.ctx)
	defer cancel()
	sender, err := access.Granted(ctx)
	if err != nil {
		return false, err
	}
	release, err := t.opening.arbiter.TakeLine(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	client := t.hub.clientFor(sender)
	if t.opening.arbiter.Held() || client.mustYield(t) {
		return false, nil
	}
	if _, err := t.clear(ctx, data); err != nil {
		return false, Refusal{err}
	}
	_, err = client.writeOnLine(ctx, t, message{kind: journal.Sent, data: data, whole: true})
	return true, err
}
