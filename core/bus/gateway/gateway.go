// Package gateway lets Modbus TCP clients reach the slaves on a port. Each request takes a turn of its own.
//
// Invariant: a client gets only what the slave said to its request, or an exception. No request is sent twice.
package gateway

import (
	"context"
	"errors"
	"net"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"serialdeck/core/session"
	"sync"
	"time"
)

type gateway struct {
	hub        *session.Hub
	master     *poll.Service
	port       *session.Port
	isReadOnly bool
}

// Start is share.Start for a modbus:// address.
func Start(
	ctx context.Context, master *poll.Service, c *session.Client, p *session.Port, o share.Options,
) (port.Address, error) {
	o.Serve = gateway{hub: c.Hub(), master: master, port: p, isReadOnly: o.ReadOnly}.serve
	return share.Start(ctx, c, p, o)
}

func (g gateway) serve(ctx context.Context, conn net.Conn) {
	client := g.hub.Peer("peer " + conn.RemoteAddr().String())
	var reading sync.WaitGroup
	defer reading.Wait()
	requests := share.ReadAhead(conn, &reading)
	present, leave := context.WithCancel(ctx)
	defer leave()
	reading.Go(func() {
		// A client that sends a request and half-closes at once still gets its answer, unless that has to wait.
		const halfClose = 100 * time.Millisecond
		if lastAt, err := requests.AwaitEnd(present); err == nil {
			_ = notify.Sleep(present, time.Until(lastAt.Add(halfClose)))
		}
		leave()
	})
	err := slave.ServeTCP(ctx, requests, func(_ context.Context, asked modbus.Message) slave.Response {
		return g.forward(present, client, asked)
	})
	if errors.Is(err, slave.ErrNotModbus) {
		g.port.Note("Dropped %s: %v", client.Name(), err)
	}
}

// forward carries one request to the bus, once. It answers only with what the slave said, or with an exception.
func (g gateway) forward(ctx context.Context, client *session.Client, asked modbus.Message) slave.Response {
	refuse := func(code byte) slave.Response { return slave.Response{Message: asked.Refusal(code)} }
	request, malformed := modbus.ParseRequest(asked)
	if malformed != 0 {
		return refuse(malformed)
	}
	if g.isReadOnly && request.Writes() {
		g.port.Note("Refused %s (%s): the gateway is read-only", request, client.Name())
		return refuse(modbus.IllegalFunction)
	}
	request.Broadcast = request.Slave == 0 && request.Writes() && poll.BusOptions(g.port).Framing != modbus.TCP
	request.Exact = true
	reply, err := g.master.Do(ctx, client, g.port.Target(), request)
	switch limit, isLimited := errors.AsType[regmap.LimitError](err); {
	case isLimited:
		g.port.Note("Refused %s (%s): %v", request, client.Name(), err)
		return refuse(limit.Code)
	case reply.Frame != nil:
		return slave.Response{Message: reply.Message}
	case err == nil: // Nothing acknowledges a broadcast.
		return slave.Response{Silent: true}
	case modbus.Unanswered(err):
		return refuse(modbus.NoGatewayReply)
	}
	return refuse(modbus.NoGatewayPath)
}
