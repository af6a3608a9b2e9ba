package update

import (
	"context"
	"errors"
	"math/rand/v2"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/smp"
	"serialdeck/core/session"
	"time"

	"github.com/fxamacker/cbor/v2"
)

const (
	// firstPatience is the wait before a request is first repeated. Each repeat doubles it.
	firstPatience = 500 * time.Millisecond
	// A board that loses lines gets a gap between them, from firstGap up to widestGap.
	firstGap, widestGap = 5 * time.Millisecond, 40 * time.Millisecond
)

var errSilent = coded.Errorf("smp_silent", "the board does not answer SMP")

// link is requests and their responses on a line that is held. The board's other text goes on to the log.
type link struct {
	wire     *session.Wire
	timeout  time.Duration
	splitter smp.Splitter
	sequence byte
	gap      time.Duration
	// owed counts the requests whose responses may still come.
	owed int
}

func newLink(wire *session.Wire, timeout time.Duration) *link {
	// An earlier call's late response is then unlikely to have the number of a request of this one.
	return &link{wire: wire, timeout: timeout, sequence: byte(rand.Uint32())} //nolint:gosec // It is no secret.
}

// close keeps a late response out of the text.
func (l *link) close(ctx context.Context) {
	for deadline := time.Now().Add(firstPatience); l.owed > 0 && time.Now().Before(deadline); {
		if _, err := l.receive(context.WithoutCancel(ctx), deadline); err != nil {
			break
		}
	}
	l.wire.PassText(l.splitter.Rest())
}

func (l *link) receive(ctx context.Context, deadline time.Time) ([]smp.Packet, error) {
	data, err := l.wire.Receive(ctx, deadline)
	packets, text := l.splitter.Feed(data)
	l.wire.PassText(text)
	for _, p := range packets {
		if p.Op != smp.Read && p.Op != smp.Write { // A request is our own, echoed.
			l.owed--
		}
	}
	return packets, err
}

// ask is for a request that does no harm if it arrives twice. It is repeated until the time-out.
func (l *link) ask(ctx context.Context, command smp.Command, request smp.Request) (smp.Response, error) {
	packet, err := l.packet(command, request)
	if err != nil {
		return smp.Response{}, err
	}
	for deadline, patience := time.Now().Add(l.timeout), firstPatience; ; patience *= 2 {
		response, err := l.exchange(ctx, packet, min(patience, time.Until(deadline)))
		if !errors.Is(err, errSilent) || !time.Now().Before(deadline) {
			return response, err
		}
		if len(packet.Lines()) > 1 {
			l.gap = min(max(2*l.gap, firstGap), widestGap)
		}
	}
}

// order is for a request that changes the board. It is sent once.
func (l *link) order(ctx context.Context, command smp.Command, request smp.Request) (smp.Response, error) {
	packet, err := l.packet(command, request)
	if err != nil {
		return smp.Response{}, err
	}
	response, err := l.exchange(ctx, packet, l.timeout)
	if errors.Is(err, errSilent) {
		err = coded.Errorf("request_sent_once", "%w; the request was sent once, and may have been carried out", err)
	}
	return response, err
}

func (l *link) packet(command smp.Command, request smp.Request) (smp.Packet, error) {
	body, err := cbor.Marshal(request)
	l.sequence++
	return smp.Packet{Command: command, Sequence: l.sequence, Body: body}, err
}

func (l *link) exchange(ctx context.Context, request smp.Packet, wait time.Duration) (smp.Response, error) {
	if err := l.send(ctx, request); err != nil {
		return smp.Response{}, err
	}
	const longestResponse = 512
	for deadline := time.Now().Add(wait + l.wire.Settings().WireTime(longestResponse)); time.Now().Before(deadline); {
		packets, err := l.receive(ctx, deadline)
		if err != nil {
			return smp.Response{}, err
		}
		for _, p := range packets {
			if p.Answers(request) {
				return decode(p)
			}
		}
	}
	return smp.Response{}, errSilent
}

func decode(p smp.Packet) (response smp.Response, err error) {
	if err := cbor.Unmarshal(p.Body, &response); err != nil {
		return response, coded.Errorf("board_response_cannot", "the board's response cannot be read: %w", err)
	}
	return response, response.Err()
}

// send lets each line leave before the next: a board has room for few, and says nothing when it drops one.
func (l *link) send(ctx context.Context, request smp.Packet) error {
	l.owed++
	due := time.Now()
	for _, line := range request.Lines() {
		if err := notify.Sleep(ctx, time.Until(due)); err != nil {
			return err
		}
		if err := l.wire.SendPaced(ctx, line); err != nil {
			return err
		}
		due = due.Add(l.wire.Settings().WireTime(len(line)) + l.gap)
	}
	return nil
}
