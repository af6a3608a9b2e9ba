package access

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// keptResults is how many ended jobs the gate remembers: so many that wait to be collected, and so many others.
	keptResults = 100
	// MaxErrands is how many calls may go on in the background at once.
	MaxErrands = 16
)

var errTooManyErrands = fmt.Errorf("%d calls are running in the background already; stop one or wait for it",
	MaxErrands)

// Errand is a call whose outcome can be collected later, under the id of the first job that it starts.
type Errand struct {
	// Report is the caller's own. It stays with the job's result.
	Report any
	// IsOneJob lists the call once: the jobs that it starts later are its parts.
	IsOneJob bool

	// jobID is guarded by the gate's mutex.
	jobID int
}

type errandKey struct{}

// WithErrand returns a context whose jobs work for the errand.
func WithErrand(ctx context.Context, e *Errand) context.Context {
	return context.WithValue(ctx, errandKey{}, e)
}

func errandOf(ctx context.Context) *Errand {
	e, _ := ctx.Value(errandKey{}).(*Errand)
	return e
}

// Result is what is left of a job that has ended. It holds the name of its place, so that a port can be forgotten.
type Result struct {
	ID          int
	Name, Place string
	Owner       *Principal
	// Err is what the work returned.
	Err   error
	Ended time.Time
	// Report is that of the job's errand, if it had one.
	Report any
	// IsAwaited marks a result that no caller has been given. Other results do not push it out.
	IsAwaited bool
}

// number gives a new job its id, and ties it to its errand. It needs the mutex.
func (g *Gate) number(job *Job, e *Errand) error {
	if e != nil && e.jobID != 0 && e.IsOneJob {
		job.ID, job.isPart = e.jobID, true
		return nil
	}
	if e != nil && e.IsOneJob && g.countErrands() >= MaxErrands {
		return errTooManyErrands
	}
	g.lastJobID++
	job.ID = g.lastJobID
	if e != nil && e.jobID == 0 {
		e.jobID, job.report, job.isBackgroundCall = job.ID, e.Report, e.IsOneJob
	}
	return nil
}

func (g *Gate) countErrands() (count int) {
	for _, job := range g.jobs {
		if job.isBackgroundCall {
			count++
		}
	}
	return count
}

// JobOf returns the id of an errand's job, or 0 while it has none.
func (g *Gate) JobOf(e *Errand) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return e.jobID
}

// Hold keeps a report for collection, with the job that has ended.ID. With no id it is kept as a job that ends now.
// Hold returns the id.
func (g *Gate) Hold(ended Result) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if job := g.running(ended.ID); job != nil {
		job.report, job.isAwaited = ended.Report, true
		return job.ID
	}
	if i := slices.IndexFunc(g.results, func(r Result) bool { return r.ID == ended.ID }); i >= 0 {
		report := ended.Report
		ended = g.results[i]
		ended.Report = report
		g.results = slices.Delete(g.results, i, i+1)
	}
	if ended.ID == 0 {
		g.lastJobID++
		ended.ID = g.lastJobID
	}
	ended.IsAwaited, ended.Ended = true, time.Now()
	g.keep(ended)
	return ended.ID
}

// keep adds a result, and drops the oldest of its kind if there are too many. It needs the mutex.
func (g *Gate) keep(result Result) {
	isAlike := func(other Result) bool { return other.IsAwaited == result.IsAwaited }
	alike := 0
	for _, other := range g.results {
		if isAlike(other) {
			alike++
		}
	}
	if alike >= keptResults {
		oldest := slices.IndexFunc(g.results, isAlike)
		g.results = slices.Delete(g.results, oldest, oldest+1)
	}
	g.results = append(g.results, result)
}

// running returns the job with an id until its work has returned. It needs the mutex.
func (g *Gate) running(id int) *Job {
	for _, job := range g.jobs {
		if job.ID == id && !job.isPart {
			return job
		}
	}
	return nil
}

// Results lists the jobs that ended last, oldest first.
func (g *Gate) Results() []Result {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.results)
}

// Find returns what is known of a job. While it runs, done is the channel that its end closes; after that, nil.
func (g *Gate) Find(id int) (known Result, done <-chan struct{}, err error) {
	g.mu.Lock()
	job, last := g.running(id), g.lastJobID
	i := slices.IndexFunc(g.results, func(r Result) bool { return r.ID == id })
	switch {
	case job != nil:
		known = job.resultSoFar()
	case i >= 0:
		known = g.results[i]
	}
	g.mu.Unlock()
	switch {
	case job != nil:
		known.Place = job.Place.Name()
		return known, job.done, nil
	case i >= 0:
		return known, nil, nil
	case id <= last:
		return known, nil, fmt.Errorf("the result of job %d is gone: only the last %d are kept", id, keptResults)
	}
	return known, nil, fmt.Errorf("there has been no job %d since SerialDeck started", id)
}

// ErrandOn returns a call that goes on in the background at a place, or nil.
// It is nil under the context of such a call.
func (g *Gate) ErrandOn(ctx context.Context, place Place) *Job {
	if e := errandOf(ctx); e != nil && e.IsOneJob {
		return nil
	}
	for _, job := range g.Jobs() {
		if job.isBackgroundCall && job.Place == place {
			return job
		}
	}
	return nil
}
