package share

import (
	"bytes"
	"context"
	"net"
	"serialdeck/core/base/notify"
	"sync"
	"time"
)

// aheadChunks of aheadChunk bytes each bound what is read before it is asked for.
const aheadChunks, aheadChunk = 256, 32 << 10

// AheadConn reads a connection without waiting to be asked. So it is known at once when the other end has left, and
// what that has sent is safe from the reset that follows if it leaves with our bytes unread.
type AheadConn struct {
	net.Conn
	chunks chan []byte
	unread []byte
	closed chan struct{}
	close  func() error
	// ended is closed when there is no more. err then says why, and lastAt when the last bytes came.
	ended  chan struct{}
	err    error
	lastAt time.Time
}

// ReadAhead starts a goroutine of workers, which ends when the result is closed.
func ReadAhead(conn net.Conn, workers *sync.WaitGroup) *AheadConn {
	a := &AheadConn{
		Conn: conn, chunks: make(chan []byte, aheadChunks), closed: make(chan struct{}), ended: make(chan struct{}),
	}
	a.close = sync.OnceValue(func() error {
		close(a.closed)
		return conn.Close()
	})
	workers.Go(a.fill)
	return a
}

func (a *AheadConn) fill() {
	defer close(a.chunks)
	defer close(a.ended)
	for buffer := make([]byte, aheadChunk); a.err == nil; {
		var n int
		n, a.err = a.Conn.Read(buffer)
		if n == 0 {
			continue
		}
		a.lastAt = time.Now()
		select {
		case a.chunks <- bytes.Clone(buffer[:n]):
		case <-a.closed:
			a.err = net.ErrClosed
		}
	}
}

func (a *AheadConn) Read(b []byte) (int, error) {
	if len(a.unread) == 0 {
		chunk, open := <-a.chunks
		if !open {
			return 0, a.err
		}
		a.unread = chunk
	}
	n := copy(b, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

func (a *AheadConn) Close() error { return a.close() }

// AwaitEnd returns when the other end has sent its last byte, and says when that came.
func (a *AheadConn) AwaitEnd(ctx context.Context) (lastAt time.Time, err error) {
	if err := notify.Wait(ctx, a.ended); err != nil {
		return time.Time{}, err
	}
	return a.lastAt, nil
}
