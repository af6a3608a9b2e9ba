package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"slices"
	"strings"
)

// of returns the profiles of a device.
func (p *Profiles) of(info port.Info) []Profile {
	return slices.DeleteFunc(p.All(), func(profile Profile) bool { return !profile.Device.Is(info) })
}

// SavedFor returns what the features have saved in each profile of a device.
func (p *Profiles) SavedFor(info port.Info) []config.Members { return featuresOf(p.of(info)) }

// AllSaved is SavedFor for all devices.
func (p *Profiles) AllSaved() []config.Members { return featuresOf(p.All()) }

func featuresOf(profiles []Profile) (all []config.Members) {
	for _, profile := range profiles {
		all = append(all, profile.Features)
	}
	return all
}

// ListensOnly implements session.SavedDevices.
func (p *Profiles) ListensOnly(info port.Info) bool { return p.anySets(info, "listen_only", true) }

// KeepsNoHistory implements session.SavedDevices.
func (p *Profiles) KeepsNoHistory(info port.Info) bool {
	return p.anySets(info, config.HistoryKey, false)
}

// anySets reports whether a profile of a device has a switch at a value, or at one that cannot be read.
func (p *Profiles) anySets(info port.Info, keyName string, value bool) bool {
	key := config.Must(keyName)
	return slices.ContainsFunc(p.of(info), func(profile Profile) bool {
		for name, text := range profile.Settings {
			var values config.Values
			if strings.EqualFold(name, key.Name) && (key.Set(&values, text) != nil || key.Get(values) == value) {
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
