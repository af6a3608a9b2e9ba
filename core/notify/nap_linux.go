package notify

import (
	"time"

	"golang.org/x/sys/unix"
)

// nap sleeps in the kernel, because Go's timers round up to whole milliseconds here.
func nap(d time.Duration) {
	spec := unix.NsecToTimespec(d.Nanoseconds())
	_ = unix.Nanosleep(&spec, nil) // SleepUntil goes round again after an interruption.
}
