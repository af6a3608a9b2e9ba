package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/record/lines"
	"time"
)

// endedJobsIfCompact is how many ended jobs a compact status lists.
const endedJobsIfCompact = 10

type endedReport struct {
	jobReport
	State jobState `json:"state"`
	Ended string   `json:"ended"`
}

// reportEnded lists the jobs whose outcome no call has waited for, oldest first.
func (c *call) reportEnded() (reports []endedReport, note string) {
	reports = []endedReport{}
	for _, r := range c.Hub.Gate.Results() {
		if r.IsAwaited {
			job := jobReport{r.ID, r.Name, r.Place, nameOf(r.Owner.Name(), r.Owner.Role())}
			reports = append(reports, endedReport{job, standingOf(r, false).state, r.Ended.Format(lines.TimeLayout)})
		}
	}
	if older := len(reports) - endedJobsIfCompact; c.Compact && older > 0 {
		return reports[older:], fmt.Sprintf("%d older jobs, from %d on, are not listed; serial_wait has their results.",
			older, reports[0].ID)
	}
	return reports, ""
}

// standingOf also serves a job that no tool reports on, such as auto-send.
func standingOf(job access.Result, isRunning bool) standing {
	if report, ok := job.Report.(collectable); ok {
		return report.standing()
	}
	switch {
	case isRunning:
		return standing{state: running}
	case job.Err == nil:
		return standing{state: done, fields: json.RawMessage("{}")}
	case errors.Is(job.Err, access.ErrStopped), errors.Is(job.Err, access.ErrPaused), errors.Is(job.Err, context.Canceled):
		return standing{state: stopped, fields: withMember(nil, "error", job.Err.Error())}
	}
	return standing{state: failed, fields: withMember(nil, "error", job.Err.Error())}
}

type collectedReport struct {
	Job       int             `json:"job"`
	Name      string          `json:"name"`
	Port      string          `json:"port,omitempty"`
	Running   bool            `json:"running"`
	State     jobState        `json:"state"`
	ElapsedMs int64           `json:"elapsed_ms,omitempty"`
	Progress  string          `json:"progress,omitempty"`
	SoFar     json.RawMessage `json:"so_far,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
}

// collect waits for a job. Giving up on that does nothing to the job.
func (c *call) collect(ctx context.Context, id int, portName string, timeout time.Duration) (*result, error) {
	job, ended, err := c.Hub.Gate.Find(id)
	if err != nil {
		return nil, err
	}
	if portName != "" && portName != job.Place {
		if t, err := c.client.Resolve(ctx, portName); err != nil || t.Name() != job.Place {
			return nil, fmt.Errorf("job %d is on %s, not on %s; leave port out", id, job.Place, portName)
		}
	}
	ctx, release, err := c.client.Observe(ctx, job.Place)
	if err != nil {
		return nil, err
	}
	defer release()
	ends := []<-chan struct{}{ended}
	if report, ok := job.Report.(collectable); ok {
		ends = append(ends, report.ended())
	}
	if err := awaitAll(ctx, timeout, ends); err != nil {
		return nil, err
	}
	if latest, stillRuns, err := c.Hub.Gate.Find(id); err == nil {
		job, ended = latest, stillRuns
	}
	now := standingOf(job, ended != nil)
	c.errand.isSized, c.forRest = now.isSized, now.forRest
	report := collectedReport{
		Job: id, Name: job.Name, Port: job.Place, Running: now.state == running, State: now.state,
		ElapsedMs: now.elapsed.Milliseconds(), Progress: now.progress, Result: now.fields,
	}
	if report.Running {
		report.SoFar, report.Result = now.fields, nil
	}
	return fields(report), nil
}

// awaitAll returns when the channels that are not nil are closed, or the time is up.
func awaitAll(ctx context.Context, timeout time.Duration, channels []<-chan struct{}) error {
	timeIsUp := time.After(timeout)
	for _, channel := range channels {
		if channel == nil {
			continue
		}
		select {
		case <-channel:
		case <-timeIsUp:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
