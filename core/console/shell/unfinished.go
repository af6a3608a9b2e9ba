package shell

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"serialdeck/core/text/vt"
	"strings"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"
)

// tailLength is how much of the end of the output is looked at for a prompt, a question or a panic.
const tailLength = 2048

var (
	// shellPrompt is such as "board# ", "/tmp # " or "[me@host ~]$ ", but no progress bar and no "Enter item # ".
	shellPrompt  = regexp.MustCompile(`(?:^|[^\s#$]|[/~@\])]\S* )[#$] $|(?:^|[^\s\d]|[/~@\])]\S* )[%❯] $|^\w+@\S+[#$]$`)
	uBootPrompt  = regexp.MustCompile(`(?i)^(?:=>|[\w -]*u-?boot[\w -]*(?:=>|>|#)) $`)
	pythonPrompt = regexp.MustCompile(`^>>> $`)
	loginPrompt  = regexp.MustCompile(`(?i)(?:^|\S )(?:login|username): ?$`)
	question     = regexp.MustCompile(`(?i)(?:[\[(](?:y(?:es)?/no?|no?/y(?:es)?)[^\n]{0,20}[\])][ ?:]*|\? ?|` +
		`(?:password|passphrase)[^\n]{0,60}: ?)$`)
	kernelPanic = regexp.MustCompile(`Kernel panic - not syncing[^\r\n]*`)
)

// otherPrompts are the prompts at which a shell command makes no sense.
var otherPrompts = []struct {
	prompt *regexp.Regexp
	place  string
}{
	{uBootPrompt, "U-Boot's prompt"},
	{pythonPrompt, "a Python prompt"},
	{regexp.MustCompile(`^(?:uart|rtt):~\$ $`), "Zephyr's shell"},
	{regexp.MustCompile(`^(?:grub>|\(gdb\)|msh /?>|esp32\w*>|Shell>) $`), "a command prompt"},
	{loginPrompt, "a login prompt"},
	{regexp.MustCompile(`^ ?-- ?More ?--|^\(END\) ?$|^:$`), "a pager's prompt"},
}

// otherAnswer is what Python and a simple U-Boot say to the wrapper, if their prompt had not been seen before it
// was typed.
var otherAnswer = regexp.MustCompile(`Unknown command '\w+' - try 'help'|SyntaxError[^\n]*\n>>> $`)

// hushAnswer is what U-Boot says between the markers, if its shell is able to print those.
const hushAnswer = "Unknown command 'command' - try 'help'"

var errOtherAnswer = coded.Errorf("command_not_run_answer",
	"the command was not run: the answer came from U-Boot or Python, %w", ErrNotPOSIX)

// ErrNotPOSIX says that something other than a POSIX shell is listening.
var ErrNotPOSIX = coded.Errorf("no_posix_shell", "which is no POSIX shell; use serial_run_command with until, "+
	"or at a Python prompt serial_exec with language python")

// ErrUnfinished says that typing a command now would feed it to another program.
var ErrUnfinished = coded.Errorf("nothing_sent", "nothing was sent")

// lastOutput is the end of the text that has arrived since a position, less escape sequences and the kernel's messages.
func lastOutput(t session.Target, since journal.Position) string {
	return kernelLines.ReplaceAllString(rawTail(t, since), "")
}

func rawTail(t session.Target, since journal.Position) string {
	return vt.PlainText(t.Status().Settings.Encoding, t.Journal.Tail(since, tailLength))
}

// promptRow is the unfinished line that the open port's text ends in.
func promptRow(t session.Target) string {
	if t.Check() != nil {
		return ""
	}
	return vt.LastRow(lastOutput(t, t.StartPosition()))
}

// AtPrompt reports whether the port's text ends in what looks like a shell's prompt.
func AtPrompt(t session.Target) bool { return shellPrompt.MatchString(promptRow(t)) }

// InPython reports whether the port's text ends in one of Python's prompts, with or without something typed.
func InPython(t session.Target) bool {
	row := promptRow(t)
	return strings.HasPrefix(row, ">>> ") || pythonRow.MatchString(row)
}

// RefuseUnlessPython returns an error if the port's text ends in a prompt or a question that is not Python's.
func RefuseUnlessPython(t session.Target) error {
	row := promptRow(t)
	isOther := shellPrompt.MatchString(row) || question.MatchString(row)
	for _, other := range otherPrompts {
		isOther = isOther || other.prompt.MatchString(row)
	}
	if isOther && !InPython(t) {
		return coded.Errorf("nothing_sent_board_shows",
			"nothing was sent: the board shows %.80q, which is not Python's prompt", row)
	}
	return nil
}

// Running returns the unfinished command that would get what is typed now, or "".
func Running(t session.Target) string {
	if t.Check() != nil {
		return ""
	}
	if last := unfinishedOn(t); last != nil && last.started && stateOf(t, last) == running {
		return last.command
	}
	return ""
}

// checkIdle returns an error unless a command may be typed. The caller has the turn.
func checkIdle(ctx context.Context, t session.Target) error {
	if err := checkScreen(ctx, t); err != nil {
		return err
	}
	row := promptRow(t)
	for _, other := range otherPrompts {
		if other.prompt.MatchString(row) {
			return coded.Errorf("shell_nothing_sent_board",
				"nothing was sent: the board is at %s (%q), %w", other.place, row, ErrNotPOSIX)
		}
	}
	if last := unfinishedOn(t); last != nil && stateOf(t, last) == running {
		return coded.Errorf("last_command_not",
			"%w: the last command, %.80q, has not finished. %s%s", ErrUnfinished, last.command,
			hintFor(t, last.typed), waysOn)
	}
	if question.MatchString(row) {
		return coded.Errorf("board_asking_answer",
			"%w: the board is asking %.120q. Answer with serial_run_command, or set force", ErrUnfinished, row)
	}
	return nil
}

const waysOn = "Call serial_exec with resume to wait on, and with input to answer it; " +
	"stop it with serial_screen and the key ctrl_c; or set force to type all the same"

// state is what has become of a command whose call has returned.
type state uint8

const (
	running state = iota
	// ended means that the end marker has come.
	ended
	interrupted
	// prompted means that a shell shows its prompt, as after su, ssh or a reboot.
	prompted
)

func stateOf(t session.Target, command *unfinished) state {
	endMarker, found := []byte(command.tag+">"), running
	var text []byte
	for r := range t.Journal.Records(command.offset, t.Journal.End()) {
		switch r.Kind {
		case journal.Received:
			text = append(text[:0:0], text[max(len(text)-len(endMarker), 0):]...)
			text = append(text, r.Data...)
			if bytes.Contains(text, endMarker) {
				return ended
			}
		case journal.Sent, journal.Keys:
			if bytes.IndexByte(r.Data, ansi.ETX) >= 0 {
				found = interrupted
			}
		default:
		}
	}
	if found == running && showsPrompt(t, command.typed) {
		return prompted
	}
	return found
}

func showsPrompt(t session.Target, since journal.Position) bool {
	output := lastOutput(t, since)
	return strings.ContainsAny(output, "\r\n") && shellPrompt.MatchString(vt.LastRow(output))
}

// hintFor says what the output since a position ends in, if that explains a wait.
func hintFor(t session.Target, since journal.Position) string {
	row := vt.LastRow(lastOutput(t, since))
	if panicked := panicSince(t, since); panicked != "" {
		return fmt.Sprintf("The kernel has crashed (%.120q); the board needs a reset. ", panicked)
	}
	switch {
	case question.MatchString(row):
		return fmt.Sprintf("It is asking %.120q; answer with resume and input. ", row)
	case showsPrompt(t, since):
		return fmt.Sprintf("A shell shows its prompt (%.80q), so the next command can be sent. ", row)
	}
	return ""
}

// panicSince is the kernel's last words, if it has stopped since a position.
func panicSince(t session.Target, since journal.Position) string {
	const longestDump = 32 << 10
	if shellPrompt.MatchString(vt.LastRow(lastOutput(t, since))) {
		return ""
	}
	return string(kernelPanic.Find(t.Journal.Tail(since, longestDump)))
}

// unfinished is a shell command that was still running when its call returned.
type unfinished struct {
	// target is the opening that it was typed in. It is forgotten with that.
	target session.Target
	// command is what was asked for, and tag is the word in its markers.
	command, tag string
	// started is false if the shell has not begun it.
	started bool
	// offset and typed are the journal's offset and position when it was typed.
	offset int64
	typed  journal.Position
	// returned is the position up to which its output has been read, and held the end of that, if it may begin a marker.
	returned journal.Position
	held     string
}

// unfinishedOn returns the opening's unfinished command, or nil.
func unfinishedOn(t session.Target) *unfinished {
	if last := session.Attached[atomic.Pointer[unfinished]](t.Port).Load(); last != nil && last.target == t {
		return last
	}
	return nil
}

// setUnfinished is for whoever has the turn.
func setUnfinished(t session.Target, command *unfinished) {
	session.Attached[atomic.Pointer[unfinished]](t.Port).Store(command)
}
