package rig

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// Prompt is the prompt of a Shell.
const Prompt = "board# "

// Shell starts an interactive shell in dir on a terminal of its own, as on a
// board, and returns the pty that leads to it. Closing that is an unplug.
func Shell(t testing.TB, dir string, program ...string) *Pty {
	t.Helper()
	NeedsLinux(t)
	master, slave, err := pty.Open()
	require.NoError(t, err)
	require.NoError(t, pty.Setsize(master, &pty.Winsize{Rows: 24, Cols: 80}))
	shell := exec.CommandContext(context.Background(), program[0], program[1:]...)
	shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr = dir, slave, slave, slave
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "PS1=" + Prompt, "TERM=xterm", "LANG=C.UTF-8", "HISTFILE=",
	}
	shell.SysProcAttr = controllingTerminal()
	Start(t, shell)
	require.NoError(t, slave.Close())
	cable, terminal := NewPty(t), &Pty{File: Pollable(t, master), t: t}
	terminal.Serve(func(line io.ReadWriter) { _, _ = io.Copy(cable.File, line) })
	cable.Serve(func(line io.ReadWriter) { _, _ = io.Copy(terminal.File, line) })
	t.Cleanup(func() { _ = terminal.Close() })
	return cable
}

// Case is a shell command with the output and exit code that it must give.
type Case struct {
	Command, Output string
	Code            int
}

// Cases returns n varied commands, the same each time.
func Cases(n int) (cases []Case) {
	random := rand.New(rand.NewPCG(4, 4))
	word := func(length int) string {
		alphabet := []rune("abc XYZ 019 '\"\\$`!%#&;|<>(){}[]*?~-=\t中é")
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	for i := range n {
		text, long, code := word(1+random.IntN(150)), word(2000+random.IntN(2000)), random.IntN(256)
		cases = append(cases, []Case{
			{"printf %s " + quote(text), text, 0},
			{fmt.Sprintf("echo %d; (exit %d)", i, code), fmt.Sprintln(i), code},
			{"cat <<'END'\n" + text + "\n\n" + text + "\nEND", text + "\n\n" + text + "\n", 0},
			{fmt.Sprintf("for n in 1 2\ndo\n\techo $((n * %d)) # why\ndone\n", i), fmt.Sprintf("%d\n%d\n", i, 2*i), 0},
			{fmt.Sprintf("kept=%d", i), "", 0},
			{`echo "$kept" >&2; false`, fmt.Sprintln(i - 1), 1},
			{"echo '" + strings.Repeat("wrap ", 20+i%20) + "'", strings.Repeat("wrap ", 20+i%20) + "\n", 0},
			{`printf '\033[31mred\033[0m\n\n# '`, "red\n\n# ", 0},
			{"no-such-program 2>/dev/null || echo refused", "refused\n", 0},
			{"printf %s " + quote(long), long, 0},
		}[i%10])
	}
	return cases
}
