// Package poll is the Modbus master on a port: single requests, live tables, polling, scans and overhearing.
//
// Invariants:
//   - Every transaction on a port, whoever makes it, updates that port's tables.
//   - A write is held to the limits of every map that is known for the device, where its bytes leave.
package poll

import (
	"context"
	"fmt"
	"reflect"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync"
)

// Profiles knows what the features have saved in the engineer's profiles.
type Profiles interface {
	SavedFor(port.Info) []config.Members
	AllSaved() []config.Members
}

// Service runs Modbus on the hub's ports, for the window and the tools alike.
// It implements session.Feature and session.Guard.
type Service struct {
	session.BaseFeature

	Maps *regmap.Library
	// Changed is raised when a table's maps or readings change.
	Changed notify.Signal

	hub      *session.Hub
	engineer *session.Client
	profiles Profiles
	// offline is the bus of no port, for editing maps.
	offline bus
}

// bus is all that is known of Modbus on one port.
type bus struct {
	setUp sync.Once
	// table shows the maps, and grid the range that is being explored.
	table, grid *Table
	counters    counters
	watch       watch
}

// NewService returns a service, which the caller installs in the hub.
func NewService(hub *session.Hub, maps *regmap.Library, profiles Profiles) *Service {
	return &Service{Maps: maps, hub: hub, engineer: hub.Engineer(), profiles: profiles}
}

// Saved is what the service stores with a port.
type Saved struct {
	Maps []regmap.Use `json:"maps,omitempty"`
}

// usesIn returns the maps that some setups name.
func usesIn(setups ...config.Members) (uses []regmap.Use, err error) {
	for _, members := range setups {
		var own Saved
		if fault := members.Decode(&own); fault != nil {
			err = coded.Errorf("profile_list_maps", "a profile's list of maps cannot be read: %w", fault)
		}
		uses = append(uses, own.Maps...)
	}
	return uses, err
}

// Save implements session.Feature.
func (s *Service) Save(p *session.Port) any { return Saved{s.Table(p).Uses()} }

// Restore implements session.Feature. A setup that names no maps leaves the table as it is.
func (s *Service) Restore(p *session.Port, members config.Members) error {
	uses, err := usesIn(members)
	if err != nil || uses == nil {
		return err
	}
	return s.Table(p).ShowSaved(uses)
}

// Attach implements session.Feature.
func (s *Service) Attach(ctx context.Context, p *session.Port) {
	var recalling sync.WaitGroup
	defer recalling.Wait()
	recalling.Go(func() { s.bus(p).recall(ctx) })
	s.Table(p).overhear(ctx)
}

// Table returns a port's live table. The nil port has one too, for editing maps offline.
func (s *Service) Table(p *session.Port) *Table { return s.bus(p).table }

// Grid returns a port's second table, for exploring. It is never saved.
func (s *Service) Grid(p *session.Port) *Table { return s.bus(p).grid }

func (s *Service) bus(p *session.Port) *bus {
	b := &s.offline
	if p != nil {
		b = session.Attached[bus](p)
	}
	b.setUp.Do(func() {
		b.watch.port = p
		b.table, b.grid = newTable(s, &b.watch, pollJob), newTable(s, &b.watch, "register grid")
		_ = b.table.SetMap(s.startingMap(p)) // If it was edited by hand and is wrong, loading it shows why.
	})
	return b
}

// startingMap is empty, since a map that was made for another device would give wrong values, and wrong writes.
func (s *Service) startingMap(p *session.Port) regmap.Map {
	if p == nil || p.Name() != demo.PLCPort {
		return regmap.NewMap()
	}
	demo, _ := s.Maps.Get(regmap.DemoMap) // It is built in.
	return demo
}

// ShareRows gives every table that shows this map its new rows, so that none can save an
// old copy over them. Each keeps its own slave: one map may serve several machines.
func (s *Service) ShareRows(m regmap.Map) {
	s.eachTable(func(shown []regmap.Map) []regmap.Map {
		for i := range shown {
			if m.Name != "" && strings.EqualFold(shown[i].Name, m.Name) {
				m.Slave = shown[i].Slave
				shown[i] = m
			}
		}
		return shown
	})
}

// Adopt saves a map for a client. Replacing one needs the engineer's yes, and may not loosen its limits.
func (s *Service) Adopt(ctx context.Context, c *session.Client, m regmap.Map) error {
	intent := access.Intent{
		Action: "save a register map", Detail: fmt.Sprintf("%s: %d rows for slave %d", m.Name, len(m.Rows), m.Slave),
	}
	s.Maps.Reload() // Another instance may have saved one of that name.
	old, missing := s.Maps.Get(m.Name)
	if missing != nil && c.Role() != access.Engineer && s.isExpected(m.Name) {
		return fmt.Errorf("refused: the engineer's map %q is missing, and only they can replace it; choose another name",
			m.Name)
	}
	if missing == nil {
		if row, loosens := old.Loosened(m); loosens {
			return fmt.Errorf("refused: that would loosen the limits of %q in the map %q, which only the engineer can do", row,
				old.Name)
		}
		intent.Action, m.Name = "replace a register map", old.Name
		intent.AlwaysAsk = !reflect.DeepEqual(old, m) // The same file again loses nothing.
		intent.Detail += fmt.Sprintf(", in place of %d rows for slave %d", len(old.Rows), old.Slave)
	}
	err := c.Permit(ctx, "", intent)
	if err == nil {
		err = s.Maps.Replace(ctx, old, m)
	}
	if err != nil && missing == nil {
		return fmt.Errorf("the map %q exists and was not replaced: %w; choose another name", old.Name, err)
	}
	if err == nil {
		s.ShareRows(m)
	}
	return err
}

// isExpected reports whether a profile or a table names a map.
func (s *Service) isExpected(name string) bool {
	isIt := func(use regmap.Use) bool { return strings.EqualFold(use.Map, name) }
	for _, p := range s.hub.Roster().Ports {
		if slices.ContainsFunc(s.Table(p).missingUses(), isIt) {
			return true
		}
	}
	uses, _ := usesIn(s.profiles.AllSaved()...) // The guard stays shut on a list that cannot be read.
	return slices.ContainsFunc(uses, isIt)
}

// Withdraw takes a map out of every table.
func (s *Service) Withdraw(name string) {
	s.eachTable(func(shown []regmap.Map) []regmap.Map {
		return slices.DeleteFunc(shown, func(m regmap.Map) bool { return strings.EqualFold(m.Name, name) })
	})
}

func (s *Service) eachTable(change func(shown []regmap.Map) []regmap.Map) {
	for _, p := range slices.Concat(s.hub.Roster().Ports, []*session.Port{nil}) {
		_ = s.Table(p).edit(change) // Whoever changed the map has checked it.
	}
}

// load returns the saved maps for their slaves, and an error for the first that is missing.
func (s *Service) load(uses []regmap.Use) (maps []regmap.Map, err error) {
	for _, use := range uses {
		m, missing := s.Maps.Get(use.Map)
		if missing == nil {
			m.Slave = use.Slave
			maps = append(maps, m)
		} else if err == nil {
			err = missing
		}
	}
	return maps, err
}
