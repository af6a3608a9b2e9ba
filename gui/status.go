package gui

import (
	"context"
	"fmt"
	"maps"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/detect"
	"serialdeck/core/console/files"
	"serialdeck/core/console/terminal"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/gui/internal/assistant"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/registers"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"
)

const (
	sampleTime = 500 * time.Millisecond
	// silentAfter is how long an open port may say nothing before the window offers advice.
	silentAfter = 5 * time.Second
)

// sample holds what no event announces, and so is looked at twice a second.
type sample struct {
	// hasListed is false until the ports have been looked for.
	hasListed bool
	listed    []port.Info
	readings  map[*session.Port]readings
}

func (s sample) of(p *session.Port) readings { return s.readings[p] }

// readings are of one port.
type readings struct {
	received, sent        int64
	receiveRate, sendRate int64
	modem                 uart.Modem
	hasModem              bool
	waiting               files.Waiting
	// silent turns true when it is time for advice about a port that says nothing.
	silent bool
	// garbled says that the last text looks like the wrong speed.
	garbled bool
	// history is the size of the port's, as it is shown.
	history string
}

func (w *Window) read(ctx context.Context, p *session.Port, last readings, elapsed time.Duration) (r readings) {
	r.received, r.sent = p.Counters()
	r.history = kit.ByteSize(recorder.StatusOf(p).Size)
	r.receiveRate = int64(float64(r.received-last.received) / elapsed.Seconds())
	r.sendRate = int64(float64(r.sent-last.sent) / elapsed.Seconds())
	if slices.Contains(*w.shown.Load(), p) {
		modem, err := p.Target().Modem(ctx)
		r.modem, r.hasModem, r.waiting = modem, err == nil, files.WhatWaits(p)
		r.silent = r.received == 0 && time.Since(p.Status().OpenedAt) > silentAfter
		r.garbled = detect.SoundsGarbled(p)
	}
	return r
}

func (w *Window) takeSamples(ctx context.Context) {
	var last sample
	lastTime := time.Now().Add(-sampleTime)
	for round := 0; ctx.Err() == nil; round++ {
		next := sample{true, last.listed, map[*session.Port]readings{}}
		if round%2 == 0 {
			next.listed, _ = w.Hub.Driver.List() // A path can also be typed.
		}
		for _, p := range w.Hub.Roster().Ports {
			next.readings[p] = w.read(ctx, p, last.of(p), time.Since(lastTime))
		}
		lastTime = time.Now()
		if round == 0 || !slices.Equal(next.listed, last.listed) || !maps.Equal(next.readings, last.readings) {
			w.newSample.Store(&next)
			w.frameWanted.Raise()
		}
		last = next
		_ = notify.Sleep(ctx, sampleTime) // The loop's condition notices a cancel.
	}
}

func counter(name string, total, rate int64) string {
	if rate > 0 {
		return fmt.Sprintf("%s %s (%s/s)", name, kit.ByteSize(total), kit.ByteSize(rate))
	}
	return name + " " + kit.ByteSize(total)
}

func (w *Window) portSummary(p *kit.Listed) string {
	if p == nil {
		return ""
	}
	s, r := p.Status(), w.sample.of(p.Port)
	if p.IsFile() {
		return s.Reach.File
	}
	parts := []string{stateName(s.State)}
	if s.State.Live() {
		parts[0] += " " + lineText(p, s.Applied)
	}
	if turn := turnSummary(p); turn != "" {
		parts = append(parts, turn)
	}
	parts = append(parts, counter("RX", r.received, r.receiveRate), counter("TX", r.sent, r.sendRate))
	if kept := history.Summary(p); kept != "" {
		parts = append(parts, kept)
	}
	if inputs := inputsOn(r.modem); inputs != "" {
		parts = append(parts, inputs)
	}
	return strings.Join(parts, "  ·  ")
}

func inputsOn(m uart.Modem) string {
	var names []string
	for i, on := range []bool{m.CTS, m.DSR, m.DCD, m.RI} {
		if on {
			names = append(names, []string{"CTS", "DSR", "DCD", "RI"}[i])
		}
	}
	return strings.Join(names, " ")
}

// turnSummary says who holds a port and who waits for it.
func turnSummary(p *kit.Listed) string {
	switch queue := p.Queue(); {
	case len(queue) == 0:
		return ""
	case p.HalfTyped():
		return kit.Tr("%s waits for you to finish your line", kit.Term(queue[0]))
	case len(queue) == 1:
		return kit.Tr("in use by %s", kit.Term(queue[0]))
	default:
		return kit.Tr("in use by %s; waiting: %.60s", kit.Term(queue[0]), joinTerms(queue[1:]))
	}
}

func joinTerms(names []string) string {
	for i, name := range names {
		names[i] = kit.Term(name)
	}
	return strings.Join(names, ", ")
}

// showHandOver asks what becomes of the text on the device's line. Left there, it would join the next command.
func (w *Window) showHandOver(p *kit.Listed) {
	const eraseLine = "\x15"
	target, erase, keep := p.Target(), kit.MainButton(kit.Tr("Erase the line")),
		kit.NewButton(kit.Tr("Leave it"), nil, nil)
	text := kit.Paragraph(kit.Tr("Text that is still on the line becomes part of the next command. " +
		"Erasing sends Ctrl-U. In an editor, leave it."))
	box := w.host.ShowDialog(kit.Tr("Hand over %s", p.Title()), text, erase, keep)
	keep.OnTapped = func() {
		p.HandOver()
		box.Hide()
		w.panes.focus(w.panes.focused)
	}
	erase.OnTapped = func() {
		w.host.DoThen(p, func(ctx context.Context) error {
			return terminal.Type(ctx, w.Engineer, target, []byte(eraseLine))
		}, func(err error) {
			if !box.Refuses(err) {
				keep.OnTapped()
			}
		})
	}
}

// begunLine shows that assistants are kept off a port by a line of the user's, and offers to let them on.
func (w *Window) begunLine() fyne.CanvasObject {
	var begun *kit.Listed
	label := widget.NewLabel("")
	label.Importance = widget.WarningImportance
	box := container.NewHBox(label, kit.NewButton(kit.Tr("Hand over"), nil, func() { w.showHandOver(begun) }))
	w.scope.Mirror(func() {
		begun = nil
		for _, p := range append([]*kit.Listed{w.panes.focused.port}, w.ports...) {
			if begun == nil && p != nil && p.HalfTyped() && assistant.Present(w.host) {
				begun = p
				kit.SetLabel(label, kit.Tr("Line begun on %s", shortTitle(p, 12)))
			}
		}
		kit.SetVisible(box, begun != nil)
	})
	return box
}

// controlLine is a box for DTR or RTS of the port in focus.
func (w *Window) controlLine(label, key string, level func(uart.Lines) bool) fyne.CanvasObject {
	check := kit.NewCheck(label, func(on bool) {
		if !w.host.Mirroring {
			w.panes.focused.scope.SetKey(key, fmt.Sprint(on))
		}
	})
	w.scope.Mirror(func() {
		focused := w.panes.focused.scope
		check.SetChecked(level(focused.Values().Lines))
		kit.SetVisible(check, focused.Port != nil && focused.Port.HasLine())
	})
	return check
}

func (w *Window) statusBar() fyne.CanvasObject {
	panel := assistant.Panel{}.Name()
	summary, servers := kit.Clipped(""), kit.QuietButton("MCP", nil, func() { w.side.toggle(panel) })
	w.scope.Mirror(func() {
		kit.SetLabel(summary, w.portSummary(w.panes.focused.port))
		failed := slices.ContainsFunc(w.Servers, func(server Server) bool {
			_, _, fault := server.State()
			return fault != nil
		})
		if failed {
			kit.SetButton(servers, kit.Tr("MCP failed"), widget.DangerImportance)
		} else {
			kit.SetButton(servers, "MCP", widget.LowImportance)
		}
	})
	lines := container.NewHBox(
		w.controlLine("DTR", "dtr", func(l uart.Lines) bool { return l.DTR }),
		w.controlLine("RTS", "rts", func(l uart.Lines) bool { return l.RTS }))
	right := container.NewHBox(registers.AlarmButton(w.scope), w.begunLine(), assistant.Controls(w.scope, func() bool {
		return w.side.shows(panel)
	}), servers)
	return container.New(layout.NewCustomPaddedVBoxLayout(0), widget.NewSeparator(),
		kit.OneRow(kit.Stretch(kit.Measured(lines), summary, kit.Measured(right)), hiddenRuler()))
}

// hiddenRuler is as high as the highest control that may appear in a row.
func hiddenRuler() fyne.CanvasObject {
	ruler := container.NewHBox(kit.NewSelect("-"), kit.NewCheck("-", nil))
	ruler.Hide()
	return ruler
}
