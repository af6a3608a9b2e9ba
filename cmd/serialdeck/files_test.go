//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheWindowOffersToReceiveAndSendsAChosenFile(t *testing.T) {
	board := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(board, "log.txt"), []byte("from the board"), 0o600))
	app := startWindow(t, rig.Shell(t, board, "dash").Name)
	app.find("view", "board#")
	app.client("setup").Call("set_config", `{"key":"line_ending","value":"LF"}`)
	app.find("select", "^LF$")
	app.clickOn(app.find("input", ""))
	app.typeLine("sz log.txt")
	app.find("text", "wants to send a file")
	app.click("button", "Receive into a folder…")
	app.click("button", "Receive")
	app.find("text", "Saved as .*log.txt")
	got, err := os.ReadFile(filepath.Join(app.home, "log.txt"))
	require.NoError(t, err)
	require.Equal(t, "from the board", string(got))

	require.NoError(t, os.Remove(filepath.Join(board, "log.txt")))
	app.clickOn(app.shows("entry", "A file's or a folder's path", ""))
	app.xdotool("type", `"~/log.txt"`)
	app.click("button", "Send to the board")
	app.find("view", `(?s)Transfer complete.*Transfer complete`)
	require.FileExists(t, filepath.Join(board, "log.txt"))
}

func TestTheWindowAsksAboutAPathOutsideTheRoots(t *testing.T) {
	app := startWindow(t, "--file-root", t.TempDir(), rig.NewPty(t).Name)
	app.find("button", "Disconnect")
	ai := app.client("agent")
	ai.Send(mcptest.Request(1, "serial_send_file", fmt.Sprintf(`{"local_path":%q}`, binary)))
	app.find("text", "agent wants to send a file outside")
	app.click("button", "Deny")
	require.Contains(t, ai.Response().Result.Content[0].Text, "the engineer denied")
}

func TestAReceiverThatIsWaitingGetsTheFileAndNoShellCommand(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	require.NoError(t, os.WriteFile(filepath.Join(app.home, "image.bin"), []byte("data"), 0o600))
	app.find("button", "Disconnect")
	device.Say("## Ready for binary (ymodem) download\r\nCCC")
	app.click("button", "Send a file…")
	app.find("select", "^YMODEM$")
	app.clickOn(app.shows("entry", "A file's or a folder's path", ""))
	app.xdotool("type", "~/image.bin")
	app.click("button", "Send to the board")
	device.Expect("\x01\x00\xFFimage.bin\x00")
}

func TestTheSystemsChooserGivesAPathAndOpensNoOtherFile(t *testing.T) {
	app := startWindow(t, rig.NewPty(t).Name)
	require.NoError(t, os.Symlink(rig.NewPty(t).Name, filepath.Join(app.home, "tty")))
	require.NoError(t, os.WriteFile(filepath.Join(app.home, "image.bin"), nil, 0o600))
	app.find("button", "Disconnect")
	app.choose("Tools", "Files")
	app.click("button", "Browse…")
	app.xdotool("search", "--sync", "--onlyvisible", "--class", "zenity", "windowfocus", "--sync", "sleep", "1")
	app.xdotool("type", "--delay", "40", filepath.Join(app.home, "image.bin"))
	app.xdotool("sleep", "0.5", "key", "Return")
	app.find("text", `^image\.bin$`)
}
