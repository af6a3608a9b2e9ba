// Package smp is the Simple Management Protocol of Zephyr and MCUboot, as it goes over a console: a packet is one or
// more lines of base64, between which the board may print other text.
//
// Invariant: every byte that is no part of a whole packet is given back as text.
package smp

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"serialdeck/core/protocol/checksum"
	"slices"
)

const (
	firstMark = "\x06\x09"
	laterMark = "\x04\x14"
	// lineBytes is what one line carries. With its mark and its line feed, that is the 127 characters allowed.
	lineBytes   = 93
	longestLine = 2048
	// Framing is the length before a packet and the checksum after it.
	Framing    = 4
	HeaderSize = 8
	// secondVersion asks for each group's own error codes.
	secondVersion = 1 << 3
)

var crc = checksum.Must("CRC-16/XMODEM")

// Op says whether a packet reads or writes. Its response has the next number.
type Op byte

// The operations of requests.
const (
	Read  Op = 0
	Write Op = 2
)

// Command is what a request asks for.
type Command struct {
	Op    Op
	Group uint16
	ID    byte
}

// Packet is a request or a response. Its Body is CBOR.
type Packet struct {
	Command
	Sequence byte
	Body     []byte
}

// Answers reports whether the packet is the response to a request.
func (p Packet) Answers(request Packet) bool {
	return p.Command == Command{request.Op + 1, request.Group, request.ID} && p.Sequence == request.Sequence
}

// Lines returns the packet as it is sent.
func (p Packet) Lines() (lines [][]byte) {
	big := binary.BigEndian
	packet := big.AppendUint16([]byte{byte(p.Op) | secondVersion, 0}, uint16(len(p.Body)))
	packet = append(append(big.AppendUint16(packet, p.Group), p.Sequence, p.ID), p.Body...)
	packet = big.AppendUint16(packet, uint16(crc.Sum(packet)))
	mark := firstMark
	for part := range slices.Chunk(append(big.AppendUint16(nil, uint16(len(packet))), packet...), lineBytes) {
		lines = append(lines, append(base64.StdEncoding.AppendEncode([]byte(mark), part), '\n'))
		mark = laterMark
	}
	return lines
}

// Splitter takes a console's bytes apart into packets and text.
type Splitter struct {
	// held is an unfinished line from its mark on, or a last byte that may begin a mark.
	held []byte
	// lines are those of the unfinished packet, and framed is what they carry.
	lines, framed []byte
}

// Feed takes the next bytes.
func (s *Splitter) Feed(data []byte) (packets []Packet, text []byte) {
	for _, b := range data {
		s.held = append(s.held, b)
		isMarked := s.startsWith(firstMark) || s.framed != nil && s.startsWith(laterMark)
		switch {
		case !isMarked && len(s.held) == 2: // The second byte may begin a mark itself.
			text = append(text, s.held[0])
			s.held = nil
			_, more := s.Feed([]byte{b})
			text = append(text, more...)
		case !isMarked || len(s.held) > longestLine:
			text, s.held = append(text, s.held...), nil
		case b == '\n':
			packet, broken := s.endLine()
			text = append(text, broken...)
			if packet != nil {
				packets = append(packets, *packet)
			}
		}
	}
	return packets, text
}

func (s *Splitter) startsWith(mark string) bool {
	return bytes.HasPrefix([]byte(mark), s.held[:min(len(s.held), len(mark))])
}

// Rest gives up what is unfinished.
func (s *Splitter) Rest() []byte {
	rest := append(s.lines, s.held...)
	*s = Splitter{}
	return rest
}

// endLine returns the packet that the held line completes, or the lines of one that is broken.
func (s *Splitter) endLine() (whole *Packet, broken []byte) {
	line := s.held
	s.held = nil
	if bytes.HasPrefix(line, []byte(firstMark)) {
		broken = s.Rest()
	}
	s.lines = append(s.lines, line...)
	framed, err := base64.StdEncoding.AppendDecode(s.framed, line[len(firstMark):])
	if err != nil || len(framed) < 2 {
		return nil, append(broken, s.Rest()...)
	}
	s.framed = framed
	big := binary.BigEndian
	length, packet := int(big.Uint16(framed)), framed[2:]
	if len(packet) < length {
		return nil, broken
	}
	if len(packet) != length || length < HeaderSize+crc.Size || crc.Sum(packet) != 0 {
		return nil, append(broken, s.Rest()...)
	}
	s.Rest()
	const opBits = 7
	command := Command{Op(packet[0] & opBits), big.Uint16(packet[4:]), packet[7]}
	return &Packet{command, packet[6], packet[HeaderSize : length-crc.Size]}, broken
}
