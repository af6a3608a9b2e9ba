package xyzmodem

import (
	"bytes"
	"errors"
	"io"
	"serialdeck/core/base/coded"
	"time"
)

// crcTries is how often a C is sent before the checksum form is tried too.
const crcTries = 4

// xReceiver receives XMODEM and YMODEM.
type xReceiver struct {
	*line
	sink Sink
	// crc is the check in use. Until a block has arrived, either is accepted once both were asked for.
	crc, settled, askedBoth bool
	// lostBlock says that the last thing to arrive was a block that could not be read.
	lostBlock bool
}

// xPacket is a block, or the end of a file if data is nil.
type xPacket struct {
	number byte
	data   []byte
}

func (r *xReceiver) run() error {
	r.crc = true
	if !r.Protocol.CarriesNames() {
		return r.receiveData("", -1)
	}
	for files := 0; ; files++ {
		header, err := r.header()
		if err != nil {
			return err
		}
		name, size := parseInfo(header)
		if name == "" && files == 0 {
			return errors.Join(ErrNoFile, r.send(ack))
		}
		if err := r.send(ack); err != nil || name == "" {
			return err
		}
		if err := r.receiveData(name, size); err != nil {
			return err
		}
	}
}

func (r *xReceiver) header() ([]byte, error) {
	for r.tries = 0; ; {
		packet, err := r.ask(wantCRC)
		if err == nil && packet.data != nil && packet.number == 0 {
			return packet.data, nil
		}
		if err == nil { // The last file's end again: our ACK was lost.
			err = r.send(ack)
			if err == nil {
				err = errDamaged
			}
		}
		if err := r.retry(err); err != nil {
			return nil, err
		}
	}
}

func (r *xReceiver) receiveData(name string, size int64) error {
	out, err := r.sink.Begin(name)
	if err != nil {
		return err
	}
	var done int64
	reply, expected, ending, begun := byte(wantCRC), byte(1), false, false
	for r.tries = 0; ; {
		packet, err := r.ask(reply)
		switch {
		case err != nil:
			reply = nak
			if !begun {
				reply = r.invite()
			}
		case packet.data == nil && ending:
			return r.finish(done, size)
		case packet.data == nil: // One byte of noise can look like EOT, so it must come twice.
			reply, ending = nak, true
			continue
		case packet.number == expected:
			done, err = store(out, packet.data, done, size)
			if err != nil {
				return err
			}
			r.Progress(name, done, size)
			reply, expected, ending, begun, r.tries = ack, expected+1, false, true, 0
			continue
		case packet.number == expected-1: // Our ACK was lost.
			reply, ending, err = ack, false, errDamaged
			if !begun {
				reply, err = wantCRC, errors.Join(err, r.send(ack))
			}
		default:
			return coded.Errorf("block_arrived_where", "block %d arrived where %d was due", packet.number, expected)
		}
		if err := r.retry(err); err != nil {
			return err
		}
	}
}

// invite alternates between the two checks for a sender that does not answer C.
func (r *xReceiver) invite() byte {
	if !r.settled && r.tries >= crcTries-1 && r.tries%2 == 1 {
		r.askedBoth = true
		return nak
	}
	return wantCRC
}

func store(out io.Writer, data []byte, done, size int64) (int64, error) {
	if size >= 0 {
		data = data[:min(int64(len(data)), size-done)]
	}
	_, err := out.Write(data)
	return done + int64(len(data)), err
}

func (r *xReceiver) finish(done, size int64) error {
	if r.lostBlock || done < size {
		return coded.Errorf("file_ended_early", "the file ended early, after %d bytes", done)
	}
	if err := r.sink.Finish(); err != nil {
		return err
	}
	return r.send(ack)
}

// ask sends a reply and reads what it brings.
func (r *xReceiver) ask(reply byte) (xPacket, error) {
	if err := r.send(reply); err != nil {
		return xPacket{}, err
	}
	deadline := r.deadline()
	if !r.settled { // A sender that was still starting has missed the invitation.
		deadline = time.Now().Add(min(r.Timeout, time.Duration(r.tries+1)*time.Second))
	}
	for previous := byte(0); ; {
		b, err := r.next(deadline)
		switch {
		case err != nil:
			return xPacket{}, err
		case b == can && previous == can:
			return xPacket{}, ErrCancelled
		case b == soh, b == stx:
			return r.block(map[byte]int{soh: shortBlock, stx: longBlock}[b])
		case b == eot && len(bytes.Trim(r.unread, "\x04")) == 0:
			if still, err := r.quiet(alone / 5); still || err != nil {
				return xPacket{}, err
			}
		case b != can && r.settled: // Before the first block, this is the sender's banner.
			return xPacket{}, r.purge(0)
		}
		previous = b
	}
}

// gather reads up to n bytes; it stops short at a pause.
func (r *xReceiver) gather(n int, pause time.Duration) (data []byte, err error) {
	for len(data) < n {
		if still, err := r.quiet(pause); still || err != nil {
			return data, err
		}
		take := min(n-len(data), len(r.unread))
		data, r.unread = append(data, r.unread[:take]...), r.unread[take:]
	}
	return data, nil
}

func (r *xReceiver) block(size int) (xPacket, error) {
	want := 2 + size + len(blockCheck(nil, r.crc))
	raw, err := r.gather(want, time.Second)
	if err != nil {
		return xPacket{}, err
	}
	crc := r.crc && (len(raw) == want || r.settled || !r.askedBoth)
	if len(raw) <= 2+size || raw[0] != ^raw[1] || !bytes.Equal(raw[2+size:], blockCheck(raw[2:2+size], crc)) {
		if bytes.Contains(raw, cancelSequence[:5]) && len(raw) < want {
			return xPacket{}, ErrCancelled
		}
		return xPacket{}, r.purge(len(raw))
	}
	r.crc, r.settled, r.lostBlock = crc, true, false
	return xPacket{raw[0], raw[2 : 2+size]}, nil
}

// purge drops the rest of a damaged block, so that its bytes are not read as the start of another.
func (r *xReceiver) purge(seen int) error {
	rest, err := r.gather(4*longBlock, alone)
	r.lostBlock = r.lostBlock || seen+len(rest) > shortBlock/2
	if err != nil {
		return err
	}
	return errDamaged
}
