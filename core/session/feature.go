package session

import (
	"context"
	"reflect"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
)

// Feature is something that the app does with ports, such as polling or finding crashes.
// It works the same with no window.
// It keeps what it knows of a port in Attached. Embed BaseFeature, and write only the methods that are needed.
type Feature interface {
	// Attach runs on a goroutine of its own for each port.
	// It must return when ctx ends, which is when the port is forgotten.
	Attach(ctx context.Context, p *Port)
	// Save returns nil, or a struct whose JSON members are stored with the port: in the workspace and in a profile.
	Save(p *Port) any
	// Restore gets the members that all features have stored, and takes its own. It must not transmit.
	Restore(p *Port, saved config.Members) error
	// Close finishes what must not be cut short. The ports are still open.
	Close(ctx context.Context)
}

// BaseFeature is a Feature that does nothing.
type BaseFeature struct{}

// Attach implements Feature.
func (BaseFeature) Attach(context.Context, *Port) {}

// Save implements Feature.
func (BaseFeature) Save(*Port) any { return nil }

// Restore implements Feature.
func (BaseFeature) Restore(*Port, config.Members) error { return nil }

// Close implements Feature.
func (BaseFeature) Close(context.Context) {}

// Automation is a Feature whose jobs are switched by keys, as auto-send is. Where p is nil, the settings for
// later ports are meant. m is the mandate of whoever makes a change.
type Automation interface {
	// Switches says whether its jobs are running.
	Switches(p *Port) (autoSend, autoReply bool)
	// Opened is told of a port that was closed before. isMain says that it is alone, or takes another's place.
	Opened(ctx context.Context, p *Port, isMain bool)
	// Stop ends its jobs on a port that closes, turns to listen only, or may be another device now.
	Stop(p *Port)
	// BeforeChange and AfterChange surround the change of any key of an open port.
	BeforeChange(m *access.Mandate, p *Port, key config.Key) error
	AfterChange(m *access.Mandate, p *Port, key config.Key, now config.Values) error
	// Store saves a key for later ports, if the key is one of its own.
	Store(ctx context.Context, m *access.Mandate, key config.Key, text string) (isOwn bool, err error)
	// AccessChanged follows a change of the AI mode, or Pause.
	AccessChanged(ctx context.Context) error
}

// Keeper is a Feature that keeps what devices have said.
type Keeper interface {
	// Resume comes before a device is opened, and reads the disk. If the device does open, join is called before its
	// first byte is read, and makes the device's history the journal's past.
	Resume(ctx context.Context, p *Port, device port.Info, listed []port.Info) (join func())
}

// Install adds features, before any port is tracked. One that is also a Guard, an Automation or a Keeper becomes that
// too.
func (h *Hub) Install(features ...Feature) {
	h.features = append(h.features, features...)
	for _, feature := range features {
		if guard, ok := feature.(Guard); ok {
			h.guards = append(h.guards, guard)
		}
		if keeper, ok := feature.(Keeper); ok {
			h.keeper = keeper
		}
		if automation, ok := feature.(Automation); ok {
			h.automations = append(h.automations, automation)
		}
	}
}

func (h *Hub) showSwitches(p *Port, settings *config.PortSettings) {
	for _, automation := range h.automations {
		settings.AutoSend, settings.AutoReply = automation.Switches(p)
	}
}

func (p *Port) stopAutomation() {
	for _, automation := range p.hub.automations {
		automation.Stop(p)
	}
}

// Attached returns the port's one value of type T, which starts as zero and is dropped with the port.
// It is the only place for what a feature knows of a port. T needs a mutex of its own.
func Attached[T any](p *Port) *T {
	kind := reflect.TypeFor[T]()
	value, known := p.attached.Load(kind)
	if !known {
		value, _ = p.attached.LoadOrStore(kind, new(T))
	}
	return value.(*T)
}

// Changed returns a channel that is closed at the next change of the port's status, or of what is attached to it.
func (p *Port) Changed() <-chan struct{} { return p.changed.Next() }

// Announce tells those who watch the port, the window among them, that something has changed.
func (p *Port) Announce() {
	p.changed.Raise()
	p.hub.Changed.Raise()
}

// EachOpening runs work for each opening of the port, until ctx ends.
// The context that work gets also ends with that opening.
func (p *Port) EachOpening(ctx context.Context, work func(context.Context, Target)) {
	for ctx.Err() == nil {
		changed, t := p.Changed(), p.Target()
		if t.Check() != nil {
			_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
			continue
		}
		during, cancel := notify.Either(ctx, t.opening.ctx)
		work(during, t)
		<-during.Done()
		cancel()
	}
}

// Features lists those that are installed. The slice must not be changed.
func (h *Hub) Features() []Feature { return h.features }
