package modbus

import (
	"bytes"
	"context"
	"math/bits"
	"serialdeck/core/base/coded"
	"slices"
	"time"
)

// ErrNoResponse is silence. Its words are the ones that scripts look for.
var ErrNoResponse = coded.Errorf("modbus_no_response", "No response")

// ErrBadResponse marks bytes that did not answer the request.
var ErrBadResponse = coded.Errorf("no_valid_response", "no valid response")

// burstGap is longer than the pauses that a USB adapter leaves within a frame.
const burstGap = 50 * time.Millisecond

// listener follows what the line delivers after one request, and tells the slaves' records of every frame.
type listener struct {
	*transaction
	asked *debt
	slave *record
	sent  []byte
	began time.Time
	// wasInDoubt says that the slave may still acknowledge an earlier write that is the same as this one.
	wasInDoubt bool
	// needsEcho says that the adapter sends our bytes back before any reply.
	needsEcho bool

	unread []byte
	// echoed says that our bytes have come back, and sawNoise that others have which make no frame.
	echoed, sawNoise bool
	echoedAt         time.Time
	// rival is the oldest earlier request that a reply which fits ours may have answered.
	rival *debt
	// copies are the replies that fit, and may only repeat earlier ones.
	copies []Reply
	// problem is the best account so far of why there is no reply.
	problem error
}

// await listens until done says so, or the slave has begun nothing for so long after from.
// The wait starts again when the slave pays an older debt, since it may only now turn to our request.
func (l *listener) await(ctx context.Context, from time.Time, patience time.Duration, done func() bool) error {
	settings := l.line.Settings()
	onWire := settings.WireTime(l.Framing.frameLength(l.asked.replyData())) * 3 / 2
	for final := false; ; {
		owed := len(l.slave.owed)
		l.sift(final)
		if done() || final {
			return nil
		}
		if len(l.slave.owed) < owed && l.asked.answer == nil {
			from, patience = time.Now(), max(patience, l.slave.patience(l.Timeout))
		}
		deadline := from.Add(patience)
		wholeBy := deadline.Add(onWire)
		switch {
		case len(l.unread) > 0 && l.endsBySilence():
			deadline = time.Now().Add(burstGap + settings.WireTime(4))
		case len(l.unread) > 0:
			deadline = wholeBy
		}
		data, err := l.line.Receive(ctx, deadline)
		if err != nil {
			return err
		}
		l.unread = append(l.unread, data...)
		final = len(data) == 0 || time.Now().After(wholeBy)
	}
}

func (l *listener) isAnswered() bool { return l.asked.answer != nil }

// endsBySilence reports whether a reply has begun whose length its first bytes do not tell.
func (l *listener) endsBySilence() bool {
	start := []byte{byte(l.asked.Slave), byte(l.asked.Function)}
	return l.Framing == RTU && rtuReplyLength(append(start, 0)) == 0 && bytes.Contains(l.unread, start)
}

func (l *listener) consume(n int, meaning string) {
	if n > 0 {
		l.line.RecordReceived(l.unread[:n:n], meaning)
	}
	l.unread = l.unread[n:]
}

// dropNoise looks in it for the requests of another master, whose replies must not pass for ours.
func (l *listener) dropNoise(n int, meaning string) {
	l.sawNoise = l.sawNoise || n > 0
	l.bus.Overhear(l.Options, l.unread[:n], l.line.LastByte())
	l.consume(n, meaning)
}

// mayBeOwnReply reports whether the right reply can be the request again, as it is for a single write.
func (r Request) mayBeOwnReply() bool { return r.Writes() && r.Judge(r.Message()) == nil }

// skipEcho reports whether the search for the reply may go on.
func (l *listener) skipEcho(final bool) bool {
	hasNoEcho := l.bus.Echo.Known() && !l.needsEcho
	if l.echoed || l.Framing == TCP || hasNoEcho && l.asked.mayBeOwnReply() {
		return true
	}
	if at := bytes.Index(l.unread, l.sent); at >= 0 {
		meaning := "the adapter's echo"
		if !l.needsEcho && l.asked.mayBeOwnReply() {
			meaning = "the acknowledgement, or the adapter's echo"
		}
		l.dropNoise(at, "noise")
		l.consume(len(l.sent), meaning)
		l.echoed, l.echoedAt = true, l.line.LastByte()
		return true
	}
	return !l.needsEcho && (final || !bytes.HasPrefix(l.sent, l.unread))
}

// sift takes the whole frames out of what has arrived. final says that no more bytes will.
func (l *listener) sift(final bool) {
	searching := l.skipEcho(final)
	for at := 0; searching && at < len(l.unread); at++ {
		rest := l.unread[at:]
		n := l.Framing.replyLength(rest)
		if n > len(rest) && !final && l.mayBeOwed(rest) {
			break // Its data may hold what looks like another frame.
		}
		isFromSlave := l.Framing == RTU && len(rest) > 1 && int(rest[0]) == l.asked.Slave
		if final && isFromSlave && (n == 0 || n > len(rest) || !Intact(rest[:n])) {
			n = len(rest) // Its length is not known, or its byte count is wrong.
		}
		if n == 0 || n > len(rest) {
			continue
		}
		message, whole := l.Framing.Decode(rest[:n])
		if !whole {
			continue
		}
		l.dropNoise(at, "noise")
		l.consume(n, l.take(Reply{Frame: rest[:n:n], Message: message, At: l.line.LastByte()}))
		at = -1
	}
	l.consume(max(len(l.unread)-2*longestFrame, 0), "noise")
}

// mayBeOwed reports whether bytes begin as a reply does that the slave owes.
func (l *listener) mayBeOwed(start []byte) bool {
	if l.Framing != RTU {
		return l.Framing == TCP && bytes.HasPrefix(start, l.sent[:2])
	}
	return slices.ContainsFunc(l.slave.owed, func(d *debt) bool {
		head := []byte{byte(d.Slave), byte(d.Function)}
		if d.Function.Table() == "" {
			return bytes.HasPrefix(start, head)
		}
		return !d.Writes() && bytes.HasPrefix(start, append(head, byte(d.replyData()-1)))
	})
}

// take accounts for one whole frame, and returns its meaning.
func (l *listener) take(reply Reply) (meaning string) {
	m := reply.Message
	isOurs := !l.isAnswered() && l.asked.fits(m)
	if isOurs && l.Framing != TCP && len(l.slave.owed) == 1 {
		if l.slave.mayBeCopy(reply, l.asked.Request) {
			l.copies = append(l.copies, reply)
			return l.asked.Describe(m)
		}
		l.noteCopies(l.copies)
	}
	candidates := l.bus.hear(reply, l.line.Settings().WireTime(len(reply.Frame)))
	switch {
	case len(candidates) == 1 && candidates[0] == l.asked:
		return l.asked.Describe(m)
	case len(candidates) == 1:
		return "too late: " + candidates[0].String()
	case len(candidates) > 1:
		if isOurs && l.rival == nil {
			l.rival = candidates[0]
		}
		return "ignored: it may answer an earlier request"
	case l.isAnswered():
		return "not asked for"
	}
	l.problem = l.misfit(m)
	return "ignored: " + l.problem.Error()
}

func (l *listener) noteCopies(copies []Reply) {
	for _, repeated := range copies {
		l.slave.answeredAgain(repeated.Message, repeated.At)
	}
}

// misfit says why a message that nobody is owed does not answer our request.
func (l *listener) misfit(m Message) error {
	ours := l.asked.transaction
	switch {
	case m.Transaction == ours && l.asked.Judge(m) != nil:
		return l.asked.Judge(m)
	case m.Transaction == ours:
		return coded.Errorf("reply_came_out", "the reply came out of order")
	case m.Transaction == bits.ReverseBytes16(ours):
		return coded.Errorf("reply_transaction_id",
			"the reply has the transaction id %04X, not %04X: the server swaps its bytes", m.Transaction, ours)
	}
	return coded.Errorf("reply_transaction_id_not", "the reply has the transaction id %04X, not %04X", m.Transaction, ours)
}

var errRival = coded.Errorf("reply_came_but",
	"a reply came, but it may answer an earlier request that timed out; the slave may be slow")

var errCopy = coded.Errorf("reply_only_repeat", "the reply may only repeat an earlier one; the slave may answer twice")

// failure explains a wait that ended with no reply.
func (l *listener) failure(waited time.Duration) error {
	n, want := len(l.unread), l.Framing.frameLength(l.asked.replyData())
	switch {
	case l.LocalEcho && l.needsEcho && !l.echoed:
		l.problem = coded.Errorf("adapter_did_not", "the adapter did not echo the request; check modbus_local_echo")
	case l.rival != nil:
		l.problem = errRival
	case l.problem != nil:
	case n == 0:
		return coded.Errorf("no_response", "%w from slave %d within %d ms", ErrNoResponse, l.asked.Slave,
			waited.Milliseconds())
	case l.needsEcho && !l.echoed:
		l.problem = coded.Errorf("adapter_echo_request", "the adapter's echo of the request is damaged or missing")
	case l.Framing == TCP:
		l.problem = coded.Errorf("reply_not_whole",
			"the reply is not a whole Modbus TCP frame; for RTU over TCP set modbus_framing to RTU")
	case n < want && l.asked.Function.Table() != "":
		l.problem = coded.Errorf("reply_short_damaged", "the reply is short or damaged: %d of %d bytes", n, want)
	default:
		l.problem = coded.Errorf("reply_checksum_wrong",
			"the reply's checksum is wrong; check the baud rate, parity and wiring")
	}
	l.dropNoise(n, "not a valid frame")
	return badResponse(l.asked.Slave, l.problem)
}

func badResponse(slave int, problem error) error {
	return coded.Errorf("modbus_slave", "%w from slave %d: %w", ErrBadResponse, slave, problem)
}
