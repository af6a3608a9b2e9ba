//go:build linux && boards

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBoardWithNoTransferProgramTakesAFileAndGivesItBack(t *testing.T) {
	app := startWindow(t)
	b := bootLinux(t, app)
	b.exec("dmesg -n 1; rm /bin/[rs][zxb]")
	path, data := randomImage(t, 100_000)
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	require.Contains(t, b.Call("serial_send_file", fmt.Sprintf(`{"local_path":%q,"remote_path":"a.bin"}`, path)),
		`"shell"`)
	require.Contains(t, b.Call("serial_receive_file", fmt.Sprintf(`{"local_path":"%s.back","remote_path":"a.bin"}`, path)),
		sum)

	app.choose("Tools", "Files")
	app.sendInPanel(path)
	require.Contains(t, b.exec("sha256sum image.bin").Output, sum)
	app.click("button", "List")
	app.clickOn(app.find("cell", "^image.bin"))
	app.click("button", "Get…")
	app.click("button", "Receive")
	app.find("text", "Saved as")
	back, err := os.ReadFile(filepath.Join(app.home, "image.bin"))
	require.NoError(t, err)
	require.Equal(t, data, back)
}

func TestBoardMicroPythonOnLinux(t *testing.T) {
	program, err := filepath.Abs("../../.cache/micropython/bin/micropython")
	require.NoError(t, err)
	workWithPython(t, startWindow(t, rig.Shell(t, t.TempDir(), program).Name))
}

func TestBoardMicroPythonOnAMicrobit(t *testing.T) {
	app := startWindow(t)
	b := powerOn(t, app, "qemu-system-arm", "-M", "microbit",
		"-device", "loader,file=/usr/share/firmware-microbit-micropython/firmware.hex")
	b.await(">>> ")
	workWithPython(t, app)

	require.Contains(t, b.Call("serial_exec", `{"language":"python","command":"while 1: pass","timeout_ms":1000}`),
		"KeyboardInterrupt")
	small, _ := randomImage(t, 500)
	large, _ := randomImage(t, 40_000)
	b.Call("serial_send_file", fmt.Sprintf(`{"local_path":%q}`, small))
	require.Contains(t, b.Refused("serial_send_file", fmt.Sprintf(`{"local_path":%q}`, large)), "the board said: OSError")
	require.Equal(t, "['image.bin'] 500\n", b.Call("serial_exec",
		`{"language":"python","command":"import os\nprint(os.listdir(), os.size('image.bin'))"}`))
}
