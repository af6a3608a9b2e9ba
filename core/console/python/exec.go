package python

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	purpose = "running Python code"
	// MaxCode bounds a program that is run without being put on the board.
	MaxCode = 256 << 10
	// answerWait is the wait for each answer that does not depend on the user's code.
	answerWait = 10 * time.Second
)

// Exec runs code and returns what it has printed, with any traceback. At the time-out the code is interrupted.
func Exec(
	ctx context.Context, c *session.Client, t session.Target, code string, timeout time.Duration,
) (result shell.Result, err error) {
	err = hold(ctx, c, t, code, func(ctx context.Context, wire *session.Wire, code string) error {
		wire.RecordSent([]byte(summaryOf(code)), "Python")
		return With(ctx, wire, min(timeout, answerWait), func(r *REPL) error {
			return r.execute(ctx, code, timeout, &result)
		})
	})
	return result, err
}

func (r *REPL) execute(ctx context.Context, code string, timeout time.Duration, result *shell.Result) error {
	if err := r.start(ctx, code+lastStatement); err != nil {
		return err
	}
	r.startLine()
	record := r.wire.Target().Journal
	result.Started, result.From = true, record.End()
	var printed shell.Printed
	output := func(text []byte) {
		r.show(text)
		printed.Add(text)
	}
	run := running{REPL: r, output: output}
	err := run.await(ctx, time.Now().Add(timeout))
	result.Completed = err == nil
	switch {
	case errors.Is(err, errSilent):
		result.Hint = fmt.Sprintf("It was interrupted with Ctrl-C after %v.", timeout)
		if err = r.wire.Send(ctx, []byte(interrupt)); err == nil {
			_ = run.await(ctx, time.Now().Add(promptWait)) // Leaving tells if it has not stopped.
		}
	case errors.Is(err, errRestarted):
		result.Hint, err = "The board has restarted.", nil
	case run.endedEarly && len(run.traceback) == 0:
		result.Hint = "It ended with SystemExit, whose code the board does not tell."
	}
	output(run.traceback)
	if run.endedEarly {
		result.ExitCode = 1
	}
	result.Output, result.Omitted = printed.Text()
	result.To = record.End()
	return err
}

// Run starts code at the normal prompt, where it can be given input and be stopped with Ctrl-C.
// Tracebacks call it by the name. It returns once the code has begun.
func Run(ctx context.Context, c *session.Client, t session.Target, name, code string) error {
	return hold(ctx, c, t, code, func(ctx context.Context, wire *session.Wire, code string) error {
		wire.Note(fmt.Sprintf("Python (%s): %s", name, summaryOf(code)))
		err := With(ctx, wire, answerWait, func(r *REPL) error { return r.store(ctx, name, code) })
		if err != nil {
			return err
		}
		return wire.Type(ctx, []byte("exec(globals().pop('_sd'))\r"), "")
	})
}

// store leaves the code in the variable _sd, compiled if the board can do that.
func (r *REPL) store(ctx context.Context, name, code string) error {
	length, err := r.Do(ctx, fmt.Sprintf("_sd=%s\nprint(len(bytes(_sd,'utf-8')))", Text(code, false)))
	if err != nil {
		return err
	}
	if !strings.HasSuffix(strings.TrimSpace(length), fmt.Sprint(len(code))) {
		return coded.Errorf("code_not_run", "the code was not run: the board lost some of it on the way; set char_delay_ms")
	}
	compile := "try:_sd=compile(globals().pop('_sd'),%s,'exec')\nexcept NameError:pass"
	_, traceback, err := r.try(ctx, fmt.Sprintf(compile, Text(name, false)))
	if err == nil && traceback != "" {
		r.startLine()
		r.show([]byte(traceback))
		return refusal(traceback)
	}
	return err
}

// hold tidies code, passes the gate and takes the line.
func hold(ctx context.Context, c *session.Client, t session.Target, code string,
	use func(ctx context.Context, wire *session.Wire, code string) error,
) error {
	if err := t.Check(); err != nil {
		return err
	}
	code = Tidy(code)
	switch {
	case strings.TrimSpace(code) == "": // To the raw REPL, no code means a soft reset.
		return session.BadArgument(coded.Errorf("no_code_run", "there is no code to run"))
	case len(code) > MaxCode:
		return session.BadArgument(coded.Errorf("code_kib_most",
			"code may have %d KiB at most; put it on the board as a file", MaxCode>>10))
	case !utf8.ValidString(code) || strings.ContainsAny(code, "\x00"+enterRaw+leaveRaw+interrupt+endOfText):
		return session.BadArgument(coded.Errorf("code_utf_text",
			"code must be UTF-8 text, with none of the characters 00 to 04"))
	}
	intent := access.Intent{
		Action: "run Python code", IsRaw: true, Detail: strings.ReplaceAll(vt.Plain(code), "␊", "\n"),
	}
	return c.Exclusive(ctx, t, purpose, intent, func(ctx context.Context, wire *session.Wire) error {
		wire.TakeUnread(false)
		return use(ctx, wire, code)
	})
}

// Tidy gives code plain line feeds, and takes away the indent of its first line, as a method has that was copied out
// of its class. Code with a line that lacks this indent keeps it.
func Tidy(code string) string {
	code = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(code, "\uFEFF"))
	lines, indent := strings.Split(code, "\n"), ""
	for i, line := range lines {
		switch text := strings.TrimLeft(line, " \t"); {
		case text == "":
		case indent == "" && text == line, !strings.HasPrefix(line, indent):
			return code
		case indent == "":
			indent = strings.TrimSuffix(line, text)
		}
		lines[i] = strings.TrimPrefix(line, indent)
	}
	return strings.Join(lines, "\n")
}

// summaryOf is the first line of code, and how many follow.
func summaryOf(code string) string {
	first, rest, hasMore := strings.Cut(strings.TrimSpace(code), "\n")
	if hasMore {
		return fmt.Sprintf("%.200s … (%d lines)", first, strings.Count(rest, "\n")+2)
	}
	return fmt.Sprintf("%.200s", first)
}

// RunFile is Run for a file on this machine.
func RunFile(ctx context.Context, c *session.Client, t session.Target, given string) error {
	path, err := c.Hub().Roots.Permit(ctx, c, t.Name(), "send", given)
	if err != nil {
		return err
	}
	file, err := disk.OpenRegular(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	code, err := io.ReadAll(io.LimitReader(file, 2*MaxCode)) // Run refuses what is too long.
	if err != nil {
		return err
	}
	return Run(ctx, c, t, filepath.Base(path), string(code))
}
