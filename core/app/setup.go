package app

import (
	"context"
	"errors"
	"maps"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"slices"
	"strings"
)

// isStored leaves out the switches of the automations: nothing that is restored transmits by itself.
func isStored(key config.Key) bool {
	return key.OfPort() && key.Name != config.AutoSendKey && key.Name != config.AutoReplyKey
}

// Capture returns a setup with the device, the settings and the features' state that a port has now.
func (a *App) Capture(p *session.Port, setup workspace.Setup) workspace.Setup {
	if status := p.Status(); !status.OpenedAt.IsZero() {
		setup.Device = workspace.Device{Name: status.Name, Identity: status.Identity()}
	}
	values := p.Values()
	setup.Settings = map[string]string{}
	for _, key := range config.Keys {
		if isStored(key) {
			setup.Settings[key.Name] = key.Text(values)
		}
	}
	setup.Features = config.Members{}
	for _, feature := range a.Hub.Features() {
		a.report(setup.Features.Add(feature.Save(p)))
	}
	return setup
}

// Prepare tracks a device's port with a stored setup, and does not open it. The profile's name may be empty.
// With an error about a setting, the port is returned all the same.
// What a feature cannot restore is one of the Problems.
func (a *App) Prepare(ctx context.Context, setup workspace.Setup, profile string) (*session.Port, error) {
	a.offerDemoFor(setup.Device.Name)
	name := a.presentName(setup.Device)
	if strings.TrimSpace(name) == "" {
		return nil, coded.Errorf("names_no_device", "it names no device")
	}
	p, err := a.Engineer.Track(ctx, name)
	if err != nil {
		return nil, err
	}
	err = a.applySettings(ctx, p, setup.Settings)
	a.report(a.History.Show(ctx, p, setup.Device.Name, setup.Device.Identity))
	for _, feature := range a.Hub.Features() {
		a.report(feature.Restore(p, setup.Features))
	}
	setProfile(p, profile)
	return p, err
}

func (a *App) applySettings(ctx context.Context, p *session.Port, settings map[string]string) (err error) {
	for _, keyName := range slices.Sorted(maps.Keys(settings)) {
		key, known := config.Lookup(keyName)
		if !known || !isStored(key) {
			continue
		}
		if fault := a.Engineer.SetPortConfig(ctx, p, key, settings[keyName]); !errors.Is(fault, port.ErrNoModemLines) {
			err = errors.Join(err, fault)
		}
	}
	return err
}

// presentName is the name to list a device under, whether or not it is plugged in.
func (a *App) presentName(device workspace.Device) string {
	listed, err := a.Hub.Driver.List()
	if err != nil {
		return device.Name
	}
	if found, err := device.Locate(listed); err == nil {
		return found
	}
	if now := port.Describe(listed, device.Name).Identity(); now != "" && now != device.Identity {
		return device.Name + " (absent)" // Another adapter has its name now.
	}
	return device.Name
}

// Connect opens a prepared port, under the name that its device has now, and starts its profile's log.
// If only that fails, the port is returned all the same.
func (a *App) Connect(ctx context.Context, p *session.Port, device workspace.Device) (*session.Port, error) {
	listed, _ := a.Hub.Driver.List() // A port that cannot be listed can still be opened.
	name, err := device.Locate(listed)
	if err != nil {
		return nil, err
	}
	log := session.Attached[profileLog](p)
	log.mu.Lock()
	defer log.mu.Unlock()
	opened, err := a.Engineer.Open(ctx, session.OpenRequest{Name: name, Line: p.Status().Settings.Line, Port: p})
	if err != nil {
		return nil, err
	}
	return opened, log.follow(ctx, a, p)
}

// SetLine applies settings to an open port, and keeps them for the next connect of any other.
func (a *App) SetLine(ctx context.Context, p *session.Port, line uart.Settings) (err error) {
	if target := p.Target(); target.Check() == nil {
		return a.Engineer.Configure(ctx, target, line, 0)
	}
	values := config.Values{PortSettings: config.PortSettings{Line: line}}
	for _, key := range config.Keys {
		if key.Scope == config.OnOpen {
			err = errors.Join(err, a.Engineer.SetPortConfig(ctx, p, key, key.Text(values)))
		}
	}
	return err
}

// offerDemoFor plugs in the demo boards when the engineer asks for one by name.
func (a *App) offerDemoFor(name string) {
	if strings.HasPrefix(name, demo.Scheme+":") {
		a.Demo.OfferDemo()
	}
}
