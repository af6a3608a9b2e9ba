package console

import (
	"maps"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

var (
	contextSizes = []int{0, 1, 2, 5, 10}
	// leastLevels lists the lowest level that each choice shows.
	leastLevels = []lines.Level{lines.NoLevel, lines.Info, lines.Warning, lines.Error}
)

// filterBar holds what hides lines. All of it counts for as long as the bar is in sight.
func (f *logFind) filterBar() (bar fyne.CanvasObject, fault *widget.Label) {
	only := f.entry(&f.choices.Filter, kit.Tr("Only lines with"))
	exclude := f.entry(&f.choices.Exclude, kit.Tr("Hide lines with"))
	only.OnSubmitted = func(string) { f.Report(describeFault(f.fault)) }
	exclude.OnSubmitted = only.OnSubmitted
	around := kit.NewSelect("±0", "±1", "±2", "±5", "±10")
	around.OnChanged = func(string) {
		f.choices.Context = contextSizes[around.SelectedIndex()]
		f.Refresh()
	}
	level := kit.NewSelect(kit.Tr("All levels"), kit.Tr("Info and up"), kit.Tr("Warnings, errors"), kit.Tr("Errors"))
	level.OnChanged = func(string) {
		f.choices.Least = int(leastLevels[level.SelectedIndex()])
		f.Refresh()
	}
	tags, fault := kit.MenuButton("", f.tagItems), widget.NewLabel(kit.Tr("not valid"))
	fault.Importance = widget.DangerImportance
	closeBar := kit.NewButton("", theme.CancelIcon(), func() {
		f.choices.Filtering = false
		f.Refresh()
		f.Run(kit.Focus)
	})
	f.Offer(kit.Filter, func() { f.openAt(&f.choices.Filtering, only) })
	f.Mirror(func() {
		kit.SetEnabled(around, f.choices.Filter != "")
		kit.SetSelected(around, max(slices.Index(contextSizes, f.choices.Context), 0))
		kit.SetSelected(level, max(slices.Index(leastLevels, lines.Level(f.choices.Least)), 0))
		label := kit.Tr("All tags")
		if f.choices.Tags != "" {
			label = kit.Tr("Tags: %.16s", strings.Join(splitTags(f.choices.Tags), ", "))
		}
		kit.SetButton(tags, label, widget.MediumImportance)
	})
	kind := f.selector(&f.choices.FilterKind, kit.Tr("Text"), kit.Tr("Regexp"), kit.Tr("Hex"))
	return kit.Bar(kit.Wide(240, container.NewGridWithColumns(2, only, exclude)), fault, kind, around, level,
		container.NewHBox(tags, closeBar)), fault
}

func splitTags(stored string) []string {
	if stored == "" {
		return nil
	}
	return strings.Split(stored, "\n")
}

// tagItems offers the chosen tags, and those of the latest lines.
func (f *logFind) tagItems() []*fyne.MenuItem {
	const lookedAt, mostTags = 256 << 10, 40
	j, chosen := f.shown.Journal, splitTags(f.choices.Tags)
	seen := map[string]bool{}
	for _, tag := range chosen {
		seen[tag] = true
	}
	for line := range lines.Scan(j, lines.OptionsFor(f.Values()), max(j.End()-lookedAt, 0), j.End()) {
		if tag := lines.TagOf(line.Text()); tag != "" && line.Kind == journal.Received && len(seen) < mostTags {
			seen[tag] = true
		}
	}
	if len(seen) == 0 {
		none := kit.Tr("No tag of ESP-IDF, Arduino or Zephyr is in the latest lines")
		return []*fyne.MenuItem{kit.MenuItem(none, false, nil)}
	}
	choice := func(label string, isChosen bool, tags []string) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Checked: isChosen, Action: func() {
			f.choices.Tags = strings.Join(tags, "\n")
			f.Refresh()
		}}
	}
	items := []*fyne.MenuItem{choice(kit.Tr("All tags"), chosen == nil, nil)}
	for _, tag := range slices.Sorted(maps.Keys(seen)) {
		toggled := slices.DeleteFunc(slices.Clone(chosen), func(other string) bool { return other == tag })
		isChosen := len(toggled) < len(chosen)
		if !isChosen {
			toggled = append(toggled, tag)
		}
		items = append(items, choice(tag, isChosen, toggled))
	}
	return items
}
