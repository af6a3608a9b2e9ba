package modbus

import (
	"slices"
	"time"
)

// Bus is what the master remembers of one line. The zero value is ready. It is used only by whoever has the line.
type Bus struct {
	Echo   Echo
	slaves [LastAnySlave + 1]record
	// transaction is the id of the last request in TCP framing.
	transaction uint16
	// stray is the end of what was overheard, which may be the start of a frame.
	stray []byte
}

// Reopened forgets what may differ behind a new opening of the port. What slaves owe, they still do.
func (b *Bus) Reopened() {
	b.Echo.Forget()
	for id := range b.slaves {
		b.slaves[id] = record{owed: b.slaves[id].owed, pace: b.slaves[id].pace}
	}
}

// Patience is the time-out that a slave gets: the configured one, or more if it has proved slow.
func (b *Bus) Patience(slave int, o Options) time.Duration {
	return b.slaves[slave].patience(o.Timeout)
}

// hear settles a reply that took so long on the wire, and returns the requests that it can answer.
func (b *Bus) hear(reply Reply, onWire time.Duration) (candidates []*debt) {
	slave := &b.slaves[reply.Message.Slave]
	candidates = slave.owed.settle(reply.Message)
	switch len(candidates) {
	case 0:
		slave.answeredAgain(reply.Message, reply.At)
		return nil
	case 1:
		slave.answered(candidates[0], reply, reply.At.Sub(candidates[0].sentAt)-onWire)
	default: // It has taken at least as long as from the newest of them.
		slave.pace = max(slave.pace, reply.At.Sub(candidates[len(candidates)-1].sentAt)-onWire)
	}
	slave.heardAt = reply.At
	return candidates
}

// Overhear takes bytes that passed on the line outside the master's own exchanges: late replies, and other
// senders' requests.
func (b *Bus) Overhear(o Options, data []byte, at time.Time) {
	if len(data) == 0 {
		return
	}
	b.stray = append(b.stray, data...)
	for start := 0; start < len(b.stray); start++ {
		if n := b.overhearFrame(o.Framing, b.stray[start:], at); n > 0 {
			b.stray, start = b.stray[start+n:], -1
		}
	}
	b.stray = b.stray[max(len(b.stray)-longestFrame, 0):]
}

// overhearFrame returns the length of the frame that data starts with, or 0.
func (b *Bus) overhearFrame(f Framing, data []byte, at time.Time) int {
	for _, n := range (&Splitter{Framing: f}).Lengths(data) {
		if n == 0 || n > len(data) || f == RTU && !Intact(data[:n]) {
			continue
		}
		m, whole := f.Decode(data[:n])
		if !whole {
			continue
		}
		slave := &b.slaves[m.Slave]
		request, malformed := ParseRequest(m)
		isOwed := slices.ContainsFunc(slave.owed, func(d *debt) bool { return d.fits(m) })
		isReply := malformed != 0 || isOwed && !request.mayBeOwnReply()
		// A single write and its acknowledgement look alike. Taken for a request, it only costs a check.
		if isReply || isOwed && b.Echo.Known() && !b.Echo.Present() {
			b.hear(Reply{Frame: data[:n:n], Message: m, At: at}, 0)
		} else if f != TCP && m.Slave != 0 {
			slave.owed.add(&debt{Request: request, sentAt: at})
		}
		return n
	}
	return 0
}
