package poll

import (
	"cmp"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// MaxShown bounds the maps in one table.
	MaxShown    = 64
	trendLength = 120
	// freshFor is how long a value counts as current, or three polls if that is longer.
	freshFor = 3 * time.Second
)

// Live is a point with what is known of it.
type Live struct {
	regmap.Point
	Reading
	// Trend holds the latest values, oldest first. NaN marks where readings failed.
	Trend []float64
	// Current is false for a value that is old, or whose port has closed since.
	Current bool
	// SlaveID is the row's own slave, or else the one that its map is shown for.
	SlaveID int
	// Map is the place of its map among the table's, and Index its own place in that map.
	Map, Index int
	// ChangedAt is when the value last differed from the one before.
	ChangedAt time.Time

	pairing regmap.Pairing
}

// meaning is all that decides a row's value.
type meaning struct {
	slave int
	regmap.Coding
}

func (l *Live) meaning() meaning { return meaning{l.SlaveID, l.Coding()} }

// Table is the maps that one port shows, with live values.
type Table struct {
	service *Service
	port    *session.Port
	jobName string
	watch   *watch
	// edited is raised when the maps change.
	edited notify.Signal

	// editing is held through an edit. It comes before mu.
	editing sync.Mutex

	mu sync.Mutex
	// maps is never empty. Each has the slave that it is shown for.
	maps []regmap.Map
	rows []Live
	// missing holds the maps that it should show, and that could not be read.
	missing []regmap.Use
	// addedUnder holds the mandates of the maps that assistants have added. Each is polled only while that lasts.
	addedUnder map[regmap.Use]*access.Mandate
	interval   time.Duration
	// round is how long polling last took to read what was due.
	round   time.Duration
	polling *access.Job
	// othersPolling holds the rates of the maps that assistants' jobs poll.
	othersPolling map[regmap.Use]time.Duration
	logging       *access.Job
	log           ValueLog
	fault         error
}

func newTable(s *Service, w *watch, jobName string) *Table {
	return &Table{
		service: s, port: w.port, watch: w, jobName: jobName, maps: []regmap.Map{regmap.NewMap()},
		addedUnder: map[regmap.Use]*access.Mandate{}, othersPolling: map[regmap.Use]time.Duration{},
	}
}

// Map returns the table's first map. Its rows must not be changed.
func (t *Table) Map() regmap.Map { return t.Maps()[0] }

// Maps returns all of them. Their rows must not be changed.
func (t *Table) Maps() []regmap.Map {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.maps)
}

// SetMap makes the table show one map.
func (t *Table) SetMap(m regmap.Map) error { return t.SetMaps([]regmap.Map{m}) }

// SetMaps replaces the maps, or leaves them as they are if one is wrong. Rows that mean the same keep their values.
func (t *Table) SetMaps(maps []regmap.Map) error {
	return t.edit(func([]regmap.Map) []regmap.Map { return maps })
}

// edit changes the maps, with no other change between reading and setting them.
func (t *Table) edit(change func(shown []regmap.Map) []regmap.Map) error {
	t.editing.Lock()
	defer t.editing.Unlock()
	maps := change(t.Maps())
	if len(maps) == 0 {
		maps = []regmap.Map{regmap.NewMap()}
	}
	if len(maps) > MaxShown {
		return coded.Errorf("port_show_maps", "a port can show %d maps at most", MaxShown)
	}
	rows, err := rowsOf(maps)
	if err != nil {
		return err
	}
	defer t.edited.Raise()
	defer t.service.Changed.Raise()
	t.mu.Lock()
	defer t.mu.Unlock()
	known := map[meaning]*Live{}
	for i := range t.rows {
		known[t.rows[i].meaning()] = &t.rows[i]
	}
	for i := range rows {
		if old := known[rows[i].meaning()]; old != nil {
			rows[i].Reading, rows[i].Trend = old.Reading, slices.Clip(old.Trend)
		}
	}
	t.maps, t.rows = slices.Clone(maps), rows
	t.missing = slices.DeleteFunc(slices.Clone(t.missing), func(use regmap.Use) bool {
		return slices.ContainsFunc(maps, func(m regmap.Map) bool { return strings.EqualFold(m.Name, use.Map) })
	})
	return nil
}

func rowsOf(maps []regmap.Map) (rows []Live, err error) {
	for n, m := range maps {
		points, err := m.Points()
		if err != nil {
			return nil, err
		}
		for i, point := range points {
			rows = append(rows, Live{Point: point, SlaveID: point.Slave.Or(m.Slave), Map: n, Index: i})
		}
	}
	return rows, nil
}

// Add shows one more map, unless it is shown for that slave already. It takes the place of an empty one with no name.
func (t *Table) Add(m regmap.Map) (place int, err error) {
	err = t.edit(func(maps []regmap.Map) []regmap.Map {
		maps, place = withMap(maps, m)
		return maps
	})
	return place, err
}

// withMap adds a map, unless one with its name and slave is there. It takes the place of a blank one.
func withMap(maps []regmap.Map, m regmap.Map) (all []regmap.Map, place int) {
	maps = slices.DeleteFunc(maps, func(shown regmap.Map) bool { return shown.Name == "" && len(shown.Rows) == 0 })
	place = slices.IndexFunc(maps, func(shown regmap.Map) bool { return shown.Name == m.Name && shown.Slave == m.Slave })
	if place < 0 {
		return append(maps, m), len(maps)
	}
	return maps, place
}

// Uses names the saved maps that the table shows.
func (t *Table) Uses() (uses []regmap.Use) {
	for _, m := range t.Maps() {
		if m.Name != "" {
			uses = append(uses, m.Use())
		}
	}
	return append(uses, t.missingUses()...)
}

func (t *Table) missingUses() []regmap.Use {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.missing
}

// AddFor is Add for an assistant.
func (t *Table) AddFor(mandate *access.Mandate, m regmap.Map) error {
	use := m.Use()
	isShown := slices.Contains(t.Uses(), use)
	t.mu.Lock()
	if !isShown || t.addedUnder[use] != nil {
		t.addedUnder[use] = mandate
	}
	t.mu.Unlock()
	_, err := t.Add(m)
	return err
}

// ShowSaved makes the table show saved maps. With an error about a map that is missing, the others are shown.
func (t *Table) ShowSaved(uses []regmap.Use) error {
	maps, missing := t.service.load(uses)
	err := t.SetMaps(maps)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.missing = slices.DeleteFunc(slices.Clone(uses), func(use regmap.Use) bool {
		_, absent := t.service.Maps.Get(use.Map)
		return err == nil && absent == nil
	})
	return cmp.Or(err, missing)
}

// Rows returns the first map, and a snapshot of the rows of all.
func (t *Table) Rows() (regmap.Map, []Live) { return t.Map(), t.AppendRows(nil) }

// AppendRows is Rows for a caller that asks often, and reuses its slice.
func (t *Table) AppendRows(rows []Live) []Live {
	_, rows = t.Snapshot(rows)
	return rows
}

// Snapshot is AppendRows, with the maps that the rows belong to.
func (t *Table) Snapshot(rows []Live) ([]regmap.Map, []Live) {
	var port session.Status
	if t.port != nil {
		port = t.port.Status()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now, polling := time.Now(), t.polling.Running()
	for _, row := range t.rows {
		fresh := freshFor
		if polling {
			fresh = max(fresh, 3*row.Rate(t.interval), 2*t.round)
		}
		if rate, isPolled := t.othersPolling[t.maps[row.Map].Use()]; isPolled {
			fresh = max(fresh, 3*row.Rate(rate))
		}
		row.Current = row.Words != nil && now.Sub(row.At) < fresh && port.State.Live() && row.At.After(port.OpenedAt)
		rows = append(rows, row)
	}
	return slices.Clone(t.maps), rows
}

// Recent returns up to so many of the latest values, oldest first. The slice must not be changed.
func (l *Live) Recent(most int) []float64 { return l.Trend[max(len(l.Trend)-most, 0):] }

// manners returns the most careful of those that the table's maps have for a slave.
func (t *Table) manners(slave int) (all regmap.Manners) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range t.maps {
		if m.Manners == (regmap.Manners{}) || !m.Covers(slave) {
			continue
		}
		all.WriteMultiple = all.WriteMultiple || m.WriteMultiple
		all.GapMs, all.Retries = max(all.GapMs, m.GapMs), max(all.Retries, m.Retries)
		all.MaxRead = min(cmp.Or(all.MaxRead, m.MaxRead), cmp.Or(m.MaxRead, all.MaxRead))
	}
	return all
}
