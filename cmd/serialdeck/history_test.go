//go:build linux

package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 12, "how often the app is killed while it records")

// printHistory runs serialdeck history on a process's folder.
func (p *process) printHistory(args ...string) string {
	p.t.Helper()
	stdout, stderr, code := runOnce(p.t, append([]string{"history", "--config-dir", p.configDir}, args...)...)
	require.Zero(p.t, code, stderr)
	return stdout
}

func (p *process) awaitRecorded(port, text string) {
	p.t.Helper()
	rig.Eventually(p.t, text+" is on the disk", func() bool {
		stdout, _, _ := runOnce(p.t, "history", "--config-dir", p.configDir, port)
		return strings.Contains(stdout, text)
	})
}

func TestANightOfRebootsIsExplainedAfterAKill(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "^Disconnect$")
	for number := 1; number <= 20; number++ {
		device.Say(rig.ESP32Boot(number))
	}
	device.Say("good morning\r\n")
	app.find("text", "● Recording, ")
	app.awaitRecorded(device.Name, "good morning")
	rig.Eventually(t, "the desk is saved", func() bool {
		desk, _ := os.ReadFile(filepath.Join(app.configDir, "workspace.json")) // It comes within moments.
		return bytes.Contains(desk, []byte(device.Name))
	})
	app.stop(syscall.SIGKILL)
	device.Unplug()

	configDir := app.configDir
	app = launch(t, app.display, "--config-dir", configDir)
	app.configDir = configDir
	app.focus()
	app.find("view", "good morning")
	app.xdotool("key", "ctrl+shift+7")
	app.find("text", "^Boot 13 is the odd one")
	app.find("view", `(?s)vbat=2104.*no ack from 0x48`)
	cell := app.find("cell", "no ack from")
	app.xdotool("mousemove", fmt.Sprint(int(cell.X+20)), fmt.Sprint(int(cell.Y+cell.H/2)), "click", "--repeat", "2", "1")
	app.find("view", `(?s)▶E \(960\) i2c.*Crash \(esp`)

	app.xdotool("key", "ctrl+shift+f")
	app.find("entry", "^Find$")
	app.xdotool("type", "vbat")
	app.find("text", "^20 found$")
	app.choose("Port", "Forget history…")
	app.click("button", "Forget")
	app.find("text", "removed for good")
	rig.Eventually(t, "the second press counts", func() bool {
		app.xdotool("key", "Return")
		return app.printHistory() == ""
	})
	app.find("text", "^0 found$")
}

func TestTheWindowTravelsThroughEarlierDays(t *testing.T) {
	dir, night := t.TempDir(), time.Date(2026, 2, 28, 23, 0, 0, 0, time.Local)
	past := rig.NewPast(t, filepath.Join(dir, "history"), "/no/such/board")
	for minute := range 240 {
		past.Hear(night.Add(time.Duration(minute)*time.Minute), fmt.Sprintf("level=%d\r\n", minute))
	}
	past.Finish()
	app := startWindow(t, "--config-dir", dir)
	app.choose("File", "Open a device's history…")
	app.click("button", "Show")
	app.find("view", "level=239")
	goTo := func(text string) {
		app.click("button", "Go to…")
		app.find("entry", "^Such as 02:00")
		app.typeLine(text)
	}
	goTo("2026-03-01 00:00")
	app.find("view", `level=59\n── 2026-03-01 Sunday ──\n←▶level=60`)

	app.xdotool("key", "ctrl+shift+5")
	app.find("cell", "^239$")
	goTo("2026-03-01 01:00")
	app.find("cell", "^115$")

	app.choose("File", "Export a time range…")
	app.clickOn(app.find("entry", "^Such as 02:00"))
	app.xdotool("type", "2026-03-01 02:58")
	app.click("button", "Export…")
	file := filepath.Join(t.TempDir(), "end.txt")
	app.fill(app.await("the path", func(w widget) bool { return strings.HasSuffix(w.Value, ".txt") }), file)
	app.find("text", "^Saved as")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, "2026-03-01 02:58:00.000 ← level=238\n2026-03-01 02:59:00.000 ← level=239\n", string(text))
}

func TestTheHistoryCommand(t *testing.T) {
	device := rig.NewPty(t)
	app := startHeadless(t, device.Name)
	device.Say("one\r\n\x1b[31mtwo\x1b[0m\r\n")
	app.awaitRecorded(device.Name, "two")

	follower := exec.CommandContext(t.Context(), binary, "history", "--config-dir", app.configDir, "--follow", device.Name,
		"--grep", "^t")
	out, err := follower.StdoutPipe()
	require.NoError(t, err)
	rig.Start(t, follower)
	followed := bufio.NewScanner(out)
	device.Say("three\r\n")
	for _, want := range []string{"← two$", "← three$"} {
		require.True(t, followed.Scan())
		require.Regexp(t, want, followed.Text())
	}
	require.True(t, app.stop(syscall.SIGTERM).Success())

	require.Regexp(t, `PORT .*\n`+device.Name+` `, app.printHistory())
	require.Regexp(t, `^[-\d :.]+ ← one\n$`, app.printHistory(device.Name, "--grep", "^o", "--since", "-1h"))
	require.Empty(t, app.printHistory(device.Name, "--until", "-1h"))
	capture := filepath.Join(t.TempDir(), "all.pcapng")
	app.printHistory(device.Name, "--export", capture)
	require.Contains(t, output(t, "tshark", "-r", capture, "-T", "fields", "-e", "data"), "7468726565")
	_, stderr, code := runOnce(t, "history", "--config-dir", app.configDir, "/no/such")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "there is history for "+device.Name)
}

// receivedAfter returns the text in a folder's one history from a position on.
func receivedAfter(t testing.TB, dir string, position journal.Position) (text []byte) {
	store := history.OpenToRead(dir, func(err error) { t.Error(err) })
	defer store.Close()
	all, err := store.List(t.Context())
	require.NoError(t, err)
	if len(all) == 0 {
		return nil
	}
	end, err := all[0].Device.End(t.Context())
	require.NoError(t, err)
	cursor := end.Journal().TextFrom(position)
	for run := cursor.Text(journal.Everything); len(run.Data) > 0; run = cursor.Text(journal.Everything) {
		require.Zero(t, run.Lost)
		text = append(text, run.Data...)
	}
	return text
}

// TestEveryKillLeavesAnExactPrefix is short as it stands; make soak kills 200 times.
func TestEveryKillLeavesAnExactPrefix(t *testing.T) {
	random, dir, link := rand.New(rand.NewPCG(24, 200)), t.TempDir(), filepath.Join(t.TempDir(), "board")
	var kept []byte
	for round := range *kills {
		device := rig.NewPty(t)
		_ = os.Remove(link) // It is not there the first time.
		require.NoError(t, os.Symlink(device.Name, link))
		app := startHeadless(t, "--history-dir", dir, link)
		// A flood is written all the time, and a trickle once a second.
		pause := time.Duration(random.IntN(2)) * time.Millisecond
		var sent []byte
		var sender sync.WaitGroup
		sender.Go(func() {
			for err := error(nil); err == nil; time.Sleep(pause) {
				start := len(sent)
				for len(sent)-start < 2000 {
					sent = fmt.Appendf(sent, "round %d at %d\r\n", round, len(sent))
				}
				_, err = device.Write(sent[start:])
			}
		})
		time.Sleep(time.Duration(random.IntN(1200)) * time.Millisecond)
		app.stop(syscall.SIGKILL)
		device.Unplug()
		sender.Wait()
		added := receivedAfter(t, dir, journal.Position(len(kept)))
		require.True(t, bytes.HasPrefix(sent, added), "round %d", round)
		kept = append(kept, added...)
	}
	require.NotEmpty(t, kept)
	require.True(t, bytes.Equal(kept, receivedAfter(t, dir, 0)), "no later kill has changed what was kept")
	t.Logf("%d kills, %d bytes kept", *kills, len(kept))
}

func TestAVersion1HistoryOpensWhole(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/history1")))
	stdout, stderr, code := runOnce(t, "history", "--history-dir", dir, "tcp://127.0.0.1:4001")
	require.Zero(t, code, stderr)
	require.Regexp(t, `(?s)• Opened tcp://127.0.0.1:4001.*← 你好 vbat=3300\n.*→ .*version.*← 1\.2\.3\n`, stdout)
}
