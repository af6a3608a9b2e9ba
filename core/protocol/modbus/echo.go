package modbus

import "sync/atomic"

// Echo is what is known of whether a line sends back what is sent on it, as many RS-485 adapters do.
// The echo of a single write is identical to its acknowledgement. The zero value knows nothing.
type Echo struct{ state atomic.Int32 }

const (
	echoUnknown = iota
	echoPresent
	echoAbsent
)

// Known reports whether the line has shown what it does.
func (e *Echo) Known() bool { return e.state.Load() != echoUnknown }

// Present reports whether the line has been seen to echo.
func (e *Echo) Present() bool { return e.state.Load() == echoPresent }

// Seen records that a frame came back which can only be an echo.
func (e *Echo) Seen() { e.state.Store(echoPresent) }

// Missed records that nothing came back for a frame. That puts an echo that was seen before in doubt.
func (e *Echo) Missed() {
	if !e.state.CompareAndSwap(echoPresent, echoUnknown) {
		e.state.Store(echoAbsent)
	}
}

// Forget is for a new opening of the port, which may have another adapter behind it.
func (e *Echo) Forget() { e.state.Store(echoUnknown) }
