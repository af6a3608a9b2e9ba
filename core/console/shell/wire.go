package shell

import (
	"bytes"
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/session"
	"strings"
	"time"
)

// wireTalk is a conversation on a line that a protocol is about to use. It
// reads a line at a time, so that no byte of the protocol is taken for text.
type wireTalk struct{ *session.Wire }

func (w wireTalk) Say(ctx context.Context, data []byte) error { return w.SendPaced(ctx, data) }

func (w wireTalk) Next(ctx context.Context, until time.Time) ([]byte, error) {
	data, err := w.Receive(ctx, until)
	if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
		w.Unread(data[end:])
		data = data[:end]
	}
	return data, err
}

// Ask is Exec for a line that is already held. The command must complete.
func Ask(ctx context.Context, wire *session.Wire, command string, timeout time.Duration) (string, error) {
	result, err := complete(ctx, wire, command, timeout)
	return result.Output, err
}

// Do is Ask for a command that must succeed, and whose whole output is needed. The kernel's messages are left out.
func Do(ctx context.Context, wire *session.Wire, command string, timeout time.Duration) (string, error) {
	result, err := complete(ctx, wire, command, timeout)
	output := kernelLines.ReplaceAllString(result.Output, "")
	switch {
	case err != nil:
		return "", err
	case result.ExitCode != 0:
		return "", coded.Errorf("board_refused", "the board said: %s", strings.Join(strings.Fields(output), " "))
	case result.Omitted > 0:
		return "", coded.Errorf("board_answer_longer", "the board's answer is longer than %d KiB", 2*keep>>10)
	}
	return output, nil
}

func complete(ctx context.Context, wire *session.Wire, command string, timeout time.Duration) (Result, error) {
	var result Result
	if err := checkIdle(ctx, wire.Target()); err != nil {
		return result, err
	}
	encoding := wire.Target().Status().Settings.Encoding
	err := newRun(wireTalk{wire}, encoding, time.Now().Add(timeout)).execute(ctx, []byte(command), &result)
	if err == nil && (!result.Completed || result.Damaged) {
		err = ErrNoShell
	}
	return result, err
}

// Launch returns as soon as the shell has begun a command. When that ends, the
// shell prints the returned text, the exit code and a semicolon.
func Launch(ctx context.Context, wire *session.Wire, command string, timeout time.Duration) (ending string, err error) {
	if err := checkIdle(ctx, wire.Target()); err != nil {
		return "", err
	}
	r := newRun(wireTalk{wire}, "", time.Now().Add(timeout))
	started, err := r.start(ctx, []byte(command))
	if err == nil && (!started || r.earlyCode != "") {
		err = ErrNoShell
	}
	return r.tag + ">", err
}
