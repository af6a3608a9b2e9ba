//go:build linux

package main

import (
	"flag"
	"fmt"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var streamFor = flag.Duration("stream", 10*time.Second, "how long the steady stream runs")

func TestTheEngineerAndAnAIShareOnePort(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	ai := app.client("claude-code")

	ai.Call("send", `{"data":"from the AI"}`)
	device.Expect("from the AI\r\n")
	app.find("view", "→ claude-code: from the AI")

	ai.Send(mcptest.Request(1, "read", `{"timeout_ms":30000,"format":"text"}`))
	app.clickOn(app.find("input", ""))
	app.typeLine("from the engineer")
	device.Expect("from the engineer\r\n")
	device.Say("中文 reply\r\n")
	require.Equal(t, "中文 reply\r\n", ai.Response().Result.Content[0].Text)
	view := app.find("view", "→ you: from the engineer\n← 中文 reply")

	app.clickOn(view)
	app.xdotool("key", "ctrl+a", "ctrl+c", "sleep", "0.3")
	require.Contains(t, app.tool("xclip", "-o", "-selection", "clipboard"), "from the engineer\n中文 reply")

	ai.Call("set_config", `{"key":"show_timestamp","value":true}`)
	app.choose("Tools", "Settings")
	app.shows("check", "Times", "true")
	app.find("view", `\d\d:\d\d:\d\d\.\d{3} ← 中文`)
	ai.Call("set_config", `{"key":"baud_rate","value":9600}`)
	app.shows("entry", "", "9600")
	app.click("button", "Apply now")
	app.find("text", "connected 9600 8N1")
	app.click("check", "Auto-scroll")
	rig.Eventually(t, "the click shows in get_config", func() bool {
		return ai.Call("get_config", `{"key":"auto_scroll"}`) == "false"
	})

	require.NoError(t, device.Close())
	app.find("text", "Not connected: the device is gone")
	ai.Fails("send", `{"data":"x"}`, -1, "the device is gone")
	app.find("view", "中文 reply")
}

func TestTheEmptyWindowOffersTheDemoAndExplainsFaults(t *testing.T) {
	taken := startHeadless(t).tcp
	app := launch(t, startDisplay(t), "--tcp", taken, t.TempDir()+"/missing")
	app.focus()
	app.find("text", "cannot listen on "+taken)
	app.find("text", "no such port")
	app.click("button", "MCP failed")
	app.fill(app.shows("entry", "", taken), "127.0.0.1:0")
	app.find("button", "^MCP$")
	app.click("button", "Demo console")
	app.find("view", "demo board")
	app.typeLine("help")
	app.find("view", "AT.GMR +the version")
}

func TestASteadyStreamIsPushedWholeWhileTheWindowAnswers(t *testing.T) {
	const rate, beat = 300_000, 20 * time.Millisecond
	device := rig.NewPty(t)
	app := startWindow(t, "--config-dir", configWith(t, `"settings":{"scrollback_mb":1}`), device.Name)
	app.find("button", "Disconnect")
	ai := app.client("listener")

	var sent strings.Builder
	began := time.Now()
	streamed := rig.Async(func() (n int, err error) {
		for line := 0; time.Since(began) < *streamFor && err == nil; time.Sleep(beat) {
			from := sent.Len()
			for ; float64(sent.Len()) < time.Since(began).Seconds()*rate; line++ {
				fmt.Fprintf(&sent, "\x1b[3%dm%08d\x1b[0m %060x\r\n", line%8, line, line*7919)
			}
			_, err = device.WriteString(sent.String()[from:])
		}
		return n, err
	})
	time.Sleep(*streamFor / 2)
	halfway := memory(t, app.cmd.Process.Pid)
	app.click("check", "Private")
	app.shows("check", "Private", "true")
	_, err := streamed()
	require.NoError(t, err)
	rig.Eventually(t, "every byte is pushed", func() bool { return len(ai.Pushed()) >= sent.Len() })
	require.True(t, ai.Pushed() == sent.String()) //nolint:testifylint // A diff of megabytes helps nobody.
	end := memory(t, app.cmd.Process.Pid)
	t.Logf("%d bytes; resident memory %d MB halfway, %d MB at the end", sent.Len(), halfway/1e6, end/1e6)
	require.Less(t, end-halfway, 30<<20)
}

// The probe keeps a window awake, so this one runs without it.
func TestADozingWindowTakesKeysPaintsAndQuits(t *testing.T) {
	device := rig.NewPty(t)
	app := startUnprobed(t, device)
	app.client("agent").Call("send", `{"data":"open"}`)
	device.Expect("open\r\n")
	doze := func() {
		// Left alone, Fyne's thread wakes 60 times a second.
		rig.Eventually(t, "the window dozes", func() bool {
			before := app.wakeUps()
			time.Sleep(time.Second)
			return app.wakeUps()-before < 25
		})
	}
	doze()
	app.typeLine("awake")
	device.Expect("awake\r\n")
	doze()
	rig.Eventually(t, "traffic is painted", func() bool {
		return app.watch(func() { _, _ = feed(device, 500, rig.Patience, 100_000) }).frames > 0
	})
	doze()
	require.True(t, app.stop(syscall.SIGTERM).Success(), app.stderr.String())
	require.NotContains(t, app.stderr.String(), "panic")
}
