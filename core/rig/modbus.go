package rig

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"serialdeck/core/base/notify"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"strconv"
	"testing"
	"time"

	_ "embed"

	"github.com/stretchr/testify/require"
)

//go:embed slave.py
var slaveScript string

// Pymodbus starts an outside Modbus slave, described in slave.py, and returns the port that leads to it.
func Pymodbus(t testing.TB, framing string) string {
	t.Helper()
	ours, theirs := NullModem(t)
	slave := exec.CommandContext(context.Background(), "/usr/bin/python3", "-c", slaveScript, theirs, framing)
	slave.Stderr = os.Stderr
	out, err := slave.StdoutPipe()
	require.NoError(t, err)
	Start(t, slave)
	ready, _ := bufio.NewReader(out).ReadString('\n')
	require.Equal(t, "ready\n", ready, "pymodbus did not start")
	return ours
}

//go:embed master.py
var masterScript string

// CheckWithPymodbus runs master.py against a slave on a serial port or at a HOST:PORT.
func CheckWithPymodbus(t testing.TB, place string, slave int) {
	t.Helper()
	NeedsLinux(t)
	out, err := exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", masterScript, place,
		strconv.Itoa(slave)).CombinedOutput()
	require.NoError(t, err, "%s: %s", place, out)
	require.Equal(t, "passed\n", string(out))
}

// NullModem returns two ports that lead to each other.
func NullModem(t testing.TB) (first, second string) {
	t.Helper()
	a, b := NewPty(t), NewPty(t)
	a.Serve(func(line io.ReadWriter) { _, _ = io.Copy(b.File, line) })
	b.Serve(func(line io.ReadWriter) { _, _ = io.Copy(a.File, line) })
	return a.Name, b.Name
}

// Flash runs firmware as the device behind the pty.
func (p *Pty) Flash(firmware demo.Firmware) {
	host, board := demo.Cable()
	p.Serve(func(line io.ReadWriter) {
		stopped := Async(func() (int64, error) { firmware(board); return 0, nil })
		relayed := Async(func() (int64, error) { return io.Copy(line, host) })
		_, _ = io.Copy(host, line)
		host.Cut()
		_, _ = stopped()
		_, _ = relayed()
	})
}

// Pace writes data no faster than a line with these settings carries it, starting at from.
func Pace(w io.Writer, s uart.Settings, from time.Time, data []byte) {
	burst := max(s.BaudRate/10/1000, 1) // About a millisecond's worth, as from a USB adapter.
	for sent := 0; sent < len(data); sent += burst {
		end := min(sent+burst, len(data))
		_ = notify.SleepUntil(context.Background(), from.Add(s.WireTime(end)))
		if _, err := w.Write(data[sent:end]); err != nil {
			return
		}
	}
}

// Tshark returns what Wireshark makes of a capture, with no settings of its own.
func Tshark(t testing.TB, path string, args ...string) string {
	t.Helper()
	NeedsLinux(t)
	tshark := exec.CommandContext(t.Context(), "tshark", append([]string{"-n", "-r", path}, args...)...)
	tshark.Env = append(os.Environ(), "WIRESHARK_CONFIG_DIR="+t.TempDir())
	out, err := tshark.Output()
	require.NoError(t, err)
	return string(out)
}
