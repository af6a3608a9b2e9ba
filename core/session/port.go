package session

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/automate/auto"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/screen"
	"serialdeck/core/session/typing"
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
	Applied   uart.Settings
	Profile   config.Profile
	View      config.View
	LastError string
	// OpenedBy holds the roles of those who asked for the port.
	OpenedBy access.Roles
	// WriteTimeout is how long a write may stall beyond its time on the wire.
	WriteTimeout time.Duration
	OpenedAt     time.Time
	// Task names the task that has the port, and FlashedAt is when one last ended well.
	Task      string
	FlashedAt time.Time
	// Private is the engineer's switch for private typing.
	Private bool
	// Selection is the offsets of the selection that the engineer has shared.
	Selection [2]int64

	canonical string
	// taken is set if the port was last lost to another program.
	taken port.TakenError
	// lookalike is set once another adapter with the same identity has been seen.
	lookalike bool
	// listenChosen is set once the engineer has said whether the port only listens.
	listenChosen bool
	// kept is set for a port that stays tracked even if it has never opened.
	kept bool
}

// Port is one tracked port. It outlives the openings of its device.
type Port struct {
	Journal *journal.Journal
	// Painted is raised when the emulated screen changes.
	Painted notify.Signal

	hub *Hub
	// tracked ends, through forget, when the hub drops the port.
	tracked context.Context
	forget  context.CancelFunc

	automations *auto.Set
	emulator    *screen.Emulator
	secrets     *typing.Secrets
	guard       typing.Guard
	touches     touches
	attached    sync.Map

	lifecycle      lock          // Held while the device is opened or closed.
	control        lock          // Held while settings or control lines change.
	changed        notify.Signal // Raised when the status changes.
	readsMoved     notify.Signal // Raised when the read state changes.
	received, sent atomic.Int64
	sentAt         atomic.Int64 // The journal position at the last message.
	lastLine       atomic.Pointer[sentLine]
	shares         atomic.Int32

	mu      sync.Mutex
	status  Status
	opening *opening
	reads   readState
	// abandonOpen ends an attempt to open the device. It is nil while there is none.
	abandonOpen context.CancelCauseFunc
}

func (h *Hub) newPort(name string) *Port {
	values := h.Config.Values()
	p := &Port{hub: h, Journal: journal.New(values.ScrollbackMB << 20), lifecycle: newLock(), control: newLock()}
	p.tracked, p.forget = context.WithCancel(h.ctx)
	p.status = Status{Info: port.Info{Name: name}, State: Closed, Profile: profileFor(name, values), View: values.View()}
	p.automations = auto.NewSet(automatedPort{p}, p.Journal, h.defaults)
	p.emulator = screen.New(p.Journal, func() config.Values { return h.Values(p) }, &p.Painted)
	p.secrets = typing.NewSecrets(p.Journal)
	h.workers.Go(p.reconnectWhenLost)
	h.startFollowers(p)
	return p
}

// profileFor returns the settings that a new port starts with.
func profileFor(name string, defaults config.Values) config.Profile {
	if port.IsModbus(name) {
		defaults.ModbusFraming = "TCP"
	}
	return defaults.Profile
}

// Status returns a snapshot.
func (p *Port) Status() Status {
	p.mu.Lock()
	s := p.status
	p.mu.Unlock()
	if s.State == Closed { // It shows what the next opening may start with.
		showAutomations(&s.Profile, p.hub.defaults.Owner)
	} else {
		showAutomations(&s.Profile, p.automations.Owner)
	}
	return s
}

// Name is the device's name, which may change when it is plugged in again.
func (p *Port) Name() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status.Name
}

// Counters returns the bytes received and sent.
func (p *Port) Counters() (received, sent int64) {
	if _, _, isRecording := port.RecordingFile(p.Name()); isRecording {
		return p.Journal.Position(), 0
	}
	return p.received.Load(), p.sent.Load()
}

// update changes the port under its mutex and tells those who watch it.
func (p *Port) update(change func(*Status)) {
	p.mu.Lock()
	change(&p.status)
	p.mu.Unlock()
	p.announce()
}

func (p *Port) announce() {
	p.changed.Raise()
	p.hub.Changed.Raise()
}

// Note puts the app's own words into the traffic.
func (p *Port) Note(format string, args ...any) {
	p.Journal.Append(journal.Note, journal.Source{}, fmt.Appendf(nil, format, args...))
}

// SetSelection marks the part of the traffic that serial_history returns as the selection.
func (p *Port) SetSelection(from, to int64) {
	p.update(func(s *Status) { s.Selection = [2]int64{from, to} })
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

func (l lock) release()   { <-l }
func (l lock) held() bool { return len(l) > 0 }
