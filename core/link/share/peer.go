package share

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"serialdeck/core/port/network"
	"serialdeck/core/protocol/telnet"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"sync"
	"time"
)

const (
	// stallLimit is how long a peer may hold up one write before it is dropped.
	stallLimit = 5 * time.Second
	// handOverTime lets a program that closes and reconnects at once find its old connection gone.
	handOverTime = 50 * time.Millisecond
	// lastWords is how long a peer that has finished sending is served after the device's last byte.
	lastWords = 300 * time.Millisecond
)

var errTooSlow = coded.Errorf("too_slow_take", "it was too slow to take the data")

// peer is one connection.
type peer struct {
	*guest
	conn   *net.TCPConn
	cursor *journal.Cursor
	// server is nil on a raw share.
	server  *comPortServer
	sending sync.Mutex
	// ahead belongs to the goroutine that reads the connection.
	ahead *AheadConn
}

func newPeer(s *share, conn *net.TCPConn, client *session.Client, target session.Target) *peer {
	p := &peer{guest: newGuest(s, client, target), conn: conn, cursor: target.Journal.TextFrom(target.Journal.Position())}
	if s.Address.Scheme == port.RFC2217 {
		p.server = newComPortServer(p)
		p.onLease = p.server.applyAcknowledged
	}
	return p
}

// serve calls finished when the peer has sent its last byte.
func (p *peer) serve(ctx context.Context, finished func()) {
	ctx, unbind := notify.Either(ctx, p.target.Context())
	defer unbind()
	p.ctx, p.end = context.WithCancelCause(ctx)
	defer context.AfterFunc(p.ctx, func() { _ = p.conn.Close() })()
	p.port.NoteCoded("peer_joined", "Joined: %s", p.client.Name())

	var workers sync.WaitGroup
	if err := network.NoticeDeath(p.conn); err != nil {
		p.end(err)
	}
	if p.server != nil {
		p.server.greet()
		workers.Go(p.server.reportModem)
	}
	workers.Go(func() { p.stopForwarding(p.forward()) })
	err := p.receive()
	if p.lease != nil {
		p.lease.End()
	}
	finished()
	if errors.Is(err, io.EOF) {
		p.awaitLastWords()
	}
	p.end(err)
	workers.Wait()
	if cause := context.Cause(p.ctx); errors.Is(cause, io.EOF) || isHangUp(cause) {
		p.port.NoteCoded("peer_left", "Left: %s", p.client.Name())
	} else {
		p.port.Note("Dropped %s: %v", p.client.Name(), cause)
	}
}

// stopForwarding ends a peer that only watches. One that writes goes on until all that it has sent has been written.
func (p *peer) stopForwarding(cause error) {
	switch {
	case p.server == nil && isHangUp(cause):
	case p.server == nil && p.hasWritten.Load() && errors.Is(cause, errTooSlow):
		p.port.Note("%s gets no more of the device's output: %v", p.client.Name(), cause)
		_ = p.conn.CloseWrite() // The read meets any fault.
	default:
		p.end(cause)
	}
}

func isHangUp(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && !operation.Timeout()
}

// awaitLastWords lets `echo command | nc` get its reply. An RFC 2217 client never half-closes.
func (p *peer) awaitLastWords() {
	const longest = 5 * lastWords
	for limit := time.After(longest); p.server == nil && p.lease != nil; {
		select {
		case <-p.target.Journal.Grew.Next():
			continue
		case <-time.After(lastWords):
		case <-limit:
		case <-p.ctx.Done():
		}
		return
	}
}

// forward is a cursor on the journal, so a slow peer delays nobody.
func (p *peer) forward() error {
	for {
		run := p.cursor.Text(journal.Everything)
		if run.Lost > 0 {
			return errTooSlow
		}
		data := p.target.Reveal(p.client, run)
		if p.server != nil {
			data = telnet.Escape(data)
		}
		err := p.send(data)
		if len(data) == 0 {
			err = notify.Wait(p.ctx, p.cursor.More())
		}
		if err != nil {
			return err
		}
	}
}

func (p *peer) send(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	_ = p.conn.SetWriteDeadline(time.Now().Add(stallLimit)) // The write meets the same fault.
	_, err := p.conn.Write(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errTooSlow
	}
	return err
}

func (p *peer) receive() error {
	take := p.write
	if p.server != nil {
		take = p.server.feed
	}
	data, err := readOpening(p.conn)
	if p.server == nil && err == nil {
		var reading sync.WaitGroup
		defer reading.Wait()
		p.ahead = ReadAhead(halfCloser{p.conn}, &reading)
		defer func() { _ = p.ahead.Close() }() // It is only the reading half.
	}
	for buffer := make([]byte, 32<<10); ; {
		if len(data) > 0 {
			if err := take(data); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
		var n int
		n, err = p.read(buffer)
		data = buffer[:n]
	}
}

// halfCloser only stops reading at Close, so that the peer still gets the device's last words.
type halfCloser struct{ *net.TCPConn }

func (h halfCloser) Close() error { return h.SetReadDeadline(time.Now()) }

// read returns no bytes and no error when a control line that was held back is due.
func (p *peer) read(buffer []byte) (int, error) {
	if p.server == nil {
		return p.ahead.Read(buffer)
	}
	_ = p.conn.SetReadDeadline(p.server.pairDue) // The read meets the same fault.
	n, err := p.conn.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = p.server.finishPair()
	}
	return n, err
}
