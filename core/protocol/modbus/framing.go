package modbus

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"serialdeck/core/text/codec"
	"strings"

	library "github.com/goburrow/modbus"
)

// Framing is RTU, ASCII or TCP.
type Framing string

// The framings.
const (
	RTU   Framing = "RTU"
	ASCII Framing = "ASCII"
	TCP   Framing = "TCP"
)

const (
	// MaxData is the most data that a message can carry.
	MaxData = 252
	// longestFrame is that of ASCII framing.
	longestFrame = 513
	// tcpHeader is the transaction id, the protocol id and the length.
	tcpHeader = 6
)

// Message is a frame without its checksum.
type Message struct {
	Slave    int
	Function Function
	Data     []byte
	// Transaction ties a reply to its request. Only TCP framing carries it.
	Transaction uint16
}

func (f Framing) packager(slave int) library.Packager {
	switch f {
	case ASCII:
		handler := &library.ASCIIClientHandler{}
		handler.SlaveId = byte(slave)
		return handler
	case TCP:
		handler := &library.TCPClientHandler{}
		handler.SlaveId = byte(slave)
		return handler
	}
	handler := &library.RTUClientHandler{}
	handler.SlaveId = byte(slave)
	return handler
}

// Encode frames a message. It gives nil for one that is too long.
func (f Framing) Encode(m Message) []byte {
	if len(m.Data) > MaxData {
		return nil
	}
	frame, _ := f.packager(m.Slave).Encode(&library.ProtocolDataUnit{FunctionCode: byte(m.Function), Data: m.Data})
	if f == TCP {
		binary.BigEndian.PutUint16(frame, m.Transaction)
	}
	return frame
}

// Decode unpacks one whole frame, and reports whether its form and checksum are right.
func (f Framing) Decode(frame []byte) (Message, bool) {
	packager := f.packager(0)
	if f == TCP && (len(frame) <= tcpHeader || tcpLength(frame) != len(frame)) {
		return Message{}, false
	}
	if packager.Verify(frame, frame) != nil { // Decode panics on a frame that is too short.
		return Message{}, false
	}
	unit, err := packager.Decode(frame)
	if err != nil {
		return Message{}, false
	}
	m := Message{Slave: int(frame[0]), Function: Function(unit.FunctionCode), Data: unit.Data}
	switch f {
	case ASCII:
		slave, _ := hex.DecodeString(string(frame[1:3])) // Decode has checked the digits.
		m.Slave = int(slave[0])
	case TCP:
		m.Slave, m.Transaction = int(frame[tcpHeader]), binary.BigEndian.Uint16(frame)
	}
	return m, true
}

// Show writes a frame the way that manuals do.
func (f Framing) Show(frame []byte) string {
	if f == ASCII {
		return strings.TrimSpace(string(frame))
	}
	return codec.Hex(frame)
}

// frameLength is the size on the line of a message with so many bytes of data.
func (f Framing) frameLength(dataLength int) int {
	switch f {
	case ASCII:
		return 2*dataLength + 9
	case TCP:
		return dataLength + tcpHeader + 2
	}
	return dataLength + 4
}

// The functions below give the length of the frame that would start at data[0]: 0 if none can, and more than
// len(data) if it is not all there. Silence plays no part, since USB adapters deliver a frame in bursts.

func (f Framing) replyLength(data []byte) int {
	switch f {
	case ASCII:
		return asciiLength(data)
	case TCP:
		return tcpLength(data)
	}
	return rtuReplyLength(data)
}

func asciiLength(data []byte) int {
	if data[0] != ':' {
		return 0
	}
	end := bytes.IndexAny(data[1:], ":\n")
	switch {
	case end >= 0 && data[1+end] == ':', end < 0 && len(data) > longestFrame:
		return 0
	case end < 0:
		return len(data) + 1
	}
	return end + 2
}

func tcpLength(data []byte) int {
	if len(data) < tcpHeader {
		return tcpHeader
	}
	protocol, length := binary.BigEndian.Uint16(data[2:]), int(binary.BigEndian.Uint16(data[4:]))
	if protocol != 0 || length < 2 || length > MaxData+2 {
		return 0
	}
	return tcpHeader + length
}

// counted is the length of an RTU frame that has a byte count at an offset.
func counted(data []byte, at int) int {
	if len(data) <= at {
		return at + 1
	}
	return at + 1 + int(data[at]) + 2
}

func rtuReplyLength(data []byte) int {
	if len(data) < 3 {
		return 3
	}
	switch function := Function(data[1]); function {
	case ReadCoils, ReadDiscrete, ReadHolding, ReadInput, readEventLog, reportSlaveID, readFileRecord, writeFileRecord,
		readWriteRegisters:
		return counted(data, 2)
	case WriteCoil, WriteRegister, WriteCoils, WriteRegisters, readEventCounter:
		return 8
	case readExceptionStatus:
		return 5
	case maskWriteRegister:
		return 10
	case readQueue:
		return counted(data, 3)
	default:
		if function.Refused() {
			return 5
		}
		return 0
	}
}

func rtuRequestLength(data []byte) int {
	if len(data) < 2 {
		return 2
	}
	switch function := Function(data[1]); function {
	case ReadCoils, ReadDiscrete, ReadHolding, ReadInput, WriteCoil, WriteRegister:
		return 8
	case WriteCoils, WriteRegisters:
		if len(data) > 6 && int(data[6]) != packedSize(function.Table(), int(binary.BigEndian.Uint16(data[4:]))) {
			return 0
		}
		return counted(data, 6)
	case readExceptionStatus, readEventCounter, readEventLog, reportSlaveID:
		return 4
	case readFileRecord, writeFileRecord:
		return counted(data, 2)
	case maskWriteRegister:
		return 10
	case readWriteRegisters:
		return counted(data, 10)
	case readQueue:
		return 6
	case Encapsulated:
		return 7
	}
	return 0
}
