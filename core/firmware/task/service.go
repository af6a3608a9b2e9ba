package task

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/config"
	"serialdeck/core/session"
	"slices"
	"strings"
	"sync"
	"time"
)

// Service knows each port's tasks, and starts them. It implements session.Feature.
type Service struct {
	Hub *session.Hub
	// Given are the tasks from the command line. Every port has them.
	Given []Task
	// Profiles returns what the features have saved in each profile, open or not.
	Profiles func() []config.Members
}

// shelf is what a port keeps.
type shelf struct {
	mu    sync.Mutex
	tasks []Task
	last  *Run
	// returnedAt is when a USB device last came back from a task.
	returnedAt time.Time
}

// OnPort returns the tasks that are saved with a port. The slice must not be changed.
func OnPort(p *session.Port) []Task {
	s := session.Attached[shelf](p)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tasks
}

// SetOnPort replaces them. Only the engineer may.
func SetOnPort(p *session.Port, tasks []Task) {
	defer p.Announce()
	s := session.Attached[shelf](p)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = tasks
}

// Last returns the port's latest run, or nil.
func Last(p *session.Port) *Run {
	s := session.Attached[shelf](p)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// For returns the tasks that can run on a port, which may be nil.
func (s *Service) For(p *session.Port) []Task {
	if p == nil {
		return s.Given
	}
	return slices.Concat(OnPort(p), s.Given)
}

// Find looks a task up by name, in any letter case.
func (s *Service) Find(p *session.Port, name string) (Task, error) {
	var names []string
	for _, t := range s.For(p) {
		if strings.EqualFold(t.Name, strings.TrimSpace(name)) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	if names == nil {
		return Task{},
			coded.Errorf("no_tasks", "there are no tasks; the engineer adds them in the Firmware panel, or with --task")
	}
	return Task{}, coded.Errorf("no_task", "there is no task %.40q; there are %s", name, strings.Join(names, ", "))
}

// buildFiles are those that make, idf.py, PlatformIO and west run from the folder that they are started in.
var buildFiles = []string{"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "platformio.ini", "west.yml"}

// GuardedFiles lists the build files, the files that the commands name, and those that start a task when they change.
// An assistant that could replace one could run what it likes.
func (s *Service) GuardedFiles() (paths []string) {
	tasks := slices.Clone(s.Given)
	for _, p := range s.Hub.Roster().Ports {
		tasks = append(tasks, OnPort(p)...)
	}
	for _, members := range s.Profiles() {
		var own saved
		_ = members.Decode(&own) // What can be read of them is guarded, and the rest never runs.
		tasks = append(tasks, own.Tasks...)
	}
	for _, t := range tasks {
		for _, name := range buildFiles {
			paths = append(paths, filepath.Join(t.Folder, name))
		}
		words, _ := t.words()
		for _, word := range words {
			program, _ := exec.LookPath(word)
			paths = append(paths, t.inFolder(word), filepath.Join(t.Folder, word), program)
		}
		if path, err := t.ownFile(); err == nil && t.File != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Start runs a task with a file, or with none the task's own. It returns once the port has been lent.
func (s *Service) Start(ctx context.Context, c *session.Client, p *session.Port, t Task, file string) (*Run, error) {
	ctx = access.AsOneAct(ctx, "The task "+t.Name)
	path, err := s.fileFor(ctx, c, p, t, file)
	if err != nil {
		return nil, err
	}
	words, err := t.Arguments(p.Name(), path)
	if err != nil {
		return nil, err
	}
	run := &Run{Task: t, output: output{port: p}}
	err = s.lend(ctx, c, p, run, strings.Trim(fmt.Sprintf("%q", words), "[]"), func(ctx context.Context) error {
		return run.execute(ctx, words)
	})
	if err != nil {
		return nil, err
	}
	defer p.Announce()
	kept := session.Attached[shelf](p)
	kept.mu.Lock()
	defer kept.mu.Unlock()
	kept.last = run
	return run, nil
}

func (s *Service) fileFor(
	ctx context.Context, c *session.Client, p *session.Port, t Task, given string,
) (path string, err error) {
	switch {
	case !t.TakesFile() && given != "":
		return "", coded.Errorf("task_takes_no",
			"the task %s takes no file, since its command has no {file}; leave file out", t.Name)
	case !t.TakesFile():
		return "", nil
	case given != "":
		path, err = s.Hub.Roots.Permit(ctx, c, p.Name(), "flash", given)
	case t.File == "":
		return "", coded.Errorf("task_needs_file", "the task %s needs a file", t.Name)
	default:
		path, err = t.ownFile()
	}
	if err != nil {
		return "", err
	}
	file, err := disk.OpenRegular(path)
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

type saved struct {
	Tasks []Task `json:"tasks,omitempty"`
}

// Save implements session.Feature.
func (*Service) Save(p *session.Port) any { return saved{OnPort(p)} }

// Restore implements session.Feature.
func (*Service) Restore(p *session.Port, members config.Members) error {
	var own saved
	if err := members.Decode(&own); err != nil {
		return coded.Errorf("tasks_cannot_read", "the tasks cannot be read: %w", err)
	}
	SetOnPort(p, own.Tasks)
	return nil
}

// Close implements session.Feature. It lets a flash finish, since a board that is half written may not start.
func (s *Service) Close(ctx context.Context) {
	_ = s.Hub.Gate.AwaitUninterruptible(ctx) // Closing the hub stops what is left.
}
