package kit

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// GuardEdits makes Escape ask before it drops what has been changed in the dialog from now on.
func (s *Dialog) GuardEdits() { s.unedited = appendInputs([]string{}, s.content) }

// warnsOfEdits warns once of each state that Escape would drop.
func (s *Dialog) warnsOfEdits() bool {
	if s.unedited == nil {
		return false
	}
	now := appendInputs([]string{}, s.content)
	if slices.Equal(now, s.unedited) || fmt.Sprint(now) == s.warnedAbout {
		return false
	}
	s.Say("", s.Warning(fmt.Sprint(now), Tr("There are changes that are not saved. Press Escape again to drop them.")))
	return true
}

// appendInputs adds what each control in o holds.
func appendInputs(all []string, o fyne.CanvasObject) []string {
	var parts []fyne.CanvasObject
	switch o := o.(type) {
	case *Entry:
		return append(all, o.Text)
	case *Select:
		return append(all, o.Selected)
	case *Check:
		return append(all, fmt.Sprint(o.Checked))
	case *fyne.Container:
		parts = o.Objects
	case *container.Scroll:
		parts = []fyne.CanvasObject{o.Content}
	case *container.AppTabs:
		for _, tab := range o.Items {
			parts = append(parts, tab.Content)
		}
	}
	for _, part := range parts {
		all = appendInputs(all, part)
	}
	return all
}
