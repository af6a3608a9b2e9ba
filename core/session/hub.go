// Package session is the hub through which the window and every AI client share
// serial ports.
//
// Invariants:
//   - The hub's goroutine owns the list of ports and the active one. It serves a
//     command channel and never touches a device.
//   - Each open port has one reader, which always reads, into the journal.
//   - A Target pins a request to one opening of one port, so no request reaches
//     a reopened or different device, and no write is ever retried.
//   - Every operation that reaches a device passes the gate, and then the opening's arbiter.
//   - No byte reaches a driver that a Guard has not cleared.
//   - Methods that take no context never block on a device or the disk.
//
// Locks that may be held while waiting are taken in this order:
//
//	Port.lifecycle → the arbiter's turn → its line → Port.control → its driver
//
// Mutexes come after all of those, and are never held while waiting for a device. Among them:
//
//	an Automation's own → config.Store or access.Gate
//	arbiter.Arbiter → typing.Secrets or a Wire's inbox → journal.Journal
//	Port.mu → journal.Journal
//	Hub.mu → ownPort.mu → Port.mu
package session

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/access/hosts"
	"serialdeck/core/access/roots"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// MaxPorts bounds the tracked ports.
	MaxPorts = 32
	// maxClosed bounds the closed ports that are kept for their scrollback.
	maxClosed = 8
)

// Faults that callers tell apart with errors.Is.
var (
	ErrNotConnected = coded.Errorf("not_connected", "Not connected") // Scripts match these words.
	ErrShutdown     = errors.New("SerialDeck is shutting down")
)

// ArgumentError marks a request that is wrong in itself, whatever the device does.
type ArgumentError struct{ error }

func (e ArgumentError) Unwrap() error { return e.error }

// BadArgument wraps err, which may be nil, as an ArgumentError.
func BadArgument(err error) error {
	if err == nil {
		return nil
	}
	return ArgumentError{err}
}

// Options configure a hub.
type Options struct {
	Config *config.Store
	Driver port.Driver
	// Attended says that there is a window: it answers questions, and keeps a closed port's scrollback until Forget.
	Attended bool
	// Mode is the access that AI clients start with. The default is Full.
	Mode access.Mode
	// Hosts and Roots decide which network ports and which files assistants may reach.
	Hosts *hosts.Policy
	Roots *roots.Roots
	Saved SavedDevices
	// PortOfProfile, if set, returns the port that a profile's name stands for, or nil.
	PortOfProfile func(name string) *Port
}

// Roster is the hub's ports at one moment.
type Roster struct {
	Ports []*Port
	// Active is the port of an assistant that has not chosen one. It may be nil.
	Active *Port
	// pointings counts the times that the engineer has chosen it.
	pointings int64
}

// Hub tracks the ports and the clients.
type Hub struct {
	Options
	// Changed is raised whenever a status, a setting or the list of clients changes.
	Changed notify.Signal
	// Gate has the AI mode, the questions to the engineer and the jobs. Change the mode through SetAccess.
	Gate *access.Gate

	ctx      context.Context
	stop     context.CancelCauseFunc
	workers  sync.WaitGroup
	commands chan func(*Roster)
	roster   atomic.Pointer[Roster]

	engineer *access.Principal

	// These do not change after Install.
	features    []Feature
	guards      []Guard
	automations []Automation
	keeper      Keeper

	aiSent, aiReceived atomic.Int64

	mu          sync.Mutex
	clients     []*Client
	subscribers map[*Subscription]struct{}
	// offered holds the names of the ptys that stand for other ports.
	offered sync.Map
}

// New starts a hub. Close ends it.
func New(o Options) *Hub {
	h := &Hub{Options: o, commands: make(chan func(*Roster)), subscribers: map[*Subscription]struct{}{}}
	h.ctx, h.stop = context.WithCancelCause(context.Background())
	h.Gate = access.NewGate(h.ctx, access.GateOptions{
		Mode: cmp.Or(o.Mode, access.Full), Attended: func() bool { return h.Attended }, Changed: &h.Changed,
	})
	h.engineer = access.NewPrincipal(access.Engineer, access.EngineerName)
	h.roster.Store(&Roster{})
	h.workers.Go(h.serve)
	h.workers.Go(h.watchAdapters)
	return h
}

// Close closes every port and waits for the hub's goroutines. Features first finish their work, unless ctx ends.
func (h *Hub) Close(ctx context.Context) {
	for _, feature := range slices.Backward(h.features) {
		feature.Close(ctx)
	}
	h.stop(ErrShutdown)
	h.Gate.Wait()
	h.workers.Wait()
}

// Context ends when the hub closes.
func (h *Hub) Context() context.Context { return h.ctx }

func (h *Hub) serve() {
	for {
		select {
		case command := <-h.commands:
			command(h.roster.Load())
		case <-h.ctx.Done():
			return
		}
	}
}

// submit runs command on the hub's goroutine, on a copy of the roster that is then published.
func (h *Hub) submit(ctx context.Context, command func(*Roster) error) error {
	done := make(chan error, 1)
	run := func(current *Roster) {
		next := *current
		next.Ports = slices.Clone(current.Ports)
		err := command(&next)
		if next.Active != current.Active || next.pointings != current.pointings || !slices.Equal(next.Ports, current.Ports) {
			h.roster.Store(&next)
			h.Changed.Raise()
		}
		done <- err
	}
	select {
	case h.commands <- run:
		return <-done
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-h.ctx.Done():
		return ErrShutdown
	}
}

// Roster returns the current ports. The slice must not be changed.
func (h *Hub) Roster() Roster { return *h.roster.Load() }

// find returns the port that name or its canonical form stands for.
func (r Roster) find(name, canonical string) *Port {
	var best *Port
	for _, p := range r.Ports {
		s := p.Status()
		if (s.State.Live() || s.Task != "" || s.Settings.ListenOnly || s.kept && s.Reach.Host == "" && s.Identity() == "") &&
			s.canonical == canonical {
			return p
		}
		sameName := s.Name == name || s.Reach.Host != "" && s.canonical == canonical
		if sameName && (best == nil || s.State != Closed) {
			best = p
		}
	}
	return best
}

// Named returns the port that a name stands for, which may be a closed one, or nil.
func (r Roster) Named(name string) *Port { return r.find(name, port.Canonical(name)) }

// Traffic returns the bytes that AI clients have sent and read.
func (h *Hub) Traffic() (sent, received int64) { return h.aiSent.Load(), h.aiReceived.Load() }
