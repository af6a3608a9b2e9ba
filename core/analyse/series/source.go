package series

import (
	"context"
	"crypto/sha256"
	"fmt"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
)

// Source says which values are taken from a record.
type Source struct {
	codec  *frame.Codec
	values func(*frame.Frame) []frame.Value
	// name stands for all that the values depend on.
	name string
}

// FieldsOf takes the fields of received frames.
func FieldsOf(codec *frame.Codec) Source {
	return NewSource(codec, "", func(f *frame.Frame) []frame.Value {
		if f.IsSent {
			return nil
		}
		return codec.Values(f)
	})
}

// NewSource takes the values that a function finds in each frame. The key must differ wherever the function does.
func NewSource(codec *frame.Codec, key string, values func(*frame.Frame) []frame.Value) Source {
	return Source{codec, values, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v %s", codec.Format, key)))[:16]}
}

// codecAfter goes on with the headings that an earlier part of the record has given.
func (s Source) codecAfter(headings []string) *frame.Codec {
	if headings == nil {
		return s.codec
	}
	format := s.codec.Format
	format.Headings = headings
	return format.MustCompile() // It has been compiled without them.
}

// read returns every value in a span, and the headings at its end.
func (s Source) read(ctx context.Context, j *journal.Journal, span journal.Span, headings []string) (
	store *Store, last []string, err error,
) {
	store, last = &Store{}, headings
	err = frames.DecodeSpan(ctx, s.codecAfter(headings), j, span, func(f *frame.Frame) {
		store.Add(f.Time, s.values(f))
		last = frame.HeadingsOf(f)
	})
	return store, last, err
}
