package regmap

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"serialdeck/core/config"
	"slices"
	"strings"
)

// DemoMap is the name of the map of the simulated PLC. Saving one under that name replaces it.
const DemoMap = "demo"

// mapsVersion 2 adds fields to version 1, which opens unchanged. A release that would ignore a row's bits or limits refuses it.
const mapsVersion = 2

type shelf struct {
	Maps []Map `json:"maps"`
}

// Library holds the saved maps. Reading never waits for the disk.
type Library struct {
	shelf config.Kept[shelf]
	fault error
}

// OpenLibrary loads dir/maps.json. The library is usable even with an error.
func OpenLibrary(dir string) (*Library, error) {
	l := new(Library)
	l.fault = l.shelf.Open(config.File[shelf]{Path: filepath.Join(dir, "maps.json"), Version: mapsVersion})
	return l, l.fault
}

// Fault says why the file could not be read at the start, if it could not.
func (l *Library) Fault() error { return l.fault }

// Reload takes in what other instances have saved.
func (l *Library) Reload() { l.shelf.Reload() }

// Replace saves m, unless the file no longer has old under that name. old is zero for a name that was free.
func (l *Library) Replace(ctx context.Context, old, m Map) error {
	isChanged := false
	err := l.update(ctx, func(s *shelf) {
		i := s.index(m.Name)
		if isChanged = i >= 0 && !reflect.DeepEqual(s.Maps[i], old); !isChanged {
			s.put(m)
		}
	})
	if isChanged {
		return errors.New("the map was changed meanwhile")
	}
	return err
}

func (s *shelf) index(name string) int {
	return slices.IndexFunc(s.Maps, func(m Map) bool { return strings.EqualFold(m.Name, strings.TrimSpace(name)) })
}

// Names lists the maps in order.
func (l *Library) Names() []string {
	names := []string{DemoMap}
	for _, m := range l.shelf.Load().Maps {
		names = append(names, m.Name)
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(names, strings.EqualFold)
}

// Get finds a map by name, in any letter case.
func (l *Library) Get(name string) (Map, error) {
	s := l.shelf.Load()
	if i := s.index(name); i >= 0 {
		return s.Maps[i], nil
	}
	if strings.EqualFold(name, DemoMap) {
		return presets.Demo, nil
	}
	return Map{}, fmt.Errorf("there is no map %.40q; saved are %s", name, strings.Join(l.Names(), ", "))
}

// FreeName returns wanted, with a number if a map has that name already.
func (l *Library) FreeName(wanted string) string {
	name := wanted
	for n := 2; ; n++ {
		if _, err := l.Get(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s %d", wanted, n)
	}
}

func (l *Library) update(ctx context.Context, change func(*shelf)) error {
	if err := l.shelf.Update(ctx, change); err != nil {
		return fmt.Errorf("the map was not saved: %w", err)
	}
	return nil
}

// Save stores m under its name.
func (l *Library) Save(ctx context.Context, m Map) error {
	return l.update(ctx, func(s *shelf) { s.put(m) })
}

func (s *shelf) put(m Map) {
	if i := s.index(m.Name); i >= 0 {
		s.Maps[i] = m
	} else {
		s.Maps = append(s.Maps, m)
	}
}

// Delete removes a saved map.
func (l *Library) Delete(ctx context.Context, name string) error {
	return l.update(ctx, func(s *shelf) {
		if i := s.index(name); i >= 0 {
			s.Maps = slices.Delete(s.Maps, i, i+1)
		}
	})
}

// Use is a saved map as a port shows it: for a slave that need not be the map's own.
type Use struct {
	Map   string `json:"map"`
	Slave int    `json:"slave"`
}
