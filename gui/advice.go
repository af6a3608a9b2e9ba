package gui

import (
	"context"
	"errors"
	"serialdeck/core/console/files"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/gui/internal/console"
	filespanel "serialdeck/gui/internal/files"
	"serialdeck/gui/internal/frames"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/registers"
)

// advise makes advice with one cure.
func advise(text, label string, act func()) notice {
	return notice{text: text, offers: []offer{{label, act}}}
}

// advice returns what the pane in focus has to say, or else another.
func (g *paneGrid) advice() notice {
	for _, p := range append([]*pane{g.focused}, g.all()...) {
		if n := p.undismissedAdvice(); n.text != "" {
			if p.port != g.focused.port {
				n.text = p.port.Title() + ": " + n.text
			}
			return n
		}
	}
	return notice{}
}

// undismissedAdvice leaves out what has been dismissed, until there is something else to say.
func (p *pane) undismissedAdvice() notice {
	if p.port == nil || p.scope == nil {
		return notice{}
	}
	l, n := listingOf(p.port), p.advice()
	dismissed := &l.dismissedAdvice
	if n.text == "" && p == p.w.panes.showing(p.port) {
		l.dismissedAdvice = ""
	}
	if (n.text == "" || n.text == l.dismissedAdvice) && p.scope.Remark != nil {
		n, dismissed = notice{text: p.scope.Remark()}, &l.dismissedRemark
	}
	if n.text == *dismissed {
		return notice{}
	}
	text := n.text
	n.dismiss = func() {
		*dismissed = text
		p.w.refresh()
	}
	for i, o := range n.offers {
		n.offers[i].act = p.act(func() {
			o.act()
			p.scope.Run(kit.Focus)
		})
	}
	return n
}

// advice is what the user should know about a pane's port.
func (p *pane) advice() notice {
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
		return advise(
			kit.Tr("Not connected. Connecting resets some boards, so it is left to you."), kit.Tr("Connect"),
			func() { p.w.connect(p.port) })
	case s.State == session.Disconnected && errors.Is(s.Fault, port.ErrNotSame):
		return advise(kit.Tr("Not reconnected: %s", why), kit.Tr("Use it anyway"), reconnect(true))
	case s.State == session.Lent:
		return advise(kit.Tr("The port is free for another program.")+" "+why, kit.Tr("Take it back"), reconnect(false))
	case s.Returning():
		return notice{text: kit.Tr("Waiting for the device to return (%s).", why)}
	case s.State == session.Disconnected:
		return advise(kit.Tr("Not connected: %s.", why), kit.Tr("Reconnect"), reconnect(false))
	case s.State == session.Faulted:
		return advise(kit.Tr("The last operation failed: %s", why), kit.Tr("Reconnect"), reconnect(false))
	case s.State != session.Open, s.IsRecording():
		return notice{}
	case target.Leased() != "":
		return notice{text: kit.Tr("%s has the port, at %s. Assistants and jobs cannot write meanwhile.", target.Leased(),
			lineText(p.port, s.Applied))}
	case s.Applied != s.Settings.Line:
		apply := job(func(ctx context.Context) error { return me.Configure(ctx, target, s.Settings.Line, 0) })
		return advise(
			kit.Tr("The port is open at %s. The settings above wait for the next connect.", s.Applied),
			kit.Tr("Apply now"), apply)
	}
	return p.adviceOnTraffic(s)
}

func (p *pane) adviceOnTraffic(s session.Status) notice {
	readings := p.w.sample.of(p.port.Port)
	switch readings.waiting {
	case files.ZModemSender:
		return advise(kit.Tr("The board wants to send a file by ZMODEM."), kit.Tr("Receive into a folder…"), func() {
			filespanel.AcceptOffer(p.scope)
		})
	case files.BlockReceiver, files.ZModemReceiver:
		if panel := (filespanel.Panel{}).Name(); !p.w.side.shows(panel) {
			return advise(kit.Tr("The board is waiting for a file."), kit.Tr("Send a file…"), func() { p.w.side.show(panel) })
		}
	}
	showsText := p.view == (console.Log{}).Name() || p.view == (console.Terminal{}).Name()
	if readings.garbled && showsText && s.Settings.FrameFormat == "" && !p.w.detecting[p.port] {
		return p.adviceOnBinary()
	}
	speaksOnlyIfAsked := p.view == (registers.View{}).Name() // A Modbus slave does.
	if readings.silent && !speaksOnlyIfAsked && readings.hasModem && !s.Settings.Lines.DTR && !s.Settings.ListenOnly {
		text := kit.Tr("Nothing received yet. Check the baud rate and wiring. Many USB boards stay silent until DTR is on.")
		return advise(text, kit.Tr("Turn DTR on"), func() { p.scope.SetKey("dtr", "true") })
	}
	return notice{}
}

func (p *pane) adviceOnBinary() notice {
	asHex := offer{kit.Tr("Show as hex"), func() { p.w.panes.choose(p, p.port, console.Hex{}.Name()) }}
	if !p.port.HasLine() {
		asFrames := offer{kit.Tr("Show as frames"), func() { p.w.panes.choose(p, p.port, frames.View{}.Name()) }}
		return notice{text: kit.Tr("This does not look like text."), offers: []offer{asHex, asFrames}}
	}
	return notice{
		text:   kit.Tr("This does not look like text. It is binary, for Hex or Frames, or else the speed is wrong."),
		offers: []offer{asHex, {kit.Tr("Detect speed"), func() { p.w.detectSpeed(p.scope) }}},
	}
}
