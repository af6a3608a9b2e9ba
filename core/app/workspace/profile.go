package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/config"
	"slices"
	"strings"
	"sync"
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
	// ConnectAtStart reopens the port when the window brings it back. That resets some boards.
	ConnectAtStart bool `json:"connect_at_start,omitempty"`
}

// Profiles holds the saved profiles. Each has a file of its own, so a damaged one costs no other.
type Profiles struct {
	dir string

	mu    sync.Mutex
	saved []Profile
	// paths holds each profile's file, by its name in small letters.
	paths map[string]string
	// unreadable holds the files that were left out. It does not change after OpenProfiles.
	unreadable []unreadableProfile
}

// OpenProfiles loads dir/profiles. The result is usable even with an error, which names the files left out.
func OpenProfiles(dir string) (*Profiles, error) {
	p := &Profiles{dir: filepath.Join(dir, "profiles"), paths: map[string]string{}}
	entries, err := os.ReadDir(p.dir)
	if errors.Is(err, os.ErrNotExist) {
		return p, nil
	}
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".json") {
			path := filepath.Join(p.dir, entry.Name())
			if fault := p.load(path); fault != nil {
				p.unreadable, err = append(p.unreadable, salvage(path, fault)), errors.Join(err, fault)
			}
		}
	}
	return p, err
}

func (p *Profiles) load(path string) error {
	profile, err := config.File[Profile]{Path: path, Version: profileVersion}.Load()
	switch {
	case err != nil:
		return fmt.Errorf("a profile was left out: %w", err)
	case profile.Name == "" || profile.Device.Name == "":
		return fmt.Errorf("a profile was left out: %s has no name or no device", path)
	case p.paths[fold(profile.Name)] != "":
		return fmt.Errorf("a profile was left out: %s has the same name as %s", path, p.paths[fold(profile.Name)])
	}
	p.put(profile, path)
	return nil
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (p *Profiles) put(profile Profile, path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.saved = append(p.without(profile.Name), profile)
	slices.SortFunc(p.saved, func(a, b Profile) int { return strings.Compare(fold(a.Name), fold(b.Name)) })
	p.paths[fold(profile.Name)] = path
}

func (p *Profiles) without(name string) []Profile {
	return slices.DeleteFunc(slices.Clone(p.saved), func(other Profile) bool { return fold(other.Name) == fold(name) })
}

// All returns the profiles in order. The slice must not be changed.
func (p *Profiles) All() []Profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.saved
}

// Get finds a profile by name, in any letter case.
func (p *Profiles) Get(name string) (Profile, error) {
	var names []string
	for _, profile := range p.All() {
		if fold(profile.Name) == fold(name) {
			return profile, nil
		}
		names = append(names, profile.Name)
	}
	if names == nil {
		return Profile{}, fmt.Errorf("there is no profile %.40q; none has been saved", name)
	}
	return Profile{}, fmt.Errorf("there is no profile %.40q; saved are %s", name, strings.Join(names, ", "))
}

var notInFileNames = regexp.MustCompile(`[^\pL\pN]+`)

// fileWord makes any text safe as part of a file's name.
func fileWord(text string) string {
	return strings.Trim(notInFileNames.ReplaceAllString(text, "-"), "-")
}

func (p *Profiles) pathOf(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if path := p.paths[fold(name)]; path != "" {
		return path
	}
	sum := sha256.Sum256([]byte(fold(name))) // It tells apart names that differ only in what a file name cannot have.
	return filepath.Join(p.dir, fmt.Sprintf("%.40s-%x.json", fileWord(name), sum[:3]))
}

// Save stores a profile, in place of any with its name.
func (p *Profiles) Save(ctx context.Context, profile Profile) error {
	if fold(profile.Name) == "" || len([]rune(profile.Name)) > longestName {
		return fmt.Errorf("a profile needs a name of up to %d characters", longestName)
	}
	file := config.File[Profile]{Path: p.pathOf(profile.Name), Version: profileVersion}
	if err := file.Update(ctx, func(stored *Profile) { *stored = profile }); err != nil {
		return fmt.Errorf("the profile was not saved: %w", err)
	}
	p.put(profile, file.Path)
	return nil
}

// Delete removes a profile.
func (p *Profiles) Delete(name string) error {
	if err := os.Remove(p.pathOf(name)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.saved = p.without(name)
	delete(p.paths, fold(name))
	return nil
}
