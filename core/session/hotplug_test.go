package session_test

import (
	"errors"
	"io"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"testing"

	"github.com/stretchr/testify/require"
)

func adapter(name, serial, socket string) demo.Board {
	return demo.Board{
		Info:     port.Info{Name: name, VID: "0403", PID: "6001", SerialNumber: serial, Socket: socket},
		Firmware: func(line *demo.End) { _, _ = io.Copy(line, line) },
	}
}

func unplug(t *testing.T, b *rig.Bench, p *session.Port) {
	t.Helper()
	b.Boards.Unplug(p.Status().Name)
	rig.Eventually(t, "the unplug is noticed", func() bool { return p.Status().State == session.Disconnected })
}

func TestTheWindowsPortFollowsItsSerialNumberAndReplaysNothing(t *testing.T) {
	b := rig.NewBench(t)
	b.Boards.Plug(adapter("usb0", "A", "1"))
	b.Set("baud_rate", "9600")
	before := b.Open("usb0")
	_, err := send(t.Context(), b.AI, before, "first")
	require.NoError(t, err)
	rig.Eventually(t, "it is looped back", func() bool { return rig.Received(before.Journal) == "first" })
	unplug(t, b, before.Port)
	_, err = send(t.Context(), b.AI, before.Target(), "while away")
	require.ErrorIs(t, err, session.ErrNotConnected)

	b.Boards.Plug(adapter("usb0", "B", "1"), adapter("usb1", "A", "2"))
	rig.Eventually(t, "it is followed", func() bool { return before.Status().State == session.Open })
	require.Equal(t, 9600, b.Boards.Device("usb1").Settings().BaudRate)
	require.Nil(t, b.Boards.Device("usb0"))
	_, err = send(t.Context(), b.AI, before, "stale")
	require.ErrorIs(t, err, session.ErrNotConnected)
	_, err = send(t.Context(), b.AI, before.Target(), " second")
	require.NoError(t, err)
	rig.Eventually(t, "the scrollback goes on", func() bool { return rig.Received(before.Journal) == "first second" })
	require.Equal(t, 9600, b.Remembered(adapter("any", "A", "").Info).BaudRate)
	require.Zero(t, b.Remembered(adapter("any", "B", "").Info))
}

func TestReconnectingNeverGuesses(t *testing.T) {
	for name, c := range map[string]struct {
		ours          demo.Board
		beside, after []demo.Board
		fault         string
	}{
		"the same adapter":           {adapter("usb0", "A", "1"), nil, []demo.Board{adapter("usb0", "A", "2")}, ""},
		"no serial, the same socket": {adapter("usb0", "", "1"), nil, []demo.Board{adapter("usb0", "", "1")}, ""},
		"nothing there":              {adapter("usb0", "A", "1"), nil, nil, "has not come back"},
		"another adapter": {
			adapter("usb0", "A", "1"), nil, []demo.Board{adapter("usb0", "B", "1")}, "different device",
		},
		"no serial, another socket": {
			adapter("usb0", "", "1"), nil, []demo.Board{adapter("usb0", "", "2")}, "cannot be told apart",
		},
		"no serial, another name": {adapter("usb0", "", "1"), nil, []demo.Board{adapter("usb1", "", "1")}, "looks alike"},
		"a twin stayed": {
			adapter("usb0", "A", "1"), []demo.Board{adapter("usb1", "A", "2")}, nil, "looks alike",
		},
		"twins with no serial return": {
			adapter("usb0", "", "1"), nil,
			[]demo.Board{adapter("usb0", "", "1"), adapter("usb1", "", "2")},
			"cannot be told apart",
		},
	} {
		b := rig.NewBench(t)
		b.Boards.Plug(append(c.beside, c.ours)...)
		p, err := b.AI.Open(t.Context(), session.OpenRequest{Name: "usb0"})
		require.NoError(t, err)
		unplug(t, b, p)
		b.Boards.Plug(c.after...)
		require.False(t, p.Status().Returning(), "a tool's port waits for serial_reconnect")
		require.Same(t, p, b.Roster().Active)
		err = b.AI.Reconnect(t.Context(), p, false)
		if c.fault == "" {
			require.NoError(t, err, name)
			continue
		}
		require.ErrorContains(t, err, c.fault, name)
		require.Equal(t, errors.Is(err, port.ErrNotSame), b.AI.Reconnect(t.Context(), p, true) == nil, name)
	}
}
