package modbus

import (
	"bytes"
	"encoding/hex"
	"serialdeck/core/codec"
	"strings"

	library "github.com/goburrow/modbus"
)

// Framing is RTU or ASCII.
type Framing string

// The framings.
const (
	RTU   Framing = "RTU"
	ASCII Framing = "ASCII"
)

// Message is a frame without its checksum.
type Message struct {
	Slave    int
	Function Function
	Data     []byte
}

func (f Framing) packager(slave int) library.Packager {
	if f == ASCII {
		handler := &library.ASCIIClientHandler{}
		handler.SlaveId = byte(slave)
		return handler
	}
	handler := &library.RTUClientHandler{}
	handler.SlaveId = byte(slave)
	return handler
}

// Encode frames a message. It gives nil for one that is too long.
func (f Framing) Encode(m Message) []byte {
	frame, _ := f.packager(m.Slave).Encode(&library.ProtocolDataUnit{FunctionCode: byte(m.Function), Data: m.Data})
	return frame
}

// Decode unpacks one whole frame, and reports whether its form and checksum are right.
func (f Framing) Decode(frame []byte) (Message, bool) {
	packager := f.packager(0)
	if packager.Verify(frame, frame) != nil { // Decode panics on a frame that is too short.
		return Message{}, false
	}
	unit, err := packager.Decode(frame)
	if err != nil {
		return Message{}, false
	}
	slave := frame[:1]
	if f == ASCII {
		slave, _ = hex.DecodeString(string(frame[1:3])) // Decode has checked the digits.
	}
	return Message{int(slave[0]), Function(unit.FunctionCode), unit.Data}, true
}

// Show writes a frame the way that manuals do.
func (f Framing) Show(frame []byte) string {
	if f == ASCII {
		return strings.TrimSpace(string(frame))
	}
	return codec.Hex(frame)
}

// replyLength is the length of the reply that would start at data[0]: 0 if none
// can, and more than len(data) if it is not all there. Silence plays no part,
// since USB adapters deliver a frame in bursts.
func (f Framing) replyLength(data []byte) int {
	if f == ASCII {
		end := bytes.IndexAny(data[1:], ":\n")
		switch {
		case data[0] != ':' || end >= 0 && data[1+end] == ':':
			return 0
		case end < 0:
			return len(data) + 1
		}
		return end + 2
	}
	if len(data) < 3 {
		return 3
	}
	switch function := Function(data[1]); {
	case function&exceptionFlag != 0:
		return 5
	case function.Table() == "":
		return 0
	case function.Writes():
		return 8
	}
	return 5 + int(data[2])
}
