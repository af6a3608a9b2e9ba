package files

import (
	"context"
	"path"
	"serialdeck/core/console/files"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
)

// listing is a folder on the board, as it was last read.
type listing struct {
	folder  string
	entries []files.Entry
	isRead  bool
}

// browser lists the board's files, and gets and removes them.
func (p panel) browser() fyne.CanvasObject {
	table := &termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("On the board"), Width: 12, Grow: 1}, {Title: kit.Tr("Size"), Width: 9, Right: true},
		},
		Cell: p.cell, OnSelected: p.Refresh,
	}
	chosen := func() (name string, entry files.Entry) {
		if rows := table.Selection(); len(rows) == 1 && rows[0] < len(p.listed.entries) {
			entry = p.listed.entries[rows[0]]
			return path.Join(p.listed.folder, entry.Name), entry
		}
		return "", entry
	}
	table.OnOpen = func(int) {
		if name, entry := chosen(); entry.IsFolder && p.ready() {
			table.Select()
			p.list(name)
		}
	}
	list := p.Button(kit.Tr("List"), theme.ViewRefreshIcon(), func() { p.list(p.remote) })
	get := p.Button(kit.Tr("Get…"), theme.DownloadIcon(), func() {
		name, _ := chosen()
		request := p.request()
		request.Remote = name
		p.receive(request)
	})
	remove := p.Button(kit.Tr("Remove…"), theme.DeleteIcon(), func() {
		name, _ := chosen()
		table.Select()
		p.remove(name)
	})
	p.Mirror(func() {
		table.Rows, table.Empty = len(p.listed.entries), kit.Tr("Press List, at the board's prompt.")
		if p.listed.isRead {
			table.Empty = kit.Tr("The folder is empty.")
		}
		name, entry := chosen()
		kit.SetEnabled(list, p.ready())
		kit.SetEnabled(get, p.ready() && name != "" && !entry.IsFolder && !p.isRaw())
		kit.SetEnabled(remove, p.ready() && name != "" && entry.Name != "..")
	})
	return container.NewBorder(container.NewGridWithColumns(3, list, get, remove), nil, nil, nil, p.Table(table, nil))
}

func (p panel) cell(row, column int) termview.Cell {
	switch entry := p.listed.entries[row]; {
	case column == 0 && entry.IsFolder:
		return termview.Cell{Text: entry.Name + "/"}
	case column == 0:
		return termview.Cell{Text: entry.Name}
	case !entry.IsFolder:
		return termview.Cell{Text: kit.ByteSize(entry.Size), Style: termview.Faint}
	}
	return termview.Cell{}
}

// list reads a folder, which then is where files are sent.
func (p panel) list(folder string) {
	target := p.Target()
	if folder == "." {
		folder = ""
	}
	var entries []files.Entry
	p.UsePort(nil, func(ctx context.Context) (err error) {
		entries, err = files.List(ctx, p.Engineer, target, folder)
		return err
	}, func(err error) {
		if p.finished(err); err != nil {
			return
		}
		if folder != "" && folder != "/" {
			entries = slices.Insert(entries, 0, files.Entry{Name: "..", IsFolder: true})
		}
		p.remote, p.listed = folder, listing{folder, entries, true}
	})
}

// relist follows a change to the board's files, if the folder that is listed is still the board's path.
func (p panel) relist(err error) {
	if p.finished(err); err == nil && p.listed.isRead && p.remote == p.listed.folder && p.start == startDefault {
		p.list(p.listed.folder)
	}
}

func (p panel) remove(name string) {
	target := p.Target()
	p.Confirm(kit.Tr("Remove this from the board?"), kit.Paragraph(name), kit.Tr("Remove"), func() {
		p.UsePort(nil, func(ctx context.Context) error { return files.Remove(ctx, p.Engineer, target, name) }, p.relist)
	})
}
