package modbus

import (
	"bytes"
	"slices"
	"time"
)

const (
	// owedFor is how long a reply is reckoned with, unless a later one shows that it will never come.
	owedFor = time.Minute
	// mostOwed bounds what one slave can owe.
	mostOwed = 64
)

// debt is a request that has gone out.
type debt struct {
	Request
	transaction uint16
	sentAt      time.Time
	// answer is set once a reply has come that can belong to no other request.
	answer *Reply
	// wasRepeated is set once that reply has come a second time.
	wasRepeated bool
}

// fits reports whether a message can be the reply.
func (d *debt) fits(m Message) bool { return d.transaction == m.Transaction && d.Judge(m) == nil }

// ledger holds the requests that one slave may still answer, oldest first.
//
// A serial reply does not name its request. All that ties the two is its shape, and that a slave answers in order.
type ledger []*debt

func (l *ledger) add(d *debt) {
	l.expire(d.sentAt)
	*l = append((*l)[max(len(*l)-mostOwed+1, 0):], d)
}

func (l *ledger) expire(now time.Time) {
	*l = slices.DeleteFunc(*l, func(d *debt) bool { return now.Sub(d.sentAt) > owedFor })
}

// settle returns the requests that a reply can answer. The oldest of them, and all before it, are owed no longer.
func (l *ledger) settle(m Message) (candidates []*debt) {
	settled := 0
	for i, d := range *l {
		if !d.fits(m) {
			continue
		}
		if candidates == nil {
			settled = i + 1
		}
		candidates = append(candidates, d)
	}
	*l = slices.Delete(*l, 0, settled)
	return candidates
}

func (l ledger) has(r Request) bool {
	return slices.ContainsFunc(l, func(d *debt) bool { return d.SameAs(r) })
}

// confuses reports whether the values that answer a read could be taken for those of a request that is owed.
func (l ledger) confuses(read Request) bool {
	return slices.ContainsFunc(l, func(d *debt) bool {
		return d.Function == read.Function && d.replyData() == read.replyData()
	})
}

// SameAs reports whether two requests are the same on the wire.
func (r Request) SameAs(other Request) bool {
	samePlace := r.Slave == other.Slave && keyOf(r) == keyOf(other)
	return samePlace && slices.Equal(r.Values, other.Values) && bytes.Equal(r.Data, other.Data)
}

// SameAs reports whether two messages are the same on the wire.
func (m Message) SameAs(other Message) bool {
	return m.Slave == other.Slave && m.Function == other.Function && bytes.Equal(m.Data, other.Data)
}
