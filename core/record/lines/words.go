package lines

import (
	"context"
	"iter"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/vt"
)

// Words notes which words each window of a history can hold. A search passes over those that cannot match.
func Words(encoding codec.Encoding) history.Derivation[pattern.Digest] {
	derive := func(_ context.Context, j *journal.Journal, window journal.Span, _ pattern.Digest) (pattern.Digest, error) {
		digest, options := pattern.NewDigest(), Options{Encoding: encoding}
		received := make([]byte, 0, history.WindowBytes+2*history.Margin)
		var others []byte
		for r := range j.Runs(max(window.From-history.Margin, 0), window.To+history.Margin) {
			switch {
			case r.Kind == journal.Received:
				received = append(received, r.Data...)
			case len(r.Data) > 1 || r.Kind != journal.Keys:
				// A part of a message may be shown as text where the whole is shown as hex, and the other way round.
				text, _ := encoding.Decode(r.Data)
				others = append(append(others, vt.Text(options.render(nil, Raw{Record: r}))...), '\n')
				others = append(append(others, vt.Plain(text)...), '\n')
			}
		}
		digest.Add(received)
		digest.Add(others)
		return digest, nil
	}
	return history.Derivation[pattern.Digest]{Kind: "words 1 " + string(encoding), Derive: derive}
}

// longestRead bounds how far a search looks ahead, since it may end early.
const longestRead = 32 * history.WindowBytes

func windowEnd(offset int64) int64 { return history.WindowStart(offset) + history.WindowBytes }

// runsWorthReading is the journal's Runs, less the windows that the sieve rules out.
func runsWorthReading(ctx context.Context, j *journal.Journal, o Options, from, to int64) iter.Seq[journal.Record] {
	if to-from < history.WindowBytes || j.Archive() == nil || o.ShowKeys {
		return j.Runs(from, j.End())
	}
	words := Words(o.Encoding)
	isRuledOut := func(offset int64) bool {
		digest, isKept := words.Kept(ctx, j, history.WindowStart(offset))
		return isKept && o.sieve.RulesOut(digest)
	}
	return func(yield func(journal.Record) bool) {
		oldest, end := j.Bounds()
		for start := max(from, oldest); start < end && ctx.Err() == nil; {
			stop := start
			for stop < to && stop-start < longestRead && !isRuledOut(stop) {
				stop = windowEnd(stop)
			}
			switch {
			case stop >= to: // The last line may go on after that.
				stop = end
			case stop == start:
				start = windowEnd(start)
				continue
			}
			for r := range j.Runs(start, stop) {
				if !yield(r) {
					return
				}
			}
			start = stop
		}
	}
}
