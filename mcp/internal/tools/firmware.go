package tools

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/task"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"time"
)

type flashArgs struct {
	Task      string `arg:"task" range:"0,200" help:"Leave it out to list them."`
	File      string `arg:"file" range:"0,4096" help:"By default the task's own."`
	TimeoutMs int    `arg:"timeout_ms" default:"120000" limit:"1,3600000" help:"It ends the wait, not the flash."`
	// A task is a job anyway, so this is no backgroundArg.
	Background bool `arg:"background" help:"Return a job."`
	portArg
}

func firmwareTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_flash", Nature: Acts, errors: allAsResults,
			Description: "Run one of the engineer's tasks, such as a flasher, with the port lent to it. Then serial_wait " +
				"sees the new boot.",
		}, serialFlash),
		declare(Tool{
			Name: "serial_crashes", Nature: Adjusts, errors: allAsResults,
			Description: "List the latest crashes that the board has printed, with function, file and line.",
		}, serialCrashes),
	}
}

type flashReport struct {
	Completed bool   `json:"completed"`
	ExitCode  *int   `json:"exit_code"`
	Output    string `json:"output"`
	Offset    *int64 `json:"offset"`
	Job       int    `json:"job"`
}

func (a flashArgs) check() error {
	if a.Task == "" && (a.File != "" || a.Background) {
		return errors.New("file and background need a task; call with none of them to list the tasks")
	}
	return nil
}

func serialFlash(ctx context.Context, c *call, a flashArgs) (*result, error) {
	t, err := c.client.Resolve(ctx, a.Port)
	if a.Task == "" && (err == nil || a.Port == "") {
		return c.listTasks(t.Port), nil
	}
	if err != nil {
		return nil, err
	}
	chosen, err := c.Tasks.Find(t.Port, a.Task)
	if err != nil {
		return nil, err
	}
	run, err := c.Tasks.Start(ctx, c.client, t.Port, chosen, a.File)
	if err != nil {
		return nil, err
	}
	c.client.HoldResult(run.Job.ID, run.Job.Name, t.Name(), taskReport{run, t.Name()})
	if a.Background {
		return jobStarted(run.Job.ID, t.Name()), nil
	}
	if err := c.awaitTask(ctx, t.Name(), run, notify.Millis(a.TimeoutMs)); err != nil {
		if ctx.Err() != nil {
			t.NoteCoded("flash_left", "%s no longer waits for the task %s, which goes on as job %d",
				c.client.Title(), chosen.Name, run.Job.ID)
		}
		return nil, fmt.Errorf("%w; the task had started, and goes on as job %d", err, run.Job.ID)
	}
	return reportRun(run, t.Name()), nil
}

func (c *call) awaitTask(ctx context.Context, portName string, run *task.Run, timeout time.Duration) error {
	ctx, done, err := c.client.Observe(ctx, portName)
	if err != nil {
		return err
	}
	defer done()
	select {
	case <-run.Done():
	case <-time.After(timeout):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// taskReport is what a task's job has to show.
type taskReport struct {
	run      *task.Run
	portName string
}

func (r taskReport) ended() <-chan struct{} { return r.run.Done() }

func (r taskReport) standing() standing {
	if !notify.Fired(r.run.Done()) {
		return standing{state: running, fields: withMember(nil, "output", r.run.Output())}
	}
	now := standing{state: done, fields: jsontext.Compact(reportRun(r.run, r.portName).StructuredContent)}
	if r.run.Outcome().Failure != nil {
		now.state = failed
	}
	return now
}

func reportRun(run *task.Run, portName string) *result {
	report := flashReport{Completed: notify.Fired(run.Done()), Output: run.Output(), Job: run.Job.ID}
	if !report.Completed {
		return addNotes(structured(report, report.Output),
			fmt.Sprintf("Not completed: the wait timed out, and the task goes on. Use serial_wait with job %d.", report.Job))
	}
	outcome := run.Outcome()
	report.ExitCode, report.Offset = &outcome.ExitCode, &outcome.Offset
	return addNotes(structured(report, report.Output), describeRun(run),
		noteIf(outcome.Return == nil, "%s is back, and its new output starts at offset %d.", portName, outcome.Offset))
}

func describeRun(run *task.Run) string {
	if !notify.Fired(run.Done()) {
		return fmt.Sprintf("The task %s is running.", run.Task.Name)
	}
	outcome := run.Outcome()
	text := fmt.Sprintf("The task %s succeeded.", run.Task.Name)
	if outcome.Failure != nil {
		text = fmt.Sprintf("The task %s failed: %v.", run.Task.Name, outcome.Failure)
	}
	return text + noteIf(outcome.Return != nil, " Afterwards: %v.", outcome.Return)
}

func (c *call) listTasks(p *session.Port) *result {
	list := struct {
		Tasks []task.Task `json:"tasks"`
		Last  string      `json:"last_run,omitempty"`
	}{Tasks: append([]task.Task{}, c.Tasks.For(p)...)}
	if p != nil && task.Last(p) != nil {
		list.Last = describeRun(task.Last(p))
	}
	return addNotes(fields(list),
		noteIf(len(list.Tasks) == 0, "The engineer adds tasks in the Firmware panel, or with --task."))
}
