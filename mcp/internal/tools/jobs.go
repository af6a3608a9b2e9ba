package tools

import (
	"context"
	"fmt"
	"serialdeck/core/access"
)

type stopArgs struct {
	Job  int    `arg:"job,required" limit:"1,9e15"`
	Port string `arg:"port" help:"If given, the job must be on this port."`
}

type jobReport struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Port  string `json:"port"`
	Owner string `json:"owner"`
}

func jobTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_stop", Nature: Adjusts, errors: allAsResults,
			Description: "Stop an assistant's job. serial_wait has what it had.",
		}, serialStop),
	}
}

func reportJob(job *access.Job) jobReport {
	return jobReport{ID: job.ID, Name: job.Name, Port: job.Place.Name(), Owner: nameOf(job.Owner.Name(), job.Owner.Role())}
}

// nameOf calls the engineer that, since an assistant would take "you" for itself.
func nameOf(name string, role access.Role) string {
	if role == access.Engineer && name == access.EngineerName {
		return role.String()
	}
	return name
}

func (c *call) reportJobs() []jobReport {
	reports := []jobReport{}
	for _, job := range c.Hub.Gate.Jobs() {
		reports = append(reports, reportJob(job))
	}
	return reports
}

func serialStop(ctx context.Context, c *call, a stopArgs) (*result, error) {
	if a.Port != "" {
		target, err := c.client.Resolve(ctx, a.Port)
		if err != nil {
			return nil, err
		}
		for _, job := range c.Hub.Gate.Jobs() {
			if job.ID == a.Job && job.Place.Name() != target.Name() {
				return nil, fmt.Errorf("job %d is on %s, not on %s; nothing was stopped", job.ID, job.Place.Name(), a.Port)
			}
		}
	}
	job, err := c.client.StopJob(ctx, a.Job)
	if err != nil {
		return nil, err
	}
	report := reportJob(job)
	return structured(struct {
		jobReport
		State jobState `json:"state"`
	}{report, stopped}, fmt.Sprintf("Stopped job %d: %s on %s", report.ID, report.Name, report.Port)), nil
}
