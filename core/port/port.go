// Package port opens and lists serial ports. It adds to go.bug.st/serial what
// the library lacks: flow control, writes that can be cancelled, and errors
// that name a cure.
//
// Invariants:
//   - A driver says what a name reaches before anything is opened.
//   - A setting that cannot take effect is refused or reported, and never accepted in silence.
package port

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
)

// Device is an open serial device. One goroutine may read while another writes.
type Device interface {
	// Read blocks until bytes arrive, the device goes away or Close is called.
	Read(p []byte) (int, error)
	// Write hands p to the driver. A short count always comes with an error.
	Write(ctx context.Context, p []byte) (int, error)
	// Unsent counts the bytes that the driver has not yet put on the wire.
	Unsent() (int, error)
	// DiscardUnsent drops those bytes.
	DiscardUnsent() error
	Configure(uart.Settings) error
	// SetLines changes DTR and RTS together, as reset circuits expect.
	SetLines(uart.Lines) error
	SetBreak(on bool) error
	Modem() (uart.Modem, error)
	Close() error
}

// Limited is a Port that cannot do, or cannot confirm, all that a local one does.
type Limited interface{ Limits() Limits }

// Limits are what the user should know about such a port.
type Limits struct {
	// DataOnly, if set, names a kind of connection that has no line settings or control lines, such as "raw TCP".
	DataOnly string
	// Note says in a sentence what may have no effect.
	Note string
}

// RS485Device is a Port whose driver can switch a two-wire transceiver with RTS while it sends.
type RS485Device interface{ SetRS485(on bool) error }

// SetRS485 turns direction control on or off. Turning it off succeeds on a port that has none.
func SetRS485(p Device, on bool) error {
	err := ErrNoRS485
	if capable, ok := p.(RS485Device); ok {
		err = capable.SetRS485(on)
	}
	if !on && errors.Is(err, ErrNoRS485) {
		return nil
	}
	return err
}

// System is the operating system's Driver.
type System struct{}

// Causes that callers tell apart with errors.Is.
var (
	ErrNotFound   = coded.Errorf("port_not_found", "no such port")
	ErrBusy       = coded.Errorf("port_busy", "the port is busy")
	ErrForbidden  = coded.Errorf("port_forbidden", "permission denied")
	ErrNotSerial  = coded.Errorf("not_serial", "not a serial port")
	ErrGone       = coded.Errorf("device_gone", "the device is gone")
	ErrNoSettings = coded.Errorf("carries_no_line", "carries no line settings")
	ErrNoBreak    = coded.Errorf("carries_no_break", "carries no break")
	ErrNoRS485    = coded.Errorf("port_driver_no", "this port's driver has no RS-485 direction control; leave rs485 off, "+
		"since most USB adapters switch by themselves")
	ErrNoModemLines = coded.Errorf("no_modem_lines", "this port has no DTR or RTS line")
)

// TakenError says that another program has opened the port too, and takes its bytes.
type TakenError struct{ name, holders string }

func (e TakenError) Error() string { return e.Message().Error() }

// Message implements coded.Worded.
func (e TakenError) Message() *coded.Message {
	return coded.New("taken", "another program has opened it, and takes its bytes; close %s", e.holders)
}

// Lasts reports whether those programs still have the port, as far as the system tells.
func (e TakenError) Lasts() bool { return e.holders != unknownHolder && holder(e.name) == e.holders }

const unknownHolder = "the terminal, flasher or modem service that has it open"
