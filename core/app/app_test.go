package app_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/core/config"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"slices"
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
	require.EqualValues(t, "GBK", p.Status().Settings.Encoding)
	require.Empty(t, b.Gate.Jobs(), "nothing that is restored transmits by itself")
}

func TestAProfileLogsEachConnectWithNoWindow(t *testing.T) {
	b, path := rig.NewBench(t, func(o *app.Options) { o.Attended = false }), filepath.Join(t.TempDir(), "board.log")
	device := rig.NewPty(t)
	profile := workspace.Profile{Name: "board", Logging: workspace.Logging{Path: path, Raw: true}}
	profile.Device.Name = device.Name
	require.NoError(t, b.App.Profiles.Save(t.Context(), profile))
	p, err := b.App.PrepareProfile(t.Context(), profile, uart.Settings{})
	require.NoError(t, err)

	_, err = b.App.Connect(t.Context(), p, profile.Device)
	require.NoError(t, err)
	rig.Deliver(device, p.Target(), "first ")
	require.NoError(t, b.Engineer.Close(t.Context(), p))
	_, err = b.AI.Open(t.Context(), session.OpenRequest{Name: device.Name})
	require.NoError(t, err)
	rig.Deliver(device, p.Target(), "second")
	rig.Eventually(t, "both are logged, once", func() bool {
		text, _ := os.ReadFile(path)
		return string(text) == "first second"
	})
}

func TestAListenerFillsItsTableWithNoView(t *testing.T) {
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	b.Set("listen_only", "true")
	read := modbus.Read(1, modbus.Holding, 5, 1)
	device.Say(string(modbus.RTU.Encode(read.Message())) + string(modbus.RTU.Encode(read.Answer([]uint16{42}))))
	rig.Eventually(t, "the value is in the table", func() bool {
		rows := b.PLC.Table(target.Port).AppendRows(nil)
		return len(rows) == 1 && slices.Equal(rows[0].Words, []uint16{42})
	})
}

func TestWhatFeaturesSaveComesBackAndABadPartCostsNoOther(t *testing.T) {
	var saved workspace.Profile
	require.NoError(t, json.Unmarshal([]byte(`{"name":"board","device":{"name":"usb0"},"tasks":7,"ELF":"app.elf",
		"triggers":[{"pattern":"> ","action":"bookmark"}],"maps":[{"map":"demo","slave":4}]}`), &saved))
	b := rig.NewBench(t)
	p, err := b.App.PrepareProfile(t.Context(), saved, uart.Settings{})
	require.NoError(t, err)
	require.ErrorContains(t, <-b.App.Problems(), "the tasks cannot be read")
	again, err := json.Marshal(b.App.Capture(p, workspace.Setup{}).Features)
	require.NoError(t, err)
	require.JSONEq(t,
		`{"elf":"app.elf","triggers":[{"pattern":"> ","action":"bookmark"}],"maps":[{"map":"demo","slave":4}]}`,
		string(again))
}

func TestAListOfMapsThatCannotBeReadKeepsAssistantsFromWriting(t *testing.T) {
	b, device := rig.NewBench(t), rig.NewPty(t)
	profile := workspace.Profile{Name: "boiler"}
	profile.Device.Name, profile.Features = device.Name, config.Members{"maps": json.RawMessage(`"boiler"`)}
	require.NoError(t, b.App.Profiles.Save(t.Context(), profile))
	write, err := modbus.Write(1, modbus.Holding, 0, []uint16{1})
	require.NoError(t, err)
	_, err = b.PLC.Do(t.Context(), b.AI, b.Open(device.Name), write)
	require.ErrorContains(t, err, "limits cannot be read")
	require.Empty(t, device.Drain())
}

func TestOneFeatureIsUpdatedInAProfileAndTheOthersStay(t *testing.T) {
	var profile workspace.Profile
	require.NoError(t, json.Unmarshal([]byte(`{"name":"board","device":{"name":"usb0"},"ELF":"old.elf",
		"maps":[{"map":"demo","slave":4}]}`), &profile))
	b := rig.NewBench(t)
	require.NoError(t, b.App.Profiles.Save(t.Context(), profile))
	p, err := b.App.PrepareProfile(t.Context(), profile, uart.Settings{})
	require.NoError(t, err)
	crash.SetELF(p, "")
	b.PLC.Withdraw("demo")
	require.NoError(t, b.App.UpdateProfile(t.Context(), p, crash.Feature{}))
	profile, err = b.App.Profiles.Get("board")
	require.NoError(t, err)
	require.Equal(t, []string{"maps"}, slices.Collect(maps.Keys(profile.Features)))
}
