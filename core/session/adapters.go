package session

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"slices"
)

// remember keeps a USB adapter's line settings for the next time that it is chosen.
func (h *Hub) remember(ctx context.Context, p *Port) {
	s := p.Status()
	if s.Identity() == "" || h.Config.Saved().Devices[s.Identity()] == s.Applied {
		return
	}
	err := h.Config.Update(ctx, func(saved *config.Saved) {
		saved.Devices = config.With(saved.Devices, s.Identity(), s.Applied)
	})
	if err != nil {
		p.Note("The line settings for this adapter: %v", err)
	}
}

// Remembered returns the line settings last used with an adapter, or zero ones.
func (h *Hub) Remembered(info port.Info) uart.Settings {
	wholeAdapter := info
	wholeAdapter.Channel = ""
	for _, identity := range []string{info.Identity(), wholeAdapter.Identity()} {
		if settings := h.Config.Saved().Devices[identity]; settings.Check() == nil {
			return settings
		}
	}
	return uart.Settings{}
}

// ListPorts lists the ports, and notes which tracked USB adapters have gone or have a twin.
func (h *Hub) ListPorts(ctx context.Context) ([]port.Info, error) {
	var targets []Target // Taken first, so that a port opened meanwhile is not missed in the list.
	for _, p := range h.Roster().Ports {
		targets = append(targets, p.Target())
	}
	listed, err := h.Driver.List()
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		s := t.Status()
		alike := port.Alike(listed, s.Info)
		if len(alike) > 1 && !s.lookalike {
			t.update(func(s *Status) { s.lookalike = true })
		}
		if t.opening != nil && s.Identity() != "" && len(alike) == 0 {
			t.opening.end(t.lost(port.ErrGone))
			if err := notify.Wait(ctx, t.opening.released); err != nil {
				return nil, err
			}
		}
	}
	return listed, nil
}

// watchAdapters notices an unplug that a read does not. It sleeps while no USB adapter is in use.
func (h *Hub) watchAdapters() {
	isAdapter := func(p *Port) bool {
		s := p.Status()
		return s.State != Closed && s.Identity() != ""
	}
	for h.ctx.Err() == nil {
		changed := h.Changed.Next()
		if !slices.ContainsFunc(h.Roster().Ports, isAdapter) {
			_ = notify.Wait(h.ctx, changed)
		}
		_ = notify.Sleep(h.ctx, listInterval) // Every turn on a port is a change, and must not wake this.
		if slices.ContainsFunc(h.Roster().Ports, isAdapter) {
			_, _ = h.ListPorts(h.ctx) // A reconnect lists again, and keeps any error for the user.
		}
	}
}
