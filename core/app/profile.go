package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"serialdeck/core/access"
	"serialdeck/core/app/project"
	"serialdeck/core/app/workspace"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// origin says which profile a port was opened from or saved as.
type origin struct {
	profile string
	// since is the journal offset at which it got that profile.
	since int64
}

func originOf(p *session.Port) origin {
	return *cmp.Or(session.Attached[atomic.Pointer[origin]](p).Load(), &origin{})
}

func setProfile(p *session.Port, name string) {
	session.Attached[atomic.Pointer[origin]](p).Store(&origin{profile: name, since: p.Journal.End()})
	p.Announce()
}

// ProfileOf names the profile that a port was opened from or saved as, if any.
func ProfileOf(p *session.Port) string { return originOf(p).profile }

// PortOfProfile returns the listed port that was opened from a profile, or else its device's if that has no other
// profile. It returns nil if there is neither.
func (a *App) PortOfProfile(name string) *session.Port {
	roster := a.Hub.Roster()
	for _, p := range roster.Ports {
		if own := ProfileOf(p); own != "" && config.FoldName(own) == config.FoldName(name) {
			return p
		}
	}
	profile, err := a.Profiles.Get(name)
	if err != nil {
		return nil
	}
	listed, _ := a.Hub.Driver.List() // A port that cannot be listed has no USB identity.
	device, err := profile.Device.Locate(listed)
	if p := roster.Named(device); err == nil && p != nil && ProfileOf(p) == "" {
		return p
	}
	return nil
}

// RequestFor says how a client opens what it names: a device, or else a profile's device with that profile's line
// settings. The rest of a profile is for the engineer to open.
func (a *App) RequestFor(name string) (session.OpenRequest, error) {
	request := session.OpenRequest{Name: name}
	listed, _ := a.Hub.Driver.List() // A port that cannot be listed can still be opened.
	isListed := slices.ContainsFunc(listed, func(info port.Info) bool { return info.Name == name })
	profile, noProfile := a.Profiles.Get(name)
	if noProfile != nil || isListed || a.Hub.Roster().Named(name) != nil {
		return request, nil //nolint:nilerr // It is a device's name.
	}
	device, err := profile.Device.Locate(listed)
	if p := a.PortOfProfile(name); p != nil && p.Status().State.Live() {
		device, err = p.Name(), nil
	}
	if err != nil {
		return request, fmt.Errorf("%s: %w", profile.Name, err)
	}
	if p := a.Hub.Roster().Named(device); p != nil && p != a.PortOfProfile(name) {
		return request, fmt.Errorf("the port of %s is %s, which the engineer has set up as %s; "+
			"name it by its device if you mean that one", profile.Name, device, ProfileOf(p))
	}
	values := config.Defaults()
	for _, key := range config.Keys {
		if text, isSet := profile.Settings[key.Name]; isSet && key.Scope == config.OnOpen {
			err = errors.Join(err, key.Set(&values, text))
		}
	}
	request.Name, request.Default = device, values.Line
	return request, err
}

// PrepareProfile is the first step in opening a profile, and Connect is the second.
// The non-zero fields of line take the place of the profile's.
func (a *App) PrepareProfile(
	ctx context.Context, profile workspace.Profile, line uart.Settings,
) (*session.Port, error) {
	p, err := a.Prepare(ctx, profile.Setup, profile.Name)
	if p != nil {
		err = errors.Join(err, a.SetLine(ctx, p, line.Or(p.Status().Settings.Line)))
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", profile.Name, err)
	}
	return p, err
}

// SaveProfile stores a profile, and makes it the port's.
func (a *App) SaveProfile(ctx context.Context, p *session.Port, profile workspace.Profile) error {
	if err := a.Profiles.Save(ctx, profile); err != nil {
		return err
	}
	setProfile(p, profile.Name)
	return nil
}

// UpdateProfile copies what one feature saves of a port into that port's profile, if it has one.
func (a *App) UpdateProfile(ctx context.Context, p *session.Port, feature session.Feature) error {
	name := ProfileOf(p)
	if name == "" {
		return nil
	}
	profile, err := a.Profiles.Get(name)
	if err != nil {
		return err
	}
	now := feature.Save(p)
	profile.Features = profile.Features.Without(reflect.TypeOf(now))
	if err := profile.Features.Add(now); err != nil {
		return err
	}
	return a.Profiles.Save(ctx, profile)
}

// DeleteProfile removes a profile, and takes it off the ports that have it.
func (a *App) DeleteProfile(ctx context.Context, name string) error {
	if err := a.Profiles.Delete(ctx, name); err != nil {
		return err
	}
	for _, p := range a.Hub.Roster().Ports {
		if ProfileOf(p) == name {
			setProfile(p, "")
		}
	}
	return nil
}

// profileLogs logs a port from each connect to its close, if its profile says so.
type profileLogs struct {
	session.BaseFeature
	app *App
}

func (f profileLogs) Attach(ctx context.Context, p *session.Port) {
	log := session.Attached[profileLog](p)
	for ctx.Err() == nil {
		changed := p.Changed()
		log.mu.Lock()
		f.app.report(log.follow(ctx, f.app, p))
		log.mu.Unlock()
		_ = notify.Wait(ctx, changed) // The loop's condition notices a cancel.
	}
}

// profileLog is the log that a port's profile has started.
type profileLog struct {
	mu  sync.Mutex
	job *access.Job
	// connectedAt and origin are the port's when a log was last tried. One that fails or is stopped is not tried again.
	connectedAt int64
	origin      origin
}

// follow starts or stops the log to agree with the port. It needs the mutex.
func (l *profileLog) follow(ctx context.Context, a *App, p *session.Port) (err error) {
	status, now := p.Status(), originOf(p)
	if l.job != nil && (status.State == session.Closed || status.ConnectedAt != l.connectedAt) {
		l.job.Stop(access.ErrStopped)
		<-l.job.Done()
		l.job = nil
	}
	if status.State == session.Closed || now.profile == "" || status.ConnectedAt == l.connectedAt && now == l.origin {
		return nil
	}
	isNewConnection := now.since <= status.ConnectedAt
	l.connectedAt, l.origin = status.ConnectedAt, now
	profile, _ := a.Profiles.Get(now.profile) // One that has just been deleted logs nothing.
	if profile.Logging.Path == "" || !isNewConnection && a.LogOf(p) != nil {
		return nil
	}
	logging := profile.Logging
	logging.Path = logging.FileName(p.Name(), time.Now())
	l.job, err = a.StartLog(ctx, a.Engineer, p, logging, max(status.ConnectedAt, now.since))
	return err
}

// Shelves returns where the parts of a project are kept.
func (a *App) Shelves() project.Shelves {
	return project.Shelves{
		Profiles: a.Profiles, Maps: a.PLC.Maps, Formats: a.Formats, Snapshots: a.Snapshots,
		Scripts: script.FolderIn(a.Hub.Config.Dir()),
	}
}
