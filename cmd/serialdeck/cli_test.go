//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCommandLineNamesWhatIsWrong(t *testing.T) {
	held := rig.NewPty(t)
	first := startHeadless(t, held.Name)
	quiet := []string{"--headless", "--tcp", "off", "--bind", "off"}
	for words, args := range map[string][]string{
		"--headless":         {},
		"-nope":              {"--nope"},
		"from 1 to 12000000": {"--baud", "0"},
		first.tcp:            {"--headless", "--bind", "off", "--tcp", first.tcp},
		"no such port":       append(quiet, t.TempDir()+"/missing"),
		fmt.Sprintf("serialdeck (process %d)", first.cmd.Process.Pid): append(quiet, held.Name),
	} {
		stdout, stderr, code := runOnce(t, args...)
		require.NotZero(t, code, args)
		require.Contains(t, stderr, words)
		require.Empty(t, stdout)
	}
}

func TestAForbiddenPortNamesTheCure(t *testing.T) {
	device := rig.NewPty(t)
	require.NoError(t, os.Chmod(device.Name, 0))
	cmd := exec.CommandContext(t.Context(), binary, "--headless", "--tcp", "off", "--bind", "off", "--config-dir",
		t.TempDir(), device.Name)
	cmd.SysProcAttr = unprivileged()
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), "dialout")
}

func TestVersionHelpAndPorts(t *testing.T) {
	stdout, _, code := runOnce(t, "--version")
	require.Zero(t, code)
	require.Contains(t, stdout, "SerialDeck "+release)
	metadata, err := os.ReadFile("../../FyneApp.toml")
	require.NoError(t, err)
	require.Contains(t, string(metadata), fmt.Sprintf("ID = %q\nVersion = %q", appID, release))

	stdout, _, code = runOnce(t, "--help")
	require.Zero(t, code)
	require.Equal(t, usage, stdout)

	stdout, _, code = runOnce(t, "ports", "--json")
	require.Zero(t, code)
	require.NoError(t, json.Unmarshal([]byte(stdout), &[]struct{ Port string }{}))
}

func TestSettingsOutliveTheProcessAndADamagedFileIsReported(t *testing.T) {
	app := startHeadless(t, "--demo")
	ai := app.client("script")
	require.Contains(t, ai.Call("list_ports", `{}`), "demo:console")
	ai.Call("set_config", `{"key":"line_ending","value":"lf"}`)
	require.True(t, app.stop(syscall.SIGTERM).Success())
	require.Equal(t, `"LF"`,
		startHeadless(t, "--config-dir", app.configDir).client("script").Call("get_config", `{"key":"line_ending"}`))

	require.NoError(t, os.WriteFile(filepath.Join(app.configDir, "config.json"), []byte("{"), 0o600))
	require.Contains(t, startHeadless(t, "--config-dir", app.configDir).stderr.String(), "config.json.damaged-")
}

func TestCallFailsWhenTheBoardsCommandDoes(t *testing.T) {
	app := startHeadless(t, rig.Shell(t, t.TempDir(), "dash").Name)
	for _, c := range []struct {
		command, timeout string
		code             int
	}{{"echo out", "20000", 0}, {"echo out; false", "20000", 1}, {"sleep 60", "100", 1}} {
		_, stderr, code := runOnce(t, "call", "--bind", app.address("HTTP"), "serial_exec", "command="+c.command,
			"timeout_ms="+c.timeout)
		require.Equal(t, c.code, code, stderr)
	}
	history, _, _ := runOnce(t, "call", "--bind", app.address("HTTP"), "serial_history")
	require.Regexp(t, `"direction":"tx"[^}]*"text":"echo out"`, history, "history has the command without its wrapper")
}

func TestTheSkillIsPrintedAndInstalledBesideAChangedOne(t *testing.T) {
	printed, _, code := runOnce(t, "skill")
	require.Zero(t, code)
	require.Regexp(t, `^---\nname: serialdeck\ndescription: .{100,1000}\n---\n`, printed)
	dir := t.TempDir()
	path := filepath.Join(dir, "serialdeck", "SKILL.md")
	for range 2 {
		_, _, code = runOnce(t, "skill", "--install", dir)
		require.Zero(t, code)
		installed, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, printed, string(installed))
		require.NoError(t, os.WriteFile(path, []byte("my own"), 0o600))
	}
	kept, _ := filepath.Glob(path + ".*")
	require.Len(t, kept, 1)
}
