//go:build linux || darwin

package port

import (
	"errors"
	"io/fs"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// openSystem opens any path. It takes the lock on a descriptor of its own before the
// library sets the mode, so a port that another program holds is left untouched.
func openSystem(name string, s uart.Settings, l uart.Lines) (Device, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	p := &unixPort{}
	if err := p.open(name, s, l); err != nil {
		p.release()
		return nil, coded.Errorf("cannot_open", "cannot open %s: %w", name, explainOpen(name, err))
	}
	return p, nil
}

func (p *unixPort) open(name string, s uart.Settings, l uart.Lines) error {
	stat, err := os.Stat(name)
	if err != nil {
		return err
	}
	if stat.Mode()&fs.ModeCharDevice == 0 {
		return ErrNotSerial
	}
	p.file, err = os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	err = p.control(func(fd int) error {
		if _, err := unix.IoctlGetTermios(fd, getTermios); err != nil {
			return ErrNotSerial
		}
		return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
	})
	if err != nil {
		return err
	}
	library, err := serial.Open(name, libraryMode(s))
	if err != nil {
		return err
	}
	p.library = library
	handle, err := libraryHandle(library)
	if err != nil {
		return err
	}
	unix.CloseOnExec(int(handle))
	// The kernel raises both lines at every open, so this comes at once.
	if err := p.SetLines(l); err != nil && !errors.Is(err, ErrNoModemLines) {
		return err
	}
	return p.Configure(s)
}

func explainOpen(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENXIO), errors.Is(err, unix.ENODEV):
		return coded.Errorf("check_cable", "%w; check the name and the cable", ErrNotFound)
	case errors.Is(err, fs.ErrPermission):
		return coded.Errorf("join_group", "%w; %s", ErrForbidden, coded.Term(permissionCure))
	case errors.Is(err, unix.EBUSY), errors.Is(err, unix.EWOULDBLOCK):
		return coded.Errorf("close_holder", "%w; close %s", ErrBusy, coded.Term(holder(name)))
	}
	return err
}
