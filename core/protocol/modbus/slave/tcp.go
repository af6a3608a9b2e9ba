package slave

import (
	"bufio"
	"context"
	"io"
	"net"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"time"
)

// stalledFor is how long a client may leave its replies unread.
const stalledFor = 10 * time.Second

// ErrNotModbus ends a connection that speaks something else, such as a browser's.
var ErrNotModbus = coded.Errorf("does_not_speak", "it does not speak Modbus TCP")

// ServeTCP answers one client's requests in order, until it leaves or ctx ends. It closes the connection.
func ServeTCP(ctx context.Context, conn net.Conn, handle Handler) error {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	frames := bufio.NewScanner(conn)
	frames.Split(splitTCP)
	for frames.Scan() {
		request, _ := modbus.TCP.Decode(frames.Bytes()) // splitTCP has checked it.
		response := handle(ctx, request)
		if response.Silent {
			continue
		}
		_ = conn.SetWriteDeadline(time.Now().Add(stalledFor)) // The write meets any fault.
		if _, err := conn.Write(response.frame(modbus.TCP, request)); err != nil {
			return err
		}
	}
	return frames.Err()
}

func splitTCP(data []byte, atEnd bool) (advance int, frame []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	heard, undecided := (&modbus.Splitter{Framing: modbus.TCP}).Cut(data, false)
	switch {
	case undecided && atEnd:
		return 0, nil, io.ErrUnexpectedEOF
	case undecided:
		return 0, nil, nil
	case heard.Length == 0:
		return 0, nil, ErrNotModbus
	}
	return heard.Length, data[:heard.Length], nil
}
