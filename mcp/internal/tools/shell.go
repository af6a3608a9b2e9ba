package tools

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/python"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

type execArgs struct {
	Command   string  `arg:"command" range:"1,65536" help:"It may span lines. Required, except with resume."`
	Language  string  `arg:"language" default:"shell" choices:"shell,python" help:"python: at a MicroPython prompt; the time-out interrupts it."`
	Resume    bool    `arg:"resume" help:"Wait on for the unfinished command."`
	Input     *string `arg:"input" range:"0,4096" help:"With resume: a line to type first, such as y."`
	Force     bool    `arg:"force" help:"Type the command even if the last one is unfinished."`
	TimeoutMs int     `arg:"timeout_ms" default:"10000" range:"1,600000"`
	portArg
}

func shellTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_exec", Nature: Acts, errors: faultsAsResults,
			Description: "Run a command at a logged-in POSIX shell, or code at a MicroPython prompt, and get its output " +
				"and exit code. At the time-out it is left running, and further commands are refused until you resume.",
		}, onNamedPort(serialExec)),
	}
}

func (a execArgs) check() error {
	switch {
	case a.Language == "python" && (a.Resume || a.Force):
		return errors.New("resume and force are for a shell; Python code is never left running")
	case a.Resume && a.Command != "":
		return errors.New("give command or resume, not both; an answer for the running command goes in input")
	case !a.Resume && a.Input != nil:
		return errors.New("input needs resume: run the command first, then answer it")
	case !a.Resume && a.Command == "":
		return errors.New("command is required, unless resume is true")
	}
	return nil
}

type execReport struct {
	Output     string `json:"output"`
	ExitCode   *int   `json:"exit_code"`
	Completed  bool   `json:"completed"`
	Truncated  bool   `json:"truncated"`
	FromOffset int64  `json:"from_offset"`
	ToOffset   int64  `json:"to_offset"`
	Note       string `json:"note,omitempty"`
	Hint       string `json:"hint,omitempty"`
}

func (a execArgs) run(ctx context.Context, c *session.Client, t session.Target) (shell.Result, error) {
	timeout := notify.Millis(a.TimeoutMs)
	switch {
	case a.Language == "python":
		return python.Exec(ctx, c, t, a.Command, timeout)
	case a.Resume:
		return shell.Resume(ctx, c, t, a.Input, timeout)
	case a.Force:
		return shell.Force(ctx, c, t, a.Command, timeout)
	}
	return shell.Exec(ctx, c, t, a.Command, timeout)
}

func serialExec(ctx context.Context, c *call, t session.Target, a execArgs) (*result, error) {
	began := t.Journal.Position()
	if a.Resume {
		began = t.ReadPosition()
	}
	r, err := a.run(ctx, c.client, t)
	crashed := crashNote(ctx, t.Port, began)
	if err != nil && crashed != "" {
		err = fmt.Errorf("%w. %s", err, crashed)
	}
	report := execReport{
		Output: withoutMarkers(r.Output), Completed: r.Completed, Truncated: r.Omitted > 0, FromOffset: r.From,
		ToOffset: r.To,
		Hint:     r.Hint, Note: strings.TrimSpace(noteOnCommand(r, a.TimeoutMs) + " " + crashed),
	}
	if a.Language == "python" { // Its hint says why it has not completed.
		report.Note = strings.TrimSpace(noteIf(!r.Completed, "Not completed. ") +
			noteIf(r.Omitted > 0, "Cut: serial_history has all from from_offset on. ") + crashed)
	}
	outcome := report.Note + " " + report.Hint
	if r.Completed {
		report.ExitCode = &r.ExitCode
		outcome = fmt.Sprintf("Exit code %d\n%s %s", r.ExitCode, report.Note, report.Hint)
	}
	c.pointToHistory(r.From)
	c.errand.leave(report)
	answer := structured(report, report.Output)
	answer.Content = append(answer.Content, protocol.NewTextContent(strings.TrimSpace(outcome)))
	return answer, err
}

func noteOnCommand(r shell.Result, timeoutMs int) string {
	unsent := noteIf(r.InputUnsent, " input was not sent, since the command had ended.")
	switch {
	case r.Damaged:
		return "The board lost the first bytes of what was typed, and ran the rest. The command has run, " +
			"unless the output says that something was not found."
	case r.Completed && r.Omitted > 0:
		return fmt.Sprintf("Cut: %d bytes are left out of the middle; serial_history has them from from_offset on.%s",
			r.Omitted, unsent)
	case r.Completed:
		return strings.TrimSpace(unsent)
	case r.Panicked:
		return "Not completed: the kernel panicked, so the command will never end." + unsent
	case r.Over:
		return "Not completed: it was interrupted, or another shell has taken over, so there is no exit code." + unsent
	case r.Started:
		return fmt.Sprintf("Not completed: timed out after %d ms, and the command is still running. "+
			"Wait on with resume, or stop it with serial_screen and the key ctrl_c.", timeoutMs)
	}
	return "Not completed: " + shell.ErrNoShell.Error() + ". What was typed may still run later. " +
		"See serial_history; outside a POSIX shell use serial_run_command."
}
