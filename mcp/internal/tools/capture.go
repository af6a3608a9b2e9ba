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
	"serialdeck/core/app/workspace"
	"serialdeck/core/console/files"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/logfile"
	"serialdeck/core/session"
)

type captureArgs struct {
	Action    string `arg:"action,required" choices:"save,start,stop" help:"save writes all that is held; start writes what follows, until stop."`
	LocalPath string `arg:"local_path" range:"1,4096"`
	Overwrite bool   `arg:"overwrite" default:"false"`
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
		Description: "Write a port's traffic as pcapng. To read a capture or any log, serial_open capture:PATH, or replay:PATH to play it.",
	}, onNamedPort(serialCapture))
}

func (a captureArgs) check() error {
	if a.Action != "stop" && a.LocalPath == "" {
		return errors.New("local_path is required to " + a.Action)
	}
	return nil
}

func serialCapture(ctx context.Context, c *call, t session.Target, a captureArgs) (*result, error) {
	running := c.captureOn(t.Port)
	switch {
	case a.Action == "stop" && running == nil:
		return nil, cmp.Or(c.takeCaptureFault(t.Port), fmt.Errorf("no capture is running on %s", t.Name()))
	case a.Action == "stop":
		_, err := c.client.StopJob(ctx, running.ID)
		return structured(captureReport{Action: a.Action, Job: running.ID}, "The capture has stopped, and its file is complete."),
			cmp.Or(err, c.takeCaptureFault(t.Port))
	case a.Action == "start" && running != nil && running.Owner.Role() == access.Assistant:
		return nil, fmt.Errorf("a capture is running on %s already, as job %d; stop it first", t.Name(), running.ID)
	}
	path, err := c.Files.PermitNew(ctx, c.client, t.Name(), a.LocalPath, a.Overwrite)
	if err != nil {
		return nil, err
	}
	report := captureReport{Action: a.Action, LocalPath: path}
	if a.Action == "start" {
		report.Job, err = c.startCapture(ctx, t, path, a.Overwrite)
		return structured(report, fmt.Sprintf("Capturing to %s, as job %d. A new file begins every %d MiB.", path, report.Job, workspace.DefaultLogMiB)), err
	}
	report.Bytes, err = files.Replace(path, func(out io.Writer) (err error) {
		report.Packets, err = capture.Save(ctx, out, workspace.CaptureSource(t.Port))
		return err
	})
	oldest, _ := t.Journal.Bounds()
	return addNotes(structured(report, fmt.Sprintf("Saved %d packets (%d bytes) to %s.", report.Packets, report.Bytes, path)),
		noteIf(oldest > 0 && !t.Status().IsRecording(), "The first %d bytes had left the scrollback, and are not in it.", oldest)), err
}

// captureOn returns the port's capture job, an assistant's first.
func (c *call) captureOn(p *session.Port) (found *access.Job) {
	for _, job := range c.Hub.Jobs() {
		if job.Name == workspace.CaptureJob && job.Place == access.Place(p) && (found == nil || job.Owner.Role() == access.Assistant) {
			found = job
		}
	}
	return found
}

func (c *call) startCapture(ctx context.Context, t session.Target, path string, overwrite bool) (job int, err error) {
	for _, older := range (&logfile.File{Path: path}).OlderFiles() { // Rotation would move these, and prune them.
		if _, err := c.Files.PermitNew(ctx, c.client, t.Name(), older, overwrite); err != nil {
			return 0, err
		}
	}
	aside := path + ".replaced-" + rand.Text()
	if err := os.Rename(path, aside); err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	c.CaptureFaults.Delete(t.Port)
	// A later fault is noted in the traffic, and stop reports it.
	started, err := workspace.Logging{Path: path, Capture: true}.StartAsNamed(ctx, c.Hub, c.client, t.Port, t.Journal.End(), func(err error) {
		c.CaptureFaults.Store(t.Port, err)
	})
	if err != nil { // The engineer may have denied it. There need not have been a file.
		_, _ = os.Remove(path), os.Rename(aside, path)
		return 0, err
	}
	_ = os.Remove(aside)
	return started.ID, nil
}

func (c *call) takeCaptureFault(p *session.Port) error {
	stored, _ := c.CaptureFaults.LoadAndDelete(p)
	fault, _ := stored.(error)
	return fault
}
