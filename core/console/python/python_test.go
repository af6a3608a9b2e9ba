package python_test

import (
	"fmt"
	"serialdeck/core/console/python"
	"serialdeck/core/console/shell"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func awaitText(t *testing.T, target session.Target, ending string) {
	t.Helper()
	rig.Eventually(t, "the text ends in "+ending, func() bool {
		return strings.HasSuffix(rig.Received(target.Journal), ending)
	})
}

func TestCodeRunsAndTheBoardIsLeftAtItsPrompt(t *testing.T) {
	for _, isOld := range []bool{false, true} {
		t.Run(fmt.Sprint("old ", isOld), func(t *testing.T) {
			bench := rig.NewBench(t)
			target := bench.Open(rig.Python(t, t.TempDir(), isOld).Name)
			awaitText(t, target, ">>> ")
			exec := func(code string, timeout time.Duration) shell.Result {
				result, err := python.Exec(t.Context(), bench.AI, target, code, timeout)
				require.NoError(t, err)
				require.True(t, shell.InPython(target))
				return result
			}
			long := strings.Repeat("é", 500)
			require.Equal(t, long, exec("print('"+long+"',end='')", rig.Patience).Output)

			failed := exec("\tdef f(x):\r\n\t\tprint('in')\r\n\r\n\t\treturn 1/x\r\n\tf(0)", rig.Patience)
			require.Equal(t, 1, failed.ExitCode)
			require.Regexp(t, `(?s)^in\nTraceback.*line 4, in f\nZeroDivisionError`, failed.Output)
			require.Contains(t, rig.Received(target.Journal), "line 4, in f")

			tricky := exec("import time\nprint('\\x04\\x04>')\ntime.sleep(0.1)\n1/0", rig.Patience)
			require.Equal(t, 1, tricky.ExitCode)
			require.Contains(t, tricky.Output, "ZeroDivisionError")

			require.Equal(t, 1, exec("raise SystemExit(3)", rig.Patience).ExitCode)
			endless := exec("while True: pass", 2*time.Second)
			require.False(t, endless.Completed)
			require.Contains(t, endless.Output, "KeyboardInterrupt")

			require.NoError(t, python.Run(t.Context(), bench.AI, target, "mine.py", "def g():\n  print(f(4), 'é')\ng()"))
			awaitText(t, target, "in\r\n0.25 é\r\n>>> ")
			require.NotContains(t, rig.Received(target.Journal), "raw REPL")
		})
	}
}

func TestNoCodeGoesToWhatIsNotPython(t *testing.T) {
	bench, device := rig.NewBench(t), rig.NewPty(t)
	target := bench.Open(device.Name)
	_, err := python.Exec(t.Context(), bench.AI, target, "reboot", 100*time.Millisecond)
	require.ErrorIs(t, err, python.ErrNoPrompt)
	device.Say("board# ")
	awaitText(t, target, "# ")
	_, err = python.Exec(t.Context(), bench.AI, target, "reboot", rig.Patience)
	require.ErrorContains(t, err, "not Python's prompt")
	_, err = python.Exec(t.Context(), bench.AI, target, " \n", rig.Patience)
	require.ErrorContains(t, err, "no code")
	sent, _ := bench.Traffic()
	require.EqualValues(t, 1, sent, "only Ctrl-B was sent")
}

func TestOnlyAnIndentThatEveryLineHasIsTakenAway(t *testing.T) {
	require.Equal(t, "\nif x:\n  y\n", python.Tidy("\n  if x:\r\n    y\n"))
	const withText = "  s = '''\nflush left'''"
	require.Equal(t, withText, python.Tidy(withText))
}
