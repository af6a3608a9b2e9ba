package files

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"io"
	"path"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/python"
	"slices"
	"strconv"
	"strings"
)

// The code that runs on the board. Its names begin with _sd, and each answer is a line that begins with @.
const (
	// pythonSurvey imports what the board has, and prints its free memory and what it can do.
	pythonSurvey = `import gc as _sdg,os as _sdo
_sdg.collect()
print('@',_sdg.mem_free())
for _sdf in('stat','rename'):
 if hasattr(_sdo,_sdf):print('@',_sdf)
try:
 import binascii as _sdb
 _sdb.a2b_base64;print('@ base64')
except Exception:pass
try:
 import hashlib as _sdh
 _sdh.sha256;print('@ sha256')
except Exception:pass`
	pythonForget = `try:_sdf.close()
except Exception:pass
for _sdf in list(globals()):
 if _sdf[:3]=='_sd'and _sdf!='_sdf':del globals()[_sdf]
del _sdf`
	// The sizes of the file _sdf, or d for a folder. A micro:bit has no stat, and no folders.
	sizeByStat = `(lambda s:'d'if s[0]&16384 else s[6])(_sdo.stat(_sdf))`
	sizeByName = `_sdo.size(_sdf)`
	// eachBlock takes a file, its first lines of code, and what to do with each block _sdd.
	eachBlock = "_sdf=open(%s,'rb')\n%s\nwhile 1:\n _sdd=_sdf.read(%d)\n if not _sdd:break\n %s\n_sdf.close()\n"
)

// pythonBoard is a board's files through MicroPython or CircuitPython.
type pythonBoard struct {
	repl      *python.REPL
	abilities []string
	// block is how many bytes go at once.
	block int
}

func openPython(ctx context.Context, repl *python.REPL) (*pythonBoard, error) {
	const smallestBlock, largestBlock, shareOfMemory = 48, 3072, 64
	b := &pythonBoard{repl: repl}
	answers, err := b.ask(ctx, pythonSurvey)
	if err != nil {
		return nil, err
	}
	if len(answers) == 0 {
		return nil, coded.Errorf("board_did_not", "the board did not say how much memory it has")
	}
	free, _ := strconv.Atoi(answers[0]) // If it is unknown, the smallest block is taken.
	b.abilities, b.block = answers[1:], min(max(free/shareOfMemory, smallestBlock), largestBlock)
	return b, nil
}

func (b *pythonBoard) close(ctx context.Context) {
	_, _ = b.ask(ctx, pythonForget) // Names that stay behind do no harm.
}

func (b *pythonBoard) can(ability string) bool { return slices.Contains(b.abilities, ability) }

// ask runs code and returns its answers. Code that has begun is waited for, even after a cancel.
func (b *pythonBoard) ask(ctx context.Context, code string) (answers []string, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !b.repl.IsIdle() {
		return nil, coded.Errorf("board_still_busy", "the board is still busy")
	}
	printed, err := b.repl.Do(context.WithoutCancel(ctx), code)
	for line := range strings.Lines(printed) {
		if answer, isOurs := strings.CutPrefix(line, "@ "); isOurs {
			answers = append(answers, strings.TrimRight(answer, "\r\n"))
		}
	}
	return answers, err
}

func (b *pythonBoard) do(ctx context.Context, format string, args ...any) error {
	_, err := b.ask(ctx, fmt.Sprintf(format, args...))
	return err
}

// literal quotes a path. On a board with no folders, that is a bare name.
func (b *pythonBoard) literal(name string) string {
	if !b.can("stat") {
		name = strings.TrimPrefix(path.Clean(name), "/")
	}
	return python.Text(name, false)
}

func (b *pythonBoard) size() string {
	if b.can("stat") {
		return sizeByStat
	}
	return sizeByName
}

func (b *pythonBoard) list(ctx context.Context, folder string) (entries []Entry, err error) {
	argument, prefix := "", "''"
	if b.can("stat") && folder != "." {
		argument, prefix = b.literal(folder), b.literal(strings.TrimSuffix(folder, "/")+"/")
	}
	answers, err := b.ask(ctx, fmt.Sprintf("for _sdd in _sdo.listdir(%s):\n _sdf=%s+_sdd\n "+
		"try:print('@',%s,_sdd)\n except OSError:print('@ 0',_sdd)", argument, prefix, b.size()))
	for _, answer := range answers {
		size, name, _ := strings.Cut(answer, " ")
		entries = append(entries, entryOf(name, size))
	}
	return entries, err
}

func (b *pythonBoard) look(ctx context.Context, name string) (*Entry, error) {
	if name == "." || name == "/" {
		return &Entry{Name: name, IsFolder: true}, nil
	}
	answers, err := b.ask(ctx, fmt.Sprintf("_sdf=%s\ntry:print('@',%s)\nexcept OSError:pass", b.literal(name), b.size()))
	if err != nil || len(answers) == 0 {
		return nil, err
	}
	return new(entryOf(name, answers[0])), nil
}

func (b *pythonBoard) makeFolder(ctx context.Context, name string) error {
	if !b.can("stat") {
		return coded.Errorf("nothing_sent_board",
			"nothing was sent: this board has no folders such as %s; send loose files, to its /", name)
	}
	return b.do(ctx, "_sdo.mkdir(%s)", b.literal(name))
}

func (b *pythonBoard) remove(ctx context.Context, name string) error {
	entry, err := b.look(ctx, name)
	switch {
	case err != nil || entry == nil:
		return err
	case entry.IsFolder:
		return b.do(ctx, "_sdo.rmdir(%s)", b.literal(name))
	}
	return b.do(ctx, "_sdo.remove(%s)", b.literal(name))
}

// replace copies on a board that cannot rename. It first makes sure of the room, so that the copy does not fail.
func (b *pythonBoard) replace(ctx context.Context, temporary, name string) error {
	if b.can("rename") {
		return b.do(ctx, "_sdo.rename(%s,%s)", b.literal(temporary), b.literal(name))
	}
	copyTo := func(ctx context.Context, name string) error {
		return b.do(ctx, eachBlock+"_sdh.close()", b.literal(temporary), "_sdh=open("+b.literal(name)+",'wb')", b.block,
			"_sdh.write(_sdd)")
	}
	const slack = 128
	staged, err := b.look(ctx, temporary)
	old, lookErr := b.look(ctx, name)
	if err != nil || lookErr != nil || staged == nil {
		return errors.Join(err, lookErr, coded.Errorf("new_file_cannot", "the new file cannot be found on the board"))
	}
	ctx = context.WithoutCancel(ctx)
	if old != nil && old.Size < staged.Size+slack {
		trial := temporary + "2"
		err := b.do(ctx, "_sdf=open(%s,'wb')\nfor _sdd in range(%d):_sdf.write(bytes(32))\n_sdf.close()",
			b.literal(trial), (staged.Size+slack-old.Size)/32)
		if err := errors.Join(err, b.remove(ctx, trial)); err != nil {
			return err
		}
	}
	if err := copyTo(ctx, name); err != nil {
		return errors.Join(err, b.remove(ctx, name))
	}
	return b.remove(ctx, temporary)
}

func (b *pythonBoard) write(ctx context.Context, name string, data io.Reader) (err error) {
	if err := b.do(ctx, "_sdf=open(%s,'wb')", b.literal(name)); err != nil {
		return err
	}
	for part := make([]byte, b.block); err == nil; {
		count, readErr := io.ReadFull(data, part)
		switch {
		case errors.Is(readErr, io.EOF):
			return b.do(ctx, "_sdf.close()")
		case count == 0:
			err = readErr
		default:
			err = b.do(ctx, "_sdf.write(%s)", b.expressionFor(part[:count]))
		}
	}
	_ = b.do(context.WithoutCancel(ctx), "_sdf.close()") // The first fault is the one to tell.
	return err
}

// expressionFor is the shorter way to write bytes.
func (b *pythonBoard) expressionFor(data []byte) string {
	plain, encoded := python.Bytes(data), "_sdb.a2b_base64(b'"+base64.StdEncoding.EncodeToString(data)+"')"
	if b.can("base64") && len(encoded) < len(plain) {
		return encoded
	}
	return plain
}

func (b *pythonBoard) read(ctx context.Context, name string, to io.Writer) error {
	printer, decode := `''.join('%02x'%c for c in _sdd)`, hex.DecodeString
	if b.can("base64") {
		printer, decode = "str(_sdb.b2a_base64(_sdd),'utf-8')", base64.StdEncoding.DecodeString
	}
	if err := b.do(ctx, "_sdf=open(%s,'rb')", b.literal(name)); err != nil {
		return err
	}
	for {
		answers, err := b.ask(ctx, fmt.Sprintf("_sdd=_sdf.read(%d)\nif _sdd:print('@',%s)", b.block, printer))
		if err != nil {
			return err
		}
		if len(answers) == 0 {
			return b.do(ctx, "_sdf.close()")
		}
		data, err := decode(answers[0])
		if err != nil {
			return coded.Errorf("board_keeps_printing",
				"the board keeps printing other text among the file's; stop what prints it")
		}
		if _, err := to.Write(data); err != nil {
			return err
		}
	}
}

func (b *pythonBoard) newHash() hash.Hash {
	if b.can("sha256") {
		return sha256.New()
	}
	return adler32.New()
}

// sum takes the whole file: nothing else runs on the board that could make it grow.
func (b *pythonBoard) sum(ctx context.Context, name string, _ int64) (string, error) {
	start, add := "_sda=1;_sdz=0", "for _sdc in _sdd:_sda=(_sda+_sdc)%65521;_sdz=(_sdz+_sda)%65521"
	result := "'%04x%04x'%(_sdz,_sda)"
	if b.can("sha256") {
		start, add, result = "_sda=_sdh.sha256()", "_sda.update(_sdd)", "''.join('%02x'%c for c in _sda.digest())"
	}
	answers, err := b.ask(ctx, fmt.Sprintf(eachBlock+"print('@',%s)", b.literal(name), start, b.block, add, result))
	return strings.Join(answers, ""), err
}
