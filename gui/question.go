package gui

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"

	"serialdeck/core/notify"
	"serialdeck/core/session"
)

// armTime keeps a click that was meant for something else from allowing a request.
const armTime = 500 * time.Millisecond

// followQuestions shows the oldest waiting question, and takes it away when it is settled or withdrawn.
func (w *Window) followQuestions() {
	var oldest *session.Question
	if waiting := w.Hub.Questions(); len(waiting) > 0 {
		oldest = waiting[0]
	}
	if oldest == w.question {
		return
	}
	if w.question != nil {
		w.questionBox.Hide()
	}
	if w.question = oldest; oldest != nil {
		w.questionBox = w.ask(oldest)
	}
}

func (w *Window) ask(q *session.Question) dialog.Dialog {
	detail := paragraph(q.Detail)
	detail.TextStyle.Monospace, detail.Selectable = true, true
	scroll := container.NewVScroll(detail)
	scroll.SetMinSize(fyne.NewSize(560, 150))
	request := paragraph(tr("%s wants to %s", q.Who, q.Action))
	request.TextStyle.Bold = true
	box := dialog.NewCustomWithoutButtons(tr("Allow this?"), container.NewVBox(
		request, clipped(q.Port), scroll, widget.NewLabel(tr("With no answer by %s, it is denied.", q.Expires.Format("15:04:05"))),
	), w.window)
	answer := func(label string, d session.Decision) *widget.Button {
		return widget.NewButton(label, func() { q.Answer(d) })
	}
	once, always := answer(tr("Allow once"), session.AllowOnce), answer(tr("Allow this client"), session.AllowClient)
	once.Importance, always.Hidden = widget.HighImportance, !q.Lasting
	once.Disable()
	always.Disable()
	w.doThen(nil, func(ctx context.Context) error { return notify.Sleep(ctx, armTime) }, func(error) {
		once.Enable()
		always.Enable()
	})
	box.SetButtons([]fyne.CanvasObject{widget.NewButton(tr("Pause AI"), func() { w.setPaused(true) }), answer(tr("Deny"), session.Deny), always, once})
	box.Show()
	return box
}
