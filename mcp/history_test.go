package mcp

import (
	"fmt"
	"io"
	"path/filepath"
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startKeeping starts an app with no window that keeps its history in a folder.
func startKeeping(t *testing.T, dir string) *fixture {
	return serve(t, rig.NewBench(t, func(o *app.Options) { o.HistoryDir, o.Attended = dir, false }))
}

// saying is a board that prints a text whenever it is opened.
func saying(info port.Info, text string) demo.Board {
	return demo.Board{Info: info, Firmware: func(line *demo.End) {
		_, _ = io.WriteString(line, text) // The test waits for it.
		_, _ = io.Copy(io.Discard, line)
	}}
}

// hear plugs a board in, opens it, and waits for its text.
func (f *fixture) hear(info port.Info, text string) session.Target {
	f.t.Helper()
	f.Boards.Unplug(info.Name)
	f.Boards.Plug(saying(info, text))
	target := f.Open(info.Name)
	rig.Eventually(f.t, "the text arrives", func() bool { return strings.HasSuffix(rig.Received(target.Journal), text) })
	return target
}

func adapter(name, serial, socket string) port.Info {
	return port.Info{Name: name, VID: "0403", PID: "6001", SerialNumber: serial, Socket: socket}
}

// onDisk is all that a folder's histories hold.
func onDisk(t *testing.T, dir string) (text string) {
	store := history.OpenToRead(dir, func(err error) { t.Error(err) })
	defer store.Close()
	all, err := store.List(t.Context())
	require.NoError(t, err)
	for _, each := range all {
		end, err := each.Device.End(t.Context())
		require.NoError(t, err)
		for r := range end.Journal().Records(0, end.End) {
			text += string(r.Data)
		}
	}
	return text
}

func TestHistoryFollowsTheDeviceAndIsNeverUnread(t *testing.T) {
	dir := t.TempDir()
	var end int64
	t.Run("first run", func(t *testing.T) {
		f := startKeeping(t, dir)
		end = f.hear(adapter("usb0", "PUMP", "1-1"), "PASS of the pump\r\n").Journal.End()
		f.hear(adapter("usb1", "", "1-2"), "left twin\r\n")
		f.hear(adapter("usb2", "", "1-3"), "right twin\r\n")
		f.Boards.OfferDemo()
		f.Open(demo.ConsolePort)
	})
	require.NotContains(t, onDisk(t, dir), "demo")

	f := startKeeping(t, dir)
	ai := f.client()
	require.Contains(t, ai.Call("serial_status", `{}`), `"history":[{"port":"usb`)
	require.Contains(t, ai.Call("serial_history", `{"port":"PUMP","since":"all"}`), "PASS of the pump")
	require.NotContains(t, ai.Call("serial_history", `{"port":"usb1","since":"all"}`), "right twin")
	require.Contains(t, ai.Refused("serial_history", `{"port":"usb9"}`), "there is history for usb")

	target := f.hear(adapter("usb1", "PUMP", "1-4"), "again\r\n")
	require.Greater(t, target.Status().ConnectedAt, end, "offsets go on")
	require.Equal(t, "again\r\n", ai.Try("read", `{"format":"text"}`).Result.Content[0].Text)
	require.Contains(t, ai.Call("serial_wait", `{"patterns":["PASS"],"from_offset":0,"timeout_ms":1}`), "imed out")
	var report struct {
		Text, Note string
	}
	ai.Into(&report, "serial_history", `{"compact":true}`)
	require.NotContains(t, report.Text, "PASS")
	require.Contains(t, report.Note, "There is earlier history")
	ai.Into(&report, "serial_history", `{"compact":true,"since":"all"}`)
	require.Regexp(t, `(?s)PASS of the pump.*has quit.*Opened usb1.*again$`, report.Text)
	ai.Fails("serial_history", `{"from_offset":99999}`, -32602, "past the end")
	ai.Fails("serial_history", `{"since":"03/01"}`, -32602, "is not a time")

	require.NoError(t, f.App.Profiles.Save(t.Context(), workspace.Profile{
		Name: "Pump", Setup: workspace.Setup{Device: workspace.Device{Name: "usb0", Identity: target.Status().Identity()}},
	}))
	files, _ := filepath.Glob(filepath.Join(dir, "*.db"))
	require.Contains(t,
		ai.Refused("serial_capture", fmt.Sprintf(`{"action":"save","local_path":%q,"overwrite":true}`, files[0])),
		"outside the folders")
	ai.Call("serial_close", `{"port":"usb1"}`)
	require.Contains(t, ai.Call("serial_history", `{"port":"pump","compact":true}`), "again",
		"this run, with the port gone")
}

func TestOneCallTellsWhatHappenedInTheNight(t *testing.T) {
	dir, night := t.TempDir(), time.Date(2026, 3, 1, 1, 0, 0, 0, time.Local)
	board, modem := rig.NewPast(t, dir, "board"), rig.NewPast(t, dir, "modem")
	for number := 1; number <= 20; number++ {
		at := night.Add(time.Duration(number) * 5 * time.Minute)
		board.Hear(at, rig.ESP32Boot(number))
		modem.Hear(at.Add(time.Second), fmt.Sprintf("+CSQ: %d\r\n", number))
		for second := 2; second < 290; second += 2 {
			board.Hear(at.Add(time.Duration(second)*time.Second), fmt.Sprintf("free=%d\r\n", 90_000-number*600-2*second))
		}
	}
	board.Finish()
	modem.Finish()
	ai := startKeeping(t, dir).client()
	const when = `"since":"2026-03-01 02:00","until":"02:10"`

	type line struct{ Kind, Text, Example, Port, Time string }
	var report struct {
		Lines, Events, Groups, Outliers []line
		Series                          []struct {
			Name  string
			Count int
			Slope float64 `json:"slope_per_s"`
		}
		Truncated bool
		Note      string
	}
	ai.Into(&report, "serial_history", `{"port":"board",`+when+`}`)
	require.Equal(t, "2026-03-01 02:00:00.000", report.Lines[0].Time)
	require.True(t, report.Truncated)
	require.Regexp(t, `^\[{boot SW_CPU_RESET .*{boot .*{crash .*LoadProhibited.*{boot `, fmt.Sprint(report.Events))
	require.Contains(t, fmt.Sprint(report.Groups), "no ack from 0x48")

	ai.Into(&report, "serial_history", `{"port":"board","since":"all","summary":true,"stats":true}`)
	require.Contains(t, report.Outliers[0].Text, "vbat=2104")
	require.Equal(t, "free 2880 -2",
		fmt.Sprint(report.Series[0].Name, " ", report.Series[0].Count, report.Series[0].Slope))

	ai.Into(&report, "serial_history", `{"ports":["board","modem"],"pattern":"CSQ|vbat",`+when+`}`)
	require.Regexp(t, `^\[{ .*vbat=3305  board.*{ \+CSQ: 12  modem.*vbat=2104  board.*CSQ: 13  modem`,
		fmt.Sprint(report.Lines))

	ai.Into(&report, "serial_history", `{"port":"modem","since":"2026-03-01 02:01","until":"02:02"}`)
	require.Regexp(t, `Nothing is recorded in that time.*CSQ: 12.*CSQ: 13`, report.Note)

	var boots struct {
		Boots []struct {
			Reason, Firmware, Crash string
			DurationMs              int `json:"duration_ms"`
		}
		Odd          struct{ Number int }
		Total        int
		OnlyInSecond []string `json:"only_in_second"`
		Changed      []struct{ Second string }
	}
	text := ai.Into(&boots, "serial_boots", `{"port":"board","since":"all"}`)
	require.Less(t, len(text), 4000)
	require.Equal(t, []int{20, rig.BadBoot}, []int{boots.Total, boots.Odd.Number})
	ai.Into(&boots, "serial_boots", `{"port":"board","since":"all","compare":[12,13]}`)
	require.Equal(t, 300_000, boots.Boots[0].DurationMs)
	require.Contains(t, boots.Boots[1].Crash, "LoadProhibited")
	require.Equal(t, "E (960) i2c: no ack from 0x48", boots.OnlyInSecond[0])
	require.Equal(t, "[{I (400) power: vbat=2104}]", fmt.Sprint(boots.Changed))
	require.Contains(t, ai.Refused("serial_boots", `{"port":"board","compare":[12,13]}`), "There is earlier history")

	require.Contains(t, ai.Call("serial_crashes", `{"port":"board",`+when+`}`), "0x400d2c3d")
	require.Contains(t, ai.Call("serial_frames", `{"port":"modem","preset":"numbers","stats":true,`+when+`}`),
		"2 values from 12 to 13")
	file := filepath.Join(t.TempDir(), "night.pcapng")
	ai.Call("serial_capture", fmt.Sprintf(`{"port":"modem","action":"save","local_path":%q,%s}`, file, when))
	ai.Call("serial_open", fmt.Sprintf(`{"port":"capture:%s"}`, filepath.ToSlash(file)))
	require.Equal(t, "+CSQ: 12\n+CSQ: 13", ai.Call("serial_history", `{"compact":true}`))
}

func TestSinceLastGivesEachLineOnce(t *testing.T) {
	f := startKeeping(t, t.TempDir())
	device, target := f.OpenPty()
	ai, other := f.client(), f.client()
	const sinceLast = `{"since":"last","compact":true,"pattern":"^line"}`
	rig.Deliver(device, target, "line 1\n")
	require.Equal(t, "line 1", ai.Call("serial_history", sinceLast))
	rig.Deliver(device, target, "line 2\n")
	require.Equal(t, "line 2", ai.Call("serial_history", sinceLast))
	require.Equal(t, "line 1\nline 2", other.Call("serial_history", sinceLast))
}

func TestWhatIsPrivateOrTurnedOffOrForgottenIsNotOnTheDisk(t *testing.T) {
	rig.NeedsLinux(t)
	dir := t.TempDir()
	t.Run("run", func(t *testing.T) {
		f := serve(t, rig.NewBench(t, func(o *app.Options) { o.HistoryDir = dir }))
		device, target := f.OpenPty()
		ai := f.client()
		rig.Deliver(device, target, "one\r\nPassword: ")
		ai.Call("serial_write", `{"data":"hunter2\n"}`)
		rig.Deliver(device, target, "hunter2\r\ntwo\r\n")
		rig.Eventually(t, "it is written", func() bool { return strings.Contains(onDisk(t, dir), "two") })

		keep := func(value string) {
			require.NoError(t, f.Engineer.SetPortConfig(t.Context(), target.Port, config.Must(config.HistoryKey), value))
		}
		keep("false")
		rig.Deliver(device, target, "unkept\r\n")
		ai.Call("serial_close", `{}`)
		ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, device.Name))
		rig.Deliver(device, target, "unkept too\r\n")
		require.NotNil(t, ai.Try("set_config", `{"key":"keep_history","value":"true"}`).Error)
		keep("true")

		from := target.Journal.End()
		rig.Deliver(device, target, "Guru Meditation Error: Core  0 panic'ed (Regretted).\r\n")
		span := journal.Span{From: from, To: target.Journal.End()}
		rig.Deliver(device, target, "three\r\n")
		require.Contains(t, ai.Call("serial_crashes", `{}`), "Regretted")
		require.NoError(t, f.App.History.Forget(t.Context(), target.Port, span))
		require.NotContains(t, ai.Call("serial_history", `{"since":"all"}`)+ai.Call("serial_crashes", `{}`), "Regretted")
		rig.Deliver(device, target, "four\r\n")
	})
	text := onDisk(t, dir)
	require.Regexp(t, `(?s)one.*two.*turned off.*turned on.*three.*has removed the history.*four`, text)
	require.NotRegexp(t, "hunter|unkept|Regretted", text)
}
