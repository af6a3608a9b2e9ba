package registers

import (
	"context"
	"reflect"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/plot"
	"slices"

	"fyne.io/fyne/v2"
)

const undoDepth = 100

func (v *view) currentMap() regmap.Map {
	maps := v.table().Maps()
	return maps[min(v.current, len(maps)-1)]
}

// arrangeMaps changes which maps the port shows, and for which slaves. No saved map changes.
func (v *view) arrangeMaps(arrange func([]regmap.Map) []regmap.Map) error {
	defer v.Refresh()
	return v.table().SetMaps(arrange(v.table().Maps()))
}

// change applies an edit to copies of the shown maps, and saves those that differ.
// A map gets a name at its first edit, so that no work is lost.
func (v *view) change(edit func(maps []regmap.Map)) error {
	before := v.table().Maps()
	after := slices.Clone(before)
	for i := range after {
		after[i].Rows = slices.Clone(after[i].Rows)
	}
	edit(after)
	var were, changed []regmap.Map
	for i := range after {
		if reflect.DeepEqual(before[i], after[i]) {
			continue
		}
		if after[i].Name == "" {
			after[i].Name = v.PLC.Maps.FreeName(kit.Tr("Slave %d", after[i].Slave))
		}
		before[i].Name = after[i].Name
		were, changed = append(were, before[i]), append(changed, after[i])
	}
	if err := v.table().SetMaps(after); err != nil || changed == nil {
		return err
	}
	v.undo = append(v.undo[max(len(v.undo)-undoDepth+1, 0):], were)
	v.store(changed)
	return nil
}

// changeCurrent is change for the map that is chosen.
func (v *view) changeCurrent(edit func(*regmap.Map)) error {
	return v.change(func(maps []regmap.Map) { edit(&maps[min(v.current, len(maps)-1)]) })
}

// store shows maps wherever they are in use, and saves them. A saved map keeps its own slave.
func (v *view) store(maps []regmap.Map) {
	for _, m := range maps {
		v.PLC.ShareRows(m)
		v.Do(kit.SettingsLane, func(ctx context.Context) error {
			if saved, err := v.PLC.Maps.Get(m.Name); err == nil {
				m.Slave = saved.Slave
			}
			return v.PLC.Maps.Save(ctx, m)
		})
	}
	v.Refresh()
}

func (v *view) undoEdit() {
	if last := len(v.undo) - 1; last >= 0 {
		v.store(v.undo[last])
		v.undo = v.undo[:last]
	}
}

// changeChosen edits the chosen rows, a map at a time. indexes are in order.
// The rows of a map that is shown for two slaves are the same rows.
func (t *rowTable) changeChosen(chosen []poll.Live, edit func(m *regmap.Map, indexes []int)) error {
	return t.change(func(maps []regmap.Map) {
		indexes := map[int][]int{}
		for _, row := range chosen {
			first := row.Map
			if name := maps[row.Map].Name; name != "" {
				first = slices.IndexFunc(maps, func(m regmap.Map) bool { return m.Name == name })
			}
			if first < len(maps) && row.Index < len(maps[first].Rows) {
				indexes[first] = append(indexes[first], row.Index)
			}
		}
		for place, some := range indexes {
			edit(&maps[place], slices.Compact(slices.Sorted(slices.Values(some))))
		}
	})
}

func (t *rowTable) rowMenu() []*fyne.MenuItem {
	chosen := t.chosen()
	some := len(chosen) > 0
	inOwnOrder := t.sorting.direction == 0 && t.search == ""
	return []*fyne.MenuItem{
		kit.MenuItem(kit.Tr("Write…"), len(chosen) == 1 && chosen[0].Writable(), func() { t.writeValue(chosen[0]) }),
		kit.MenuItem(kit.Tr("Plot"), some, func() { plot.ShowRows(t.Scope, chosen) }),
		kit.MenuItem(kit.Tr("Edit…"), some, t.editChosen),
		kit.MenuItem(kit.Tr("Duplicate"), some, t.duplicateChosen),
		kit.MenuItem(kit.Tr("Move up"), some && inOwnOrder, func() { t.moveChosen(-1) }),
		kit.MenuItem(kit.Tr("Move down"), some && inOwnOrder, func() { t.moveChosen(1) }),
		kit.MenuItem(kit.Tr("Remove"), some, t.removeChosen),
		fyne.NewMenuItemSeparator(),
		kit.MenuItem(kit.Tr("Add a range…"), true, t.addRange),
		kit.MenuItem(kit.Tr("Undo"), len(t.undo) > 0, t.undoEdit),
	}
}

func (t *rowTable) removeChosen() {
	chosen := t.chosen()
	err := t.changeChosen(chosen, func(m *regmap.Map, indexes []int) {
		for _, i := range slices.Backward(indexes) {
			m.Rows = slices.Delete(m.Rows, i, i+1)
		}
	})
	t.Report(err)
	if err == nil && len(chosen) > 0 {
		t.Inform(kit.Tr("Rows removed: %d. Undo is in the Rows menu.", len(chosen)))
	}
}

func (t *rowTable) duplicateChosen() {
	var copies []int
	t.Report(t.changeChosen(t.chosen(), func(m *regmap.Map, indexes []int) {
		copies = nil
		for n, i := range indexes {
			row := m.Rows[i]
			row.Name = m.FreeRowName(row)
			copies = append(copies, indexes[len(indexes)-1]+1+n)
			m.Rows = slices.Insert(m.Rows, copies[n], row)
		}
	}))
	t.choose(t.current, copies...)
}

func (t *rowTable) moveChosen(step int) {
	var moved []int
	t.Report(t.changeChosen(t.chosen(), func(m *regmap.Map, indexes []int) {
		moved = indexes
		if indexes[0]+step < 0 || indexes[len(indexes)-1]+step >= len(m.Rows) {
			return
		}
		if step > 0 {
			slices.Reverse(indexes)
		}
		for n, i := range indexes {
			m.Rows[i], m.Rows[i+step] = m.Rows[i+step], m.Rows[i]
			moved[n] = i + step
		}
	}))
	t.choose(t.current, moved...)
}

// appendRows adds rows to a map, under names that it does not have yet.
func appendRows(m *regmap.Map, rows ...regmap.Row) {
	for _, row := range rows {
		row.Name = m.FreeRowName(row)
		m.Rows = append(m.Rows, row)
	}
}
