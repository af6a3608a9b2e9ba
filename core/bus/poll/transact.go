package poll

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
	"strings"
)

// errHeld skips a poll while a client has paused background work.
var errHeld = coded.Errorf("polling_held", "polling is held")

// BusOptions returns a port's Modbus settings.
func BusOptions(p *session.Port) modbus.Options {
	profile := p.Status().Settings
	return modbus.Options{
		Framing: modbus.Framing(profile.ModbusFraming), Timeout: notify.Millis(profile.ModbusTimeoutMs),
		LocalEcho: profile.ModbusLocalEcho, AnySlave: profile.ModbusAnySlave,
	}
}

// transaction is one request, and how it is to be made.
type transaction struct {
	*Service
	client  *session.Client
	target  session.Target
	request modbus.Request
	guards  []regmap.Guard
	gapMs   int
	polling bool
}

// Do runs one transaction in a turn of its own, and shows the result in the port's table.
// A write is held to the limits of the port's maps. One with a mask reads the other bits within the same turn.
func (s *Service) Do(ctx context.Context, c *session.Client, t session.Target, r modbus.Request) (modbus.Reply, error) {
	return s.DoWith(ctx, c, t, r, regmap.Map{})
}

// DoWith is Do for a request that was made from a map, whose limits and manners then count too.
func (s *Service) DoWith(
	ctx context.Context, c *session.Client, t session.Target, r modbus.Request, m regmap.Map,
) (modbus.Reply, error) {
	if t.Port != nil && !r.Exact && (m.WriteMultiple || s.Table(t.Port).manners(r.Slave).WriteMultiple) {
		r.Function = r.Function.Multiple()
	}
	x := transaction{Service: s, client: c, target: t, request: r, gapMs: m.GapMs}
	if t.Port != nil && r.Writes() {
		x.guards, _ = s.guardsOf(t.Port) // run meets any fault.
		own, _ := m.Guards()
		x.guards = append(x.guards, own...)
	}
	reply, err := x.run(ctx)
	if refusal, _ := errors.AsType[modbus.Exception](err); refusal.Code == modbus.IllegalFunction &&
		r.Function != r.Function.Multiple() {
		err = coded.Errorf("take_only_function",
			"%w; it may take only function %[2]d: set the map to always write with function 15 or 16, "+
				"or give modbus_write function %[2]d",
			err, r.Function.Multiple())
	}
	return reply, s.Explain(t.Port, r.Slave, err)
}

func (x transaction) run(ctx context.Context) (reply modbus.Reply, err error) {
	r := x.request
	if x.target.Port == nil {
		return reply, errors.Join(session.BadArgument(r.CheckForm()), x.target.Check())
	}
	if err := r.CheckFor(BusOptions(x.target.Port)); err != nil {
		return reply, session.BadArgument(err)
	}
	if err := regmap.PermitAll(x.guards, r); err != nil {
		return reply, session.BadArgument(err)
	}
	if err := x.target.Status().CheckCanTransmit(); err != nil {
		return reply, err
	}
	intent := access.Intent{Observes: true}
	if r.Writes() {
		if err := x.permit(x.target.Port, x.client.Role(), r); err != nil {
			return reply, err
		}
		intent = access.Intent{Action: "write to the PLC", Describe: x.describeWrite}
	} else if x.client.Role() == access.Assistant && x.ShowsConsole(x.target.Port) {
		intent = access.Intent{Action: "send a Modbus read to what looks like a console", Detail: r.String()}
	}
	err = x.client.Transact(ctx, x.target, "Modbus", intent, func(ctx context.Context, wire *session.Wire) error {
		if x.polling && x.target.Held() {
			return errHeld
		}
		if err := x.checkPremise(ctx, wire); err != nil {
			return err
		}
		if r.Mask != nil {
			held, err := x.exchange(ctx, wire, x.readBack())
			if err != nil {
				return coded.Errorf("nothing_written_since", "nothing was written, since the other bits could not be read: %w", err)
			}
			r, err = x.merge(held.Values)
			if err != nil {
				return err
			}
		}
		reply, err = x.exchange(ctx, wire, r)
		return err
	})
	return reply, err
}

// checkPremise keeps a value from being written under another scale than it was worked out for.
func (x transaction) checkPremise(ctx context.Context, wire *session.Wire) error {
	premise := x.request.Premise
	if premise == nil {
		return nil
	}
	held, err := x.exchange(ctx, wire, modbus.Read(x.request.Slave, premise.Table, premise.Address, 1))
	switch {
	case err != nil:
		return coded.Errorf("nothing_written_since_scale", "nothing was written, since the scale could not be read: %w", err)
	case held.Values[0] != premise.Value:
		return coded.Errorf("scale_moved", "nothing was written, since the device has just changed the value's scale")
	}
	return nil
}

func (x transaction) readBack() modbus.Request {
	r := x.request
	return modbus.Read(r.Slave, r.Function.Table(), r.Address, r.Count)
}

// merge completes a write of some bits, and holds the whole value to the limits of the rows that those bits are in.
func (x transaction) merge(held []uint16) (modbus.Request, error) {
	merged := x.request.Merge(held)
	var affected []regmap.Guard
	for _, g := range x.guards {
		at, _, touched, _ := g.Span(&x.request)
		if written, _ := g.BitsWritten(&x.request, at); touched && written {
			affected = append(affected, g)
		}
	}
	return merged, session.BadArgument(regmap.PermitAll(affected, merged))
}

// exchange needs the turn, so that results apply in the order in which they happened.
func (x transaction) exchange(ctx context.Context, wire *session.Wire, r modbus.Request) (modbus.Reply, error) {
	b, options := x.bus(x.target.Port), BusOptions(x.target.Port)
	options.Gap = notify.Millis(max(x.gapMs, b.table.manners(r.Slave).GapMs))
	options.FeedsWrite = x.request.Mask != nil || x.request.Premise != nil
	reply, err := MasterOn(wire).Do(asOwn(ctx, x.request), wire, options, r)
	b.observe(r, reply, err)
	return reply, err
}

func (b *bus) observe(r modbus.Request, reply modbus.Reply, err error) {
	b.counters.count(r, reply, err)
	switch {
	case r.Broadcast:
	case modbus.Answered(err):
		b.watch.answered(r.Slave)
	case modbus.Unanswered(err):
		b.watch.port.NoteMessage(event.RequestFailed(r, err))
		b.watch.miss(r.Slave)
	}
	b.table.observe(r, reply, err)
	b.grid.observe(r, reply, err)
}

// describeWrite reads the old values, and names the table's rows that a write touches.
func (x transaction) describeWrite(ctx context.Context) string {
	r, framing := x.request, BusOptions(x.target.Port).Framing
	if r.Function.Table() == "" || r.Broadcast {
		frame, _ := r.Frame(framing) // The request has been checked.
		return fmt.Sprintf("%s\n\n%s", r, framing.Show(frame))
	}
	old, err := x.Do(ctx, x.client, x.target, x.readBack())
	if r.Mask != nil && err == nil {
		r = r.Merge(old.Values)
	}
	var text strings.Builder
	_, rows := x.Table(x.target.Port).Rows()
	for _, row := range rows {
		switch at, end, touched, whole := row.Span(&r); {
		case row.SlaveID != r.Slave || !touched:
		case !whole:
			fmt.Fprintf(&text, "%s (%s): only part of it is written\n", row.Name, row.Address)
		case err != nil:
			fmt.Fprintf(&text, "%s (%s): unknown → %s\n", row.Name, row.Address, row.Show(row.WordsIn(&r)))
		default:
			next := row.WordsIn(&r)
			was := slices.Concat(old.Values[at:end], next[row.Size():])
			fmt.Fprintf(&text, "%s (%s): %s → %s\n", row.Name, row.Address, row.Show(was), row.Show(next))
		}
	}
	was := fmt.Sprint(old.Values)
	if err != nil {
		was = fmt.Sprintf("unknown (%v)", err)
	}
	frame, _ := r.Frame(framing)
	fmt.Fprintf(&text, "Slave %d, %s %d (0x%04X): %s → %v\n\n%s", r.Slave, r.Function.Table(), r.Address, r.Address, was,
		r.Values, framing.Show(frame))
	return strings.TrimSpace(r.Label + "\n" + text.String())
}

// Identify asks a slave what it is (function 43/14).
func (s *Service) Identify(
	ctx context.Context, c *session.Client, t session.Target, slave int,
) (all []modbus.Object, err error) {
	const mostParts = 16
	request := modbus.Identify(slave, modbus.RegularIdentity, 0)
	for range mostParts {
		reply, err := s.Do(ctx, c, t, request)
		if basic := modbus.Identify(slave, modbus.BasicIdentity, 0); err != nil && modbus.Answered(err) && all == nil {
			request = basic // Some devices refuse a level that they do not have.
			reply, err = s.Do(ctx, c, t, request)
		}
		if err != nil {
			return all, err
		}
		objects, more, next, err := modbus.ParseIdentity(reply.Message.Data)
		all = append(all, objects...)
		if err != nil || !more {
			return all, err
		}
		request.Data[2] = next
	}
	return all, nil
}
