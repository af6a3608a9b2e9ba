package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"serialdeck/core/access"
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/disk"
	"serialdeck/core/record/logfile"
	"serialdeck/core/session"
	"slices"
)

type captureArgs struct {
	Action    string `arg:"action,required" choices:"save,start,stop" help:"save writes what is held; start writes what follows, until stop."`
	LocalPath string `arg:"local_path" range:"1,4096"`
	Overwrite bool   `arg:"overwrite" default:"false"`
	timeArgs
	portArg
}

type captureReport struct {
	Action    string `json:"action"`
	LocalPath string `json:"local_path,omitempty"`
	Packets   int    `json:"packets,omitempty"`
	Bytes     int64  `json:"bytes,omitempty"`
	Job       int    `json:"job,omitempty"`
}

func captureTool() Tool {
	return declare(Tool{
		Name: "serial_capture", Nature: Acts, errors: allAsResults,
		Description: "Write a port's traffic as pcapng. To read a capture or any log, serial_open capture:PATH, " +
			"or replay:PATH to play it.",
	}, serialCapture)
}

func (a captureArgs) check() error {
	if a.Action != "stop" && a.LocalPath == "" {
		return errors.New("local_path is required to " + a.Action)
	}
	if a.Action != "save" && a.isGiven() {
		return errors.New("since and until are for the action save")
	}
	return nil
}

func serialCapture(ctx context.Context, c *call, a captureArgs) (*result, error) {
	if a.Action == "save" {
		return saveCapture(access.AsOneAct(ctx, "The traffic so far, as a capture"), c, a)
	}
	if a.Action == "start" {
		ctx = access.AsOneAct(ctx, "All traffic from now on, as a capture")
	}
	return onNamedPort(startOrStopCapture)(ctx, c, a)
}

func saveCapture(ctx context.Context, c *call, a captureArgs) (*result, error) {
	r, err := c.read(ctx, a.Port, a.timeArgs)
	if err != nil {
		return nil, err
	}
	path, err := c.Hub.Roots.PermitNew(ctx, c.client, r.Name, a.LocalPath, a.Overwrite)
	if err != nil {
		return nil, err
	}
	report := captureReport{Action: a.Action, LocalPath: path}
	report.Bytes, err = disk.Replace(path, func(out io.Writer) (err error) {
		report.Packets, err = app.SaveCapture(ctx, out, r.Subject, r.span, c.Formats)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.lookedTo(r, r.span.To)
	oldest, _ := r.Journal.Bounds()
	isFile := r.Port != nil && r.Port.Status().IsRecording()
	answer := structured(report, fmt.Sprintf("Saved %d packets (%d bytes) to %s.", report.Packets, report.Bytes, path))
	return c.withPortUsed(addNotes(answer, r.notes(), noteIf(!r.isGiven() && oldest > r.RunStart && !isFile,
		"The first %d bytes had left the scrollback, and are not in it.", oldest-r.RunStart)), r.Port, a.Port), nil
}

func startOrStopCapture(ctx context.Context, c *call, t session.Target, a captureArgs) (*result, error) {
	running := c.captureOn(t.Port)
	switch {
	case a.Action == "stop" && running == nil:
		return nil, cmp.Or(c.lastCaptureFault(t.Port), fmt.Errorf("no capture is running on %s", t.Name()))
	case a.Action == "stop":
		_, err := c.client.StopJob(ctx, running.ID)
		return structured(captureReport{Action: a.Action, Job: running.ID},
				"The capture has stopped, and its file is complete."),
			cmp.Or(err, running.Err())
	case a.Action == "start" && running != nil && running.Owner.Role() == access.Assistant:
		return nil, fmt.Errorf("a capture is running on %s already, as job %d; stop it first", t.Name(), running.ID)
	}
	path, err := c.Hub.Roots.PermitNew(ctx, c.client, t.Name(), a.LocalPath, a.Overwrite)
	if err != nil {
		return nil, err
	}
	report := captureReport{Action: a.Action, LocalPath: path}
	report.Job, err = c.startCapture(ctx, t, path, a.Overwrite)
	return structured(report, fmt.Sprintf("Capturing to %s, as job %d. A new file begins every %d MiB.", path,
		report.Job, app.DefaultLogMiB)), err
}

// captureOn returns the port's capture job, an assistant's first.
func (c *call) captureOn(p *session.Port) (found *access.Job) {
	for _, job := range c.Hub.Gate.Jobs() {
		if job.Name == app.CaptureJob && job.Place == access.Place(p) &&
			(found == nil || job.Owner.Role() == access.Assistant) {
			found = job
		}
	}
	return found
}

func (c *call) startCapture(ctx context.Context, t session.Target, path string, overwrite bool) (job int, err error) {
	for _, older := range (&logfile.File{Path: path}).OlderFiles() { // Rotation would move these, and prune them.
		if _, err := c.Hub.Roots.PermitNew(ctx, c.client, t.Name(), older, overwrite); err != nil {
			return 0, err
		}
	}
	aside := path + ".replaced-" + rand.Text()
	if err := os.Rename(path, aside); err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	// A later fault is noted in the traffic, and stop reports it.
	started, err := c.StartLog(ctx, c.client, t.Port, workspace.Logging{Path: path, Capture: true}, t.Journal.End())
	if err != nil { // The engineer may have denied it. There need not have been a file.
		_, _ = os.Remove(path), os.Rename(aside, path)
		return 0, err
	}
	_ = os.Remove(aside)
	return started.ID, nil
}

// lastCaptureFault says why the port's last capture ended by itself, if it did.
func (c *call) lastCaptureFault(p *session.Port) error {
	for _, ended := range slices.Backward(c.Hub.Gate.Results()) {
		if ended.Name == app.CaptureJob && ended.Place == p.Name() {
			return ended.Err
		}
	}
	return nil
}
