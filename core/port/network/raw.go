package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
)

// rawPort is a connection that carries data and nothing else.
type rawPort struct {
	conn net.Conn
	// opened is what the user takes the far line to be. It only serves to work out times.
	opened uart.Settings
	// kind names the connection in a refusal.
	kind string
}

func (p *rawPort) Read(b []byte) (int, error) {
	n, err := p.conn.Read(b)
	return n, markGone(err)
}

func (p *rawPort) Write(ctx context.Context, b []byte) (int, error) {
	n, err := port.WriteUntilDone(ctx, p.conn, b)
	if err != nil && ctx.Err() != nil {
		return n, context.Cause(ctx)
	}
	return n, markGone(err)
}

func markGone(err error) error {
	switch operation, isOperation := errors.AsType[*net.OpError](err); {
	case err == nil:
		return nil
	case errors.Is(err, net.ErrClosed):
		return os.ErrClosed
	case errors.Is(err, io.EOF):
		return coded.Errorf("network_server_closed_connection", "%w: the server closed the connection", port.ErrGone)
	case isOperation:
		err = operation.Err
	}
	return fmt.Errorf("%w: %w", port.ErrGone, err)
}

// Unsent is always 0: what the network has taken cannot be taken back.
func (p *rawPort) Unsent() (int, error) { return 0, nil }

func (p *rawPort) DiscardUnsent() error { return nil }

func (p *rawPort) Configure(s uart.Settings) error {
	if s == p.opened {
		return nil
	}
	return coded.Errorf("nothing_changed_set",
		"nothing was changed: %s %w; set them on the server, or use RFC 2217", p.kind, port.ErrNoSettings)
}

func (p *rawPort) SetLines(uart.Lines) error { return port.ErrNoModemLines }

func (p *rawPort) SetBreak(bool) error { return fmt.Errorf("%s %w", p.kind, port.ErrNoBreak) }

func (p *rawPort) Modem() (uart.Modem, error) { return uart.Modem{}, port.ErrNoModemLines }

// Limits implements port.Limited.
func (p *rawPort) Limits() port.Limits {
	return port.Limits{
		DataOnly: p.kind,
		Note:     "This is " + p.kind + ": the server's own speed and format apply, and there is no DTR, RTS or break.",
	}
}

func (p *rawPort) Close() error { return p.conn.Close() }
