package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/port"
)

// Guard judges bytes by what the engineer has set up for a device, such as the limits of its registers.
type Guard interface {
	// Judge is asked about every write. It gets the writer's context.
	Judge(ctx context.Context, p *Port, role access.Role, data []byte) Judgement
}

// Judgement is a guard's word on one write.
type Judgement struct {
	// Refusal, if set, forbids it.
	Refusal error
	// Doubt, if set, says why the guard cannot tell. It then takes the engineer's yes.
	Doubt error
	// OnlyReads says that the bytes change nothing on the device.
	OnlyReads bool
}

// SavedDevices knows what the engineer has saved for a device. That binds it however it is opened.
type SavedDevices interface {
	ListensOnly(port.Info) bool
	KeepsNoHistory(port.Info) bool
	// Unreadable says why something that may have been saved for the device cannot be read, if that is so.
	Unreadable(port.Info) error
}

// permit is what one operation may transmit.
type permit struct {
	// observes allows only what the guard knows to be a read.
	observes bool
	// answers is for a simulated slave, whose frames only answer a master's.
	answers bool
	// hasYes says that the engineer has allowed bytes that the guard cannot judge.
	hasYes bool
}

type permitKey struct{}

// cleared is bytes that may leave. Only clear makes it, and nothing else reaches a driver.
type cleared []byte

var errNotARead = errors.New("nothing was sent: this call was admitted only to read")

// clear is the one place that decides whether bytes may leave: by listen-only, the AI mode and the guard.
func (t Target) clear(ctx context.Context, data []byte) (cleared, error) {
	mandate := access.MandateOf(ctx)
	if mandate == nil {
		return nil, access.ErrNotGranted
	}
	allowed, _ := ctx.Value(permitKey{}).(permit)
	if err := t.checkSender(mandate.Owner().Role()); err != nil || allowed.answers {
		return data, err
	}
	judgement := t.judge(ctx, mandate.Owner().Role(), data)
	switch {
	case judgement.Refusal != nil:
		return nil, judgement.Refusal
	case allowed.observes && !judgement.OnlyReads:
		return nil, errNotARead
	case judgement.Doubt != nil && !allowed.hasYes:
		return nil, judgement.Doubt
	}
	return data, nil
}

// checkSender says why nothing at all may be sent by a role.
func (t Target) checkSender(role access.Role) error {
	status := t.Status()
	if err := status.CheckCanTransmit(); err != nil || role == access.Engineer {
		return err
	}
	return t.hub.Saved.Unreadable(status.Info)
}

// judge joins the judgements of all guards. One refusal is enough.
func (t Target) judge(ctx context.Context, role access.Role, data []byte) (all Judgement) {
	for _, guard := range t.hub.guards {
		one := guard.Judge(ctx, t.Port, role, data)
		all = Judgement{cmp.Or(all.Refusal, one.Refusal), cmp.Or(all.Doubt, one.Doubt), all.OnlyReads || one.OnlyReads}
	}
	return all
}

// admitSending is admit for an operation on a port. It asks now about what clear would refuse later for want of a yes,
// so that nobody waits for the answer with the line in hand.
func (c *Client) admitSending(ctx context.Context, t Target, intent access.Intent) (context.Context, func(), error) {
	var doubt error
	if intent.IsRaw && c.Role() == access.Assistant && t.checkSender(c.Role()) == nil {
		judgement := t.judge(ctx, c.Role(), intent.Data)
		if judgement.Refusal != nil {
			return nil, nil, judgement.Refusal
		}
		doubt = judgement.Doubt
	}
	if doubt != nil {
		intent.AlwaysAsk = true
		intent.Action += ", which the limits of your registers cannot check"
	}
	granted, done, err := c.admit(ctx, t.Name(), intent)
	if err != nil && doubt != nil {
		err = fmt.Errorf("%w, and %w", doubt, err)
	}
	if err != nil {
		return nil, nil, err
	}
	return context.WithValue(granted, permitKey{}, permit{observes: intent.Observes, hasYes: doubt != nil}), done, nil
}

// Mandate takes a change through the gate, and returns the right under which it was made.
func (c *Client) Mandate(ctx context.Context, portName string, intent access.Intent) (*access.Mandate, error) {
	granted, done, err := c.admit(ctx, portName, intent)
	if err != nil {
		return nil, err
	}
	defer done()
	return access.MandateOf(granted), nil
}
