// Package scripts is the side panel in which scripts are written and run. Every edit is saved at once.
package scripts

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"serialdeck/assets"
	"serialdeck/core/access"
	"serialdeck/core/automate/script"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
	"github.com/charmbracelet/x/ansi"
)

// Panel implements kit.View.
type Panel struct{}

// Name implements kit.View.
func (Panel) Name() string { return "scripts" }

// Title implements kit.View.
func (Panel) Title() string { return kit.Tr("Scripts") }

type panel struct {
	*kit.Scope
	chooser *kit.Select
	editor  *kit.Editor
	// shown names the script in the editor. It is empty while there is none, or one is being read.
	shown string
}

// Build implements kit.View.
func (Panel) Build(s *kit.Scope) fyne.CanvasObject {
	p := &panel{Scope: s, chooser: kit.NewSelect(), editor: kit.NewEditor()}
	p.chooser.PlaceHolder = kit.Tr("No script yet")
	p.editor.PlaceHolder = kit.Tr("Start one under Manage,\nor from an example.")
	p.editor.OnChanged = p.save
	p.open(s.OpenScript, nil)
	place := widget.NewLabel("")
	p.editor.OnCursorChanged = func() { kit.SetLabel(place, kit.Tr("Line %d", p.editor.CursorRow+1)) }
	last := &lastRun{}
	if s.Port != nil {
		last = kit.State[lastRun](s.Port)
	}
	runButton := s.Button(kit.Tr("Run"), nil, func() { start(s, p.shown, func(script.Result, error) {}) })
	runButton.Importance = widget.HighImportance
	stop := kit.NewButton(kit.Tr("Stop"), nil, func() { last.stop(access.ErrStopped) })
	s.Mirror(func() {
		_, isRunning := last.state()
		kit.SetEnabled(runButton, p.shown != "" && s.Port != nil && !isRunning)
		kit.SetEnabled(stop, isRunning)
		kit.SetEnabled(p.editor, p.shown != "")
	})
	split := container.NewVSplit(p.editor, p.output(last))
	split.Offset = 0.6
	top := container.NewVBox(kit.Stretch(nil, p.chooser, s.Menu(kit.Tr("Manage"), p.menu)),
		container.NewGridWithColumns(3, runButton, stop, place))
	return kit.AtLeast(340, container.NewBorder(top, nil, nil, nil, split))
}

// output wraps the lines, since the panel is narrow and the end of an error matters.
func (p *panel) output(last *lastRun) fyne.CanvasObject {
	var rows []termview.Cell
	title := kit.Tr("Open a port to run a script.")
	if p.Port != nil {
		title = kit.Tr("Output on %s", p.Port.Title())
	}
	table := &termview.Table{
		Columns: []termview.Column{{Title: title, Width: 10, Grow: 1}}, Follows: true,
		Cell: func(row, _ int) termview.Cell { return rows[row] },
	}
	table.OnLayout = func(columns int) {
		lines, _ := last.state()
		rows = rows[:0]
		for _, line := range lines {
			for part := range strings.SplitSeq(ansi.Wrap(vt.Plain(line.Text), max(columns-1, 10), ""), "\n") {
				rows = append(rows, termview.Cell{Text: part, Style: line.Style})
			}
		}
		table.Rows = len(rows)
	}
	return p.Table(table, nil)
}

func (p *panel) save(source string) {
	if name := p.shown; name != "" {
		p.Do(saveLane{}, func(context.Context) error { return folderOf(p.Scope).Save(name, source) })
	}
}

// open shows a script, or else the first. change, if set, runs before the folder is read.
func (p *panel) open(name string, change func(script.Folder) error) {
	p.shown = ""
	var names []string
	var saved script.Script
	var fault error
	p.DoThen(saveLane{}, func(context.Context) (err error) {
		folder := folderOf(p.Scope)
		if change != nil {
			fault = change(folder)
		}
		names = folder.Names()
		if len(names) > 0 {
			saved, err = folder.Load(names[max(slices.Index(names, name), 0)])
		}
		return err
	}, func(err error) {
		p.Report(errors.Join(fault, err))
		p.shown, p.chooser.OnChanged = "", nil
		p.chooser.Selected = saved.Name
		p.chooser.SetOptions(names)
		p.chooser.OnChanged = func(name string) { p.open(name, nil) }
		p.editor.SetText(strings.ReplaceAll(saved.Source, "\r\n", "\n"))
		if err == nil {
			p.shown, p.OpenScript = saved.Name, saved.Name
		}
	})
}

func (p *panel) menu() []*fyne.MenuItem {
	var examples []*fyne.MenuItem
	entries, _ := assets.Scripts.ReadDir("scripts") // They are compiled in.
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), script.Extension)
		source, _ := assets.Scripts.ReadFile("scripts/" + entry.Name())
		examples = append(examples, fyne.NewMenuItem(kit.Tr("Example: %s…", name), func() {
			p.askName(name, string(source))
		}))
	}
	return slices.Concat([]*fyne.MenuItem{
		fyne.NewMenuItem(kit.Tr("New…"), func() { p.askName("", "") }),
	}, examples, []*fyne.MenuItem{
		fyne.NewMenuItemSeparator(),
		fyne.NewMenuItem(kit.Tr("Import…"), p.askImport),
		kit.MenuItem(kit.Tr("Export…"), p.shown != "", p.askExport),
		kit.MenuItem(kit.Tr("Delete…"), p.shown != "", p.askDelete),
	})
}

func (p *panel) askName(suggestion, source string) {
	entry, create := kit.NewEntry(suggestion, kit.Tr("Name")), kit.MainButton(kit.Tr("Create"))
	box := p.ShowDialog(kit.Tr("New script"), entry, create)
	box.Focus(entry)
	create.OnTapped = func() {
		name := strings.TrimSuffix(strings.TrimSpace(entry.Text), script.Extension)
		_, err := folderOf(p.Scope).Path(name)
		if slices.ContainsFunc(p.chooser.Options, func(other string) bool { return strings.EqualFold(other, name) }) {
			err = errors.New(kit.Tr("There is a script of that name."))
		}
		if !box.Refuses(err) {
			box.Hide()
			p.open(name, func(folder script.Folder) error { return folder.Save(name, source) })
		}
	}
}

func (p *panel) askImport() {
	p.AskPath(kit.Tr("Import a script"), kit.Tr("Import"), kit.FileToRead, "", func(path string) {
		var source string
		p.DoThen(nil, func(context.Context) (err error) {
			source, err = script.ReadSource(path)
			return err
		}, func(err error) {
			p.Report(err)
			if err == nil {
				p.askName(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), source)
			}
		})
	})
}

func (p *panel) askExport() {
	source := p.editor.Text
	p.SaveFile(kit.Tr("Export the script"), p.shown+script.Extension, func(_ context.Context, out io.Writer) error {
		_, err := io.WriteString(out, source)
		return err
	})
}

func (p *panel) askDelete() {
	name := p.shown
	p.Confirm(kit.Tr("Delete this script?"), kit.Clipped(name), kit.Tr("Delete"), func() {
		p.open("", func(folder script.Folder) error {
			path, err := folder.Path(name)
			return cmp.Or(err, os.Remove(path))
		})
	})
}
