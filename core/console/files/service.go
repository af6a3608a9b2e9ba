// Package files moves files between this machine and a board: it starts the
// board's program, and runs the protocol in the same turn.
//
// Invariant: a file gets its name only when it is whole: here always, and on the board if we start its program.
package files

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"strings"
	"time"
)

const purpose = "a file transfer"

// Request describes a transfer in either direction.
type Request struct {
	Protocol xyzmodem.Protocol
	// Local is the files to send, or the one file to write.
	Local []string
	// Folder takes received files under the sender's names, in place of Local.
	Folder    string
	Overwrite bool
	// KeepRemote refuses to replace a file on the board.
	KeepRemote bool
	// Remote is a file on the board, or for sending also a folder.
	Remote string
	// Start starts the board's program: Command as it is, or else a default one.
	Start   bool
	Command string
	Timeout time.Duration
	// Progress may be nil.
	Progress func(done, size int64)
}

// Result describes one transferred file.
type Result struct {
	Local, Remote string
	Bytes         int64
	SHA256        string
	// Replaced says whether the board had a file of that name. It is nil if the user started the board's program.
	Replaced *bool
}

// Service runs transfers, and knows which are under way.
type Service struct {
	transfers
}

func openToSend(name string) (*os.File, xyzmodem.File, error) {
	file, err := disk.OpenRegular(name)
	if err != nil {
		return nil, xyzmodem.File{}, err
	}
	stat, err := file.Stat()
	if err != nil {
		return nil, xyzmodem.File{}, errors.Join(err, file.Close())
	}
	return file, xyzmodem.File{Size: stat.Size(), Modified: stat.ModTime(), Data: file}, nil
}

func digest(ctx context.Context, f xyzmodem.File) (string, error) {
	const step = 16 << 20
	sum := sha256.New()
	for at := int64(0); at < f.Size; at += step {
		if _, err := io.Copy(sum, io.NewSectionReader(f.Data, at, min(step, f.Size-at))); err != nil || ctx.Err() != nil {
			return "", cmp.Or(err, context.Cause(ctx))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// Send sends the local files to the board.
func (s *Service) Send(
	ctx context.Context, c *session.Client, t session.Target, r Request,
) (results []Result, err error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	if err := r.meetReceiver(t.Port); err != nil {
		return nil, err
	}
	var files []xyzmodem.File
	for _, given := range r.Local {
		local, err := c.Hub().Roots.Permit(ctx, c, t.Name(), "send", given)
		if err != nil {
			return nil, err
		}
		handle, file, err := openToSend(local)
		if err != nil {
			return nil, err
		}
		defer func() { _ = handle.Close() }()
		file.Name = filepath.Base(given)
		files, results = append(files, file), append(results, Result{Local: local, Bytes: file.Size})
	}
	what := coded.New("transfer_send", "send %s by %s to %s", strings.Join(r.Local, ", "), r.Protocol,
		coded.Term(cmp.Or(r.Remote, "the board")))
	err = s.run(ctx, c, t, r, what, func(ctx context.Context, far *remote, o xyzmodem.Options) error {
		if err := far.prepareToReceive(ctx, r, files, results); err != nil {
			return err
		}
		return xyzmodem.Send(ctx, far, o, files)
	})
	for i := 0; i < len(files) && err == nil; i++ {
		results[i].SHA256, err = digest(ctx, files[i])
	}
	return results, err
}

// Receive fetches files from the board. A file gets its name only when it is whole.
func (s *Service) Receive(
	ctx context.Context, c *session.Client, t session.Target, r Request,
) (results []Result, err error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	out := &sink{folder: r.Folder, overwrite: r.Overwrite, fallback: r.Remote}
	defer out.discard()
	if r.Folder == "" {
		out.file, err = c.Hub().Roots.Permit(ctx, c, t.Name(), "write", r.Local[0])
		if err == nil {
			err = out.checkTarget()
		}
	}
	if err != nil {
		return nil, err
	}
	what := coded.New("transfer_receive", "receive %s by %s into %s", cmp.Or(r.Remote, "a file"), r.Protocol,
		cmp.Or(out.file, r.Folder))
	err = s.run(ctx, c, t, r, what, func(ctx context.Context, far *remote, o xyzmodem.Options) error {
		if r.Start && r.Command == "" {
			command, isFolder, err := far.survey(ctx, senders[r.Protocol], r.Remote)
			if isFolder {
				err = fmt.Errorf("%s is a folder on the board; pack it with tar first", r.Remote)
			}
			if err == nil { // The shell opens the file first: sz flushes its terminal, and with it its own complaint.
				err = far.launch(ctx, func(name string) string { return "true <" + name + " && " + command + " " + name }, r.Remote)
			}
			if err != nil {
				return err
			}
		}
		return xyzmodem.Receive(ctx, far, o, out)
	})
	if err != nil && (r.Folder == "" || !r.Protocol.CarriesNames()) {
		return nil, err
	}
	results, publishErr := out.publish() // Of a batch that broke off, the whole files are kept.
	return results, errors.Join(err, publishErr)
}

// run holds the port, starts a custom command, runs the protocol and cleans up after it.
func (s *Service) run(ctx context.Context, c *session.Client, t session.Target, r Request, what *coded.Message,
	protocol func(context.Context, *remote, xyzmodem.Options) error,
) error {
	command, err := t.Status().Settings.Encoding.Encode(codec.Terminate(r.Command, "LF"))
	if err != nil {
		return session.BadArgument(err)
	}
	intent := access.Intent{
		Action: "transfer a file", IsRaw: true,
		Detail: fmt.Sprintf("%s\nOn the board: %q\nCommand: %q", what, r.Remote, r.Command),
	}
	ctx, progress := s.begin(ctx, c, t.Port)
	err = c.Exclusive(ctx, t, purpose, intent, func(ctx context.Context, wire *session.Wire) error {
		if line := wire.Settings(); line.DataBits != 8 || line.FlowControl == uart.Software && r.Protocol != xyzmodem.ZModem {
			return fmt.Errorf("%s cannot work at %s; it needs 8 data bits and, except for ZMODEM, no XON/XOFF", r.Protocol, line)
		}
		wire.TakeUnread(!r.Start)
		t.NoteCoded("transfer_begun", "Transfer (%s): %v", c.Title(), what)
		far := &remote{Wire: wire, encoding: t.Status().Settings.Encoding, timeout: r.Timeout}
		var err error
		if r.Start && r.Command != "" {
			err = far.typeCommand(ctx, command)
		}
		if err == nil {
			err = protocol(ctx, far,
				xyzmodem.Options{Protocol: r.Protocol, Timeout: r.Timeout, Progress: func(name string, done, size int64) {
					far.typed, name = false, cmp.Or(far.realNames[name], name)
					progress.advance(name, done, size)
					if r.Progress != nil {
						r.Progress(done, size)
					}
				}})
		}
		err = far.finish(ctx, err)
		t.NoteMessage(progress.summary(err))
		return err
	})
	progress.end(err)
	return err
}

// SendRaw sends a file's bytes as they are, with the port's pacing.
func (s *Service) SendRaw(ctx context.Context, c *session.Client, t session.Target, name string) error {
	handle, file, err := openToSend(name)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	ctx, progress := s.begin(ctx, c, t.Port)
	const patience = 365 * 24 * time.Hour // It ends by itself, or is cancelled.
	intent := access.Intent{Action: "send a file raw", IsRaw: true, Detail: name}
	err = c.Converse(ctx, t, intent, patience, func(ctx context.Context, talk *session.Conversation) error {
		return talk.Occupy(ctx, purpose, func(ctx context.Context) error {
			return sayLines(ctx, talk, handle, func(sent int64) { progress.advance(filepath.Base(name), sent, file.Size) })
		})
	})
	progress.end(err)
	return err
}

func sayLines(ctx context.Context, talk *session.Conversation, file io.Reader, progress func(sent int64)) error {
	in := bufio.NewReader(file)
	for sent := int64(0); ; {
		progress(sent)
		line, err := in.ReadSlice('\n')
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return nil
		} else if len(line) == 0 {
			return err
		}
		if err := talk.Say(ctx, line); err != nil {
			return err
		}
		sent += int64(len(line))
	}
}
