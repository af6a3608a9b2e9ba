package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"slices"
	"strings"
	"time"
)

// Programs are the transfer programs that a board may have.
var Programs = []string{"lrz", "lsz", "rz", "sz", "rx", "sx", "rb", "sb"}

// The commands to try, in order. BusyBox's rx takes no options.
var (
	xReceivers = []string{"lrz -X -c -y", "rz -X -c -y", "rx"}
	receivers  = map[xyzmodem.Protocol][]string{
		xyzmodem.XModem: xReceivers, xyzmodem.XModem1K: xReceivers,
		xyzmodem.YModem: {"lrz --ymodem -y", "rz --ymodem -y", "rb -y"}, xyzmodem.ZModem: {"lrz -y", "rz -y"},
	}
	senders = map[xyzmodem.Protocol][]string{
		xyzmodem.XModem: {"lsz -X", "sz -X", "sx"}, xyzmodem.XModem1K: {"lsz -X -k", "sz -X -k", "sx -k"},
		xyzmodem.YModem: {"lsz --ymodem -k", "sz --ymodem -k", "sb -k"}, xyzmodem.ZModem: {"lsz", "sz"},
	}
)

const (
	// guard runs a program with Ctrl-C and the like turned off. If that fails, it says so and swallows
	// input until half a second of quiet. File data on its way then never reaches the shell.
	guard = `_st=$(stty -g); stty -icanon -isig -echo -ixon; (%s); _se=$?; ` +
		`[ $_se = 0 ] || { echo %s; stty -icanon min 0 time 5 && cat >/dev/null; }; stty $_st; (exit $_se)`
	tailLength = 2048
	settleTime = 200 * time.Millisecond
)

var (
	complaint = regexp.MustCompile(`(?i)\n[^\n]*(not found|unknown command|no such file|can(no|')t open|permission ` +
		`denied)[^\n]*\n`)
	promptLike = regexp.MustCompile(`[#$>] (\x1b\[6n)?$`)
	// noise is protocol frames and markers among the board's words.
	noise = regexp.MustCompile(`\*+\x18B[0-9a-f]{14}|@\w{8}(>\d*;)?|[^\pL\pN\pP\pS ]+|\x{FFFD}+`)
)

// remote is the line to the program on the board. It notices when that program ends.
type remote struct {
	*session.Wire
	protocol xyzmodem.Protocol
	encoding codec.Encoding
	timeout  time.Duration
	// ending and failing are what the shell prints around a program that we launched.
	ending, failing string
	// typed says that a custom command was sent, and has not answered in the protocol yet.
	typed bool
	gone  bool
	spoke bool // The protocol has sent something.
	tail  []byte
	// realNames holds the names of the files that travel under temporary ones.
	realNames map[string]string
}

func (r *remote) Receive(ctx context.Context, deadline time.Time) ([]byte, error) {
	if r.gone {
		return nil, xyzmodem.ErrPeerGone
	}
	data, err := r.Wire.Receive(ctx, deadline)
	if len(data) > 0 {
		r.tail = append(r.tail[max(len(r.tail)-tailLength, 0):], data...)
		r.gone = r.ending != "" && (bytes.Contains(r.tail, []byte(r.ending)) || bytes.Contains(r.tail, []byte(r.failing))) ||
			r.typed && complaint.Match(r.tail)
	}
	return data, err
}

func (r *remote) Send(ctx context.Context, data []byte) error {
	if r.gone {
		return xyzmodem.ErrPeerGone
	}
	r.spoke = true
	return r.Wire.Send(ctx, data)
}

func (r *remote) Unread(data []byte) {
	r.tail = bytes.TrimSuffix(r.tail, data)
	r.Wire.Unread(data)
}

// quotePath leaves a leading ~/ to the shell, and keeps a leading dash from being an option.
func quotePath(raw string) string {
	if rest, ok := strings.CutPrefix(raw+"/", "~/"); ok {
		return "~/" + shell.Quote([]byte(strings.TrimSuffix(rest, "/")))
	}
	if !strings.HasPrefix(raw, "/") {
		raw = "./" + raw
	}
	return shell.Quote([]byte(raw))
}

func programsOf(commands []string) []string {
	names := make([]string, len(commands))
	for i, c := range commands {
		names[i], _, _ = strings.Cut(c, " ")
	}
	return names
}

// survey asks the board which of the commands it can run, and whether place is a folder.
func (r *remote) survey(
	ctx context.Context, commands []string, place string,
) (command string, isFolder bool, err error) {
	names := programsOf(commands)
	raw, err := r.encoding.Encode(place)
	if err != nil {
		return "", false, err
	}
	answer, err := shell.Ask(ctx, r.Wire, shell.Which(names)+"; [ -d "+quotePath(string(raw))+" ] && echo folder",
		r.timeout)
	words := strings.Fields(answer)
	// With none, the last is run all the same, so that the board says what is missing.
	command = commands[len(commands)-1]
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(words, name) }); i >= 0 {
		command = commands[i]
	}
	return command, slices.Contains(words, "folder"), err
}

// launch runs a command in the folder of file, since rz refuses an absolute name.
func (r *remote) launch(ctx context.Context, command func(quotedName string) string, file string) (err error) {
	raw, err := r.encoding.Encode(file)
	if err != nil {
		return err
	}
	folder, name := path.Split(string(raw))
	line := command(quotePath(name))
	if folder != "" {
		line = "cd " + quotePath(folder) + " && " + line
	}
	r.failing = "@" + shell.Nonce()
	r.ending, err = shell.Launch(ctx, r.Wire, fmt.Sprintf(guard, line, r.failing), r.timeout)
	return err
}

// typeCommand sends the user's own command as it is.
func (r *remote) typeCommand(ctx context.Context, command []byte) error {
	r.typed = true
	return r.Type(ctx, command, "")
}

// gather reads until done says so or the line is quiet, for limit at most.
func (r *remote) gather(ctx context.Context, quiet, limit time.Duration, done func([]byte) bool) (text []byte) {
	for end := time.Now().Add(limit); !done(text) && time.Now().Before(end); {
		data, _ := r.Wire.Receive(ctx, time.Now().Add(min(quiet, time.Until(end))))
		if len(data) == 0 {
			break
		}
		text = append(text[max(len(text)-tailLength, 0):], data...)
	}
	return text
}

// insistOnStopping repeats the cancel while a program that we launched runs on.
// It may have taken the first for data, or flushed it.
func (r *remote) insistOnStopping(ctx context.Context) {
	const tries, patience = 3, time.Second
	hasEnded := func(more []byte) bool {
		text := slices.Concat(r.tail, more)
		return bytes.Contains(text, []byte(r.ending)) || bytes.Contains(text, []byte(r.failing))
	}
	for range tries {
		r.tail = append(r.tail, r.gather(ctx, patience, patience, hasEnded)...)
		if !r.spoke || hasEnded(nil) || r.Target().Check() != nil {
			return
		}
		limited, cancel := context.WithTimeout(ctx, patience)
		_ = xyzmodem.Cancel(limited, r.Wire) // If the line is dead there is nobody to tell.
		cancel()
	}
}

// finish waits until the shell is back, hands its prompt to the text stream, and
// returns the outcome. A failure gets the board's own words.
func (r *remote) finish(ctx context.Context, err error) error {
	const afterFailure = 3 * time.Second
	ctx = context.WithoutCancel(ctx)
	never := func([]byte) bool { return false }
	var prompt []byte
	if r.ending != "" {
		wait := r.timeout + afterFailure
		if err != nil {
			wait = afterFailure
			r.insistOnStopping(ctx)
		}
		end := regexp.MustCompile(regexp.QuoteMeta(r.ending) + `(\d+);\r?\n?`)
		r.tail = append(r.tail, r.gather(ctx, wait, wait, func(text []byte) bool {
			return end.Match(slices.Concat(r.tail, text))
		})...)
		at := end.FindSubmatchIndex(r.tail)
		switch {
		case at == nil && err == nil:
			err = coded.Errorf("board_program_did", "the board's program did not report that it had finished")
		case at != nil && err == nil && string(r.tail[at[2]:at[3]]) != "0":
			err = coded.Errorf("board_program_ended", "the board's program ended with exit code %s", r.tail[at[2]:at[3]])
		}
		if at != nil {
			r.tail, prompt = r.tail[:at[0]], r.tail[at[1]:]
		}
		prompt = append(prompt, r.gather(ctx, settleTime/4, settleTime, never)...)
	} else {
		if err == nil { // U-Boot takes half a second to come back, and drops what is typed meanwhile.
			prompt = r.gather(ctx, time.Second, afterFailure, promptLike.Match)
		}
		prompt = append(prompt, r.gather(ctx, settleTime, afterFailure, never)...)
		if err != nil && r.spoke { // Ctrl-C drops whatever of ours has reached the shell's line.
			r.tail = append(r.tail, prompt...)
			_ = r.Wire.Send(ctx, []byte{0x03})
			prompt = r.gather(ctx, settleTime, afterFailure, never)
		}
	}
	r.Wire.Unread(prompt)
	return r.explain(err)
}

func (r *remote) explain(err error) error {
	const longest = 300
	theirs := errors.Is(err, xyzmodem.ErrPeerGone) || errors.Is(err, xyzmodem.ErrCancelled) ||
		errors.Is(err, xyzmodem.ErrSkipped) || errors.Is(err, xyzmodem.ErrNoFile)
	words := strings.Join(strings.Fields(noise.ReplaceAllString(vt.PlainText("", bytes.ToValidUTF8(r.tail, []byte(" "))),
		" ")), " ")
	if err == nil || words == "" || !theirs && !r.typed {
		return err
	}
	return coded.Errorf("board_said", "%w; the board said: %s", err,
		strings.ToValidUTF8(words[max(len(words)-longest, 0):], ""))
}
