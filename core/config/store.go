package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"serialdeck/core/codec"
	"sync"
	"sync/atomic"
)

type document struct {
	// Settings keeps names that this release does not know.
	Settings map[string]json.RawMessage `json:"settings"`
	Saved
}

// ErrNotSaved marks a change that is in effect but did not reach the disk.
var ErrNotSaved = errors.New("the change is in effect but was not saved")

// Store holds the shared settings and the profile that a newly opened port
// starts from. Reading never waits for the disk.
type Store struct {
	file   File[document]
	values atomic.Pointer[Values]
	saved  atomic.Pointer[Saved]

	mu      sync.Mutex
	unsaved []func(*document) // Changes that a failed save still owes to the disk.
}

// Open loads dir/config.json. The store is usable even with an error, which
// then tells the user what was wrong and where the old file is kept.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{file: File[document]{Path: filepath.Join(dir, "config.json"), Version: 1}}
	values := Defaults()
	doc, err := s.file.Load()
	if err == nil {
		err = s.adopt(&values, doc)
	}
	s.values.Store(&values)
	s.saved.Store(&doc.Saved)
	if errors.Is(err, ErrDamaged) {
		err = s.file.SetAside(err)
		if len(doc.Settings) > 0 {
			err = errors.Join(err, s.file.Update(ctx, func(d *document) { *d = doc }))
		}
	}
	return s, err
}

// adopt takes every good setting and removes the bad ones from doc.
func (s *Store) adopt(values *Values, doc document) error {
	var faults []error
	for name, raw := range doc.Settings {
		key, known := Lookup(name)
		if !known || key.Name == AutoSendKey {
			continue
		}
		text, ok := codec.Scalar(raw)
		err := fmt.Errorf("%s must be %s", name, key.Valid())
		if ok {
			err = key.Set(values, text)
		}
		if err != nil {
			faults = append(faults, err)
		}
		if delete(doc.Settings, name); err == nil {
			doc.Settings[key.Name] = raw
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%s %w (%w)", s.file.Path, ErrDamaged, errors.Join(faults...))
	}
	return nil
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
	if err := key.Set(&values, text); err != nil || values == s.Values() {
		return err
	}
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
