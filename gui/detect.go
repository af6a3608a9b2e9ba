package gui

import (
	"context"
	"serialdeck/core/console/detect"
	"serialdeck/gui/internal/kit"
)

// detectSpeed only listens. It is listed as a job, and can be stopped there.
func (w *Window) detectSpeed(s *kit.Scope) {
	port, target := s.Port, s.Target()
	if w.detecting[port] {
		return
	}
	w.detecting[port] = true
	w.message.inform(kit.Tr("Listening to %s at each usual speed. Nothing is sent.", port.Title()))
	var found detect.Result
	s.UsePort(nil, func(ctx context.Context) (err error) {
		found, err = detect.Speed(ctx, w.host.Engineer, target, detect.Request{})
		return err
	}, func(err error) {
		delete(w.detecting, port)
		switch {
		case err != nil:
			w.message.report(err)
		case found.DataOnly:
			w.message.keep(kit.Tr("The speed of %s is set on its server, and cannot be changed from here.", port.Title()))
		case found.BaudRate > 0:
			w.message.keep(kit.Tr("%s talks at %d baud, and is now set to that.", port.Title(), found.BaudRate))
		case found.Kind == detect.Silent:
			w.message.keep(kit.Tr("%s sent nothing, so its speed is unknown. Try again while it talks, such as after a reset.",
				port.Title()))
		default:
			w.message.keep(kit.Tr("No speed gave clear text on %s, so nothing was changed. It may use a binary protocol, "+
				"or parity.", port.Title()))
		}
	})
}
