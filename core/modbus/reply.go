package modbus

import (
	"bytes"
	"errors"
	"fmt"
)

// ErrNoResponse is silence. Its words are the ones that scripts look for.
var ErrNoResponse = errors.New("No response") //nolint:staticcheck // See above.

// ErrBadResponse marks bytes that did not answer the request.
var ErrBadResponse = errors.New("no valid response")

// listener picks the reply to one request out of what the line delivers.
type listener struct {
	Request
	framing Framing
	sent    []byte
	// needsEcho says that the adapter sends our bytes back before any reply.
	needsEcho bool
	record    func(data []byte, meaning string)

	unread  []byte
	echoed  bool
	heard   bool  // Something other than the echo has arrived.
	problem error // The best account so far of why there is no reply.
}

// dataLength is the size of the right reply's data.
func (l *listener) dataLength() int {
	if l.Function.Writes() {
		return 4
	}
	return 1 + packedSize(l.Function.Table(), l.Count)
}

// frameLength is the size of the right reply on the line.
func (l *listener) frameLength() int {
	if l.framing == ASCII {
		return 2*l.dataLength() + 9
	}
	return l.dataLength() + 4
}

func (l *listener) consume(n int, meaning string) []byte {
	data := l.unread[:n:n]
	if l.unread = l.unread[n:]; n > 0 {
		l.record(data, meaning)
	}
	return data
}

// skipEcho reports whether the search for the reply may go on.
func (l *listener) skipEcho(final bool) bool {
	// The acknowledgement of a single write is its request again, so only a setting can tell.
	sameAsReply := l.Function == WriteCoil || l.Function == WriteRegister
	if l.echoed || sameAsReply && !l.needsEcho {
		return true
	}
	if at := bytes.Index(l.unread, l.sent); at >= 0 {
		l.consume(at, "noise")
		l.consume(len(l.sent), "the adapter's echo")
		l.echoed, l.heard = true, false
		return true
	}
	return !l.needsEcho && (final || !bytes.HasPrefix(l.sent, l.unread))
}

// next returns the reply, if it has arrived. final says that no more bytes will.
func (l *listener) next(final bool) (frame []byte, reply Message, ok bool) {
	searching := l.skipEcho(final)
	l.heard = l.heard || len(l.unread) > 0
	for at := 0; searching && at < len(l.unread); at++ {
		rest := l.unread[at:]
		n := l.framing.replyLength(rest)
		if n > len(rest) && !final && l.couldBeOurs(rest) {
			break // Its data may hold what looks like another frame.
		}
		if n == 0 || n > len(rest) {
			continue
		}
		message, intact := l.framing.Decode(rest[:n])
		if !intact {
			continue
		}
		l.consume(at, "noise")
		err := l.judge(message)
		if err == nil {
			return l.consume(n, l.describe(message)), message, true
		}
		l.consume(n, "ignored: "+err.Error())
		l.problem, at = err, -1
	}
	const longestFrame = 513
	l.consume(max(len(l.unread)-2*longestFrame, 0), "noise")
	return nil, Message{}, false
}

func (l *listener) couldBeOurs(start []byte) bool {
	ours := []byte{byte(l.Slave), byte(l.Function), byte(l.dataLength() - 1)}
	return l.framing == RTU && !l.Function.Writes() && bytes.HasPrefix(start, ours)
}

// judge says why an intact frame does not answer the request. An exception answers it.
func (l *listener) judge(m Message) error {
	switch asked, _ := l.framing.Decode(l.sent); {
	case m.Slave != l.Slave:
		return fmt.Errorf("a reply came from slave %d", m.Slave)
	case m.Function == l.Function|exceptionFlag && len(m.Data) == 1:
		return nil
	case m.Function != l.Function:
		return fmt.Errorf("the reply has function %02X, not %02X", byte(m.Function), byte(l.Function))
	case l.Function.Writes() && !bytes.Equal(m.Data, asked.Data[:4]):
		return errors.New("the acknowledgement is for another address or value")
	case len(m.Data) != l.dataLength() || !l.Function.Writes() && int(m.Data[0]) != len(m.Data)-1:
		return fmt.Errorf("the reply has %d data bytes, not %d", max(len(m.Data)-1, 0), l.dataLength()-1)
	}
	return nil
}

func (l *listener) describe(m Message) string {
	switch {
	case m.Function&exceptionFlag != 0:
		return Exception{m.Slave, m.Data[0]}.Error()
	case m.Function.Writes():
		return fmt.Sprintf("slave %d: written", m.Slave)
	}
	return fmt.Sprintf("slave %d: %s", m.Slave, brief(Unpack(l.Function.Table(), m.Data[1:], l.Count)))
}

// failure explains a wait that ended with no reply.
func (l *listener) failure(timeoutMs int64) error {
	n := len(l.unread)
	switch {
	case l.needsEcho && !l.echoed:
		l.problem = errors.New("the adapter did not echo the request; check modbus_local_echo")
	case l.problem != nil:
	case n == 0:
		return fmt.Errorf("%w from slave %d within %d ms", ErrNoResponse, l.Slave, timeoutMs)
	case n < l.frameLength():
		l.problem = fmt.Errorf("the reply is short or damaged: %d of %d bytes", n, l.frameLength())
	default:
		l.problem = errors.New("the reply's checksum is wrong; check the baud rate, parity and wiring")
	}
	l.consume(n, "not a valid frame")
	return fmt.Errorf("%w from slave %d: %w", ErrBadResponse, l.Slave, l.problem)
}
