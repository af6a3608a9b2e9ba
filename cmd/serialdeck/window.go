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
	faults := errors.Join(d.StartFaults, d.startLinks(ctx), d.listen(ctx, d.Hub.Config.Saved().Servers))
	if faults != nil {
		warn(faults)
	}
	leaveOwnConsole()
	display.Run(ctx, gui.Options{
		App:     d.App,
		Servers: []gui.Server{d.server.HTTP, d.server.TCP}, Token: d.server.Token, TokenFile: d.tokenArg,
		Port: d.port, Profile: d.profile, ProfilePort: d.profilePort, Line: d.line, Faults: faults,
	})
	return nil
}

func init() { locale.Restore() }
