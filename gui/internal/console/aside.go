package console

import (
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/task"
	"serialdeck/gui/internal/kit"
	"strings"
)

// aside is what is said beside the terminal's screen: a task's output or a crash, which the device has not printed.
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
		if a.run.Failure() == nil {
			return title + "\n" + lines[len(lines)-1]
		}
		title += " – " + kit.Sentence(a.run.Failure())
		return title + "\n" + strings.Join(lines[max(len(lines)-mostLines+1, 0):], "\n")
	}
	return ""
}

// remarkOnAside has the window's message line show the aside.
func (c *console) remarkOnAside() {
	shown := ""
	c.Remark = func() string { return c.aside.follow(c) }
	c.OnTraffic(func() {
		if text := c.aside.follow(c); text != shown {
			shown = text
			c.Refresh()
		}
	})
}
