//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// with returns the words of serialdeck with for this app.
func (p *process) with(command ...string) []string {
	return append([]string{"with", "--bind", p.address("HTTP"), "--config-dir", p.configDir, "--"}, command...)
}

func (p *process) awaitState(state string) {
	p.t.Helper()
	ai := p.client("watcher")
	rig.Eventually(p.t, "the port is "+state, func() bool {
		return strings.Contains(ai.Call("serial_status", `{}`), fmt.Sprintf(`"state":%q`, state))
	})
}

func TestACommandBorrowsThePortHoweverItEnds(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	ai := app.client("agent")
	for script, want := range map[string]int{"exit 0": 0, "exit 3": 3, "kill -9 $$": 137} {
		stdout, stderr, code := runOnce(t,
			app.with("sh", "-c", "flock -n $0 echo image >$0; echo mine; "+script, "{port}")...)
		require.Equal(t, want, code, stderr)
		require.Equal(t, "mine\n", stdout)
		device.Expect("image\n")
		ai.Call("serial_write", `{"data":"back"}`)
		device.Expect("back")
	}
	require.Regexp(t, `The task sh succeeded`, ai.Call("serial_history", `{}`))

	stdout, stderr, code := runOnce(t, "with", "--bind", app.address("HTTP"), "--config-dir", t.TempDir(), "echo", "ran")
	require.Equal(t, 1, code)
	require.Empty(t, stdout)
	require.Contains(t, stderr, "--config-dir")

	words := app.with("echo", "{port}")
	app.stop(syscall.SIGTERM)
	stdout, _, _ = runOnce(t, append([]string{"with", "--port", "COM9"}, words[1:]...)...)
	require.Equal(t, "COM9\n", stdout)
}

func TestAPortStaysLentWhileTheCommandOutlivesItsWrapper(t *testing.T) {
	t.Parallel()
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	wrapper := exec.CommandContext(t.Context(), binary,
		app.with("sh", "-c", "exec <$0 >$0; echo begun; until read -r line; do sleep 0.1; done; echo $line", "{port}")...)
	require.NoError(t, wrapper.Start())
	device.Expect("begun\n")
	require.NoError(t, wrapper.Process.Kill())
	require.Error(t, wrapper.Wait())
	app.awaitState("lent")
	device.Say("verified\n")
	device.Expect("verified\n")
	app.awaitState("open")
}

func TestALentPortComesBackOnceItHasBeenUsed(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	app.xdotool("key", "ctrl+shift+y")
	app.find("view", "Released")
	app.awaitState("lent")
	output(t, "sh", "-c", "echo image >$0", device.Name)
	device.Expect("image\n")
	app.awaitState("open")
}

func TestACompilersErrorAndAnAssertLeadToTheirSource(t *testing.T) {
	dir, device := t.TempDir(), rig.NewPty(t)
	file := filepath.Join(dir, "main.c")
	require.NoError(t, os.WriteFile(file, []byte("int a;\nint oops\nint c;\n"), 0o600))
	program, err := filepath.Abs("../../docs/examples/crash/demo.elf")
	require.NoError(t, err)
	app := startWindow(t, device.Name, "--elf", program, "--task", "build=sh -c 'echo "+file+":2:9: error; exit 1'")
	app.find("button", "Disconnect")
	app.xdotool("key", "ctrl+shift+m")
	app.find("view", "The task build failed")
	app.awaitState("open")
	view := app.find("view", "error")
	for y := view.Y + 8; y < view.Y+100; y += 8 { // One of these rows is the error's. The dialog takes later clicks.
		app.clickOn(widget{X: view.X + 150, Y: y})
	}
	app.find("text", `>    2  int oops`)
	app.fill(app.find("entry", `^code -g`), "cp {file} {file}.{line}")
	rig.Eventually(t, "the editor has run", func() bool {
		_, err := os.Stat(file + ".2")
		return err == nil
	})

	device.Say("ASSERT at 0x0000010e, count 0x0000010e\r\n")
	app.find("view", `count 0x0000010e\n *» 0x0000010e store_sample at crash.c:50 \(inlined\)\n.*read_sensor.*$`)

	app.xdotool("key", "ctrl+shift+3")
	app.find("text", `(?s)Task: build.*main.c:2:9: error`)
}
