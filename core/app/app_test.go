package app_test

import (
	"serialdeck/core/app/workspace"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"testing"

	"github.com/stretchr/testify/require"
)

func adapter(name, serial string) demo.Board {
	return demo.Board{Info: port.Info{Name: name, VID: "0403", PID: "6001", SerialNumber: serial}, Firmware: demo.Console}
}

func TestAProfileFindsItsAdapterUnderAnotherNameAndNeverOpensAnother(t *testing.T) {
	first := rig.NewBench(t)
	first.Boards.Plug(adapter("usb0", "A"))
	target := first.Open("usb0")
	first.Set("encoding", "GBK", "baud_rate", "9600", config.AutoReplyKey, "true")
	setup := first.App.Capture(target.Port, workspace.Setup{})

	b := rig.NewBench(t)
	b.Boards.Plug(adapter("usb0", "B"))
	p, err := b.App.Prepare(t.Context(), setup, "")
	require.NoError(t, err)
	_, err = b.App.Connect(t.Context(), p, setup.Device)
	require.ErrorContains(t, err, "not plugged in")
	require.Nil(t, b.Boards.Device("usb0"))

	b.Boards.Plug(adapter("usb1", "A"))
	opened, err := b.App.Connect(t.Context(), p, setup.Device)
	require.NoError(t, err)
	require.Same(t, p, opened)
	require.Equal(t, 9600, b.Boards.Device("usb1").Settings().BaudRate)
	require.EqualValues(t, "GBK", p.Status().Profile.Encoding)
	require.Empty(t, b.Gate.Jobs(), "nothing that is restored transmits by itself")
}
