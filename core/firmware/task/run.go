package task

import (
	"context"
	"errors"
	"os/exec"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"time"
)

// Outcome is how a run ended.
type Outcome struct {
	// ExitCode is -1 if the program did not start or was stopped. Failure is nil if it is 0.
	ExitCode int
	Failure  error
	// Offset is where in the journal the new boot log starts.
	Offset int64
	// Return says what went wrong after the program had ended.
	Return error
}

// Run is one run of a task.
type Run struct {
	Task Task
	Job  *access.Job

	output  output
	outcome Outcome
}

// Done is closed when the port is back, or has been given up.
func (r *Run) Done() <-chan struct{} { return r.Job.Done() }

// Outcome may be called once Done is closed.
func (r *Run) Outcome() Outcome { return r.outcome }

// Failure is why the program has failed. It is nil until the run has ended.
func (r *Run) Failure() error {
	if !notify.Fired(r.Done()) {
		return nil
	}
	return r.outcome.Failure
}

// HasSucceeded reports whether the run has ended well.
func (r *Run) HasSucceeded() bool { return notify.Fired(r.Done()) && r.outcome.Failure == nil }

// Output returns the last lines that the program has written.
func (r *Run) Output() string { return r.output.tail() }

// perform notes how the work has ended.
func (r *Run) perform(ctx context.Context, work func(context.Context) error) (succeeded bool) {
	began, p := time.Now(), r.output.port
	r.outcome.Failure = work(ctx)
	if r.outcome.Failure != nil {
		p.NoteCoded("task_failed", "The task %s failed: %v", r.Task.Name, r.outcome.Failure)
		return false
	}
	p.NoteCoded("task_succeeded", "The task %s succeeded after %.1f s", r.Task.Name, time.Since(began).Seconds())
	return true
}

func (r *Run) execute(ctx context.Context, words []string) error {
	const childPatience = 50 * time.Millisecond // A server that the program leaves behind may keep its output open.
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Stdout, command.Stderr = r.Task.Folder, &r.output, &r.output
	command.Env = append(command.Environ(), "PYTHONUNBUFFERED=1")
	command.WaitDelay = childPatience
	stopWithChildren(command)
	err := command.Run()
	r.output.flush()
	r.outcome.ExitCode = command.ProcessState.ExitCode()
	switch {
	case r.outcome.ExitCode == 0:
		return nil
	case ctx.Err() != nil:
		r.outcome.ExitCode = -1
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return coded.Errorf("program_not_found", "the program %s was not found; install it, or give its whole path", words[0])
	}
	return err
}
