package regmap

import (
	"context"
	"path/filepath"
	"reflect"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
)

// DemoMap is the name of the map of the simulated PLC. Saving one under that name replaces it.
const DemoMap = "demo"

// mapsVersion 3 adds fields to the versions 1 and 2, which open unchanged.
// A release that would ignore a row's scale or limits refuses it.
const mapsVersion = 3

type document struct {
	Maps []Map `json:"maps"`
}

// Library is maps.json.
type Library struct {
	config.Shelf[Map]
	fault error
}

// Use is a saved map as a port shows it: for a slave that need not be the map's own.
type Use struct {
	Map   string `json:"map"`
	Slave int    `json:"slave"`
}

// Use names the map with its slave.
func (m Map) Use() Use { return Use{m.Name, m.Slave} }

// OpenLibrary loads dir/maps.json. The library is usable even with an error.
func OpenLibrary(dir string) (*Library, error) {
	l := new(Library)
	l.Kind, l.BuiltIn = "map", []Map{presets.Demo}
	l.NameOf = func(m Map) string { return m.Name }
	file := config.File[document]{Path: filepath.Join(dir, "maps.json"), Version: mapsVersion}
	l.fault = config.OpenListFile(&l.Shelf, file, func(d *document) *[]Map { return &d.Maps })
	return l, l.fault
}

// Fault says why the file could not be read at the start, if it could not.
func (l *Library) Fault() error { return l.fault }

// Replace saves m, unless the file no longer has old under that name. old is zero for a name that was free.
func (l *Library) Replace(ctx context.Context, old, m Map) error {
	return l.Change(ctx, m.Name, func(stored *Map) (*Map, error) {
		if stored != nil && !reflect.DeepEqual(*stored, old) {
			return nil, coded.Errorf("changed_meanwhile", "it was changed meanwhile")
		}
		return &m, nil
	})
}
