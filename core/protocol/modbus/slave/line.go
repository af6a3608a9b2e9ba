package slave

import (
	"bytes"
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/modbus"
	"slices"
	"time"
)

// pause is the silence after which bytes that make no frame are given up.
// USB adapters leave shorter ones within a frame.
const pause = 50 * time.Millisecond

// Response is what a slave does about a request.
type Response struct {
	modbus.Message
	// Silent sends nothing. Damaged sends a wrong checksum or, over TCP, a wrong transaction id.
	Silent, Damaged bool
}

// Handler answers one request. It is called for every slave id, and for a broadcast too.
type Handler func(ctx context.Context, request modbus.Message) Response

// frame returns the response as it goes out.
func (r Response) frame(f modbus.Framing, request modbus.Message) []byte {
	r.Transaction = request.Transaction
	frame := f.Encode(r.Message)
	switch {
	case !r.Damaged:
	case f == modbus.ASCII:
		lastDigit := &frame[len(frame)-len("0\r\n")]
		*lastDigit = '0' + (*lastDigit+1)%2
	case f == modbus.TCP:
		frame[0] ^= 0xFF
	default:
		frame[len(frame)-1] ^= 0xFF
	}
	return frame
}

// Line is a serial line that the slave has to itself.
type Line interface {
	Send(ctx context.Context, data []byte) error
	// Receive returns no bytes and no error at the deadline.
	Receive(ctx context.Context, deadline time.Time) ([]byte, error)
	RecordSent(frame []byte, meaning string)
	RecordReceived(frame []byte, meaning string)
}

// Server answers the requests on a line, which other slaves may share.
type Server struct {
	Line    Line
	Handler Handler
	// Framings are those that it answers in. It tries them in order.
	Framings []modbus.Framing
	// Echo is what is known of the line. The server adds what it learns.
	Echo *modbus.Echo
	// Silence is the pause before a reply, and CharacterTime how long a byte takes on the line.
	Silence, CharacterTime time.Duration

	splitters []modbus.Splitter
	unread    []byte
	// heardAt is when bytes last arrived.
	heardAt time.Time
	// lastSent is the last reply, for as long as its echo may come. On a line that echoes it has come by echoBy.
	lastSent []byte
	echoBy   time.Time
	// repeatsRequest says that the last reply is its request again, as for a single write.
	repeatsRequest bool
}

// Serve returns when the line fails or ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	for _, framing := range s.Framings {
		s.splitters = append(s.splitters, modbus.Splitter{Framing: framing})
	}
	for {
		wait := time.Hour
		if len(s.unread) > 0 {
			wait = pause
		}
		data, err := s.Line.Receive(ctx, time.Now().Add(wait))
		if err != nil {
			return err
		}
		if len(data) > 0 {
			s.unread, s.heardAt = append(s.unread, data...), time.Now()
		}
		if err := s.answerAll(ctx, len(data) == 0); err != nil {
			return err
		}
	}
}

// answerAll keeps the bytes that may yet become a frame, unless final says that the line has fallen silent.
func (s *Server) answerAll(ctx context.Context, final bool) error {
	const longestNoise = 1024
	if s.awaitsEcho(final) {
		return nil
	}
	for at := 0; at < len(s.unread); at++ {
		splitter, heard, undecided := s.cut(s.unread[at:], final)
		if undecided {
			break
		}
		if heard.Length == 0 {
			continue
		}
		s.drop(at)
		frame := s.unread[:heard.Length]
		s.unread, at = s.unread[heard.Length:], -1
		if err := s.answer(ctx, splitter, heard, frame); err != nil {
			return err
		}
	}
	if final {
		s.drop(len(s.unread))
	}
	s.drop(max(len(s.unread)-longestNoise, 0))
	return nil
}

func (s *Server) drop(n int) {
	s.Line.RecordReceived(s.unread[:n], "not a valid frame")
	s.unread = s.unread[n:]
}

func (s *Server) cut(data []byte, final bool) (splitter *modbus.Splitter, heard modbus.Heard, undecided bool) {
	for i := range s.splitters {
		splitter = &s.splitters[i]
		heard, undecided = splitter.Cut(data, final)
		if heard.Length == 0 && final {
			heard = splitter.Whole(data) // Its function may be one whose length is not known.
		}
		if heard.Length > 0 || undecided {
			break
		}
	}
	return splitter, heard, undecided
}

// awaitsEcho drops the echo of the last reply, and reports whether part of it is still to come.
func (s *Server) awaitsEcho(final bool) bool {
	sent := s.lastSent
	if sent == nil || len(s.unread) == 0 {
		return false
	}
	if len(s.unread) < len(sent) && bytes.HasPrefix(sent, s.unread) && !final {
		return true
	}
	s.lastSent = nil
	isCopy := bytes.HasPrefix(s.unread, sent)
	// A master may repeat a single write. Only the time tells that from an echo, on a line that is not yet known.
	mayBeEcho := s.Echo.Present() || !s.Echo.Known() && s.heardAt.Before(s.echoBy)
	switch {
	case isCopy && (!s.repeatsRequest || mayBeEcho):
		s.Line.RecordReceived(sent, "the adapter's echo")
		s.unread = s.unread[len(sent):]
		if !s.repeatsRequest {
			s.Echo.Seen()
		}
	case s.heardAt.After(s.echoBy) || s.startsWithFrame():
		s.Echo.Missed()
	}
	return false
}

func (s *Server) startsWithFrame() bool {
	return slices.ContainsFunc(s.Framings, func(f modbus.Framing) bool {
		heard, _ := (&modbus.Splitter{Framing: f}).Cut(s.unread, true)
		return heard.Length > 0
	})
}

func (s *Server) answer(ctx context.Context, splitter *modbus.Splitter, heard modbus.Heard, frame []byte) error {
	if heard.IsReply {
		s.Line.RecordReceived(frame, "a reply")
		return nil
	}
	s.Line.RecordReceived(frame, heard.Request.String())
	response := s.Handler(ctx, heard.Message)
	// The next frame may be this request again, which for a single write looks like its reply.
	splitter.Asked = modbus.Request{}
	if response.Silent || heard.Request.Broadcast {
		return nil
	}
	if err := notify.SleepUntil(ctx, s.heardAt.Add(s.Silence)); err != nil {
		return err
	}
	reply := response.frame(splitter.Framing, heard.Message)
	s.lastSent, s.repeatsRequest = reply, bytes.Equal(reply, frame)
	s.echoBy = time.Now().Add(time.Duration(len(reply))*s.CharacterTime + pause)
	s.Line.RecordSent(reply, heard.Request.Describe(response.Message))
	return s.Line.Send(ctx, reply)
}
