//go:build linux

package main

import (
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
	app.xdotool("key", "a", "space", "Tab", "shift+Tab", "Up", "F5", "ctrl+c", "ctrl+v", "ctrl+d", "alt+x", "BackSpace", "Delete", "Escape", "Return")
	device.Expect("a \t\x1b[Z\x1b[A\x1b[15~\x03\x16\x04\x1bx\x7f\x1b[3~\x1b\r")
	device.Say("\x1b[2;5H\x1b[6n")
	require.Equal(t, "\x1b[2;5R", device.Drain(), "only a live query is answered")
}

func TestFindFilterQuickCommandsAndPlot(t *testing.T) {
	device, dir := rig.NewPty(t), t.TempDir()
	app := startWindow(t, "--config-dir", dir, device.Name)
	app.find("button", "Disconnect")
	device.Say("temp:20\r\nan Error here\r\ntemp:21.5\r\nlast error\r\n")
	app.click("button", "Find")
	app.typeLine("error")
	app.find("text", `^(2 found|2 of 2)$`)
	app.click("check", "Filter")
	app.find("view", "^← an Error here\n← last error$")
	app.click("text", "Plot")
	app.find("text", `^21.5  `)

	app.click("text", "Settings")
	app.xdotool("mousemove", "900", "560", "click", "--repeat", "40", "--delay", "5", "5", "sleep", "0.3")
	app.click("button", "Quick commands…")
	app.clickOn(app.shows("entry", "Name", ""))
	app.xdotool("type", "Poll it\t01 03 00 00 00 0A\t ")
	app.click("select", "No checksum")
	app.click("text", "Modbus CRC")
	app.click("button", "Save")
	app.click("button", "Poll it")
	device.Expect("\x01\x03\x00\x00\x00\x0A\xC5\xCD")

	require.True(t, app.stop(syscall.SIGTERM).Success())
	saved, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	require.Regexp(t, `(?s)"Poll it".*"width": 1200.*"panel": "settings"`, string(saved))
}

func TestTheWheelScrollsBackInTerminalModeAndAKeyReturns(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true}`), device.Name)
	app.find("button", "Disconnect")
	_, err := feed(device, 100, rig.Patience, 0)
	require.NoError(t, err)
	app.clickOn(app.find("view", "00000099"))
	app.xdotool("click", "--repeat", "40", "--delay", "5", "4")
	app.find("view", "← 00000000")
	app.find("button", "Jump to latest")
	app.xdotool("key", "x")
	device.Expect("x")
	app.find("view", "\n00000099")
}

func TestCtrlCOvertakesALongWriteAndTheKeysBehindIt(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true,"char_delay_ms":1000}`), device.Name)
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

func TestFindFiltersFromAnywhereAndEscapeReturnsToTheTerminal(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true}`), device.Name)
	app.find("button", "Disconnect")
	_, err := feed(device, 300, rig.Patience, 0)
	require.NoError(t, err)
	app.find("view", "00000299")
	app.click("button", "Find")
	app.xdotool("type", "00000007")
	app.xdotool("mousemove", "300", "300", "click", "4")
	app.find("button", "Jump to latest")
	app.click("check", "Filter")
	app.find("view", "^← 00000007[^\n]*$")
	app.clickOn(app.shows("entry", "Find", "00000007"))
	app.xdotool("key", "Escape")
	app.find("select", "Terminal")
	app.xdotool("key", "x")
	device.Expect("x")
}
