// Package shell runs commands in a POSIX shell on the far side of a port.
//
// A command is wrapped in two markers that the shell prints but that its echo
// never contains, so neither the prompt nor the echo has to be understood.
//
// Invariant: unless it is forced, no command is typed into anything but an idle shell, as far as the text shows.
package shell

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"strconv"
	"strings"
	"time"
)

const (
	// maxTyped keeps each line below the smallest line buffer that BusyBox is built with.
	maxTyped = 250
	// MaxCommand bounds a command; it is typed in lines of maxTyped.
	MaxCommand = 64 << 10
	// KillLine is Ctrl-U, which drops whatever was typed and not entered.
	KillLine = "\x15"
)

// Quote makes text one word that the shell takes literally. Bytes that a line
// editor would act on, such as a tab, are written as escapes for printf.
func Quote(raw []byte) string {
	if typeable(raw) {
		return "'" + strings.ReplaceAll(string(raw), "'", `'\''`) + "'"
	}
	return `"$(printf '` + strings.Join(escapes(raw), "") + `')"`
}

func typeable(raw []byte) bool {
	return !strings.ContainsFunc(string(raw), func(r rune) bool { return r < ' ' || r > '~' })
}

// escapes gives printf's notation for each byte.
func escapes(raw []byte) []string {
	units := make([]string, len(raw))
	for i, b := range raw {
		units[i] = string(rune(b))
		if b < ' ' || b > '~' || strings.ContainsRune(`'\%!`, rune(b)) || i == 0 && b == '-' {
			units[i] = fmt.Sprintf(`\%03o`, b)
		}
	}
	return units
}

// run is one command's conversation.
type run struct {
	talker
	deadline time.Time
	tag      string
	decoder  codec.Decoder
	transcript
	// held is the end of the output, if it may be the start of a marker.
	held string
	// earlyCode is the exit code, if the end marker came without the first.
	earlyCode string
	// answered is set once the shell has printed a marker.
	answered bool
	// over, if set, is asked whenever the line is quiet whether a wait is in vain.
	over func() bool
}

type talker interface {
	Say(ctx context.Context, data []byte) error
	Next(ctx context.Context, until time.Time) ([]byte, error)
}

func newRun(talk talker, encoding codec.Encoding, deadline time.Time) *run {
	return &run{talker: talk, deadline: deadline, tag: "@" + Nonce(), decoder: codec.Decoder{Encoding: encoding}}
}

// Nonce returns a word that no command or file will contain.
func Nonce() string { return strings.ToLower(rand.Text()[:8]) }

// line wraps a word that holds the command. "command eval" survives a syntax error in it.
func (r *run) line(word string) string {
	return fmt.Sprintf("%secho %[2]s'<'; command eval %[3]s; echo %[2]s'>'$?';'\n", KillLine, r.tag, word)
}

func (r *run) start(ctx context.Context, command []byte) (started bool, err error) {
	line := r.line(Quote(command))
	if len(line) > maxTyped {
		if stored, err := r.store(ctx, command); !stored {
			return false, err
		}
		line = r.line(`"$(printf "$_sd")"`)
	}
	if err := r.Say(ctx, []byte(line)); err != nil {
		return false, err
	}
	return r.awaitStart(ctx)
}

// awaitStart also takes the end marker. A board that is booting may lose the first bytes of a line, and run the rest.
func (r *run) awaitStart(ctx context.Context) (started bool, err error) {
	either := regexp.MustCompile(marker(r.tag+"<\n", "").String() + "|" + marker(r.tag+">", ";").String())
	r.earlyCode, started, err = r.await(ctx, either)
	return started, err
}

func (r *run) execute(ctx context.Context, command []byte, result *Result) (err error) {
	result.Started, err = r.start(ctx, command)
	if !result.Started {
		return err
	}
	return r.finish(ctx, result)
}

// finish gathers the output of a command that has begun.
func (r *run) finish(ctx context.Context, result *Result) (err error) {
	code := r.earlyCode
	result.Damaged, result.Completed = code != "", code != ""
	if !result.Completed {
		code, result.Completed, err = r.await(ctx, marker(r.tag+">", ";"))
	}
	if result.Completed {
		result.ExitCode, _ = strconv.Atoi(code)
		r.settle(ctx)
	}
	r.held = r.holdBack(r.tag + ">")
	result.Output, result.Omitted = r.passed()
	if _, output, hasEcho := strings.Cut(result.Output, "'$?';'\n"); hasEcho && result.Damaged {
		result.Output = output
	}
	return err
}

// store types a long command into a variable, a line at a time. The shell reports
// the length after each, so a command that lost bytes on the way is never run.
func (r *run) store(ctx context.Context, command []byte) (stored bool, err error) {
	const room = maxTyped - 56
	for units, length := escapes(command), 0; len(units) > 0; {
		chunk, before := "", "$_sd"
		for ; len(units) > 0 && len(chunk) < room; units = units[1:] {
			chunk += units[0]
		}
		if length == 0 {
			before = ""
		}
		length += len(chunk)
		if err := r.Say(ctx,
			fmt.Appendf(nil, "%s_sd=%s'%s'; echo %s'='${#_sd}';'\n", KillLine, before, chunk, r.tag)); err != nil {
			return false, err
		}
		reported, found, err := r.await(ctx, marker(r.tag+"=", ";"))
		if !found {
			return false, err
		}
		if reported != strconv.Itoa(length) {
			return false, coded.Errorf("command_not_run",
				"the command was not run: the board lost some of it on the way; set char_delay_ms")
		}
	}
	return true, nil
}

// settle takes the prompt that follows, so that it cannot end someone's next command early.
func (r *run) settle(ctx context.Context) {
	const promptWait, quiet = 150 * time.Millisecond, 15 * time.Millisecond
	for limit := time.Now().Add(promptWait); time.Now().Before(limit); {
		until := limit
		if strings.TrimSpace(string(r.window)) != "" {
			until = time.Now().Add(quiet)
		}
		data, _ := r.Next(ctx, until)
		if len(data) == 0 {
			break
		}
		r.add(&r.decoder, data)
	}
	r.window = nil
}

// await reads up to a marker and returns the number in it.
func (r *run) await(ctx context.Context, m *regexp.Regexp) (number string, found bool, err error) {
	const quiet = 400 * time.Millisecond
	r.head, r.tail, r.total = nil, nil, 0
	for {
		number, found = r.find(m)
		if found || !time.Now().Before(r.deadline) {
			r.answered = r.answered || found
			return number, found, nil
		}
		if !r.answered && otherAnswer.Match(r.window) {
			return "", false, errOtherAnswer
		}
		until := r.deadline
		if r.over != nil && time.Until(until) > quiet {
			until = time.Now().Add(quiet)
		}
		data, err := r.Next(ctx, until)
		if err != nil || len(data) == 0 && r.over != nil && r.over() {
			return "", false, err
		}
		r.add(&r.decoder, data)
	}
}

// ErrNoShell explains a command that the far side never began.
var ErrNoShell = coded.Errorf("no_shell",
	"no shell answered in time; the board may be at a login prompt, in a bootloader or running another program")
