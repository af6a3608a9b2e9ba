package network

import (
	"context"
	"errors"
	"net"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"sync"
)

// modbusPort is a connection to a Modbus TCP server. Many close one that is idle, so the next request dials again.
type modbusPort struct {
	rawPort
	dial func(context.Context) (net.Conn, error)

	// lifetime ends at Close, or with the reason why the server cannot be reached any more.
	lifetime context.Context
	end      context.CancelCauseFunc
	dialled  notify.Signal

	mu sync.Mutex
	// current is nil while the server has hung up.
	current net.Conn
}

func newModbusPort(raw rawPort, dial func(context.Context) (net.Conn, error)) *modbusPort {
	p := &modbusPort{rawPort: raw, dial: dial, current: raw.conn}
	p.lifetime, p.end = context.WithCancelCause(context.Background())
	return p
}

func (p *modbusPort) connection() net.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

func (p *modbusPort) Read(b []byte) (int, error) {
	for p.lifetime.Err() == nil {
		dialled := p.dialled.Next()
		conn := p.connection()
		if conn == nil {
			_ = notify.Wait(p.lifetime, dialled) // The loop's condition notices the end.
			continue
		}
		n, err := conn.Read(b)
		if err == nil {
			return n, nil
		}
		if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Timeout() { // The host has gone silent.
			return n, markGone(err)
		}
		p.hangUp(conn)
	}
	return 0, context.Cause(p.lifetime)
}

func (p *modbusPort) hangUp(conn net.Conn) {
	_ = conn.Close() // It is of no more use either way.
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == conn {
		p.current = nil
	}
}

// Write dials before it sends, and never afterwards, so no request goes out twice.
func (p *modbusPort) Write(ctx context.Context, b []byte) (int, error) {
	conn := p.connection()
	if conn == nil {
		var err error
		conn, err = p.dialAgain()
		if err != nil {
			return 0, err
		}
	}
	return (&rawPort{conn: conn}).Write(ctx, b)
}

func (p *modbusPort) dialAgain() (net.Conn, error) {
	conn, err := p.dial(p.lifetime)
	if err != nil {
		p.end(coded.Errorf("server_closed_connection",
			"%w: the server closed the connection, and then %w", port.ErrGone, err))
		return nil, context.Cause(p.lifetime)
	}
	defer p.dialled.Raise()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lifetime.Err() != nil {
		return nil, errors.Join(context.Cause(p.lifetime), conn.Close())
	}
	p.current = conn
	return conn, nil
}

// Limits implements port.Limited.
func (p *modbusPort) Limits() port.Limits {
	return port.Limits{DataOnly: p.kind, Note: "This is Modbus TCP: it has no speed, format, DTR, RTS or break."}
}

func (p *modbusPort) Close() error {
	p.end(os.ErrClosed)
	if conn := p.connection(); conn != nil {
		p.hangUp(conn)
	}
	return nil
}
