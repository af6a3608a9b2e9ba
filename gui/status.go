package gui

import (
	"fmt"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// sample holds what no event announces, and so is looked at twice a second.
type sample struct {
	ports []port.Info
	readings
}

// readings are of one port.
type readings struct {
	of                    *session.Port
	received, sent        int64
	receiveRate, sendRate int64
	modem                 port.Modem
	hasModem              bool
	// silent turns true when it is time for advice about a port that says nothing.
	silent bool
}

func (w *Window) takeSamples() {
	var last sample
	lastTime := time.Now()
	for round := 0; w.ctx.Err() == nil; round++ {
		next := sample{last.ports, readings{of: w.shown.Load()}}
		if round%2 == 0 {
			next.ports, _ = w.Hub.Driver.List() // The picker also takes a typed path.
		}
		if p := next.of; p != nil {
			next.received, next.sent = p.Counters()
			if elapsed := time.Since(lastTime).Seconds(); p == last.of {
				next.receiveRate, next.sendRate = int64(float64(next.received-last.received)/elapsed), int64(float64(next.sent-last.sent)/elapsed)
			}
			modem, err := p.Target().Modem(w.ctx)
			next.modem, next.hasModem = modem, err == nil
			next.silent = next.received == 0 && time.Since(p.Status().OpenedAt) > silentAfter
		}
		if lastTime = time.Now(); !slices.Equal(next.ports, last.ports) || next.readings != last.readings {
			w.onUI(func() {
				w.sample = next
				w.mirrorAll()
			})
		}
		last = next
		_ = notify.Sleep(w.ctx, sampleTime)
	}
}

// byteSize writes a count in decimal units.
func byteSize(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1000, 0
	for ; size >= 999.95 && unit < 3; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGT"[unit])
}

func counter(name string, total, rate int64) string {
	if rate > 0 {
		return fmt.Sprintf("%s %s (%s/s)", name, byteSize(total), byteSize(rate))
	}
	return name + " " + byteSize(total)
}

func (w *Window) portSummary() string {
	s, readings := w.tab.status(), w.sample
	parts := []string{stateName(s.State)}
	if s.State.Live() {
		parts[0] += " " + s.Applied.String()
	}
	if turn := w.turnSummary(); turn != "" {
		parts = append(parts, turn)
	}
	if w.tab.stopLog != nil {
		parts = append(parts, tr("logging"))
	}
	if readings.of == nil || readings.of != w.tab.port {
		return parts[0]
	}
	parts = append(parts, counter("RX", readings.received, readings.receiveRate), counter("TX", readings.sent, readings.sendRate))
	if m := readings.modem; readings.hasModem {
		mark := map[bool]string{true: tr("on"), false: tr("off")}
		parts = append(parts, fmt.Sprintf("CTS %s, DSR %s, DCD %s, RI %s", mark[m.CTS], mark[m.DSR], mark[m.DCD], mark[m.RI]))
	}
	return strings.Join(parts, "  ·  ")
}

func (w *Window) serverSummary() string {
	parts := []string{tr("AI clients: %d", len(w.Hub.Clients()))}
	for _, server := range w.Servers {
		address, on, fault := server.State()
		switch {
		case fault != nil:
			address = tr("failed")
		case !on:
			address = tr("off")
		}
		parts = append(parts, server.Name()+" "+strings.TrimPrefix(address, "127.0.0.1"))
	}
	return strings.Join(parts, "  ·  ")
}

func (w *Window) statusBar() fyne.CanvasObject {
	left, right := clipped(""), widget.NewLabel("")
	w.mirror(func() {
		setLabel(left, w.portSummary())
		setLabel(right, w.serverSummary())
	})
	return container.NewVBox(widget.NewSeparator(), stretch(nil, left, right))
}
