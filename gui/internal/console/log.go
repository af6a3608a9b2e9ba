package console

import (
	"serialdeck/core/app/workspace"
	"serialdeck/core/record/lines"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Log shows traffic as lines, with who sent them.
type Log struct{}

// Name implements kit.View.
func (Log) Name() string { return "log" }

// Title implements kit.View.
func (Log) Title() string { return kit.Tr("Log") }

// Build implements kit.View.
func (Log) Build(s *kit.Scope) fyne.CanvasObject { return buildLog(s, false) }

// Hex shows every byte.
type Hex struct{}

// Name implements kit.View.
func (Hex) Name() string { return "hex" }

// Title implements kit.View.
func (Hex) Title() string { return kit.Tr("Hex") }

// Build implements kit.View.
func (Hex) Build(s *kit.Scope) fyne.CanvasObject { return buildLog(s, true) }

func buildLog(s *kit.Scope, inHex bool) fyne.CanvasObject {
	c := newConsole(s)
	log := c.log
	if inHex {
		log = c.hex
	}
	s.Mirror(func() {
		values := s.Values()
		format := termview.Format{
			Options: lines.OptionsFor(values), Timestamps: values.ShowTimestamp, Delta: values.DeltaTime,
			AutoScroll: values.AutoScroll,
		}
		format.Hex = inHex
		log.SetFormat(format)
		log.Rules = c.rules.of(s)
		c.followCrashes()
		c.view.Display(log, nil, s.Palette(), float32(values.FontSize))
	})
	s.Travel = &kit.Travel{Time: log.Time, GoTo: func(offset int64) { reveal(log, offset) }}
	find := newLogFind(c, log)
	c.offerLogCommands(log, find)
	below := container.NewVBox(c.hiddenLinesBar(inHex), find.bar, c.quickBar(), c.inputBar())
	return container.NewBorder(nil, below, nil, nil, c.withJumpButton(log))
}

// hidingPlot returns the port's plot that keeps its lines out of the log, or nil.
func (c *console) hidingPlot() *workspace.Plot {
	stored := &c.Port.Stored
	for i := range stored.Copies {
		if stored.Copies[i].Plot.HideLines {
			return &stored.Copies[i].Plot
		}
	}
	if stored.Plot.HideLines {
		return &stored.Plot
	}
	return nil
}

// hiddenLinesBar says so while the plot keeps its lines out of the log.
func (c *console) hiddenLinesBar(inHex bool) fyne.CanvasObject {
	bar := kit.Stretch(nil, kit.Clipped(kit.Tr("The plotted lines are hidden.")),
		kit.QuietButton(kit.Tr("Show them"), nil, func() {
			for plot := c.hidingPlot(); plot != nil; plot = c.hidingPlot() {
				plot.HideLines = false
			}
			c.Refresh()
		}))
	c.Mirror(func() { kit.SetVisible(bar, c.hidingPlot() != nil && !inHex) })
	return bar
}

func (c *console) offerLogCommands(log *termview.Log, find *logFind) {
	stepBookmark := func(direction int) func() {
		return func() {
			if !log.StepBookmark(direction) {
				c.Inform(kit.Tr("There are no bookmarks. Click a line, and choose Bookmark."))
			}
			c.Refresh()
		}
	}
	c.Offer(kit.Clear, c.clear)
	c.Offer(kit.ShareSelection, func() { c.shareSelection(log) })
	c.Offer(kit.Save, func() { c.saveText(log.Options(), find.filter) })
	c.Offer(kit.NextBookmark, stepBookmark(1))
	c.Offer(kit.PreviousBookmark, stepBookmark(-1))
	c.Offer(kit.Bookmark, func() {
		log.ToggleBookmark()
		c.Refresh()
	})
	c.OfferMenu(func() []*fyne.MenuItem {
		save := kit.Tr("Save as text…")
		if find.filter.Narrows() {
			save = kit.Tr("Save the filtered lines…")
		}
		items := []*fyne.MenuItem{
			c.item(kit.Tr("Copy"), kit.Copy),
			fyne.NewMenuItem(kit.Tr("Select all"), func() { c.view.TypedShortcut(&fyne.ShortcutSelectAll{}) }),
			c.item(kit.Tr("Filter"), kit.Filter), c.item(kit.Tr("Bookmark"), kit.Bookmark),
			c.item(kit.Tr("Clear"), kit.Clear), c.item(save, kit.Save),
		}
		if c.Hub.HasAssistant() {
			items = append(items, c.item(kit.Tr("Share with AI"), kit.ShareSelection))
		}
		return append(items, fyne.NewMenuItemSeparator(),
			c.keyItem(kit.Tr("Times"), "show_timestamp"), c.keyItem(kit.Tr("Auto-scroll"), "auto_scroll"))
	})
}
