//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func setting(key string, value any) string { return fmt.Sprintf(`{"key":%q,"value":"%v"}`, key, value) }

func names(t *testing.T, dir string) (found []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func TestAKillDuringASaveLosesNothingThatWasConfirmed(t *testing.T) {
	const confirmed = 5
	dir, random := configWith(t, `"settings":{"auto_reply_response":"kept"}`), rand.New(rand.NewPCG(8, 1))
	floor := 0
	for round := range 15 {
		app := startHeadless(t, "--config-dir", dir)
		ai := app.client("script")
		require.NotContains(t, app.stderr.String(), "damaged")
		require.Equal(t, `"kept"`, ai.Call("get_config", `{"key":"auto_reply_response"}`))
		stored, err := strconv.Atoi(ai.Call("get_config", `{"key":"line_delay_ms"}`))
		require.NoError(t, err)
		require.GreaterOrEqual(t, stored, floor)

		for i := range 60 {
			ai.Send(mcptest.Request(i, "set_config", setting("line_delay_ms", 100*round+i+1)))
		}
		for range confirmed {
			require.Nil(t, ai.Response().Error)
		}
		floor = 100*round + confirmed
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		app.stop(syscall.SIGKILL)
	}
	startHeadless(t, "--config-dir", dir).client("script").Call("set_config", setting("line_delay_ms", 0))
	// There is one key for each address that an app has had, and each start here takes another.
	left := slices.DeleteFunc(names(t, dir), func(name string) bool { return strings.HasSuffix(name, ".key") })
	require.ElementsMatch(t, []string{".lock", "audit.jsonl", "audit.jsonl.lock", "config.json"}, left)
}

func TestAFullDiskIsReportedAndKeepsTheOldFile(t *testing.T) {
	dir, device := configWith(t, `"settings":{"line_ending":"CR"}`), rig.NewPty(t)
	before, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	app := startHeadless(t, "--config-dir", dir, device.Name)
	ai := app.client("script")
	room := func(bytes uint64) {
		require.NoError(t,
			unix.Prlimit(app.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}

	room(20)
	require.Contains(t, ai.Call("set_config", setting("line_ending", "LF")), "in effect but was not saved")
	ai.Call("send", `{"data":"still working"}`)
	device.Expect("still working\n")
	rig.Eventually(t, "the audit log's fault is told", func() bool {
		return strings.Contains(app.stderr.String(), "audit log is not being saved")
	})
	after, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	require.Equal(t, before, after)

	room(unix.RLIM_INFINITY)
	ai.Call("set_config", setting("keep_input", true))
	require.Equal(t, `"LF"`,
		startHeadless(t, "--config-dir", dir).client("script").Call("get_config", `{"key":"line_ending"}`))
}

func TestAReadOnlyFolderIsReadAndReported(t *testing.T) {
	dir := filepath.Join(filepath.Dir(binary), "read-only") // Where another user can reach it.
	require.NoError(t, os.CopyFS(dir, os.DirFS(configWith(t, `"settings":{"line_ending":"CR"}`))))
	require.NoError(t, os.Chmod(dir, 0o555))
	t.Cleanup(func() { _, _ = os.Chmod(dir, 0o700), os.RemoveAll(dir) })
	app := prepare(t, display{}, "--headless", "--config-dir", dir)
	app.cmd.Dir, app.cmd.SysProcAttr = dir, unprivileged()
	rig.Start(t, app.cmd)
	ai := mcptest.Connect(t, app.address("TCP"), "script")
	require.Equal(t, `"CR"`, ai.Call("get_config", `{"key":"line_ending"}`))
	require.Regexp(t, "in effect but was not saved.*permission denied",
		ai.Call("set_config", setting("line_ending", "LF")))
}

func TestTwoProcessesOnOneFolderKeepEachOthersSettings(t *testing.T) {
	const changes = 50
	dir, keys := t.TempDir(), []string{"char_delay_ms", "line_delay_ms"}
	clients := []*mcptest.Client{
		startHeadless(t, "--config-dir", dir).client("one"), startHeadless(t, "--config-dir", dir).client("two"),
	}
	for i := range 2 * changes {
		clients[i%2].Send(mcptest.Request(i, "set_config", setting(keys[i%2], i/2+1)))
	}
	for i := range 2 * changes {
		require.NotContains(t, clients[i%2].Response().Result.Content[0].Text, "not saved")
	}
	third := startHeadless(t, "--config-dir", dir).client("three")
	for _, key := range keys {
		require.Equal(t, fmt.Sprint(changes), third.Call("get_config", fmt.Sprintf(`{"key":%q}`, key)))
	}
}

func TestHalfARequestRunsNothingAndDelaysNobody(t *testing.T) {
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	request := mcptest.Request(1, "serial_write", `{"data":"half"}`)
	for address, text := range map[string]string{
		app.tcp: request[:len(request)-1],
		app.address("HTTP"): fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: "+
			"application/json\r\nContent-Length: %d\r\n\r\n%s", len(request)+1, request),
	} {
		conn := rig.Dial(t, address)
		_, err := conn.Write([]byte(text))
		require.NoError(t, err)
		app.client("other").Call("serial_write", `{"data":"whole"}`)
		require.NoError(t, conn.Close())
		require.Equal(t, "whole", device.Drain())
	}
}

func TestQuittingMidTransferLeavesNoFileAndFreesThePortAndTheShell(t *testing.T) {
	for kind, start := range map[string]func(testing.TB, ...string) *process{
		"headless": startHeadless,
		"window":   startWindow,
	} {
		t.Run(kind, func(t *testing.T) {
			here, there := t.TempDir(), t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(there, "big"), nil, 0o600))
			require.NoError(t, os.Truncate(filepath.Join(there, "big"), 1<<30))
			board := rig.Shell(t, there, "dash")
			app := start(t)
			ai := app.client("agent")
			ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, board.Name))
			ai.Send(mcptest.Request(1, "serial_receive_file",
				fmt.Sprintf(`{"remote_path":"big","local_path":%q}`, filepath.Join(here, "big"))))
			rig.Eventually(t, "the file is arriving", func() bool { return len(names(t, here)) > 0 })

			require.True(t, app.stop(syscall.SIGTERM).Success(), app.stderr.String())
			require.Empty(t, names(t, here))
			require.Equal(t, "fine\n",
				startHeadless(t, board.Name).client("next").Call("serial_exec", `{"command":"echo fine"}`))
		})
	}
}
