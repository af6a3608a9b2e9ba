package workspace_test

import (
	"os"
	"path/filepath"
	"serialdeck/core/app/workspace"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"testing"
	"time"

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
	setup := workspace.Setup{}.Capture(first.Hub, target.Port)

	b := rig.NewBench(t)
	b.Boards.Plug(adapter("usb0", "B"))
	p, err := setup.Prepare(t.Context(), b.Hub, b.Engineer)
	require.NoError(t, err)
	_, err = setup.Connect(t.Context(), b.Hub, b.Engineer, p)
	require.ErrorContains(t, err, "not plugged in")
	require.Nil(t, b.Boards.Device("usb0"))

	b.Boards.Plug(adapter("usb1", "A"))
	opened, err := setup.Connect(t.Context(), b.Hub, b.Engineer, p)
	require.NoError(t, err)
	require.Same(t, p, opened)
	require.Equal(t, 9600, b.Boards.Device("usb1").Settings().BaudRate)
	require.EqualValues(t, "GBK", p.Status().Profile.Encoding)
	require.Empty(t, b.Jobs(), "nothing that is restored transmits by itself")
}

func TestAProfilesNameIsOnlyTextAndADamagedOneCostsNoOther(t *testing.T) {
	dir := t.TempDir()
	profiles, err := workspace.OpenProfiles(dir)
	require.NoError(t, err)
	for _, name := range []string{"../a", "a", "A", "网关/1", "CON"} {
		require.NoError(t, profiles.Save(t.Context(), workspace.Profile{Name: name, Setup: workspace.Setup{Device: workspace.Device{Name: "x"}}}))
	}
	require.NoError(t, profiles.Delete("con"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "profiles", "bad.json"), []byte(`{"version":1,"data":{"name":7}}`), 0o600))
	again, err := workspace.OpenProfiles(dir)
	require.ErrorContains(t, err, "bad.json")
	require.Equal(t, profiles.All(), again.All())
	require.Len(t, again.All(), 3)
}

func TestAPortsNameNeverChoosesALogsFolder(t *testing.T) {
	at := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	require.Equal(t, "logs/serial-by-id-x-2026-03-04-050607", workspace.Logging{Path: "logs/{port}-{date}-{time}"}.FileName("/dev/serial/by-id/../x", at))
}

func TestATwinIsNeverGuessed(t *testing.T) {
	twins := []port.Info{{Name: "COM3", VID: "1a86", PID: "7523"}, {Name: "COM4", VID: "1a86", PID: "7523"}}
	device := workspace.Device{Name: "COM3", Identity: twins[0].Identity()}
	_, err := device.Locate(twins)
	require.Equal(t, workspace.TwinsError{Was: "COM3", Candidates: []string{"COM3", "COM4"}}, err)
	name, err := device.Locate(twins[:1])
	require.NoError(t, err)
	require.Equal(t, "COM3", name)
}
