package gui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/plc"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"
)

func (p *plcPanel) mapMenu() (items []*fyne.MenuItem) {
	table, current := p.table(), p.shown
	for _, name := range p.PLC.Names() {
		item := fyne.NewMenuItem(name, func() { p.loadMap(name) })
		item.Checked = name == current.Name
		items = append(items, item)
	}
	remove := fyne.NewMenuItem(tr("Delete this map…"), p.deleteMap)
	remove.Disabled = current.Name == ""
	logItem := fyne.NewMenuItem(tr("Log values to CSV…"), func() {
		p.createFile("values-"+time.Now().Format("20060102-150405")+".csv", func(_ context.Context, out io.WriteCloser) error { return table.StartLog(out) })
	})
	if table.Activity().Logging {
		logItem = fyne.NewMenuItem(tr("Stop logging values"), func() { p.do(nil, func(context.Context) error { return table.StopLog() }) })
	}
	return append(items, fyne.NewMenuItemSeparator(),
		fyne.NewMenuItem(tr("New map"), func() { p.loadMap("") }),
		fyne.NewMenuItem(tr("Save as…"), p.saveMapAs), remove, fyne.NewMenuItemSeparator(),
		fyne.NewMenuItem(tr("Import CSV…"), func() { p.chooseFile(p.importMap) }),
		fyne.NewMenuItem(tr("Export CSV…"), func() {
			p.saveFile("register-map.csv", func(_ context.Context, out io.Writer) error { return plc.ExportCSV(out, current) })
		}), logItem)
}

// loadMap shows a saved map, or for no name the brand's default group.
func (p *plcPanel) loadMap(name string) {
	brand, err := plc.BrandOf(p.shown.Brand)
	m := plc.Preset(brand, p.shown.Slave)
	if name != "" {
		m, err = p.PLC.Get(name)
	}
	if err == nil {
		err = p.table().SetMap(m)
	}
	if p.report(err); err == nil {
		p.do(settingsLane, func(ctx context.Context) error { return p.PLC.Prefer(ctx, name) })
	}
}

func (p *plcPanel) saveMapAs() {
	name, save := entryWith(p.PLC.FreeName(cmp.Or(p.shown.Name, p.shown.Brand)), ""), primaryButton(tr("Save"))
	s := p.showSheet(tr("Save the map"), form(formRow{tr("Name"), name}), save)
	s.say(tr("Later changes are saved by themselves. An AI reads the map by this name."), nil)
	save.OnTapped = func() {
		wanted := strings.TrimSpace(name.Text)
		if wanted == "" || p.PLC.FreeName(wanted) != wanted {
			s.say("", errors.New(tr("Choose a name that no other map has.")))
			return
		}
		p.report(p.change(func(m *plc.Map) { m.Name = wanted }, true))
		s.Hide()
	}
	name.OnSubmitted = func(string) { save.OnTapped() }
	p.window.Canvas().Focus(name)
}

func (p *plcPanel) deleteMap() {
	name := p.shown.Name
	dialog.ShowCustomConfirm(tr("Delete the map"), tr("Delete"), tr("Cancel"), atLeast(360, clipped(name)), func(yes bool) {
		if yes {
			p.loadMap("")
			p.do(settingsLane, func(ctx context.Context) error { return p.PLC.Delete(ctx, name) })
		}
	}, p.window)
}

// importMap makes a new map of a file. The map in view stays if the file is wrong, and stays saved if it is not.
func (p *plcPanel) importMap(path string) {
	table, m := p.table(), p.shown
	var unused []string
	p.doThen(settingsLane, func(ctx context.Context) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if m, unused, err = plc.ImportCSV(file, m); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		m.Name = p.PLC.FreeName(cmp.Or(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), m.Brand))
		if err := table.SetMap(m); err != nil {
			return err
		}
		return p.PLC.Save(ctx, m)
	}, func(err error) {
		if p.report(err); err != nil {
			return
		}
		text := tr("%d rows were read as %s addresses of slave %d.", len(m.Rows), m.Brand, m.Slave)
		if len(unused) > 0 {
			text += "\n" + tr("These columns were not used: %.200s", strings.Join(unused, ", "))
		}
		dialog.ShowCustom(tr("Import CSV"), tr("Close"), atLeast(420, paragraph(text)), p.window)
	})
}
