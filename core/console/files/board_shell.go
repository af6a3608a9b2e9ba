package files

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // It finds damage, on a board that has nothing better.
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/shell"
	"serialdeck/core/text/vt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// takeLines hands each line of data to a command, and acknowledges it. Every line begins with #, so that one which
	// reaches the shell itself is a comment. A lone # ends the data.
	takeLines = `while read -r _sl && [ "$_sl" != '#' ]; do %s || exit; printf '\006' >&2; done`
	taken     = 0x06
	// linesAhead may be on their way at once. Together they fit a terminal's smallest buffer.
	linesAhead = 4
)

// shellBoard needs only a POSIX shell, wc and mv. It uses base64 and a hash program where the board has them.
type shellBoard struct {
	*remote
	programs []string
}

func openShell(ctx context.Context, r *remote) (*shellBoard, error) {
	question := shell.Which([]string{"sha256sum", "md5sum", "head"}) + "; echo YmFzZTY0 | base64 -d 2>/dev/null; echo"
	answer, err := shell.Ask(ctx, r.Wire, question, r.timeout)
	return &shellBoard{r, strings.Fields(answer)}, err
}

func (b *shellBoard) has(program string) bool { return slices.Contains(b.programs, program) }

// do runs a command in which each %s is a path. A command that has begun is waited for, even after a cancel.
func (b *shellBoard) do(ctx context.Context, format string, paths ...string) (string, error) {
	const longestOutput = 16 << 10
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	command, err := b.command(format, paths...)
	if err != nil {
		return "", err
	}
	return shell.Do(context.WithoutCancel(ctx), b.Wire, command, b.timeout+b.Settings().WireTime(longestOutput))
}

func (b *shellBoard) command(format string, paths ...string) (string, error) {
	words := make([]any, len(paths))
	for i, path := range paths {
		raw, err := b.encoding.Encode(path)
		if err != nil {
			return "", err
		}
		words[i] = quotePath(string(raw))
	}
	return fmt.Sprintf(format, words...), nil
}

// sizeOfFile prints the size of $_sf without reading it: the fifth word of ls.
const sizeOfFile = `set -- $(ls -dnL "$_sf" 2>/dev/null); [ -d "$_sf" ] && _ss=d || _ss=${5%%,}`

func (b *shellBoard) list(ctx context.Context, folder string) (entries []Entry, err error) {
	printed, err := b.do(ctx, `(cd %s && for _sf in ./* ./.[!.]* ./..?*; do [ -e "$_sf" -o -L "$_sf" ] || continue; `+
		sizeOfFile+`; printf '%%s/%%s\n' "$_ss" "${_sf#./}"; done)`, folder)
	for line := range strings.Lines(printed) {
		if size, name, isEntry := strings.Cut(strings.TrimSuffix(line, "\n"), "/"); isEntry {
			entries = append(entries, entryOf(name, size))
		}
	}
	return entries, err
}

// entryOf takes a size, or d for a folder.
func entryOf(name, size string) Entry {
	bytes, _ := strconv.ParseInt(size, 10, 64) // A link that leads nowhere has none.
	return Entry{Name: name, Size: bytes, IsFolder: size == "d"}
}

func (b *shellBoard) look(ctx context.Context, path string) (*Entry, error) {
	printed, err := b.do(ctx, `(_sf=%s; [ ! -e "$_sf" ] || { `+sizeOfFile+`; echo "$_ss"; })`, path)
	if err != nil || printed == "" {
		return nil, err
	}
	return new(entryOf(path, strings.TrimSpace(printed))), nil
}

func (b *shellBoard) makeFolder(ctx context.Context, path string) error {
	_, err := b.do(ctx, "mkdir %s", path)
	return err
}

func (b *shellBoard) remove(ctx context.Context, path string) error {
	_, err := b.do(ctx, `(_sf=%s; if [ -d "$_sf" -a ! -L "$_sf" ]; then rmdir "$_sf"; else rm -f "$_sf"; fi)`, path)
	return err
}

// replace keeps the old file's mode, where the board can tell that. It never puts a file in the place of a link or a
// device, and does not wait for a pipe's reader.
func (b *shellBoard) replace(ctx context.Context, temporary, path string) error {
	_, err := b.do(ctx, `(_sf=%s; _sn=%s; _sr=$(readlink -f "$_sf" 2>&-) && _sf=$_sr; `+
		`if [ -p "$_sf" ]; then echo it is a pipe; false; `+
		`elif [ -L "$_sf" ] || [ -e "$_sf" -a ! -f "$_sf" ]; then cat "$_sn" >"$_sf" && rm "$_sn"; `+
		`else chmod $(stat -Lc %%a "$_sf" 2>&-) "$_sn" 2>&-; mv -f "$_sn" "$_sf"; fi)`, path, temporary)
	return err
}

func (b *shellBoard) newHash() hash.Hash {
	if !b.has("sha256sum") && b.has("md5sum") {
		return md5.New() //nolint:gosec // See the import.
	}
	return sha256.New()
}

// sum reads the file back if the board has no program for it.
func (b *shellBoard) sum(ctx context.Context, path string, size int64) (string, error) {
	source := "cat %s"
	if b.has("head") { // A log may have grown since it was read.
		source = fmt.Sprintf("head -c %d %%s", size)
	}
	for _, program := range []string{"sha256sum", "md5sum"} {
		if b.has(program) {
			printed, err := b.do(ctx, source+" | "+program, path)
			digits, _, _ := strings.Cut(printed, " ")
			return digits, err
		}
	}
	sum := b.newHash()
	err := b.read(ctx, path, sum)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (b *shellBoard) read(ctx context.Context, path string, to io.Writer) error {
	const tries = 3
	blockSize, printer, decode := 4096, "od -An -v -tx1", hex.DecodeString
	if b.has("base64") {
		blockSize, printer, decode = 8192, "base64", base64.StdEncoding.DecodeString
	}
	for block, try := 0, 1; ; {
		command := fmt.Sprintf("(true <%%[1]s) && dd if=%%[1]s bs=%d skip=%d count=1 2>/dev/null | %s",
			blockSize, block, printer)
		printed, err := b.do(ctx, command, path)
		if err != nil {
			return err
		}
		data, err := decode(strings.Join(strings.Fields(printed), ""))
		switch {
		case err != nil && try == tries:
			return coded.Errorf("board_keeps_printing",
				"the board keeps printing other text among the file's; stop what prints it")
		case err != nil:
			try++
			continue
		case len(data) == 0:
			return nil
		}
		if _, err := to.Write(data); err != nil {
			return err
		}
		block, try = block+1, 1
	}
}

func (b *shellBoard) write(ctx context.Context, path string, data io.Reader) error {
	format, perLine, encode := "(%s) >%%s", 60, octal
	sink := `printf "${_sl#?}"`
	if b.has("base64") {
		format, perLine, encode = "%s | base64 -d >%%s", 180, base64.StdEncoding.EncodeToString
		sink = `echo "${_sl#?}"`
	}
	command, err := b.command(fmt.Sprintf(format, "("+fmt.Sprintf(takeLines, sink)+")"), path)
	if err != nil {
		return err
	}
	if _, err := b.do(ctx, "(true >%s)", path); err != nil {
		return err
	}
	ending, err := shell.Launch(context.WithoutCancel(ctx), b.Wire, command, b.timeout)
	if err != nil {
		return err
	}
	feed := &lineFeed{shellBoard: b, end: regexp.MustCompile(regexp.QuoteMeta(ending) + `(\d+);`)}
	err = feed.send(ctx, data, perLine, encode)
	if closeErr := feed.close(context.WithoutCancel(ctx)); err == nil {
		return closeErr
	}
	return err
}

// octal is printf's notation. It leaves only letters and digits as they are, since no shell acts on those.
func octal(data []byte) string {
	var text []byte
	for _, b := range data {
		if b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' {
			text = append(text, b)
		} else {
			text = fmt.Appendf(text, `\%03o`, b)
		}
	}
	return string(text)
}

// lineFeed sends lines to takeLines.
type lineFeed struct {
	*shellBoard
	end *regexp.Regexp
	// owed counts the lines that have not been acknowledged.
	owed int
	// heard is the end of what the board has printed, the echo of the lines too.
	heard []byte
}

func (f *lineFeed) hasEnded() bool { return f.end.Match(f.heard) }

func (f *lineFeed) send(ctx context.Context, data io.Reader, perLine int, encode func([]byte) string) error {
	for part := make([]byte, perLine); !f.hasEnded(); {
		count, err := io.ReadFull(data, part)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case count == 0:
			return err
		}
		if err := f.SendPaced(ctx, []byte("#"+encode(part[:count])+"\n")); err != nil {
			return err
		}
		f.owed++
		if err := f.await(ctx, func() bool { return f.owed < linesAhead }); err != nil {
			return err
		}
	}
	return nil
}

// await listens until a condition holds, or the board's command has ended.
func (f *lineFeed) await(ctx context.Context, holds func() bool) error {
	deadline := time.Now().Add(f.timeout + f.Settings().WireTime(tailLength))
	for !holds() && !f.hasEnded() {
		data, err := f.Wire.Receive(ctx, deadline)
		if err != nil {
			return err
		}
		if !time.Now().Before(deadline) {
			return coded.Errorf("board_silent", "the board has stopped answering")
		}
		f.owed -= bytes.Count(data, []byte{taken})
		f.heard = append(f.heard[max(len(f.heard)-tailLength, 0):], data...)
	}
	return nil
}

// echoOfData is a line of ours, or the rest of one.
var echoOfData = regexp.MustCompile(`#\S*|[\w+/=\\]{24,}|\x06`)

// close ends the data, and reports how the board's command has ended.
func (f *lineFeed) close(ctx context.Context) error {
	if !f.hasEnded() {
		if err := f.SendPaced(ctx, []byte("#\n")); err != nil {
			return err
		}
	}
	if err := f.await(ctx, f.hasEnded); err != nil {
		return err
	}
	f.gather(ctx, settleTime/4, settleTime, func([]byte) bool { return false }) // The prompt.
	at := f.end.FindSubmatchIndex(f.heard)
	if string(f.heard[at[2]:at[3]]) == "0" {
		return nil
	}
	words := echoOfData.ReplaceAllString(vt.PlainText("", f.heard[:at[0]]), "")
	return coded.Errorf("board_refused", "the board said: %s", strings.Join(strings.Fields(words), " "))
}
