// Package workspace stores what the engineer has set up: saved profiles, and the window as it was left.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"slices"
	"strings"
)

// Device says which port is meant.
type Device struct {
	Name string `json:"name"`
	// Identity is a USB adapter's, by which it is found under another name.
	Identity string `json:"usb,omitempty"`
	// IsChosen says that the user has just named the port, so that it is not looked for.
	IsChosen bool `json:"-"`
}

// TwinsError says that several adapters may be the device. The user must choose.
type TwinsError struct {
	Was        string
	Candidates []string
}

func (e TwinsError) Error() string {
	return fmt.Sprintf("the adapter that was %s cannot be told apart from others like it; name the port that is meant: %s",
		e.Was, strings.Join(e.Candidates, " or "))
}

// Locate returns the device's name among the listed ports. It never guesses between adapters.
func (d Device) Locate(listed []port.Info) (string, error) {
	if d.Identity == "" || d.IsChosen {
		return d.Name, nil
	}
	alike := slices.DeleteFunc(slices.Clone(listed), func(info port.Info) bool { return info.Identity() != d.Identity })
	switch {
	case len(alike) == 0:
		return "", fmt.Errorf("the adapter that was %s is not plugged in", d.Name)
	case len(alike) == 1 && port.Describe(listed, d.Name).Identity() == d.Identity:
		return d.Name, nil
	case len(alike) == 1 && alike[0].SerialNumber != "":
		return alike[0].Name, nil
	}
	twins := TwinsError{Was: d.Name}
	for _, info := range alike {
		twins.Candidates = append(twins.Candidates, info.Name)
	}
	return "", twins
}

// Is reports whether a port may be this device.
func (d Device) Is(info port.Info) bool {
	if d.Identity != "" && info.Identity() != "" {
		return d.Identity == info.Identity()
	}
	return port.Canonical(d.Name) == port.Canonical(info.Name)
}

// Setup is how one port is used.
type Setup struct {
	Device Device `json:"device"`
	// Settings holds the port's keys by name.
	Settings map[string]string `json:"settings,omitempty"`
	// View names the view that shows the port.
	View    string `json:"view,omitempty"`
	SendHex bool   `json:"send_hex,omitempty"`
	// SendFrame wraps what is sent in the port's frame format.
	SendFrame bool `json:"send_frame,omitempty"`
	Find      Find `json:"find,omitzero"`
	Plot      Plot `json:"plot,omitzero"`
	// Maps are the register maps that it shows.
	Maps []regmap.Use `json:"maps,omitempty"`
	Firmware
	// Task names the one that the flash key runs.
	Task string `json:"chosen_task,omitempty"`
}

// Firmware is what a port has for the cycle of flashing and testing.
type Firmware struct {
	Tasks    []task.Task       `json:"tasks,omitempty"`
	ELF      string            `json:"elf,omitempty"`
	Triggers []trigger.Trigger `json:"triggers,omitempty"`
}

// FirmwareOf returns what a port has now.
func FirmwareOf(p *session.Port) Firmware {
	return Firmware{task.OnPort(p), crash.ELF(p), trigger.Of(p)}
}

func (f Firmware) apply(p *session.Port) error {
	task.SetOnPort(p, f.Tasks)
	crash.SetELF(p, f.ELF)
	return trigger.Set(p, f.Triggers)
}

// Find is the find bar.
type Find struct {
	Open  bool   `json:"open,omitempty"`
	Query string `json:"query,omitempty"`
	// Kind is a lines.SearchKind, and Least a lines.Level.
	Kind    int    `json:"kind,omitempty"`
	Only    bool   `json:"only,omitempty"`
	Context int    `json:"context,omitempty"`
	Exclude string `json:"exclude,omitempty"`
	Least   int    `json:"least_level,omitempty"`
}

// Plot is what was chosen in the plot.
type Plot struct {
	// The source is text lines, unless one of these is set.
	Registers bool   `json:"registers,omitempty"`
	Frames    bool   `json:"frames,omitempty"`
	Prefix    string `json:"prefix,omitempty"`
	// Shown and Hidden name the series that the user has decided on. Others are shown while they are active.
	Shown  []string `json:"shown,omitempty"`
	Hidden []string `json:"hidden,omitempty"`
	// SharedAxis draws all series in one lane.
	SharedAxis bool `json:"shared_axis,omitempty"`
	// Ranges holds the fixed low and high of a series. That of the shared axis has no name.
	Ranges map[string][2]float64 `json:"ranges,omitempty"`
	// Seconds is the width of the view. 0 shows everything.
	Seconds float64 `json:"seconds,omitempty"`
	// HideLines keeps the lines that have values out of the log.
	HideLines bool `json:"hide_lines,omitempty"`
}

// isStored leaves out the switches of the automations: nothing that is restored transmits by itself.
func isStored(key config.Key) bool {
	return key.OfPort() && key.Name != config.AutoSendKey && key.Name != config.AutoReplyKey
}

// Capture returns the setup with the device and the settings that a port has now.
func (s Setup) Capture(hub *session.Hub, p *session.Port) Setup {
	if status := p.Status(); !status.OpenedAt.IsZero() {
		s.Device = Device{Name: status.Name, Identity: status.Identity()}
	}
	s.Firmware = FirmwareOf(p)
	values := hub.Values(p)
	s.Settings = map[string]string{}
	for _, key := range config.Keys {
		if isStored(key) {
			s.Settings[key.Name] = key.Text(values)
		}
	}
	return s
}

// Prepare tracks the device's port with the stored settings, and does not open it.
// With an error about a setting, the port is returned all the same.
func (s Setup) Prepare(ctx context.Context, hub *session.Hub, engineer *session.Client) (*session.Port, error) {
	name := s.Device.Name
	if listed, err := hub.Driver.List(); err == nil {
		if found, err := s.Device.Locate(listed); err == nil {
			name = found
		} else if now := port.Describe(listed, name).Identity(); now != "" && now != s.Device.Identity { // Another adapter has its name now.
			name += " (absent)"
		}
	}
	if strings.TrimSpace(name) == "" {
		return nil, errors.New("it names no device")
	}
	p, err := engineer.Track(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, keyName := range slices.Sorted(maps.Keys(s.Settings)) {
		if key, known := config.Lookup(keyName); known && isStored(key) {
			if fault := engineer.SetPortConfig(ctx, p, key, s.Settings[keyName]); !errors.Is(fault, port.ErrNoModemLines) {
				err = errors.Join(err, fault)
			}
		}
	}
	return p, errors.Join(err, s.apply(p))
}

// Connect opens a prepared port, under the name that its device has now.
func (s Setup) Connect(ctx context.Context, hub *session.Hub, engineer *session.Client, p *session.Port) (*session.Port, error) {
	listed, _ := hub.Driver.List() // A port that cannot be listed can still be opened.
	name, err := s.Device.Locate(listed)
	if err != nil {
		return nil, err
	}
	return engineer.Open(ctx, session.OpenRequest{Name: name, Line: p.Status().Profile.Line, Port: p})
}
