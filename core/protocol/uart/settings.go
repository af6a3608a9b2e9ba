// Package uart describes a serial line: its speed and character frame, and its control lines.
package uart

import (
	"cmp"
	"fmt"
	"serialdeck/core/base/coded"
	"slices"
	"time"
)

// Values of Settings.Parity and Settings.FlowControl.
const (
	None     = "None"
	Odd      = "Odd"
	Even     = "Even"
	Mark     = "Mark"
	Space    = "Space"
	Software = "Software"
	Hardware = "Hardware"
)

// MaxBaud is the highest speed that may be asked of a driver.
const MaxBaud = 12_000_000

// Settings describe the characters on the wire.
type Settings struct {
	BaudRate    int    `json:"baud_rate"`
	DataBits    int    `json:"data_bits"`
	StopBits    int    `json:"stop_bits"`
	Parity      string `json:"parity"`
	FlowControl string `json:"flow_control"`
}

// Default is 115200 8N1 without flow control.
var Default = Settings{BaudRate: 115200, DataBits: 8, StopBits: 1, Parity: None, FlowControl: None}

// Check refuses what the library would silently replace, such as baud 0.
func (s Settings) Check() error {
	switch {
	case s.BaudRate < 1 || s.BaudRate > MaxBaud:
		return coded.Errorf("baud_rate_not", "baud rate %d is not between 1 and %d", s.BaudRate, MaxBaud)
	case s.DataBits < 5 || s.DataBits > 8:
		return fmt.Errorf("data bits must be 5 to 8, not %d", s.DataBits)
	case s.StopBits != 1 && s.StopBits != 2:
		return fmt.Errorf("stop bits must be 1 or 2, not %d", s.StopBits)
	case !slices.Contains([]string{None, Odd, Even, Mark, Space}, s.Parity):
		return fmt.Errorf("parity must be None, Odd, Even, Mark or Space, not %q", s.Parity)
	case s.FlowControl != None && s.FlowControl != Software && s.FlowControl != Hardware:
		return fmt.Errorf("flow control must be None, Software or Hardware, not %q", s.FlowControl)
	}
	return nil
}

// Or fills the zero fields of s from fallback.
func (s Settings) Or(fallback Settings) Settings {
	return Settings{
		BaudRate:    cmp.Or(s.BaudRate, fallback.BaudRate),
		DataBits:    cmp.Or(s.DataBits, fallback.DataBits),
		StopBits:    cmp.Or(s.StopBits, fallback.StopBits),
		Parity:      cmp.Or(s.Parity, fallback.Parity),
		FlowControl: cmp.Or(s.FlowControl, fallback.FlowControl),
	}
}

// Frame is the usual short form, such as 8N1.
func (s Settings) Frame() string {
	return fmt.Sprintf("%d%.1s%d", s.DataBits, s.Parity, s.StopBits)
}

func (s Settings) String() string {
	flow := map[string]string{Software: " XON/XOFF", Hardware: " RTS/CTS"}[s.FlowControl]
	return fmt.Sprintf("%d %s%s", s.BaudRate, s.Frame(), flow)
}

// WireTime is how long n characters take on the line.
func (s Settings) WireTime(n int) time.Duration {
	bits := 1 + s.DataBits + s.StopBits
	if s.Parity != None {
		bits++
	}
	return time.Duration(float64(n*bits) / float64(s.BaudRate) * float64(time.Second))
}
