// Package assistant holds the side panel for MCP servers and clients, and the controls that keep the engineer in
// charge.
package assistant

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"serialdeck/core/config"
	"serialdeck/core/record/audit"
	"serialdeck/core/record/lines"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// Panel implements kit.View.
type Panel struct{}

// Name implements kit.View.
func (Panel) Name() string { return "ai" }

// Title implements kit.View.
func (Panel) Title() string { return kit.Tr("Assistants") }

type panel struct{ *kit.Scope }

// Build implements kit.View.
func (Panel) Build(s *kit.Scope) fyne.CanvasObject {
	w := panel{s}
	top := container.NewVBox(kit.Heading(kit.Tr("MCP servers")))
	for _, server := range w.Servers {
		top.Add(w.serverControls(server))
	}
	if len(w.Servers) > 0 {
		top.Add(kit.NewButton(kit.Tr("Connect an assistant…"), nil, func() { w.showSetup(w.Servers[0]) }))
	}
	clients := kit.Paragraph("")
	w.Mirror(func() { kit.SetLabel(clients, w.clientSummary()) })
	top.Objects = append(top.Objects, widget.NewSeparator(), kit.Heading(kit.Tr("Clients")), clients,
		widget.NewSeparator(), kit.Heading(kit.Tr("Access log")))
	return container.NewPadded(container.NewBorder(top, nil, nil, nil, w.accessLog()))
}

func (w panel) serverControls(server kit.Server) fyne.CanvasObject {
	problem := kit.Paragraph("")
	pending, typedWhileOff := 0, ""
	listen := func(where string) {
		pending++
		typedWhileOff = ""
		w.DoThen(server, func(ctx context.Context) error {
			if err := server.Listen(ctx, where); err != nil {
				if _, isOn, _ := server.State(); isOn {
					return err
				}
				return nil // The server keeps the fault, and it is shown under the address.
			}
			return w.Hub.Config.Update(ctx, func(s *config.Saved) { s.Servers = config.With(s.Servers, server.Name(), where) })
		}, func(err error) {
			pending--
			w.Report(err)
		})
	}
	address := w.Field(server.Name(), func(where string) error {
		if _, listening, fault := server.State(); listening || fault != nil {
			listen(where)
		} else {
			typedWhileOff = where
		}
		return nil
	})
	on := kit.NewCheck(server.Name(), func(on bool) {
		switch {
		case w.Mirroring:
		case on:
			listen(address.Text)
		default:
			listen("off")
		}
	})
	w.Mirror(func() {
		if where, listening, fault := server.State(); pending == 0 {
			address.ShowValue(cmp.Or(typedWhileOff, where))
			on.SetChecked(listening)
			kit.SetFault(problem, fault)
		}
	})
	return container.NewVBox(kit.Stretch(kit.AtLeast(76, on), address, nil), problem)
}

func (w panel) clientSummary() string {
	const most = 5
	clients := w.Hub.Clients()
	var rows []string
	for _, c := range clients[:min(len(clients), most)] {
		since := c.Since.Format("15:04")
		if c.IsCommandLine() {
			rows = append(rows, kit.Tr("A command line (%s) since %s", c.IP, since))
			continue
		}
		rows = append(rows, kit.Tr("%s (%s, %s) since %s", c.Name(), c.Transport, c.IP, since))
	}
	if len(clients) > most {
		rows = append(rows, kit.Tr("and %d more", len(clients)-most))
	}
	return cmp.Or(strings.Join(rows, "\n"), kit.Tr("None yet."))
}

func logRow(e audit.Entry) string {
	mark := ""
	if e.Outcome != "" && e.Outcome != "ok" || e.Action == audit.Refuse {
		mark = kit.Tr("FAILED") + " "
	}
	return fmt.Sprintf("%s %s%s: %.120s", e.Time.Format("15:04:05"), mark, cmp.Or(e.Client, e.IP), e.Detail)
}

func (w panel) accessLog() fyne.CanvasObject {
	var entries []audit.Entry // Newest first.
	list := widget.NewList(
		func() int { return len(entries) },
		func() fyne.CanvasObject { return kit.Clipped("") },
		func(i widget.ListItemID, o fyne.CanvasObject) { kit.SetLabel(o.(*widget.Label), logRow(entries[i])) },
	)
	list.HideSeparators = true
	list.OnSelected = func(i widget.ListItemID) {
		list.UnselectAll()
		e := entries[i]
		details := kit.Paragraph(fmt.Sprintf("%s\n%s, %s\n\n%s\n\n%s\n%s", e.Time.Format(lines.TimeLayout), e.Client, e.IP,
			e.Detail, e.Decision, e.Outcome))
		details.Selectable = true
		scroll := container.NewVScroll(details)
		scroll.SetMinSize(fyne.NewSize(560, 260))
		w.ShowDialog(kit.Tr("Access log"), scroll, nil)
	}
	filter := kit.NewEntry("", kit.Tr("Filter"))
	filter.OnChanged = func(string) { w.Refresh() }
	export := kit.NewButton(kit.Tr("Export CSV…"), nil, func() {
		words := filter.Text
		w.SaveFile(kit.Tr("Export CSV"), "audit.csv", func(ctx context.Context, out io.Writer) error {
			return w.Log.Export(ctx, out, words)
		})
	})
	problem := kit.Paragraph("")
	empty := kit.Paragraph(kit.Tr("Every connection and tool call will be listed here."))
	w.Mirror(func() {
		latest, _ := w.Log.Last(audit.Recent)
		latest = slices.DeleteFunc(latest, func(e audit.Entry) bool { return !e.Matches(filter.Text) })
		kit.SetFault(problem, w.Log.Fault())
		slices.Reverse(latest)
		if !slices.Equal(latest, entries) {
			entries = latest
			list.Refresh()
		}
		kit.SetVisible(empty, len(entries) == 0 && filter.Text == "")
	})
	return container.NewBorder(container.NewVBox(kit.Stretch(nil, filter, export), problem), nil, nil, nil,
		container.NewStack(list, empty))
}
