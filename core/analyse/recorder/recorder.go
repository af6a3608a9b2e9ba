package recorder

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/config"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Traffic is written after gatherTime, or once there are gatherBytes of it. The recorder looks every lookInterval.
	gatherTime, lookInterval = 800 * time.Millisecond, 100 * time.Millisecond
	gatherBytes              = 512 << 10
	retryInterval            = time.Second
	// clockJump is the least change of the clock that gets a note.
	clockJump = 5 * time.Second
)

// readingKeys are the settings that are kept with a history, so that it reads the same with no port.
// None of them can hold private text.
var readingKeys = []string{
	"baud_rate", "data_bits", "stop_bits", "parity", "encoding", "cr_breaks_line", "local_echo",
	"rx_auto_aggregate", "rx_aggregate_ms", "frame_format", "modbus_framing", "boot_pattern",
}

// recorder writes one port's journal.
type recorder struct {
	setUp  sync.Once
	port   *session.Port
	report func(error)

	label atomic.Pointer[history.Label]
	// writingTo is the device that the writer has to itself, if it has one.
	writingTo atomic.Pointer[history.Device]
	fault     atomic.Pointer[error]
	size      atomic.Int64

	// mu is held while the disk is written. writer is nil until the port has a device.
	mu     sync.Mutex
	writer *history.Writer
}

// Status is how a port's history is doing.
type Status struct {
	// HasDevice is false for a port that keeps none by its nature, or has not met its device yet.
	HasDevice   bool
	IsRecording bool
	// Size is what it takes on the disk.
	Size int64
	// Fault is why it cannot be written now.
	Fault error
}

// StatusOf does not wait for the disk.
func StatusOf(p *session.Port) Status {
	r, port := session.Attached[recorder](p), p.Status()
	status := Status{HasDevice: p.Journal.Archive() != nil, Size: r.size.Load()}
	if fault := r.fault.Load(); fault != nil {
		status.Fault = *fault
	}
	status.IsRecording = status.HasDevice && status.Fault == nil && port.Settings.KeepHistory && expectsTraffic(port)
	return status
}

// expectsTraffic is true for a port that is open, or will be again by itself.
func expectsTraffic(s session.Status) bool { return s.State.Live() || s.Returning() || s.Task != "" }

// follow writes until ctx ends, and then once more. A write that has begun is finished.
func (r *recorder) follow(ctx context.Context) {
	lasting, lookedAt := context.WithoutCancel(ctx), time.Now()
	for ctx.Err() == nil {
		grew, changed := r.port.Journal.Grew.Next(), r.port.Changed()
		saved := r.port.Journal.End()
		if r.save(lasting, expectsTraffic(r.port.Status())) != nil {
			_ = notify.Sleep(ctx, retryInterval) // The loop's condition notices a cancel.
			continue
		}
		select {
		case <-grew:
		case <-changed:
		case <-ctx.Done():
		}
		r.gather(ctx, saved)
		lookedAt = r.noteClock(lookedAt)
	}
	r.port.AwaitRelease()
	if r.port.Journal.Archive() != nil && r.port.Status().State != session.Closed {
		r.port.NoteCoded("quit", "SerialDeck has quit")
	}
	_ = r.save(lasting, false) // It reports its own fault.
}

// gather waits for more traffic, so that the disk is written about once a second.
func (r *recorder) gather(ctx context.Context, saved int64) {
	for began := time.Now(); time.Since(began) < gatherTime && expectsTraffic(r.port.Status()); {
		if r.port.Journal.End()-saved >= gatherBytes || notify.Sleep(ctx, lookInterval) != nil {
			return
		}
	}
}

// noteClock says so if the time of day has moved by more than has passed since an earlier look.
func (r *recorder) noteClock(before time.Time) (now time.Time) {
	now = time.Now()
	jump := now.Round(0).Sub(before.Round(0)) - now.Sub(before)
	if jump.Abs() >= clockJump && r.writingTo.Load() != nil {
		r.port.NoteCoded("clock_jumped", "This computer's clock has jumped by %v, or the computer has slept",
			jump.Round(time.Second))
	}
	return now
}

// stepAside writes what is left and lets others record the device, unless the port is open.
func (r *recorder) stepAside(ctx context.Context) {
	if !r.port.Status().State.Live() {
		_ = r.save(ctx, false) // It reports its own fault.
	}
}

// save writes all that has arrived. Unless it keeps the device, it then releases it.
func (r *recorder) save(ctx context.Context, keepsDevice bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.saveLocked(ctx, keepsDevice)
}

func (r *recorder) saveLocked(ctx context.Context, keepsDevice bool) error {
	w := r.writer
	if w == nil {
		return nil
	}
	end := r.port.Journal.End() // Taken first, so that the status is no older than the last byte.
	status := r.port.Status()
	err := r.saveAround(ctx, status.Unkept, end)
	if !status.Settings.KeepHistory || history.IsTaken(err) && !expectsTraffic(status) {
		w.SkipTo(end)
		err = nil
	}
	if !keepsDevice || !status.Settings.KeepHistory {
		err = errors.Join(err, w.Release(ctx, err == nil))
	}
	if w.IsOpen() {
		r.writingTo.Store(w.Device)
	} else {
		r.writingTo.Store(nil)
	}
	r.size.Store(w.Device.Size())
	if ctx.Err() == nil {
		r.setFault(err)
	}
	return err
}

// saveAround writes up to an offset, and leaves out some spans.
func (r *recorder) saveAround(ctx context.Context, unkept []journal.Span, end int64) error {
	label := r.fullLabel()
	for _, span := range unkept {
		if err := r.writer.Save(ctx, label, min(span.From, end)); err != nil {
			return err
		}
		r.writer.SkipTo(min(span.To, end))
	}
	return r.writer.Save(ctx, label, end)
}

func (r *recorder) fullLabel() history.Label {
	label, values := *r.label.Load(), r.port.Values()
	label.Settings = map[string]string{}
	for _, name := range readingKeys {
		label.Settings[name] = config.Must(name).Text(values)
	}
	return label
}

// setFault tells the user when writing begins to fail, and when it works again.
func (r *recorder) setFault(err error) {
	var now *error
	if err != nil {
		now = &err
	}
	switch hadFault := r.fault.Swap(now) != nil; {
	case err != nil && !hadFault:
		news := coded.New("history_fault", "The history of %s is not being written: %w", r.port.Name(), err)
		r.port.NoteMessage(news)
		r.report(news)
	case err == nil && hadFault && r.writingTo.Load() != nil:
		r.port.NoteCoded("history_back", "History is being written again")
	case err == nil && hadFault:
	default:
		return
	}
	r.port.Announce()
}
