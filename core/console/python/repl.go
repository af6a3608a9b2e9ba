// Package python runs code at a MicroPython or CircuitPython prompt, through the raw REPL that MicroPython's manual
// describes.
//
// Invariants:
//   - No code and no Ctrl-D is sent before the board has said that it is in the raw REPL.
//   - However the work ends, the board is taken back to its normal prompt.
package python

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/shell"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

const (
	enterRaw  = "\x01"
	leaveRaw  = "\x02"
	interrupt = "\x03"
	endOfText = "\x04"
	// stopKeys has Enter too, since an old board's input() is deaf to Ctrl-C until then.
	stopKeys = interrupt + "\r"
	askPaste = "\x05A\x01"
	// moreRoom is the board's leave to send another window of code.
	moreRoom = 0x01

	prompt    = ">>> "
	rawBanner = "CTRL-B to exit"
	// promptWait is how long a board that is at its prompt may take to show it again.
	promptWait = 2 * time.Second
)

var (
	// ErrNoPrompt says that nothing was run, since the board did not show Python's prompt.
	ErrNoPrompt = coded.Errorf("no_python", "nothing was run: the board shows no Python prompt; "+
		"if a program is running on it, stop that with Ctrl-C first")
	errSilent = coded.Errorf("board_silent", "the board has stopped answering")
)

// REPL is a board in the raw REPL.
type REPL struct {
	wire *session.Wire
	// Timeout is the wait for each answer.
	Timeout time.Duration
	// lacksPaste is set once the board has declined raw-paste.
	lacksPaste bool
	// isBusy says that the board may still be taking or running code.
	isBusy bool
	// midLine says that the port's text ends in an unfinished line.
	midLine bool
}

// With enters the raw REPL on a line that is held, runs use, and leaves it.
func With(ctx context.Context, wire *session.Wire, timeout time.Duration, use func(*REPL) error) error {
	r := &REPL{wire: wire, Timeout: timeout, midLine: true}
	if err := r.findPrompt(ctx); err != nil {
		return err
	}
	err := r.awaitRawPrompt(ctx, enterRaw)
	if err == nil {
		err = use(r)
	}
	if leaveErr := r.leave(context.WithoutCancel(ctx)); err == nil {
		return leaveErr
	}
	return err
}

// findPrompt makes sure of an empty prompt. Ctrl-B shows it again, and harms no shell and no running program.
func (r *REPL) findPrompt(ctx context.Context) error {
	t := r.wire.Target()
	if err := shell.RefuseUnlessPython(t); err != nil {
		return err
	}
	keys := leaveRaw
	if shell.InPython(t) { // Ctrl-C drops a line that is half typed.
		keys = interrupt + leaveRaw
	}
	heard, err := r.ask(ctx, keys, "\n"+prompt, min(r.Timeout, promptWait))
	if errors.Is(err, errSilent) {
		r.wire.Unread(heard)
		return ErrNoPrompt
	}
	return err
}

// awaitRawPrompt sends keys, and waits for the raw REPL's banner and its prompt.
func (r *REPL) awaitRawPrompt(ctx context.Context, keys string) error {
	if _, err := r.ask(ctx, keys, rawBanner, r.Timeout); err != nil {
		return err
	}
	_, err := r.ask(ctx, "", ">", r.Timeout)
	return err
}

func (r *REPL) leave(ctx context.Context) error {
	if r.isBusy {
		_, _ = r.ask(ctx, stopKeys, endOfText+">", promptWait) // Whether it has stopped shows below.
	}
	if _, err := r.ask(ctx, leaveRaw, "\n"+prompt, promptWait); err != nil {
		return coded.Errorf("board_did_not_come", "the board did not come back to its prompt: %w", err)
	}
	r.startLine()
	r.wire.PassText([]byte(prompt))
	return nil
}

// startLine passes on the line break with which the board has left its last row.
func (r *REPL) startLine() {
	if r.midLine {
		r.show([]byte("\r\n"))
	}
}

// show puts what the user's own code has printed into the port's text.
func (r *REPL) show(text []byte) {
	if len(text) > 0 {
		r.wire.PassText(text)
		r.midLine = text[len(text)-1] != '\n'
	}
}

// ask sends keys and returns what comes before the ending. After a time-out it returns what has come.
func (r *REPL) ask(ctx context.Context, keys, ending string, timeout time.Duration) ([]byte, error) {
	if err := r.wire.Send(ctx, []byte(keys)); err != nil {
		return nil, err
	}
	const mostKept = 256 << 10
	var heard []byte
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		data, err := r.wire.Receive(ctx, deadline)
		if err != nil {
			return heard, err
		}
		heard = append(heard[max(len(heard)-mostKept, 0):], data...)
		if before, after, found := bytes.Cut(heard, []byte(ending)); found {
			r.wire.Unread(after)
			return before, nil
		}
	}
	return heard, errSilent
}

func (r *REPL) read(ctx context.Context, count int) (heard []byte, err error) {
	for deadline := time.Now().Add(r.Timeout); len(heard) < count; {
		data, err := r.wire.Receive(ctx, deadline)
		if err != nil {
			return nil, err
		}
		if len(data) == 0 {
			return nil, errSilent
		}
		heard = append(heard, data...)
	}
	r.wire.Unread(heard[count:])
	return heard[:count], nil
}

// start sends code, and returns once the board has taken all of it.
func (r *REPL) start(ctx context.Context, code string) error {
	r.isBusy = true
	if !r.lacksPaste {
		window, err := r.offerPaste(ctx)
		if err != nil {
			return err
		}
		if window > 0 {
			return r.paste(ctx, []byte(code), window)
		}
		r.lacksPaste = true
	}
	// With no flow control the code goes in pieces that the smallest boards have room for.
	const piece, pause = 32, 10 * time.Millisecond
	for part := range slices.Chunk([]byte(code), piece) {
		if err := r.wire.SendPaced(ctx, part); err != nil {
			return err
		}
		if err := notify.Sleep(ctx, max(pause, r.wire.Settings().WireTime(len(part)))); err != nil {
			return err
		}
	}
	heard, err := r.ask(ctx, endOfText, "OK", r.Timeout)
	if errors.Is(err, errSilent) && len(heard) > 0 {
		return coded.Errorf("board_said", "%w; the board said: %s", err, lastLine(string(heard)))
	}
	return err
}

// offerPaste returns the size of raw-paste's window, or 0 if the board has none.
func (r *REPL) offerPaste(ctx context.Context) (window int, err error) {
	if err := r.wire.Send(ctx, []byte(askPaste)); err != nil {
		return 0, err
	}
	answer, err := r.read(ctx, 2)
	switch {
	case err != nil:
		return 0, err
	case string(answer) == "R\x01":
		size, err := r.read(ctx, 2)
		if err != nil {
			return 0, err
		}
		return int(binary.LittleEndian.Uint16(size)), nil
	case string(answer) == "R\x00":
		_, err = r.ask(ctx, "", ">", r.Timeout)
	default: // An older board has taken Ctrl-A for a fresh start.
		err = r.awaitRawPrompt(ctx, "")
	}
	return 0, err
}

func (r *REPL) paste(ctx context.Context, code []byte, window int) error {
	for room := window; len(code) > 0; {
		if room > 0 {
			count := min(room, len(code))
			if err := r.wire.SendPaced(ctx, code[:count]); err != nil {
				return err
			}
			code, room = code[count:], room-count
			continue
		}
		signal, err := r.read(ctx, 1)
		switch {
		case err != nil:
			return err
		case signal[0] == moreRoom:
			room += window
		case string(signal) == endOfText: // The board wants no more, as after a syntax error.
			return r.wire.Send(ctx, []byte(endOfText))
		}
	}
	_, err := r.ask(ctx, endOfText, endOfText, r.Timeout)
	return err
}

// Do runs code of our own, and returns what it prints. An exception is an error in the board's words.
func (r *REPL) Do(ctx context.Context, code string) (string, error) {
	printed, traceback, err := r.try(ctx, code)
	if err == nil && traceback != "" {
		err = refusal(traceback)
	}
	return printed, err
}

// try is for code that never prints Ctrl-D.
func (r *REPL) try(ctx context.Context, code string) (printed, traceback string, err error) {
	if err := r.start(ctx, code); err != nil {
		return "", "", err
	}
	heard, err := r.ask(ctx, "", endOfText+">", r.Timeout)
	r.isBusy = err != nil
	printed, traceback, _ = strings.Cut(string(heard), endOfText)
	return printed, traceback, err
}

// errorNames words the numbers that a small board gives alone.
var errorNames = map[string]string{
	"OSError: 2": "no such file", "OSError: 28": "no room is left", "OSError: 30": "its files are read-only",
}

func refusal(traceback string) error {
	words := lastLine(traceback)
	if name := errorNames[words]; name != "" {
		words += " (" + name + ")"
	}
	return coded.Errorf("board_refused", "the board said: %s", words)
}

// IsIdle reports whether the board is ready for more code.
func (r *REPL) IsIdle() bool { return !r.isBusy }

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.ToValidUTF8(text[strings.LastIndexByte(text, '\n')+1:], "")
}

// Bytes writes data as a literal of printable characters.
func Bytes(data []byte) string { return "b" + Text(string(data), true) }

// Text writes a string literal. With asBytes, what is not ASCII is escaped byte by byte.
func Text(text string, asBytes bool) string {
	literal := []byte{'\''}
	for _, b := range []byte(text) {
		if b < ' ' || b == '\'' || b == '\\' || b == 0x7f || b > 0x7f && asBytes {
			literal = fmt.Appendf(literal, `\x%02x`, b)
		} else {
			literal = append(literal, b)
		}
	}
	return string(append(literal, '\''))
}
