package gui

import (
	"context"
	"errors"
	"serialdeck/core/console/files"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/gui/internal/console"
	filespanel "serialdeck/gui/internal/files"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/registers"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// advice is what the user should know about a pane's port, and perhaps a cure.
type advice struct {
	text, action string
	act          func()
}

func (p *pane) advice() advice {
	s, target, me := p.port.Status(), p.port.Target(), p.w.host.Engineer
	job := func(work func(context.Context) error) func() {
		return func() { p.scope.Do(kit.SettingsLaneOf(p.port), work) }
	}
	reconnect := func(force bool) func() {
		return job(func(ctx context.Context) error { return me.Reconnect(ctx, target.Port, force) })
	}
	why := kit.Words(s.Fault)
	switch {
	case s.State == session.Closed && p.port.Journal.WithPast().IsEmpty() && !listingOf(p.port).connecting &&
		!s.IsRecording():
		return advice{
			kit.Tr("Not connected. Connecting resets some boards, so it is left to you."), kit.Tr("Connect"),
			func() { p.w.connect(p.port) },
		}
	case s.State == session.Disconnected && errors.Is(s.Fault, port.ErrNotSame):
		return advice{kit.Tr("Not reconnected: %s", why), kit.Tr("Use it anyway"), reconnect(true)}
	case s.State == session.Lent:
		return advice{kit.Tr("The port is free for another program.") + " " + why, kit.Tr("Take it back"), reconnect(false)}
	case s.Returning():
		return advice{text: kit.Tr("Waiting for the device to return (%s).", why)}
	case s.State == session.Disconnected:
		return advice{kit.Tr("Not connected: %s.", why), kit.Tr("Reconnect"), reconnect(false)}
	case s.State == session.Faulted:
		return advice{kit.Tr("The last operation failed: %s", why), kit.Tr("Reconnect"), reconnect(false)}
	case s.State != session.Open, s.IsRecording():
		return advice{}
	case target.Leased() != "":
		return advice{text: kit.Tr("%s has the port, at %s. Assistants and jobs cannot write meanwhile.", target.Leased(),
			lineText(p.port, s.Applied))}
	case s.Applied != s.Settings.Line:
		apply := job(func(ctx context.Context) error { return me.Configure(ctx, target, s.Settings.Line, 0) })
		return advice{
			kit.Tr("The port is open at %s. The settings above wait for the next connect.", s.Applied),
			kit.Tr("Apply now"), apply,
		}
	}
	return p.adviceOnTraffic(s)
}

func (p *pane) adviceOnTraffic(s session.Status) advice {
	readings := p.w.sample.of(p.port.Port)
	switch readings.waiting {
	case files.ZModemSender:
		return advice{kit.Tr("The board wants to send a file by ZMODEM."), kit.Tr("Receive into a folder…"), func() {
			filespanel.AcceptOffer(p.scope)
		}}
	case files.BlockReceiver, files.ZModemReceiver:
		if panel := (filespanel.Panel{}).Name(); !p.w.side.shows(panel) {
			return advice{kit.Tr("The board is waiting for a file."), kit.Tr("Send a file…"), func() { p.w.side.show(panel) }}
		}
	}
	showsText := p.view == (console.Log{}).Name() || p.view == (console.Terminal{}).Name()
	if readings.garbled && showsText && s.Settings.FrameFormat == "" && !p.w.detecting[p.port] {
		return advice{kit.Tr("This does not look like text. The speed may be wrong."), kit.Tr("Detect speed"), func() {
			p.w.detectSpeed(p.scope)
		}}
	}
	speaksOnlyIfAsked := p.view == (registers.View{}).Name() // A Modbus slave does.
	if readings.silent && !speaksOnlyIfAsked && readings.hasModem && !s.Settings.Lines.DTR && !s.Settings.ListenOnly {
		text := kit.Tr("Nothing received yet. Check the baud rate and wiring. Many USB boards stay silent until DTR is on.")
		return advice{text, kit.Tr("Turn DTR on"), func() { p.scope.SetKey("dtr", "true") }}
	}
	return advice{}
}

// adviceBox floats over the view's top. What has been dismissed stays away until there is something else to say.
func (p *pane) adviceBox() fyne.CanvasObject {
	var current advice
	dismissed := ""
	box := newNotice(true, func() {
		dismissed = current.text
		p.w.refresh()
	})
	box.action.OnTapped = p.act(func() {
		if current.act != nil {
			current.act()
			p.scope.Run(kit.Focus)
		}
	})
	p.scope.Mirror(func() {
		current = p.advice()
		if current.text != dismissed {
			dismissed = ""
			box.show(theme.InfoIcon(), current.text, current.action)
		} else {
			box.show(nil, "", "")
		}
	})
	return box.layer
}
