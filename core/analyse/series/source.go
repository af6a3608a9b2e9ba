package series

import (
	"context"
	"crypto/sha256"
	"fmt"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
)

// Extractor finds the values in each frame of one reading of a record. It may remember the frames before.
// Its result is valid until the next call.
type Extractor func(*frame.Frame) []frame.Value

// Source says which values are taken from a record.
type Source struct {
	codec        *frame.Codec
	newExtractor func() Extractor
	// name stands for all that the values depend on.
	name string
}

// FieldsOf takes the fields of received frames.
func FieldsOf(codec *frame.Codec) Source {
	return NewSource(codec, "", func() Extractor {
		var values []frame.Value
		return func(f *frame.Frame) []frame.Value {
			values = values[:0]
			if !f.IsSent {
				values = codec.AppendSeries(values, f)
			}
			return values
		}
	})
}

// NewSource takes the values that extractors find. The key must differ wherever those do.
func NewSource(codec *frame.Codec, key string, newExtractor func() Extractor) Source {
	f := codec.Format
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %s", f.Text(), f.Numbers, f.Encoding, key))
	return Source{codec, newExtractor, fmt.Sprintf("%x", sum[:8])}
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
	extract := s.newExtractor()
	err = frames.DecodeSpan(ctx, s.codecAfter(headings), j, span, func(f *frame.Frame) {
		store.Add(f.Time, extract(f))
		last = frame.HeadingsOf(f)
	})
	return store, last, err
}
