package assistant

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/gui/internal/kit"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// FollowQuestions shows the oldest waiting question, and takes it away when it is settled or withdrawn.
func FollowQuestions(s *kit.Scope) {
	var shown *access.Question
	var box *kit.Dialog
	s.Mirror(func() {
		var oldest *access.Question
		if waiting := s.Hub.Gate.Questions(); len(waiting) > 0 {
			oldest = waiting[0]
		}
		if oldest == shown {
			return
		}
		if shown != nil {
			box.Hide()
		}
		shown = oldest
		if oldest != nil {
			box = ask(s, oldest)
		}
	})
}

// ask has no main button: an Enter that was meant for the device must never allow a request.
func ask(s *kit.Scope, q *access.Question) *kit.Dialog {
	detail := kit.Paragraph(q.Detail)
	detail.TextStyle.Monospace, detail.Selectable = true, true
	scroll := container.NewVScroll(detail)
	scroll.SetMinSize(fyne.NewSize(560, 150))
	request := kit.Paragraph(kit.Tr("%s wants to %s", q.Who, strings.TrimSpace(kit.Term(q.Action)+" "+q.Subject)))
	request.TextStyle.Bold = true
	deadline := widget.NewLabel(kit.Tr("With no answer by %s, it is denied.", q.Expires.Format("15:04:05")))

	once := kit.NewButton(kit.Tr("Allow once"), nil, func() { q.Answer(access.AllowOnce) })
	always := kit.NewButton(kit.Tr("Allow this client"), nil, func() { q.Answer(access.AllowClient) })
	once.Importance = widget.HighImportance
	once.Disable()
	always.Disable()
	s.DoThen(nil, func(ctx context.Context) error { return notify.Sleep(ctx, kit.ArmTime) }, func(error) {
		once.Enable()
		// It is never hidden, so that Allow once keeps its place from one question to the next.
		kit.SetEnabled(always, q.Lasting)
	})
	pause := kit.NewButton(kit.Tr("Pause AI"), nil, func() { SetPaused(s.Host, true) })
	box := s.ShowDialog(kit.Tr("Allow this?"), container.NewVBox(request, kit.Clipped(q.Port), scroll, deadline), nil,
		pause, always, once)
	box.Dismiss.SetText(kit.Tr("Deny"))
	box.OnClosed = func() { q.Answer(access.Deny) }
	return box
}
