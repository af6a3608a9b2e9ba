package scripts

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/automate/script"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strings"
	"sync"
)

// mostLines is how much of a script's output the panel keeps.
const mostLines = 5000

// run is the last script that the engineer started on a port. The script's goroutine fills it in.
type run struct {
	stop context.CancelCauseFunc

	mu    sync.Mutex
	lines []termview.Cell
	ended bool
}

// lastRun is what a port keeps.
type lastRun struct{ *run }

func (r *run) add(text string, style vt.Style) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for line := range strings.SplitSeq(text, "\n") {
		r.lines = append(r.lines[max(len(r.lines)+1-mostLines, 0):],
			termview.Cell{Text: fmt.Sprintf("%.1000s", line), Style: style})
	}
}

// state may be called on nil.
func (r *run) state() (lines []termview.Cell, isRunning bool) {
	if r == nil {
		return nil, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lines, !r.ended
}

func (r *run) addTest(test script.Test) {
	if test.Passed {
		r.add("PASS "+test.Name, termview.Good)
	} else {
		r.add("FAIL "+test.Name+"\n"+test.Error, termview.Bad)
	}
}

func (r *run) end(result script.Result, err error) {
	switch {
	case err != nil:
		r.add(kit.Sentence(err), termview.Bad)
	case result.Passed:
		r.add(kit.Words(result.Verdict()), termview.Good)
	default:
		if !result.FailedInTest() {
			r.add(result.Error, termview.Bad)
		}
		r.add(kit.Words(result.Verdict()), termview.Bad)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
}

func folderOf(s *kit.Scope) script.Folder { return script.FolderIn(s.Hub.Config.Dir()) }

// CheckName says so if no script has been saved under a name.
func CheckName(s *kit.Scope, name string) error {
	_, err := folderOf(s).Load(name)
	return err
}

// RunSaved runs a saved script on the scope's port, and says how it ended.
func RunSaved(s *kit.Scope, name string) {
	start(s, name, func(result script.Result, err error) {
		switch {
		case err != nil:
			s.Report(err)
		case result.Passed:
			s.Inform(name + ": " + kit.Words(result.Verdict()))
		default:
			s.Report(fmt.Errorf("%s: %s", name, result.Error))
		}
	})
}

// saveLane keeps the saves of scripts in order.
type saveLane struct{}

// start runs the script as it is once the edits so far have been saved.
func start(s *kit.Scope, name string, then func(script.Result, error)) {
	last, p := kit.State[lastRun](s.Port), s.Port.Port
	if _, isRunning := last.state(); isRunning {
		s.Report(errors.New(kit.Tr("A script is running on this port already. Stop it first.")))
		return
	}
	ctx, stop := context.WithCancelCause(s.Lifetime())
	r := &run{stop: stop}
	last.run = r
	var result script.Result
	s.UsePort(nil, func(context.Context) error {
		if err := s.AwaitLane(ctx, saveLane{}); err != nil {
			return err
		}
		saved, err := folderOf(s).Load(name)
		if err != nil {
			return err
		}
		saved.OnPrint = func(line string) {
			r.add(line, vt.Style{})
			p.Announce()
		}
		saved.OnTest = func(test script.Test) {
			r.addTest(test)
			p.Announce()
		}
		result, err = s.RunScript(ctx, s.Engineer, p, saved)
		script.Note(p, name, result, err)
		return err
	}, func(err error) {
		stop(nil)
		r.end(result, err)
		then(result, err)
	})
	s.Refresh()
}
