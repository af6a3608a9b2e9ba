package gui

import (
	"cmp"
	"context"
	"serialdeck/core/notify"
	"serialdeck/core/session"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/widget"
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
	request := paragraph(tr("%s wants to %s", q.Who, actionText(q.Action)))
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

// actionText translates what core says an AI wants to do.
func actionText(action string) string {
	return cmp.Or(map[string]string{
		"change a setting":                                    tr("change a setting"),
		"change the line settings":                            tr("change the line settings"),
		"change the control lines, which may reset the board": tr("change the control lines, which may reset the board"),
		"close the port":                                      tr("close the port"),
		"drop unread or unsent bytes":                         tr("drop unread or unsent bytes"),
		"open the port":                                       tr("open the port"),
		"release the port for another program":                tr("release the port for another program"),
		"reopen the port":                                     tr("reopen the port"),
		"run a shell command":                                 tr("run a shell command"),
		"scan for Modbus slaves":                              tr("scan for Modbus slaves"),
		"send data":                                           tr("send data"),
		"transfer a file":                                     tr("transfer a file"),
		"write to the PLC":                                    tr("write to the PLC"),
		"send a file outside the allowed folders":             tr("send a file outside the allowed folders"),
		"write a file outside the allowed folders":            tr("write a file outside the allowed folders"),
	}[action], action)
}
