// Package diagnose says why a slave does not answer, from the traffic alone. It sends nothing.
//
// Invariant: a finding names what was seen. Its advice is what to try, and claims no more than that.
package diagnose

import (
	"bytes"
	"iter"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"time"
)

// mostNoise bounds the bytes that are looked at after one request, and those that are kept to be judged.
const mostNoise = 4096

// Evidence is what a stretch of traffic shows, all of it at one speed.
type Evidence struct {
	Options  modbus.Options
	Line     uart.Settings
	Encoding codec.Encoding

	slaves           [modbus.LastAnySlave + 1]slaveEvidence
	requests, echoes int
	// foreign counts the requests that we did not send, of which lastForeign is one.
	foreign     int
	lastForeign modbus.Request
	// noise is bytes that make no frame.
	noise []byte

	// asked is our last request, sent its frame, and heard what has come since. arrivals has when each piece did.
	asked    *modbus.Request
	sent     []byte
	heard    []byte
	arrivals []arrival
}

type arrival struct {
	end int
	at  time.Time
}

type slaveEvidence struct {
	// garbled counts the requests that only noise followed, and doubled those that got two replies.
	requests, replies, garbled, doubled int
	slowest                             time.Duration

	// last is its latest request, which had left the wire at sentAt. owed counts those that have had no reply.
	last   modbus.Request
	sentAt time.Time
	owed   int
	// isAskedByOther says that another master has asked it since we did.
	isAskedByOther bool
}

// Read takes the stretch.
func (e *Evidence) Read(records iter.Seq[journal.Record]) {
	for r := range records {
		switch {
		case r.Kind.Direction() == "tx":
			e.judgeHeard()
			e.send(r)
		case r.Kind != journal.Note && len(e.heard) < mostNoise:
			e.heard = append(e.heard, r.Data[:min(len(r.Data), mostNoise)]...)
			e.arrivals = append(e.arrivals, arrival{len(e.heard), r.Time})
		}
	}
	e.judgeHeard()
}

func (e *Evidence) send(r journal.Record) {
	e.asked, e.sent = nil, r.Data
	message, isFrame := e.Options.Framing.Decode(r.Data)
	request, malformed := modbus.ParseRequest(message)
	if !isFrame || malformed != 0 || request.Slave == 0 && e.Options.Framing != modbus.TCP {
		return
	}
	e.asked = &request
	e.requests++
	slave := &e.slaves[request.Slave]
	slave.requests++
	slave.owed++
	slave.last, slave.sentAt, slave.isAskedByOther = request, r.Time.Add(e.Line.WireTime(len(r.Data))), false
}

// judgeHeard sorts all that has come since the last request.
func (e *Evidence) judgeHeard() {
	at, noise, repliesBefore := e.skipEcho(), 0, 0
	if e.asked != nil {
		repliesBefore = e.slaves[e.asked.Slave].replies
	}
	for at < len(e.heard) {
		if length := e.takeFrame(at); length > 0 {
			at += length
			continue
		}
		if len(e.noise) < mostNoise {
			e.noise = append(e.noise, e.heard[at])
		}
		at, noise = at+1, noise+1
	}
	const strayBytes = 2 // A driver that turns round can make so many.
	if e.asked != nil && noise > strayBytes && e.slaves[e.asked.Slave].replies == repliesBefore {
		e.slaves[e.asked.Slave].garbled++
	}
	e.heard, e.arrivals = nil, nil
}

// skipEcho returns where what follows our own bytes begins. The copy of a write may be its acknowledgement, and so
// is an echo only on a line that echoes reads.
func (e *Evidence) skipEcho() int {
	if e.asked == nil || !bytes.HasPrefix(e.heard, e.sent) || e.asked.Writes() && e.echoes == 0 {
		return 0
	}
	e.echoes++
	return len(e.sent)
}

// takeFrame returns the length of the frame at a place in what was heard, or 0 if none begins there.
func (e *Evidence) takeFrame(at int) int {
	framing, rest := e.Options.Framing, e.heard[at:]
	for _, n := range (&modbus.Splitter{Framing: framing}).Lengths(rest) {
		if n == 0 || n > len(rest) || framing == modbus.RTU && !modbus.Intact(rest[:n]) {
			continue
		}
		if message, isWhole := framing.Decode(rest[:n]); isWhole {
			e.takeMessage(message, e.arrivalOf(at+n).Add(-e.Line.WireTime(n)))
			return n
		}
	}
	return 0
}

func (e *Evidence) arrivalOf(end int) time.Time {
	for _, piece := range e.arrivals {
		if piece.end >= end {
			return piece.at
		}
	}
	return time.Time{}
}

func (e *Evidence) takeMessage(m modbus.Message, began time.Time) {
	slave := &e.slaves[m.Slave]
	fits := slave.requests > 0 && !slave.isAskedByOther && slave.last.Judge(m) == nil
	request, malformed := modbus.ParseRequest(m)
	switch {
	case fits && slave.owed > 0:
		slave.owed--
		slave.replies++
		slave.slowest = max(slave.slowest, began.Sub(slave.sentAt))
	case fits && !slave.last.Writes():
		slave.doubled++
	case !fits && malformed == 0 && m.Function.Table() != "":
		e.foreign++
		e.lastForeign, slave.isAskedByOther = request, true
	}
}
