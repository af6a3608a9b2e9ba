package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"serialdeck/core/access"
	"serialdeck/core/app/workspace"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/console/files"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/port/network"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/audit"
	"serialdeck/core/record/capture"
	"serialdeck/core/session"
	"serialdeck/mcp"
	"slices"
	"strconv"
)

// deck is everything that runs with or without a window.
type deck struct {
	options
	demos    *demo.Driver
	hub      *session.Hub
	server   *mcp.Server
	profiles *workspace.Profiles
	// faults are problems that the app carries on with.
	faults, profilesFault error
}

var errAccessLowered = errors.New("the stored AI mode could not be read, so assistants are read-only " +
	"until you choose a mode in the window, set ai_mode in the file, or give --ai-mode")

func serve(ctx context.Context, args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if o.version {
		fmt.Println("SerialDeck", version())
		return nil
	}
	return withDeck(ctx, o, func(d *deck) error {
		if err := d.applyFlags(); err != nil {
			return err
		}
		if o.headless {
			return d.runHeadless(ctx)
		}
		return d.runWindow(ctx)
	})
}

// withDeck starts everything but the window and the listeners, and ends it when use returns.
func withDeck(ctx context.Context, o options, use func(*deck) error) error {
	token, err := readToken(o.tokenArg)
	if err != nil {
		return err
	}
	roots, err := files.NewRoots(o.fileRoots, o.configDir, o.tokenArg)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(tuneCollector())

	d := &deck{options: o, demos: &demo.Driver{}}
	localFiles := &files.Service{Roots: roots}
	d.profiles, d.profilesFault = workspace.OpenProfiles(o.configDir)
	d.startHub(ctx, localFiles)
	defer d.hub.Close()
	defer d.awaitTasks(ctx)
	maps, mapsFault := regmap.OpenLibrary(o.configDir)
	formats, formatsFault := frame.OpenLibrary(o.configDir)
	d.faults = errors.Join(d.faults, mapsFault, formatsFault, d.profilesFault)
	plcs := poll.NewService(d.hub, maps)
	defer plcs.Close()
	plcs.Profiles = d.profiles
	log := audit.Open(o.configDir)
	log.OnFault = func(err error) { warn(err) }
	defer func() { _ = log.Close() }() // OnFault has reported what cannot be written.
	tasks := &task.Service{Hub: d.hub, Files: localFiles, Given: o.tasks, Saved: d.profiles.Tasks}
	localFiles.Guarded = tasks.GuardedFiles
	d.server = mcp.New(mcp.Options{
		Hub: d.hub, PLC: plcs, Files: localFiles, Formats: formats, Tasks: tasks, Log: log,
		Version: version(), Token: token, NoAuth: o.noAuth,
	})
	defer d.server.Close()
	d.hub.Follow(crash.Follow)
	d.hub.Follow(trigger.Service{Hub: d.hub, Scripts: d.server}.Follow)
	if o.elf != "" {
		d.hub.Follow(d.offerELF)
	}
	return use(d)
}

// awaitTasks lets a flash finish, since a board that is half written may not start. Only Ctrl-C cuts it short.
func (d *deck) awaitTasks(ctx context.Context) {
	if !slices.ContainsFunc(d.hub.Jobs(), (*access.Job).MustFinish) {
		return
	}
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt)
	defer stop()
	warn("waiting for the task to finish; Ctrl-C stops it now")
	_ = d.hub.AwaitTasks(ctx) // Closing the hub stops what is left.
}

func (d *deck) startHub(ctx context.Context, localFiles *files.Service) {
	if d.demo {
		d.demos.OfferDemo()
	}
	driver := port.Router{System: port.System{}, Schemes: map[string]port.Driver{
		"demo": d.demos, port.RawTCP: network.Driver{}, "socket": network.Driver{}, port.RFC2217: network.Driver{},
		port.Modbus: network.Driver{}, port.Capture: capture.Driver{}, port.Replay: capture.Driver{},
	}}
	var store *config.Store
	store, d.faults = config.Open(ctx, d.configDir)
	if store.AccessLowered() && d.mode == "" {
		d.faults = errors.Join(d.faults, errAccessLowered)
	}
	d.hub = session.New(session.Options{
		Config: store, Driver: driver, Attended: !d.headless, Mode: d.startingMode(store.Saved()), Hosts: d, Files: localFiles,
		Saved: d.profiles,
	})
}

// offerELF gives the file of --elf to a port when it first opens: to the one on the command line, or with none to all.
func (d *deck) offerELF(ctx context.Context, p *session.Port) {
	for changed := p.Changed(); p.Status().OpenedAt.IsZero(); changed = p.Changed() {
		if notify.Wait(ctx, changed) != nil {
			return
		}
	}
	if d.port == "" || port.Canonical(d.port) == port.Canonical(p.Name()) {
		crash.SetELF(p, d.elf)
	}
}

// applyFlags checks the profile and the files that the command line names, and applies --baud if it names no port.
func (d *deck) applyFlags() error {
	if _, missing := d.profiles.Get(d.profile); d.profile != "" && missing != nil {
		return errors.Join(missing, d.profilesFault)
	}
	if d.elf != "" {
		if _, err := symbols.Open(d.elf); err != nil { // It may be built later.
			d.faults = errors.Join(d.faults, fmt.Errorf("--elf: %w", err))
		}
	}
	if d.port == "" && d.profile == "" && d.line.BaudRate != 0 {
		d.faults = errors.Join(d.faults, d.hub.Config.Override(config.Must("baud_rate"), strconv.Itoa(d.line.BaudRate)))
	}
	return nil
}

// lineFor is --baud, with the rest of the settings that a port's adapter was last used with.
func (d *deck) lineFor(name string) uart.Settings {
	if name == "" {
		return d.line
	}
	listed, _ := d.hub.Driver.List() // A port that cannot be listed has nothing remembered.
	return d.line.Or(d.hub.Remembered(port.Describe(listed, name)))
}

// listen starts the servers: at a flag's address, else at the one saved, else at the default.
func (d *deck) listen(ctx context.Context, saved map[string]string) (err error) {
	for _, s := range []struct {
		*mcp.Listener
		flag, fallback string
	}{{d.server.TCP, d.tcp, defaultTCP}, {d.server.HTTP, d.bind, defaultHTTP}} {
		s.Suggest(s.fallback)
		err = errors.Join(err, s.Listen(ctx, cmp.Or(s.flag, saved[s.Name()], s.fallback)))
		if address, on, _ := s.State(); on {
			warn(fmt.Sprintf("%s server on %s", s.Name(), address))
		}
	}
	return err
}

// openProfile is for a run with no window.
func (d *deck) openProfile(ctx context.Context) error {
	profile, err := d.profiles.Get(d.profile)
	if err != nil {
		return err
	}
	if d.line.BaudRate != 0 {
		profile.Settings = config.With(profile.Settings, "baud_rate", strconv.Itoa(d.line.BaudRate))
	}
	if d.profilePort != "" {
		profile.Device = workspace.Device{Name: d.profilePort}
	}
	engineer := d.hub.Engineer()
	p, err := profile.Prepare(ctx, d.hub, engineer)
	if err == nil && profile.Maps != nil {
		if missing := d.server.PLC.Table(p).ShowSaved(profile.Maps); missing != nil {
			warn(missing)
		}
	}
	if err == nil {
		p, err = profile.Connect(ctx, d.hub, engineer, p)
	}
	if err == nil && profile.Logging.Path != "" {
		_, err = profile.Logging.Start(ctx, d.hub, engineer, p, 0, func(err error) { warn(err) })
	}
	return err
}

func (d *deck) runHeadless(ctx context.Context) error {
	if d.faults != nil {
		warn(d.faults)
	}
	if d.port != "" {
		if _, err := d.hub.Engineer().Open(ctx, session.OpenRequest{Name: d.port, Line: d.lineFor(d.port)}); err != nil {
			return err
		}
	}
	if d.profile != "" {
		if err := d.openProfile(ctx); err != nil {
			return err
		}
	}
	if err := d.startShares(ctx); err != nil {
		return err
	}
	if err := d.listen(ctx, nil); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// tuneCollector keeps memory close to what is held: the heap is mostly scrollback, which is cheap to collect often.
// The ballast is never touched, and so takes no memory. It keeps a small heap from being collected all the time.
func tuneCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(15)
	return make([]byte, 64<<20)
}
