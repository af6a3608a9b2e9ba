//go:build linux && wine

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startUnderWine runs the Windows build with COM1 leading to a pty. scripts/wine.sh has prepared the prefix.
func startUnderWine(t *testing.T, pty, root string) *process {
	program := filepath.Join(t.TempDir(), "serialdeck.exe")
	output(t, "env", "GOOS=windows", "CGO_ENABLED=0", "go", "build", "-tags", "headless", "-o", program, ".")
	output(t, "wine", "reg", "add", `HKLM\Software\Wine\Ports`, "/f", "/v", "COM1", "/d", pty)
	output(t, "wineserver", "-w") // The ports are mapped when Wine next starts.

	// This test is no Windows program, so the server cannot tell that it is its own user's.
	p := &process{t: t, cmd: exec.CommandContext(context.Background(), "wine", program, "--no-auth",
		"--headless", "--tcp", "127.0.0.1:0", "--bind", "off", "--config-dir", "Z:"+t.TempDir(), "--file-root", "Z:"+root)}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	rig.Start(t, p.cmd)
	p.tcp = p.address("TCP")

	mapped, err := os.Readlink(filepath.Join(os.Getenv("WINEPREFIX"), "dosdevices", "com1"))
	require.NoError(t, err)
	require.Equal(t, pty, mapped, "COM1 would be a port of this machine's")
	return p
}

func TestWindowsBuildRunsAShellAndATransferOnACOMPort(t *testing.T) {
	local, remote := t.TempDir(), t.TempDir()
	ai := startUnderWine(t, rig.Shell(t, remote, "dash").Name, local).client("agent")
	ai.Call("serial_open", `{"port":"COM1"}`)
	for _, c := range rig.Cases(20) {
		command, err := json.Marshal(c.Command)
		require.NoError(t, err)
		var got struct {
			Output string
			Code   int `json:"exit_code"`
		}
		ai.Into(&got, "serial_exec", fmt.Sprintf(`{"command":%s}`, command))
		require.Equal(t, c.Output, got.Output)
		require.Equal(t, c.Code, got.Code)
	}

	image := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	require.NoError(t, os.WriteFile(local+"/image.bin", image, 0o600))
	ai.Call("serial_send_file", fmt.Sprintf(`{"local_path":"Z:%s/image.bin"}`, local))
	ai.Call("serial_receive_file", fmt.Sprintf(`{"local_path":"Z:%s/back.bin","remote_path":"image.bin"}`, local))
	for _, path := range []string{remote + "/image.bin", local + "/back.bin"} {
		copied, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.Equal(image, copied), path)
	}
	require.Contains(t, ai.Call("serial_script", `{"source":"send('echo $((6*7))')\nprint(expect('^(4.)$'))"}`), `["42"]`)
}
