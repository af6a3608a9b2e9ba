package gui

import (
	"context"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/firmware/crash"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/firmware"
	"serialdeck/gui/internal/kit"
	"time"

	"fyne.io/fyne/v2"
)

// followNews tells of a crash or a trigger's notice, whatever view is shown.
func (w *Window) followNews(p *kit.Listed) {
	l, list, notice := listingOf(p), crash.Latest(p.Port), trigger.LastNotice(p.Port)
	inLog := w.panes.showingAs(p, console.Log{}.Name()) != nil
	total := len(list.Crashes) + list.Dropped
	if total > l.crashes && !inLog && !w.side.shows(firmware.Panel{}.Name()) {
		w.message.announce(kit.Tr("%s has crashed. The Firmware panel has the details.", p.Title()))
	}
	if notice.Number > l.notices {
		w.message.announce(p.Title() + ": " + notice.Text)
		w.notifyDesktop(l)
	}
	l.crashes, l.notices = total, notice.Number
}

// notifyDesktop leaves the device's text out, since some systems pass a notification through a script.
func (w *Window) notifyDesktop(l *listing) {
	const rest = 30 * time.Second
	if time.Since(l.notifiedAt) < rest {
		return
	}
	l.notifiedAt = time.Now()
	notification := fyne.NewNotification("SerialDeck", kit.Tr("A trigger has fired."))
	w.do(func(context.Context) error {
		w.desktop.SendNotification(notification)
		return nil
	})
}

func (w *Window) showProblems(ctx context.Context) {
	for {
		select {
		case problem := <-w.Problems():
			w.host.OnUI(func() { w.message.report(problem) })
		case <-ctx.Done():
			return
		}
	}
}
