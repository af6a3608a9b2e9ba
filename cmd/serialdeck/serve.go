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
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/core/config"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/port"
	"serialdeck/mcp"
	"strconv"
)

// deck is the app with its servers, as the command line has set them up.
type deck struct {
	options
	*app.App
	server *mcp.Server
}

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
	defer runtime.KeepAlive(tuneCollector())
	a, err := app.New(ctx, app.Options{
		ConfigDir: o.configDir, HistoryDir: o.historyDir, System: port.System{}, Attended: !o.headless, Mode: o.mode,
		FileRoots: o.fileRoots, AllowHosts: o.allowHosts, TokenFile: o.tokenArg,
		Tasks: o.tasks, ELF: o.elf, ELFPort: o.port,
	})
	if err != nil {
		return err
	}
	a.Log.OnFault = func(err error) { warn(err) }
	if o.demo {
		a.Demo.OfferDemo()
	}
	d := &deck{
		options: o, App: a, server: mcp.New(mcp.Options{App: a, Version: version(), Token: token, NoAuth: o.noAuth}),
	}
	defer d.end(ctx)
	if err := d.applyFlags(); err != nil {
		return err
	}
	return use(d)
}

// end lets a flash finish, since a board that is half written may not start. Only Ctrl-C cuts it short.
func (d *deck) end(ctx context.Context) {
	d.server.Close()
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt)
	defer stop()
	if d.Hub.Gate.HasUninterruptible() {
		warn("waiting for the task to finish; Ctrl-C stops it now")
	}
	d.Close(ctx)
}

// applyFlags checks the profile and the files that the command line names, and applies --baud if it names no port.
func (d *deck) applyFlags() error {
	if _, missing := d.Profiles.Get(d.profile); d.profile != "" && missing != nil {
		return errors.Join(missing, d.StartFaults)
	}
	if d.elf != "" {
		if _, err := symbols.Open(d.elf); err != nil { // It may be built later.
			d.StartFaults = errors.Join(d.StartFaults, fmt.Errorf("--elf: %w", err))
		}
	}
	if d.port == "" && d.profile == "" && d.line.BaudRate != 0 {
		d.StartFaults = errors.Join(d.StartFaults,
			d.Hub.Config.Override(config.Must("baud_rate"), strconv.Itoa(d.line.BaudRate)))
	}
	return nil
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

func (d *deck) openProfile(ctx context.Context) error {
	profile, err := d.Profiles.Get(d.profile)
	if err != nil {
		return err
	}
	if d.profilePort != "" {
		profile.Device = workspace.Device{Name: d.profilePort}
	}
	p, err := d.PrepareProfile(ctx, profile, d.line)
	if err == nil {
		_, err = d.Connect(ctx, p, profile.Device)
	}
	return err
}

func (d *deck) runHeadless(ctx context.Context) error {
	if d.StartFaults != nil {
		warn(d.StartFaults)
	}
	if d.port != "" {
		if _, err := d.Open(ctx, d.port, d.line); err != nil {
			return err
		}
	}
	if d.profile != "" {
		if err := d.openProfile(ctx); err != nil {
			return err
		}
	}
	if err := d.startLinks(ctx); err != nil {
		return err
	}
	if err := d.listen(ctx, nil); err != nil {
		return err
	}
	for {
		select {
		case problem := <-d.Problems():
			warn(problem)
		case <-ctx.Done():
			return nil
		}
	}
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
