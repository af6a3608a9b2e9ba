package poll

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync"
)

// Profiles knows the maps that the engineer has saved with a device.
type Profiles interface {
	MapsOf(port.Info) []regmap.Use
	// NamesMap reports whether any profile uses a map.
	NamesMap(name string) bool
}

// Service runs Modbus on the hub's ports, for the window and the tools alike.
type Service struct {
	*regmap.Library
	// Changed is raised when a table's maps or readings change.
	Changed notify.Signal
	// Profiles may be nil. Set it before the service is used.
	Profiles Profiles

	hub      *session.Hub
	engineer *session.Client
	jobs     sync.WaitGroup

	mu    sync.Mutex
	buses map[*session.Port]*bus
}

// bus is all that is known of Modbus on one port.
type bus struct {
	// table shows the maps, and grid the range that is being explored.
	table, grid *Table
	counters    counters
}

// NewService returns a service. Close ends it.
func NewService(hub *session.Hub, library *regmap.Library) *Service {
	s := &Service{Library: library, hub: hub, engineer: hub.Engineer(), buses: map[*session.Port]*bus{}}
	hub.SetGuard(s)
	return s
}

// Close stops all polling and logging.
func (s *Service) Close() {
	s.mu.Lock()
	for _, b := range s.buses {
		b.close()
	}
	s.mu.Unlock()
	s.jobs.Wait()
}

func (b *bus) close() {
	for _, t := range []*Table{b.table, b.grid} {
		t.StopPolling()
		t.stopLogging()
	}
}

// Table returns a port's live table. The nil port has one too, for editing maps offline.
func (s *Service) Table(p *session.Port) *Table { return s.bus(p).table }

// Grid returns a port's second table, for exploring. It is never saved.
func (s *Service) Grid(p *session.Port) *Table { return s.bus(p).grid }

func (s *Service) bus(p *session.Port) *bus {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buses[p]; b != nil {
		return b
	}
	b := &bus{table: newTable(s, p, "PLC poll"), grid: newTable(s, p, "register grid")}
	_ = b.table.SetMap(s.startingMap(p)) // If it was edited by hand and is wrong, loading it shows why.
	s.buses[p] = b
	if p != nil {
		p.WhenForgotten(func() { s.drop(p) })
	}
	return b
}

func (s *Service) drop(p *session.Port) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buses[p].close()
	delete(s.buses, p)
}

// startingMap is empty, since a map that was made for another device would give wrong values, and wrong writes.
func (s *Service) startingMap(p *session.Port) regmap.Map {
	if p == nil || p.Name() != demo.PLCPort {
		return regmap.NewMap()
	}
	demo, _ := s.Get(regmap.DemoMap) // It is built in.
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
	intent := access.Intent{Action: "save a register map", Detail: fmt.Sprintf("%s: %d rows for slave %d", m.Name, len(m.Rows), m.Slave)}
	s.Reload() // Another instance may have saved one of that name.
	old, missing := s.Get(m.Name)
	if missing != nil && c.Role() != access.Engineer && s.isExpected(m.Name) {
		return fmt.Errorf("refused: the engineer's map %q is missing, and only they can replace it; choose another name", m.Name)
	}
	if missing == nil {
		if row, loosens := old.Loosened(m); loosens {
			return fmt.Errorf("refused: that would loosen the limits of %q in the map %q, which only the engineer can do", row, old.Name)
		}
		intent.Action, intent.AlwaysAsk, m.Name = "replace a register map", true, old.Name
		intent.Detail += fmt.Sprintf(", in place of %d rows for slave %d", len(old.Rows), old.Slave)
	}
	err := c.Permit(ctx, "", intent)
	if err == nil {
		err = s.Replace(ctx, old, m)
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
	for _, p := range s.hub.Roster().Ports {
		if slices.ContainsFunc(s.Table(p).missingUses(), func(use regmap.Use) bool { return strings.EqualFold(use.Map, name) }) {
			return true
		}
	}
	return s.Profiles != nil && s.Profiles.NamesMap(name)
}

// Withdraw takes a map out of every table.
func (s *Service) Withdraw(name string) {
	s.eachTable(func(shown []regmap.Map) []regmap.Map {
		return slices.DeleteFunc(shown, func(m regmap.Map) bool { return strings.EqualFold(m.Name, name) })
	})
}

func (s *Service) eachTable(change func(shown []regmap.Map) []regmap.Map) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.buses {
		_ = b.table.edit(change) // Whoever changed the map has checked it.
	}
}

// load returns the saved maps for their slaves, and an error for the first that is missing.
func (s *Service) load(uses []regmap.Use) (maps []regmap.Map, err error) {
	for _, use := range uses {
		m, missing := s.Get(use.Map)
		if missing == nil {
			m.Slave = use.Slave
			maps = append(maps, m)
		} else if err == nil {
			err = missing
		}
	}
	return maps, err
}
