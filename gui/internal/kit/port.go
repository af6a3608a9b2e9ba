package kit

import (
	"cmp"
	"context"
	"path/filepath"
	"reflect"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/core/port"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"slices"
	"strings"
)

const maxHistory = 200

// Listed is a port with all that the window knows of it. None of this follows the user to another port.
type Listed struct {
	*session.Port
	// Stored is what a restart brings back.
	Stored workspace.ListedPort
	// states holds what each view keeps while it is out of sight.
	states map[stateKey]any
}

type stateKey struct {
	kind reflect.Type
	copy int
}

// NewListed returns the window's side of a port.
func NewListed(p *session.Port, stored workspace.ListedPort) *Listed {
	return &Listed{Port: p, Stored: stored, states: map[stateKey]any{}}
}

// State returns the port's one value of type T, which starts as zero. Views use it for what is not stored.
func State[T any](p *Listed) *T { return StateOfCopy[T](p, 0) }

// StateOfCopy is State for what each pane has of its own when several show the same view, such as its place.
func StateOfCopy[T any](p *Listed, number int) *T {
	key := stateKey{reflect.TypeFor[T](), number}
	if p.states[key] == nil {
		p.states[key] = new(T)
	}
	return p.states[key].(*T)
}

// Choices returns what is stored of the scope's view.
func (s *Scope) Choices() *workspace.Choices {
	if s.Copy == 0 {
		return &s.Port.Stored.Choices
	}
	return &s.Port.Stored.Copies[s.Copy-1]
}

// Past is the port's traffic with its device's history.
func (p *Listed) Past() *journal.Journal { return p.Journal.WithPast() }

// Profile names the profile that the port was opened from or saved as, if any.
func (p *Listed) Profile() string { return app.ProfileOf(p.Port) }

// Title is the profile's name, or else the device's.
func (p *Listed) Title() string {
	if p.Profile() != "" {
		return p.Profile()
	}
	if address, err := port.ParseAddress(p.Name()); err == nil {
		return address.HostPort
	}
	if path := p.Status().Reach.File; path != "" {
		if capture.IsReplay(p.Name()) {
			return Tr("replay %s", filepath.Base(path))
		}
		return filepath.Base(path)
	}
	const longest = 16
	name := strings.TrimPrefix(p.Name(), "/dev/")
	if len(name) > longest && filepath.IsAbs(p.Name()) { // Long paths differ at their end.
		return filepath.Base(name)
	}
	return name
}

// IsFile reports whether the port only shows or replays a file.
func (p *Listed) IsFile() bool { return p.Status().IsRecording() }

// Kind names a port that has no speed, format or control lines, such as "raw TCP". It is empty for a serial line.
func (p *Listed) Kind() string {
	if p.IsFile() {
		return Tr("a file")
	}
	return Term(cmp.Or(p.Target().Limits().DataOnly, p.Status().Reach.DataOnly))
}

// HasLine reports whether line settings, DTR and RTS apply. They do to nil, which stands for new ports.
func (p *Listed) HasLine() bool { return p == nil || p.Kind() == "" }

// Remember adds a sent line to the history.
func (p *Listed) Remember(text string) {
	const longest = 4096
	if text == "" || len(text) > longest {
		return
	}
	history := slices.DeleteFunc(slices.Clone(p.Stored.History), func(old string) bool { return old == text })
	p.Stored.History = append(history[max(len(history)-maxHistory+1, 0):], text)
}

// SaveToProfile puts what a feature keeps for a port into that port's profile, if it has one.
func (h *Host) SaveToProfile(p *Listed, feature session.Feature) {
	h.Do(SettingsLane, func(ctx context.Context) error { return h.UpdateProfile(ctx, p.Port, feature) })
}

// Subject is the scope's port with its history.
func (s *Scope) Subject() recorder.Subject { return s.History.SubjectOf(s.Port.Port) }

// ThisRun is what the port has had since the app was started or, if that is nothing, all of its history.
func (s *Scope) ThisRun() journal.Span {
	span := journal.Everywhere
	if start := s.Subject().RunStart; start < s.Port.Journal.End() {
		span.From = start
	}
	return span
}
