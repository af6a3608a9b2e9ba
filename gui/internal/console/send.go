package console

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/python"
	"serialdeck/core/console/shell"
	"serialdeck/core/console/terminal"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"strings"
	"time"

	"fyne.io/fyne/v2/container"
)

const ctrlC = "\x03"

// transmit runs a write in order with the port's others, unless Ctrl-C abandons it.
func transmit(s *kit.Scope, write func(context.Context) error) {
	m := memoryOf(s.Port)
	if m.sends == nil {
		m.sends, m.stopSends = context.WithCancel(s.Lifetime())
	}
	sends, settings := m.sends, kit.SettingsLaneOf(s.Port)
	s.Do(s.Port, func(context.Context) error {
		if err := s.AwaitLane(sends, settings); err != nil {
			return err
		}
		return write(sends)
	})
}

// send writes a whole message.
func send(s *kit.Scope, target session.Target, request session.SendRequest) {
	if len(request.Data) > 0 {
		transmit(s, func(ctx context.Context) error {
			_, err := s.Engineer.Send(ctx, target, request)
			return err
		})
	}
}

func (c *console) typeKeys(keys string) { c.typeOn(c.Target(), keys) }

func (c *console) typeOn(target session.Target, keys string) {
	if keys == ctrlC {
		c.abandonSends()
	}
	data, err := c.Values().Encoding.Encode(keys)
	if err != nil {
		c.Report(err)
		return
	}
	transmit(c.Scope, func(ctx context.Context) error { return terminal.Type(ctx, c.Engineer, target, data) })
}

// abandonSends clears the way for Ctrl-C. Keys pressed just before it get a moment to go out.
func (c *console) abandonSends() {
	const grace = 150 * time.Millisecond
	stop := c.stopSends
	if stop == nil {
		return
	}
	c.sends, c.stopSends = nil, nil
	c.Do(nil, func(ctx context.Context) error {
		defer stop()
		return notify.Sleep(ctx, grace)
	})
}

func splitLines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func (c *console) confirmLines(pasted []string, confirmed func()) {
	const shownLines, shownBytes = 6, 200
	preview := container.NewVBox()
	for _, line := range pasted[:min(len(pasted), shownLines)] {
		preview.Add(kit.Clipped(line[:min(len(line), shownBytes)]))
	}
	c.Confirm(kit.Tr("Send %d pasted lines to %s?", len(pasted), c.Port.Title()), preview, kit.Tr("Send"), confirmed)
}

// offerAsPython runs lines that are pasted at Python's prompt as one piece, since the prompt would indent each again.
// It reports whether they are such lines.
func (c *console) offerAsPython(text string) bool {
	target, pasted := c.Target(), splitLines(text)
	if len(pasted) < 2 || !shell.InPython(target) {
		return false
	}
	c.confirmLines(pasted, func() {
		transmit(c.Scope, func(ctx context.Context) error { return python.Run(ctx, c.Engineer, target, "<pasted>", text) })
		c.Run(kit.Focus)
	})
	return true
}
