package bridge

import (
	"cmp"
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"strings"
	"time"
)

const (
	// step is the most that one write holds, so that a backlog is noticed while it grows.
	step = 4096
	// behind is the delay that is worth a note.
	behind = time.Second
)

// direction passes on what one port receives.
type direction struct {
	from, to *session.Port
	// reader is the peer that writes to from, and writer the one that writes to to. Each has the name of its source.
	reader, writer *session.Client
	cursor         *journal.Cursor

	// lease is of the opening target. It is nil while to cannot be written to, and fault then says why.
	lease  *session.Lease
	target session.Target
	fault  error
	// dropped counts the bytes since the last that was passed on.
	dropped  int64
	isBehind bool
}

func newDirections(hub *session.Hub, a, b *session.Port) []*direction {
	asA, asB := hub.Peer(strings.TrimPrefix(a.Name(), "/dev/")), hub.Peer(strings.TrimPrefix(b.Name(), "/dev/"))
	return []*direction{
		{from: a, to: b, reader: asB, writer: asA, cursor: a.Journal.TextFrom(a.Journal.Position())},
		{from: b, to: a, reader: asA, writer: asB, cursor: b.Journal.TextFrom(b.Journal.Position())},
	}
}

func (d *direction) run(ctx context.Context) {
	defer d.release()
	for ctx.Err() == nil {
		changed, grew := d.to.Changed(), d.from.Journal.Grew.Next()
		d.followTarget(ctx)
		run := d.cursor.Text(step)
		if run.Lost > 0 {
			d.drop(run.Lost, coded.Errorf("too_slow", "it is too slow, and the scrollback is full"))
		}
		if len(run.Data) > 0 {
			d.pass(run)
			continue
		}
		d.noteCaughtUp()
		select {
		case <-grew:
		case <-changed:
		case <-ctx.Done():
		}
	}
	d.dropped += int64(d.from.Journal.Position() - d.cursor.Position())
	d.noteDropped()
}

// followTarget holds each opening of the port that is written to.
func (d *direction) followTarget(ctx context.Context) {
	target := d.to.Target()
	if d.lease != nil && (target != d.target || target.Check() != nil) {
		d.release()
		d.skipBacklog(d.target.Check())
	}
	if d.lease != nil {
		return
	}
	d.target = target
	d.lease, d.fault = d.writer.LeaseFor(ctx, target, "a bridge")
}

func (d *direction) release() {
	if d.lease != nil {
		d.lease.End()
		d.lease = nil
	}
}

// skipBacklog gives up what waits, which the other side would otherwise get long after it was meant.
func (d *direction) skipBacklog(cause error) {
	end := d.from.Journal.Position()
	d.drop(int64(end-d.cursor.Position()), cause)
	d.cursor = d.from.Journal.TextFrom(end)
}

func (d *direction) pass(run journal.Run) {
	if err := cmp.Or(d.fault, d.to.Status().CheckCanTransmit()); err != nil {
		d.drop(int64(len(run.Data)), err)
		return
	}
	d.noteIfBehind(run)
	data := d.from.Target().Reveal(d.reader, run)
	sent, err := d.lease.Write(data)
	if err != nil {
		d.drop(int64(len(data)-sent), err)
		d.skipBacklog(err)
		return
	}
	d.noteDropped()
}

func (d *direction) note(m *coded.Message) {
	d.from.NoteMessage(m)
	d.to.NoteMessage(m)
}

func (d *direction) drop(count int64, cause error) {
	if d.dropped == 0 && count > 0 {
		d.note(coded.New("bridge_drops", "What %s sends is not reaching %s: %v", d.from.Name(), d.to.Name(), cause))
	}
	d.dropped += count
}

func (d *direction) noteDropped() {
	if d.dropped > 0 {
		d.note(coded.New("bridge_dropped", "%d bytes from %s did not reach %s", d.dropped, d.from.Name(), d.to.Name()))
		d.dropped = 0
	}
}

func (d *direction) noteIfBehind(run journal.Run) {
	if _, _, arrived := d.from.Journal.TimedText(run.Start); !d.isBehind && time.Since(arrived) > behind {
		d.isBehind = true
		d.note(coded.New("bridge_behind", "%s is slower than %s, so bytes reach it late", d.to.Name(), d.from.Name()))
	}
}

func (d *direction) noteCaughtUp() {
	if d.isBehind && d.dropped == 0 {
		d.note(coded.New("bridge_caught_up", "%s has caught up", d.to.Name()))
	}
	d.isBehind = false
}
