package gui

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/gui/internal/kit"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// notice is a message that floats over what is behind it, and so never moves the layout.
type notice struct {
	layer, card *fyne.Container
	icon        *widget.Icon
	text        *widget.Label
	action      *kit.Button
}

func newNotice(atTop bool, dismiss func()) *notice {
	n := &notice{icon: widget.NewIcon(nil), text: kit.Paragraph(""), action: kit.NewButton("", nil, nil)}
	buttons := container.NewCenter(container.NewHBox(n.action, kit.QuietButton("", theme.CancelIcon(), dismiss)))
	n.card = container.NewStack(kit.NewSurface(theme.ColorNameOverlayBackground, theme.ColorNameInputBorder),
		container.NewPadded(kit.Stretch(container.NewCenter(n.icon), n.text, buttons)))
	n.card.Hide()
	n.layer = container.New(floating{atTop}, n.card)
	return n
}

// show hides the notice if there is no text, and its button if there is no action.
func (n *notice) show(icon fyne.Resource, text, action string) {
	if text == n.text.Text && action == n.action.Text {
		return
	}
	n.icon.SetResource(icon)
	n.text.SetText(text)
	n.action.Hidden = action == ""
	n.action.SetText(action)
	n.card.Hidden = text == ""
	n.layer.Refresh()
}

// floating places a card at the right, near the top or above the input line.
type floating struct{ atTop bool }

func (floating) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (f floating) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	const widest, margin, aboveInput = 520, 16, 76
	card, width := objects[0], min(size.Width-2*margin, widest)
	for range 2 { // Its height is known only once its text has wrapped.
		card.Resize(fyne.NewSize(width, card.MinSize().Height))
	}
	y := max(size.Height-card.Size().Height-aboveInput, 0)
	if f.atTop {
		y = margin / 2
	}
	card.Move(fyne.NewPos(size.Width-width-margin, y))
}

// messageBox shows the latest fault until it is dismissed or the next click, and other news for a moment.
type messageBox struct {
	*Window
	notice *notice
}

func (m *messageBox) build() fyne.CanvasObject {
	m.notice = newNotice(false, m.hide)
	m.notice.text.Selectable = true
	return m.notice.layer
}

func (m *messageBox) hide() { m.notice.show(nil, "", "") }

func (m *messageBox) report(err error) {
	if err != nil {
		m.notice.show(theme.NewErrorThemedResource(theme.ErrorIcon()), kit.Sentence(err), "")
	}
}

// keep shows news until it is dismissed.
func (m *messageBox) keep(text string) { m.notice.show(theme.InfoIcon(), text, "") }

func (m *messageBox) inform(text string) {
	const shownFor = 5 * time.Second
	m.keep(text)
	m.host.DoThen(nil, func(ctx context.Context) error { return notify.Sleep(ctx, shownFor) }, func(error) {
		if m.notice.text.Text == text {
			m.hide()
		}
	})
}
