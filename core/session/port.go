package session

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/journal"
	"serialdeck/core/notify"
	"serialdeck/core/port"
	"serialdeck/core/vt"
	"sync"
	"sync/atomic"
	"time"
)

// State is where a port is in its life.
type State string

// The states.
const (
	Open         State = "open"
	Faulted      State = "faulted"      // Open, but the last operation failed.
	Disconnected State = "disconnected" // The device went away; the handle is released.
	Lent         State = "lent"         // Released for another program.
	Closed       State = "closed"       // Kept only for its scrollback.
)

// Live reports whether the port has a handle.
func (s State) Live() bool { return s == Open || s == Faulted }

// Status describes a port at one moment.
type Status struct {
	port.Info
	State State
	// Applied is what the open device uses. Profile.Line is what is wanted.
	Applied   port.Settings
	Profile   config.Profile
	LastError string
	// ByEngineer and ByAI say who asked for the port. Both may have.
	ByEngineer, ByAI bool
	// WriteTimeout is how long a write may stall beyond its time on the wire.
	WriteTimeout time.Duration
	OpenedAt     time.Time
	// Private is the engineer's switch for private typing.
	Private bool
	// Shared is the offsets of the selection that the engineer has shared.
	Shared [2]int64

	canonical string
	// lookalike is set once another adapter with the same identity has been seen.
	lookalike bool
}

// Port is one tracked port. It outlives the openings of its device.
type Port struct {
	Journal *journal.Journal
	// Painted is raised when the emulated screen changes.
	Painted notify.Signal

	hub            *Hub
	lifecycle      lock // Held while the device is opened or closed.
	control        lock // Held while settings or control lines change.
	turn           turn
	touches        touches
	emulator       emulator
	changed        notify.Signal // Raised when the status changes.
	reclaimed      notify.Signal // Raised when the read state changes.
	received, sent atomic.Int64

	mu     sync.Mutex
	status Status
	link   *link
	reads  readState
	typing typing
	// replyFrom is where auto-reply begins to look after its settings change.
	replyFrom int64
	hold      context.Context
	endHold   context.CancelFunc
}

// Target is a port and the opening of it that a request was submitted to.
type Target struct {
	*Port
	link *link
}

func (h *Hub) newPort(name string) *Port {
	values := h.Config.Values()
	p := &Port{hub: h, Journal: journal.New(values.ScrollbackMB << 20), lifecycle: newLock(), control: newLock()}
	p.status = Status{Info: port.Info{Name: name}, State: Closed, Profile: values.Profile}
	p.turn.changed = &h.Changed
	p.emulator.screen = vt.NewScreen()
	return p
}

// Status returns a snapshot.
func (p *Port) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status
}

// Target pins a request to the port as it is open now.
func (p *Port) Target() Target {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Target{p, p.link}
}

// Counters returns the bytes received and sent.
func (p *Port) Counters() (received, sent int64) { return p.received.Load(), p.sent.Load() }

// update changes the port under its lock and tells those who watch it.
func (p *Port) update(change func(*Status)) {
	p.mu.Lock()
	change(&p.status)
	p.mu.Unlock()
	p.changed.Raise()
	p.hub.Changed.Raise()
}

// Note puts the app's own words into the traffic.
func (p *Port) Note(format string, args ...any) {
	p.Journal.Append(journal.Note, journal.Source{}, fmt.Appendf(nil, format, args...))
}

// Check says why the target cannot be used, if it cannot.
func (t Target) Check() error {
	if t.Port == nil {
		return fmt.Errorf("%w: open a port first", ErrNotConnected)
	}
	if t.link != nil {
		return context.Cause(t.link.ctx)
	}
	s := t.Status()
	if s.State == Disconnected {
		return fmt.Errorf("%w: %s is disconnected (%s); reconnect it first", ErrNotConnected, s.Name, s.LastError)
	}
	return fmt.Errorf("%w: %s is %s", ErrNotConnected, s.Name, s.State)
}

// begin admits an operation. The context that it returns also ends when the target's opening does.
func (c *Client) begin(ctx context.Context, t Target, intent Intent) (context.Context, context.CancelFunc, error) {
	if err := t.Check(); err != nil {
		return nil, nil, err
	}
	ctx, unbind := notify.Either(ctx, t.link.ctx)
	admitted, cancel, err := c.admit(ctx, t.Status().Name, intent)
	if err != nil {
		unbind()
		return nil, nil, err
	}
	stopWatching := traceOf(ctx).watch(t.Port)
	return admitted, func() {
		stopWatching()
		cancel()
		unbind()
	}, nil
}

// Modem reads the status inputs. A USB driver may take milliseconds to answer.
func (t Target) Modem(ctx context.Context) (port.Modem, error) {
	if err := errors.Join(t.Check(), ctx.Err()); err != nil {
		return port.Modem{}, err
	}
	return t.link.device.Modem()
}

// report records how an operation on the device went, and returns err.
func (t Target) report(err error) error {
	if errors.Is(err, port.ErrGone) {
		t.link.end(t.lost(err))
		return t.Check()
	}
	state, message := Open, ""
	if err != nil {
		state, message = Faulted, err.Error()
	}
	if s := t.Status(); s.State != state || s.LastError != message {
		t.update(func(s *Status) {
			if t.Port.link == t.link {
				s.State, s.LastError = state, message
			}
		})
		if err != nil {
			t.hub.publish(Event{Kind: Failed, Port: t.Port, Name: s.Name, Message: message, Offset: t.Journal.End()})
		}
	}
	return err
}

// lock is a mutex that a context can give up on.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l lock) release() { <-l }
