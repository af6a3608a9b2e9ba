// Package snapshots has the dialogs that save a slave's values, compare them, and write them back.
package snapshots

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/gui/internal/kit"
	"strings"
	"time"

	"fyne.io/fyne/v2"
)

// AskSave saves the values of a map's slave.
func AskSave(s *kit.Scope, m regmap.Map) {
	suggestion := strings.TrimSpace(fmt.Sprintf("%.40s %d %s", m.Name, m.Slave, time.Now().Format(time.DateOnly)))
	name, save := kit.NewEntry(s.Snapshots.FreeName(suggestion), ""), kit.MainButton(kit.Tr("Save"))
	box := s.ShowDialog(kit.Tr("Save the values of slave %d", m.Slave), kit.Form(kit.Labelled(kit.Tr("Name"), name)), save)
	box.Say(kit.Tr("Every row is read now."), nil)
	box.Focus(name)
	name.TypedShortcut(&fyne.ShortcutSelectAll{})
	save.OnTapped = func() {
		var taken snapshot.Snapshot
		wanted, target := strings.TrimSpace(name.Text), s.Target()
		overwrite := box.HasWarned(wanted)
		if s.Snapshots.IsSaved(wanted) && !overwrite {
			box.Refuses(box.Warning(wanted, kit.Tr("There is a snapshot of that name. Press Save again to replace it.")))
			return
		}
		save.Disable()
		box.Say(kit.Tr("reading…"), nil)
		s.UsePort(nil, func(ctx context.Context) (err error) {
			taken, err = s.Snapshots.Backup(ctx, s.Engineer, target, wanted, m, overwrite)
			return err
		}, func(err error) {
			save.Enable()
			if box.Refuses(err) {
				return
			}
			box.Hide()
			if unread := taken.Unread(); unread != nil {
				s.Report(errors.New(kit.Tr("%s is saved, but %d rows could not be read: %.200s", taken.Name, len(unread),
					strings.Join(unread, ", "))))
				return
			}
			s.Inform(kit.Tr("%s is saved, with %d values.", taken.Name, len(taken.Values)))
		})
	}
}
