// Package share offers an open port to other programs, as raw TCP, as RFC 2217 or as a pty.
//
// Each connection is a peer. All peers get what the device sends. The first that writes or changes
// something has the port until it leaves, and the others only watch.
package share

import (
	"context"
	"fmt"
	"net"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
)

// MaxPeers bounds the connections to one share.
const MaxPeers = 8

// ErrPublic refuses an address that other machines could reach, unless Options.Public is set.
var ErrPublic = coded.Errorf("other_machines_could", "other machines could reach it, and it has no login or encryption")

// Options say how a port is offered.
type Options struct {
	Address port.Address
	// ReadOnly lets peers only watch.
	ReadOnly bool
	// Public allows an address other than loopback.
	Public bool
	// Serve, if set, speaks a protocol of its own to each connection, as a gateway does.
	Serve func(context.Context, net.Conn)
}

// share is one listening socket.
type share struct {
	Options
	hub   *session.Hub
	port  *session.Port
	peers atomic.Int32
}

// Start offers a port, as a job of the client's. It returns the address that is listened on.
// The share outlasts an unplug, and ends when the job is stopped or the port is forgotten.
func Start(ctx context.Context, c *session.Client, p *session.Port, o Options) (port.Address, error) {
	socket, err := Listen(ctx, o)
	if err != nil {
		return port.Address{}, coded.Errorf("cannot_share", "cannot share %s at %s: %w", p.Name(), o.Address, err)
	}
	o.Address.HostPort = socket.Addr().String()
	hub := c.Hub()
	s := &share{Options: o, hub: hub, port: p}
	forget, unmark := hub.Hosts.NoteListener(socket.Addr()), p.MarkShared()
	finish := func() {
		_ = socket.Close() // It may be closed already.
		forget()
		unmark()
	}
	_, err = c.StartJob(ctx, p, s.jobName(), func(ctx context.Context, _ *session.Client) error {
		defer finish()
		p.NoteCoded("shared", "Shared at %s", o.Address)
		if o.Serve != nil {
			Accept(ctx, socket, func(conn net.Conn) { o.Serve(ctx, conn) })
		} else {
			s.accept(ctx, socket)
		}
		p.NoteCoded("share_ended", "No longer shared at %s", o.Address)
		return nil
	})
	if err != nil {
		finish()
	}
	return o.Address, err
}

// jobName begins with the port number, which tells shares apart in a narrow list.
func (s *share) jobName() string {
	_, number, _ := net.SplitHostPort(s.Address.HostPort) // It comes from a socket.
	kind := "share"
	if s.Address.Scheme == port.Modbus {
		kind = "gateway"
	}
	if s.ReadOnly {
		return fmt.Sprintf("%s on %s (%s, read-only)", kind, number, s.Address)
	}
	return fmt.Sprintf("%s on %s (%s)", kind, number, s.Address)
}

func (s *share) accept(ctx context.Context, socket net.Listener) {
	var peers sync.WaitGroup
	defer peers.Wait()
	first := make(chan struct{})
	close(first)
	ahead := (<-chan struct{})(first)
	for conn := range connections(ctx, socket) {
		at, behind, pass := queue(ctx, ahead)
		ahead = behind
		peers.Go(pass)
		peers.Go(func() { s.admit(ctx, conn.(*net.TCPConn), at) })
	}
}

// place is a connection's place in the order of arrival.
// Programs that each connect, write and close are served in that order.
type place struct {
	// ahead is closed when all earlier connections have finished, or have had a moment to.
	ahead <-chan struct{}
	// finished is called when this one has sent its last byte.
	finished func()
}

// queue returns a place behind ahead, and what the next connection waits for. The caller runs pass.
func queue(ctx context.Context, ahead <-chan struct{}) (p place, behind <-chan struct{}, pass func()) {
	sending, finished := context.WithCancel(ctx)
	passed := make(chan struct{})
	return place{ahead, finished}, passed, func() {
		<-ahead
		_ = notify.Sleep(sending, handOverTime) // It ends early when the connection has finished.
		close(passed)
	}
}

// admit closes a connection that it cannot serve, and writes nothing to it: any words would pass for the device's.
func (s *share) admit(ctx context.Context, conn *net.TCPConn, at place) {
	defer func() { _ = conn.Close() }()
	defer at.finished()
	name, target := "peer "+conn.RemoteAddr().String(), s.port.Target()
	if target.Check() != nil {
		s.port.Note("Refused %s: the port is not open", name)
		return
	}
	p := newPeer(s, conn, s.hub.Peer(name), target)
	<-at.ahead // Earlier peers may have closed already. What the device says meanwhile waits in the journal.
	uncount := sync.OnceFunc(func() { s.peers.Add(-1) })
	defer uncount()
	if s.peers.Add(1) > MaxPeers {
		s.port.Note("Refused %s: %d peers are connected already", name, MaxPeers)
		return
	}
	p.serve(ctx, func() {
		uncount()
		at.finished()
	})
}
