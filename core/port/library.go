package port

import (
	"errors"
	"reflect"
	"serialdeck/core/protocol/uart"

	"go.bug.st/serial"
)

// libraryHandle reads the descriptor that go.bug.st/serial keeps private.
// Every test that opens a pty fails if the field moves.
func libraryHandle(p serial.Port) (uintptr, error) {
	field := reflect.ValueOf(p).Elem().FieldByName("handle")
	switch {
	case field.CanInt():
		return uintptr(field.Int()), nil
	case field.CanUint():
		return uintptr(field.Uint()), nil
	}
	return 0, errors.New("this version of go.bug.st/serial has no handle field")
}

var parities = map[string]serial.Parity{
	uart.None: serial.NoParity, uart.Odd: serial.OddParity, uart.Even: serial.EvenParity, uart.Mark: serial.MarkParity,
	uart.Space: serial.SpaceParity,
}

// libraryMode is the settings as go.bug.st/serial takes them.
func libraryMode(s uart.Settings) *serial.Mode {
	stop := serial.OneStopBit
	if s.StopBits == 2 {
		stop = serial.TwoStopBits
	}
	return &serial.Mode{BaudRate: s.BaudRate, DataBits: s.DataBits, Parity: parities[s.Parity], StopBits: stop}
}
