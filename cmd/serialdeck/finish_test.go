//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// do runs an action from the palette.
func (p *process) do(words string) {
	p.t.Helper()
	p.xdotool("key", "ctrl+shift+a")
	p.find("entry", "^Type some words")
	p.typeLine(words)
}

func (p *process) has(kind, text string) bool {
	return slices.ContainsFunc(p.widgets(), func(w widget) bool { return w.Kind == kind && w.Text == text })
}

func TestFiltersOutlastAFindAndABookmarkMarksTheMatch(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	device.Say("I (1) wifi: up\nE (2) wifi: lost\nE (3) app: wifi is gone\nE (4) wifi: again\n")
	app.find("view", "again$")
	app.do("filter")
	app.click("button", "All tags")
	app.click("text", "wifi")
	app.click("select", "All levels")
	app.click("text", "Errors")
	const filtered = "← E \\(2\\) wifi: lost\n← E \\(4\\) wifi: again$"
	app.find("view", `\(you\)\n`+filtered)
	app.xdotool("key", "ctrl+shift+f")
	app.fill(app.find("entry", "^Find$"), "lost")
	app.find("text", "^1 (found|of 1)$")
	app.xdotool("key", "Return", "sleep", "0.2", "key", "ctrl+shift+l", "sleep", "0.2", "key", "Escape")
	app.find("view", `\(you\)\n.*wifi: lost\n← E \(4\) wifi: again$`)
	require.NotRegexp(t, filtered, app.find("view", "").Text, "the found line has the mark")
}

func TestAMessageCoversNothingAndASmallWindowHoldsTwoColumnsAndAPanel(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	app.xdotool("search", "--name", "^SerialDeck", "windowsize", "1024", "640")
	app.do("split right")
	app.do("registers")
	app.do("settings")
	speed := app.shows("entry", "", "115200")
	view := app.find("view", "Opened")
	app.do("reset an arduino")
	message := app.find("text", "no DTR or RTS")
	require.Equal(t, view, app.find("view", "Opened"), "nothing has moved")
	for _, w := range app.widgets() {
		require.LessOrEqual(t, w.X+w.W, 1025.0, "%+v", w)
		if w.X < speed.X-150 && slices.Contains([]string{"view", "input", "select"}, w.Kind) {
			require.LessOrEqual(t, w.Y+w.H, message.Y+1, "%+v", w)
			require.LessOrEqual(t, w.X+w.W, speed.X, "%+v", w)
		}
	}

	app.xdotool("mousemove", fmt.Sprint(int(speed.X+20)), fmt.Sprint(int(speed.Y+10)), "click", "5")
	app.await("the wheel has scrolled", func(w widget) bool { return w.Value == "115200" && w.Y < speed.Y })
}

func TestAFileAndAModbusServerShowOnlyTheirOwnControls(t *testing.T) {
	path := filepath.Join(t.TempDir(), "boot.log")
	require.NoError(t, os.WriteFile(path, []byte("hello from a file\n"), 0o600))
	app := startWindow(t, "capture:"+path)
	app.find("view", "hello from a file")
	app = app.restart()
	app.find("view", "hello from a file")
	app.shows("button", "a file", "false")
	require.False(t, app.has("check", "DTR") || app.has("button", "Send") || app.has("button", "Disconnect"))

	address, _ := host(t, func(net.Conn) {})
	app.xdotool("key", "ctrl+shift+t")
	app.find("entry", "^Choose a port")
	app.typeLine("modbus://" + address)
	app.shows("button", "Modbus TCP", "false")
	require.False(t, app.has("check", "DTR"))
	app.click("text", "Port")
	app.find("text", "^Listen only$")
	require.False(t, app.has("text", "Line settings…"))
}

func TestTheFirstScreenHasEachHistoryAndHelpHasTheManual(t *testing.T) {
	device := rig.NewPty(t)
	first := startHeadless(t, device.Name)
	device.Say("from yesterday\n")
	first.client("reader").Call("serial_wait", `{"patterns":["yesterday"]}`)
	first.display = startDisplay(t)
	app := first.restart()
	app.clickOn(app.find("text", "^"+device.Name+" · until"))
	app.find("view", "from yesterday")

	app.do("quick commands")
	app.shows("entry", "Name", "")
	app.xdotool("type", "Ping")
	app.xdotool("key", "Escape")
	app.find("text", "not saved")
	app.xdotool("key", "Escape")
	app.find("view", "from yesterday")
	app.do("manual")
	app.find("select", "^The window$")
}
