package auto

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/config"
	"sync"
	"sync/atomic"
)

// Defaults knows who owns the automations in the stored settings, which a port may start with.
type Defaults struct {
	store *config.Store
	// armed holds the mandate of each automation that is on in the store.
	armed [kinds]atomic.Pointer[access.Mandate]
	// saving is held while the store and armed are changed together.
	saving sync.Mutex
}

// LoadDefaults restores the stored auto-reply for its owner, or switches it off if they have lost access.
// The result is usable even with an error.
func LoadDefaults(ctx context.Context, store *config.Store, gate *access.Gate) (*Defaults, error) {
	d := &Defaults{store: store}
	if !store.Values().AutoReply {
		return d, nil
	}
	owner := store.Saved().AutoReplyOwner()
	mandate, allowed := gate.Restore(access.NewPrincipal(owner.Role, owner.Name))
	d.armed[Reply].Store(mandate)
	if allowed {
		return d, nil
	}
	return d, d.disarm(ctx, Reply, mandate)
}

func (d *Defaults) mandate(kind Kind) *access.Mandate { return d.armed[kind].Load() }

// Owner returns whose the stored automation is, or nil if it is off.
func (d *Defaults) Owner(kind Kind) *access.Principal {
	if m := d.mandate(kind); m != nil && m.Err() == nil {
		return m.Owner()
	}
	return nil
}

// Store saves any key for ports opened later, and notes who then owns the automation that it sets up.
func (d *Defaults) Store(ctx context.Context, m *access.Mandate, key config.Key, text string) error {
	d.saving.Lock()
	defer d.saving.Unlock()
	was := d.store.Values()
	values := was
	if err := key.Set(&values, text); err != nil {
		return err
	}
	kind, ok := kindOf(key)
	if !ok {
		return d.store.Set(ctx, key, text)
	}
	armed := d.mandate(kind)
	switch {
	case kind.switchKey().Get(values) == false:
		d.armed[kind].Store(nil)
	case armed == nil || armed.Err() != nil, values != was && takesOver(m.Owner(), armed.Owner()):
		d.arm(ctx, kind, m)
	}
	return d.store.Set(ctx, key, text)
}

// arm saves the owner before the key is saved, so that a crash in between gives nobody more than they had.
func (d *Defaults) arm(ctx context.Context, kind Kind, m *access.Mandate) {
	d.armed[kind].Store(m)
	if kind == Reply {
		owner := config.Owner{Role: m.Owner().Role(), Name: m.Owner().Name()}
		_ = d.store.Update(ctx, func(s *config.Saved) { s.SetAutoReplyOwner(owner) }) // If it fails, it is saved with the key.
	}
}

// disarm switches a stored automation off, if it is still the one that m set up.
func (d *Defaults) disarm(ctx context.Context, kind Kind, m *access.Mandate) error {
	d.saving.Lock()
	defer d.saving.Unlock()
	if !d.armed[kind].CompareAndSwap(m, nil) {
		return nil
	}
	return d.store.Set(ctx, kind.switchKey(), "false")
}

// DropRevoked switches off in the store what can no longer start, so that it stays off after a restart.
func (d *Defaults) DropRevoked(ctx context.Context) (err error) {
	for kind := range kinds {
		if m := d.mandate(kind); m != nil && m.Err() != nil {
			err = errors.Join(err, d.disarm(ctx, kind, m))
		}
	}
	return err
}
