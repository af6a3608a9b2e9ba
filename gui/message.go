package gui

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/gui/internal/kit"
	"strings"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// mostOffers is how many buttons a notice can have.
const mostOffers = 2

var faultIcon = sync.OnceValue(func() fyne.Resource { return theme.NewErrorThemedResource(theme.ErrorIcon()) })

// notice is something for the user to know, and perhaps what they can do about it.
type notice struct {
	text    string
	isFault bool
	offers  []offer
	dismiss func()
}

type offer struct {
	label string
	act   func()
}

// messageLine is the window's one place for notices. It is always there, so it never covers or moves anything.
// The latest message goes before the panes' advice.
type messageLine struct {
	*Window
	latest notice
	// held is news that waits until a fault has been read.
	held notice
	// show is the widgets' mirror.
	show func()
}

func (m *messageLine) build() fyne.CanvasObject {
	var shown notice
	icon, text, background := widget.NewIcon(nil), kit.Clipped(""), kit.NewSurface("", "")
	whole := kit.QuietButton(kit.Tr("Read all"), nil, func() { m.showWhole(shown.text) })
	buttons := container.NewHBox(whole)
	var offers [mostOffers]*kit.Button
	for i := range offers {
		offers[i] = kit.NewButton("", nil, func() { shown.offers[i].act() })
		buttons.Add(offers[i])
	}
	buttons.Add(kit.QuietButton("", theme.CancelIcon(), func() { shown.dismiss() }))
	row := kit.Stretch(container.NewPadded(icon), text, buttons)
	m.show = func() {
		shown = m.current()
		kit.SetVisible(row, shown.text != "")
		background.SetFill(shown.fill())
		if shown.text == "" {
			return
		}
		for i, button := range offers {
			kit.SetVisible(button, i < len(shown.offers))
			if i < len(shown.offers) {
				kit.SetButton(button, shown.offers[i].label, widget.MediumImportance)
			}
		}
		if wanted := shown.icon(); icon.Resource != wanted {
			icon.SetResource(wanted)
		}
		kit.SetLabel(text, strings.ReplaceAll(shown.text, "\n", " · "))
		room := background.Size().Width - icon.MinSize().Width - buttons.MinSize().Width - 4*theme.InnerPadding()
		if !whole.Visible() {
			room -= whole.MinSize().Width + theme.Padding()
		}
		kit.SetVisible(whole, shown.isFault || fyne.MeasureText(text.Text, theme.TextSize(), text.TextStyle).Width > room)
	}
	m.scope.Mirror(m.show)
	gap := theme.Padding() // It takes the gaps above and below, which leaves the log one more row.
	return container.New(layout.NewCustomPaddedLayout(-gap, -gap, 0, 0), background, kit.OneRow(row))
}

func (n notice) icon() fyne.Resource {
	if n.isFault {
		return faultIcon()
	}
	return theme.InfoIcon()
}

func (n notice) fill() fyne.ThemeColorName {
	if n.text == "" {
		return ""
	}
	return kit.ColorChosen
}

func (m *messageLine) current() notice {
	if m.latest.text != "" {
		return m.latest
	}
	return m.panes.advice()
}

func (m *messageLine) showWhole(text string) {
	paragraph := kit.Paragraph(text)
	paragraph.Selectable = true
	scroll := container.NewVScroll(paragraph)
	scroll.SetMinSize(fyne.NewSize(640, 220))
	m.host.ShowDialog(kit.Tr("Message"), scroll, nil)
}

func (m *messageLine) set(n notice) {
	if n.text == "" && m.latest.text == "" {
		return
	}
	n.dismiss = m.hide
	m.latest = n
	m.show()
	m.Hub.Changed.Raise() // The refresh that follows lays the line out.
}

func (m *messageLine) hide() {
	next := m.held
	m.held = notice{}
	m.set(next)
}

// announce shows news that nobody has asked for, but not in place of a fault.
func (m *messageLine) announce(text string) {
	if m.latest.isFault {
		m.held = notice{text: text}
		return
	}
	m.keep(text)
}

// report shows a fault until it is dismissed, or the next click.
func (m *messageLine) report(err error) {
	if err != nil {
		m.set(notice{text: kit.Sentence(err), isFault: true})
	}
}

// keep shows news for as long.
func (m *messageLine) keep(text string, offers ...offer) { m.set(notice{text: text, offers: offers}) }

// inform shows news for about as long as it takes to read.
func (m *messageLine) inform(text string) {
	shownFor := max(5*time.Second, time.Duration(len(text))*100*time.Millisecond)
	m.keep(text)
	m.host.DoThen(nil, func(ctx context.Context) error { return notify.Sleep(ctx, shownFor) }, func(error) {
		if m.latest.text == text {
			m.hide()
		}
	})
}
