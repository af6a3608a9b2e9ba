package auto

import (
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"time"
)

var errNoPayload = coded.Errorf("nothing_send_set", "there is nothing to send; set auto_send_payload")

// repeat sends the payload at each beat. Missed beats are dropped, never caught up.
func repeat(ctx context.Context, t session.Target) {
	j, complaint := jobsOf(t.Port), ""
	for ctx.Err() == nil {
		changed := t.Changed()
		interval := notify.Millis(t.Status().Settings.AutoSendIntervalMs)
		due := j.lastBeat.Load().Add(interval)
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
		j.lastBeat.Store(&due)
		if err := beat(ctx, t); err != nil && err.Error() != complaint {
			complaint = err.Error()
			t.NoteCoded("auto_send_fault", "Auto-send: %v", err)
		}
	}
}

// beat returns only what is wrong with the payload. A failed write makes its own note.
func beat(ctx context.Context, t session.Target) error {
	release, err := t.TakeTurn(ctx)
	if err != nil {
		return nil // The job has ended, or the port is too busy for this beat.
	}
	defer release()
	settings := t.Status().Settings
	if settings.AutoSendPayload == "" {
		return errNoPayload
	}
	data, err := codec.Message(settings.AutoSendPayload, settings.AutoSendHex, settings.Encoding, settings.LineEnding)
	if err != nil {
		return err
	}
	_, err = t.TrySend(ctx, data)
	if refusal, ok := errors.AsType[session.Refusal](err); ok {
		return refusal
	}
	return nil
}
