package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/codec"
	"serialdeck/core/config"
	"serialdeck/core/notify"
)

// Mode is how much AI clients may do. No client can change it.
type Mode string

// The modes.
const (
	Full     Mode = "full"
	Ask      Mode = "ask"
	ReadOnly Mode = "read-only"
)

// Refusals.
var (
	ErrPaused   = errors.New("the engineer has paused AI access; wait until they resume it")
	ErrReadOnly = errors.New("refused: the engineer has set AI access to read-only")
)

// Intent says what an operation does. Every operation that reaches a device or
// changes state passes one to admit; the zero value is the strictest.
type Intent struct {
	// Observes marks an operation that only reads.
	Observes bool
	// Action completes "... wants to", and Detail shows exactly what.
	Action, Detail string
	// Describe, if set, is called for the detail only when the engineer is to be asked.
	Describe func(context.Context) string
	// exceptional is asked about even in Full mode, and of a trusted client.
	exceptional bool
}

// Sending is the intent to write these bytes.
func Sending(data []byte) Intent {
	return Intent{Action: "send data", Describe: func(context.Context) string {
		const shown = 8192
		more := ""
		if len(data) > shown {
			more = fmt.Sprintf("\n\n… and %d more bytes, which are not shown", len(data)-shown)
		}
		return fmt.Sprintf("%d bytes: %q\n\n%s%s", len(data), data[:min(len(data), shown)], codec.Hex(data[:min(len(data), shown)]), more)
	}}
}

// authority is guarded by the hub's mutex.
type authority struct {
	mode   Mode
	paused bool
	// granted ends, and with it all AI work, when the engineer takes access away.
	granted context.Context
	revoke  context.CancelCauseFunc
	// autoByAI says which of the stored profile's automatic sends an AI has set up.
	autoByAI config.Authors
}

// Access returns the mode, and whether AI clients are paused.
func (h *Hub) Access() (mode Mode, paused bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.authority.mode, h.authority.paused
}

// SetAccess is the engineer's. Whatever takes access away also ends running and
// queued AI work, and the automatic sends that an AI has set up.
func (h *Hub) SetAccess(ctx context.Context, mode Mode, paused bool) error {
	defer h.Changed.Raise()
	stored := h.changeAccess(mode, paused)
	var err error
	for key, byAI := range map[string]bool{config.AutoSendKey: stored.Send, config.AutoReplyKey: stored.Reply} {
		if byAI {
			err = errors.Join(err, h.Config.Set(ctx, config.Must(key), "false"))
		}
	}
	return err
}

// changeAccess returns the automatic sends that must also be switched off in the stored profile.
func (h *Hub) changeAccess(mode Mode, paused bool) config.Authors {
	h.accessChange.Lock()
	defer h.accessChange.Unlock()
	h.mu.Lock()
	a := &h.authority
	var cause error
	switch {
	case paused && !a.paused:
		cause = ErrPaused
	case mode != a.mode && mode == ReadOnly:
		cause = ErrReadOnly
	case mode != a.mode && mode == Ask:
		cause = errors.New("the engineer now wants to be asked first; call again")
	}
	if a.mode, a.paused = mode, paused; cause != nil {
		a.revoke(cause)
		a.granted, a.revoke = context.WithCancelCause(h.ctx)
	}
	stored := a.autoByAI
	h.mu.Unlock()
	if cause == nil {
		return config.Authors{}
	}
	for _, p := range h.Roster().Ports {
		p.Resume()
		p.update(func(s *Status) {
			s.Profile.AutoSend = s.Profile.AutoSend && !s.Profile.ByAI.Send
			s.Profile.AutoReply = s.Profile.AutoReply && !s.Profile.ByAI.Reply
		})
	}
	return stored
}

// settledProfile waits out a change of access, which frees the turn before it stops automatic sends.
func (p *Port) settledProfile() config.Profile {
	p.hub.accessChange.Lock()
	defer p.hub.accessChange.Unlock()
	return p.Status().Profile
}

// admit is the one gate for AI clients. The context that it returns ends when access is taken away.
func (c *Client) admit(ctx context.Context, portName string, intent Intent) (context.Context, context.CancelFunc, error) {
	if !c.ai {
		return ctx, func() {}, nil
	}
	c.hub.mu.Lock()
	a := c.hub.authority
	c.hub.mu.Unlock()
	ctx, cancel := notify.Either(ctx, a.granted)
	decision, err := Decision("allowed"), error(nil)
	switch {
	case a.paused:
		decision, err = "refused: paused", ErrPaused
	case intent.Observes || a.mode == Full && !intent.exceptional:
	case a.mode != Ask && a.mode != Full:
		decision, err = "refused: read-only", ErrReadOnly
	case c.trustedUnder.Load() == a.granted && !intent.exceptional:
		decision = AllowClient
	default:
		if intent.Describe != nil {
			intent.Detail = intent.Describe(ctx)
		}
		decision, err = c.ask(ctx, Question{Port: portName, Action: intent.Action, Detail: intent.Detail, Lasting: !intent.exceptional})
		if decision == AllowClient {
			c.trustedUnder.Store(a.granted)
		}
	}
	if traceOf(ctx).Decision = decision; err != nil {
		cancel()
		return nil, nil, err
	}
	return ctx, cancel, nil
}
