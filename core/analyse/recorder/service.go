// Package recorder is the feature that keeps every port's history, and finds a device's history by name.
//
// Invariants:
//   - History belongs to a device: to its USB identity, else to its name. Demo ports and files keep none.
//   - Nothing that arrives while keep_history is off reaches the disk.
//   - A port waits for the disk only before its device is opened.
package recorder

import (
	"cmp"
	"context"
	"path/filepath"
	"serialdeck/core/base/notify"
	"serialdeck/core/port"
	"serialdeck/core/record/history"
	"serialdeck/core/session"
	"strings"
	"sync"
	"time"
)

// Options configure the service.
type Options struct {
	Hub *session.Hub
	// Dir is the folder of the history. With none, nothing is kept.
	Dir string
	// Report is told of faults that have no caller.
	Report func(error)
	// Derivations lists what is found in a port's history as it is written, so that it is at hand later.
	Derivations func(*session.Port) []history.Preparer
}

// Service implements session.Feature and session.Keeper.
type Service struct {
	session.BaseFeature
	Options

	// store is nil if nothing is kept.
	store   *history.Store
	sweeper sync.WaitGroup
	// forgetting is held by the one who holds several recorders.
	forgetting sync.Mutex
	// runStarts holds, for each *history.Device, the offset at which this run of the app first met it.
	runStarts sync.Map
	// attached holds the recorder of each *session.Port that may still write.
	attached sync.Map
}

// New starts the service. Finish ends it, after the hub has closed.
func New(o Options) *Service {
	s := &Service{Options: o}
	if o.Dir != "" {
		s.store = history.Open(o.Dir, s.limits, o.Report)
		s.sweeper.Go(func() { s.store.KeepWithinLimits(o.Hub.Context(), o.Hub.Changed.Next) })
	}
	return s
}

func (s *Service) limits() history.Limits {
	values := s.Hub.Config.Values()
	return history.Limits{Bytes: int64(values.HistoryMB) << 20, Age: time.Duration(values.HistoryDays) * 24 * time.Hour}
}

// Finish closes the databases.
func (s *Service) Finish() {
	s.sweeper.Wait()
	if s.store != nil {
		s.store.Close()
	}
}

// Attach implements session.Feature.
func (s *Service) Attach(ctx context.Context, p *session.Port) {
	if s.store == nil {
		return
	}
	r := s.recorderOf(p)
	defer s.attached.Delete(p)
	var preparing sync.WaitGroup
	preparing.Go(func() { s.prepare(ctx, p) })
	r.follow(ctx)
	preparing.Wait()
}

func (s *Service) recorderOf(p *session.Port) *recorder {
	r := session.Attached[recorder](p)
	r.setUp.Do(func() {
		r.port, r.report = p, s.Report
		s.attached.Store(p, r)
	})
	return r
}

// recordersOn returns those whose ports show a device's history.
func (s *Service) recordersOn(device *history.Device) (all []*recorder) {
	for _, each := range s.attached.Range {
		if r := each.(*recorder); history.DeviceOf(r.port.Journal) == device {
			all = append(all, r)
		}
	}
	return all
}

// prepare derives what is asked for most, a while after it has been written.
func (s *Service) prepare(ctx context.Context, p *session.Port) {
	const rest = 5 * time.Second
	past, next, edition := p.Journal.WithPast(), map[string]int64{}, 0
	for grew := past.Grew.Next(); notify.Sleep(ctx, rest) == nil; {
		if past.Edition() != edition {
			edition = past.Edition()
			clear(next)
		}
		if oldest, end := past.Bounds(); past.Archive() != nil && history.WindowStart(end) > oldest {
			for _, derivation := range s.Derivations(p) {
				next[derivation.Name()] = derivation.Prepare(ctx, past, next[derivation.Name()])
			}
		}
		_ = notify.Wait(ctx, grew) // The loop's condition notices a cancel.
		grew = past.Grew.Next()
	}
}

// keeps reports whether a name is of a device that can have history.
func (s *Service) keeps(name string) bool {
	reach, err := s.Hub.Driver.Reach(name)
	return s.store != nil && err == nil && reach.File == "" && !reach.IsDemo
}

// deviceOf returns the history of a device that is plugged in. An adapter with no serial number of its own is told
// from others like it by the socket that it is in.
func deviceOf(store *history.Store, info port.Info, listed []port.Info) *history.Device {
	if info.Identity() == "" {
		return store.Device(plainName(info.Name))
	}
	inSocket := store.Device("usb " + info.Identity() + " in " + cmp.Or(info.Socket, port.Canonical(info.Name)))
	if info.SerialNumber == "" || len(port.Alike(listed, info)) > 1 || inSocket.Exists() {
		return inSocket
	}
	return store.Device("usb " + info.Identity())
}

// plainName gives a name one spelling. It does not follow a link, since that may lead elsewhere next time.
func plainName(name string) string {
	_, notAnAddress := port.ParseAddress(name)
	if notAnAddress == nil || !strings.Contains(name, "/") {
		return port.Canonical(name)
	}
	if absolute, err := filepath.Abs(name); err == nil {
		return absolute
	}
	return name
}

// Resume implements session.Keeper.
func (s *Service) Resume(ctx context.Context, p *session.Port, info port.Info, listed []port.Info) (join func()) {
	if !s.keeps(info.Name) {
		return func() {}
	}
	r, device := s.recorderOf(p), deviceOf(s.store, info, listed)
	label := history.Label{Name: plainName(info.Name), Identity: info.Identity()}
	if target := port.Canonical(info.Name); target != label.Name {
		label.Target = target
	}
	if r.writingTo.Load() == device {
		return func() { r.label.Store(&label) }
	}
	r.stepAside(ctx)
	for _, other := range s.recordersOn(device) {
		other.stepAside(ctx)
	}
	end, _ := device.Resume(ctx) // The first write meets the same fault, and tells of it.
	return func() {
		s.join(r, end, label)
		if end.News != nil {
			p.NoteMessage(end.News)
		}
	}
}

func (s *Service) join(r *recorder, end history.End, label history.Label) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.label.Store(&label)
	if r.writer != nil && r.writer.Follows(end) {
		return
	}
	r.writer = end.Join(r.port.Journal)
	r.size.Store(end.Size)
	s.runStarts.LoadOrStore(r.writer.Device, r.port.Journal.End())
	r.port.Announce()
}

// Show gives a port that has not been opened the history of its device, if there is any.
func (s *Service) Show(ctx context.Context, p *session.Port, name, identity string) error {
	if !s.keeps(name) || p.Journal.Archive() != nil || !p.Status().OpenedAt.IsZero() {
		return nil
	}
	device := s.locate(ctx, name, identity)
	if device == nil {
		return nil
	}
	return s.ShowDevice(ctx, p, device)
}

// ShowDevice is Show for a history that has been chosen.
func (s *Service) ShowDevice(ctx context.Context, p *session.Port, device *history.Device) error {
	end, err := device.End(ctx)
	if err != nil {
		return err
	}
	return p.WhileClosed(ctx, func() { s.join(s.recorderOf(p), end, end.Label) })
}
