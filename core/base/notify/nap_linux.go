package notify

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// nap sleeps in the kernel, because Go's timers round up to whole milliseconds here.
func nap(d time.Duration) {
	spec := unix.NsecToTimespec(d.Nanoseconds())
	for errors.Is(unix.Nanosleep(&spec, &spec), unix.EINTR) {
		continue
	}
}
