//go:build linux

package main

import (
	"encoding/json"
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

func dirWithConfig(t *testing.T, content string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(content), 0o600))
	return dir
}

func TestAConfigThatCannotBeTrustedNeverGivesMoreAccess(t *testing.T) {
	for _, content := range []string{
		`{"version":1,"data":{"ai_mode":"read-only",}}`, `{"version":99,"data":{"ai_mode":"read-only"}}`,
		`{"version":1,"data":{"sett`,
		`{"version":1,"data":{"ai-mode":"read-only"}}`, `{"version":1,"data":{"settings":{"ai_mode":"ask"}}}`,
		`{"version":1,"data":{"ai_mode":"readonly"}}`, `{"version":1,"data":{"ai_mode":false}}`,
		`{"version":1,"ai_mode":"ask","data":{}}`,
	} {
		dir := dirWithConfig(t, content)
		for start := range 2 {
			app := startHeadless(t, "--config-dir", dir, "--demo")
			app.client("agent").Fails("connect", `{"port":"demo:console"}`, -1, "read-only")
			if start == 0 {
				require.Contains(t, app.stderr.String(), "assistants are read-only", content)
			}
		}
	}
}

func TestOneBadValueCostsOnlyItself(t *testing.T) {
	dir := configWith(t,
		`"settings":{"baud_rate":"fast"},"ai_mode":"Read-Only","highlights":7,"quick_commands":[{"name":"Ping","data":"p"}]`)
	for range 2 {
		startHeadless(t, "--config-dir", dir, "--demo").client("agent").Fails("connect", `{"port":"demo:console"}`, -1,
			"read-only")
	}
	saved, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	require.Contains(t, string(saved), "Ping")
	require.NotContains(t, string(saved), "fast")
}

func TestBaudWithNoPortIsForThisRunOnly(t *testing.T) {
	first := startHeadless(t, "--baud", "9600")
	ai := first.client("agent")
	require.Equal(t, "9600", ai.Call("get_config", `{"key":"baud_rate"}`))
	ai.Call("set_config", setting("parity", "Even"))
	require.Equal(t, "115200",
		startHeadless(t, "--config-dir", first.configDir).client("agent").Call("get_config", `{"key":"baud_rate"}`))
}

func TestAnAssistantsPasswordIsRecordedNowhereHoweverItIsSent(t *testing.T) {
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	ai := app.client("agent")
	prompt := func() {
		device.Say("\r\nPassword: ")
		ai.Call("serial_read", `{"until":"sequence","terminator":"Password: ","timeout_ms":20000}`)
	}
	prompt()
	for _, call := range [][2]string{
		{"serial_write", `{"text":"hunter2"}`},
		{"serial_write", `{"hunter2":true}`},
		{"send", `{"data":"hunter2","hex":true}`},
		{"serial_run_command", `{"command":"hunter2","port":"nope"}`},
	} {
		m := ai.Try(call[0], call[1])
		require.True(t, m.Error != nil || m.Result.IsError)
	}
	ai.Call("serial_write", `{"data":"hunt"}`)
	ai.Call("serial_write", `{"data":"er2\n"}`)
	device.Expect("hunter2\n")
	prompt()
	ai.Call("serial_screen", `{"keys":["hunt","er2","enter"],"settle_ms":0}`)
	device.Expect("hunter2\r")
	prompt()
	ai.Call("set_config", setting("char_delay_ms", 400))
	ai.Send(mcptest.Request(1, "serial_write", `{"data":"hunter2\n"}`))
	for _, r := range "hunter2\n" {
		device.Expect(string(r))
		device.Say(string(r))
	}
	require.False(t, ai.Response().Result.IsError)

	audit, err := os.ReadFile(filepath.Join(app.configDir, "audit.jsonl"))
	require.NoError(t, err)
	seen := ai.Call("serial_history", `{}`) + ai.Call("get_access_log", `{}`) + ai.Pushed() + string(audit)
	require.NotRegexp(t, `hunt|er2|\*2`, seen)
	require.Contains(t, seen, "char_delay_ms", "a call that is no password is logged in full")
}

func TestJobsAreListedStoppedAndSetForOnePort(t *testing.T) {
	first, second := rig.NewPty(t), rig.NewPty(t)
	app := startHeadless(t, first.Name)
	starter := app.client("starter")
	starter.Call("serial_open", fmt.Sprintf(`{"port":%q}`, second.Name))
	for key, value := range map[string]string{
		"auto_send_payload": "beat", "auto_send_enabled": "true",
		"hex_mode": "true",
	} {
		starter.Call("set_config", fmt.Sprintf(`{"key":%q,"value":%q,"port":%q}`, key, value, first.Name))
	}
	require.NoError(t, starter.Close())
	first.Expect("beat\r\n")

	ai := app.client("other")
	require.Equal(t, "true", ai.Call("get_config", fmt.Sprintf(`{"key":"hex_mode","port":%q}`, first.Name)))
	require.Equal(t, "false", ai.Call("get_config", `{"key":"hex_mode"}`))
	require.NoFileExists(t, filepath.Join(app.configDir, "config.json"), "nothing is stored for later ports")
	ai.Fails("set_config", fmt.Sprintf(`{"key":"theme","value":"dark","port":%q}`, first.Name), -32602, "leave port out")
	var status struct{ Jobs json.RawMessage }
	require.NoError(t, json.Unmarshal(ai.Try("serial_status", `{}`).Result.StructuredContent, &status))
	require.JSONEq(t, fmt.Sprintf(`[{"id":1,"name":"auto-send","port":%q,"owner":"starter"}]`, first.Name),
		string(status.Jobs))
	require.Contains(t, ai.Call("serial_history", fmt.Sprintf(`{"port":%q}`, first.Name)),
		`"origin":"auto-send for starter"`)

	for _, arguments := range []string{`{}`, `{"job":7}`, fmt.Sprintf(`{"job":1,"port":%q}`, second.Name)} {
		require.True(t, ai.Try("serial_stop", arguments).Result.IsError, arguments)
	}
	require.Contains(t, ai.Call("serial_stop", `{"job":1}`), "Stopped job 1")
	require.Equal(t, "false", ai.Call("get_config", fmt.Sprintf(`{"key":"auto_send_enabled","port":%q}`, first.Name)))
	require.Empty(t, second.Drain())
}

func TestAHugeListIsRefusedInAFewTimesItsSize(t *testing.T) {
	app := startHeadless(t, rig.NewPty(t).Name)
	ai, before := app.client("agent"), app.peakMemory()
	overhead := 1.0
	if hasRaceDetector() { // It keeps a shadow of all memory.
		overhead = 4
	}
	list := "[" + strings.Repeat(`{"":0},`, 580_000) + "0]"
	ai.Fails("serial_screen", `{"keys":`+list+`}`, -32602, "2000 items at most")
	require.Less(t, app.peakMemory()-before, 30*overhead)
	ai.Fails("serial_screen", `{"keys":"[`+strings.Repeat("0,", 2_000_000)+`0]"}`, -32602, "2000 items at most")
	require.Less(t, app.peakMemory()-before, 80*overhead)
}

func TestTheQueuedWritesOfAClientThatHasLeftAreNeverSent(t *testing.T) {
	for _, queued := range []int{1, 80} {
		device := rig.NewPty(t)
		app := startHeadless(t, device.Name)
		leaver := mcptest.Dial(t, app.tcp)
		leaver.Send(mcptest.Request(1, "send_command", `{"command":"slow","timeout_ms":30000}`))
		for range queued {
			leaver.Send(mcptest.Request(2, "send", `{"data":"never"}`))
		}
		require.Equal(t, "slow\r\n", device.Drain())
		require.NoError(t, leaver.Close())
		device.Say("OK\r\n") // The long call ends before any probe has had its turn.
		watcher := app.client("watcher")
		rig.Eventually(t, "it is gone", func() bool {
			return strings.Contains(watcher.Call("status", `{}`), `"active_clients": 1`)
		})
		require.Empty(t, device.Drain(), queued)
	}
}

func TestAHeavySearchEndsWhenItsCallerLeaves(t *testing.T) {
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	device.Say(strings.Repeat("a", 1<<20))
	leaver, watcher := mcptest.Dial(t, app.tcp), app.client("watcher")
	leaver.Send(mcptest.Request(1, "serial_history",
		fmt.Sprintf(`{"pattern":"%s\\d"}`, strings.Repeat("(a?){1000}", 300))))
	rig.Eventually(t, "it has begun", func() bool {
		return strings.Contains(watcher.Call("get_access_log", `{}`), "serial_history")
	})
	require.NoError(t, leaver.Close())
	rig.Eventually(t, "it has ended", func() bool { // Our own calls would push it out of get_access_log.
		audit, _ := os.ReadFile(app.configDir + "/audit.jsonl")
		return strings.Contains(string(audit), "context canceled")
	})
}

func TestAHangUpDuringAReceiveLeavesNoPartialFile(t *testing.T) {
	board, folder := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(board+"/big", nil, 0o600))
	require.NoError(t, os.Truncate(board+"/big", 2<<30))
	app := startHeadless(t, rig.Shell(t, board, "dash").Name)
	app.client("agent").Send(mcptest.Request(1, "serial_receive_file",
		fmt.Sprintf(`{"local_path":"%s/big","remote_path":"big"}`, folder)))
	files := func() int {
		entries, _ := os.ReadDir(folder)
		return len(entries)
	}
	rig.Eventually(t, "the file has begun", func() bool { return files() == 1 })
	require.True(t, app.stop(syscall.SIGHUP).Success())
	require.Zero(t, files())
}

func TestKeysDoNotFollowAPaneThatAnAssistantHasTakenOver(t *testing.T) {
	first, second := rig.NewPty(t), rig.NewPty(t)
	app := startWindow(t, first.Name)
	app.find("button", "Disconnect")
	app.xdotool("type", "rm -r ")
	ai := app.client("agent")
	ai.Call("serial_close", `{}`)
	ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, second.Name))
	app.find("view", "Opened "+second.Name)
	app.typeLine("old")
	require.Empty(t, second.Drain())
	app.clickOn(app.find("input", ""))
	app.typeLine("new")
	second.Expect("new\r\n")
}
