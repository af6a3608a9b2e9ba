package files

import (
	"context"
	"errors"
	"hash"
	"io"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/python"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/protocol/xyzmodem"
	"slices"
	"strings"
)

// The ways to move a file that need no transfer program on the board.
const (
	// Automatic is ZMODEM where the board has it, and else the one of the others that fits its prompt.
	Automatic   xyzmodem.Protocol = ""
	Shell       xyzmodem.Protocol = "shell"
	MicroPython xyzmodem.Protocol = "micropython"
)

// Entry is a file or a folder on the board.
type Entry struct {
	Name     string
	Size     int64
	IsFolder bool
}

// board is a board's files, as its shell or its Python gives them. Paths are the board's own.
type board interface {
	list(ctx context.Context, folder string) ([]Entry, error)
	// look returns nil for a path that is not there.
	look(ctx context.Context, path string) (*Entry, error)
	makeFolder(ctx context.Context, path string) error
	// remove takes a file or an empty folder.
	remove(ctx context.Context, path string) error
	// replace gives a whole file its name, in place of any that has it.
	replace(ctx context.Context, temporary, path string) error
	write(ctx context.Context, path string, data io.Reader) error
	read(ctx context.Context, path string, to io.Writer) error
	// newHash is the hash that sum gives in hex, of a file's first size bytes.
	newHash() hash.Hash
	sum(ctx context.Context, path string, size int64) (string, error)
}

// needsProgram reports whether a protocol is one of those that a program on the board speaks.
func needsProgram(p xyzmodem.Protocol) bool { return p != Automatic && p != Shell && p != MicroPython }

// CanSendMany reports whether a protocol can send several files at once.
func CanSendMany(p xyzmodem.Protocol) bool { return !needsProgram(p) || p.CarriesNames() }

// settleProtocol checks the protocol against the way in which the board's side is started.
func (r *Request) settleProtocol() error {
	switch {
	case r.Start && r.Command == "", needsProgram(r.Protocol):
	case r.Protocol == Automatic:
		r.Protocol = xyzmodem.ZModem
	default:
		return coded.Errorf("protocol_starts_board",
			"the protocol %s starts at the board's prompt, so it takes no command", r.Protocol)
	}
	return nil
}

func checkLine(p xyzmodem.Protocol, line uart.Settings) error {
	if needsProgram(p) && (line.DataBits != 8 || line.FlowControl == uart.Software && p != xyzmodem.ZModem) {
		return coded.Errorf("cannot_work_needs",
			"%s cannot work at %s; it needs 8 data bits and, except for ZMODEM, no XON/XOFF", p, line)
	}
	return nil
}

// choose settles an automatic protocol. It is ZMODEM if the board has one of the commands.
func (r *remote) choose(ctx context.Context, zmodem []string) error {
	if r.protocol != Automatic {
		return nil
	}
	if shell.InPython(r.Target()) {
		r.protocol = MicroPython
		return nil
	}
	names := programsOf(zmodem)
	answer, err := shell.Ask(ctx, r.Wire, shell.Which(append(names, "sh")), r.timeout)
	hasZModem := slices.ContainsFunc(strings.Fields(answer), func(w string) bool { return slices.Contains(names, w) })
	switch {
	case errors.Is(err, shell.ErrNotPOSIX) && shell.RefuseUnlessPython(r.Target()) == nil:
		r.protocol = MicroPython // Its prompt had not been seen.
	case err != nil:
		return err
	case hasZModem && checkLine(xyzmodem.ZModem, r.Settings()) == nil:
		r.protocol = xyzmodem.ZModem
	default:
		r.protocol = Shell
	}
	return nil
}

// withBoard reaches the board's files through its prompt.
func (r *remote) withBoard(ctx context.Context, use func(board) error) error {
	if r.protocol == Shell {
		b, err := openShell(ctx, r)
		if err != nil {
			return err
		}
		return use(b)
	}
	return python.With(ctx, r.Wire, r.timeout, func(repl *python.REPL) error {
		b, err := openPython(ctx, repl)
		if err != nil {
			return err
		}
		defer b.close(context.WithoutCancel(ctx))
		return use(b)
	})
}
