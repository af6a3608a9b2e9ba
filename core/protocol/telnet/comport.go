package telnet

import (
	"encoding/binary"
	"serialdeck/core/protocol/uart"
	"slices"
)

// Code says what a com port message is about. A server's message has the client's code plus FromServer.
type Code byte

// The codes.
const (
	Signature Code = iota
	SetBaudRate
	SetDataBits
	SetParity
	SetStopBits
	SetControl
	LineState
	ModemState
	Suspend
	Resume
	SetLineMask
	SetModemMask
	Purge

	FromServer Code = 100
)

// Values of SetControl. Each group begins with the value that only asks, and then has "on" before "off".
const (
	AskFlow        = 0
	AskBreak       = 4
	AskDTR         = 7
	AskRTS         = 10
	AskInboundFlow = 13
)

// PurgeSending is the value of Purge for what waits to go to the device.
const PurgeSending = 2

// Message is one com port subnegotiation. A setting's value 0 only asks for it.
type Message struct {
	Code  Code
	Value int
}

// ParseMessage reports whether text is a message with a value of the right size.
func ParseMessage(text []byte) (m Message, ok bool) {
	if len(text) == 0 {
		return m, false
	}
	m.Code = Code(text[0])
	switch value, code := text[1:], m.Code%FromServer; {
	case code == SetBaudRate && len(value) == 4:
		m.Value = int(binary.BigEndian.Uint32(value) & 0x7FFFFFFF)
	case code != SetBaudRate && code != Signature && len(value) == 1:
		m.Value = int(value[0])
	default:
		return m, len(value) == 0 && (code == Signature || code >= LineState && code <= Resume)
	}
	return m, true
}

// Bytes is the message as it is sent.
func (m Message) Bytes() []byte {
	if m.Code%FromServer == SetBaudRate {
		return Subnegotiation(m.Code, binary.BigEndian.AppendUint32(nil, uint32(m.Value)))
	}
	return Subnegotiation(m.Code, []byte{byte(m.Value)})
}

// Subnegotiation frames any com port message.
func Subnegotiation(code Code, value []byte) []byte {
	return slices.Concat([]byte{IAC, subBegin, byte(ComPort), byte(code)}, Escape(value), []byte{IAC, subEnd})
}

// Topic is the same for a request and its answer: the client's message that only asks about that thing.
func (m Message) Topic() Message {
	topic := Message{Code: m.Code % FromServer}
	if topic.Code != SetControl || m.Value == 17 || m.Value == 19 { // Those are DCD and DSR flow control.
		return topic
	}
	for _, group := range []int{AskBreak, AskDTR, AskRTS, AskInboundFlow} {
		if m.Value >= group {
			topic.Value = group
		}
	}
	return topic
}

// Switch is the message that turns break, DTR or RTS on or off.
func Switch(group int, on bool) Message {
	if on {
		return Message{SetControl, group + 1}
	}
	return Message{SetControl, group + 2}
}

// The values of SetParity and of flow control count from 1 in these lists.
var (
	parities = []string{uart.None, uart.Odd, uart.Even, uart.Mark, uart.Space}
	flows    = []string{uart.None, uart.Software, uart.Hardware}
)

// MessagesFor returns the messages that set a line.
func MessagesFor(s uart.Settings) []Message {
	return []Message{
		{SetBaudRate, s.BaudRate},
		{SetDataBits, s.DataBits},
		{SetParity, slices.Index(parities, s.Parity) + 1},
		{SetStopBits, s.StopBits},
		{SetControl, slices.Index(flows, s.FlowControl) + 1},
	}
}

// ApplyTo returns the settings with the one that the message sets.
// A value that means nothing gives settings that fail Check.
func (m Message) ApplyTo(s uart.Settings) uart.Settings {
	named := func(names []string) string {
		if m.Value < 1 || m.Value > len(names) {
			return "?"
		}
		return names[m.Value-1]
	}
	switch m.Topic() {
	case Message{Code: SetBaudRate}:
		s.BaudRate = m.Value
	case Message{Code: SetDataBits}:
		s.DataBits = m.Value
	case Message{Code: SetParity}:
		s.Parity = named(parities)
	case Message{Code: SetStopBits}:
		s.StopBits = m.Value
	case Message{SetControl, AskFlow}:
		s.FlowControl = named(flows)
	}
	return s
}

// The bits of ModemState.
const (
	ctsBit = 0x10 << iota
	dsrBit
	ringBit
	carrierBit
)

// ModemOf reads the value of ModemState.
func ModemOf(value int) uart.Modem {
	return uart.Modem{CTS: value&ctsBit != 0, DSR: value&dsrBit != 0, RI: value&ringBit != 0, DCD: value&carrierBit != 0}
}

// ModemValue is the value of ModemState. Its low bits say what has changed since the last one.
func ModemValue(m uart.Modem, last int) (value int) {
	for bit, on := range map[int]bool{ctsBit: m.CTS, dsrBit: m.DSR, ringBit: m.RI, carrierBit: m.DCD} {
		if on {
			value |= bit
		}
	}
	return value | (value^last)>>4
}
