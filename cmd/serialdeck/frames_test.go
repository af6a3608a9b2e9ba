//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAProtocolIsDescribedCheckedPlottedAndAnswered(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	// The CRCs are from Python's binascii.crc_hqx, starting at 0xFFFF.
	device.Say("noise" + "\xAA\x55\x0A\x00\x5C\xE8" + "\xAA\x55\x14\x00\x7C\x94" + "\xAA\x55\x1E\x00\x93\x5F" +
		"\xAA\x55\x28\x00\x3C\x6C")
	app.click("button", "Frames")
	app.pick("^Choose a format", "New format…")
	app.find("entry", "^Such as imu")
	app.xdotool("type", "probe")
	app.clickOn(app.find("entry", "^Start: "))
	app.xdotool("type", "aa 55")
	app.click("button", "Suggest length and checksum")
	app.find("text", "^Chosen: CRC-16/CCITT-FALSE")
	app.click("button", "Add field")
	app.xdotool("type", "level")
	app.click("button", "Save")
	app.find("cell", "level.40")
	device.Say("\xAA\x55\x09\x00\x00\x00")
	app.find("text", "^Frames: 5. Bad: 1")

	app.clickOn(app.find("select", "^Text$"))
	app.click("text", "Frame")
	app.clickOn(app.find("input", ""))
	app.typeLine("0a 00")
	device.Expect("\xAA\x55\x0A\x00\x5C\xE8")

	app.click("button", "Plot")
	app.find("cell", "level")
	app.find("cell", "^25$") // The mean.
}

func TestAnotherMastersTrafficIsSniffedCapturedAndReopened(t *testing.T) {
	const reads = 40
	tap, master, slave := rig.NewPty(t), rig.NewPty(t), rig.Pymodbus(t, "RTU")
	bus, err := os.OpenFile(slave, os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	bus = rig.Pollable(t, bus)
	go func() { _, _ = io.Copy(io.MultiWriter(tap.File, master.File), bus) }() // It ends when the test closes the bus.
	master.Serve(func(line io.ReadWriter) { _, _ = io.Copy(io.MultiWriter(tap.File, bus), line) })

	app := startWindow(t, tap.Name)
	app.find("button", "Disconnect")
	app.choose("Port", "Listen only")
	app.find("button", "listening only")
	ai := app.client("agent")
	for tool, arguments := range map[string]string{
		"serial_write": `{"data":"x"}`, "serial_set_control": `{"break_ms":1}`, "serial_close": `{}`,
		"serial_lend":   `{"action":"release"}`,
		"serial_frames": `{"preset":"slip","send":"01"}`, "modbus_serve": `{"action":"start"}`,
	} {
		require.Contains(t, ai.Refused(tool, arguments), "listen only", tool)
	}
	ai.Fails("modbus_read", `{"address":0}`, -1, "listen only")
	for i := range reads {
		app.tool("mbpoll", "-m", "rtu", "-b", "115200", "-P", "none", "-0", "-r", fmt.Sprint(100+i%2), "-c", "3", "-1",
			master.Name)
	}
	app.click("button", "Registers")
	app.find("cell", "^103$")
	require.Empty(t, tap.Drain())

	type decoded struct {
		Total, Bad int
		Frames     []struct{ Time, Hex, Summary string }
	}
	var live, reopened decoded
	ai.Into(&live, "serial_frames", `{"preset":"modbus-rtu","count":100}`)
	require.Equal(t, [2]int{2 * reads, 0}, [2]int{live.Total, live.Bad})
	path := filepath.Join(t.TempDir(), "bus.pcapng")
	ai.Call("serial_capture", fmt.Sprintf(`{"action":"save","local_path":%q}`, path))
	require.Contains(t, ai.Refused("serial_capture", fmt.Sprintf(`{"action":"save","local_path":%q}`, path)), "overwrite")
	ai.Call("serial_open", fmt.Sprintf(`{"port":"capture:%s"}`, path))
	ai.Into(&reopened, "serial_frames", `{"preset":"modbus-rtu","count":100}`)
	require.Equal(t, live, reopened)
	require.Equal(t, reads, strings.Count(rig.Tshark(t, path, "-V"), "Register 102 (UINT16): 102"))
}

func TestAnAssistantOpensFilesOnlyUnderTheRoots(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret.log")
	require.NoError(t, os.WriteFile(outside, []byte("secret"), 0o600))
	ai := startHeadless(t, "--demo", "--file-root", t.TempDir()).client("agent")
	ai.Call("serial_open", `{"port":"demo:console"}`)
	require.Contains(t, ai.Refused("serial_crashes", fmt.Sprintf(`{"elf":%q}`, outside)), "outside the folders")
	require.Contains(t, ai.Refused("serial_script", fmt.Sprintf(`{"local_path":%q}`, outside)), "outside the folders")
	for _, scheme := range []string{"capture:", "replay:"} {
		require.Contains(t, ai.Refused("serial_open", fmt.Sprintf(`{"port":%q}`, scheme+outside)), "outside the folders")
	}
}

// BenchmarkPlotPan drags across eight series, which have arrived as text lines.
func BenchmarkPlotPan(b *testing.B) {
	for _, points := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(points), func(b *testing.B) {
			device := rig.NewPty(b)
			app := startUnprobed(b, device)
			out := bufio.NewWriter(device)
			for i := range points {
				// Flush reports it.
				_, _ = fmt.Fprintf(out, "%[1]d,%[2]d,%[1]d,%[2]d,%[1]d,%[2]d,%[1]d,%[2]d\n", i/1000%97, i/700%89)
			}
			require.NoError(b, out.Flush())
			app.xdotool("key", "ctrl+shift+5", "sleep", "8", "mousemove", "700", "400", "click", "--repeat", "4", "4",
				"mousedown", "1")
			var drag []string
			for step := range 500 {
				drag = append(drag, "mousemove", fmt.Sprint(700+3*min(step%200, 200-step%200)), "400", "sleep", "0.01")
			}
			app.watch(func() { app.xdotool(drag...) }).report(b)
			b.ReportMetric(app.peakMemory(), "peak-MB")
		})
	}
}
