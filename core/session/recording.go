package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/port"
	"serialdeck/core/record/journal"
)

// Recording is a port.Port that fills the journal itself, with recorded times and in both directions.
type Recording interface {
	// Load adds what is there as soon as the port is open.
	Load(context.Context, *journal.Journal) error
	// Play adds the rest. It returns by the time that ctx ends.
	Play(context.Context, *journal.Journal)
}

// FileGuard resolves a path, and holds an assistant to the folders that are open to it.
type FileGuard interface {
	Permit(ctx context.Context, c *Client, portName, action, path string) (string, error)
}

// ErrCannotTransmit is what everything that would transmit gets on a port that only listens, or shows a file.
var ErrCannotTransmit = errors.New("nothing was sent")

var errListenWithFlowControl = errors.New("flow control sends XON or raises RTS by itself, so such a port cannot listen only; turn one off")

// IsRecording reports whether the port shows a file.
func (s Status) IsRecording() bool {
	_, _, is := port.RecordingFile(s.Name)
	return is
}

// CheckCanTransmit returns why the port transmits nothing, or nil if it does.
func (s Status) CheckCanTransmit() error {
	switch {
	case s.IsRecording():
		return fmt.Errorf("%w: this port shows a file, and is read-only", ErrCannotTransmit)
	case s.Profile.ListenOnly:
		return fmt.Errorf("%w: the engineer has set %s to listen only", ErrCannotTransmit, s.Name)
	}
	return nil
}

// Recording returns the open device if it is one, and otherwise nil.
func (t Target) Recording() Recording {
	if t.opening == nil {
		return nil
	}
	recording, _ := t.opening.device.(Recording)
	return recording
}

// mayRead returns the name to open a port by. That of a recording has its path resolved, if the client may read it.
func (c *Client) mayRead(ctx context.Context, name string) (string, error) {
	scheme, path, isRecording := port.RecordingFile(name)
	switch {
	case !isRecording, c.hub.Files == nil && c.Role() == access.Engineer:
		return name, nil
	case c.hub.Files == nil:
		return "", errors.New("refused: no folder is open to assistants")
	}
	path, err := c.hub.Files.Permit(ctx, c, name, "read", path)
	return scheme + ":" + path, err
}

// load makes a recording the journal's only content, all of it unread.
func (p *Port) load(ctx context.Context, recording Recording) error {
	p.Journal.Drop()
	p.changeReads(func(r *readState) { r.position = p.Journal.Position() })
	return recording.Load(ctx, p.Journal)
}
