package gui

import (
	"context"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/gui/internal/firmware"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
)

const breakLength = 250 * time.Millisecond

// onLine returns an action that works on the device in focus.
func (w *Window) onLine(work func(context.Context, session.Target) error) func() {
	return w.onFocused(func(s *kit.Scope) {
		target := s.Target()
		s.UsePort(nil, func(ctx context.Context) error { return work(ctx, target) }, s.Report)
	})
}

// portMenu has only what applies to the port in focus.
func (w *Window) portMenu() *fyne.Menu {
	var items []*fyne.MenuItem
	if !w.menu.port.isFile {
		items = append(w.deviceItems(), separator())
	}
	if !w.menu.port.hasNoLine {
		items = append(append(items, w.lineItems()...), separator())
	}
	return fyne.NewMenu(kit.Tr("Port"), append(items,
		item(kit.Tr("Point assistants at this port"), w.onLine(func(ctx context.Context, t session.Target) error {
			return w.Hub.PointAssistants(ctx, t.Port)
		})),
		keyed(kit.Tr("Remove from the list"), fyne.KeyW, w.onFocused(func(s *kit.Scope) { w.remove(s.Port) })),
		keyed(kit.Tr("Previous port"), fyne.KeyPageUp, func() { w.panes.stepPort(-1) }),
		keyed(kit.Tr("Next port"), fyne.KeyPageDown, func() { w.panes.stepPort(1) }))...)
}

func (w *Window) deviceItems() []*fyne.MenuItem {
	listen := item(kit.Tr("Listen only"), w.onFocused(func(s *kit.Scope) {
		s.SetKey("listen_only", strconv.FormatBool(!s.Values().ListenOnly))
	}))
	listen.Checked = w.menu.port.listensOnly
	return []*fyne.MenuItem{
		keyed(kit.Tr("Connect or disconnect"), fyne.KeyD, w.onFocused(func(s *kit.Scope) { w.toggleConnection(s.Port) })),
		listen,
		item(kit.Tr("Share with other programs…"), w.onFocused(func(s *kit.Scope) { w.showShareDialog(s.Port) })),
		item(kit.Tr("Bridge to another port…"), w.onFocused(func(s *kit.Scope) { w.showBridgeDialog(s.Port) })),
		keyed(kit.Tr("Flash: run the task"), firmware.FlashKey, w.onFocused(firmware.RunChosen)),
		keyed(kit.Tr("Lend the port to a flasher"), fyne.KeyY, w.onLine(func(ctx context.Context, t session.Target) error {
			return w.Engineer.Lend(ctx, t.Port)
		})),
		item(kit.Tr("Forget history…"), w.onFocused(history.AskForget)),
	}
}

func (w *Window) lineItems() []*fyne.MenuItem {
	reset := func(wiring uart.Wiring) func() {
		return w.onLine(func(ctx context.Context, t session.Target) error { return w.Engineer.Reset(ctx, t, wiring) })
	}
	return []*fyne.MenuItem{
		item(kit.Tr("Line settings…"), w.onFocused(func(s *kit.Scope) { w.showLineDialog(s.Port) })),
		item(kit.Tr("Detect speed"), w.onFocused(w.detectSpeed)),
		item(kit.Tr("Send a break"), w.onLine(func(ctx context.Context, t session.Target) error {
			return w.Engineer.SetControl(ctx, t, session.Control{Break: breakLength})
		})),
		item(kit.Tr("Reset an Arduino"), reset(uart.Arduino)), item(kit.Tr("Reset an ESP32"), reset(uart.ESP32)),
	}
}

// portItems is the menu of a row in the port list.
func (w *Window) portItems(p *kit.Listed) []*fyne.MenuItem {
	items := []*fyne.MenuItem{kit.MenuItem(fullTitle(p), false, nil)}
	if !p.IsFile() {
		toggle := kit.Tr("Disconnect")
		if p.Status().State == session.Closed {
			toggle = kit.Tr("Connect")
		}
		items = append(items, item(toggle, func() { w.toggleConnection(p) }),
			item(kit.Tr("Save as a profile…"), func() { w.showProfileDialog(p) }))
	}
	return append(items, item(kit.Tr("Remove from the list"), func() { w.remove(p) }))
}
