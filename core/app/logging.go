package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"serialdeck/core/access"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/lines"
	"serialdeck/core/record/logfile"
	"serialdeck/core/session"
)

// LogJob is the name of the job that logs a port, and CaptureJob of the one that captures it.
const LogJob, CaptureJob = "logging", "capture"

// The defaults for a log's rotation.
const (
	DefaultLogMiB  = 100
	DefaultLogKeep = 10
)

// captureSource describes a port for a capture.
func captureSource(p *session.Port) capture.Source {
	s := p.Status()
	return capture.Source{
		Journal: p.Journal, Name: s.Name, Line: s.Applied.String(), Framing: modbus.Framing(s.Settings.ModbusFraming),
	}
}

// formatOf returns nil if none is chosen.
func formatOf(library *formats.Library, settings config.PortSettings) *frame.Format {
	format, err := library.Get(settings.FrameFormat)
	if err != nil {
		return nil
	}
	return &format
}

// StartLog logs a port from a journal offset on, as a job. The path's placeholders must have been filled in.
// If writing fails later, that is the job's result, and the port carries on.
func (a *App) StartLog(
	ctx context.Context, c *session.Client, p *session.Port, l workspace.Logging, from int64,
) (*access.Job, error) {
	file := &logfile.File{
		Path:     l.Path,
		MaxBytes: int64(cmp.Or(max(l.MiB, 0), DefaultLogMiB)) << 20,
		Keep:     cmp.Or(max(l.Keep, 0), DefaultLogKeep),
	}
	if stat, err := os.Stat(file.Path); err == nil && !stat.Mode().IsRegular() {
		return nil, coded.Errorf("cannot_log_not", "cannot log to %s: it is not a regular file", file.Path)
	}
	name, follow, err := a.logWork(l, p, from, file)
	err = errors.Join(err, file.Open())
	if err != nil {
		return nil, errors.Join(coded.Errorf("cannot_log", "cannot log: %w", err), file.Close())
	}
	job, err := c.StartJob(ctx, p, name, func(ctx context.Context, job *session.Client) error {
		err := errors.Join(follow(ctx), file.Close())
		if err == nil {
			return nil
		}
		p.NoteCoded("log_stopped", "Logging has stopped: %v", err)
		err = coded.Errorf("job_stopped", "%s has stopped: %w", coded.Term(name), err)
		if job.Role() == access.Engineer {
			a.report(err)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	p.NoteCoded("log_started", "Logging to %s", file.Path)
	return job, nil
}

// LogOf returns the engineer's job that logs or captures a port, or nil.
func (a *App) LogOf(p *session.Port) *access.Job {
	for _, job := range a.Hub.Gate.Jobs() {
		isLog := job.Name == LogJob || job.Name == CaptureJob
		if isLog && job.Place == access.Place(p) && job.Owner.Role() == access.Engineer {
			return job
		}
	}
	return nil
}

// logWork returns the job's name and its work.
func (a *App) logWork(
	l workspace.Logging, p *session.Port, from int64, file *logfile.File,
) (string, func(context.Context) error, error) {
	if l.Capture {
		source := captureSource(p)
		source.Format = formatOf(a.Formats, p.Status().Settings)
		writer, err := capture.NewWriter(source, from)
		file.Header = string(writer.Header)
		return CaptureJob, func(ctx context.Context) error { return writer.Follow(ctx, file) }, err
	}
	var options func() lines.Options
	if !l.Raw {
		options = func() lines.Options { return lines.OptionsFor(p.Values()) }
	}
	return LogJob, func(ctx context.Context) error { return logfile.Follow(ctx, p.Journal, from, file, options) }, nil
}
