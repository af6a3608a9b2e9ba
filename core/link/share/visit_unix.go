//go:build linux || darwin

package share

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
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
	// portLine is the port's own, as the pty was last given it.
	portLine uart.Settings
}

// StartPty offers a port as a pty with a link to it, as a job of the client's. The share outlasts an unplug.
func StartPty(ctx context.Context, c *session.Client, p *session.Port, link string, readOnly bool) error {
	t, err := openTerminal(link)
	if err != nil {
		return coded.Errorf("cannot_share", "cannot share %s at %s: %w", p.Name(), link, err)
	}
	hub := c.Hub()
	s := &ptyShare{
		share: &share{Options: Options{ReadOnly: readOnly}, hub: hub, port: p}, terminal: t,
		client: hub.Peer("pty " + filepath.Base(link)), buffer: make([]byte, 32<<10),
	}
	s.followPortLine()
	unmarkPty, unmarkPort := hub.MarkOffered(t.device), p.MarkShared()
	finish := func() {
		t.close()
		unmarkPty()
		unmarkPort()
	}
	_, err = c.StartJob(ctx, p, "pty "+filepath.Base(link), func(ctx context.Context, _ *session.Client) error {
		defer finish()
		p.NoteCoded("shared", "Shared at %s", link)
		s.serve(ctx)
		p.NoteCoded("share_ended", "No longer shared at %s", link)
		return nil
	})
	if err != nil {
		finish()
	}
	return err
}

// carried is the part of a port's settings that a pty has too.
func carried(line uart.Settings) uart.Settings {
	return uart.Settings{BaudRate: line.BaudRate, StopBits: line.StopBits}
}

// followPortLine gives the pty the port's settings, so that a program that sets none changes nothing.
func (s *ptyShare) followPortLine() {
	line := carried(s.port.Status().Applied)
	if line != s.portLine && s.port.Target().Leased() == "" && s.setLine(line) == nil {
		s.portLine = line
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
		s.followPortLine()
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
	v := &visit{ptyShare: s, known: s.portLine}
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

// burstGap is the pause after which a program is taken to begin something new.
const burstGap = 250 * time.Millisecond

// visit is what a program has asked of the port.
type visit struct {
	*ptyShare
	// holder is for the port's present opening.
	holder *guest
	// known is the pty's line, as last seen. asked is the program's, or zero if it has set none.
	known, asked uart.Settings
	// droppedAt is when its bytes were last dropped.
	droppedAt time.Time
}

// take applies the program's speed, and then writes its bytes.
func (v *visit) take(ctx context.Context, data []byte) {
	if target := v.port.Target(); v.holder == nil || v.holder.target != target {
		v.release()
		v.holder = newGuest(v.share, v.client, target)
		v.holder.ctx, v.holder.end = context.WithCancelCause(ctx)
	}
	if line := v.line(); line != v.known && line.BaudRate > 0 {
		v.known, v.asked = line, line
	}
	if len(data) > 0 && time.Since(v.droppedAt) < burstGap { // No byte follows a gap in what was sent as one.
		v.droppedAt = time.Now()
		return
	}
	g := v.holder
	err := cmp.Or(g.target.Check(), context.Cause(g.ctx))
	if err == nil {
		err = v.applyLine()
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
		v.droppedAt = time.Now()
		g.noteOnce(coded.New("peer_ignored", "Ignoring what %s sends: %v", v.client.Name(), err))
	}
}

func (v *visit) applyLine() error {
	g := v.holder
	if v.asked.BaudRate == 0 || v.asked == carried(g.target.Status().Applied) || g.target.Limits().DataOnly != "" {
		return nil
	}
	lease, err := g.takePort()
	if lease == nil {
		return err
	}
	if err := lease.Configure(v.asked); err != nil {
		g.end(coded.Errorf("port_cannot_take", "the port cannot take its speed: %w", err)) // No byte may leave at another.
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
