//go:build linux || darwin

package port

import (
	"context"
	"errors"
	"io"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
	"sync"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// unixPort sets the mode through the library and moves bytes through its own
// non-blocking descriptor, where Go's poller makes every call interruptible.
type unixPort struct {
	file *os.File

	mu          sync.Mutex // The library would use a descriptor number after Close.
	library     serial.Port
	handshaking bool
}

func (p *unixPort) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if errors.Is(err, io.EOF) && p.isReconfigured() {
		return n, TakenError{p.file.Name(), holder(p.file.Name())}
	}
	return n, markGone(err)
}

func (p *unixPort) Write(ctx context.Context, b []byte) (int, error) {
	n, err := WriteUntilDone(ctx, p.file, b)
	return n, markGone(err)
}

// isReconfigured reports whether the device is still there, and another program has made its reads return at once.
func (p *unixPort) isReconfigured() bool {
	return p.control(func(fd int) error {
		_, err := unix.IoctlGetTermios(fd, getTermios) // It fails once the device has gone.
		return err
	}) == nil
}

func markGone(err error) error {
	for _, sign := range []error{io.EOF, unix.EIO, unix.ENXIO, unix.ENODEV} {
		if errors.Is(err, sign) {
			return ErrGone
		}
	}
	return err
}

func (p *unixPort) control(do func(fd int) error) error {
	raw, err := p.file.SyscallConn()
	if err != nil {
		return err
	}
	var result error
	if err := raw.Control(func(fd uintptr) { result = do(int(fd)) }); err != nil {
		return err
	}
	return result
}

func (p *unixPort) Unsent() (n int, err error) {
	err = p.control(func(fd int) error {
		n, err = unix.IoctlGetInt(fd, unix.TIOCOUTQ)
		return err
	})
	return n, markGone(err)
}

func (p *unixPort) DiscardUnsent() error {
	// On a pty a flush would also drop bytes that count as delivered.
	if n, err := p.Unsent(); n == 0 {
		return err
	}
	return p.control(flushOutput)
}

func (p *unixPort) Configure(s uart.Settings) error {
	if err := s.Check(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.library == nil {
		return os.ErrClosed
	}
	// Flow control comes first: macOS wants an unusual speed set last.
	err := p.control(func(fd int) error { return setFlow(fd, s.FlowControl) })
	if err == nil {
		err = p.library.SetMode(libraryMode(s))
	}
	if err == nil {
		err = p.control(func(fd int) error { return verify(fd, s) })
	}
	if err != nil {
		return coded.Errorf("driver_refuses", "the driver refuses %s: %w", s, err)
	}
	p.handshaking = s.FlowControl == uart.Hardware
	if p.handshaking {
		return p.raiseRTS()
	}
	return nil
}

func setFlow(fd int, flow string) error {
	t, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	t.Cflag &^= unix.CRTSCTS
	t.Iflag &^= unix.IXON | unix.IXOFF | unix.IXANY
	switch flow {
	case uart.Hardware:
		t.Cflag |= unix.CRTSCTS
	case uart.Software:
		t.Iflag |= unix.IXON | unix.IXOFF
		t.Cc[unix.VSTART], t.Cc[unix.VSTOP] = 0x11, 0x13
	}
	return setTermios(fd, t)
}

// verify reads the mode back, since tcsetattr succeeds when a driver drops part of it.
func verify(fd int, s uart.Settings) error {
	t, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	if s.FlowControl == uart.Hardware && t.Cflag&unix.CRTSCTS == 0 {
		return coded.Errorf("no_rts_cts", "it has no RTS/CTS flow control")
	}
	if _, err := modemBits(fd); errors.Is(err, ErrNoModemLines) {
		return nil // A pty has no wire, so the character format means nothing.
	}
	size := map[int]uint64{5: unix.CS5, 6: unix.CS6, 7: unix.CS7, 8: unix.CS8}[s.DataBits]
	if (t.Cflag&stickParity != 0) != (s.Parity == uart.Mark || s.Parity == uart.Space) {
		return coded.Errorf("no_mark_space", "it has no mark or space parity")
	}
	if uint64(t.Cflag&unix.CSIZE) != size || (t.Cflag&unix.PARENB != 0) != (s.Parity != uart.None) {
		return coded.Errorf("does_not_support", "it does not support this character format")
	}
	return nil
}

func modemBits(fd int) (int, error) {
	bits, err := unix.IoctlGetInt(fd, unix.TIOCMGET)
	if errors.Is(err, unix.ENOTTY) || errors.Is(err, unix.EINVAL) {
		return 0, ErrNoModemLines
	}
	return bits, markGone(err)
}

func (p *unixPort) SetLines(l uart.Lines) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.control(func(fd int) error {
		bits, err := modemBits(fd)
		if err != nil {
			return err
		}
		bits = withBit(bits, unix.TIOCM_DTR, l.DTR)
		if !p.handshaking {
			bits = withBit(bits, unix.TIOCM_RTS, l.RTS)
		}
		return unix.IoctlSetPointerInt(fd, unix.TIOCMSET, bits)
	})
}

func withBit(bits, bit int, on bool) int {
	if on {
		return bits | bit
	}
	return bits &^ bit
}

// raiseRTS lets the device send. The driver lowers RTS again when its buffer fills.
func (p *unixPort) raiseRTS() error {
	return p.control(func(fd int) error {
		if _, err := modemBits(fd); errors.Is(err, ErrNoModemLines) {
			return nil
		}
		return unix.IoctlSetPointerInt(fd, unix.TIOCMBIS, unix.TIOCM_RTS)
	})
}

func (p *unixPort) SetBreak(on bool) error {
	request := uint(unix.TIOCCBRK)
	if on {
		request = unix.TIOCSBRK
	}
	return p.control(func(fd int) error { return unix.IoctlSetInt(fd, request, 0) })
}

func (p *unixPort) Modem() (uart.Modem, error) {
	var bits int
	err := p.control(func(fd int) (err error) {
		bits, err = modemBits(fd)
		return err
	})
	return uart.Modem{
		CTS: bits&unix.TIOCM_CTS != 0, DSR: bits&unix.TIOCM_DSR != 0,
		DCD: bits&unix.TIOCM_CD != 0, RI: bits&unix.TIOCM_RI != 0,
	}, err
}

func (p *unixPort) Close() error {
	_ = p.DiscardUnsent() // Otherwise close waits up to 30 s on a stalled line.
	p.release()
	return nil
}

// release ignores errors: the descriptors are gone either way.
func (p *unixPort) release() {
	if p.file != nil {
		_ = p.file.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.library != nil {
		_ = p.library.Close()
		p.library = nil
	}
}
