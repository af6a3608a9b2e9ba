package trigger

import (
	"context"
	"serialdeck/core/automate/script"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
	"time"
)

// scriptRuns starts the scripts of one port's triggers, one at a time.
type scriptRuns struct {
	runner  script.Runner
	job     *session.Client
	port    *session.Port
	workers sync.WaitGroup
	// busy is set while one runs, and ended holds when the last did.
	busy  atomic.Bool
	ended atomic.Pointer[time.Time]
	// skipTo is the position up to which text arrived while one ran. Such text may be the script's own doing.
	skipTo atomic.Int64
}

// start does nothing for a match that came while a script ran.
func (r *scriptRuns) start(ctx context.Context, name string, position journal.Position) {
	if int64(position) < r.skipTo.Load() || !r.busy.CompareAndSwap(false, true) {
		return
	}
	r.workers.Go(func() {
		defer r.busy.Store(false)
		saved, err := script.FolderIn(r.job.Hub().Config.Dir()).Load(name)
		var result script.Result
		if err == nil {
			saved.From = &position
			result, err = r.runner.RunScript(ctx, r.job, r.port, saved)
		}
		script.Note(r.port, name, result, err)
		r.skipTo.Store(int64(r.port.Journal.Position()))
		r.ended.Store(new(time.Now()))
	})
}
