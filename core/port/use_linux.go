package port

import (
	"context"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// WatchUse signals whenever a program opens or closes a device, until ctx ends. await waits for the end of the watch.
// Where the system cannot tell, there is no signal.
func WatchUse(ctx context.Context, name string) (uses <-chan struct{}, await func()) {
	var watching sync.WaitGroup
	signals := make(chan struct{}, 1)
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return signals, watching.Wait
	}
	events := os.NewFile(uintptr(fd), "inotify")
	_, _ = unix.InotifyAddWatch(fd, name, unix.IN_OPEN|unix.IN_CLOSE) // A network port has nothing to watch.
	context.AfterFunc(ctx, func() { _ = events.Close() })
	watching.Go(func() {
		for buffer := make([]byte, 4096); ; {
			if _, err := events.Read(buffer); err != nil {
				return
			}
			select {
			case signals <- struct{}{}:
			default:
			}
		}
	})
	return signals, watching.Wait
}
