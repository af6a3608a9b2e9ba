package access

import (
	"context"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"slices"
	"time"
)

// ErrStopped is what a job's context ends with when somebody stops it.
var ErrStopped = coded.Errorf("access_stopped", "it was stopped")

// Place is where a job runs: a port, whose name may change when it is plugged in again.
type Place interface{ Name() string }

// Plan says what a job is.
type Plan struct {
	// Name says what it does, such as "auto-send".
	Name  string
	Place Place
	// Uninterruptible marks work that would do harm if it were cut short, such as flashing.
	// It outlasts its mandate, and only the engineer can stop it.
	Uninterruptible bool
}

// Job is work that goes on by itself. It is listed until it has ended, and then keeps its result.
type Job struct {
	Plan
	ID    int
	Owner *Principal

	ctx    context.Context
	stop   context.CancelCauseFunc
	done   chan struct{}
	result error

	// isBackgroundCall marks a call that goes on in the background.
	// isPart marks a job of such a call's, which is not listed.
	isBackgroundCall, isPart bool
	// report and isAwaited go into its Result. The gate's mutex guards them.
	report    any
	isAwaited bool
}

// Done is closed when the job's work has returned.
func (j *Job) Done() <-chan struct{} { return j.done }

// Err is what the work returned. It is nil until Done is closed.
func (j *Job) Err() error {
	if j == nil || !notify.Fired(j.done) {
		return nil
	}
	return j.result
}

// Running is false from the moment that the job is stopped, or its owner loses access.
func (j *Job) Running() bool { return j != nil && j.ctx.Err() == nil }

// Stop ends the job's context with a cause, and does not wait.
func (j *Job) Stop(cause error) { j.stop(cause) }

// Start runs a job until it returns. Its context ends with ctx, with the mandate, and at Stop.
// Under that context the job acts as a delegate of the mandate's owner.
func (m *Mandate) Start(ctx context.Context, plan Plan, run func(context.Context) error) (*Job, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	delegated := &Mandate{m.gate, m.owner.Delegate(plan.Name), m.grant}
	if plan.Uninterruptible {
		delegated.grant = m.gate.lasting
	}
	job := &Job{Plan: plan, Owner: m.owner, isAwaited: m.owner.role == Assistant && errandOf(ctx) == nil}
	finish, err := delegated.list(ctx, job)
	if err != nil {
		return nil, err
	}
	go func() { finish(run(job.ctx)) }()
	return job, nil
}

// Track lists the long work of a call as a job, so that it can be seen and stopped.
// The work goes on under the returned context, and passes its result to finish.
func Track(granted context.Context, name string, place Place) (ctx context.Context, finish func(error), err error) {
	m := MandateOf(granted)
	if m == nil {
		return nil, nil, ErrNotGranted
	}
	job := &Job{Plan: Plan{Name: name, Place: place}, Owner: m.owner}
	finish, err = m.list(granted, job)
	return job.ctx, finish, err
}

func (m *Mandate) list(ctx context.Context, job *Job) (finish func(error), err error) {
	g := m.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := m.Err(); err != nil {
		return nil, err
	}
	if err := g.number(job, errandOf(ctx)); err != nil {
		return nil, err
	}
	job.done = make(chan struct{})
	ctx, job.stop = context.WithCancelCause(ctx)
	m.grant.work++
	granted, release := m.bind(ctx)
	job.ctx = granted
	g.jobs = append(g.jobs, job)
	g.workers.Add(1)
	g.changed.Raise()
	return func(result error) {
		g.unlist(job, result)
		release()
		g.workers.Done()
	}, nil
}

func (g *Gate) unlist(job *Job, err error) {
	job.result = err
	job.stop(nil)
	place := job.Place.Name()
	g.mu.Lock()
	g.jobs = slices.DeleteFunc(g.jobs, func(other *Job) bool { return other == job })
	if !job.isPart {
		result := job.resultSoFar()
		result.Place, result.Err, result.Ended = place, err, time.Now()
		g.keep(result)
	}
	g.mu.Unlock()
	close(job.done)
	g.changed.Raise()
}

// resultSoFar needs the gate's mutex.
func (j *Job) resultSoFar() Result {
	return Result{ID: j.ID, Name: j.Name, Owner: j.Owner, Report: j.report, IsAwaited: j.isAwaited}
}

// Jobs lists those that are running, oldest first.
func (g *Gate) Jobs() []*Job {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.jobs), func(j *Job) bool { return j.isPart || !j.Running() })
}

// StopJob stops a job for who, and returns when it has ended. An assistant may stop only an assistant's job.
func (g *Gate) StopJob(ctx context.Context, who *Principal, id int) (*Job, error) {
	jobs := g.Jobs()
	var job *Job
	intent := Intent{Action: "stop a job", Detail: fmt.Sprint("Job ", id)}
	port := ""
	if i := slices.IndexFunc(jobs, func(j *Job) bool { return j.ID == id }); i >= 0 {
		job = jobs[i]
		port, intent.Detail = job.Place.Name(), fmt.Sprintf("%s, started by %s", job.Name, job.Owner.Title())
	}
	allowed := job != nil && (who.role == Engineer || job.Owner.role == who.role && !job.Uninterruptible)
	if mode, _ := g.Access(); mode == Ask && !allowed {
		intent.Observes = true // The engineer is not asked about what will be refused anyway.
	}
	ctx, done, err := g.Admit(ctx, who, port, intent)
	if err != nil {
		return nil, err
	}
	defer done()
	switch {
	case job == nil:
		return nil, fmt.Errorf("no job %d is running", id)
	case !allowed && job.Uninterruptible:
		return nil, fmt.Errorf("job %d (%s) must not be cut short, so only the engineer can stop it", id, job.Name)
	case !allowed:
		return nil, fmt.Errorf("job %d (%s) belongs to %s, and only the engineer can stop it", id, job.Name,
			job.Owner.Title())
	}
	job.Stop(coded.Errorf("stopped_by", "%w by %s", ErrStopped, who.Title()))
	return job, notify.Wait(ctx, job.done)
}

// HasUninterruptible reports whether a job is running that must not be cut short.
func (g *Gate) HasUninterruptible() bool {
	return slices.ContainsFunc(g.Jobs(), func(j *Job) bool { return j.Uninterruptible })
}

// AwaitUninterruptible returns when no such job is running.
func (g *Gate) AwaitUninterruptible(ctx context.Context) error {
	for {
		changed := g.changed.Next()
		if !g.HasUninterruptible() {
			return nil
		}
		if err := notify.Wait(ctx, changed); err != nil {
			return err
		}
	}
}
