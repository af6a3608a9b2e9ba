// Package xyzmodem speaks XMODEM, XMODEM-1K, YMODEM and ZMODEM over a byte
// stream. Files are streamed, and bytes after a protocol's end are handed back.
package xyzmodem

import (
	"context"
	"fmt"
	"io"
	"math"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/checksum"
	"strconv"
	"strings"
	"time"
)

// Protocol names a protocol as the tools do.
type Protocol string

// The protocols.
const (
	XModem   Protocol = "xmodem"
	XModem1K Protocol = "xmodem-1k"
	YModem   Protocol = "ymodem"
	ZModem   Protocol = "zmodem"
)

// CarriesNames reports whether the protocol sends names and sizes, and so batches.
func (p Protocol) CarriesNames() bool { return p == YModem || p == ZModem }

// maxTries is how many time-outs or errors in a row end a transfer.
const maxTries = 16

// Ways in which a transfer ends early.
var (
	ErrCancelled = coded.Errorf("cancelled_there", "the other side cancelled the transfer")
	ErrSkipped   = coded.Errorf("other_side_refused",
		"the other side refused the file; it may exist already, or its folder may not be writable")
	ErrNoFile = coded.Errorf("other_side_sent", "the other side sent no file")
	// ErrPeerGone is what a Stream returns when it knows that the other program has ended.
	ErrPeerGone = coded.Errorf("program_other_side", "the program on the other side has ended")

	errTimeout = coded.Errorf("no_answer", "no answer")
	errDamaged = coded.Errorf("damaged_data", "damaged data")
)

// Stream is a two-way line.
type Stream interface {
	Send(ctx context.Context, data []byte) error
	// Receive returns no bytes and no error at the deadline.
	Receive(ctx context.Context, deadline time.Time) ([]byte, error)
	Unread(data []byte)
}

// Options describe a transfer.
type Options struct {
	Protocol Protocol
	// Timeout is the wait for each answer.
	Timeout time.Duration
	// Progress is first called when the other side has answered. The size is -1 if unknown.
	Progress func(name string, done, size int64)
}

// File is a file to send.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
	Data     io.ReaderAt
}

// Sink takes received files, one after another.
type Sink interface {
	// Begin starts a file. The name is the sender's and cannot be trusted; XMODEM has none.
	Begin(name string) (io.Writer, error)
	// Finish says that the file is complete.
	Finish() error
}

// Send sends files. XMODEM takes exactly one.
func Send(ctx context.Context, stream Stream, o Options, files []File) error {
	if len(files) == 0 || len(files) > 1 && !o.Protocol.CarriesNames() {
		return coded.Errorf("cannot_send_files", "%s cannot send %d files at once", o.Protocol, len(files))
	}
	for _, f := range files {
		if f.Size > math.MaxUint32 || len(f.Name) > 255 {
			return coded.Errorf("files_up_gib", "%.40s: files up to 4 GiB, with names up to 255 bytes, can be sent", f.Name)
		}
	}
	l := &line{ctx: ctx, stream: stream, Options: o}
	if o.Protocol == ZModem {
		return l.end((&zSender{zLine: zLine{line: l}}).run(files))
	}
	return l.end((&xSender{line: l}).run(files))
}

// Receive receives files until the sender has no more.
func Receive(ctx context.Context, stream Stream, o Options, sink Sink) error {
	l := &line{ctx: ctx, stream: stream, Options: o}
	if o.Protocol == ZModem {
		return l.end((&zReceiver{zLine: zLine{line: l}, sink: sink}).run())
	}
	return l.end((&xReceiver{line: l, sink: sink}).run())
}

// info is the name and size as YMODEM and ZMODEM send them. The mode marks a plain Unix file.
func (f File) info() []byte {
	return fmt.Appendf(nil, "%s\x00%d %o 100644\x00", f.Name, f.Size, max(f.Modified.Unix(), 0))
}

func parseInfo(info []byte) (name string, size int64) {
	name, rest, _ := strings.Cut(string(info), "\x00")
	rest, _, _ = strings.Cut(rest, "\x00")
	digits, _, _ := strings.Cut(rest, " ")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || size < 0 {
		size = -1
	}
	return name, size
}

// readAt fills buffer, since a file that has shrunk must not be padded.
func (f File) readAt(buffer []byte, offset int64) error {
	if n, err := f.Data.ReadAt(buffer, offset); n < len(buffer) {
		return coded.Errorf("cannot_read", "cannot read %s: %w", f.Name, err)
	}
	return nil
}

var (
	sum8  = checksum.Must("sum8")
	crc16 = checksum.Must("CRC-16/XMODEM")
	crc32 = checksum.Must("CRC-32")
)
