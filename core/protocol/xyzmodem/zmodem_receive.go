package xyzmodem

import (
	"errors"
	"io"
	"math"
	"serialdeck/core/base/coded"
)

type zReceiver struct {
	zLine
	sink Sink

	files          int
	out            io.Writer // Nil between files.
	name           string
	size, position int64
}

// prompt asks for what is due: the next file, or this one from where it stands.
func (r *zReceiver) prompt() error {
	if r.out == nil {
		return r.sendHex(zRInit, fullDuplex|overlapsIO|checksCRC32)
	}
	return r.sendHex(zRPos, uint32(r.position))
}

func (r *zReceiver) run() error {
	for deadline := r.within(firstWord); ; deadline = r.deadline() {
		header, err := r.readHeader(deadline)
		if err == nil && header.kind == zFin {
			return r.farewell()
		}
		if err == nil {
			err = r.handle(header)
		}
		if err == nil {
			continue
		}
		if err := r.retry(err); err != nil {
			return err
		}
		if err := r.prompt(); err != nil {
			return err
		}
	}
}

// handle returns errDamaged for whatever should be answered by asking again.
func (r *zReceiver) handle(h zHeader) error {
	here := r.out != nil && int64(h.value) == r.position
	switch {
	case h.kind == zCommand:
		return coded.Errorf("sender_asked_run", "the sender asked to run a command here, which is never done")
	case h.kind == zSInit:
		if _, _, err := r.readSubpacket(); err != nil {
			return err
		}
		return errors.Join(r.retry(errDamaged), r.sendHex(zAck, 1))
	case h.kind == zFile:
		return r.begin()
	case h.kind == zData && here:
		return r.receiveFrame()
	case h.kind == zEOF && here:
		if err := r.sink.Finish(); err != nil {
			return err
		}
		r.out, r.files, r.tries = nil, r.files+1, 0
		return r.prompt()
	}
	return errDamaged
}

func (r *zReceiver) begin() error {
	info, _, err := r.readSubpacket()
	if err != nil {
		return err
	}
	name, size := parseInfo(info)
	if r.out != nil && name != r.name {
		return coded.Errorf("sender_gave_up", "the sender gave up on %.60q", r.name)
	} else if r.out != nil {
		return errDamaged // It did not hear our answer.
	}
	r.out, err = r.sink.Begin(name)
	if err != nil {
		return err
	}
	r.name, r.size, r.position, r.tries = name, size, 0, 0
	r.Progress(name, 0, size)
	return r.prompt()
}

func (r *zReceiver) receiveFrame() error {
	for {
		data, end, err := r.readSubpacket()
		if err == nil {
			_, err = r.out.Write(data)
		}
		if err != nil {
			return err
		}
		r.position += int64(len(data))
		if r.position > math.MaxUint32 {
			return coded.Errorf("file_larger_than", "the file is larger than ZMODEM's 4 GiB")
		}
		if len(data) > 0 {
			r.tries = 0
		}
		r.Progress(r.name, r.position, r.size)
		if end == goOnAndAck || end == endAndAwait {
			err = r.sendHex(zAck, uint32(r.position))
		}
		if err != nil || end == endFrame || end == endAndAwait {
			return err
		}
	}
}

// farewell takes the sender's "OO" if it comes, and leaves a prompt that comes instead.
func (r *zReceiver) farewell() error {
	err := r.sendHex(zFin, 0)
	for range 2 {
		if r.fill(r.within(5*alone)) != nil || r.unread[0] != 'O' {
			break
		}
		r.unread = r.unread[1:]
	}
	switch {
	case r.out != nil:
		return coded.Errorf("sender_ended_after", "the sender ended after %d bytes of %.60q", r.position, r.name)
	case r.files == 0:
		return errors.Join(ErrNoFile, err)
	}
	return nil
}
