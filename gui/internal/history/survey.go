package history

import (
	"context"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/boots"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/record/journal"
	"serialdeck/gui/internal/kit"
	"time"
)

// slots is how many stretches of time the strip shows the traffic of.
const slots = 240

// survey is what a port's whole record holds, in brief. It does not change once it is made.
type survey struct {
	first, last time.Time
	// traffic counts the bytes in each slot.
	traffic [slots]int64
	finder  boots.Finder
	boots   []boots.Boot
	// badPattern is why the user's own first line of a boot is not used.
	badPattern error
	// The marks are in the order in which they are painted.
	bookmarks, starts, crashes []mark
}

// mark is a place in the record.
type mark struct {
	offset int64
	at     time.Time
}

func takeSurvey(ctx context.Context, subject recorder.Subject) (s *survey, err error) {
	j := subject.Journal
	oldest, end := j.Bounds()
	s = &survey{first: j.TimeAt(oldest), last: j.TimeAt(end)}
	s.finder, s.badPattern = boots.NewFinder(subject.Lines(), subject.Values.BootPattern)
	s.boots, err = s.finder.List(ctx, j, journal.Everywhere, subject.IsLive())
	if err != nil {
		return nil, err
	}
	for _, b := range s.boots {
		s.starts = append(s.starts, mark{b.From, b.Time})
	}
	crashes, err := crash.Sightings(ctx, j, journal.Everywhere)
	for _, c := range crashes {
		s.crashes = append(s.crashes, mark{c.Offset, c.Time})
	}
	bookmarks := j.Bookmarks()
	for i := 0; i < len(bookmarks); i += len(bookmarks)/slots + 1 {
		if bookmarks[i] >= oldest {
			s.bookmarks = append(s.bookmarks, mark{bookmarks[i], j.TimeAt(bookmarks[i])})
		}
	}
	for slot, from := 0, oldest; slot < slots && ctx.Err() == nil; slot++ {
		to := end
		if slot < slots-1 {
			to = max(j.OffsetAtTime(s.timeAt(float64(slot+1)/slots)), from)
		}
		s.traffic[slot], from = to-from, to
	}
	return s, err
}

// timeAt turns a share of the strip's width into a time, and shareOf does the reverse.
func (s *survey) timeAt(share float64) time.Time {
	return s.first.Add(time.Duration(share * float64(s.last.Sub(s.first))))
}

func (s *survey) shareOf(at time.Time) float64 {
	return min(max(at.Sub(s.first).Seconds()/max(s.last.Sub(s.first).Seconds(), 1e-9), 0), 1)
}

// surveyed is the port's latest survey, which all views of it show.
type surveyed struct{ *survey }

func surveyOf(p *kit.Listed) *survey { return kit.State[surveyed](p).survey }

// followSurvey keeps a port's survey current for as long as a scope is shown, at so small a share of a core.
func followSurvey(s *kit.Scope, restFactor time.Duration, changed func()) {
	const shortestRest, longestRest = time.Second, 30 * time.Second
	ctx, p := s.Context(), s.Port
	s.Go(func(context.Context) {
		for ctx.Err() == nil {
			grew, began, subject := p.Journal.Grew.Next(), time.Now(), s.History.SubjectOf(p.Port)
			edition, pattern := p.Journal.Edition(), subject.Values.BootPattern
			isOutdated := func() bool { return p.Journal.Edition() != edition || p.Values().BootPattern != pattern }
			longest := longestRest
			if next, err := takeSurvey(ctx, subject); err == nil {
				longest = min(longest, next.last.Sub(next.first)/10) // A short span soon looks different.
				s.Paint(ctx, func() {
					kit.State[surveyed](p).survey = next
					changed()
				})
			}
			rested, stop := context.WithTimeout(ctx, max(min(restFactor*time.Since(began), longest), shortestRest))
			awaitOrOutdated(ctx, p, rested.Done(), isOutdated)
			stop()
			awaitOrOutdated(ctx, p, grew, isOutdated)
		}
	})
}

func awaitOrOutdated(ctx context.Context, p *kit.Listed, event <-chan struct{}, isOutdated func() bool) {
	for changed := p.Changed(); ctx.Err() == nil && !isOutdated() && !notify.Fired(event); changed = p.Changed() {
		select {
		case <-event:
		case <-changed:
		case <-ctx.Done():
		}
	}
}
