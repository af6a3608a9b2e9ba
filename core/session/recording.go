package session

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/record/journal"
)

// Recording is a port.Port that fills the journal itself, with recorded times and in both directions.
type Recording interface {
	// Load adds what is there as soon as the port is open.
	Load(context.Context, *journal.Journal) error
	// Play adds the rest. It returns by the time that ctx ends.
	Play(context.Context, *journal.Journal)
	// Suggest sets what the file says about how to decode it.
	Suggest(*config.PortSettings)
}

// ErrCannotTransmit is what everything that would transmit gets on a port that only listens, or shows a file.
var ErrCannotTransmit = coded.Errorf("nothing_sent", "nothing was sent")

var errListenWithFlowControl = coded.Errorf("flow_control_sends", "flow control sends XON or raises RTS by itself, "+
	"so such a port cannot listen only; turn one off")

// IsRecording reports whether the port shows a file.
func (s Status) IsRecording() bool { return s.Reach.File != "" }

// CheckCanTransmit returns why the port transmits nothing, or nil if it does.
func (s Status) CheckCanTransmit() error {
	switch {
	case s.IsRecording():
		return coded.Errorf("port_shows_file", "%w: this port shows a file, and is read-only", ErrCannotTransmit)
	case s.Settings.ListenOnly:
		return coded.Errorf("listens_only", "%w: the engineer has set %s to listen only", ErrCannotTransmit, s.Name)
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

// load makes a recording the journal's only content, all of it unread.
func (p *Port) load(ctx context.Context, recording Recording) error {
	p.Journal.Drop()
	p.changeReads(func(r *readState) { r.position = p.Journal.Position() })
	return recording.Load(ctx, p.Journal)
}
