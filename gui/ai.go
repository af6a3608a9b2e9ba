package gui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"serialdeck/core/audit"
	"serialdeck/core/config"
	"serialdeck/core/lines"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"
)

func (w *Window) aiPanel() fyne.CanvasObject {
	top := container.NewVBox(heading(tr("MCP servers")))
	for _, server := range w.Servers {
		top.Add(w.serverControls(server))
	}
	if len(w.Servers) > 0 {
		top.Add(widget.NewButton(tr("Connect an assistant…"), func() { w.showSetup(w.Servers[0]) }))
	}
	clients := paragraph("")
	w.mirror(func() { setLabel(clients, w.clientSummary()) })
	top.Objects = append(top.Objects, widget.NewSeparator(), heading(tr("Clients")), clients, widget.NewSeparator(), heading(tr("Access log")))
	return container.NewPadded(container.NewBorder(top, nil, nil, nil, w.accessLog()))
}

func (w *Window) serverControls(server Server) fyne.CanvasObject {
	address, problem := newField(), paragraph("")
	pending := 0
	listen := func(where string) {
		pending++
		w.doThen(server, func(ctx context.Context) error {
			if err := server.Listen(ctx, where); err != nil {
				return nil //nolint:nilerr // The server keeps the fault, and it is shown under the address.
			}
			return w.Hub.Config.Update(ctx, func(s *config.Saved) { s.Servers = config.With(s.Servers, server.Name(), where) })
		}, func(err error) {
			pending--
			w.report(err)
		})
	}
	address.OnCommit = listen
	on := widget.NewCheck(server.Name(), func(on bool) {
		if !w.mirroring {
			listen(map[bool]string{true: address.Text, false: "off"}[on])
		}
	})
	w.mirror(func() {
		if where, listening, fault := server.State(); pending == 0 {
			address.show(where)
			on.SetChecked(listening)
			setFault(problem, fault)
		}
	})
	return container.NewVBox(stretch(atLeast(76, on), address, nil), problem)
}

func (w *Window) clientSummary() string {
	const most = 5
	clients := w.Hub.Clients()
	var rows []string
	for _, c := range clients[:min(len(clients), most)] {
		rows = append(rows, tr("%s (%s, %s) since %s", c.Name(), c.Transport, c.IP, c.Since.Format("15:04")))
	}
	if len(clients) > most {
		rows = append(rows, tr("and %d more", len(clients)-most))
	}
	return cmp.Or(strings.Join(rows, "\n"), tr("None yet."))
}

func logRow(e audit.Entry) string {
	mark := ""
	if e.Outcome != "" && e.Outcome != "ok" || e.Action == audit.Refuse {
		mark = tr("FAILED") + " "
	}
	return fmt.Sprintf("%s %s%s: %.120s", e.Time.Format("15:04:05"), mark, cmp.Or(e.Client, e.IP), e.Detail)
}

func (w *Window) accessLog() fyne.CanvasObject {
	var entries []audit.Entry // Newest first.
	list := widget.NewList(
		func() int { return len(entries) },
		func() fyne.CanvasObject { return clipped("") },
		func(i widget.ListItemID, o fyne.CanvasObject) { setLabel(o.(*widget.Label), logRow(entries[i])) },
	)
	list.HideSeparators = true
	list.OnSelected = func(i widget.ListItemID) {
		list.UnselectAll()
		e := entries[i]
		details := paragraph(fmt.Sprintf("%s\n%s, %s\n\n%s\n\n%s\n%s", e.Time.Format(lines.TimeLayout), e.Client, e.IP, e.Detail, e.Decision, e.Outcome))
		details.Selectable = true
		box := dialog.NewCustom(tr("Access log"), tr("Close"), container.NewVScroll(details), w.window)
		box.Resize(fyne.NewSize(560, 360))
		box.Show()
	}
	filter := entryWith("", tr("Filter"))
	filter.OnChanged = func(string) { w.mirrorAll() }
	export := widget.NewButton(tr("Export CSV…"), func() {
		words := filter.Text
		w.saveFile("audit.csv", func(ctx context.Context, out io.Writer) error { return w.Log.Export(ctx, out, words) })
	})
	problem := paragraph("")
	empty := paragraph(tr("Every connection and tool call will be listed here."))
	w.mirror(func() {
		latest, _ := w.Log.Last(audit.Recent)
		latest = slices.DeleteFunc(latest, func(e audit.Entry) bool { return !e.Matches(filter.Text) })
		setFault(problem, w.Log.Fault())
		if slices.Reverse(latest); !slices.Equal(latest, entries) {
			entries = latest
			list.Refresh()
		}
		setVisible(empty, len(entries) == 0 && filter.Text == "")
	})
	return container.NewBorder(container.NewVBox(stretch(nil, filter, export), problem), nil, nil, nil, container.NewStack(list, empty))
}
