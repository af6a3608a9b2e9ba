package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"strings"
	"time"
)

// attempt is a device to open, and how.
type attempt struct {
	info   port.Info
	listed []port.Info
	line   uart.Settings
	lines  uart.Lines
	rs485  bool
}

// connect opens the device and attaches it to p, whose lifecycle notify.Lock is held. Close can abandon the wait.
func (c *Client) connect(ctx context.Context, p *Port, a attempt, change func(*Status)) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	p.setAbandonOpen(abandon)
	var device port.Device
	reach, err := c.hub.Driver.Reach(a.info.Name)
	if err == nil {
		device, err = c.openWithPast(ctx, p, a, reach)
	}
	offset := p.Journal.End()
	recording, isRecording := device.(Recording)
	if err == nil && isRecording {
		err = p.load(ctx, recording)
		if err != nil {
			err = errors.Join(err, device.Close())
		}
	}
	p.setAbandonOpen(nil)
	if err != nil {
		p.setFault(err)
		return err
	}
	canonical := port.Canonical(a.info.Name)
	switch limited, isLimited := device.(port.Limited); {
	case isRecording: // It shows what was recorded, and nothing of today.
	case isLimited && limited.Limits().DataOnly != "":
		p.NoteCoded("opened", "Opened %s (%s)", a.info.Name, c.Title())
	default:
		p.NoteCoded("opened_at", "Opened %s at %s (%s)", a.info.Name, a.line, c.Title())
	}
	p.attach(device, func(s *Status) {
		if s.State == Closed {
			s.ConnectedAt = offset
		}
		if s.State == Closed && !isRecording {
			p.reads.position = p.Journal.Position()
		}
		if s.Applied.BaudRate != a.line.BaudRate {
			p.reads.speedSince = p.Journal.Position()
		}
		change(s)
		if isRecording && s.OpenedAt.IsZero() {
			recording.Suggest(&s.Settings)
		}
		s.Info, s.Reach, s.canonical = a.info, reach, canonical
		s.Applied, s.OpenedAt = a.line, time.Now()
		s.lookalike = len(port.Alike(a.listed, a.info)) > 1
	})
	c.hub.publish(Event{
		Kind: Opened, Port: p, Name: a.info.Name, Success: true,
		Message: "Connected to " + a.info.Name, ClientIP: c.IP, Offset: offset,
	})
	return nil
}

// openWithPast opens the device, and has the journal go on where that device's history ends.
func (c *Client) openWithPast(ctx context.Context, p *Port, a attempt, reach port.Reach) (port.Device, error) {
	if c.hub.keeper == nil {
		return c.openDevice(ctx, a, reach)
	}
	join := c.hub.keeper.Resume(ctx, p, a.info, a.listed)
	device, err := c.openDevice(ctx, a, reach)
	if err != nil {
		return nil, err
	}
	joinedAt := p.Journal.JoinedAt()
	join()
	if p.Journal.JoinedAt() != joinedAt {
		p.SkipUnread()
	}
	return device, nil
}

func (c *Client) openDevice(ctx context.Context, a attempt, reach port.Reach) (port.Device, error) {
	if a.rs485 && a.line.FlowControl == uart.Hardware {
		return nil, errRTSTwice
	}
	name := a.info.Name
	if reach.Host != "" {
		veto, err := c.hub.Hosts.Permit(ctx, c, name, reach.Host)
		if err != nil {
			return nil, err
		}
		ctx = port.WithVeto(ctx, veto)
	}
	if _, isOurs := c.hub.offered.Load(port.Canonical(name)); isOurs && c.Role() == access.Assistant {
		return nil, fmt.Errorf("refused: %s is SerialDeck's own share of another port", name)
	}
	if reach.File != "" {
		resolved, err := c.hub.Roots.Permit(ctx, c, name, "read", reach.File)
		if err != nil {
			return nil, err
		}
		name = strings.TrimSuffix(name, reach.File) + resolved
	}
	device, err := c.hub.Driver.Open(ctx, name, a.line, a.lines)
	if err != nil || !a.rs485 { // A mode that the board has set up is left alone.
		return device, err
	}
	if err := port.SetRS485(device, true); err != nil {
		return nil, errors.Join(coded.Errorf("cannot_open", "cannot open %s: %w", a.info.Name, err), device.Close())
	}
	return device, nil
}

func (p *Port) setAbandonOpen(abandon context.CancelCauseFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.abandonOpen = abandon
}

func (p *Port) setFault(err error) {
	if p.Status().FaultText() != err.Error() {
		p.update(func(s *Status) { s.Fault = err })
	}
}
