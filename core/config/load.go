package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
)

// document is what config.json holds.
type document struct {
	// Settings keeps names that this release does not know.
	Settings map[string]json.RawMessage `json:"settings"`
	Saved
}

// strayRestriction finds a restricted mode under a misspelt name, or in the wrong place.
var strayRestriction = regexp.MustCompile(`(?i)"[^"]*(ai|mod)[^"]*"\s*:\s*"\s*(read.?only|ask)\s*"`)

// Open loads dir/config.json. The store is usable even with an error, which
// then tells the user what was wrong and where the old file is kept.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{file: File[document]{Path: filepath.Join(dir, "config.json"), Version: 1}}
	values := Defaults()
	var doc document
	stored, err := File[Members]{Path: s.file.Path, Version: s.file.Version}.Load()
	if err == nil {
		var faults []error
		doc, faults = stored.read()
		faults = append(faults, adoptSettings(&values, doc.Settings)...)
		if fault := s.checkMode(&doc, stored); fault != nil {
			faults, s.accessLowered = append(faults, fault), true
		}
		if len(faults) > 0 {
			err = fmt.Errorf("%s %w (%w)", s.file.Path, ErrDamaged, errors.Join(faults...))
		}
	} else {
		s.accessLowered = true
	}
	if s.accessLowered {
		doc.AIMode = string(access.ReadOnly)
	}
	s.values.Store(&values)
	s.saved.Store(&doc.Saved)
	if errors.Is(err, ErrDamaged) {
		err = s.file.Repair(ctx, err, doc)
	}
	return s, err
}

// AccessLowered reports that the stored AI mode could not be read, and is taken to be read-only.
func (s *Store) AccessLowered() bool { return s.accessLowered }

// read returns the members that can be read, and what is wrong with the others.
func (m Members) read() (doc document, faults []error) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		alone, err := json.Marshal(Members{name: m[name]})
		if err == nil {
			err = json.Unmarshal(alone, &doc) // This keeps what is good of a member.
		}
		if err != nil {
			faults = append(faults, coded.Errorf("part_cannot_read", "part of %s cannot be read: %w", name, err))
		}
	}
	return doc, faults
}

// adoptSettings takes every good setting, and removes the bad ones from settings.
func adoptSettings(values *Values, settings map[string]json.RawMessage) (faults []error) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		key, known := Lookup(name)
		if !known || key.Name == AutoSendKey {
			continue
		}
		raw := settings[name]
		delete(settings, name)
		err := fmt.Errorf("%s must be %s", name, key.Valid())
		if text, ok := codec.Scalar(raw); ok {
			err = key.Set(values, text)
		}
		if err == nil {
			settings[key.Name] = raw
		} else {
			faults = append(faults, err)
		}
	}
	return faults
}

// checkMode spells the stored AI mode as the app does, or says why it cannot be trusted.
func (s *Store) checkMode(doc *document, stored Members) error {
	doc.AIMode = strings.ToLower(strings.TrimSpace(doc.AIMode))
	if slices.Contains([]access.Mode{access.Full, access.Ask, access.ReadOnly}, access.Mode(doc.AIMode)) {
		return nil
	}
	if raw, given := stored["ai_mode"]; doc.AIMode != "" || given && string(raw) != `""` {
		return errors.New("ai_mode must be full, ask or read-only")
	}
	text, _ := os.ReadFile(s.file.Path) // A missing file restricts nothing.
	if stray := strayRestriction.Find(text); stray != nil {
		return fmt.Errorf("%s is misspelt or misplaced; the mode is ai_mode, directly under data", stray)
	}
	return nil
}
