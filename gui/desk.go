package gui

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/capture"
	"serialdeck/core/session"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"slices"
	"time"
)

const (
	maxRecent = 10
	// saveRest is how long a change to the window may stay unsaved.
	saveRest = 2 * time.Second
)

// deskKeeper saves the ports and panes, and brings them back at the next start.
type deskKeeper struct {
	*Window
	recent  []string
	changed notify.Signal
	// restored is set once there is a desk worth saving, and saved is the last one that was.
	restored bool
	saved    workspace.Desk
}

func (d *deskKeeper) noteRecent(name string) {
	others := slices.DeleteFunc(slices.Clone(d.recent), func(other string) bool { return other == name })
	d.recent = append([]string{name}, others[:min(len(others), maxRecent-1)]...)
}

func (d *deskKeeper) capture() workspace.Desk {
	d.panes.noteDividers()
	desk := workspace.Desk{Recent: d.recent, Dividers: d.panes.dividers}
	for _, p := range d.ports {
		stored := p.Stored
		stored.Setup, stored.Profile = d.Capture(p.Port, stored.Setup), p.Profile()
		stored.Values = console.ChosenValues(d.host, p)
		desk.Ports = append(desk.Ports, stored)
	}
	for _, column := range d.panes.columns {
		var panes []workspace.Pane
		for _, p := range column {
			panes = append(panes, workspace.Pane{
				Port: slices.Index(d.ports, p.port), View: p.view, Copy: p.copy, Focused: p == d.panes.focused,
			})
		}
		desk.Columns = append(desk.Columns, panes)
	}
	return desk
}

// saveIfChanged tries once for each change, so that a fault is not shown again and again.
func (d *deskKeeper) saveIfChanged() {
	desk := d.capture()
	if !d.restored || reflect.DeepEqual(desk, d.saved) {
		return
	}
	d.saved = desk
	d.host.Do(kit.SettingsLane, func(ctx context.Context) error {
		if err := desk.Save(ctx, d.Hub.Config.Dir()); err != nil {
			return fmt.Errorf("the ports and panes were not saved: %w", err)
		}
		return nil
	})
}

func (d *deskKeeper) keepSaved(ctx context.Context) {
	for changed := d.changed.Next(); notify.Wait(ctx, changed) == nil && notify.Sleep(ctx, saveRest) == nil; {
		changed = d.changed.Next()
		d.host.OnUI(d.saveIfChanged)
	}
}

// saveAtEnd also gives the settings that were just changed a moment to be saved.
func (d *deskKeeper) saveAtEnd() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for _, p := range d.ports {
		_ = d.host.AwaitLane(ctx, kit.SettingsLaneOf(p)) // What is late is left out.
	}
	d.saveIfChanged()
	layout := d.layout()
	d.host.Do(kit.SettingsLane, func(ctx context.Context) error {
		return d.Hub.Config.Update(ctx, func(s *config.Saved) { s.Layout = layout })
	})
	_ = d.host.AwaitLane(ctx, kit.SettingsLane)
}

// restore brings back the last desk, and then opens what the command line has named.
func (d *deskKeeper) restore() {
	var desk workspace.Desk
	var prepared []*session.Port
	var unreadable error
	d.host.DoThen(kit.SettingsLane, func(ctx context.Context) (err error) {
		desk, unreadable = workspace.LoadDesk(d.Hub.Config.Dir())
		for _, stored := range desk.Ports {
			profile, _ := d.Profiles.Get(stored.Profile) // It may have been deleted.
			p, fault := d.Prepare(ctx, stored.Setup, profile.Name)
			if fault != nil {
				err = errors.Join(err, fmt.Errorf("%s was not brought back whole: %w", stored.Device.Name, fault))
			}
			prepared = append(prepared, p)
		}
		return err
	}, func(err error) {
		err = errors.Join(unreadable, err)
		if err != nil {
			d.Faults = errors.Join(d.Faults, err)
			d.message.report(d.Faults)
		}
		d.restored = unreadable == nil || errors.Is(unreadable, config.ErrDamaged) // A newer release's file is left alone.
		d.recent = desk.Recent
		d.arrangePanes(desk, d.adoptPorts(desk, prepared))
		d.saved = d.capture()
		d.openAtStart()
	})
}

func (d *deskKeeper) adoptPorts(desk workspace.Desk, prepared []*session.Port) []*kit.Listed {
	ports := make([]*kit.Listed, len(prepared))
	for i, p := range prepared {
		if p == nil {
			continue
		}
		ports[i] = d.adopt(p, desk.Ports[i])
		console.RestoreValues(ports[i], desk.Ports[i].Values)
	}
	return ports
}

func (d *deskKeeper) arrangePanes(desk workspace.Desk, ports []*kit.Listed) {
	grid := &d.panes
	desk.Columns = slices.DeleteFunc(desk.Columns, func(column []workspace.Pane) bool { return len(column) == 0 })
	if len(desk.Columns) == 0 {
		return
	}
	for _, old := range grid.all() {
		old.scope.Close()
	}
	grid.columns, grid.focused, grid.dividers = nil, nil, desk.Dividers
	for x, column := range desk.Columns[:min(len(desk.Columns), maxColumns)] {
		grid.columns = append(grid.columns, nil)
		for _, stored := range column[:min(len(column), maxRows)] {
			p := newPane(d.Window)
			p.view = viewNamed(stored.View).Name()
			if stored.Port >= 0 && stored.Port < len(ports) {
				p.port = ports[stored.Port]
				p.copy = grid.freeCopy(p, min(max(stored.Copy, 0), maxColumns*maxRows-1))
			}
			grid.columns[x] = append(grid.columns[x], p)
			if stored.Focused || grid.focused == nil {
				grid.focused = p
			}
		}
	}
	grid.rebuild()
	grid.focus(grid.focused)
}

func (d *deskKeeper) openAtStart() {
	for _, p := range d.ports {
		profile, err := d.Profiles.Get(p.Profile())
		asked, _ := d.Profiles.Get(d.Profile)
		connects := err == nil && profile.ConnectAtStart && profile.Name != asked.Name
		isShownFile := p.IsFile() && !capture.IsReplay(p.Name())
		if (connects || isShownFile) && p.Name() != d.Port {
			d.connect(p)
		}
	}
	if d.Profile != "" {
		d.openProfile(d.Profile, d.Line)
	}
	if d.Port != "" {
		d.open(d.Port, d.Line, func(err error) {
			if err != nil {
				d.message.report(errors.Join(d.Faults, err))
			}
		})
	}
}
