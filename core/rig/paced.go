package rig

import (
	"io"
	"serialdeck/core/protocol/uart"
	"testing"
	"time"
)

// Paced returns a cable to a device that carries bytes at a line's speed, in both directions.
func Paced(t testing.TB, device *Pty, line uart.Settings) *Pty {
	t.Helper()
	cable, far := NewPty(t), device.OpenHost()
	carry := func(to io.Writer, from io.Reader) {
		for free, buffer := time.Now(), make([]byte, 1024); ; {
			asked := time.Now()
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			if time.Since(asked) > time.Millisecond { // The line was idle. If only this goroutine was late, it catches up.
				free = time.Now()
			}
			Pace(to, line, free, buffer[:n])
			free = free.Add(line.WireTime(n))
		}
	}
	go carry(cable.File, far) // It ends when the ptys close.
	cable.Serve(func(host io.ReadWriter) { carry(far, host) })
	return cable
}
