package gui

import (
	"context"
	"errors"
	"regexp"
	"serialdeck/core/config"
	"serialdeck/core/vt"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// editList is the dialog for a list that the user keeps. row makes an item's
// widgets, and a function that reads the item back from them.
func editList[T any](w *Window, title, hint string, items []T, row func(T) (fyne.CanvasObject, func() (T, error)), store func(*config.Saved, []T)) {
	rows, readers := container.NewVBox(), map[fyne.CanvasObject]func() (T, error){}
	add := func(item T) {
		widgets, read := row(item)
		remove := widget.NewButtonWithIcon("", theme.DeleteIcon(), nil)
		line := stretch(nil, widgets, remove)
		remove.OnTapped, readers[line] = func() { rows.Remove(line) }, read
		rows.Add(line)
	}
	for _, item := range items {
		add(item)
	}
	if len(items) == 0 {
		add(*new(T))
	}
	scroll, save := container.NewVScroll(rows), primaryButton(tr("Save"))
	scroll.SetMinSize(fyne.NewSize(700, 220))
	s := w.showSheet(title, scroll, widget.NewButtonWithIcon(tr("Add row"), theme.ContentAddIcon(), func() {
		add(*new(T))
		scroll.ScrollToBottom()
	}), save)
	s.say(hint, nil)
	save.OnTapped = func() {
		var edited []T
		for _, line := range rows.Objects {
			item, err := readers[line]()
			if s.say("", err); err != nil {
				return
			}
			edited = append(edited, item)
		}
		w.do(settingsLane, func(ctx context.Context) error {
			return w.Hub.Config.Update(ctx, func(saved *config.Saved) { store(saved, edited) })
		})
		s.Hide()
	}
}

func (w *Window) editQuickCommands() {
	hint := tr("Each row becomes a button. The checksum follows the data; text then gets the line ending.")
	editList(w, tr("Quick commands"), hint, w.Hub.Config.Saved().Quick, func(q config.QuickCommand) (fyne.CanvasObject, func() (config.QuickCommand, error)) {
		name, data, hex := entryWith(q.Name, tr("Name")), entryWith(q.Data, tr("What to send")), widget.NewCheck(tr("Hex"), nil)
		checksum := selectOf(tr("No checksum"), "Modbus CRC", "XOR", tr("Sum"))
		hex.Checked = q.Hex
		checksum.SetSelectedIndex(max(slices.Index(config.Checksums, q.Checksum), 0))
		return stretch(atLeast(140, name), data, container.NewHBox(hex, checksum)), func() (config.QuickCommand, error) {
			q := config.QuickCommand{Name: strings.TrimSpace(name.Text), Data: data.Text, Hex: hex.Checked, Checksum: config.Checksums[checksum.SelectedIndex()]}
			if q.Name == "" {
				return q, errors.New(tr("Every row needs a name."))
			}
			_, err := q.Bytes(w.values().Profile)
			return q, err
		}
	}, func(saved *config.Saved, edited []config.QuickCommand) { saved.Quick = edited })
}

func (w *Window) quickBar() fyne.CanvasObject {
	buttons := container.NewHBox()
	bar := container.NewHScroll(buttons)
	var shown []config.QuickCommand
	w.mirror(func() {
		if commands := w.Hub.Config.Saved().Quick; !slices.Equal(commands, shown) {
			shown, buttons.Objects = commands, nil
			for _, q := range commands {
				buttons.Add(widget.NewButton(q.Name, func() {
					data, err := q.Bytes(w.values().Profile)
					if w.report(err); err == nil {
						w.send(w.tab.target(), data)
						w.focusInput()
					}
				}))
			}
			bar.Refresh()
		}
		setVisible(bar, len(shown) > 0)
	})
	return bar
}

func (w *Window) editHighlights() {
	hint := tr("A line that matches a regular expression, such as (?i)error|fail, is shown bold in its colour.")
	editList(w, tr("Highlights"), hint, w.Hub.Config.Saved().Highlights, func(h config.Highlight) (fyne.CanvasObject, func() (config.Highlight, error)) {
		pattern := entryWith(h.Pattern, tr("Regexp"))
		color := selectOf(tr("Red"), tr("Green"), tr("Yellow"), tr("Blue"), tr("Magenta"), tr("Cyan"))
		color.SetSelectedIndex(min(max(h.Color-1, 0), 5))
		return stretch(nil, pattern, color), func() (config.Highlight, error) {
			_, err := regexp.Compile(pattern.Text)
			if pattern.Text == "" {
				err = errors.New(tr("Every row needs a pattern."))
			}
			return config.Highlight{Pattern: pattern.Text, Color: color.SelectedIndex() + 1}, err
		}
	}, func(saved *config.Saved, edited []config.Highlight) { saved.Highlights = edited })
}

// highlightRules compiles the saved rules when they change.
func (w *Window) highlightRules() []termview.Rule {
	if saved := w.Hub.Config.Saved().Highlights; !slices.Equal(saved, w.highlights) {
		w.highlights, w.rules = saved, nil
		for _, h := range saved {
			pattern, err := regexp.Compile(h.Pattern)
			if w.report(err); err == nil {
				w.rules = append(w.rules, termview.Rule{Pattern: pattern, Color: vt.Indexed(h.Color)})
			}
		}
	}
	return w.rules
}
