package shell_test

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"serialdeck/core/console/shell"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCommandsInRealShells(t *testing.T) {
	for _, program := range [][]string{{"dash"}, {"bash", "--norc"}, {"busybox", "sh"}} {
		t.Run(program[0], func(t *testing.T) {
			t.Parallel()
			b := rig.NewBench(t)
			target := b.Open(rig.Shell(t, t.TempDir(), program...).Name)
			exec := func(command string, timeout time.Duration) shell.Result {
				result, err := shell.Exec(t.Context(), b.AI, target, command, timeout)
				require.NoError(t, err)
				return result
			}
			_, err := b.AI.Send(t.Context(), target, session.SendRequest{Data: []byte("echo left over ")})
			require.NoError(t, err)
			for _, c := range rig.Cases(40) {
				result := exec(c.Command, rig.Patience)
				require.True(t, result.Completed, c.Command)
				require.Equal(t, c.Output, result.Output, c.Command)
				require.Equal(t, c.Code, result.ExitCode, c.Command)
			}
			broken := exec("echo 'open", rig.Patience)
			require.True(t, broken.Completed)
			require.NotZero(t, broken.ExitCode)

			long := exec("seq 20000", rig.Patience)
			require.Equal(t, 108894-16384, long.Omitted)
			require.Regexp(t, `(?s)^1\n2\n.*left out.*\n20000\n$`, long.Output)

			slow := exec("echo early; sleep 60", 3*time.Second)
			require.Equal(t, shell.Result{Output: "early\n", Started: true, From: slow.From, To: slow.To}, slow)
			_, err = shell.Exec(t.Context(), b.AI, target, "true", rig.Patience)
			require.ErrorIs(t, err, shell.ErrUnfinished)
			forced, err := shell.Force(t.Context(), b.AI, target, "true", 200*time.Millisecond)
			require.NoError(t, err)
			require.False(t, forced.Started)
		})
	}
}

func TestHalfAnEndMarkerIsNeitherShownNorLost(t *testing.T) {
	b, target := scripted(t, func(tag string) string {
		if tag == "" { // The answer.
			return "7;\r\n# "
		}
		return tag + "<\r\ndone" + tag + ">"
	})
	first, err := shell.Exec(t.Context(), b.AI, target, "x", time.Second)
	require.NoError(t, err)
	require.Equal(t, "done", first.Output)
	require.Equal(t, "done", shell.MarkersOn(target).Clean("done"+shell.UnfinishedTag(target)[:4]))
	_, err = b.Engineer.Send(t.Context(), target, session.SendRequest{Data: []byte("\n")})
	require.NoError(t, err)
	rest, err := shell.Resume(t.Context(), b.AI, target, nil, rig.Patience)
	require.NoError(t, err)
	require.Equal(t, 7, rest.ExitCode)
}

func scripted(t *testing.T, answer func(tag string) string) (*rig.Bench, session.Target) {
	t.Helper()
	b := rig.NewBench(t)
	device, target := b.OpenPty()
	device.Serve(func(line io.ReadWriter) {
		for typed := bufio.NewScanner(line); typed.Scan(); {
			_, _ = io.WriteString(line, answer(regexp.MustCompile(`@\w+`).FindString(typed.Text())))
		}
	})
	return b, target
}

func TestKernelMessagesInsideTheMarkers(t *testing.T) {
	const kernel = "[   12.345678] usb 1-1: new device\r\n"
	cut := func(text string) string { return strings.Join(strings.Split(text, ""), kernel) }
	b, target := scripted(t, func(tag string) string {
		return fmt.Sprintf("%s\r%s\nhello\r\n%s\r\n# ", cut(tag+"<"), kernel, cut(tag+">127;"))
	})
	result, err := shell.Exec(t.Context(), b.AI, target, "hello", rig.Patience)
	require.NoError(t, err)
	require.Equal(t, "hello\n", result.Output)
	require.Equal(t, 127, result.ExitCode)
}

func TestALongCommandThatLostBytesIsNotRun(t *testing.T) {
	b, target := scripted(t, func(tag string) string { return tag + "=17;\r\n" })
	_, err := shell.Exec(t.Context(), b.AI, target, "rm -r /tmp/"+strings.Repeat("x", 400), rig.Patience)
	require.ErrorContains(t, err, "was not run")
}
