package regmap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The kinds of change.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Change is how a row differs between two editions of a map.
type Change struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Detail lists the fields, as in "scale 0.1 → 0.01".
	Detail string `json:"detail,omitempty"`
}

// pointsByName holds those that can be resolved, with their addresses as on the wire.
func (m Map) pointsByName() map[string]*Point {
	r, points := resolver{Map: m}, map[string]*Point{}
	for _, row := range m.Rows {
		if p, err := r.resolve(row); err == nil {
			p.Address = p.Place.String()
			points[strings.ToLower(p.Name)] = &p
		}
	}
	return points
}

func (r Row) key() string { return strings.ToLower(cmp.Or(r.Name, r.Address)) }

// ChangesTo lists what another edition changes, removes and adds, in that order.
func (m Map) ChangesTo(next Map) []Change {
	was, now := m.pointsByName(), next.pointsByName()
	var changed, removed, added []Change
	for _, row := range m.Rows {
		old, fresh := was[row.key()], now[row.key()]
		if fresh == nil {
			removed = append(removed, Change{Name: row.Name, Kind: Removed})
		} else if old != nil && differences(old.Row, fresh.Row) != "" {
			changed = append(changed, Change{fresh.Name, Changed, differences(old.Row, fresh.Row)})
		}
	}
	for _, row := range next.Rows {
		if was[row.key()] == nil {
			added = append(added, Change{Name: row.Name, Kind: Added})
		}
	}
	return slices.Concat(changed, removed, added)
}

func differences(was, now Row) string {
	var parts []string
	for _, field := range RowFields {
		if old, fresh := field.Get(was), field.Get(now); old != fresh {
			parts = append(parts, fmt.Sprintf("%s %.30s → %.30s", field.Name, cmp.Or(old, "none"), cmp.Or(fresh, "none")))
		}
	}
	return strings.Join(parts, ", ")
}

// Inheriting returns the map with what was set by hand in an earlier edition, wherever it says nothing itself: the
// slave's manners, and the alarms and poll rates of rows that still mean the same. With withLimits, their limits too.
func (m Map) Inheriting(old Map, withLimits bool) Map {
	was, now := old.pointsByName(), m.pointsByName()
	m.Manners, m.Rows = cmp.Or(m.Manners, old.Manners), slices.Clone(m.Rows)
	for i, row := range m.Rows {
		earlier, fresh := was[row.key()], now[row.key()]
		if earlier == nil || fresh == nil || earlier.Coding() != fresh.Coding() {
			continue
		}
		row.PollMs = cmp.Or(row.PollMs, earlier.PollMs)
		if !row.AlarmLow.Given && !row.AlarmHigh.Given {
			row.AlarmLow, row.AlarmHigh = earlier.AlarmLow, earlier.AlarmHigh
		}
		if withLimits && !row.Min.Given && !row.Max.Given {
			row.Min, row.Max = earlier.Min, earlier.Max
		}
		row.ReadOnly = row.ReadOnly || withLimits && earlier.ReadOnly
		m.Rows[i] = row
	}
	return m
}
