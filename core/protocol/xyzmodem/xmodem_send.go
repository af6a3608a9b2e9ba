package xyzmodem

import (
	"bytes"
	"encoding/binary"
	"errors"
	"serialdeck/core/base/notify"
	"time"
)

const (
	wantCRC    = 'C'
	shortBlock = 128
	longBlock  = 1024
	// turnaround lets lrzsz flush its input after an ACK; a block sent sooner can be lost.
	turnaround = 2 * time.Millisecond
	// alone is the quiet that tells a handshake byte from the same letter in a banner.
	alone = 100 * time.Millisecond
)

// xSender sends XMODEM and YMODEM. It repeats a block only when asked to: if the
// receiver has gone, a shell would run the block as commands.
type xSender struct {
	*line
	crc bool
}

func blockCheck(data []byte, crc bool) []byte {
	if crc {
		return binary.BigEndian.AppendUint16(nil, uint16(crc16.Sum(data)))
	}
	return []byte{byte(sum8.Sum(data))}
}

func (s *xSender) run(files []File) error {
	if err := s.handshake(); err != nil {
		return err
	}
	if !s.Protocol.CarriesNames() {
		return s.sendData(files[0], true)
	}
	for _, f := range files {
		s.Progress(f.Name, 0, f.Size)
		if err := s.deliver(s.block(0, f.info(), 0), true, false); err != nil {
			return err
		}
		if err := s.invitation(); err != nil {
			return err
		}
		if err := s.sendData(f, false); err != nil {
			return err
		}
		if err := s.invitation(); err != nil {
			return err
		}
	}
	return s.deliver(s.block(0, nil, 0), true, true)
}

// handshake waits for a C or NAK that is not part of a word or an escape sequence:
// one that quiet follows, or the last of several that stand by themselves.
func (s *xSender) handshake() error {
	const surelyInviting = 3
	var previous byte
	inARow := 0
	for deadline := s.deadline(); ; {
		if !time.Now().Before(deadline) { // Text that keeps coming is no answer.
			if err := s.retry(errTimeout); err != nil {
				return err
			}
			deadline = s.deadline()
		}
		b, err := s.next(deadline)
		if errors.Is(err, errTimeout) {
			continue
		} else if err != nil {
			return err
		}
		if b == can && previous == can {
			return ErrCancelled
		}
		inSequence := previous == '[' || previous >= '0' && previous <= '9'
		invites := b == nak || b == wantCRC && !inSequence
		switch {
		case invites && b == previous && inARow > 0:
			inARow++
		case invites && previous <= ' ':
			inARow = 1
		default:
			inARow = 0
		}
		previous = b
		still := inARow >= surelyInviting && len(s.unread) == 0
		if !still {
			still, err = s.quiet(alone)
			if err != nil {
				return err
			}
		}
		if still && invites {
			s.crc, s.tries = b == wantCRC, 0
			return nil
		} else if still {
			previous = 0
		}
	}
}

// invitation waits until a YMODEM receiver asks for what comes next.
func (s *xSender) invitation() error {
	for {
		b, _, err := s.answer(s.deadline())
		if b == wantCRC || b == nak {
			return nil
		}
		if b == ack {
			err = errDamaged
		}
		if err := s.retry(err); err != nil {
			return err
		}
	}
}

// answer returns the next ACK, NAK or C, and the text that came instead or before it.
func (s *xSender) answer(deadline time.Time) (b byte, text []byte, err error) {
	for previous := byte(0); ; previous = b {
		b, err = s.next(deadline)
		if err != nil {
			return 0, text, err
		}
		switch {
		case b == can && previous == can:
			return 0, nil, ErrCancelled
		case b == ack, b == nak, b == wantCRC && len(text) < 2:
			return b, text, nil
		case len(text) < longBlock && b != can:
			text = append(text, b)
			if len(text) == 2 {
				deadline = s.within(alone) // This may be a prompt, and nothing more will come.
			}
		}
	}
}

func (s *xSender) block(number byte, data []byte, fill byte) []byte {
	start, size := byte(soh), shortBlock
	if len(data) > shortBlock {
		start, size = stx, longBlock
	}
	body := append(bytes.Clone(data), bytes.Repeat([]byte{fill}, size-len(data))...)
	return append(append([]byte{start, number, ^number}, body...), blockCheck(body, s.crc)...)
}

func (s *xSender) sendData(f File, last bool) error {
	buffer := make([]byte, longBlock)
	for offset, number := int64(0), byte(1); ; number++ {
		s.Progress(f.Name, offset, f.Size)
		size := min(f.Size-offset, longBlock)
		if size == 0 {
			return s.deliver([]byte{eot}, offset == 0, last)
		}
		if s.Protocol == XModem || !s.crc || size <= longBlock-shortBlock { // Short blocks keep the padding small.
			size = min(size, shortBlock)
		}
		if err := f.readAt(buffer[:size], offset); err != nil {
			return err
		}
		if err := s.deliver(s.block(number, buffer[:size], pad), offset == 0, false); err != nil {
			return err
		}
		offset += size
	}
}

// deliver sends a packet until it is acknowledged. For a first packet a C also
// asks for it again. A last packet's ACK is often lost as the receiver exits.
func (s *xSender) deliver(packet []byte, first, last bool) error {
	for s.tries = 0; ; {
		if err := s.put(packet); err != nil {
			return err
		}
		if done, err := s.verdict(first, last, len(packet) == 1); done || err != nil {
			return err
		}
		if err := s.retry(errDamaged); err != nil {
			return err
		}
	}
}

// put drops stale answers first, so that none is taken for this packet's.
func (s *xSender) put(packet []byte) error {
	if err := notify.Sleep(s.ctx, turnaround); err != nil {
		return err
	}
	late, err := s.stream.Receive(s.ctx, time.Time{})
	s.unread = append(s.unread, late...)
	if err != nil {
		return err
	}
	if bytes.Contains(s.unread, []byte{can, can}) {
		return ErrCancelled
	}
	s.unread = nil
	return s.send(packet...)
}

// verdict reports true for an acknowledgement, and false if the packet is wanted again.
func (s *xSender) verdict(first, last, isEOT bool) (bool, error) {
	for deadline, asked := s.deadline(), false; ; {
		b, text, err := s.answer(deadline)
		timedOut := errors.Is(err, errTimeout)
		switch {
		case b == ack:
			return true, nil
		case b == nak, asked && timedOut:
			return false, nil
		case b == wantCRC:
			if !asked && (first || isEOT) { // It may have crossed the packet, and then the ACK follows.
				asked, deadline = true, s.within(time.Second)
			}
			continue
		case last && (errors.Is(err, ErrPeerGone) || timedOut && len(text) >= 2):
			s.unread = append(text, s.unread...)
			return true, nil
		case timedOut && isEOT && len(text) < 2:
			return false, nil
		}
		if err := s.retry(err); err != nil {
			return false, err
		}
		deadline = s.deadline()
	}
}
