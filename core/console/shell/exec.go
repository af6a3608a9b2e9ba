package shell

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"strings"
	"time"
)

// Result is what a command gave.
type Result struct {
	Output string
	// Started is false if the shell never began the command: there may be no shell at a prompt.
	Started, Completed bool
	ExitCode           int
	// Omitted counts the bytes left out of the middle of Output.
	Omitted int
	// From and To are the journal offsets between which the whole output is.
	From, To int64
	// Hint says what the output of a command that has not completed ends in, if that explains it.
	Hint string
	// Over says that such a command will not complete: it was interrupted, or a shell shows its prompt.
	Over bool
	// Panicked says that the kernel has stopped.
	Panicked bool
	// Damaged says that the shell ran the line although its first bytes were lost, and perhaps some of the command.
	Damaged bool
	// InputUnsent says that Resume did not type its input, since the command had ended.
	InputUnsent bool
}

// Exec runs a command and returns as soon as it ends. At the time-out it returns the output so far, and
// leaves the command running. It types nothing while an earlier command is unfinished.
func Exec(
	ctx context.Context, c *session.Client, t session.Target, command string, timeout time.Duration,
) (Result, error) {
	return exec(ctx, c, t, command, timeout, checkIdle)
}

// Force is Exec, whatever the board seems to be doing.
func Force(
	ctx context.Context, c *session.Client, t session.Target, command string, timeout time.Duration,
) (Result, error) {
	return exec(ctx, c, t, command, timeout, func(context.Context, session.Target) error { return nil })
}

func exec(ctx context.Context, c *session.Client, t session.Target, command string, timeout time.Duration,
	check func(context.Context, session.Target) error,
) (result Result, err error) {
	if err := t.Check(); err != nil {
		return result, err
	}
	encoding := t.Status().Settings.Encoding
	raw, err := encoding.Encode(command)
	if err == nil && (len(raw) > MaxCommand || strings.Contains(command, "\x00")) {
		err = fmt.Errorf("a command may have %d KiB at most, and no NUL", MaxCommand>>10)
	}
	if err != nil {
		return result, session.BadArgument(fmt.Errorf("command: %w", err))
	}
	intent := access.Intent{
		Action: "run a shell command", IsRaw: true, Detail: strings.ReplaceAll(vt.Plain(command), "␊", "\n"),
	}
	err = c.Converse(ctx, t, intent, timeout, func(ctx context.Context, talk *session.Conversation) error {
		if err := check(ctx, t); err != nil {
			return err
		}
		r := newRun(talk, encoding, talk.Deadline)
		last := unfinished{target: t, command: command, tag: r.tag, offset: t.Journal.End(), typed: t.Journal.Position()}
		result.From = last.offset
		err := r.execute(ctx, raw, &result)
		if result.Completed && strings.TrimSpace(result.Output) == hushAnswer {
			err = errOtherAnswer
		}
		if talk.Position() >= 0 { // Something was typed.
			r.leave(t, talk, last, &result, err)
		}
		return err
	})
	return result, err
}

// leave records what has become of the command. After an error nobody has seen its output, so Resume gives that again.
func (r *run) leave(t session.Target, talk *session.Conversation, command unfinished, result *Result, err error) {
	result.To = t.Journal.End()
	if result.Completed || errors.Is(err, ErrNotPOSIX) {
		setUnfinished(t, nil)
		return
	}
	if err == nil && result.Started {
		command.started, command.returned, command.held = true, talk.Position(), r.held
	}
	result.Hint = strings.TrimSpace(hintFor(t, command.typed))
	result.Panicked = panicSince(t, command.typed) != ""
	result.Over = result.Over || result.Started && showsPrompt(t, command.typed)
	setUnfinished(t, &command)
}

// Resume waits on for the unfinished command, after typing the line input if that is not nil.
func Resume(
	ctx context.Context, c *session.Client, t session.Target, input *string, timeout time.Duration,
) (result Result, err error) {
	if err := t.Check(); err != nil {
		return result, err
	}
	encoding := t.Status().Settings.Encoding
	intent := access.Intent{Action: "wait on for a shell command"}
	var line []byte
	if input != nil {
		line, err = encoding.Encode(*input + "\n")
		if err != nil {
			return result, session.BadArgument(fmt.Errorf("input: %w", err))
		}
		intent = access.Sending(line)
	}
	err = c.Converse(ctx, t, intent, timeout, func(ctx context.Context, talk *session.Conversation) error {
		last := unfinishedOn(t)
		if last == nil {
			return errors.New("nothing was sent: no command is unfinished on this port")
		}
		r := newRun(talk, encoding, talk.Deadline)
		r.tag, r.window, r.answered = last.tag, []byte(last.held), last.started
		r.over = func() bool {
			result.Over = stateOf(t, last) != running
			return result.Over
		}
		talk.Listen(max(last.typed, last.returned))
		result.From = t.Journal.OffsetAt(talk.Position())
		result.InputUnsent = line != nil && stateOf(t, last) != running // The shell would take it for a command.
		if line != nil && !result.InputUnsent {
			if err := talk.Say(ctx, line); err != nil {
				return err
			}
		}
		err := r.resume(ctx, &result)
		r.leave(t, talk, *last, &result, err)
		return err
	})
	return result, err
}

func (r *run) resume(ctx context.Context, result *Result) (err error) {
	result.Started = r.answered
	if !result.Started {
		result.Started, err = r.awaitStart(ctx)
	}
	if !result.Started {
		return err
	}
	return r.finish(ctx, result)
}
