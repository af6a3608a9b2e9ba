package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"strings"
	"sync"
)

// Driver opens the names capture:PATH and replay:PATH.
type Driver struct {
	// Lend, if set, makes a file's frame format known, and returns its name.
	Lend func(frame.Format) string
}

// List implements port.Driver. Files are not listed.
func (Driver) List() ([]port.Info, error) { return nil, nil }

// The schemes of ports that show a file: all at once, or at its own pace.
const (
	ShowScheme   = "capture"
	ReplayScheme = "replay"
)

// Reach implements port.Driver.
func (Driver) Reach(name string) (port.Reach, error) {
	_, path, _ := strings.Cut(name, ":")
	if path == "" {
		return port.Reach{}, coded.Errorf("cannot_open_names", "cannot open %s: it names no file", name)
	}
	return port.Reach{File: path}, nil
}

// IsReplay reports whether a name plays its file.
func IsReplay(name string) bool { return strings.HasPrefix(strings.ToLower(name), ReplayScheme+":") }

// Open implements port.Driver.
func (d Driver) Open(ctx context.Context, name string, line uart.Settings, _ uart.Lines) (port.Device, error) {
	_, path, _ := strings.Cut(name, ":")
	file, err := disk.OpenRegular(path)
	if err != nil {
		return nil, coded.Errorf("cannot_open", "cannot open %s: %w", name, err)
	}
	if !IsReplay(name) {
		line = uart.Settings{}
	}
	contents, err := newReader(ctx, file, line)
	if err != nil {
		return nil, errors.Join(coded.Errorf("cannot_open", "cannot open %s: %w", path, err), file.Close())
	}
	r := &recording{file: file, contents: contents, closed: make(chan struct{})}
	if r.format != nil && d.Lend != nil {
		r.formatName = d.Lend(*r.format)
	}
	if IsReplay(name) {
		return &Replay{recording: r, speed: 1}, nil
	}
	return r, nil
}

// recording is a file that is shown all at once. It implements session.Recording.
type recording struct {
	file *os.File
	contents
	formatName string
	closed     chan struct{}
	closeOnce  sync.Once
	// note says what of the file is not shown.
	note string
}

// Load implements session.Recording.
func (r *recording) Load(ctx context.Context, j *journal.Journal) error {
	const checkEvery = 1024
	start := j.End()
	for count := 0; ; count++ {
		e, err := r.next()
		if err != nil {
			r.note = r.describeEnd(err, count)
			break
		}
		e.addTo(j)
		if count%checkEvery == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if oldest, end := j.Bounds(); oldest > start {
		for first := range j.Records(oldest, oldest+1) {
			r.note = fmt.Sprintf("The file is larger than the scrollback: only the last %.1f of its %.1f MB are shown, "+
				"from %s on. "+
				"To see more, raise scrollback_mb and open it again. %s",
				float64(end-oldest)/1e6, float64(end-start)/1e6, first.Time.Format(lines.TimeLayout), r.note)
		}
	}
	return nil
}

// Suggest implements session.Recording.
func (r *recording) Suggest(settings *config.PortSettings) {
	if r.formatName == "" {
		return
	}
	settings.FrameFormat = r.formatName
	if framing, isModbus := strings.CutPrefix(r.format.Preset, "modbus-"); isModbus {
		settings.ModbusFraming = strings.ToUpper(framing)
	}
}

func (r *recording) describeEnd(err error, records int) (text string) {
	if r.caveat != nil {
		text = r.caveat()
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return text + fmt.Sprintf("The file was cut short. Its %d whole records are shown.", records)
	case errors.Is(err, io.EOF):
		return strings.TrimSpace(text)
	}
	return text + fmt.Sprintf("The file cannot be read past record %d: %v.", records, err)
}

// Play implements session.Recording. Load has left nothing.
func (*recording) Play(context.Context, *journal.Journal) {}

// Limits implements port.Limited.
func (r *recording) Limits() port.Limits { return port.Limits{DataOnly: "read-only", Note: r.note} }

func (r *recording) Read([]byte) (int, error) {
	<-r.closed
	return 0, os.ErrClosed
}

func (r *recording) Close() error {
	r.closeOnce.Do(func() { close(r.closed) })
	return r.file.Close()
}

func (*recording) Write(context.Context, []byte) (int, error) { return 0, errors.ErrUnsupported }

func (*recording) Configure(uart.Settings) error { return fmt.Errorf("a file %w", port.ErrNoSettings) }
func (*recording) SetBreak(bool) error           { return fmt.Errorf("a file %w", port.ErrNoBreak) }
func (*recording) SetLines(uart.Lines) error     { return port.ErrNoModemLines }
func (*recording) Modem() (uart.Modem, error)    { return uart.Modem{}, port.ErrNoModemLines }
func (*recording) Unsent() (int, error)          { return 0, nil }
func (*recording) DiscardUnsent() error          { return nil }
