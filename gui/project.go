package gui

import (
	"context"
	"fmt"
	"io"
	"maps"
	"serialdeck/core/app/project"
	"serialdeck/core/app/workspace"
	"serialdeck/core/port"
	"serialdeck/gui/internal/kit"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

func describeProject(p project.Project) string {
	return kit.Tr("Profiles: %d. Maps: %d. Frame formats: %d. Scripts: %d. Snapshots: %d.", len(p.Profiles), len(p.Maps),
		len(p.Formats), len(p.Scripts), len(p.Snapshots))
}

func (w *Window) exportProject() {
	var gathered project.Project
	w.host.DoThen(kit.SettingsLane, func(context.Context) (err error) {
		gathered, err = project.Gather(w.Shelves())
		return err
	}, func(err error) {
		if err != nil {
			w.message.report(err)
			return
		}
		text := kit.Paragraph(describeProject(gathered) + "\n\n" +
			kit.Tr("A port goes with it only if it is saved as a profile. "+
				"So does any password that is in a script, a trigger or a quick command."))
		w.host.Confirm(kit.Tr("Export a project"), text, kit.Tr("Export…"), func() {
			w.host.SaveFile(kit.Tr("Export a project"), "site"+project.Extension, func(_ context.Context, out io.Writer) error {
				return gathered.Write(out)
			})
		})
	})
}

func (w *Window) importProject() {
	w.host.AskPath(kit.Tr("Import a project"), kit.Tr("Next"), kit.FileToRead, "", func(path string) {
		var loaded project.Project
		w.host.DoThen(nil, func(context.Context) (err error) {
			loaded, err = project.Load(path)
			return err
		}, func(err error) {
			w.message.report(err)
			if err == nil {
				w.showProject(loaded)
			}
		})
	})
}

// showProject asks for the ports, and shows all that would act by itself. None of that is ticked.
func (w *Window) showProject(p project.Project) {
	choices := project.Choices{Devices: map[string]workspace.Device{}, Accepted: map[project.Actor]bool{}}
	content := container.NewVBox(kit.Paragraph(describeProject(p)))
	var ports []kit.Row
	for _, profile := range p.Profiles {
		entry := kit.NewEntry("", kit.Tr("Its port here. Empty leaves the profile out."))
		entry.OfferChoices(entry, w.portChoices, func() {})
		entry.OnChanged = func(text string) {
			name := kit.CleanPath(text)
			choices.Devices[profile.Name] = workspace.Device{
				Name:     name,
				Identity: port.Describe(w.sample.listed, name).Identity(),
			}
		}
		entry.SetText(profile.Device.Name)
		ports = append(ports, kit.Labelled(fmt.Sprintf("%.24s", profile.Name), entry))
	}
	content.Add(kit.Form(ports...))
	if p.Actors() != nil {
		content.Add(kit.Heading(kit.Tr("These run commands, send or write files. Only those that you tick are imported.")))
	}
	for _, actor := range p.Actors() {
		title := fmt.Sprintf("%s %.40s", kit.Term(actor.Kind), actor.Name)
		if actor.Profile != "" {
			title = fmt.Sprintf("%.24s: %s", actor.Profile, title)
		}
		text := kit.Paragraph(actor.Text)
		text.TextStyle.Monospace, text.Wrapping = true, fyne.TextWrapBreak
		content.Add(kit.NewCheck(title, func(on bool) { choices.Accepted[actor] = on }))
		content.Add(text)
	}
	scroll, button := container.NewVScroll(content), kit.MainButton(kit.Tr("Import"))
	scroll.SetMinSize(fyne.NewSize(700, 340))
	box := w.host.ShowDialog(kit.Tr("Import a project"), scroll, button)
	box.Say(kit.Tr("Nothing here is replaced, and no port is opened."), nil)
	button.OnTapped = func() { w.applyProject(p, choices, box) }
}

func (w *Window) applyProject(p project.Project, choices project.Choices, box *kit.Dialog) {
	var outcome project.Outcome
	choices = project.Choices{Devices: maps.Clone(choices.Devices), Accepted: maps.Clone(choices.Accepted)}
	box.Main.Disable()
	w.host.DoThen(kit.SettingsLane, func(ctx context.Context) (err error) {
		outcome, err = p.Import(ctx, w.Shelves(), choices)
		return err
	}, func(err error) {
		box.Main.Enable()
		if box.Refuses(err) {
			return
		}
		box.Hide()
		text := kit.Tr("Imported: %d. Here already: %d.", outcome.Added, outcome.Present)
		for _, names := range outcome.Renamed {
			text += " " + kit.Tr("%s differs from yours, and is %s here.", names[0], names[1])
		}
		w.message.keep(text)
	})
}
