package vt_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/core/text/vt"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

func play(text string) *vt.Screen {
	s := vt.NewScreen()
	for _, r := range text {
		s.Feed(r)
	}
	return s
}

func trimmed(lines []string) string { return strings.TrimRight(strings.Join(lines, "\n"), "\n") }

// record runs a program on an 80×24 terminal, presses keys, and returns all that it printed.
func record(t *testing.T, command string, keys ...string) string {
	t.Helper()
	rig.NeedsLinux(t)
	cmd := exec.CommandContext(context.Background(), "sh", "-c", command)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8"}
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	require.NoError(t, err)
	terminal := rig.Pollable(t, master)
	first := make([]byte, 1)
	_, err = terminal.Read(first)
	require.NoError(t, err)
	output := rig.Async(func() ([]byte, error) { return io.ReadAll(terminal) })
	for _, key := range append(keys, "") {
		time.Sleep(200 * time.Millisecond)
		_, _ = terminal.WriteString(key)
	}
	require.NoError(t, terminal.Close())
	_, _ = cmd.Process.Kill(), cmd.Wait()
	rest, _ := output()
	return string(first) + string(rest)
}

func inTmux(t *testing.T, recording string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "tmux") //nolint:usetesting // A socket's path must be short.
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "r"), []byte(recording+"\x1b]2;played\a"), 0o600))
	tmux := func(args ...string) string {
		out, err := exec.CommandContext(context.Background(), "tmux",
			append([]string{"-u", "-f", os.DevNull, "-S", dir + "/s"}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", dir, "stty raw -echo; cat r; sleep 60")
	defer func() { _, _ = tmux("kill-server"), os.RemoveAll(dir) }()
	rig.Eventually(t, "tmux has played it", func() bool { return tmux("display", "-p", "#{pane_title}") == "played\n" })
	return trimmed(strings.Split(tmux("capture-pane", "-p"), "\n"))
}

func TestRecordingsLookAsTheyDoInTmux(t *testing.T) {
	const text = `seq -f "line %g 中文 with a tail that is long enough to wrap when it is doubled" 200 | sed ` +
		`'7~9s/.*/&&/' >f; `
	for command, keys := range map[string][]string{
		text + "vi f":         {"\x06", "5dd", "Onew\ttext\x1b", "\x19\x19", "30G", "xxJ", "\x05", ":set nu\r"},
		text + "busybox vi f": {"\x06", "3dd", "ihello\x1b", "kkkk"},
		text + "less f":       {" ", "b", "/line 5\r", "kkk", "G"},
		"top -d 0.2":          {"", "M", "1"},
		`printf 'a\033[3;10r\033[10Hx\n\n\033M\033[2L\033[5;79H中文\033[4hin\033[3P` +
			`\033[2;2H\0337\033[9Cq\0338w\033[5b\033[1K\033[2S\033[T'; sleep 5`: nil,
	} {
		t.Run(command[len(command)-8:], func(t *testing.T) {
			t.Parallel()
			recording := record(t, command, keys...)
			screen := trimmed(play(recording).Snapshot().Lines())
			require.NotEmpty(t, screen)
			require.Equal(t, inTmux(t, recording), screen)
		})
	}
}

func TestColoursLineDrawingQueriesAndStrings(t *testing.T) {
	s, replies := vt.NewScreen(), ""
	s.OnReply = func(reply string) { replies += reply }
	for _, r := range "\x1b]52;c;ZXZpbA==\a\x1b]2;title\a\x1b[21t\x1b[38;5;200mA\x1b[48:2::1:2:3mB" +
		"\x1b[m\x1b(0lqk\x1b(B\x1b[6n\x1b[?1049hgone\x1b[?1049l" {
		s.Feed(r)
	}
	shown := s.Snapshot()
	require.Equal(t, "AB┌─┐", trimmed(shown.Lines()))
	require.Equal(t, vt.Style{FG: vt.Indexed(200), BG: vt.RGB(1, 2, 3)}, shown.Grid[0][1].Style)
	require.Equal(t, "\x1b[1;6R", replies)
}

func TestKeys(t *testing.T) {
	for name, want := range map[string]string{
		"ctrl_c": "\x03", "Up": "\x1b[A", "alt_x": "\x1bx", "f5": "\x1b[15~",
		"ctrl_[": "\x1b", "ctrl_left": "\x1b[1;5D", "hello": "",
	} {
		got, _ := vt.Modes{}.Key(name)
		require.Equal(t, want, got, name)
	}
	modes := play("\x1b[?1h\x1b[?2004h").Snapshot().Modes
	up, _ := modes.Key("up")
	require.Equal(t, "\x1bOA", up)
	require.Equal(t, "\x1b[200~a\r[201~b\x1b[201~", modes.Paste("a\n\x1b[201~b"))
}

func FuzzScreen(f *testing.F) {
	f.Add("\x1b[1;999r\x1b[999H中\x1b[99L\x1b[99@\x1b[?1049h\x1b[9999b\x1b[?6h\x1b8\x1b[4h文", uint8(3), uint8(2))
	f.Fuzz(func(t *testing.T, text string, columns, rows uint8) {
		s := play(text)
		s.Resize(int(columns), int(rows))
		for _, r := range text {
			s.Feed(r)
		}
		shown := s.Snapshot()
		require.Less(t, shown.X, len(shown.Grid[shown.Y]))
		vt.NewLineRenderer("GBK").Render([]byte(text))
	})
}
