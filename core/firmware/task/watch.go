package task

import (
	"cmp"
	"context"
	"os"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"time"
)

// lookInterval is how often a watched file is looked at. It must be the same twice running before it is flashed.
const lookInterval = 300 * time.Millisecond

// WatchJob is the name of the job that runs a task when its file changes.
func WatchJob(t Task) string { return t.Name + " on change" }

// Watch runs a task each time that its file has changed, as a job.
func (s *Service) Watch(ctx context.Context, c *session.Client, p *session.Port, t Task) (*access.Job, error) {
	path, err := t.ownFile()
	if err != nil || t.File == "" {
		return nil, cmp.Or(err, coded.Errorf("task_names_no", "the task %s names no file to watch", t.Name))
	}
	flashed := stampOf(path)
	return c.StartJob(ctx, p, WatchJob(t), func(ctx context.Context, job *session.Client) error {
		for before := flashed; notify.Sleep(ctx, lookInterval) == nil && p.Status().State != session.Closed; {
			now := stampOf(path)
			if now == before && now != flashed && now.size > 0 && p.Status().Task == "" {
				flashed = s.runFor(ctx, job, p, t, path, now)
			}
			before = now
		}
		return nil
	})
}

// runFor returns the version of the file that counts as flashed.
func (s *Service) runFor(
	ctx context.Context, job *session.Client, p *session.Port, t Task, path string, started stamp,
) stamp {
	run, err := s.Start(ctx, job, p, t, "")
	if err != nil {
		p.Note("The task %s did not start: %v", t.Name, err)
		return started
	}
	_ = notify.Wait(ctx, run.Done()) // The caller notices a cancel.
	if t.TakesFile() {
		return started
	}
	return stampOf(path) // A task that builds the file would otherwise start itself again.
}

// stamp tells versions of a file apart. That of a missing file is zero.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	stat, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{stat.Size(), stat.ModTime().UnixNano()}
}
