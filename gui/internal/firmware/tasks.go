package firmware

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/task"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// FlashKey, with the chord, runs the chosen task.
const FlashKey = fyne.KeyM

// chosenTask returns the port's chosen task, or else its first.
func chosenTask(s *kit.Scope) (task.Task, bool) {
	tasks := s.Tasks.For(s.Port.Port)
	if len(tasks) == 0 {
		return task.Task{}, false
	}
	return tasks[max(slices.IndexFunc(tasks, func(t task.Task) bool { return t.Name == s.Port.Stored.Task }), 0)], true
}

// RunChosen runs the chosen task of the scope's port. It asks for a file if that has none.
func RunChosen(s *kit.Scope) {
	t, exists := chosenTask(s)
	switch {
	case !exists:
		s.ShowPanel(Panel{}.Name())
		s.Inform(kit.Tr("Add a task first."))
	case t.TakesFile() && t.File == "":
		last := kit.State[lastFile](s.Port)
		s.AskPath(kit.Tr("Run %s with a file", t.Name), kit.Tr("Run"), kit.FileToRead, last.path, func(path string) {
			last.path = path
			start(s, t, path)
		})
	default:
		start(s, t, "")
	}
}

type lastFile struct{ path string }

func start(s *kit.Scope, t task.Task, file string) {
	p := s.Port
	s.UsePort(nil, func(ctx context.Context) error {
		run, err := s.Tasks.Start(ctx, s.Engineer, p.Port, t, file)
		if err != nil || notify.Wait(ctx, run.Done()) != nil {
			return err
		}
		if errors.Is(run.Outcome().Failure, access.ErrStopped) { // The user knows.
			return run.Outcome().Return
		}
		return faultOf(run)
	}, s.Report)
}

// faultOf is for a run that is done.
func faultOf(run *task.Run) error {
	if failure := run.Outcome().Failure; failure != nil {
		return errors.New(kit.Tr("The task %s failed: %s.", run.Task.Name, kit.Words(failure)))
	}
	return run.Outcome().Return
}

func watchJob(s *kit.Scope, t task.Task) *access.Job {
	for _, job := range s.Hub.Gate.Jobs() {
		if job.Name == task.WatchJob(t) && job.Place == access.Place(s.Port.Port) {
			return job
		}
	}
	return nil
}

func setWatching(s *kit.Scope, t task.Task, on bool) {
	if job := watchJob(s, t); job != nil {
		job.Stop(access.ErrStopped)
	}
	if on {
		s.Do(nil, func(ctx context.Context) error {
			_, err := s.Tasks.Watch(ctx, s.Engineer, s.Port.Port, t)
			return err
		})
	}
}

func taskControls(s *kit.Scope) fyne.CanvasObject {
	p := s.Port
	chooser, state := kit.NewSelect(), kit.Paragraph("")
	chooser.PlaceHolder = kit.Tr("No task yet")
	chooser.OnChanged = func(name string) {
		if !s.Mirroring {
			p.Stored.Task = name
			s.Refresh()
		}
	}
	run := s.Button("", nil, func() { RunChosen(s) })
	// Stop is a button of its own, so that a double click on Run cannot cut a flash short.
	stop := kit.NewButton(kit.Tr("Stop"), nil, func() {
		task.Last(p.Port).Job.Stop(fmt.Errorf("%w by the engineer", access.ErrStopped))
	})
	watch := kit.NewCheck(kit.Tr("Run when its file changes"), func(on bool) {
		if t, exists := chosenTask(s); exists && !s.Mirroring {
			setWatching(s, t, on)
		}
	})
	s.Mirror(func() {
		var names []string
		for _, t := range s.Tasks.For(p.Port) {
			names = append(names, t.Name)
		}
		if !slices.Equal(names, chooser.Options) {
			chooser.SetOptions(names)
		}
		t, exists := chosenTask(s)
		if !exists && chooser.Selected != "" {
			chooser.ClearSelected()
		}
		kit.SetSelected(chooser, slices.Index(names, t.Name))
		last := task.Last(p.Port)
		isRunning := last != nil && !notify.Fired(last.Done())
		kit.SetButton(run, kit.Tr("Run"), widget.HighImportance)
		kit.SetEnabled(run, exists && !isRunning)
		kit.SetEnabled(stop, isRunning)
		kit.SetEnabled(watch, exists && t.File != "" && s.Status().State != session.Closed)
		watch.SetChecked(watchJob(s, t) != nil)
		kit.SetLabel(state, describeState(last, exists))
	})
	menu := s.Menu(kit.Tr("Tasks"), func() []*fyne.MenuItem { return taskMenu(s) })
	return container.NewVBox(kit.Stretch(nil, chooser, menu), container.NewGridWithColumns(2, run, stop), watch, state)
}

func describeState(last *task.Run, hasTask bool) string {
	switch {
	case last == nil && !hasTask:
		return kit.Tr("A task is your own flash command. Add one under Tasks.")
	case last == nil:
		return kit.Tr("%s runs it too. Its output goes to the log.", kit.ChordPrefix()+string(FlashKey))
	case !notify.Fired(last.Done()):
		return kit.Tr("%s is running.", last.Task.Name)
	case faultOf(last) != nil:
		return kit.Sentence(faultOf(last))
	}
	return kit.Tr("%s succeeded.", last.Task.Name)
}
