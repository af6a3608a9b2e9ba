//go:build linux || darwin

package share

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal is a pty with a link to it. We hold its master, and other programs open its device.
type terminal struct {
	master       *os.File
	device, link string
}

func openTerminal(link string) (*terminal, error) {
	removeIfStale(link)
	blocking, device, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = blocking.Close(), device.Close() }()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_, notRaw := term.MakeRaw(int(device.Fd()))
	err = errors.Join(notRaw, unix.SetNonblock(fd, true), device.Chmod(0o600))
	t := &terminal{os.NewFile(uintptr(fd), link), device.Name(), link}
	if err == nil {
		err = os.Symlink(t.device, link)
	}
	if errors.Is(err, fs.ErrExist) {
		err = coded.Errorf("link_exists", "something of that name exists, and is left as it is")
	}
	if err != nil {
		return nil, errors.Join(err, t.master.Close())
	}
	return t, nil
}

var ptyName = regexp.MustCompile(`^/dev/(pts/|ttys)\d+$`)

// removeIfStale removes the link that a killed app has left. Its pty is gone, or is a newer one with the same number.
func removeIfStale(link string) {
	var own, device unix.Stat_t
	if target, err := os.Readlink(link); err != nil || !ptyName.MatchString(target) || unix.Lstat(link, &own) != nil {
		return
	}
	if unix.Stat(link, &device) != nil || device.Ctim.Nano() > own.Ctim.Nano() {
		_ = os.Remove(link) // Making the new one meets the same fault.
	}
}

func (t *terminal) close() {
	if target, _ := os.Readlink(t.link); target == t.device {
		_ = os.Remove(t.link) // One that stays is stale.
	}
	_ = t.master.Close() // Nothing waits to be written.
}

func (t *terminal) control(use func(fd int) error) (err error) {
	raw, fault := t.master.SyscallConn()
	if fault == nil {
		fault = raw.Control(func(fd uintptr) { err = use(int(fd)) })
	}
	return cmp.Or(fault, err)
}

// probe reads without waiting, and reports whether a program has the device open or has left bytes in it.
func (t *terminal) probe(buffer []byte) (n int, isUsed bool) {
	err := t.control(func(fd int) (err error) {
		n, err = unix.Read(fd, buffer)
		return err
	})
	return max(n, 0), n > 0 || errors.Is(err, unix.EAGAIN)
}

// discardUnread keeps the next program from reading what was meant for the last.
func (t *terminal) discardUnread() {
	fd, err := unix.Open(t.device, unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		_, _ = flushInput(fd), unix.Close(fd) // A program that is strict flushes for itself.
	}
}

// line has the speed and the stop bits, which is all that a pty keeps. It is zero if it cannot be read.
func (t *terminal) line() (line uart.Settings) {
	_ = t.control(func(fd int) error {
		settings, err := unix.IoctlGetTermios(fd, getTermios)
		if err != nil {
			return err
		}
		line = uart.Settings{BaudRate: int(settings.Ospeed), StopBits: 1}
		if settings.Cflag&unix.CSTOPB != 0 {
			line.StopBits = 2
		}
		return nil
	})
	return line
}

func (t *terminal) setLine(line uart.Settings) error {
	return t.control(func(fd int) error {
		settings, err := unix.IoctlGetTermios(fd, getTermios)
		if err != nil {
			return err
		}
		putSpeed(settings, line.BaudRate)
		settings.Cflag &^= unix.CSTOPB
		if line.StopBits == 2 {
			settings.Cflag |= unix.CSTOPB
		}
		return unix.IoctlSetTermios(fd, setTermios, settings)
	})
}
