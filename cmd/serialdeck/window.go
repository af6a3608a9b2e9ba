//go:build !headless

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"serialdeck/gui"
	"serialdeck/gui/desktop"
	"serialdeck/gui/locale"
)

func hasDisplay() bool { return runtime.GOOS != "linux" || os.Getenv("DISPLAY") != "" }

func (d *deck) runWindow(ctx context.Context) error {
	const cure = "use --headless to run without a window"
	if !hasDisplay() {
		return errors.New("there is no display (DISPLAY is not set); " + cure)
	}
	display, err := desktop.Open(appID, release)
	if err != nil {
		return fmt.Errorf("%w; %s", err, cure)
	}
	faults := errors.Join(d.faults, d.startShares(ctx), d.listen(ctx, d.hub.Config.Saved().Servers))
	if faults != nil {
		warn(faults)
	}
	leaveOwnConsole()
	display.Run(ctx, gui.Options{
		Hub: d.hub, PLC: d.server.PLC, Simulators: d.server.Simulators, Files: d.server.Files, Log: d.server.Log, Profiles: d.profiles,
		Tasks: d.server.Tasks, Scripts: d.server, Formats: d.server.Formats,
		Servers: []gui.Server{d.server.HTTP, d.server.TCP}, Token: d.server.Token, TokenFile: d.tokenArg,
		OfferDemo: d.demos.OfferDemo, Port: d.port, Profile: d.profile, ProfilePort: d.profilePort, Line: d.lineFor(d.port), Faults: faults,
	})
	return nil
}

func init() { locale.Restore() }
