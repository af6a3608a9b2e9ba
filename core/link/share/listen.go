package share

import (
	"context"
	"iter"
	"net"
	"serialdeck/core/base/notify"
	"sync"
	"sync/atomic"
	"time"
)

// MaxClients bounds the connections to one gateway or simulator.
const MaxClients = 32

// Listen opens the socket for an address, unless that is public and the options do not allow it.
func Listen(ctx context.Context, o Options) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", o.Address.HostPort)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() && !o.Public {
		return nil, ErrPublic
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", resolved.String())
}

// connections yields each new connection, until ctx ends. It then closes the socket.
func connections(ctx context.Context, socket net.Listener) iter.Seq[net.Conn] {
	const afterFault = 100 * time.Millisecond
	return func(yield func(net.Conn) bool) {
		defer func() { _ = socket.Close() }()
		defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
		for ctx.Err() == nil {
			conn, err := socket.Accept()
			if err != nil { // The process may be out of descriptors for a moment.
				_ = notify.Sleep(ctx, afterFault)
			} else if !yield(conn) {
				return
			}
		}
	}
}

// Accept serves each connection on a goroutine of its own, and closes those beyond MaxClients.
// It returns when all have ended.
func Accept(ctx context.Context, socket net.Listener, serve func(net.Conn)) {
	var clients sync.WaitGroup
	var count atomic.Int32
	defer clients.Wait()
	for conn := range connections(ctx, socket) {
		clients.Go(func() {
			defer func() { _ = conn.Close() }()
			defer count.Add(-1)
			if count.Add(1) <= MaxClients {
				serve(conn)
			}
		})
	}
}
