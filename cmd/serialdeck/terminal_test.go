//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeysGoStraightToTheDevice(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	device.Say("old\x1b[6n")
	app.find("view", "old")
	app.xdotool("key", "ctrl+shift+3")
	app.find("button", "Tell the shell")
	app.xdotool("key", "a", "space", "Tab", "shift+Tab", "Up", "F5", "ctrl+c", "ctrl+v", "ctrl+d", "alt+x", "BackSpace",
		"Delete", "Escape", "Return")
	device.Expect("a \t\x1b[Z\x1b[A\x1b[15~\x03\x16\x04\x1bx\x7f\x1b[3~\x1b\r")
	device.Say("\x1b[2;5H\x1b[6n")
	device.Expect("\x1b[2;5R") // Only a live query is answered.
	app.xdotool("key", "ctrl+Insert", "ctrl+6", "ctrl+slash", "ctrl+underscore", "z")
	device.Expect("\x1e\x1f\x1fz")

	device.Say("\x1b[?1000h\x1b[?1006hmouse")
	view := app.find("view", "mouse")
	app.xdotool("mousemove", fmt.Sprint(view.X+8), fmt.Sprint(view.Y+8), "sleep", "0.1", "click", "1", "sleep", "0.1",
		"click", "5")
	device.Expect("\x1b[<0;1;1M\x1b[<0;1;1m\x1b[<65;1;1M")
}

func TestFindFilterQuickCommandsAndPlot(t *testing.T) {
	device, dir := rig.NewPty(t), t.TempDir()
	app := startWindow(t, "--config-dir", dir, device.Name)
	app.find("button", "Disconnect")
	device.Say("temp:20\r\nan Error here\r\ntemp:21.5\r\nlast error\r\n")
	app.xdotool("key", "ctrl+shift+g", "sleep", "0.3")
	app.typeLine("error")
	app.find("view", "^← an Error here\n← last error$")
	app.click("button", "Plot")
	app.find("cell", `^20.75$`) // The mean.
	app.click("button", "Log")
	app.find("view", "^← an Error here\n← last error$")

	app.choose("Edit", "Quick commands…")
	app.shows("entry", "Name", "")
	app.xdotool("type", "Poll it\t01 03 00 00 00 0A")
	app.click("select", "Text")
	app.click("text", "Hex")
	app.click("select", "No key")
	app.click("text", "Ctrl+Shift+F2")
	app.click("select", "No checksum")
	app.click("text", "Modbus CRC")
	app.click("button", "Save")
	app.click("button", "Poll it")
	app.xdotool("key", "ctrl+shift+F2")
	device.Expect(strings.Repeat("\x01\x03\x00\x00\x00\x0A\xC5\xCD", 2))

	require.True(t, app.stop(syscall.SIGTERM).Success())
	saved, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	require.Regexp(t, `(?s)"Poll it".*"width": 1200`, string(saved))
}

func TestTheWheelScrollsBackInTerminalModeAndAKeyReturns(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true}`), device.Name)
	app.find("button", "Disconnect")
	_, err := feed(device, 100, rig.Patience, 0)
	require.NoError(t, err)
	app.clickOn(app.find("view", "00000099"))
	app.xdotool("click", "--repeat", "40", "--delay", "5", "4")
	app.find("view", "^00000000")
	app.find("button", "Jump to latest")
	app.xdotool("key", "x")
	device.Expect("x")
	app.find("view", "\n00000099")
	app.xdotool("key", "shift+Prior", "shift+Prior", "shift+Prior", "sleep", "0.2")
	view := app.find("view", "^00000000")
	app.xdotool("mousemove", fmt.Sprint(view.X+100), fmt.Sprint(view.Y+10), "click", "--repeat", "2", "--delay", "60",
		"1", "sleep", "0.5", "click", "2")
	device.Expect("sensor:") // A double click selects and copies a word, and a middle click pastes it.
}

func TestCtrlCOvertakesALongWriteAndTheKeysBehindIt(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true,"char_delay_ms":1000}`),
		device.Name)
	app.find("button", "Disconnect")
	app.client("agent").Send(mcptest.Request(1, "send", `{"data":"`+strings.Repeat("a", 100)+`"}`))
	device.Expect("a")
	app.clickOn(app.find("view", ""))
	app.xdotool("key", "x", "ctrl+c")
	heard := ""
	rig.Eventually(t, "Ctrl-C arrives", func() bool {
		heard += device.Drain()
		return strings.Contains(heard, "\x03")
	})
	require.NotContains(t, heard, "x")
}

func TestFindInTheTerminalStaysThereAndItsLinesOutliveANarrowWindow(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true}`), device.Name)
	app.find("button", "Disconnect")
	_, err := feed(device, 300, rig.Patience, 0)
	require.NoError(t, err)
	app.find("view", "00000299")
	app.xdotool("key", "ctrl+shift+r")
	app.find("view", "(?m)^00000299 sensor: [^.]*$")
	app.xdotool("key", "ctrl+shift+x")
	app.find("view", `(?m)^00000299 sensor: the quick brown fox jumps over the lazy dog, and reads 21.5 C\.$`)

	app.xdotool("key", "ctrl+shift+f", "sleep", "0.3")
	app.typeLine("00000007")
	app.find("text", "^1 of 1$")
	app.find("view", "(?m)^00000007")
	app.xdotool("key", "Escape")
	app.find("button", "Tell the shell")
	app.xdotool("key", "x")
	device.Expect("x")
}
