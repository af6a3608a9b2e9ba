package project

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"serialdeck/core/app/workspace"
	"serialdeck/core/automate/script"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/config"
	"serialdeck/core/firmware/task"
	"serialdeck/core/protocol/frame"
	"slices"
	"strings"
)

// Choices are the user's.
type Choices struct {
	// Devices holds each profile's, by its name. A profile with none is left out.
	Devices  map[string]workspace.Device
	Accepted map[Actor]bool
}

// Outcome says what an import has done.
type Outcome struct {
	// Added counts what was saved, and Present what was there already.
	Added, Present int
	// Renamed has the old and the new name of what differed from a namesake.
	Renamed [][2]string
}

// importer is one import. Each of its maps holds the names that things have here, by their folded names in the file.
type importer struct {
	Shelves
	Choices
	Outcome
	maps, formats, scripts map[string]string
}

// Import saves a project beside what is there. After an error it can be run again.
func (p Project) Import(ctx context.Context, s Shelves, c Choices) (Outcome, error) {
	im := &importer{
		Shelves: s, Choices: c, maps: map[string]string{}, formats: map[string]string{},
		scripts: map[string]string{},
	}
	err := im.addShared(ctx, p)
	for _, profile := range p.Profiles {
		if err == nil && c.Devices[profile.Name].Name != "" {
			err = im.addProfile(ctx, profile)
		}
	}
	return im.Outcome, err
}

// store is how one kind of thing is found and saved.
type store[T any] struct {
	get  func(name string) (T, error)
	save func(context.Context, T) error
}

// place saves an item under the first name that is free, unless it meets the same item first. name is the item's field.
func place[T any](ctx context.Context, im *importer, s store[T], item *T, name *string) error {
	wanted := *name
	for n := 2; ; n++ {
		there, missing := s.get(*name)
		own, _ := json.Marshal(item) // It was read from JSON.
		other, _ := json.Marshal(there)
		if missing == nil && !bytes.Equal(own, other) {
			*name = fmt.Sprintf("%.50s %d", wanted, n)
			continue
		}
		if *name != wanted {
			im.Renamed = append(im.Renamed, [2]string{wanted, *name})
		}
		if missing == nil {
			im.Present++
			return nil
		}
		im.Added++
		return s.save(ctx, *item)
	}
}

// addShared adds all that profiles refer to, and the snapshots.
func (im *importer) addShared(ctx context.Context, p Project) (err error) {
	im.Maps.Reload() // Another instance may have saved some.
	im.Formats.Reload()
	for _, m := range p.Maps {
		key := config.FoldName(m.Name)
		err = errors.Join(err, place(ctx, im, store[regmap.Map]{im.Maps.Get, im.Maps.Save}, &m, &m.Name))
		im.maps[key] = m.Name
	}
	for _, f := range p.Formats {
		key := config.FoldName(f.Name)
		err = errors.Join(err, place(ctx, im, store[frame.Format]{im.Formats.Get, im.Formats.Save}, &f, &f.Name))
		im.formats[key] = f.Name
	}
	for _, s := range p.Snapshots {
		s.Map.Name = cmp.Or(im.maps[config.FoldName(s.Map.Name)], s.Map.Name)
		err = errors.Join(err, place(ctx, im, store[snapshot.Snapshot]{im.Snapshots.Get, im.Snapshots.Save}, &s, &s.Name))
	}
	for _, s := range p.Scripts {
		if key := config.FoldName(s.Name); im.Accepted[s.actor()] {
			err = errors.Join(err, place(ctx, im, store[Script]{im.getScript, im.saveScript}, &s, &s.Name))
			im.scripts[key] = s.Name
		}
	}
	return err
}

// getScript takes one that cannot be read for one that differs, so that it is not replaced.
func (im *importer) getScript(name string) (Script, error) {
	loaded, err := im.Scripts.Load(name)
	isListed := slices.ContainsFunc(im.Scripts.Names(), func(other string) bool { return strings.EqualFold(other, name) })
	if err != nil && isListed {
		return Script{}, nil
	}
	return Script{name, loaded.Source}, err
}

func (im *importer) saveScript(_ context.Context, s Script) error {
	return im.Scripts.Save(s.Name, s.Source)
}

func (im *importer) addProfile(ctx context.Context, profile workspace.Profile) error {
	const formatKey = "frame_format"
	name := profile.Name
	profile.Device, profile.ConnectAtStart, profile.Settings = im.Devices[name], false, maps.Clone(profile.Settings)
	if format, isOwn := im.formats[config.FoldName(profile.Settings[formatKey])]; isOwn {
		profile.Settings[formatKey] = format
	}
	profile.Quick = slices.Clone(profile.Quick)
	for i, q := range profile.Quick {
		profile.Quick[i].Format = cmp.Or(im.formats[config.FoldName(q.Format)], q.Format)
	}
	if !im.Accepted[logActor(name, profile.Logging.Path)] {
		profile.Logging = workspace.Logging{}
	}
	if profile.Polling != nil && !im.Accepted[logActor(name, profile.Polling.Log.Path)] {
		profile.Polling = &workspace.Polling{EveryMs: profile.Polling.EveryMs}
	}
	own := im.featuresOf(profile)
	profile.Features = profile.Features.Without(reflect.TypeOf(own))
	if err := profile.Features.Add(own); err != nil {
		return err
	}
	return place(ctx, im, store[workspace.Profile]{im.Profiles.Get, im.Profiles.Save}, &profile, &profile.Name)
}

// featuresOf leaves out a trigger whose script was not accepted, since one here may have its name.
func (im *importer) featuresOf(profile workspace.Profile) (kept features) {
	var own features
	_ = profile.Features.Decode(&own) // Load has checked them.
	for _, use := range own.Maps {
		use.Map = cmp.Or(im.maps[config.FoldName(use.Map)], use.Map)
		kept.Maps = append(kept.Maps, use)
	}
	kept.Tasks = slices.DeleteFunc(own.Tasks, func(t task.Task) bool { return !im.Accepted[taskActor(profile.Name, t)] })
	for _, t := range own.Triggers {
		isAccepted := im.Accepted[triggerActor(profile.Name, t)]
		if t.Action == trigger.RunScript {
			t.Text = im.scripts[config.FoldName(strings.TrimSuffix(t.Text, script.Extension))]
			isAccepted = isAccepted && t.Text != ""
		}
		if isAccepted {
			kept.Triggers = append(kept.Triggers, t)
		}
	}
	return kept
}
