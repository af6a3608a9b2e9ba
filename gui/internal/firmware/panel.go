// Package firmware is the side panel for flashing a board and reading its crashes.
package firmware

import (
	"errors"
	"path/filepath"
	"serialdeck/core/firmware/crash"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Panel implements kit.View.
type Panel struct{}

// Name implements kit.View.
func (Panel) Name() string { return "firmware" }

// Title implements kit.View.
func (Panel) Title() string { return kit.Tr("Firmware") }

// Build implements kit.View.
func (Panel) Build(s *kit.Scope) fyne.CanvasObject {
	if s.Port == nil {
		return kit.Paragraph(kit.Tr("Open a port to flash its board and see its crashes."))
	}
	images := s.Button(kit.Tr("Zephyr and MCUboot images…"), nil, func() { showImages(s) })
	s.Mirror(func() { kit.SetEnabled(images, s.Status().State.Live()) })
	controls := container.NewVBox(taskControls(s), images, widget.NewSeparator(), elfControls(s))
	return kit.AtLeast(290, container.NewBorder(controls, nil, nil, nil, crashList(s)))
}

func elfControls(s *kit.Scope) fyne.CanvasObject {
	p := s.Port
	field := s.Field(kit.Tr("ELF file"), func(text string) (err error) {
		path := kit.CleanPath(text)
		if path != "" {
			path, err = filepath.Abs(path)
		}
		crash.SetELF(p.Port, path)
		s.SaveToProfile(p, crash.Feature{})
		return err
	})
	field.PlaceHolder = kit.Tr("ELF file, for functions and lines")
	browse := kit.NewButton("", theme.FolderOpenIcon(), func() {
		s.Browse(kit.FileToRead, kit.CleanPath(field.Text), func(path string) {
			field.SetText(path)
			field.Submit()
		}, s.Report)
	})
	fault := kit.Paragraph("")
	s.Mirror(func() {
		field.ShowValue(kit.ShortPath(crash.ELF(p.Port)))
		list := crash.Latest(p.Port)
		if list.Warning != "" {
			kit.SetFault(fault, errors.New(list.Warning))
		} else {
			kit.SetFault(fault, list.Fault)
		}
	})
	return container.NewVBox(kit.Stretch(nil, field, browse), fault)
}

// crashList shows the newest crash first, and the details of that one unless another is clicked.
func crashList(s *kit.Scope) fyne.CanvasObject {
	var listed *crash.List
	var crashes []crash.Crash
	const newest = -1
	chosen := int64(newest)
	at := func(row int) crash.Crash { return crashes[len(crashes)-1-row] }
	list := &termview.Table{
		Columns: []termview.Column{{Title: kit.Tr("Time"), Width: 8}, {Title: kit.Tr("Crash"), Width: 12, Grow: 1}},
		Empty:   kit.Tr("No crash has been seen."), NoSelection: true,
		Cell: func(row, column int) termview.Cell {
			cell := termview.Cell{Text: []string{kit.ShortTime(at(row).Time), at(row).Summary()}[column]}
			if at(row).Offset == chosen || chosen == newest && row == 0 {
				cell.Style = termview.Alert
			}
			return cell
		},
		OnCell: func(row, _ int) {
			offset := at(row).Offset
			chosen = offset
			if row == 0 {
				chosen = newest
			}
			s.ShowLine(s.Port, offset)
		},
	}
	text := kit.Paragraph("")
	text.Selectable = true
	s.Mirror(func() {
		if latest := crash.Latest(s.Port.Port); latest != listed {
			listed, crashes = latest, latest.All()
		}
		if len(crashes) > 0 {
			list.Columns[0].Width = len(kit.ShortTime(crashes[0].Time))
		}
		list.Rows = len(crashes)
		var details []string
		for _, each := range slices.Backward(crashes) {
			if each.Offset == chosen || chosen == newest {
				details = append([]string{each.Cause}, each.Details()...)
				break
			}
		}
		kit.SetLabel(text, strings.Join(details, "\n"))
	})
	split := container.NewVSplit(s.Table(list, nil), container.NewVScroll(text))
	split.Offset = 0.3
	return split
}
