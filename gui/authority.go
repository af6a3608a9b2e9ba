package gui

import (
	"context"
	"errors"
	"serialdeck/core/config"
	"serialdeck/core/session"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const accessLane = "access"

func (w *Window) togglePause() {
	_, paused := w.Hub.Access()
	w.setPaused(!paused)
}

func (w *Window) setPaused(paused bool) {
	w.do(accessLane, func(ctx context.Context) error {
		mode, _ := w.Hub.Access()
		return w.Hub.SetAccess(ctx, mode, paused)
	})
}

func (w *Window) accessControls() fyne.CanvasObject {
	modes := []session.Mode{session.Full, session.Ask, session.ReadOnly}
	choose := selectOf(tr("AI: full"), tr("AI: ask first"), tr("AI: read-only"))
	choose.OnChanged = func(string) {
		if mode := modes[choose.SelectedIndex()]; !w.mirroring {
			w.do(accessLane, func(ctx context.Context) error {
				_, paused := w.Hub.Access()
				return errors.Join(w.Hub.SetAccess(ctx, mode, paused), w.Hub.Config.Update(ctx, func(s *config.Saved) { s.AIMode = string(mode) }))
			})
		}
	}
	pause := widget.NewButtonWithIcon("", theme.MediaPauseIcon(), w.togglePause)
	w.mirror(func() {
		mode, paused := w.Hub.Access()
		if setSelected(choose, slices.Index(modes, mode)); paused {
			pause.Icon = theme.MediaPlayIcon()
			setButton(pause, tr("Resume AI"), widget.WarningImportance)
		} else {
			pause.Icon = theme.MediaPauseIcon()
			setButton(pause, tr("Pause AI"), widget.MediumImportance)
		}
	})
	return container.NewHBox(choose, atLeast(108, pause))
}

// turnSummary says who holds the tab's port and who waits for it.
func (w *Window) turnSummary() string {
	var queue []string
	if w.tab.port != nil {
		queue = w.tab.port.Queue()
	}
	switch {
	case len(queue) == 0:
		return ""
	case w.tab.port.HalfTyped():
		return tr("%s waits for you to finish your line", queue[0])
	case len(queue) == 1:
		return tr("in use by %s", queue[0])
	}
	return tr("in use by %s; waiting: %.60s", queue[0], strings.Join(queue[1:], ", "))
}

func (w *Window) shareSelection() {
	if w.tab.log == nil {
		return
	}
	from, to := w.tab.log.SelectedSpan()
	if from == to || !w.view.ShowsLog() {
		w.report(errors.New(tr("Select some lines in the Log or Hex view first.")))
		return
	}
	w.tab.port.Share(from, to)
	w.tab.port.Note("The selection is shared: an AI reads it with serial_history and selection=true")
}

func (w *Window) privateCheck() fyne.CanvasObject {
	check := widget.NewCheck(tr("Private"), func(on bool) {
		if !w.mirroring && w.tab.port != nil {
			w.tab.port.SetPrivate(on)
			w.mirrorAll()
			w.focusInput()
		}
	})
	w.mirror(func() {
		private := w.tab.port != nil && w.tab.port.TypingIsPrivate()
		check.SetChecked(private)
		setEnabled(check, w.tab.port != nil)
		// What was typed in private stays so, even if the prompt has scrolled away.
		if private = private || w.input.Password && w.input.Text != ""; private != w.input.Password {
			w.input.Password = private
			w.input.Refresh()
		}
	})
	return check
}

// onPort returns an action that works on the port in view when it is chosen.
func (w *Window) onPort(work func(context.Context, session.Target) error) func() {
	return func() {
		target := w.tab.target()
		if target.Port == nil {
			w.report(target.Check())
			return
		}
		w.do(nil, func(ctx context.Context) error { return work(ctx, target) })
	}
}

func (w *Window) portActions() []*fyne.MenuItem {
	reset := func(wiring session.Wiring) func() {
		return w.onPort(func(ctx context.Context, t session.Target) error { return w.me.Reset(ctx, t, wiring) })
	}
	return []*fyne.MenuItem{
		fyne.NewMenuItem(tr("Send a break"), w.onPort(func(ctx context.Context, t session.Target) error {
			return w.me.SetControl(ctx, t, session.Control{Break: breakLength})
		})),
		fyne.NewMenuItem(tr("Reset an Arduino"), reset(session.Arduino)),
		fyne.NewMenuItem(tr("Reset an ESP32"), reset(session.ESP32)),
		fyne.NewMenuItem(tr("Lend the port to a flasher"), w.onPort(func(ctx context.Context, t session.Target) error { return w.me.Lend(ctx, t.Port) })),
	}
}
