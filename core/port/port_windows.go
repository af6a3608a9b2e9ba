package port

import (
	"context"
	"errors"
	"fmt"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
	"sync"

	"go.bug.st/serial"
	"golang.org/x/sys/windows"
)

// DCB flag bits, from winbase.h.
const (
	dcbOutxCtsFlow = 0x0004
	dcbDtrControl  = 0x0030
	dcbOutX        = 0x0100
	dcbInX         = 0x0200
	dcbRtsControl  = 0x3000
)

// windowsPort opens through the library and then uses its handle directly: the
// library cannot cancel a write, and closes the port when a mode is refused.
type windowsPort struct {
	library serial.Port
	handle  windows.Handle

	closing context.Context
	close   context.CancelCauseFunc
	inUse   sync.RWMutex // Held shared by every call, so Close never frees a handle in use.
	state   sync.Mutex   // Guards the read-modify-write of the DCB.
}

// openSystem opens a COM port.
func openSystem(name string, s uart.Settings, l uart.Lines) (Device, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	mode := libraryMode(s)
	mode.InitialStatusBits = &serial.ModemOutputBits{DTR: l.DTR, RTS: l.RTS}
	library, err := serial.Open(name, mode)
	if err != nil {
		return nil, coded.Errorf("cannot_open", "cannot open %s: %w", name, explainOpen(err))
	}
	handle, err := libraryHandle(library)
	p := &windowsPort{library: library, handle: windows.Handle(handle)}
	p.closing, p.close = context.WithCancelCause(context.Background())
	if err == nil {
		err = p.Configure(s)
	}
	if err != nil {
		return nil, errors.Join(coded.Errorf("cannot_open", "cannot open %s: %w", name, err), p.Close())
	}
	return p, nil
}

func explainOpen(err error) error {
	if known, ok := errors.AsType[*serial.PortError](err); ok {
		switch known.Code() {
		case serial.PortNotFound:
			return coded.Errorf("check_cable", "%w; check the name and the cable", ErrNotFound)
		case serial.PortBusy:
			return coded.Errorf("close_any_holder", "%w; close the terminal, IDE or flasher that has it open", ErrBusy)
		case serial.InvalidSerialPort:
			return coded.Errorf("driver_refuses_these", "%w, or its driver refuses these settings", ErrNotSerial)
		}
	}
	return err
}

func (p *windowsPort) use(do func() error) error {
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	if p.closing.Err() != nil {
		return os.ErrClosed
	}
	return do()
}

type overlappedCall func(windows.Handle, []byte, *uint32, *windows.Overlapped) error

// transfer runs one overlapped call and cancels it when ctx ends or the port closes.
func (p *windowsPort) transfer(ctx context.Context, call overlappedCall, b []byte) (int, error) {
	var done uint32
	err := p.use(func() error {
		event, err := windows.CreateEvent(nil, 1, 0, nil)
		if err != nil {
			return err
		}
		defer func() { _ = windows.CloseHandle(event) }()
		overlapped := &windows.Overlapped{HEvent: event}
		if err := call(p.handle, b, &done, overlapped); err != nil && !errors.Is(err, windows.ERROR_IO_PENDING) {
			return err
		}
		abort := func() { _ = windows.CancelIoEx(p.handle, overlapped) }
		defer context.AfterFunc(ctx, abort)()
		defer context.AfterFunc(p.closing, abort)()
		return windows.GetOverlappedResult(p.handle, overlapped, &done, true)
	})
	switch {
	case err == nil:
	case p.closing.Err() != nil:
		err = os.ErrClosed
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default: // Drivers report an unplug with many different codes.
		err = fmt.Errorf("%w (%w)", ErrGone, err)
	}
	return int(done), err
}

// Read asks only for what is waiting, or for one byte, so it does not depend on the driver ending a short read.
func (p *windowsPort) Read(b []byte) (int, error) {
	for {
		queues, _ := p.queues() // The read reports any fault.
		if n, err := p.transfer(p.closing, windows.ReadFile, b[:min(max(int(queues.CBInQue), 1), len(b))]); n > 0 ||
			err != nil {
			return n, err
		}
	}
}

func (p *windowsPort) Write(ctx context.Context, b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		if ctx.Err() != nil {
			return written, context.Cause(ctx)
		}
		var n int
		n, err = p.transfer(ctx, windows.WriteFile, b[written:])
		written += n
	}
	return written, err
}

func (p *windowsPort) queues() (status windows.ComStat, err error) {
	var faults uint32
	err = p.use(func() error { return windows.ClearCommError(p.handle, &faults, &status) })
	return status, err
}

func (p *windowsPort) Unsent() (int, error) {
	queues, err := p.queues()
	return int(queues.CBOutQue), err
}

func (p *windowsPort) DiscardUnsent() error {
	return p.use(func() error { return windows.PurgeComm(p.handle, windows.PURGE_TXCLEAR) })
}

func (p *windowsPort) changeState(change func(*windows.DCB)) error {
	p.state.Lock()
	defer p.state.Unlock()
	return p.use(func() error {
		var dcb windows.DCB
		if err := windows.GetCommState(p.handle, &dcb); err != nil {
			return err
		}
		change(&dcb)
		return windows.SetCommState(p.handle, &dcb)
	})
}

func (p *windowsPort) Configure(s uart.Settings) error {
	if err := s.Check(); err != nil {
		return err
	}
	err := p.changeState(func(dcb *windows.DCB) {
		dcb.BaudRate, dcb.ByteSize = uint32(s.BaudRate), uint8(s.DataBits)
		dcb.Parity = map[string]uint8{
			uart.None: windows.NOPARITY, uart.Odd: windows.ODDPARITY,
			uart.Even: windows.EVENPARITY, uart.Mark: windows.MARKPARITY, uart.Space: windows.SPACEPARITY,
		}[s.Parity]
		dcb.StopBits = map[int]uint8{1: windows.ONESTOPBIT, 2: windows.TWOSTOPBITS}[s.StopBits]
		if dcb.Flags&dcbOutxCtsFlow != 0 || s.FlowControl == uart.Hardware {
			dcb.Flags &^= dcbRtsControl
		}
		dcb.Flags &^= dcbOutxCtsFlow | dcbOutX | dcbInX
		switch s.FlowControl {
		case uart.Hardware:
			dcb.Flags |= dcbOutxCtsFlow | windows.RTS_CONTROL_HANDSHAKE
		case uart.Software:
			dcb.Flags |= dcbOutX | dcbInX
		}
	})
	if err != nil {
		return coded.Errorf("driver_refuses", "the driver refuses %s: %w", s, err)
	}
	return nil
}

func (p *windowsPort) SetLines(l uart.Lines) error {
	return p.changeState(func(dcb *windows.DCB) {
		dcb.Flags &^= dcbDtrControl
		if l.DTR {
			dcb.Flags |= windows.DTR_CONTROL_ENABLE
		}
		if dcb.Flags&dcbOutxCtsFlow != 0 || dcb.Flags&dcbRtsControl == windows.RTS_CONTROL_TOGGLE {
			return // RTS belongs to the handshake, or to direction control.
		}
		dcb.Flags &^= dcbRtsControl
		if l.RTS {
			dcb.Flags |= windows.RTS_CONTROL_ENABLE
		}
	})
}

// SetRS485 implements RS485Port. It reads the mode back, since a driver may accept it and drop it.
func (p *windowsPort) SetRS485(on bool) error {
	toggles := func(dcb *windows.DCB) bool { return dcb.Flags&dcbRtsControl == windows.RTS_CONTROL_TOGGLE }
	err := p.changeState(func(dcb *windows.DCB) {
		if on {
			dcb.Flags |= windows.RTS_CONTROL_TOGGLE
		} else if toggles(dcb) {
			dcb.Flags &^= dcbRtsControl
		}
	})
	var applied windows.DCB
	if err == nil {
		err = p.use(func() error { return windows.GetCommState(p.handle, &applied) })
	}
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrNoRS485, err)
	}
	if toggles(&applied) != on {
		return ErrNoRS485
	}
	return nil
}

func (p *windowsPort) SetBreak(on bool) error {
	return p.use(func() error {
		if on {
			return windows.SetCommBreak(p.handle)
		}
		return windows.ClearCommBreak(p.handle)
	})
}

func (p *windowsPort) Modem() (m uart.Modem, err error) {
	err = p.use(func() error {
		bits, err := p.library.GetModemStatusBits()
		if err == nil {
			m = uart.Modem{CTS: bits.CTS, DSR: bits.DSR, DCD: bits.DCD, RI: bits.RI}
		}
		return err
	})
	return m, err
}

func (p *windowsPort) Close() error {
	p.close(os.ErrClosed)
	p.inUse.Lock()
	defer p.inUse.Unlock()
	return p.library.Close()
}

// holder is never known: Windows gives a port to one program at a time.
func holder(string) string { return unknownHolder }
