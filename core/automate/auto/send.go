package auto

import (
	"context"
	"errors"
	"serialdeck/core/base/notify"
	"serialdeck/core/text/codec"
	"time"
)

var errNoPayload = errors.New("there is nothing to send; set auto_send_payload")

// repeat sends the payload at each beat. Missed beats are dropped, never caught up.
func (s *Set) repeat(ctx context.Context, opening Opening) {
	complaint := ""
	for ctx.Err() == nil {
		profile, changed := s.port.Profile()
		interval := notify.Millis(profile.AutoSendIntervalMs)
		due := s.lastBeat.Load().Add(interval)
		select {
		case <-ctx.Done():
			return
		case <-changed:
			continue
		case <-time.After(time.Until(due)):
		}
		if time.Since(due) > interval/2 {
			due = time.Now()
		}
		s.lastBeat.Store(&due)
		if err := s.beat(ctx, opening); err != nil && err.Error() != complaint {
			complaint = err.Error()
			s.noteFault(Send, err)
		}
	}
}

// beat returns only what is wrong with the payload. A failed write makes its own note.
func (s *Set) beat(ctx context.Context, opening Opening) error {
	release, err := opening.TakeTurn(ctx)
	if err != nil {
		return nil // The job has ended, or the port is too busy for this beat.
	}
	defer release()
	profile, _ := s.port.Profile()
	if profile.AutoSendPayload == "" {
		return errNoPayload
	}
	data, err := codec.Message(profile.AutoSendPayload, profile.AutoSendHex, profile.Encoding, profile.LineEnding)
	if err != nil {
		return err
	}
	_, err = opening.Offer(ctx, data)
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal
	}
	return nil
}
