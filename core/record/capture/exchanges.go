package capture

import (
	"bytes"
	"serialdeck/core/access"
	"serialdeck/core/record/journal"
	"time"
)

const (
	// replyWait is how long a request waits for its reply, in the capture's time. mostWaiting bounds what waits behind it.
	replyWait   = 30 * time.Second
	mostWaiting = 4096
)

// exchange is a request with its reply. Either may be missing.
type exchange struct {
	from           *connection
	request, reply journal.Record
}

// exchanges puts each reply right after its own request, although requests overlap and clients share transaction ids.
type exchanges struct {
	waiting []*exchange
	// now is the time of the last packet, and last that of the last entry.
	now, last time.Time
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
		x.waiting = append(x.waiting, &exchange{reply: r})
		return
	}
	for _, e := range asked { // A master that uses an id again has given up on the earlier request.
		e.from = nil
	}
	asked[len(asked)-1].reply = r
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
	if e.Time.After(x.last) {
		x.last = e.Time
	}
	e.Time = x.last
	return e, true
}
