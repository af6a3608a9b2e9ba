//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sendInPanel sends a path from the Files panel, which is open.
func (p *process) sendInPanel(path string) {
	p.t.Helper()
	p.clickOn(p.shows("entry", "A file's or a folder's path", ""))
	p.xdotool("type", path)
	p.click("button", "Send to the board")
	p.find("text", "^Done")
}

// copyText puts a text on the clipboard.
func (p *process) copyText(text string) {
	p.t.Helper()
	owner := exec.CommandContext(context.Background(), "xclip", "-quiet", "-selection", "clipboard", "-display",
		p.display.name)
	owner.Stdin = strings.NewReader(text)
	rig.Start(p.t, owner)
	rig.Eventually(p.t, "the clipboard has it", func() bool {
		held, _ := exec.CommandContext(p.t.Context(), "xclip", "-o", "-selection", "clipboard", "-display",
			p.display.name).Output()
		return string(held) == text
	})
}

// workWithPython does a Python user's job in a window whose port shows the prompt.
func workWithPython(t *testing.T, app *process) {
	t.Helper()
	module := filepath.Join(app.home, "gauge.py")
	require.NoError(t,
		os.WriteFile(module, []byte("def ratio(x):\r\n    return 10 // x\r\nprint('ten', ratio(1))"), 0o600))
	app.find("view", ">>>")
	app.choose("Tools", "Files")
	app.sendInPanel(module)
	app.click("button", "Run")
	app.find("view", `ten 10\n.*>>>`)
	app.click("button", "List")
	app.clickOn(app.find("cell", "^gauge.py"))

	ai := app.client("agent")
	require.Regexp(t, `gauge.py", line 2, in ratio\nZeroDivisionError`,
		ai.Call("serial_exec", `{"language":"python","command":"import gauge\ngauge.ratio(0)"}`))
	app.find("view", `Crash \(micropython\): ZeroDivisionError`)
	require.Contains(t, ai.Call("serial_send_file", fmt.Sprintf(`{"local_path":%q}`, module)), `"replaced":true`)

	app.copyText("    def twice(x):\n        if x:\n\n            return 2 * x\n    print('got', twice(21))\n")
	app.clickOn(app.find("input", ""))
	app.xdotool("key", "ctrl+v")
	app.find("text", "def twice")
	app.xdotool("sleep", "0.6", "key", "Return")
	app.find("view", `got 42\n.*>>>`)

	app.click("button", "Remove…")
	app.find("button", "^Remove$")
	app.xdotool("sleep", "0.6", "key", "Return")
	app.find("view", "Removed gauge.py")
}

func TestAModuleIsPutRunAndRemovedAtAPythonPrompt(t *testing.T) {
	workWithPython(t, startWindow(t, rig.Python(t, t.TempDir(), false).Name))
}

func TestAnImageIsUploadedAndTriedInTheWindow(t *testing.T) {
	app := startWindow(t, new(rig.Zephyr).Plug(t).Name)
	require.NoError(t, os.WriteFile(filepath.Join(app.home, "signed.bin"), rig.MCUbootImage(2, 3000), 0o600))
	app.find("button", "Disconnect")
	app.choose("Tools", "Firmware")
	app.click("button", "Zephyr and MCUboot images…")
	app.find("text", `Slot 0: 1.0.0 .* running, confirmed`)
	app.fill(app.find("entry", "^A signed image"), "~/signed.bin")
	app.find("text", `Slot 1: 2.0.0`)
	app.click("button", "Test")
	app.find("text", `2.0.0 .* starts at the next reset`)
	require.Contains(t, app.client("agent").Call("serial_smp", `{"action":"images"}`), `"pending":true`)
}
