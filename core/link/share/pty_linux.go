package share

import (
	"cmp"
	"time"

	"golang.org/x/sys/unix"
)

const (
	getTermios, setTermios = unix.TCGETS2, unix.TCSETS2
	// lookEvery is how often an unused pty is looked at. Linux also tells of an open at once.
	lookEvery = time.Second
)

// speedCodes are those of the usual speeds. A program that knows only codes can then read the speed, and put it back.
var speedCodes = map[int]uint32{
	300: unix.B300, 600: unix.B600, 1200: unix.B1200, 2400: unix.B2400, 4800: unix.B4800, 9600: unix.B9600,
	19200: unix.B19200, 38400: unix.B38400, 57600: unix.B57600, 115200: unix.B115200, 230400: unix.B230400,
	460800: unix.B460800, 921600: unix.B921600, 1000000: unix.B1000000, 2000000: unix.B2000000,
}

func putSpeed(t *unix.Termios, baud int) {
	t.Cflag = t.Cflag&^(unix.CBAUD|unix.CIBAUD) | cmp.Or(speedCodes[baud], unix.BOTHER)
	t.Ispeed, t.Ospeed = uint32(baud), uint32(baud)
}

func flushInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
