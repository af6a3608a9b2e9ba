package demo

import (
	"context"
	"io"
	"os"
	"serialdeck/core/base/notify"
	"sync"
)

// cableBuffer is how much each direction holds before a writer waits, like a driver's buffer.
const cableBuffer = 4096

// pipe is one direction of a cable.
type pipe struct {
	mu      sync.Mutex
	data    []byte
	changed notify.Signal
}

// End is one end of a Cable.
type End struct {
	in, out *pipe
	cable   context.Context
	// Cut ends the cable as an unplug does: both ends read io.EOF.
	Cut    context.CancelFunc
	mu     sync.Mutex
	closed bool
}

// Cable returns the two ends of a buffered, two-way byte stream.
func Cable() (a, b *End) {
	cable, cut := context.WithCancel(context.Background())
	there, back := &pipe{}, &pipe{}
	return &End{in: back, out: there, cable: cable, Cut: cut}, &End{in: there, out: back, cable: cable, Cut: cut}
}

// Context ends when the cable is cut or closed.
func (e *End) Context() context.Context { return e.cable }

// Receive returns what has arrived, waiting for at least one byte.
func (e *End) Receive(ctx context.Context) ([]byte, error) {
	buffer := make([]byte, cableBuffer)
	n, err := e.read(ctx, buffer)
	return buffer[:n], err
}

func (e *End) Read(p []byte) (int, error) { return e.read(context.Background(), p) }

func (e *End) read(ctx context.Context, p []byte) (int, error) {
	for {
		changed, cut := e.in.changed.Next(), e.cable.Err() != nil
		e.in.mu.Lock()
		n := copy(p, e.in.data)
		e.in.data = e.in.data[n:]
		e.in.mu.Unlock()
		if n > 0 {
			e.in.changed.Raise()
			return n, nil
		}
		if cut {
			return 0, e.ended()
		}
		if err := e.wait(ctx, changed); err != nil {
			return 0, err
		}
	}
}

func (e *End) Write(p []byte) (int, error) { return e.Send(context.Background(), p) }

// Send writes p, waiting for room.
func (e *End) Send(ctx context.Context, p []byte) (sent int, err error) {
	for err == nil {
		if e.cable.Err() != nil {
			return sent, e.ended()
		}
		changed := e.out.changed.Next()
		e.out.mu.Lock()
		n := min(len(p)-sent, cableBuffer-len(e.out.data))
		e.out.data = append(e.out.data, p[sent:sent+n]...)
		e.out.mu.Unlock()
		if n > 0 {
			e.out.changed.Raise()
		}
		sent += n
		if sent == len(p) {
			break
		}
		err = e.wait(ctx, changed)
	}
	return sent, err
}

func (e *End) wait(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-changed:
	case <-e.cable.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func (e *End) ended() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return os.ErrClosed
	}
	return io.EOF
}

// Close ends the cable from this side.
func (e *End) Close() error {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.Cut()
	return nil
}
