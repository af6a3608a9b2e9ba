// Package app is the application without its window and its servers: the hub, the features, and what is stored.
// cmd builds one App, and gives it to gui and mcp.
//
// Invariants:
//   - Everything that is not painting happens here or below, and so is the same with no window.
//   - Nothing that is restored transmits by itself, or opens a port.
package app

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/access"
	"serialdeck/core/access/hosts"
	"serialdeck/core/access/roots"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app/workspace"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/gateway"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/simulator"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/config"
	"serialdeck/core/console/files"
	"serialdeck/core/firmware/task"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/audit"
	"serialdeck/core/session"
	"slices"
)

var errAccessLowered = coded.Errorf("mode_unreadable",
	"the stored AI mode could not be read, so assistants are read-only "+
		"until you choose a mode in the window, set ai_mode in the file, or give --ai-mode")

// Options are what the command line says about the app.
type Options struct {
	ConfigDir string
	// HistoryDir is where traffic is kept. With none, it is not.
	HistoryDir string
	// System is the driver for the names that have no scheme.
	System port.Driver
	// Attended says that there is a window, in which the engineer can be asked.
	Attended bool
	// Mode, if set, takes the place of the stored AI mode.
	Mode access.Mode
	// FileRoots and AllowHosts are open to assistants. TokenFile never is.
	FileRoots, AllowHosts []string
	TokenFile             string
	// Tasks are given to every port.
	Tasks []task.Task
	// ELF is given to the port ELFPort, or with no name to all.
	ELF, ELFPort string
}

// App holds the parts that the window and the tools share.
type App struct {
	Hub *session.Hub
	// Engineer acts for the person at the window or the command line.
	Engineer   *session.Client
	Demo       *demo.Driver
	Files      *files.Service
	PLC        *poll.Service
	Snapshots  *snapshot.Service
	Simulators *simulator.Service
	Tasks      *task.Service
	Formats    *formats.Library
	Profiles   *workspace.Profiles
	Log        *audit.Log
	History    *recorder.Service
	// Scripts is set by the package that has the tools, before a port is opened.
	Scripts script.Runner
	// StartFaults are the problems that the app has started with.
	StartFaults error

	problems chan error
}

// New starts an app with no port. Close ends it.
func New(ctx context.Context, o Options) (*App, error) {
	const waitingProblems = 16
	fileRoots, err := roots.New(o.FileRoots, o.ConfigDir, o.HistoryDir, o.TokenFile)
	if err != nil {
		return nil, err
	}
	a := &App{
		Demo: &demo.Driver{}, Files: &files.Service{}, Simulators: &simulator.Service{},
		Log: audit.Open(o.ConfigDir), problems: make(chan error, waitingProblems),
	}
	store, storeFault := config.Open(ctx, o.ConfigDir)
	if store.AccessLowered() && o.Mode == "" {
		storeFault = errors.Join(storeFault, errAccessLowered)
	}
	maps, mapsFault := regmap.OpenLibrary(o.ConfigDir)
	savedFormats, formatsFault := formats.OpenLibrary(o.ConfigDir)
	profiles, profilesFault := workspace.OpenProfiles(o.ConfigDir)
	a.Formats, a.Profiles = savedFormats, profiles
	a.StartFaults = errors.Join(storeFault, mapsFault, formatsFault, profilesFault)

	a.Hub = session.New(session.Options{
		Config: store, Driver: a.drivers(o), Attended: o.Attended, Mode: o.startingMode(store.Saved()), Saved: profiles,
		Roots: fileRoots, Hosts: &hosts.Policy{Allowed: func() []string { return a.hostsBeside(o.AllowHosts) }},
		PortOfProfile: a.PortOfProfile,
	})
	a.Engineer = a.Hub.Engineer()
	a.History = recorder.New(recorder.Options{
		Hub: a.Hub, Dir: o.HistoryDir, Report: a.report, Derivations: a.derivations,
	})
	a.PLC = poll.NewService(a.Hub, maps, profiles)
	a.Snapshots, err = snapshot.Open(o.ConfigDir, a.PLC)
	a.StartFaults = errors.Join(a.StartFaults, err)
	a.Tasks = &task.Service{Hub: a.Hub, Given: o.Tasks, Profiles: profiles.AllSaved}
	fileRoots.Guarded = a.Tasks.GuardedFiles
	a.Hub.Install(a.features(o)...)
	return a, nil
}

// startingMode keeps to what the engineer last chose, even if an AI client starts the app.
func (o Options) startingMode(saved config.Saved) access.Mode {
	mode := cmp.Or(o.Mode, access.Mode(saved.AIMode), access.Full)
	if mode == access.Full || mode == access.Ask && o.Attended {
		return mode
	}
	return access.ReadOnly
}

// hostsBeside adds the hosts in the engineer's saved profiles.
func (a *App) hostsBeside(given []string) []string {
	all := slices.Clone(given)
	for _, profile := range a.Profiles.All() {
		if reach, _ := a.Hub.Driver.Reach(profile.Device.Name); reach.Host != "" {
			all = append(all, reach.Host)
		}
	}
	return all
}

// Close closes every port. It first lets a flash finish, unless ctx ends.
func (a *App) Close(ctx context.Context) {
	a.Hub.Close(ctx)
	a.History.Finish()
	_ = a.Log.Close() // Its OnFault has reported what cannot be written.
}

// RunScript implements script.Runner.
func (a *App) RunScript(
	ctx context.Context, c *session.Client, p *session.Port, s script.Script,
) (script.Result, error) {
	return a.Scripts.RunScript(ctx, c, p, s)
}

// Problems delivers what goes wrong with no caller to tell.
// The window shows them, or else the command line prints them.
func (a *App) Problems() <-chan error { return a.problems }

func (a *App) report(problem error) {
	if problem == nil {
		return
	}
	select {
	case a.problems <- problem:
	default: // Those that wait say enough.
	}
}

// Open opens a port for the engineer. Zero fields of line are those that its adapter was last used with.
func (a *App) Open(ctx context.Context, name string, line uart.Settings) (*session.Port, error) {
	a.offerDemoFor(name)
	listed, _ := a.Hub.Driver.List() // A port that cannot be listed has nothing remembered.
	line = line.Or(a.Hub.Remembered(port.Describe(listed, name)))
	return a.Engineer.Open(ctx, session.OpenRequest{Name: name, Line: line})
}

// OpenNamed returns the open port with a name, or else opens the profile or the port that has it.
func (a *App) OpenNamed(ctx context.Context, name string, line uart.Settings) (*session.Port, error) {
	if p := cmp.Or(a.Hub.Roster().Named(name), a.PortOfProfile(name)); p != nil && p.Target().Check() == nil {
		return p, nil
	}
	profile, noProfile := a.Profiles.Get(name)
	if noProfile != nil {
		return a.Open(ctx, name, line)
	}
	p, err := a.PrepareProfile(ctx, profile, uart.Settings{})
	if err != nil {
		return nil, err
	}
	return a.Connect(ctx, p, profile.Device)
}

// Share offers a port to other programs, as a job of the engineer's. A modbus:// address makes a gateway.
func (a *App) Share(ctx context.Context, p *session.Port, o share.Options) (port.Address, error) {
	if o.Address.Scheme == port.Modbus {
		return gateway.Start(ctx, a.PLC, a.Engineer, p, o)
	}
	return share.Start(ctx, a.Engineer, p, o)
}
