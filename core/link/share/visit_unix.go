//go:build linux || darwin

package share

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"sync"
	"time"
)

// speedEvery is how often a program that writes nothing is looked at for a new speed.
const speedEvery = 50 * time.Millisecond

// ptyShare serves each program that opens the pty as a peer.
type ptyShare struct {
	*share
	*terminal
	client *session.Client
	buffer []byte
	// portSpeed is the port's own, as the pty was last given it.
	portSpeed int
}

// StartPty offers a port as a pty with a link to it, as a job of the client's. The share outlasts an unplug.
func StartPty(ctx context.Context, c *session.Client, p *session.Port, link string, readOnly bool) error {
	t, err := openTerminal(link)
	if err != nil {
		return fmt.Errorf("cannot share %s at %s: %w", p.Name(), link, err)
	}
	hub := c.Hub()
	s := &ptyShare{
		share: &share{Options: Options{ReadOnly: readOnly}, hub: hub, port: p}, terminal: t,
		client: hub.Peer("pty " + filepath.Base(link)), buffer: make([]byte, 32<<10),
	}
	s.followPortSpeed()
	unmarkPty, unmarkPort := hub.MarkOffered(t.device), p.MarkShared()
	finish := func() {
		t.close()
		unmarkPty()
		unmarkPort()
	}
	_, err = c.StartJob(ctx, p, "pty at "+link, func(ctx context.Context, _ *session.Client) error {
		defer finish()
		p.NoteCoded("shared", "Shared at %s", link)
		s.serve(ctx)
		p.Note("No longer shared at %s", link)
		return nil
	})
	if err != nil {
		finish()
	}
	return err
}

// followPortSpeed gives the pty the port's speed, so that a program that sets none changes nothing.
func (s *ptyShare) followPortSpeed() {
	if baud := s.port.Status().Applied.BaudRate; baud != s.portSpeed && s.port.Target().Leased() == "" &&
		s.setSpeed(baud) == nil {
		s.portSpeed = baud
	}
}

func (s *ptyShare) serve(ctx context.Context) {
	uses, awaitWatch := port.WatchUse(ctx, s.device)
	defer awaitWatch()
	for ctx.Err() == nil {
		changed, position := s.port.Changed(), s.port.Journal.Position()
		if n, isUsed := s.probe(s.buffer); isUsed {
			s.visit(ctx, s.buffer[:n], position)
			s.discardUnread()
			continue
		}
		s.followPortSpeed()
		select {
		case <-uses:
		case <-changed:
		case <-time.After(lookEvery):
		case <-ctx.Done():
		}
	}
}

// visit lasts until the last program has closed the pty.
func (s *ptyShare) visit(ctx context.Context, data []byte, from journal.Position) {
	ctx, leave := context.WithCancel(ctx)
	var forwarding sync.WaitGroup
	s.port.NoteCoded("peer_joined", "Joined: %s", s.client.Name())
	forwarding.Go(func() { s.forward(ctx, s.port.Journal.TextFrom(from)) })
	v := &visit{ptyShare: s, knownSpeed: s.portSpeed}
	for ctx.Err() == nil {
		v.take(ctx, data)
		_ = s.master.SetReadDeadline(time.Now().Add(speedEvery)) // The read meets the same fault.
		n, err := s.master.Read(s.buffer)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		data = s.buffer[:n]
	}
	leave()
	forwarding.Wait()
	v.release()
	s.port.NoteCoded("peer_left", "Left: %s", s.client.Name())
}

// forward is a cursor on the journal. A program that does not read misses output, and delays nobody.
func (s *ptyShare) forward(ctx context.Context, cursor *journal.Cursor) {
	for isMissing := false; ctx.Err() == nil; {
		grew, run := s.port.Journal.Grew.Next(), cursor.Text(journal.Everything)
		if len(run.Data) == 0 {
			_ = notify.Wait(ctx, grew) // The loop's condition notices a cancel.
			continue
		}
		isWhole := s.hand(ctx, s.port.Target().Reveal(s.client, run))
		if !isWhole {
			cursor = s.port.Journal.TextFrom(s.port.Journal.Position())
		}
		if (!isWhole || run.Lost > 0) && !isMissing && ctx.Err() == nil {
			s.port.NoteCoded("pty_misses", "%s does not read, and misses some of the device's output", s.client.Name())
		}
		isMissing = !isWhole
	}
}

// hand reports whether the program has taken all of the data, with no pause as long as stallLimit.
func (s *ptyShare) hand(ctx context.Context, data []byte) bool {
	for movedAt := time.Now(); len(data) > 0 && ctx.Err() == nil && time.Since(movedAt) < stallLimit; {
		_ = s.master.SetWriteDeadline(time.Now().Add(speedEvery)) // The write meets the same fault.
		n, err := s.master.Write(data)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return false
		}
		if n > 0 {
			data, movedAt = data[n:], time.Now()
		}
	}
	return len(data) == 0
}

// visit is what a program has asked of the port.
type visit struct {
	*ptyShare
	// holder is for the port's present opening.
	holder *guest
	// knownSpeed is the pty's, as last seen. askedSpeed is the program's, or 0 if it has set none.
	knownSpeed, askedSpeed int
}

// take applies the program's speed, and then writes its bytes.
func (v *visit) take(ctx context.Context, data []byte) {
	if target := v.port.Target(); v.holder == nil || v.holder.target != target {
		v.release()
		v.holder = newGuest(v.share, v.client, target)
		v.holder.ctx, v.holder.end = context.WithCancelCause(ctx)
	}
	if baud := v.speed(); baud != v.knownSpeed && baud > 0 {
		v.knownSpeed, v.askedSpeed = baud, baud
	}
	g := v.holder
	err := cmp.Or(g.target.Check(), context.Cause(g.ctx))
	if err == nil {
		err = v.applySpeed()
	}
	if err == nil && len(data) > 0 {
		err = g.write(data)
	}
	if err != nil && g.lease != nil && g.lease.Context().Err() != nil { // The engineer has stopped it.
		g.end(err)
		g.lease.End()
		g.lease = nil
	}
	if err != nil && len(data) > 0 {
		g.noteOnce("Ignoring what %s sends: %v", v.client.Name(), err)
	}
}

func (v *visit) applySpeed() error {
	g := v.holder
	if v.askedSpeed == 0 || v.askedSpeed == g.target.Status().Applied.BaudRate || g.target.Limits().DataOnly != "" {
		return nil
	}
	lease, err := g.takePort()
	if lease == nil {
		return err
	}
	if err := lease.Configure(uart.Settings{BaudRate: v.askedSpeed}); err != nil {
		g.end(fmt.Errorf("the port cannot take its speed: %w", err)) // No byte may leave at another.
		return context.Cause(g.ctx)
	}
	return nil
}

func (v *visit) release() {
	if v.holder == nil {
		return
	}
	if v.holder.lease != nil {
		v.holder.lease.End()
	}
	v.holder.end(nil)
}
