package xyzmodem

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"serialdeck/core/base/coded"
	"slices"
	"time"
)

// Frame types.
const (
	zRQInit  = 0
	zRInit   = 1
	zSInit   = 2
	zAck     = 3
	zFile    = 4
	zSkip    = 5
	zAbort   = 7
	zFin     = 8
	zRPos    = 9
	zData    = 10
	zEOF     = 11
	zFErr    = 12
	zCommand = 18
)

// How a data subpacket ends.
const (
	endFrame    = 'h' // A header follows.
	goOn        = 'i'
	goOnAndAck  = 'j'
	endAndAwait = 'k'
)

// A receiver's abilities, in the top byte of its ZRINIT. The low two bytes are its buffer's size.
const (
	fullDuplex    = 0x01 << 24
	overlapsIO    = 0x02 << 24
	checksCRC32   = 0x20 << 24
	escapeControl = 0x40 << 24
)

const (
	zDLE         = can
	xon          = 0x11
	maxSubpacket = 8192
)

// ZModemOffer is how a sender begins. A terminal that sees it can offer to receive.
const ZModemOffer = "**\x18B00"

type zHeader struct {
	kind byte
	// value is a position, or flags with the first in the top byte.
	value uint32
}

// zLine reads and writes ZMODEM's frames.
type zLine struct {
	*line
	sendCRC32, gotCRC32 bool
	escapes             [256]bool
	out, in             []byte
}

// chooseEscapes always includes CR, LF and Ctrl-O. If the receiver dies, a shell
// gets the rest of the data, and must never find a key in it that runs a line.
func (z *zLine) chooseEscapes(allControls bool) {
	for b := range z.escapes {
		z.escapes[b] = allControls && b&0x60 == 0 || bytes.IndexByte([]byte("\x18\x11\x91\x13\x93\r\n\x0F"), byte(b)) >= 0
	}
}

func (h zHeader) bytes() []byte { return binary.LittleEndian.AppendUint32([]byte{h.kind}, h.value) }

func zCheck(crc32bit bool, data, end []byte) []byte {
	covered := slices.Concat(data, end)
	if crc32bit {
		return binary.LittleEndian.AppendUint32(nil, uint32(crc32.Sum(covered)))
	}
	return binary.BigEndian.AppendUint16(nil, uint16(crc16.Sum(covered)))
}

func (z *zLine) sendHex(kind byte, value uint32) error {
	raw := zHeader{kind, value}.bytes()
	frame := append(hex.AppendEncode([]byte("**\x18B"), append(raw, zCheck(false, raw, nil)...)), '\r', 0x8A)
	if kind != zFin && kind != zAck {
		frame = append(frame, xon)
	}
	return z.send(frame...)
}

func (z *zLine) put(data []byte) {
	out := z.out
	for _, b := range data {
		if z.escapes[b] {
			out = append(out, zDLE, b^0x40)
		} else {
			out = append(out, b)
		}
	}
	z.out = out
}

func (z *zLine) putHeader(kind byte, value uint32) {
	raw := zHeader{kind, value}.bytes()
	z.out = append(z.out, '*', zDLE, map[bool]byte{false: 'A', true: 'C'}[z.sendCRC32])
	z.put(append(raw, zCheck(z.sendCRC32, raw, nil)...))
}

func (z *zLine) putSubpacket(data []byte, end byte) {
	z.put(data)
	z.out = append(z.out, zDLE, end)
	z.put(zCheck(z.sendCRC32, data, []byte{end}))
}

func (z *zLine) flush() error {
	err := z.send(z.out...)
	z.out = z.out[:0]
	return err
}

// readHeader skips everything up to the next header.
func (z *zLine) readHeader(deadline time.Time) (zHeader, error) {
	var before [2]byte
	for cans := 0; ; {
		b, err := z.next(deadline)
		if err != nil {
			return zHeader{}, err
		}
		cans++
		if b != can {
			cans = 0
		} else if cans == 5 {
			return zHeader{}, ErrCancelled
		}
		if before == [2]byte{'*', zDLE} && b >= 'A' && b <= 'C' {
			return z.readHeaderBody(b)
		}
		before = [2]byte{before[1], b}
	}
}

func (z *zLine) readHeaderBody(form byte) (zHeader, error) {
	z.gotCRC32 = form == 'C'
	size := 5 + len(zCheck(z.gotCRC32, nil, nil))
	if form == 'B' {
		size *= 2
	}
	raw, err := z.readEscaped(size)
	if err != nil {
		return zHeader{}, err
	}
	if form == 'B' {
		raw, _ = hex.AppendDecode(nil, raw) // What is not hex comes out too short.
		z.skipLineEnd()
	}
	if len(raw) < 7 || !bytes.Equal(raw[5:], zCheck(z.gotCRC32, raw[:5], nil)) {
		return zHeader{}, errDamaged
	}
	header := zHeader{raw[0], binary.LittleEndian.Uint32(raw[1:])}
	if header.kind == zAbort || header.kind == zFErr {
		return header, coded.Errorf("other_side_could", "the other side could not read or write the file")
	}
	return header, nil
}

func (z *zLine) skipLineEnd() {
	for _, ending := range []byte("\r\n") {
		if z.fill(z.within(alone)) == nil && z.unread[0]&0x7F == ending {
			z.unread = z.unread[1:]
		}
	}
}

// readByte undoes the escaping. isEnd marks the end of a subpacket.
func (z *zLine) readByte() (b byte, isEnd bool, err error) {
	const longestRun = 64 // Of flow control characters.
	for cans, run := 0, 0; run < longestRun; run++ {
		b, err = z.next(z.deadline())
		if err != nil {
			return 0, false, err
		}
		switch {
		case b == zDLE:
			cans++
			if cans == 5 {
				return 0, false, ErrCancelled
			}
		case b&0x7F == xon, b&0x7F == 0x13:
		case cans == 0:
			return b, false, nil
		case cans == 1 && b >= endFrame && b <= endAndAwait:
			return b, true, nil
		case cans == 1 && (b == 'l' || b == 'm'):
			return 0x7F | (b-'l')<<7, false, nil
		case cans == 1 && b&0x60 == 0x40:
			return b ^ 0x40, false, nil
		default:
			return 0, false, errDamaged
		}
	}
	return 0, false, errDamaged
}

func (z *zLine) readEscaped(n int) ([]byte, error) {
	data := make([]byte, n)
	for i := range data {
		b, isEnd, err := z.readByte()
		if err == nil && isEnd {
			err = errDamaged
		}
		data[i] = b
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

var special = [256]bool{zDLE: true, 0x11: true, 0x91: true, 0x13: true, 0x93: true}

// takePlain moves the buffered bytes that need no thought.
func (z *zLine) takePlain() {
	in, unread, i := z.in, z.unread, 0
	for ; i < len(unread) && len(in) <= maxSubpacket; i++ {
		b := unread[i]
		if special[b] {
			if b != zDLE || i+1 == len(unread) || unread[i+1]&0x60 != 0x40 {
				break
			}
			i++
			b = unread[i] ^ 0x40
		}
		in = append(in, b)
	}
	z.in, z.unread = in, unread[i:]
}

// readSubpacket returns data that is valid until the next call.
func (z *zLine) readSubpacket() (data []byte, end byte, err error) {
	for z.in = z.in[:0]; len(z.in) <= maxSubpacket; {
		z.takePlain()
		b, isEnd, err := z.readByte()
		if err != nil {
			return nil, 0, err
		}
		if !isEnd {
			z.in = append(z.in, b)
			continue
		}
		want := zCheck(z.gotCRC32, z.in, []byte{b})
		got, err := z.readEscaped(len(want))
		if err == nil && !bytes.Equal(got, want) {
			err = errDamaged
		}
		return z.in, b, err
	}
	return nil, 0, errDamaged
}
