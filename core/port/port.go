// Package port opens and lists serial ports. It adds to go.bug.st/serial what
// the library lacks: flow control, writes that can be cancelled, and errors
// that name a cure.
package port

import (
	"context"
	"errors"
)

// Port is an open serial device. One goroutine may read while another writes.
type Port interface {
	// Read blocks until bytes arrive, the device goes away or Close is called.
	Read(p []byte) (int, error)
	// Write hands p to the driver. A short count always comes with an error.
	Write(ctx context.Context, p []byte) (int, error)
	// Unsent counts the bytes that the driver has not yet put on the wire.
	Unsent() (int, error)
	// DiscardUnsent drops those bytes.
	DiscardUnsent() error
	Configure(Settings) error
	// SetLines changes DTR and RTS together, as reset circuits expect.
	SetLines(Lines) error
	SetBreak(on bool) error
	Modem() (Modem, error)
	Close() error
}

// Lines are the two control outputs.
type Lines struct{ DTR, RTS bool }

// Modem holds the four status inputs.
type Modem struct{ CTS, DSR, DCD, RI bool }

// Driver is a source of ports: the operating system, or simulated devices.
type Driver interface {
	List() ([]Info, error)
	Open(name string, s Settings, l Lines) (Port, error)
}

// System is the operating system's Driver.
type System struct{}

// Causes that callers tell apart with errors.Is.
var (
	ErrNotFound     = errors.New("no such port")
	ErrBusy         = errors.New("the port is busy")
	ErrForbidden    = errors.New("permission denied")
	ErrNotSerial    = errors.New("not a serial port")
	ErrGone         = errors.New("the device is gone")
	ErrNoModemLines = errors.New("this port has no DTR or RTS line")
)
