package recorder

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"time"
)

// Forget removes a span of a port's history for good, from the disk and from memory. It is the engineer's alone.
func (s *Service) Forget(ctx context.Context, p *session.Port, span journal.Span) error {
	past, device := p.Journal.WithPast(), history.DeviceOf(p.Journal)
	if device == nil {
		return coded.Errorf("history_none", "%s has no history", p.Name())
	}
	oldest, end := past.Bounds()
	first, last := past.TimeAt(span.From), past.TimeAt(min(span.To, end)-1)
	note := coded.New("history_forgotten", "The engineer has removed the history from %s to %s",
		first.Format(time.DateTime), last.Format(time.DateTime))
	var marker *journal.Segment
	if span.From > oldest {
		gap, position := journal.Span{From: span.From, To: min(span.To, end)}, past.PositionAt(span.From)
		marker = cmp.Or(journal.Marker(gap, position, first, note),
			journal.Marker(gap, position, first, coded.New("history_removed", "Removed")))
	}
	if err := s.forgetOn(ctx, device, span, marker); err != nil {
		return err
	}
	if p.Status().State != session.Closed && (marker == nil || span.To < end) {
		p.NoteMessage(note)
	}
	return nil
}

// ForgetAll removes the history of every device.
func (s *Service) ForgetAll(ctx context.Context) error {
	if s.store == nil {
		return nil
	}
	for _, r := range s.attached.Range { // So that each has a database to be found by.
		_ = r.(*recorder).save(ctx, false)
	}
	devices, err := s.store.All()
	for _, device := range devices {
		err = errors.Join(err, s.forgetOn(ctx, device, journal.Everywhere, nil))
	}
	return err
}

// forgetOn holds up the device's recorders meanwhile. What arrives waits in their journals.
func (s *Service) forgetOn(ctx context.Context, d *history.Device, span journal.Span, marker *journal.Segment) error {
	s.forgetting.Lock()
	defer s.forgetting.Unlock()
	recorders := s.recordersOn(d)
	inMemory := make([]journal.Span, len(recorders))
	for i, r := range recorders {
		r.mu.Lock()
		defer r.mu.Unlock()
		inMemory[i] = journal.Span{From: span.From, To: min(span.To, r.port.Journal.End())}
		_ = r.saveLocked(ctx, false) // What cannot be written is forgotten all the same.
	}
	err := d.Forget(ctx, span, marker)
	if history.IsTaken(err) {
		return coded.Errorf("history_not_forgotten", "nothing was removed: %w", err)
	}
	for i, r := range recorders {
		r.port.Journal.Forget(inMemory[i], marker)
		r.writer.SkipTo(inMemory[i].To)
		r.port.Announce()
	}
	return err
}
