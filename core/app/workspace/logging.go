package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"serialdeck/core/access"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/lines"
	"serialdeck/core/record/logfile"
	"serialdeck/core/session"
	"strings"
	"time"
)

// LogJob is the name of the job that logs a port, and CaptureJob of the one that captures it.
const LogJob, CaptureJob = "logging", "capture"

// The defaults for a log's rotation.
const (
	DefaultLogMiB  = 100
	DefaultLogKeep = 10
)

// Logging says how a port is logged to a file.
type Logging struct {
	// Path may hold {port}, {date} and {time}.
	Path string `json:"path"`
	// Raw writes the received bytes, and not lines with times and senders.
	Raw bool `json:"raw,omitempty"`
	// Capture writes pcapng, with both directions and their times.
	Capture bool `json:"capture,omitempty"`
	// MiB is the size at which a new file is begun, and older ones stay up to Keep times that size.
	MiB  int `json:"mib,omitempty"`
	Keep int `json:"keep,omitempty"`
}

// FileName fills in the path's placeholders. The port's name never chooses a folder.
func (l Logging) FileName(portName string, at time.Time) string {
	return strings.NewReplacer(
		"{port}", fileWord(strings.TrimPrefix(portName, "/dev/")), "{date}", at.Format(time.DateOnly), "{time}", at.Format("150405"),
	).Replace(l.Path)
}

// CaptureSource describes a port for a capture.
func CaptureSource(p *session.Port) capture.Source {
	s := p.Status()
	return capture.Source{Journal: p.Journal, Name: s.Name, Line: s.Applied.String(), Framing: modbus.Framing(s.Profile.ModbusFraming)}
}

// Start logs a port from a journal offset on, as a job. If writing fails later, failed is told, and the port carries on.
func (l Logging) Start(ctx context.Context, hub *session.Hub, c *session.Client, p *session.Port, from int64, failed func(error)) (*access.Job, error) {
	l.Path = l.FileName(p.Name(), time.Now())
	return l.StartAsNamed(ctx, hub, c, p, from, failed)
}

// StartAsNamed is Start for a path whose placeholders are not to be filled in.
func (l Logging) StartAsNamed(ctx context.Context, hub *session.Hub, c *session.Client, p *session.Port, from int64, failed func(error)) (*access.Job, error) {
	file := &logfile.File{
		Path:     l.Path,
		MaxBytes: int64(cmp.Or(max(l.MiB, 0), DefaultLogMiB)) << 20,
		Keep:     cmp.Or(max(l.Keep, 0), DefaultLogKeep),
	}
	if stat, err := os.Stat(file.Path); err == nil && !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot log to %s: it is not a regular file", file.Path)
	}
	name, follow, err := l.follower(hub, p, from, file)
	if err = errors.Join(err, file.Open()); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot log: %w", err), file.Close())
	}
	job, err := c.StartJob(ctx, p, name, func(ctx context.Context, _ *session.Client) {
		if err := errors.Join(follow(ctx), file.Close()); err != nil {
			p.Note("Logging has stopped: %v", err)
			failed(fmt.Errorf("%s has stopped: %w", name, err))
		}
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	p.Note("Logging to %s", file.Path)
	return job, nil
}

// follower returns the job's name and its work.
func (l Logging) follower(hub *session.Hub, p *session.Port, from int64, file *logfile.File) (string, func(context.Context) error, error) {
	if l.Capture {
		writer, err := capture.NewWriter(CaptureSource(p), from)
		file.Header = string(writer.Header)
		return CaptureJob, func(ctx context.Context) error { return writer.Follow(ctx, file) }, err
	}
	var options func() lines.Options
	if !l.Raw {
		options = func() lines.Options { return session.LineOptions(hub.Values(p)) }
	}
	return LogJob, func(ctx context.Context) error { return logfile.Follow(ctx, p.Journal, from, file, options) }, nil
}
