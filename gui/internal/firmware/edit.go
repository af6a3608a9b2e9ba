package firmware

import (
	"errors"
	"serialdeck/core/firmware/task"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
)

func taskMenu(s *kit.Scope) []*fyne.MenuItem {
	templates := []*fyne.MenuItem{fyne.NewMenuItem(kit.Tr("Another command…"), func() { editTask(s, task.Task{}, "") })}
	for _, t := range task.Templates {
		templates = append(templates, fyne.NewMenuItem(t.Name+"…", func() { editTask(s, t, "") }))
	}
	t, _ := chosenTask(s)
	isOwn := slices.Contains(task.OnPort(s.Port.Port), t)
	return append(templates, fyne.NewMenuItemSeparator(),
		kit.MenuItem(kit.Tr("Edit…"), isOwn, func() { editTask(s, t, t.Name) }),
		kit.MenuItem(kit.Tr("Delete…"), isOwn, func() {
			s.Confirm(kit.Tr("Delete this task?"), kit.Clipped(t.Name), kit.Tr("Delete"), func() { replaceTask(s, t.Name) })
		}))
}

// replaceTask puts tasks in the place of the one with a name, or else at the end.
func replaceTask(s *kit.Scope, name string, with ...task.Task) {
	tasks := slices.Clone(task.OnPort(s.Port.Port))
	if i := slices.IndexFunc(tasks, func(t task.Task) bool { return t.Name == name }); i >= 0 {
		setWatching(s, tasks[i], false) // It would go on with the old command.
		tasks = slices.Replace(tasks, i, i+1, with...)
	} else {
		tasks = append(tasks, with...)
	}
	task.SetOnPort(s.Port.Port, tasks)
	s.SaveToProfile(s.Port, s.Tasks)
}

func editTask(s *kit.Scope, t task.Task, oldName string) {
	name, command := kit.NewEntry(t.Name, kit.Tr("Name")),
		kit.NewEntry(t.Command, kit.Tr("Such as make flash PORT={port}"))
	file, folder := kit.NewEntry(t.File, kit.Tr("For {file}, and to watch")),
		kit.NewEntry(t.Folder, kit.Tr("Where it runs"))
	resets := []kit.Choice{
		{Label: kit.Tr("Do nothing")},
		{Label: kit.Tr("Reset an Arduino"), Value: "arduino"},
		{Label: kit.Tr("Reset an ESP32"), Value: "esp32"},
	}
	reset := kit.SelectAt(kit.IndexOf(resets, t.Reset), kit.Labels(resets)...)
	var box *kit.Dialog
	failed := func(err error) { box.Refuses(err) }
	save := kit.MainButton(kit.Tr("Save"))
	box = s.ShowDialog(kit.Tr("A task for %s", s.Port.Title()), kit.AtLeast(640, kit.Form(
		kit.Labelled(kit.Tr("Name"), name), kit.Labelled(kit.Tr("Command"), command),
		kit.Labelled(kit.Tr("File"), s.PathRow(kit.FileToRead, file, failed)),
		kit.Labelled(kit.Tr("Folder"), s.PathRow(kit.Folder, folder, failed)), kit.Labelled(kit.Tr("Afterwards"), reset))),
		save)
	box.Say(kit.Tr("{port} and {file} are filled in. No shell runs the command. Assistants can run a task, "+
		"but cannot change it."), nil)
	box.OnDropped = file.SetText
	box.Focus(name)
	save.OnTapped = func() {
		edited := task.Task{
			Name: strings.TrimSpace(name.Text), Command: strings.TrimSpace(command.Text), File: kit.CleanPath(file.Text),
			Folder: kit.CleanPath(folder.Text), Reset: resets[reset.SelectedIndex()].Value,
		}
		err := edited.Check()
		if other, missing := s.Tasks.Find(s.Port.Port, edited.Name); missing == nil && other.Name != oldName {
			err = errors.New(kit.Tr("There is a task of that name."))
		}
		if box.Refuses(err) {
			return
		}
		s.Port.Stored.Task = edited.Name
		replaceTask(s, oldName, edited)
		box.Hide()
	}
}
