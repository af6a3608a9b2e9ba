package console

import (
	"context"
	"fmt"
	"path/filepath"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/source"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"strings"
	"time"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// openSource follows a click on a byte of a row of the log. line is the text of the line that the row belongs to.
func (c *console) openSource(row string, at int, line string) {
	const reach = 6
	place, isNamed := source.At(row, at)
	if !isNamed {
		return
	}
	var lines []string
	var first int
	port := c.Port.Port
	c.DoThen(c.Port, func(context.Context) (err error) {
		place, err = source.Find(port, place, crash.Latest(port).AddressesIn(line, -1, time.Now()))
		if err == nil {
			lines, first, err = place.Around(reach)
		}
		return err
	}, func(err error) {
		if c.Report(err); err == nil {
			c.showSource(place, lines, first)
		}
	})
}

func (c *console) showSource(place source.Place, lines []string, first int) {
	for i, text := range lines {
		mark := " "
		if first+i == place.Line {
			mark = ">"
		}
		lines[i] = fmt.Sprintf("%s%5d  %.80s", mark, first+i, vt.Plain(strings.ReplaceAll(text, "\t", "    ")))
	}
	code := widget.NewLabel(strings.Join(lines, "\n"))
	code.TextStyle.Monospace = true
	editor := kit.NewEntry(c.Values().Editor, "code -g {file}:{line}")
	open := kit.MainButton(kit.Tr("Open in the editor"))
	box := c.ShowDialog(fmt.Sprintf("%s:%d", filepath.Base(place.File), place.Line), container.NewVBox(
		kit.Clipped(kit.ShortPath(place.File)), code, kit.Form(kit.Labelled(kit.Tr("Editor"), editor))), open)
	open.OnTapped = func() {
		if !box.Refuses(place.Open(c.Context(), editor.Text)) {
			c.SetKey("editor", editor.Text)
			box.Hide()
		}
	}
}
