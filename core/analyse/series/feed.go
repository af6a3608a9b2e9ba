package series

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"sync"
	"time"
)

// Feed fills a store from a journal, from its oldest byte on.
type Feed struct {
	mu      sync.Mutex
	store   Store
	decoder *frames.Decoder
	values  func(*frame.Frame) []frame.Value
}

// NewFeed takes the values that a function finds in each frame. With nil, those are the fields of received frames.
func NewFeed(j *journal.Journal, codec *frame.Codec, values func(*frame.Frame) []frame.Value) *Feed {
	if values == nil {
		values = func(f *frame.Frame) []frame.Value {
			if f.IsSent {
				return nil
			}
			return codec.Values(f)
		}
	}
	return &Feed{decoder: frames.NewDecoder(codec, j, 0), values: values}
}

// Follow reads until ctx ends, and shows a snapshot whenever there is more, but no more often than rest allows.
// A later call goes on where it stopped.
func (f *Feed) Follow(ctx context.Context, rest time.Duration, show func([]*Series)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	shown := int64(-1)
	for ctx.Err() == nil {
		caughtUp := f.decoder.ReadFor(rest, func(fr *frame.Frame) { f.store.Add(fr.Time, f.values(fr)) })
		if f.store.rows != shown {
			show(f.store.Snapshot())
		}
		shown = f.store.rows
		if caughtUp {
			_ = notify.Sleep(ctx, rest) // The loop's condition notices a cancel.
			_ = f.decoder.Await(ctx)
		}
	}
}
