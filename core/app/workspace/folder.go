package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"strings"
)

// folder is the config.Keeper of the profiles. Each has a file of its own, so a damaged one costs no other.
type folder struct {
	dir string
	// paths holds each profile's file, by its folded name. The shelf makes one change at a time.
	paths map[string]string
	// unreadable holds the files that were left out. It does not change after Load.
	unreadable []unreadableProfile
}

func profileFile(path string) config.File[Profile] {
	return config.File[Profile]{Path: path, Version: profileVersion}
}

func (f *folder) Load() (profiles []Profile, err error) {
	f.paths = map[string]string{}
	entries, err := os.ReadDir(f.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".json") {
			continue
		}
		path := filepath.Join(f.dir, entry.Name())
		profile, fault := f.read(path)
		if fault != nil {
			f.unreadable = append(f.unreadable, salvage(path, fault))
			err = errors.Join(err, fault)
			continue
		}
		profiles = append(profiles, profile)
		f.paths[config.FoldName(profile.Name)] = path
	}
	return profiles, err
}

func (f *folder) read(path string) (Profile, error) {
	profile, err := profileFile(path).Load()
	namesake := f.paths[config.FoldName(profile.Name)]
	switch {
	case err != nil:
		return profile, coded.Errorf("profile_left_out", "a profile was left out: %w", err)
	case profile.Name == "" || profile.Device.Name == "":
		return profile, coded.Errorf("profile_incomplete", "a profile was left out: %s has no name or no device", path)
	case namesake != "":
		return profile, coded.Errorf("profile_twice", "a profile was left out: %s has the same name as %s", path, namesake)
	}
	return profile, nil
}

func (f *folder) pathOf(name string) string {
	folded := config.FoldName(name)
	if path := f.paths[folded]; path != "" {
		return path
	}
	sum := sha256.Sum256([]byte(folded)) // It tells apart names that differ only in what a file name cannot have.
	return filepath.Join(f.dir, fmt.Sprintf("%.40s-%x.json", fileWord(name), sum[:3]))
}

func (f *folder) Change(ctx context.Context, name string, change func(stored *Profile) (*Profile, error)) error {
	file := profileFile(f.pathOf(name))
	stored, err := file.Load()
	if err != nil {
		return err
	}
	changed := &stored
	if stored.Name == "" {
		changed = nil
	}
	changed, err = change(changed)
	if err != nil {
		return err
	}
	if changed == nil {
		delete(f.paths, config.FoldName(name))
		return os.RemoveAll(file.Path)
	}
	f.paths[config.FoldName(name)] = file.Path
	return file.Update(ctx, func(profile *Profile) { *profile = *changed })
}
