package auto

import (
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/config"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
)

// defaults knows who owns the automations in the stored settings, which a port may start with.
type defaults struct {
	store *config.Store
	// armed holds the mandate of each automation that is on in the store.
	armed [kinds]atomic.Pointer[access.Mandate]
	// saving is held while the store and armed are changed together.
	saving sync.Mutex
}

func loadDefaults(hub *session.Hub) *defaults {
	d := &defaults{store: hub.Config}
	if !d.store.Values().AutoReply {
		return d
	}
	owner := d.store.Saved().AutoReplyOwner()
	mandate, allowed := hub.Gate.Restore(access.NewPrincipal(owner.Role, owner.Name))
	d.armed[reply].Store(mandate)
	if !allowed {
		_ = d.disarm(hub.Context(), reply, mandate) // It is off even if that cannot be saved.
	}
	return d
}
func (d *defaults) mandate(k kind) *access.Mandate { return d.armed[k].Load() }

func (d *defaults) isOn(k kind) bool {
	m := d.mandate(k)
	return m != nil && m.Err() == nil
}

// Store implements session.Automation. It notes who then owns the automation that the key sets up.
func (f *Feature) Store(ctx context.Context, m *access.Mandate, key config.Key, text string) (isOwn bool, err error) {
	k, isOurs := kindOf(key)
	if !isOurs {
		return false, nil
	}
	d := f.defaults
	d.saving.Lock()
	defer d.saving.Unlock()
	was := d.store.Values()
	values := was
	if err := key.Set(&values, text); err != nil {
		return true, err
	}
	armed := d.mandate(k)
	switch {
	case k.switchKey().Get(values) == false:
		d.armed[k].Store(nil)
	case armed == nil || armed.Err() != nil, values != was && takesOver(m.Owner(), armed.Owner()):
		d.arm(ctx, k, m)
	}
	return true, d.store.Set(ctx, key, text)
}

// arm saves the owner before the key is saved, so that a crash in between gives nobody more than they had.
func (d *defaults) arm(ctx context.Context, k kind, m *access.Mandate) {
	d.armed[k].Store(m)
	if k == reply {
		owner := config.Owner{Role: m.Owner().Role(), Name: m.Owner().Name()}
		// If it fails, it is saved with the key.
		_ = d.store.Update(ctx, func(s *config.Saved) { s.SetAutoReplyOwner(owner) })
	}
}

// disarm switches a stored automation off, if it is still the one that m set up.
func (d *defaults) disarm(ctx context.Context, k kind, m *access.Mandate) error {
	d.saving.Lock()
	defer d.saving.Unlock()
	if !d.armed[k].CompareAndSwap(m, nil) {
		return nil
	}
	return d.store.Set(ctx, k.switchKey(), "false")
}

// AccessChanged implements session.Automation. What can no longer start is switched off in the store, and so stays off.
func (f *Feature) AccessChanged(ctx context.Context) (err error) {
	for k := range kinds {
		if m := f.defaults.mandate(k); m != nil && m.Err() != nil {
			err = errors.Join(err, f.defaults.disarm(ctx, k, m))
		}
	}
	return err
}
