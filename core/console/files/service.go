// Package files moves files between this machine and a board: through a transfer program that it starts there,
// or through the board's shell or Python alone.
//
// Invariant: a file gets its name only when it is whole: here always, and on the board if we start its side.
package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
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
	// IsFromFolder says that a folder was sent. Unchanged says that the board had this file of it as it is.
	IsFromFolder, Unchanged bool
	Protocol                xyzmodem.Protocol
}

// Service runs transfers, and knows which are under way.
type Service struct {
	transfers
}

// Send sends the local files to the board. The protocols that need no program there send folders too.
func (s *Service) Send(ctx context.Context, c *session.Client, t session.Target, r Request) ([]Result, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.meetReceiver(t.Port), r.settleProtocol()); err != nil {
		return nil, err
	}
	ctx = access.AsOneAct(ctx, r.describeBoardSide())
	var o outgoing
	defer o.close()
	if err := o.gather(ctx, c, t, r); err != nil {
		return nil, err
	}
	what := coded.New("transfer_send", "send %s to %s", strings.Join(r.Local, ", "),
		coded.Term(cmp.Or(r.Remote, "the board")))
	zmodem := receivers[xyzmodem.ZModem]
	if o.hasFolder {
		zmodem = nil
	}
	used, err := s.run(ctx, c, t, r, transfer{
		what: what, zmodem: zmodem,
		byPrompt: func(ctx context.Context, c copier) error { return c.putAll(ctx, &o) },
		byProgram: func(ctx context.Context, far *remote, options xyzmodem.Options) error {
			if err := far.prepareToReceive(ctx, r, o.files, o.results); err != nil {
				return err
			}
			return xyzmodem.Send(ctx, far, options, o.files)
		},
	})
	for i := 0; i < len(o.files) && err == nil; i++ {
		o.results[i].Protocol, o.results[i].IsFromFolder = used, o.hasFolder
		o.results[i].SHA256, err = digest(ctx, o.files[i])
	}
	return o.results, err
}

// Receive fetches files from the board. A file gets its name only when it is whole.
func (s *Service) Receive(
	ctx context.Context, c *session.Client, t session.Target, r Request,
) (results []Result, err error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	if err := r.settleProtocol(); err != nil {
		return nil, err
	}
	ctx = access.AsOneAct(ctx, r.describeBoardSide())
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
	used, err := s.run(ctx, c, t, r, transfer{
		what:     coded.New("transfer_receive", "receive %s into %s", cmp.Or(r.Remote, "a file"), cmp.Or(out.file, r.Folder)),
		zmodem:   senders[xyzmodem.ZModem],
		byPrompt: func(ctx context.Context, c copier) error { return c.get(ctx, out) },
		byProgram: func(ctx context.Context, far *remote, options xyzmodem.Options) error {
			if err := far.prepareToSend(ctx, r); err != nil {
				return err
			}
			return xyzmodem.Receive(ctx, far, options, out)
		},
	})
	if err != nil && (r.Folder == "" || !used.CarriesNames()) {
		return nil, err
	}
	results, publishErr := out.publish() // Of a batch that broke off, the whole files are kept.
	for i := range results {
		results[i].Protocol = used
	}
	return results, errors.Join(err, publishErr)
}

// describeBoardSide is for the engineer, who is asked.
func (r Request) describeBoardSide() string {
	var lines []string
	if r.Remote != "" {
		lines = append(lines, fmt.Sprintf("On the board: %q", r.Remote))
	}
	if r.Command != "" {
		lines = append(lines, fmt.Sprintf("Command: %q", r.Command))
	}
	return strings.Join(lines, "\n")
}

// transfer is one direction, in both the ways that it can go.
type transfer struct {
	what *coded.Message
	// zmodem lists the commands with which the board could do its part by ZMODEM.
	zmodem    []string
	byPrompt  func(context.Context, copier) error
	byProgram func(context.Context, *remote, xyzmodem.Options) error
}

// run holds the port for a transfer, and returns the protocol that it has gone by.
func (s *Service) run(
	ctx context.Context, c *session.Client, t session.Target, r Request, work transfer,
) (xyzmodem.Protocol, error) {
	far := &remote{protocol: r.Protocol, encoding: t.Status().Settings.Encoding, timeout: r.Timeout}
	command, err := far.encoding.Encode(codec.Terminate(r.Command, "LF"))
	if err != nil {
		return "", session.BadArgument(err)
	}
	intent := access.Intent{
		Action: "transfer a file", IsRaw: true,
		Detail: work.what.Error() + "\n" + r.describeBoardSide(),
	}
	ctx, progress := s.begin(ctx, c, t.Port)
	advance := func(name string, done, size int64) {
		far.typed = false
		progress.advance(cmp.Or(far.realNames[name], name), done, size)
		if r.Progress != nil {
			r.Progress(done, size)
		}
	}
	err = c.Exclusive(ctx, t, purpose, intent, func(ctx context.Context, wire *session.Wire) (err error) {
		if err := checkLine(r.Protocol, wire.Settings()); err != nil {
			return err
		}
		far.Wire = wire
		wire.TakeUnread(!r.Start)
		defer func() { t.NoteMessage(progress.summary(err)) }()
		if err := far.choose(ctx, work.zmodem); err != nil {
			return err
		}
		t.NoteCoded("transfer_begun", "Transfer by %s (%s): %v", far.protocol, c.Title(), work.what)
		if !needsProgram(far.protocol) {
			return far.withBoard(ctx, func(b board) error { return work.byPrompt(ctx, copier{b, r, advance}) })
		}
		if r.Start && r.Command != "" {
			err = far.typeCommand(ctx, command)
		}
		if err == nil {
			err = work.byProgram(ctx, far, xyzmodem.Options{Protocol: far.protocol, Timeout: r.Timeout, Progress: advance})
		}
		return far.finish(ctx, err)
	})
	progress.end(err)
	return far.protocol, err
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
