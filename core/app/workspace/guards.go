package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/config"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"slices"
	"strings"
)

// of returns the profiles of a device.
func (p *Profiles) of(info port.Info) []Profile {
	return slices.DeleteFunc(slices.Clone(p.All()), func(profile Profile) bool { return !profile.Device.Is(info) })
}

// MapsOf implements poll.Profiles.
func (p *Profiles) MapsOf(info port.Info) (uses []regmap.Use) {
	for _, profile := range p.of(info) {
		uses = append(uses, profile.Maps...)
	}
	return uses
}

// NamesMap implements poll.Profiles.
func (p *Profiles) NamesMap(name string) bool {
	return slices.ContainsFunc(p.All(), func(profile Profile) bool {
		return slices.ContainsFunc(profile.Maps, func(use regmap.Use) bool { return strings.EqualFold(use.Map, name) })
	})
}

// Tasks returns those of all profiles.
func (p *Profiles) Tasks() (tasks []task.Task) {
	for _, profile := range p.All() {
		tasks = append(tasks, profile.Tasks...)
	}
	return tasks
}

// ListensOnly implements session.SavedDevices. A value that cannot be read counts as on.
func (p *Profiles) ListensOnly(info port.Info) bool {
	key := config.Must("listen_only")
	return slices.ContainsFunc(p.of(info), func(profile Profile) bool {
		for name, text := range profile.Settings {
			var values config.Values
			if strings.EqualFold(name, key.Name) && (key.Set(&values, text) != nil || values.ListenOnly) {
				return true
			}
		}
		return false
	})
}

// unreadableProfile may hold limits, or listen-only. Its device has no name if even that cannot be told.
type unreadableProfile struct {
	device Device
	fault  error
}

var deviceMember = regexp.MustCompile(`"device"\s*:\s*(\{[^{}]*\})`)

func salvage(path string, fault error) unreadableProfile {
	profile := unreadableProfile{fault: fault}
	text, _ := os.ReadFile(path) // With no text, it may be any device's.
	if member := deviceMember.FindSubmatch(text); member != nil {
		_ = json.Unmarshal(member[1], &profile.device) // Likewise.
	}
	return profile
}

// Unreadable implements session.SavedDevices.
func (p *Profiles) Unreadable(info port.Info) error {
	for _, profile := range p.unreadable {
		if profile.device.Name == "" || profile.device.Is(info) {
			return fmt.Errorf("nothing was sent: this device's limits are not known, since %w; "+
				"the engineer must mend or remove that file, and restart", profile.fault)
		}
	}
	return nil
}
