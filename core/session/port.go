package session

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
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
	Reach port.Reach
	State State
	// Applied is what the open device uses. Settings.Line is what is wanted.
	Applied  uart.Settings
	Settings config.PortSettings
	View     config.View
	// Fault is why the last operation failed, or the device was lost. It is nil while all is well.
	Fault error
	// OpenedBy holds the roles of those who asked for the port.
	OpenedBy access.Roles
	// WriteTimeout is how long a write may stall beyond its time on the wire.
	WriteTimeout time.Duration
	OpenedAt     time.Time
	// ConnectedAt is the journal offset at which the port was last opened from closed. A reconnect leaves it as it is.
	ConnectedAt int64
	// Task names the task that has the port, and FlashedAt is when one last ended well.
	Task      string
	FlashedAt time.Time
	// Private is the engineer's switch for private typing.
	Private bool
	// Selection is the offsets of the selection that the engineer has shared.
	Selection [2]int64
	// Unkept holds the spans of the journal for which keep_history was off, in order. It must not be changed.
	Unkept []journal.Span

	canonical string
	// taken is set if the port was last lost to another program.
	taken port.TakenError
	// lookalike is set once another adapter with the same identity has been seen.
	lookalike bool
	// listenChosen and historyChosen are set once the engineer has said whether the port only listens, or keeps history.
	listenChosen, historyChosen bool
	// kept is set for a port that stays tracked even if it has never opened.
	kept bool
}

// Port is one tracked port. It outlives the openings of its device.
type Port struct {
	Journal *journal.Journal

	hub *Hub
	// tracked ends, through forget, when the hub drops the port.
	tracked context.Context
	forget  context.CancelFunc

	secrets  *typing.Secrets
	guard    typing.Guard
	touches  touches
	attached sync.Map

	lifecycle      notify.Lock   // Held while the device is opened or closed.
	control        notify.Lock   // Held while settings or control lines change.
	changed        notify.Signal // Raised when the status changes.
	readsMoved     notify.Signal // Raised when the read state changes.
	received, sent atomic.Int64
	sentAt         atomic.Int64 // The journal position at the last message.
	lastLine       atomic.Pointer[SentLine]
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
	p := &Port{
		hub: h, Journal: journal.New(values.ScrollbackMB << 20), lifecycle: notify.NewLock(), control: notify.NewLock(),
	}
	p.tracked, p.forget = context.WithCancel(h.ctx)
	reach, _ := h.Driver.Reach(name) // Opening says what is wrong with the name.
	p.status = Status{
		Info: port.Info{Name: name}, Reach: reach, State: Closed, Settings: settingsFor(reach, values), View: values.View(),
	}
	if !p.status.Settings.KeepHistory {
		p.status.Unkept = []journal.Span{journal.Everywhere}
	}
	p.secrets = typing.NewSecrets(p.Journal)
	h.workers.Go(p.reconnectWhenLost)
	for _, feature := range h.features {
		h.workers.Go(func() { feature.Attach(p.tracked, p) })
	}
	return p
}

// settingsFor returns the settings that a new port starts with.
func settingsFor(reach port.Reach, defaults config.Values) config.PortSettings {
	if reach.DefaultKey != "" {
		_ = config.Must(reach.DefaultKey).Set(&defaults, reach.DefaultValue) // It is written in the driver's source.
	}
	return defaults.PortSettings
}

// Status returns a snapshot.
func (p *Port) Status() Status {
	p.mu.Lock()
	s := p.status
	p.mu.Unlock()
	if s.State == Closed { // It shows what the next opening may start with.
		p.hub.showSwitches(nil, &s.Settings)
	} else {
		p.hub.showSwitches(p, &s.Settings)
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
	if p.Status().IsRecording() {
		return int64(p.Journal.Position()), 0
	}
	return p.received.Load(), p.sent.Load()
}

// update changes the port under its mutex and tells those who watch it.
func (p *Port) update(change func(*Status)) {
	p.mu.Lock()
	change(&p.status)
	p.mu.Unlock()
	p.Announce()
}

// Note puts the app's own words into the traffic.
func (p *Port) Note(format string, args ...any) {
	p.Journal.Append(journal.Note, journal.Source{}, fmt.Appendf(nil, format, args...))
}

// NoteCoded is Note for words that the window has a wording of its own for. See package coded.
func (p *Port) NoteCoded(code, format string, values ...any) {
	p.NoteMessage(coded.New(code, format, values...))
}

// NoteMessage is NoteCoded for a message that has been made.
func (p *Port) NoteMessage(m *coded.Message) {
	p.Journal.Append(journal.Note, journal.Source{Message: m}, []byte(m.Error()))
}

// SetSelection marks the part of the traffic that serial_history returns as the selection.
func (p *Port) SetSelection(from, to int64) {
	p.update(func(s *Status) { s.Selection = [2]int64{from, to} })
}

// FaultText is the fault's own text, or empty.
func (s Status) FaultText() string {
	if s.Fault == nil {
		return ""
	}
	return s.Fault.Error()
}
