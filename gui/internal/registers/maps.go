package registers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/sunspec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/snapshots"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

func mapTitle(m regmap.Map) string {
	if m.Name == "" && len(m.Rows) == 0 {
		return kit.Tr("new")
	}
	return cmp.Or(m.Name, m.Brand)
}

func (v *view) mapMenu() (items []*fyne.MenuItem) {
	shown, current := v.table().Maps(), v.currentMap()
	for place, m := range shown {
		item := fyne.NewMenuItem(kit.Tr("%s, slave %d", mapTitle(m), m.Slave), func() {
			v.current = place
			v.Refresh()
		})
		item.Checked = place == v.current
		items = append(items, item)
	}
	var saved, presets []*fyne.MenuItem
	for _, name := range v.PLC.Maps.Names() {
		saved = append(saved, fyne.NewMenuItem(name, func() { v.showSaved(name) }))
	}
	for _, name := range regmap.BrandNames() {
		if brand, _ := regmap.BrandOf(name); name != regmap.NewMap().Brand {
			presets = append(presets, fyne.NewMenuItem(name+" "+brand.Model, func() {
				v.Report(v.show(regmap.Preset(brand, current.Slave)))
			}))
		}
	}
	return append(items, fyne.NewMenuItemSeparator(),
		fyne.NewMenuItem(kit.Tr("New map"), func() { v.Report(v.showEmpty(v.freeSlave(1))) }),
		kit.Submenu(kit.Tr("Add a saved map"), saved), kit.Submenu(kit.Tr("Add a PLC's first registers"), presets),
		fyne.NewMenuItem(kit.Tr("Import…"), v.importMap),
		kit.MenuItem(kit.Tr("Discover a SunSpec device…"), v.Status().State.Live(), v.discover), fyne.NewMenuItemSeparator(),
		fyne.NewMenuItem(kit.Tr("Map settings…"), v.editMap), fyne.NewMenuItem(kit.Tr("Save as…"), v.saveMapAs),
		kit.MenuItem(kit.Tr("Export CSV…"), len(current.Rows) > 0, v.exportMap), fyne.NewMenuItemSeparator(),
		kit.MenuItem(kit.Tr("Take this map off the table"), len(shown) > 1 || len(current.Rows) > 0, v.hideMap),
		kit.MenuItem(kit.Tr("Delete this map…"), current.Name != "", v.deleteMap))
}

// show adds a map to the table, and makes it the chosen one.
func (v *view) show(m regmap.Map) error {
	defer v.Refresh()
	place, err := v.table().Add(m)
	if err == nil {
		v.current = place
	}
	return err
}

func (v *view) showEmpty(slave int) error {
	m := regmap.NewMap()
	m.Slave = slave
	return v.show(m)
}

// freeSlave returns the first id from one on that no map with rows is shown for.
func (v *view) freeSlave(from int) int {
	for slices.ContainsFunc(v.table().Maps(), func(m regmap.Map) bool { return m.Slave == from && len(m.Rows) > 0 }) {
		from++
	}
	return from
}

// showSaved uses the slave of an empty map that is chosen. A map that is shown already is added for the next id.
func (v *view) showSaved(name string) {
	m, err := v.PLC.Maps.Get(name)
	if err != nil {
		v.Report(err)
		return
	}
	if current := v.currentMap(); len(current.Rows) == 0 && current.Slave != regmap.NewMap().Slave {
		m.Slave = current.Slave
	} else if slices.Contains(v.table().Uses(), regmap.Use{Map: m.Name, Slave: m.Slave}) {
		m.Slave = v.freeSlave(m.Slave)
	}
	v.Report(v.show(m))
}

func (v *view) hideMap() {
	v.Report(v.arrangeMaps(func(maps []regmap.Map) []regmap.Map { return slices.Delete(maps, v.current, v.current+1) }))
}

func (v *view) editMap() {
	shown := v.currentMap()
	if saved, err := v.PLC.Maps.Get(shown.Name); err == nil {
		shown.Slave = saved.Slave
	}
	f := form[regmap.Map]{fields: regmap.MapFields, values: []regmap.Map{shown}}
	save := kit.MainButton(kit.Tr("Save"))
	box := v.ShowDialog(kit.Tr("Settings of the map %.30s", mapTitle(shown)), kit.Form(
		f.entry("slave", kit.Tr("Its usual slave"), ""),
		f.choice("brand", kit.Tr("Addresses as in"), kit.Choices(regmap.BrandNames()...)...),
		f.flag("write_multiple", kit.Tr("Write one value with"), kit.Tr("function 5 or 6"), kit.Tr("function 15 or 16")),
		f.entry("gap_ms", kit.Tr("Gap between requests (ms)"), "0"),
		f.entry("max_read", kit.Tr("Largest read"), kit.Tr("125 registers or 2000 bits")),
		f.entry("retries", kit.Tr("Retries of a read"), "0"),
		f.entry("hold_start", kit.Tr("Siemens registers start at VB"), "")), save)
	box.Say(kit.Tr("A write is never repeated."), nil)
	save.OnTapped = func() {
		edited := shown
		// It has just been applied once.
		if box.Refuses(f.apply(&edited)) || box.Refuses(v.changeCurrent(func(m *regmap.Map) { _ = f.apply(m) })) {
			return
		}
		edited.Name = v.currentMap().Name
		if edited.Slave != shown.Slave {
			v.Do(kit.SettingsLane, func(ctx context.Context) error { return v.PLC.Maps.Save(ctx, edited) })
		}
		box.Hide()
	}
}

// checkNewName refuses a name that a saved map has.
func (v *view) checkNewName(name string) error {
	if name == "" || v.PLC.Maps.FreeName(name) != name {
		return errors.New(kit.Tr("Choose a name that no other map has."))
	}
	return nil
}

func (v *view) saveMapAs() {
	current := v.currentMap()
	name, save := kit.NewEntry(v.PLC.Maps.FreeName(cmp.Or(current.Name, current.Brand)), ""),
		kit.MainButton(kit.Tr("Save"))
	box := v.ShowDialog(kit.Tr("Save the map"), kit.Form(kit.Labelled(kit.Tr("Name"), name)), save)
	box.Say(kit.Tr("Later changes are saved by themselves."), nil)
	save.OnTapped = func() {
		wanted := strings.TrimSpace(name.Text)
		if !box.Refuses(v.checkNewName(wanted)) && !box.Refuses(v.changeCurrent(func(m *regmap.Map) { m.Name = wanted })) {
			box.Hide()
		}
	}
	box.Focus(name)
	name.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (v *view) exportMap() {
	current := v.currentMap()
	v.SaveFile(kit.Tr("Export CSV"), "register-map.csv", func(_ context.Context, out io.Writer) error {
		return regmap.ExportCSV(out, current)
	})
}

func (v *view) deleteMap() {
	name := v.currentMap().Name
	v.Confirm(kit.Tr("Delete the map"), widget.NewLabel(name), kit.Tr("Delete"), func() {
		v.PLC.Withdraw(name)
		v.undo = nil
		v.Do(kit.SettingsLane, func(ctx context.Context) error { return v.PLC.Maps.Delete(ctx, name) })
	})
}

// discover makes the map of a device that describes itself.
func (v *view) discover() {
	var device sunspec.Device
	s, slave := newSearch(v), kit.NewEntry(strconv.Itoa(v.slaveInView()), "")
	s.show(kit.Tr("Discover a SunSpec device"), container.NewVBox(), kit.Labelled(kit.Tr("Slave"), slave))
	s.dialog.Say(kit.Tr("It only reads. The rows are read-only until you edit them."), nil)
	s.dialog.Focus(slave)
	s.prepare = func() (func(context.Context) error, error) {
		id, err := v.slaveID(slave.Text)
		target := v.Target()
		device = sunspec.Device{}
		return func(ctx context.Context) (err error) {
			device, err = sunspec.Discover(ctx, v.PLC, v.Engineer, target, id)
			return err
		}, err
	}
	s.outcome = func() string {
		if device.Map.Rows == nil {
			return ""
		}
		m := v.adoptDiscovered(device.Map)
		text := kit.Tr("%s has %d rows.", m.Name, len(m.Rows))
		for _, note := range device.Notes {
			text += " " + kit.Sentence(note) + "."
		}
		s.progress.Set(1)
		if device.Notes == nil {
			s.dialog.Hide()
			v.Inform(text)
		}
		return text
	}
}

// adoptDiscovered uses a saved map that has the same name and rows, since the user may have edited that.
func (v *view) adoptDiscovered(m regmap.Map) regmap.Map {
	saved, missing := v.PLC.Maps.Get(m.Name)
	samePlace := func(a, b regmap.Row) bool { return a.Address == b.Address && a.Format == b.Format }
	if missing == nil && slices.EqualFunc(saved.Rows, m.Rows, samePlace) {
		saved.Slave = m.Slave
		m = saved
	} else {
		m.Name = v.PLC.Maps.FreeName(m.Name)
		v.store([]regmap.Map{m})
	}
	v.Report(v.show(m))
	if !v.table().Activity().Polling {
		v.readOnce()
	}
	return m
}

func (v *view) backupMenu() []*fyne.MenuItem {
	m := v.currentMap()
	return []*fyne.MenuItem{
		kit.MenuItem(kit.Tr("Save the values of slave %d…", m.Slave), v.Status().State.Live() && len(m.Rows) > 0, func() {
			snapshots.AskSave(v.Scope, m)
		}),
		kit.MenuItem(kit.Tr("Compare and restore…"), v.Snapshots.Names() != nil, func() { snapshots.Compare(v.Scope, m) }),
	}
}
