//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func listed(device *rig.Pty) string { return strings.TrimPrefix(device.Name, "/dev/") }

func TestEachPortKeepsItsOwnViewSendFormatAndInput(t *testing.T) {
	text, binary := rig.NewPty(t), rig.NewPty(t)
	app := startWindow(t, text.Name)
	app.find("button", "Disconnect")
	app.openPort(binary.Name)
	app.click("button", "Hex")
	app.click("select", "Text")
	app.click("text", "Hex")
	app.xdotool("type", "AA 55 02")

	app.xdotool("key", "ctrl+shift+Prior")
	app.find("select", "^Text$")
	app.clickOn(app.find("view", "Opened "+text.Name))
	app.xdotool("key", "ctrl+c")
	app.typeLine("AA")
	text.Expect("\x03AA\r\n")

	app.click("text", listed(binary))
	app.shows("input", "", "AA 55 02")
	app.xdotool("key", "Return")
	binary.Expect("\xAA\x55\x02")
	app.find("view", `→ 00000000  AA 55 02 `)
	text.Say("news")
	app.find("text", `^\+4 B$`)
	require.Empty(t, text.Drain())
}

func TestATypedSpeedIsUsedAndABadOneIsRefused(t *testing.T) {
	app := startWindow(t)
	app.click("button", "Open a port…")
	app.find("entry", "^Choose a port")
	app.xdotool("type", rig.NewPty(t).Name+"\t")
	app.fill(app.shows("entry", "", "115200"), "96o0")
	app.find("text", "The speed must be a whole number")
	app.xdotool("key", "ctrl+a", "type", "9600")
	app.click("button", "Connect")
	app.find("text", "^connected 9600 8N1")
}

func TestARestartBringsBackPortsPanesAndHistoryAndConnectsOnlyWhereAProfileSaysSo(t *testing.T) {
	saved, plain, logs := rig.NewPty(t), rig.NewPty(t), t.TempDir()
	app := startWindow(t, "--baud", "57600", saved.Name)
	app.find("button", "Disconnect")
	app.choose("File", "Save as a profile…")
	app.shows("check", "Log to a file at each connect", "false")
	app.xdotool("type", "gateway")
	app.click("check", "Connect again at start (this resets some boards)")
	app.fill(app.await("the log's path", func(w widget) bool {
		return strings.Contains(w.Value, "{port}")
	}), logs+"/{port}-{date}.log")
	app.find("text", "^logging$")
	app.xdotool("key", "ctrl+shift+r")
	app.openPort(plain.Name)
	app.typeLine("remember me")
	plain.Expect("remember me\r\n")
	app.xdotool("key", "ctrl+shift+2", "ctrl+shift+f", "sleep", "0.3", "type", "needle")
	app.shows("entry", "Find", "needle")
	require.NoError(t, os.WriteFile(filepath.Join(app.configDir, "profiles", "broken.json"), []byte("{"), 0o600))

	app = app.restart()
	app.find("text", "A profile was left out.*broken.json")
	app.find("view", "Opened "+saved.Name+" at 57600")
	app.find("view", "remember")
	app.shows("entry", "Find", "needle")
	app.xdotool("key", "Up")
	app.shows("input", "", "remember me")
	app.click("button", "Connect")
	app.find("text", "^connected 115200")
	plain.Say("AB")
	app.find("view", "← 00000000  41 42")

	saved.Say("booted\r\n")
	name := filepath.Join(logs, strings.ReplaceAll(listed(saved), "/", "-")+"-"+time.Now().Format(time.DateOnly)+".log")
	rig.Eventually(t, "the profile logs", func() bool {
		raw, _ := os.ReadFile(name)
		return strings.Contains(string(raw), "booted")
	})
	app = app.restart("--profile", "GATEWAY", "--baud", "9600")
	app.find("text", "^connected 9600")
	_, stderr, code := runOnce(t, "--headless", "--config-dir", app.configDir, "--profile", "nope")
	require.NotZero(t, code)
	require.Contains(t, stderr, "saved are gateway")
}

func TestFourStreamingPanesLoseNoByteAndStillTakeKeys(t *testing.T) {
	const lines = 5000
	devices := []*rig.Pty{rig.NewPty(t), rig.NewPty(t), rig.NewPty(t), rig.NewPty(t)}
	app := startWindow(t, devices[0].Name)
	app.find("button", "Disconnect")
	for _, device := range devices[1:] {
		app.xdotool("key", "ctrl+shift+j")
		app.openPort(device.Name)
	}
	app.xdotool("key", "ctrl+shift+3")
	app.find("button", "Tell the shell")
	var feeders sync.WaitGroup
	for _, device := range devices {
		feeders.Go(func() {
			_, err := feed(device, lines, rig.Patience, 100_000)
			assert.NoError(t, err)
		})
	}
	app.xdotool("type", "typed")
	devices[3].Expect("typed")
	feeders.Wait()
	script := &remoteScript{t, app.address("HTTP")}
	for _, device := range devices {
		read := script.call("serial_read", "port="+device.Name, fmt.Sprint("max_bytes=", lines*lineBytes), "timeout_ms=20000")
		require.Len(t, read, lines*lineBytes)
	}
}

func TestASmallWindowShows28LinesAndAMessageMovesNothing(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir",
		configWith(t, `"window":{"width":1024,"height":640},"settings":{"language":"zh-CN"}`), device.Name)
	app.find("view", "已打开 .*（您）")
	_, err := feed(device, 100, rig.Patience, 0)
	require.NoError(t, err)
	before := app.find("view", "00000099")
	require.LessOrEqual(t, before.X+before.W, 1024.0)
	require.GreaterOrEqual(t, strings.Count(before.Text, "\n")+1, 28)
	app.client("agent")
	app.click("check", "DTR")
	app.find("text", "此串口没有 DTR 或 RTS 线")
	app.find("button", "暂停 AI")
	require.Equal(t, before, app.find("view", "00000099"))
}
