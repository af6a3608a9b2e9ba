package app

import (
	"serialdeck/core/automate/auto"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/console/terminal"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/port/network"
	"serialdeck/core/record/capture"
	"serialdeck/core/session"
)

// features lists all that the app does with a port besides reading and writing. A new feature is one more line here.
func (a *App) features(o Options) []session.Feature {
	return []session.Feature{
		a.History,
		terminal.Feature{},
		auto.New(a.Hub),
		trigger.Feature{Hub: a.Hub, Scripts: a},
		a.Tasks,
		crash.Feature{ELF: o.ELF, ELFPort: o.ELFPort},
		a.PLC,
		profileLogs{app: a},
		startPolling{app: a},
	}
}

// drivers says what opens each kind of port name.
func (a *App) drivers(o Options) port.Driver {
	return port.Router{System: o.System, Schemes: map[string]port.Driver{
		demo.Scheme:          a.Demo,
		port.RawTCP:          network.Driver{},
		"socket":             network.Driver{},
		port.RFC2217:         network.Driver{},
		port.Modbus:          network.Driver{},
		capture.ShowScheme:   capture.Driver{Lend: a.Formats.Lend},
		capture.ReplayScheme: capture.Driver{Lend: a.Formats.Lend},
	}}
}
