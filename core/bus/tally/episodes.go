package tally

import (
	"cmp"
	"context"
	"maps"
	"serialdeck/core/bus/event"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

// MostEpisodes bounds those that are listed.
const MostEpisodes = 5000

// Episode is one alarm, or one time that a slave was lost, from its start to its end.
type Episode struct {
	event.Event
	// EndedAt is zero if the stretch does not have its end.
	EndedAt time.Time
	// LastHeard is when a lost slave had last answered, if the stretch has that.
	LastHeard time.Time
}

// Episodes lists those that overlap a stretch, in order.
type Episodes struct {
	All     []Episode
	LeftOut int

	// lasting has the place in All of each that has not ended.
	lasting map[event.Subject]int
	// reached counts those whose start the frames have passed.
	reached int
}

func (e *Episodes) find(ctx context.Context, j *journal.Journal, span journal.Span) error {
	e.lasting = map[event.Subject]int{}
	earlier := map[event.Subject]event.Event{}
	err := event.Each(ctx, j, journal.Span{To: span.From}, func(next event.Event) {
		if next.Ends() {
			delete(earlier, next.Subject())
		} else if next.Raises() && earlier[next.Subject()].Kind != next.Kind {
			earlier[next.Subject()] = next
		}
	})
	if err != nil {
		return err
	}
	byOffset := func(a, b event.Event) int { return cmp.Compare(a.Offset, b.Offset) }
	for _, raised := range slices.SortedFunc(maps.Values(earlier), byOffset) {
		e.apply(raised)
	}
	return event.Each(ctx, j, span, e.apply)
}

func (e *Episodes) apply(next event.Event) {
	if !next.Raises() && !next.Ends() {
		return
	}
	if i, isLasting := e.lasting[next.Subject()]; isLasting {
		if e.All[i].Kind == next.Kind {
			return
		}
		e.All[i].EndedAt = next.Time
	}
	delete(e.lasting, next.Subject())
	switch {
	case next.Ends():
	case len(e.All) == MostEpisodes:
		e.LeftOut++
	default:
		e.lasting[next.Subject()], e.All = len(e.All), append(e.All, Episode{Event: next})
	}
}

func (e *Episodes) reach(offset int64, slaves map[int]*Slave) {
	for ; e.reached < len(e.All) && e.All[e.reached].Offset < offset; e.reached++ {
		if episode := &e.All[e.reached]; episode.Kind == event.Lost && slaves[episode.Slave] != nil {
			episode.LastHeard = slaves[episode.Slave].LastHeard
		}
	}
}
