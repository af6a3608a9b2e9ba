package port_test

import (
	"context"
	"os"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func open(t *testing.T, s uart.Settings) (*rig.Pty, port.Device) {
	t.Helper()
	device := rig.NewPty(t)
	p, err := port.System{}.Open(t.Context(), device.Name, s, uart.Lines{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = p.Close() })
	return device, p
}

func termios(t *testing.T, device *rig.Pty) (modes *unix.Termios) {
	t.Helper()
	raw, err := device.SyscallConn()
	require.NoError(t, err)
	require.NoError(t, raw.Control(func(fd uintptr) { modes, err = unix.IoctlGetTermios(int(fd), unix.TCGETS2) }))
	require.NoError(t, err)
	return modes
}

func TestEveryByteValuePassesBothWays(t *testing.T) {
	device, p := open(t, uart.Default)
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	_, err := p.Write(t.Context(), all)
	require.NoError(t, err)
	device.Expect(string(all))
	device.Say(string(all))
	var got []byte
	for buffer := make([]byte, 256); len(got) < len(all); {
		n, err := p.Read(buffer)
		require.NoError(t, err)
		got = append(got, buffer[:n]...)
	}
	require.Equal(t, all, got)
}

func TestSettingsReachTheDriver(t *testing.T) {
	device, p := open(t, uart.Settings{
		BaudRate: 74880, DataBits: 7, StopBits: 2, Parity: uart.Even, FlowControl: uart.Hardware,
	})
	modes := termios(t, device)
	require.EqualValues(t, 74880, modes.Ospeed)
	require.EqualValues(t, unix.CRTSCTS|unix.CSTOPB, modes.Cflag&(unix.CRTSCTS|unix.CSTOPB))
	require.NoError(t, p.Configure(uart.Default))
	modes = termios(t, device)
	require.EqualValues(t, 115200, modes.Ospeed)
	require.Zero(t, modes.Cflag&unix.CRTSCTS)
	require.ErrorIs(t, p.SetLines(uart.Lines{DTR: true}), port.ErrNoModemLines)
}

func TestXOFFStallsAWriteThatCanBeCancelled(t *testing.T) {
	settings := uart.Default
	settings.FlowControl = uart.Software
	device, p := open(t, settings)
	device.Say("\x13x")
	_, err := p.Read(make([]byte, 1))
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	n, err := p.Write(ctx, []byte("held"))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Zero(t, n)
	device.Say("\x11")
	_, err = p.Write(t.Context(), []byte("next"))
	require.NoError(t, err)
	require.Equal(t, "next", device.Drain())
}

func TestAnUnplugAndOurOwnCloseAreToldApart(t *testing.T) {
	device, p := open(t, uart.Default)
	require.NoError(t, device.Close())
	_, err := p.Read(make([]byte, 1))
	require.ErrorIs(t, err, port.ErrGone)

	_, p = open(t, uart.Default)
	read := rig.Async(func() (int, error) { return p.Read(make([]byte, 1)) })
	require.NoError(t, p.Close())
	_, err = read()
	require.ErrorIs(t, err, os.ErrClosed)
	_, err = p.Write(t.Context(), []byte("late"))
	require.ErrorIs(t, err, os.ErrClosed)
}

func TestOpenNamesTheCause(t *testing.T) {
	device, p := open(t, uart.Default)
	slow := uart.Default
	slow.BaudRate = 300
	for name, cause := range map[string]error{
		t.TempDir() + "/missing": port.ErrNotFound, t.TempDir(): port.ErrNotSerial, os.DevNull: port.ErrNotSerial,
		device.Name: port.ErrBusy,
	} {
		_, err := port.System{}.Open(t.Context(), name, slow, uart.Lines{})
		require.ErrorIs(t, err, cause)
		require.ErrorContains(t, err, name)
	}
	require.EqualValues(t, 115200, termios(t, device).Ospeed, "a refused open leaves the holder's settings alone")
	require.NoError(t, p.Close())
	again, err := port.System{}.Open(t.Context(), device.Name, slow, uart.Lines{})
	require.NoError(t, err, "a closed port is free at once")
	require.NoError(t, again.Close())
}
