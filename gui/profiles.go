package gui

import (
	"cmp"
	"context"
	"path/filepath"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// adopt lists a prepared port with what was stored for it.
func (w *Window) adopt(prepared *session.Port, stored workspace.ListedPort) *kit.Listed {
	p := w.entryFor(prepared)
	p.Stored = stored
	p.Stored.View = viewNamed(stored.View).Name()
	listingOf(p).viewInSettings = console.ViewFor(prepared.Status().View)
	return p
}

// openProfile connects with a profile's settings. It asks before it changes a port that is open.
func (w *Window) openProfile(name string, line uart.Settings) {
	profile, err := w.Profiles.Get(name)
	if err != nil {
		w.message.report(err)
		return
	}
	if name == w.Profile && w.ProfilePort != "" {
		profile.Device = workspace.Device{Name: w.ProfilePort}
	}
	if i := slices.IndexFunc(w.ports,
		func(p *kit.Listed) bool { return p.Profile() == profile.Name && listingOf(p).connected }); i >= 0 {
		w.panes.reveal(w.ports[i])
		return
	}
	inUse := slices.IndexFunc(w.ports, func(p *kit.Listed) bool {
		return listingOf(p).connected && profile.Device.Is(p.Status().Info)
	})
	if inUse < 0 {
		w.applyProfile(profile, line)
		return
	}
	text := kit.Paragraph(kit.Tr("%s is open. The profile replaces its settings, DTR and RTS, tasks and triggers.",
		w.ports[inUse].Title()))
	w.host.Confirm(kit.Tr("Apply the profile %s?", profile.Name), text, kit.Tr("Apply"), func() {
		w.applyProfile(profile, line)
	})
}

func (w *Window) applyProfile(profile workspace.Profile, line uart.Settings) {
	var prepared *session.Port
	w.host.DoThen(nil, func(ctx context.Context) (err error) {
		prepared, err = w.PrepareProfile(ctx, profile, line)
		return err
	}, func(err error) {
		w.message.report(err)
		if prepared == nil {
			return
		}
		p := w.adopt(prepared, workspace.ListedPort{Setup: profile.Setup, History: w.entryFor(prepared).Stored.History})
		w.panes.reveal(p)
		w.panes.choose(w.panes.focused, p, p.Stored.View)
		if err == nil { // A setting that could not be read may be the speed.
			w.connect(p)
		}
	})
}

func (w *Window) showProfileDialog(p *kit.Listed) {
	old, _ := w.Profiles.Get(p.Profile())
	name, save := kit.NewEntry(old.Name, kit.Tr("Such as gateway or esp32 dev")), kit.MainButton(kit.Tr("Save"))
	atStart := kit.NewCheck(kit.Tr("Connect again at start (this resets some boards)"), nil)
	logs := kit.NewCheck(kit.Tr("Log to a file at each connect"), nil)
	atStart.Checked, logs.Checked = old.ConnectAtStart, old.Logging.Path != ""
	var box *kit.Dialog
	logging := w.newLogForm(old.Logging, func(err error) { box.Refuses(err) })
	logging.path.OnChanged = func(string) { logs.SetChecked(true) }
	polling := cmp.Or(w.PollingOf(p.Port), old.Polling)
	polls := kit.NewCheck(describePolling(polling), nil)
	polls.Checked, polls.Hidden = old.Polling != nil || polling != nil && old.Name == "", polling == nil
	content := container.NewVBox(kit.Form(kit.Labelled(kit.Tr("Name"), name)), atStart, polls, logs,
		kit.Form(logging.rows...))
	box = w.host.ShowDialog(kit.Tr("Save %s as a profile", p.Title()), content, save)
	box.Say(kit.Tr("It keeps the device, its settings, the view, quick commands, highlights, maps, tasks and triggers."),
		nil)
	box.Focus(name)
	name.TypedShortcut(&fyne.ShortcutSelectAll{})
	save.OnTapped = func() {
		lists := w.host.ListsOf(p)
		profile := workspace.Profile{
			Name: strings.TrimSpace(name.Text), Setup: w.Capture(p.Port, p.Stored.Setup), ConnectAtStart: atStart.Checked,
			Quick: lists.Quick, Highlights: lists.Highlights,
		}
		if polls.Checked {
			profile.Polling = polling
		}
		var err error
		if logs.Checked {
			profile.Logging, err = logging.read()
		}
		if other, missing := w.Profiles.Get(profile.Name); err == nil && missing == nil && other.Name != old.Name &&
			!box.HasWarned(other.Name) {
			err = box.Warning(other.Name, kit.Tr("There is a profile of that name. Press Save again to replace it."))
		}
		if !box.Refuses(err) {
			w.saveProfile(p, profile, box)
		}
	}
}

func describePolling(polling *workspace.Polling) string {
	if polling == nil {
		return ""
	}
	seconds := notify.Millis(polling.EveryMs).Seconds()
	if polling.Log.Path == "" {
		return kit.Tr("Poll the registers at each connect, every %g s", seconds)
	}
	return kit.Tr("Poll every %g s at each connect, and log the values to %.30s", seconds, filepath.Base(polling.Log.Path))
}

func (w *Window) saveProfile(p *kit.Listed, profile workspace.Profile, box *kit.Dialog) {
	save := func(ctx context.Context) error { return w.SaveProfile(ctx, p.Port, profile) }
	w.host.DoThen(kit.SettingsLane, save, func(err error) {
		if !box.Refuses(err) {
			box.Hide()
		}
	})
}

func (w *Window) deleteProfile(name string) {
	w.host.Confirm(kit.Tr("Delete this profile?"), kit.Clipped(name), kit.Tr("Delete"), func() {
		w.host.Do(kit.SettingsLane, func(ctx context.Context) error { return w.DeleteProfile(ctx, name) })
	})
}
