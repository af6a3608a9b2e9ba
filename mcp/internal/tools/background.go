package tools

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"sync"
	"time"
)

// headStart is how long a call waits for its job to reach the port, so that the client's next call comes after it.
const headStart = time.Second

// backgroundArg is for a tool whose work can take long.
type backgroundArg struct {
	Background bool `arg:"background" help:"Return a job."`
}

func (a backgroundArg) inBackground() bool { return a.Background }

// longArgs are those of a tool that can run in the background.
type longArgs interface {
	inBackground() bool
	portName() string
}

// limit returns the time that the work may take. Left out, a job gets longer than a call.
func (a backgroundArg) limit(givenMs *int, ofCall, ofJob time.Duration) time.Duration {
	switch {
	case givenMs != nil:
		return notify.Millis(*givenMs)
	case a.Background:
		return ofJob
	}
	return ofCall
}

// startJob goes on with the call in the background. What is refused before it reaches the port is the call's error.
func (r *toolRun) startJob(ctx context.Context, c *call) (*result, error) {
	p, err := c.configuredPort(ctx, r.portName)
	if err != nil {
		r.finishEntry(err)
		return nil, err
	}
	job := &call{Services: c.Services, tool: c.tool, portName: c.portName, errand: c.errand}
	job.forScript = nil
	begun, refusal := make(chan struct{}), make(chan error, 1)
	r.trace.OnPort = sync.OnceFunc(func() { close(begun) })
	job.begin = r.trace.OnPort

	tie := &access.Errand{Report: c.errand, IsOneJob: true}
	err = c.client.Detach(ctx, p, r.jobName, tie, func(ctx context.Context, standIn *session.Client) error {
		job.client = standIn
		answer, err := r.perform(ctx, job)
		job.errand.end(ctx, job, answer, err, stopped)
		if !notify.Fired(begun) {
			refusal <- err
		}
		return err
	})
	if err != nil {
		r.finishEntry(err)
		return nil, err
	}
	var delay string
	select {
	case <-begun:
	case err = <-refusal:
	case <-time.After(headStart):
		delay = "It has not reached the port yet, and may be waiting for its turn or for the engineer's yes."
	}
	if err != nil {
		return nil, err
	}
	id := c.client.HoldResult(c.Hub.Gate.JobOf(tie), r.jobName, c.portName, c.errand)
	return addNotes(jobStarted(id, c.portName), delay), nil
}

func jobStarted(id int, portName string) *result {
	return addNotes(fields(struct {
		Job  int    `json:"job"`
		Port string `json:"port,omitempty"`
	}{id, portName}), fmt.Sprintf("Started. serial_wait with job %d gives its progress or result.", id))
}
