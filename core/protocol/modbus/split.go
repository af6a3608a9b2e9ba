package modbus

import (
	"cmp"
	"serialdeck/core/protocol/checksum"
	"slices"
	"time"
)

var rtuChecksum = checksum.Must("CRC-16/MODBUS")

// Intact reports whether an RTU frame's checksum is right.
// It is quicker than Decode, for trying many places in a stream.
func Intact(frame []byte) bool { return len(frame) >= 4 && rtuChecksum.Sum(frame) == 0 }

// Splitter finds requests and replies in what is heard on a bus, by their lengths and checksums. Frames need no timing.
type Splitter struct {
	Framing Framing
	// Asked is the request whose reply is due. Its function is 0 if none is.
	Asked Request
	// Now is when the frame that is being cut arrived. It only serves to end a doubt about whose a reply is.
	Now time.Time

	askedAt     time.Time
	transaction uint16
	doubts      map[int]*doubt
}

// doubt is what a listener knows of a slave that has left a request unanswered.
type doubt struct {
	owed ledger
	// waited is how long the master waited in vain, and prompt counts the replies since that came in half that time.
	waited time.Duration
	prompt int
}

// Heard is a message on the bus.
type Heard struct {
	Message
	// Length is that of its frame. It is 0 if no frame starts at the place that was tried.
	Length  int
	IsReply bool
	// Request is the message itself, or the request that it answers. Its function is 0 if that is not known.
	Request Request
	// Malformed is the exception that a malformed request deserves.
	Malformed byte
}

// Values returns those that a sound reply has read, or confirms as written.
func (h *Heard) Values() []uint16 {
	if !h.IsReply || h.Request.Function == 0 {
		return nil
	}
	values, _ := h.Request.Result(h.Message) // An exception has none.
	return values
}

// Cut looks for a frame at the start of data.
// It is undecided while more bytes could change the answer, unless final is set.
func (s *Splitter) Cut(data []byte, final bool) (heard Heard, undecided bool) {
	if s.Framing != RTU {
		n := s.Framing.replyLength(data)
		if n > len(data) {
			return Heard{}, !final
		}
		return s.Whole(data[:n]), false
	}
	for _, n := range s.Lengths(data) {
		switch {
		case n > len(data) && !final:
			return Heard{}, true
		case n <= len(data) && Intact(data[:n]):
			return s.Whole(data[:n]), false
		}
	}
	return Heard{}, false
}

// Lengths returns those that a frame at the start of data may have, the likelier first. A 0 is none.
// One that is beyond the data may change as more arrives.
func (s *Splitter) Lengths(data []byte) [2]int {
	if s.Framing != RTU {
		return [2]int{s.Framing.replyLength(data)}
	}
	lengths := [2]int{rtuRequestLength(data), rtuReplyLength(data)}
	if s.mayAnswer(data) {
		lengths[0], lengths[1] = lengths[1], lengths[0]
	}
	for i, n := range lengths {
		if n > RTU.frameLength(MaxData) {
			lengths[i] = 0
		}
	}
	return lengths
}

// Whole takes bytes that are known to be one frame or none, such as those of a function whose length is not known.
func (s *Splitter) Whole(frame []byte) Heard {
	if s.Framing == RTU && Intact(frame) {
		return s.pair(Message{Slave: int(frame[0]), Function: Function(frame[1]), Data: frame[2 : len(frame)-2]}, len(frame))
	}
	m, ok := s.Framing.Decode(frame)
	if !ok {
		return Heard{}
	}
	return s.pair(m, len(frame))
}

// mayAnswer reports whether RTU bytes begin as the reply that is due does.
func (s *Splitter) mayAnswer(data []byte) bool {
	asked := s.Asked.Function
	if len(data) < 3 || int(data[0]) != s.Asked.Slave || Function(data[1])&^exceptionFlag != asked {
		return false
	}
	return asked.Table() == "" || asked.Writes() || int(data[2]) == s.Asked.replyData()-1
}

func (s *Splitter) pair(m Message, length int) Heard {
	heard := Heard{Message: m, Length: length}
	asked := s.Asked
	s.Asked = Request{}
	if asked.Function != 0 && m.Transaction == s.transaction && asked.Judge(m) == nil {
		heard.IsReply = true
		if s.surelyAnswers(m, asked) {
			heard.Request = asked
		}
		return heard
	}
	request, malformed := ParseRequest(m)
	isReply := malformed != 0 && looksLikeReply(m)
	isEcho := asked.SameAs(request) && s.Now.Sub(s.askedAt) < burstGap
	if isReply && asked.Function != 0 { // It is a late one, and the request may still get its own.
		s.Asked = asked
	} else if asked.Function != 0 && !isEcho {
		s.noteUnanswered(asked)
	}
	if isReply {
		heard.IsReply = true
		if d := s.doubts[m.Slave]; d != nil {
			d.owed.settle(m)
		}
		return heard
	}
	request.Broadcast = m.Slave == 0 && s.Framing != TCP
	heard.Request, heard.Malformed = request, malformed
	if !request.Broadcast && malformed == 0 {
		s.Asked, s.askedAt, s.transaction = request, s.Now, m.Transaction
	}
	return heard
}

func (s *Splitter) noteUnanswered(r Request) {
	if s.Framing == TCP {
		return
	}
	if s.doubts == nil {
		s.doubts = map[int]*doubt{}
	}
	d := cmp.Or(s.doubts[r.Slave], &doubt{})
	d.owed.add(&debt{Request: r, sentAt: s.askedAt})
	d.waited, d.prompt = s.Now.Sub(s.askedAt), 0
	s.doubts[r.Slave] = d
}

// surelyAnswers reports whether a reply that fits the last request cannot be the late reply to another.
// A listener cannot ask again. Its doubt ends when two requests in a row are answered promptly.
func (s *Splitter) surelyAnswers(m Message, asked Request) bool {
	const promptEnough = 2
	d := s.doubts[m.Slave]
	if d == nil {
		return true
	}
	d.owed.add(&debt{Request: asked, sentAt: s.askedAt})
	candidates := d.owed.settle(m)
	d.prompt++
	if s.Now.Sub(s.askedAt) > d.waited/2 {
		d.prompt = 0
	}
	if len(d.owed) == 0 || d.prompt >= promptEnough {
		delete(s.doubts, m.Slave)
		return true
	}
	return !slices.ContainsFunc(candidates, func(other *debt) bool { return !other.SameAs(asked) })
}

func looksLikeReply(m Message) bool {
	switch m.Function {
	case WriteCoils, WriteRegisters:
		return len(m.Data) == 4
	case ReadCoils, ReadDiscrete, ReadHolding, ReadInput:
		return len(m.Data) > 0 && int(m.Data[0]) == len(m.Data)-1 && len(m.Data) != 4
	}
	return m.Function.Refused()
}
