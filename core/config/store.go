package config

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"serialdeck/core/base/coded"
	"sync"
	"sync/atomic"
)

// ErrNotSaved marks a change that is in effect but did not reach the disk.
var ErrNotSaved = coded.Errorf("change_effect_but", "the change is in effect but was not saved")

// Store holds the shared settings and the profile that a newly opened port
// starts from. Reading never waits for the disk.
type Store struct {
	file   File[document]
	values atomic.Pointer[Values]
	saved  atomic.Pointer[Saved]

	// accessLowered says that Open could not tell how much access was stored.
	accessLowered bool

	mu sync.Mutex
	// overridden names the keys whose value is for this run only.
	overridden map[string]bool
	unsaved    []func(*document) // Changes that a failed save still owes to the disk.
}

// Dir is the folder that holds everything the app stores.
func (s *Store) Dir() string { return filepath.Dir(s.file.Path) }

// Values returns the current settings.
func (s *Store) Values() Values { return *s.values.Load() }

// Saved returns the rest of the file. Its maps and slices must not be changed.
func (s *Store) Saved() Saved { return *s.saved.Load() }

// Set validates, applies and saves one key. An equal value does nothing.
func (s *Store) Set(ctx context.Context, key Key, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := s.Values()
	if err := key.Set(&values, text); err != nil || values == s.Values() && !s.overridden[key.Name] {
		return err
	}
	delete(s.overridden, key.Name)
	s.values.Store(&values)
	if key.Name == AutoSendKey {
		return nil
	}
	raw, err := json.Marshal(key.Get(values))
	if err != nil {
		return err
	}
	return s.save(ctx, func(d *document) {
		maps.DeleteFunc(d.Settings, func(name string, _ json.RawMessage) bool {
			other, _ := Lookup(name)
			return other.Name == key.Name
		})
		d.Settings = With(d.Settings, key.Name, raw)
	})
}

// Override gives a key a value for this run, and leaves the saved one as it is.
func (s *Store) Override(key Key, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := s.Values()
	if err := key.Set(&values, text); err != nil {
		return err
	}
	s.values.Store(&values)
	s.overridden = With(s.overridden, key.Name, true)
	return nil
}

// Update changes and saves the rest of the file. change runs on the copy in
// memory and on the one on disk, and must replace maps and slices, not edit them.
func (s *Store) Update(ctx context.Context, change func(*Saved)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved := s.Saved()
	change(&saved)
	s.saved.Store(&saved)
	return s.save(ctx, func(d *document) { change(&d.Saved) })
}

func (s *Store) save(ctx context.Context, change func(*document)) error {
	const maxOwed = 1000
	s.unsaved = append(s.unsaved[max(len(s.unsaved)-maxOwed, 0):], change)
	err := s.file.Update(context.WithoutCancel(ctx), func(d *document) {
		for _, owed := range s.unsaved {
			owed(d)
		}
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotSaved, err)
	}
	s.unsaved = nil
	return nil
}

// With returns a copy of m that has one entry set.
func With[V any](m map[string]V, key string, value V) map[string]V {
	next := make(map[string]V, len(m)+1)
	maps.Copy(next, m)
	next[key] = value
	return next
}
