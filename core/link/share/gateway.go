package share

import (
	"context"
	"errors"
	"net"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/modbus/slave"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
	"time"
)

// MaxClients bounds the connections to one gateway or simulator.
const MaxClients = 32

// Accept serves each connection on a goroutine of its own, and closes those beyond MaxClients. It returns when all have ended.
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

func (s *share) serveGateway(ctx context.Context, conn net.Conn) {
	client := s.hub.Peer("peer " + conn.RemoteAddr().String())
	var reading sync.WaitGroup
	defer reading.Wait()
	requests := readAhead(conn, &reading)
	present, leave := context.WithCancel(ctx)
	defer leave()
	reading.Go(func() {
		// A client that sends a request and half-closes at once still gets its answer, unless that has to wait.
		const halfClose = 100 * time.Millisecond
		if notify.Wait(present, requests.ended) == nil {
			_ = notify.Sleep(present, time.Until(requests.lastAt.Add(halfClose)))
		}
		leave()
	})
	err := slave.ServeTCP(ctx, requests, func(_ context.Context, asked modbus.Message) slave.Response {
		return s.forward(present, client, asked)
	})
	if errors.Is(err, slave.ErrNotModbus) {
		s.port.Note("Dropped %s: %v", client.Name(), err)
	}
}

// forward carries one request to the bus, once. It answers only with what the slave said, or with an exception.
func (s *share) forward(ctx context.Context, client *session.Client, asked modbus.Message) slave.Response {
	refuse := func(code byte) slave.Response { return slave.Response{Message: asked.Refusal(code)} }
	request, malformed := modbus.ParseRequest(asked)
	if malformed != 0 {
		return refuse(malformed)
	}
	if s.ReadOnly && request.Writes() {
		s.port.Note("Refused %s (%s): the gateway is read-only", request, client.Name())
		return refuse(modbus.IllegalFunction)
	}
	request.Broadcast = request.Slave == 0 && request.Writes() && poll.BusOptions(s.port).Framing != modbus.TCP
	request.Exact = true
	reply, err := s.Modbus.Do(ctx, client, s.port.Target(), request)
	switch limit, isLimited := errors.AsType[regmap.LimitError](err); {
	case isLimited:
		s.port.Note("Refused %s (%s): %v", request, client.Name(), err)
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
