package console

import (
	"math"
	"reflect"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// quickBar has a button for each quick command, with controls for its parameters, and a menu for each group.
// Below is the reply to the last one, if any expects a reply.
func (c *console) quickBar() fyne.CanvasObject {
	buttons, reply := container.NewHBox(), kit.Clipped("")
	bar := container.NewHScroll(buttons)
	var shown []config.QuickCommand
	var format frame.Format
	var mirrors []func()
	c.Mirror(func() {
		commands := c.Lists().Quick
		chosen, _ := c.Formats.Get(c.Values().FrameFormat) // With none there are no messages.
		if !reflect.DeepEqual(commands, shown) || !reflect.DeepEqual(chosen, format) {
			shown, format = commands, chosen
			buttons.Objects, mirrors = c.quickButtons(commands)
			if c.isLent && len(format.Messages) > 0 {
				buttons.Add(c.Button(kit.Tr("Send a message…"), nil, func() { askMessage(c.Scope) }))
			}
			bar.Refresh()
		}
		for _, mirror := range mirrors {
			mirror()
		}
		kit.SetVisible(bar, len(buttons.Objects) > 0)
		kit.SetVisible(reply, slices.ContainsFunc(shown, func(q config.QuickCommand) bool {
			return q.Expect != "" || q.Message != "" || q.Checksum == config.Framed && len(format.Messages) > 0
		}))
		c.answer.showIn(reply)
	})
	box := container.NewVBox(bar, reply)
	box.Hidden = c.Port.IsFile()
	return box
}

func (c *console) quickButtons(commands []config.QuickCommand) (buttons []fyne.CanvasObject, mirrors []func()) {
	groups := map[string][]*fyne.MenuItem{}
	for _, q := range commands {
		act := c.Action(func() { SendQuick(c.Scope, q) })
		shown := slices.DeleteFunc(slices.Clone(q.Parameters), func(p config.Parameter) bool { return p.Show == "" })
		if q.Group != "" && len(shown) == 0 {
			if groups[q.Group] == nil {
				buttons = append(buttons, kit.MenuButton(q.Group, func() []*fyne.MenuItem { return groups[q.Group] }))
			}
			groups[q.Group] = append(groups[q.Group], fyne.NewMenuItem(q.Name, act))
			continue
		}
		buttons = append(buttons, kit.NewButton(q.Name, nil, act))
		for _, p := range shown {
			if len(shown) > 1 {
				buttons = append(buttons, widget.NewLabel(p.Name))
			}
			control, mirror := c.parameterControl(q, p, act)
			buttons, mirrors = append(buttons, control), append(mirrors, mirror)
		}
	}
	return buttons, mirrors
}

// parameterControl also returns a function that shows a value which was chosen in another pane.
func (c *console) parameterControl(q config.QuickCommand, p config.Parameter, send func()) (fyne.CanvasObject, func()) {
	values := c.valuesOf(q)
	if _, isChosen := values[p.Name]; !isChosen {
		values[p.Name] = p.Value
	}
	slot := slotOf(c.Scope, q, p)
	if p.Show == config.AsSlider && canSlide(slot) {
		return newSlider(slot, values, send)
	}
	entry := newValueEntry(slot, values[p.Name])
	entry.OnFocus = func() { c.OnFocus() }
	entry.OnChanged = func(text string) { values[p.Name] = text }
	entry.OnSubmitted = func(string) { send() }
	return kit.AtLeast(110, entry), func() {
		if entry.Text != values[p.Name] {
			entry.SetText(values[p.Name])
		}
	}
}

func canSlide(slot *frame.Slot) bool {
	if slot == nil || !slot.IsNumber() || slot.IsArray() || slot.Choices() != nil || slot.Flags != "" {
		return false
	}
	low, high := slot.Range()
	return low < high && !math.IsInf(high-low, 0)
}

// newSlider sends when it is let go, so that the device never gets the values on the way.
func newSlider(slot *frame.Slot, values map[string]string, send func()) (fyne.CanvasObject, func()) {
	low, high := slot.Range()
	slider, label, shown := widget.NewSlider(low, high), widget.NewLabel(""), ""
	slider.Step = 0
	showValue := func() {
		shown = values[slot.Name]
		label.SetText(strings.TrimSpace(shown + " " + slot.Unit))
	}
	perUnit := math.Pow(10, 2-math.Floor(math.Log10(high-low))) // A pixel is worth no more digits.
	slider.OnChanged = func(value float64) {
		values[slot.Name] = codec.Digits(slot.Nearest(math.Round(value*perUnit) / perUnit))
		showValue()
	}
	slider.OnChangeEnded = func(float64) { send() }
	return container.NewHBox(kit.AtLeast(150, slider), kit.AtLeast(60, label)), func() {
		if shown != values[slot.Name] {
			number, _ := codec.Number(values[slot.Name]) // What is no number is refused when it is sent.
			slider.Value = min(max(number, low), high)
			slider.Refresh()
			showValue()
		}
	}
}
