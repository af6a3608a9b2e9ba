package project

import (
	"fmt"
	"path/filepath"
	"serialdeck/core/automate/trigger"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/poll"
	"serialdeck/core/firmware/task"
)

// features is those members of a profile that name other things, or act by themselves.
type features struct {
	poll.Saved
	Triggers []trigger.Trigger `json:"triggers,omitempty"`
	Tasks    []task.Task       `json:"tasks,omitempty"`
}

// Actor is something in a project that runs, sends or writes files. It compares by value.
type Actor struct {
	// Kind is "task", "trigger", "script" or "log". Profile is empty for a script.
	Kind    coded.Term
	Profile string
	// Text is all that decides what it does.
	Name, Text string
}

func taskActor(profile string, t task.Task) Actor {
	text := t.Command
	for _, part := range [][2]string{{"file", t.File}, {"folder", t.Folder}, {"reset", t.Reset}} {
		if part[1] != "" {
			text += "\n" + part[0] + ": " + part[1]
		}
	}
	return Actor{"task", profile, t.Name, text}
}

func triggerActor(profile string, t trigger.Trigger) Actor {
	return Actor{"trigger", profile, t.Pattern, fmt.Sprintf("%s → %s %s", t.Pattern, t.Action, t.Text)}
}

func logActor(profile, path string) Actor { return Actor{"log", profile, filepath.Base(path), path} }

func (s Script) actor() Actor { return Actor{"script", "", s.Name, s.Source} }

// Actors lists all that must be accepted.
func (p Project) Actors() (all []Actor) {
	for _, profile := range p.Profiles {
		var own features
		_ = profile.Features.Decode(&own) // Load has checked them.
		for _, t := range own.Tasks {
			all = append(all, taskActor(profile.Name, t))
		}
		for _, t := range own.Triggers {
			all = append(all, triggerActor(profile.Name, t))
		}
		if profile.Logging.Path != "" {
			all = append(all, logActor(profile.Name, profile.Logging.Path))
		}
		if profile.Polling != nil && profile.Polling.Log.Path != "" {
			all = append(all, logActor(profile.Name, profile.Polling.Log.Path))
		}
	}
	for _, s := range p.Scripts {
		all = append(all, s.actor())
	}
	return all
}
