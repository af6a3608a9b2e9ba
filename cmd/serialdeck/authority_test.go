//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestClicksAllowOnePLCWriteAndDenyAnother(t *testing.T) {
	app := startWindow(t, "--ai-mode", "ask", "--demo", "--config-dir",
		configWith(t, `"settings":{"modbus_timeout_ms":5000}`), "demo:plc")
	app.find("button", "Disconnect")
	ai := app.client("agent")
	for _, step := range [][3]string{{"30", "23.5", "Allow once"}, {"99", "30", "Deny"}} {
		ai.Send(mcptest.Request(1, "plc_write", `{"device":"Setpoint","value":`+step[0]+`}`))
		app.find("text", fmt.Sprintf(`Setpoint \(D1\): %s °C → %s °C\nSlave 1, holding 1`, step[1], step[0]))
		app.clickOn(app.shows("button", step[2], "true"))
		require.Equal(t, step[2] == "Deny", ai.Response().Error != nil)
	}
	require.Contains(t, ai.Call("modbus_read", `{"address":1}`), "[300]")
	_, stderr, code := runOnce(t, "--headless", "--ai-mode", "ask")
	require.NotZero(t, code)
	require.Contains(t, stderr, "needs a window")
}

func TestPauseStopsATransferAndLeavesTheShellUsable(t *testing.T) {
	big := filepath.Join(t.TempDir(), "big")
	require.NoError(t, os.WriteFile(big, nil, 0o600))
	require.NoError(t, os.Truncate(big, 2<<30))
	app := startWindow(t, rig.Shell(t, t.TempDir(), "dash").Name)
	ai := app.client("agent")
	pause := app.find("button", "Pause AI")
	app.choose("Tools", "Files")
	ai.Send(mcptest.Request(1, "serial_send_file", fmt.Sprintf(`{"local_path":%q}`, big)))
	app.find("text", "big .* left")
	app.find("text", "in use by agent")
	app.click("button", "115200 8N1")
	app.find("text", "^Data bits$")
	app.typeLine("9600")
	app.find("text", `Nothing was changed: the port is in use for a file transfer \(agent\)`)
	app.xdotool("key", "Escape", "sleep", "0.3", "key", "ctrl+shift+q")
	app.find("text", "This will stop:\nfile transfer · agent")
	app.xdotool("key", "Escape")
	app.find("text", "in use by agent")
	app.clickOn(pause)
	clicked := time.Now()
	require.Contains(t, ai.Response().Result.Content[0].Text, "the engineer has paused")
	t.Log("the call returned after", time.Since(clicked))
	app.click("button", "Resume AI")
	app.find("button", "Pause AI")
	require.Equal(t, "fine\n", ai.Call("serial_exec", `{"command":"echo fine"}`))
}

func TestAPasswordAppearsNowhere(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	ai := app.client("agent")
	app.find("button", "Disconnect")
	app.choose("File", "Start or stop logging to a file…")
	app.click("button", "Start")
	app.find("text", "logging")

	app.clickOn(app.find("input", ""))
	device.Say("login: root\r\nPassword: ")
	app.shows("check", "Private", "true")
	app.typeLine("hunter1")
	device.Expect("hunter1\r\n")
	device.Say("hunter1\r\nPassword: ") // Some devices even echo it.
	app.xdotool("key", "Up")
	app.shows("input", "", "")

	app.xdotool("key", "ctrl+shift+3")
	app.find("button", "Tell the shell")
	app.typeLine("hunter2")
	device.Expect("hunter2\r")
	device.Say("\r\nPassword: ")
	app.find("view", "(?s)Password:.*Password:.*Password:")
	ai.Call("serial_write", `{"data":"hunter3","line_ending":"lf"}`)
	device.Say("\r\nwelcome\r\n")

	app.xdotool("key", "ctrl+shift+1")
	view := app.find("view", "welcome")
	app.clickOn(view)
	app.xdotool("key", "ctrl+a", "click", "3")
	app.click("text", "Share with AI")
	app.find("view", "is shared")
	seen := view.Text + ai.Pushed() + ai.Call("serial_history", `{"selection":true}`) + ai.Call("serial_screen", `{}`) +
		ai.Call("read", `{"format":"text"}`) + ai.Call("get_access_log", `{}`)
	require.Contains(t, seen, `"origin":"engineer","text":"(private)"`)
	require.True(t, app.stop(syscall.SIGTERM).Success()) // It saves the input history.
	for _, dir := range []string{app.configDir, app.home} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if raw, _ := os.ReadFile(path); len(raw) > 0 {
				stat, _ := entry.Info()
				require.Zero(t, stat.Mode().Perm()&0o077, path)
				seen += path + string(raw)
			}
			return err
		}))
	}
	require.Regexp(t, `(?s)audit.jsonl.*serial_write\(private\).*\.log.*← welcome`, seen)
	require.NotContains(t, seen, "hunter")
}

func TestTheChosenModeAndItsHoldOnAnAIsAutoReplyOutliveARestart(t *testing.T) {
	dir, device := t.TempDir(), rig.NewPty(t)
	first := startHeadless(t, "--config-dir", dir).client("agent")
	first.Call("set_config", setting("auto_reply_enabled", true))
	require.Equal(t, "true",
		startHeadless(t, "--config-dir", dir).client("agent").Call("get_config", `{"key":"auto_reply_enabled"}`))

	app := startWindow(t, "--config-dir", dir)
	app.click("button", "MCP")
	app.click("select", "AI: full")
	app.click("text", "AI: ask first")
	app.find("select", "AI: ask first")
	require.True(t, app.stop(syscall.SIGTERM).Success())
	ai := startHeadless(t, "--config-dir", dir, device.Name).client("agent")
	ai.Fails("send", `{"data":"x"}`, -1, "read-only")
	require.Equal(t, "false", ai.Call("get_config", `{"key":"auto_reply_enabled"}`))
}

func TestPauseCutsShortAnAssistantsJobsAndWhatWaitsBehindThem(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	ai := app.client("agent")
	for _, change := range []string{
		setting("char_delay_ms", 100), setting("auto_send_payload", strings.Repeat("a", 400)),
		setting("auto_reply_pattern", "?"),
		setting("auto_reply_response", "reply"), setting("auto_reply_enabled", true), setting("auto_send_enabled", true),
	} {
		ai.Call("set_config", change)
	}
	device.Expect("aa")
	device.Say("?")
	app.find("text", "^auto-reply$")
	app.click("button", "Pause AI")
	app.find("view", "Only \\d+ of 402 bytes were sent")
	require.Regexp(t, "^a*$", device.Drain())
	app.click("button", "Resume AI")
	app.find("button", "Pause AI")
	require.Empty(t, device.Drain())
	require.Equal(t, "false", ai.Call("get_config", `{"key":"auto_send_enabled"}`))
}

func TestAnAssistantWaitsForARecalledLineUntilItIsHandedOver(t *testing.T) {
	shell := rig.Shell(t, t.TempDir(), "env", "TERM=vt220", "bash", "--norc")
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"terminal_mode":true}`), shell.Name)
	app.find("view", "board#")
	ai := app.client("agent")
	app.typeLine("echo reboot")
	app.typeLine("echo set speed 1500 now")
	app.find("view", "\nset speed 1500 now\n")
	app.xdotool("key", "Up", "Up", "Return")
	app.find("view", "now\nboard# echo reboot\nreboot\n")
	require.Regexp(t, `(?s)"set speed 1500 now".*"board# echo reboot"`, ai.Call("serial_history", `{}`),
		"the log shows what was run")

	app.typeLine(`printf '\033[?1049h'`) // As a board does that reboots inside a full-screen program.
	app.xdotool("key", "Up", "BackSpace", "BackSpace", "BackSpace", "BackSpace")
	app.find("text", "Line begun on")
	ai.Fails("send_command", `{"command":"echo joined","timeout_ms":100}`, -1, "half-typed")
	ai.Send(mcptest.Request(1, "serial_run_command", `{"command":"echo free","until":"free\r\n","timeout_ms":60000}`))
	app.find("text", "agent waits for you to finish your line")
	app.click("button", "Hand over")
	app.click("button", "Erase the line")
	require.Regexp(t, `[\r\n]free\r\n$`, ai.Response().Result.Content[0].Text)
}
