package kit

import (
	"cmp"
	"context"
	"serialdeck/core/config"
	"slices"
)

// Lists are a port's quick commands and highlights.
type Lists struct {
	Quick      []config.QuickCommand
	Highlights []config.Highlight
	// Profile names the profile that they belong to. Ports with none share one set.
	Profile string
	// Device is how a quick command in that set names this port.
	Device string
}

// Lists returns those that apply to the scope's port.
func (s *Scope) Lists() Lists { return s.ListsOf(s.Port) }

// ListsOf returns those that apply to a port, which may be nil.
func (h *Host) ListsOf(p *Listed) Lists {
	if p != nil && p.Profile() != "" {
		if profile, err := h.Profiles.Get(p.Profile()); err == nil {
			return Lists{Quick: profile.Quick, Highlights: profile.Highlights, Profile: profile.Name}
		}
	}
	device := ""
	if p != nil {
		device = cmp.Or(p.Stored.Device.Identity, p.Stored.Device.Name)
	}
	shared, _ := sharedLists(h.Hub.Config.Saved(), device)
	return shared
}

// sharedLists also returns the quick commands that are other devices'.
func sharedLists(saved config.Saved, device string) (l Lists, others []config.QuickCommand) {
	l = Lists{Highlights: saved.Highlights, Device: device}
	for _, q := range saved.Quick {
		if q.Device == "" || q.Device == device {
			l.Quick = append(l.Quick, q)
		} else {
			others = append(others, q)
		}
	}
	return l, others
}

// SaveLists changes lists where they are stored.
func (h *Host) SaveLists(of Lists, change func(*Lists)) {
	h.Do(SettingsLane, func(ctx context.Context) error {
		if of.Profile == "" {
			return h.Hub.Config.Update(ctx, func(saved *config.Saved) {
				lists, others := sharedLists(*saved, of.Device)
				change(&lists)
				saved.Quick, saved.Highlights = slices.Concat(lists.Quick, others), lists.Highlights
			})
		}
		profile, err := h.Profiles.Get(of.Profile)
		if err != nil {
			return err
		}
		lists := Lists{Quick: profile.Quick, Highlights: profile.Highlights}
		change(&lists)
		profile.Quick, profile.Highlights = lists.Quick, lists.Highlights
		return h.Profiles.Save(ctx, profile)
	})
}
