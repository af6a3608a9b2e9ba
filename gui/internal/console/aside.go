package console

import (
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/task"
	"serialdeck/gui/internal/kit"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
)

// aside is what lies over the terminal's screen: a task's output or a crash, which the device has not printed.
type aside struct {
	// run and crashAt are the latest task and crash that have been met.
	run     *task.Run
	crashAt int64
	// showsRun and showsCrash say which of them is shown, if either is.
	showsRun, showsCrash bool
}

// follow returns the text to show. A task that has succeeded gives way to the board's new boot.
func (a *aside) follow(c *console) string {
	const mostLines = 6
	crashes := crash.Latest(c.Port.Port).Crashes
	if run := task.Last(c.Port.Port); run != a.run {
		*a = aside{run: run, crashAt: a.crashAt, showsRun: true}
	}
	if len(crashes) > 0 && crashes[len(crashes)-1].Offset != a.crashAt {
		*a = aside{run: a.run, crashAt: crashes[len(crashes)-1].Offset, showsCrash: true}
	}
	switch {
	case a.showsCrash && len(crashes) > 0:
		last := crashes[len(crashes)-1]
		lines := append([]string{kit.Tr("Crash: %s", last.Cause)}, last.Details()...)
		return strings.Join(lines[:min(len(lines), mostLines)], "\n")
	case a.showsRun && !a.run.HasSucceeded():
		lines := strings.Split(a.run.Output(), "\n")
		title := kit.Tr("Task: %s", a.run.Task.Name)
		if failure := a.run.Failure(); failure != nil {
			title += " – " + kit.Sentence(failure)
		}
		return title + "\n" + strings.Join(lines[max(len(lines)-mostLines+1, 0):], "\n")
	}
	return ""
}

// withAside puts the aside over the top of a terminal, whose size stays as it is.
func (c *console) withAside(terminal fyne.CanvasObject) fyne.CanvasObject {
	text := kit.Clipped("")
	text.TextStyle.Monospace = true
	dismiss := kit.QuietButton(kit.Tr("Close"), nil, func() {
		c.aside.showsRun, c.aside.showsCrash = false, false
		c.Refresh()
		c.Run(kit.Focus)
	})
	card := container.NewStack(kit.NewSurface(theme.ColorNameOverlayBackground, theme.ColorNameInputBorder),
		container.NewBorder(nil, nil, nil, container.NewVBox(dismiss), text))
	over := container.NewVBox(card)
	follow := func() {
		if shown := c.aside.follow(c); shown != text.Text || card.Visible() != (shown != "") {
			text.SetText(shown)
			kit.SetVisible(card, shown != "")
			over.Refresh()
		}
	}
	c.Mirror(follow)
	c.OnTraffic(follow)
	return container.NewStack(terminal, container.New(layout.NewCustomPaddedLayout(4, 0, 4, 20), over))
}
