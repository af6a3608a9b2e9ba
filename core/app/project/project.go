// Package project carries all that is saved for a site to another machine, as one file.
//
// Invariants:
//   - An import replaces nothing. What differs from a namesake gets another name, and what refers to it follows.
//   - Nothing that acts by itself is imported unless it has been accepted, and nothing connects at the start.
package project

import (
	"io"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/app/workspace"
	"serialdeck/core/automate/script"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"slices"
)

const version = 1

// Extension ends a project's file name.
const Extension = ".serialdeck.json"

// kind tells a project from our other files.
const kind = "serialdeck project"

// Project is the file's content.
type Project struct {
	Kind      string              `json:"kind"`
	Profiles  []workspace.Profile `json:"profiles,omitempty"`
	Maps      []regmap.Map        `json:"maps,omitempty"`
	Formats   []frame.Format      `json:"formats,omitempty"`
	Scripts   []Script            `json:"scripts,omitempty"`
	Snapshots []snapshot.Snapshot `json:"snapshots,omitempty"`
}

// Script is a saved one.
type Script struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// Shelves is where those things are saved.
type Shelves struct {
	Profiles  *workspace.Profiles
	Maps      *regmap.Library
	Formats   *formats.Library
	Scripts   script.Folder
	Snapshots *snapshot.Service
}

func savedIn[T any](shelf *config.Shelf[T]) []T {
	return slices.DeleteFunc(shelf.All(), func(item T) bool { return !shelf.IsSaved(shelf.NameOf(item)) })
}

// Gather returns all that is saved.
func Gather(s Shelves) (Project, error) {
	p := Project{
		Kind: kind, Profiles: savedIn(&s.Profiles.Shelf), Maps: savedIn(&s.Maps.Shelf), Formats: savedIn(&s.Formats.Shelf),
		Snapshots: savedIn(&s.Snapshots.Shelf),
	}
	for _, name := range s.Scripts.Names() {
		loaded, err := s.Scripts.Load(name)
		if err != nil {
			return p, err
		}
		p.Scripts = append(p.Scripts, Script{name, loaded.Source})
	}
	return p, nil
}

// Write writes the file.
func (p Project) Write(out io.Writer) error {
	text, err := config.File[Project]{Path: "the project", Version: version}.Encode(p)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// Load reads a file, and checks all that is in it.
func Load(path string) (Project, error) {
	file, err := disk.OpenRegular(path)
	if err != nil {
		return Project{}, err
	}
	_ = file.Close() // It was only opened to see that it is a file.
	p, err := config.File[Project]{Path: path, Version: version}.Load()
	if err == nil && p.Kind != kind {
		err = coded.Errorf("no_project", "%s is not a SerialDeck project", path)
	}
	if err != nil {
		return Project{}, err
	}
	return p, p.check()
}

func (p Project) check() (err error) {
	names := map[[2]string]bool{}
	blame := func(what, name string, fault error) {
		key := [2]string{what, config.FoldName(name)}
		if key[1] == "" || names[key] {
			fault = coded.Errorf("needs_name_own", "it needs a name of its own")
		}
		if fault != nil && err == nil {
			err = coded.Errorf("project_part", "the project's %s %.60q: %w", what, name, fault)
		}
		names[key] = true
	}
	for _, m := range p.Maps {
		_, fault := m.Points()
		blame("map", m.Name, fault)
	}
	for _, f := range p.Formats {
		_, fault := f.Compile()
		blame("format", f.Name, fault)
	}
	for _, s := range p.Snapshots {
		_, fault := s.Points()
		blame("snapshot", s.Name, fault)
	}
	for _, s := range p.Scripts {
		_, fault := script.Folder("").Path(s.Name)
		blame("script", s.Name, fault)
	}
	for _, profile := range p.Profiles {
		blame("profile", profile.Name, profile.Features.Decode(&features{}))
	}
	return err
}
