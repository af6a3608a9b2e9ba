//go:build !wayland

package fynefix

// #cgo LDFLAGS: -lX11
// #include <X11/Xlib.h>
import "C"

import (
	"context"
	"os"
	"serialdeck/core/base/notify"
	"sync"
	"time"
	"unsafe"

	"github.com/go-gl/glfw/v3.3/glfw"
	"golang.org/x/sys/unix"
)

const (
	// settleTime is how long after any activity the thread is left to Fyne, which paints 60 times a second.
	settleTime = 20 * time.Millisecond
	// Work that Fyne queues for itself, such as the end of a click, cannot wake us.
	// So a doze is short until alertTime after the last input.
	shortDoze, longDoze, alertTime = settleTime, 500 * time.Millisecond, time.Second
)

// dozer holds the Fyne thread until there is input or work. Left alone, Fyne polls 60 times a second for ever, and
// a key waits for the next poll. It waits in Go, since the runtime keeps waking up to watch a call that waits in C.
type dozer struct {
	// display is our own descriptor of the connection to the X server. It is only waited on, and never read.
	display *os.File
	inputAt time.Time

	mu     sync.Mutex
	workAt time.Time
}

// startDozing returns an onFyneThread that also wakes the thread. The dozing ends with ctx.
func startDozing(ctx context.Context, workers *sync.WaitGroup) (dispatch func(func())) {
	fd, err := unix.FcntlInt(uintptr(C.XConnectionNumber(xDisplay())), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return onFyneThread
	}
	d := &dozer{display: os.NewFile(uintptr(fd), "display"), inputAt: time.Now()}
	workers.Go(func() {
		defer func() { _ = d.display.Close() }()
		for rest := alertTime; notify.Sleep(ctx, rest) == nil; {
			next := make(chan time.Duration, 1)
			onFyneThread(func() { next <- d.doze() })
			select {
			case rest = <-next:
			case <-ctx.Done():
			}
		}
	})
	return d.dispatch
}

func xDisplay() *C.Display { return (*C.Display)(unsafe.Pointer(glfw.GetX11Display())) }

func (d *dozer) dispatch(work func()) {
	onFyneThread(func() {
		work()
		d.wake() // What it has changed is still to be painted.
	})
	d.wake()
}

func (d *dozer) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.workAt = time.Now()
	_ = d.display.SetReadDeadline(d.workAt) // It fails only after the end.
}

// doze returns how long to leave the thread to Fyne afterwards.
func (d *dozer) doze() (rest time.Duration) {
	if d.setAlarm() != nil {
		return longDoze
	}
	if d.unsettled() <= 0 && d.awaitInput() {
		d.inputAt = time.Now()
		glfw.PollEvents()
		return settleTime
	}
	return d.unsettled()
}

// unsettled is how much longer recent work may be unpainted.
func (d *dozer) unsettled() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return settleTime - time.Since(d.workAt)
}

func (d *dozer) setAlarm() error {
	length := longDoze
	if time.Since(d.inputAt) < alertTime {
		length = shortDoze
	}
	return d.display.SetReadDeadline(time.Now().Add(length))
}

// awaitInput reports whether the X server has sent an event before the alarm.
func (d *dozer) awaitInput() bool {
	connection, err := d.display.SyscallConn()
	return err == nil && connection.Read(func(uintptr) bool { return C.XPending(xDisplay()) > 0 }) == nil
}
