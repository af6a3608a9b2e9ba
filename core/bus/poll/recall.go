package poll

import (
	"context"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"slices"
)

// trendBytes is how far back in the record a trend is looked for.
const trendBytes = 1 << 20

// recall keeps a port's alarms and trends true to its history, as the maps or that history change, until ctx ends.
func (b *bus) recall(ctx context.Context) {
	t := b.table
	var recalled []Source
	for edition := 0; ctx.Err() == nil; {
		changed, edited := t.port.Changed(), t.edited.Next()
		sources, now := t.Sources(), t.port.Journal.Edition()
		if sources != nil && now != edition {
			b.watch.recall(ctx)
			edition, recalled = now, nil
		}
		if t.port.Journal.Archive() != nil && !slices.Equal(sources, recalled) {
			t.recallTrends(ctx, sources)
			recalled = sources
		}
		select {
		case <-changed:
		case <-edited:
		case <-ctx.Done():
		}
	}
}

// recallTrends gives rows the values that the end of the record has, where those are more than they have seen.
func (t *Table) recallTrends(ctx context.Context, sources []Source) {
	past, reader, trends := t.port.Journal.WithPast(), NewReader(sources), make([][]float64, len(sources))
	end := past.End()
	codec := frame.ForModbus(HeardFraming(t.port)).MustCompile()
	err := frames.DecodeSpan(ctx, codec, past, journal.Span{From: end - trendBytes, To: end}, func(f *frame.Frame) {
		reader.Read(f, func(i int, words []uint16) {
			if words != nil {
				trends[i] = extendTrend(trends[i], sources[i].Number(words))
			}
		})
	})
	if err != nil {
		return
	}
	byMeaning := map[meaning][]float64{}
	for i, source := range sources {
		byMeaning[meaning{source.Slave, source.Coding()}] = trends[i]
	}
	defer t.service.Changed.Raise()
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.rows {
		if row := &t.rows[i]; len(byMeaning[row.meaning()]) > len(row.Trend) {
			row.Trend = slices.Clip(byMeaning[row.meaning()])
		}
	}
}
