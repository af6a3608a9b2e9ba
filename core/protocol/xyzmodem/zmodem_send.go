package xyzmodem

import (
	"bytes"
	"errors"
	"serialdeck/core/base/coded"
	"time"
)

const (
	// firstWord is how long the other side gets to speak first. Until it has, what we send may reach a shell.
	firstWord    = 2 * time.Second
	minSubpacket = 64
	maxBatch     = 15 << 10
	binaryFile   = 1 << 24
)

type zSender struct {
	zLine
	// window is how much the receiver can take before it must acknowledge, or 0 for no limit.
	window    int64
	subpacket int64
	// batch grows on a fast line, to save writes. On a slow one it would delay hearing the receiver.
	batch int
}

func (s *zSender) run(files []File) error {
	if err := s.greet(); err != nil {
		return err
	}
	for _, f := range files {
		s.Progress(f.Name, 0, f.Size)
		position, err := s.offer(f)
		if err == nil {
			err = s.sendFile(f, position)
		}
		if errors.Is(err, ErrSkipped) {
			s.farewell()
		}
		if err != nil {
			return err
		}
	}
	s.farewell()
	return nil
}

func (s *zSender) greet() error {
	for deadline := s.within(firstWord); ; deadline = s.deadline() {
		header, err := s.readHeader(deadline)
		if err == nil && header.kind == zRInit {
			s.sendCRC32, s.window, s.subpacket = header.value&checksCRC32 != 0, int64(header.value&0xFFFF), longBlock
			if s.window == 0 && header.value&(fullDuplex|overlapsIO) != fullDuplex|overlapsIO {
				s.window = longBlock
			}
			s.chooseEscapes(header.value&escapeControl != 0)
			return nil
		}
		if err == nil {
			err = errDamaged
		} else if recoverable(err) {
			if err := s.sendHex(zRQInit, 0); err != nil {
				return err
			}
		}
		if err := s.retry(err); err != nil {
			return err
		}
	}
}

// offer returns the position from which the receiver wants the file.
func (s *zSender) offer(f File) (int64, error) {
	for s.tries = 0; ; {
		s.putHeader(zFile, binaryFile)
		s.putSubpacket(f.info(), endAndAwait)
		if err := s.flush(); err != nil {
			return 0, err
		}
		header, err := s.readHeader(s.deadline())
		for stale := 0; err == nil && header.kind == zRInit && stale < maxTries; stale++ { // It may have crossed the offer.
			header, err = s.readHeader(s.within(firstWord))
		}
		switch {
		case err != nil:
		case header.kind == zRPos:
			return int64(header.value), nil
		case header.kind == zSkip:
			return 0, ErrSkipped
		default:
			err = errDamaged
		}
		if err := s.retry(err); err != nil {
			return 0, err
		}
	}
}

// rewind is the receiver's request to go on from another position.
type rewind int64

func (rewind) Error() string { return "the receiver asked for data again" }
func (rewind) Unwrap() error { return errDamaged }

func (s *zSender) sendFile(f File, position int64) error {
	s.tries = 0
	for furthest, careful, ended := position, false, false; ; {
		if position > f.Size {
			return coded.Errorf("receiver_asked_data", "the receiver asked for data beyond the end of the file")
		}
		next, err := s.sendFrame(f, position, careful)
		if err == nil && next == f.Size {
			err, ended = s.endFile(f), true
			if err == nil {
				return nil
			}
		}
		if ended && errors.Is(err, errWantsNext) { // A stale request to go back crossed its confirmation.
			return nil
		}
		if back, ok := errors.AsType[rewind](err); ok {
			next = int64(back)
		} else if err != nil {
			next = position
		}
		position, careful = next, err != nil
		if position > furthest {
			furthest, s.tries = position, 0
		}
		if err != nil {
			s.subpacket = max(s.subpacket/2, minSubpacket)
			if err := s.retry(err); err != nil {
				return err
			}
		}
	}
}

// sendFrame streams to the end of the file or of the receiver's buffer. After an
// error it is careful: one subpacket, acknowledged, shows that the line is clear.
func (s *zSender) sendFrame(f File, position int64, careful bool) (int64, error) {
	stop := f.Size
	if careful {
		stop = min(stop, position+s.subpacket)
	}
	if s.window > 0 {
		stop = min(stop, position+s.window)
	}
	s.putHeader(zData, uint32(position))
	for buffer := make([]byte, longBlock); ; s.subpacket = min(s.subpacket+minSubpacket/2, longBlock) {
		data, end := buffer[:min(s.subpacket, stop-position)], byte(goOn)
		if err := f.readAt(data, position); err != nil {
			return 0, err
		}
		position += int64(len(data))
		if position == f.Size && s.window == 0 {
			end = endFrame
		} else if position == stop {
			end = endAndAwait
		}
		s.putSubpacket(data, end)
		if end == goOn && len(s.out) < s.batch {
			continue
		}
		began := time.Now()
		if err := s.flush(); err != nil {
			return 0, err
		}
		s.batch = min(s.batch+longBlock, maxBatch)
		if time.Since(began) > 5*time.Millisecond {
			s.batch = 0
		}
		s.Progress(f.Name, position, f.Size)
		switch end {
		case endFrame:
			return position, nil
		case endAndAwait:
			return position, s.await(zHeader{zAck, uint32(position)})
		}
		if err := s.listen(); err != nil {
			return 0, err
		}
	}
}

// listen looks, without waiting, for the receiver's objection.
func (s *zSender) listen() error {
	for range maxTries {
		if err := s.fill(time.Time{}); err != nil {
			return ignoring(err)
		}
		at := bytes.IndexAny(s.unread, "*\x18")
		if at < 0 {
			s.unread = nil
			return nil
		}
		s.unread = s.unread[at:]
		header, err := s.readHeader(s.within(alone))
		if err == nil {
			err = objection(header)
		} else {
			err = ignoring(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ignoring drops an error that the protocol recovers from by itself.
func ignoring(err error) error {
	if recoverable(err) {
		return nil
	}
	return err
}

var errWantsNext = coded.Errorf("receiver_gave_up", "the receiver gave up on the file")

func objection(h zHeader) error {
	switch h.kind {
	case zRPos:
		return rewind(h.value)
	case zSkip:
		return ErrSkipped
	case zRInit:
		return errWantsNext
	case zFin:
		return coded.Errorf("receiver_ended_session", "the receiver ended the session before the file was complete")
	}
	return nil
}

func (s *zSender) await(want zHeader) error {
	for deadline := s.deadline(); ; {
		header, err := s.readHeader(deadline)
		if err != nil || header.kind == want.kind && (header == want || want.kind == zRInit) {
			return err
		}
		if err := objection(header); err != nil {
			return err
		}
	}
}

// endFile succeeds only when the receiver, having closed the file, asks for the next.
func (s *zSender) endFile(f File) error {
	for {
		s.putHeader(zEOF, uint32(f.Size))
		if err := s.flush(); err != nil {
			return err
		}
		err := s.await(zHeader{kind: zRInit})
		if _, again := errors.AsType[rewind](err); err == nil || again {
			return err
		}
		if err := s.retry(err); err != nil {
			return err
		}
	}
}

// farewell cannot fail the transfer: every file has been confirmed.
func (s *zSender) farewell() {
	for range 3 {
		if s.sendHex(zFin, 0) != nil {
			return
		}
		header, err := s.readHeader(s.within(firstWord))
		for stale := 0; err == nil && header.kind != zFin && stale < maxTries; stale++ {
			header, err = s.readHeader(s.within(firstWord))
		}
		if err == nil {
			_ = s.send('O', 'O')
		}
		if !recoverable(err) {
			return
		}
	}
}
