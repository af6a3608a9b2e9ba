package capture

import (
	"bytes"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

const (
	// replyWait is how long a request waits for its reply, in the capture's time. mostWaiting bounds what waits behind it.
	replyWait   = 30 * time.Second
	mostWaiting = 4096
	// leastTimeout is how long any master waits for a reply before it gives up.
	leastTimeout = 100 * time.Millisecond
)

// exchange is a request with its reply. The reply may be missing.
type exchange struct {
	from           *connection
	request, reply journal.Record
}

// exchanges puts each reply right after its own request, although requests overlap and clients share transaction ids.
type exchanges struct {
	waiting []*exchange
	// now is the time of the last packet, and last that of the last entry.
	now, last time.Time
	// unplaced counts the replies whose request cannot be told. delayed counts the entries that got a later time.
	unplaced, delayed int
}

func (x *exchanges) add(from *connection, r journal.Record, isRequest bool) {
	const transactionID = 2
	if isRequest {
		r.Kind, r.Source = journal.Sent, journal.Source{Origin: from.client, Role: access.Peer}
		x.waiting = append(x.waiting, &exchange{from: from, request: r})
		return
	}
	var asked []*exchange
	for _, e := range x.waiting {
		if e.from == from && e.reply.Data == nil && bytes.HasPrefix(e.request.Data, r.Data[:transactionID]) {
			asked = append(asked, e)
		}
	}
	if len(asked) == 0 {
		x.unplaced++
		return
	}
	first, last := asked[0], asked[len(asked)-1]
	isOtherRequest := func(e *exchange) bool { return !bytes.Equal(e.request.Data, first.request.Data) }
	if slices.ContainsFunc(asked, isOtherRequest) {
		x.unplaced++
		if asked[1].request.Time.Sub(first.request.Time) < leastTimeout {
			asked = asked[:1] // The master has not given up, so the others' replies are still to come.
		}
	} else {
		last.reply = r
	}
	for _, e := range asked {
		e.from = nil
	}
}

// take returns the next entry that is decided. At the end, all are. Times never go back.
func (x *exchanges) take(isAtEnd bool) (e entry, isAny bool) {
	if len(x.waiting) == 0 {
		return e, false
	}
	first := x.waiting[0]
	mayBeAnswered := first.from != nil && x.now.Sub(first.request.Time) < replyWait && len(x.waiting) < mostWaiting
	if mayBeAnswered && !isAtEnd {
		return e, false
	}
	e.Record, first.request = first.request, journal.Record{}
	if e.Data == nil {
		e.Record, first.reply = first.reply, journal.Record{}
	}
	if first.reply.Data == nil {
		x.waiting = x.waiting[1:]
	}
	if e.Time.Before(x.last) {
		e.Time = x.last
		x.delayed++
	}
	x.last = e.Time
	return e, true
}
