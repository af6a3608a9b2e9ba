package access

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/notify"
	"slices"
)

// ErrStopped is what a job's context ends with when somebody stops it.
var ErrStopped = errors.New("it was stopped")

// Place is where a job runs: a port, whose name may change when it is plugged in again.
type Place interface{ Name() string }

// Job is work that goes on by itself. It is listed until it has ended.
type Job struct {
	ID int
	// Name says what it does, such as "auto-send".
	Name  string
	Place Place
	Owner *Principal

	// firm marks a job that only the engineer may cut short.
	firm bool
	ctx  context.Context
	stop context.CancelCauseFunc
}

// Running is false from the moment that the job is stopped, or its owner loses access.
func (j *Job) Running() bool { return j != nil && j.ctx.Err() == nil }

// Stop ends the job's context with a cause, and does not wait.
func (j *Job) Stop(cause error) { j.stop(cause) }

// Start runs a job until it returns. Its context ends with ctx, with the mandate, and at Stop.
// Under that context the job acts as a delegate of the mandate's owner.
func (m *Mandate) Start(ctx context.Context, name string, place Place, run func(context.Context)) (*Job, error) {
	return m.start(ctx, m.grant, &Job{Name: name, Place: place, Owner: m.owner}, run)
}

// StartFirm is Start for work that would do harm if it were cut short, such as flashing.
// It outlasts the mandate, and only the engineer can stop it.
func (m *Mandate) StartFirm(ctx context.Context, name string, place Place, run func(context.Context)) (*Job, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	return m.start(ctx, m.gate.lasting, &Job{Name: name, Place: place, Owner: m.owner, firm: true}, run)
}

func (m *Mandate) start(ctx context.Context, under *grant, job *Job, run func(context.Context)) (*Job, error) {
	delegated := &Mandate{m.gate, m.owner.Delegate(job.Name), under}
	job, done, err := delegated.list(ctx, job)
	if err != nil {
		return nil, err
	}
	go func() {
		defer done()
		run(job.ctx)
	}()
	return job, nil
}

// Track lists the long work of a granted context as a job, so that it can be seen and stopped.
// The work goes on under the returned context, and calls done at its end.
func Track(granted context.Context, name string, place Place) (ctx context.Context, done func(), err error) {
	m := MandateOf(granted)
	if m == nil {
		return nil, nil, ErrNotGranted
	}
	job, done, err := m.list(granted, &Job{Name: name, Place: place, Owner: m.owner})
	if err != nil {
		return nil, nil, err
	}
	return job.ctx, done, nil
}

func (m *Mandate) list(ctx context.Context, job *Job) (_ *Job, done func(), err error) {
	g := m.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := m.Err(); err != nil {
		return nil, nil, err
	}
	g.lastJobID++
	job.ID = g.lastJobID
	ctx, job.stop = context.WithCancelCause(ctx)
	m.grant.work++
	granted, release := m.bind(ctx)
	job.ctx = granted
	g.jobs = append(g.jobs, job)
	g.workers.Add(1)
	g.changed.Raise()

	return job, func() {
		job.stop(nil)
		g.mu.Lock()
		g.jobs = slices.DeleteFunc(g.jobs, func(other *Job) bool { return other == job })
		g.mu.Unlock()
		g.changed.Raise()
		release()
		g.workers.Done()
	}, nil
}

// Jobs lists those that are running, oldest first.
func (g *Gate) Jobs() []*Job {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.jobs), func(j *Job) bool { return !j.Running() })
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
	allowed := job != nil && (who.role == Engineer || job.Owner.role == who.role && !job.firm)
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
	case !allowed && job.firm:
		return nil, fmt.Errorf("job %d (%s) must not be cut short, so only the engineer can stop it", id, job.Name)
	case !allowed:
		return nil, fmt.Errorf("job %d (%s) belongs to %s, and only the engineer can stop it", id, job.Name, job.Owner.Title())
	}
	job.Stop(fmt.Errorf("%w by %s", ErrStopped, who.Title()))
	return job, g.awaitEnd(ctx, job)
}

func (g *Gate) awaitEnd(ctx context.Context, job *Job) error {
	for {
		changed := g.changed.Next()
		g.mu.Lock()
		listed := slices.Contains(g.jobs, job)
		g.mu.Unlock()
		if !listed {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// MustFinish reports whether the job would do harm if it were cut short.
func (j *Job) MustFinish() bool { return j.firm }

// AwaitFirm returns when no such job is running.
func (g *Gate) AwaitFirm(ctx context.Context) error {
	for {
		changed := g.changed.Next()
		if !slices.ContainsFunc(g.Jobs(), (*Job).MustFinish) {
			return nil
		}
		if err := notify.Wait(ctx, changed); err != nil {
			return err
		}
	}
}
