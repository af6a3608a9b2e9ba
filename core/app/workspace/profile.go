package workspace

import (
	"context"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/poll"
	"serialdeck/core/config"
	"strings"
	"time"
)

const (
	profileVersion = 1
	longestName    = 80
)

// Profile is a setup saved under a name.
type Profile struct {
	Name string `json:"name"`
	Setup
	Quick      []config.QuickCommand `json:"quick_commands,omitempty"`
	Highlights []config.Highlight    `json:"highlights,omitempty"`
	// Logging, if it has a path, begins at each connect.
	Logging Logging `json:"logging,omitzero"`
	// Polling, if set, begins at each connect.
	Polling *Polling `json:"polling,omitempty"`
	// ConnectAtStart reopens the port when the window brings it back. That resets some boards.
	ConnectAtStart bool `json:"connect_at_start,omitempty"`
}

// MarshalJSON puts the features' members beside the others.
func (p Profile) MarshalJSON() ([]byte, error) {
	type fields Profile
	return config.MarshalWith(fields(p), p.Features)
}

// UnmarshalJSON keeps the members that it does not know for the features.
func (p *Profile) UnmarshalJSON(text []byte) error {
	type fields Profile
	others, err := config.UnmarshalWith(text, (*fields)(p))
	p.Features = others
	return err
}

// Polling says how a port's register maps are read.
type Polling struct {
	EveryMs int `json:"every_ms"`
	// Log, if it has a path, is where the values go.
	Log poll.ValueLog `json:"value_log,omitzero"`
}

// Logging says how a port is logged to a file.
type Logging struct {
	// Path may hold {port}, {date} and {time}.
	Path string `json:"path"`
	// Raw writes the received bytes, and not lines with times and senders.
	Raw bool `json:"raw,omitempty"`
	// Capture writes pcapng, with both directions and their times.
	Capture bool `json:"capture,omitempty"`
	// MiB is the size at which a new file is begun, and older ones stay up to Keep times that size.
	MiB  int `json:"mib,omitempty"`
	Keep int `json:"keep,omitempty"`
}

// FileName fills in the path's placeholders. The port's name never chooses a folder.
func (l Logging) FileName(portName string, at time.Time) string {
	return strings.NewReplacer(
		"{port}", config.FileWord(strings.TrimPrefix(portName, "/dev/")), "{date}", at.Format(time.DateOnly), "{time}",
		at.Format("150405"),
	).Replace(l.Path)
}

// Profiles holds the saved profiles.
type Profiles struct {
	config.Shelf[Profile]
	// unreadable holds the files that were left out. It does not change after they are opened.
	unreadable []unreadableProfile
}

// OpenProfiles loads dir/profiles. The result is usable even with an error, which names the files left out.
func OpenProfiles(dir string) (*Profiles, error) {
	p := &Profiles{}
	p.Kind, p.NameOf = "profile", func(profile Profile) string { return profile.Name }
	p.Keeper = &config.Folder[Profile]{
		Dir: filepath.Join(dir, "profiles"), Version: profileVersion, NameOf: p.NameOf, LeftOut: p.leaveOut,
		Check: func(path string, profile Profile) error {
			if profile.Name == "" || profile.Device.Name == "" {
				return coded.Errorf("profile_incomplete", "%s has no name or no device", path)
			}
			return nil
		},
	}
	return p, p.Open()
}

func (p *Profiles) leaveOut(path string, cause error) error {
	fault := coded.Errorf("profile_left_out", "a profile was left out: %w", cause)
	p.unreadable = append(p.unreadable, salvage(path, fault))
	return fault
}

// Save stores a profile, in place of any with its name.
func (p *Profiles) Save(ctx context.Context, profile Profile) error {
	if config.FoldName(profile.Name) == "" || len([]rune(profile.Name)) > longestName {
		return coded.Errorf("profile_needs_name", "a profile needs a name of up to %d characters", longestName)
	}
	return p.Shelf.Save(ctx, profile)
}
