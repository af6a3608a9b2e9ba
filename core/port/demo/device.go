// Package demo holds simulated devices: the demo ports, which tests use too.
package demo

import (
	"context"
	"errors"
	"os"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"slices"
	"sync"
)

// Firmware is the program of a simulated device. It returns when line closes.
type Firmware func(line *End)

// Device is a port.Port with firmware behind it. Its DTR is looped back to DSR
// and DCD, and its RTS to CTS, as on a test plug.
type Device struct {
	line    *End
	stopped chan struct{}
	onClose func()

	mu       sync.Mutex
	settings uart.Settings
	history  []uart.Lines
}

// Start runs firmware until the device is closed.
func Start(firmware Firmware, s uart.Settings, l uart.Lines) *Device {
	host, board := Cable()
	d := &Device{line: host, stopped: make(chan struct{}), settings: s, history: []uart.Lines{l}, onClose: func() {}}
	go func() {
		defer close(d.stopped)
		firmware(board)
		_ = board.Close()
	}()
	return d
}

func (d *Device) Read(p []byte) (int, error) {
	n, err := d.line.Read(p)
	if err != nil && !errors.Is(err, os.ErrClosed) {
		err = port.ErrGone
	}
	return n, err
}

func (d *Device) Write(ctx context.Context, p []byte) (int, error) {
	n, err := d.line.Send(ctx, p)
	if err != nil && ctx.Err() == nil {
		err = port.ErrGone
	}
	return n, err
}

// Unsent is always 0: there is no driver in between.
func (d *Device) Unsent() (int, error) { return 0, nil }

// DiscardUnsent has nothing to discard.
func (d *Device) DiscardUnsent() error { return nil }

// SetBreak is accepted; no firmware here reacts to a break.
func (d *Device) SetBreak(bool) error { return nil }

// Configure accepts any valid settings.
func (d *Device) Configure(s uart.Settings) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := s.Check(); err != nil {
		return err
	}
	d.settings = s
	return nil
}

// Settings returns what the host has set.
func (d *Device) Settings() uart.Settings {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.settings
}

// SetLines drives the looped-back inputs.
func (d *Device) SetLines(l uart.Lines) error {
	const remembered = 64
	d.mu.Lock()
	defer d.mu.Unlock()
	d.history = append(d.history[max(len(d.history)-remembered, 0):], l)
	return nil
}

// Lines returns the recent states of DTR and RTS, oldest first.
func (d *Device) Lines() []uart.Lines {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.history)
}

// Modem reads the looped-back inputs.
func (d *Device) Modem() (uart.Modem, error) {
	history := d.Lines()
	l := history[len(history)-1]
	return uart.Modem{CTS: l.RTS, DSR: l.DTR, DCD: l.DTR}, nil
}

// Close stops the firmware.
func (d *Device) Close() error {
	err := d.line.Close()
	<-d.stopped
	d.onClose()
	return err
}
