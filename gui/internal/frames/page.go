package frames

import (
	"cmp"
	"serialdeck/core/record/journal"
	"serialdeck/gui/internal/kit"
	"sort"
	"time"
)

const (
	// pageBytes is how much of a history is decoded at a time, unless a filter looks through all of it.
	pageBytes = 16 << 20
	// afterSought is how much is listed after a place that the user goes to.
	afterSought = 256 << 10
)

// page is the part of a history that the list shows.
type page struct {
	// until is where the user wants it to end, or 0 for the newest traffic. from is where it begins.
	until, from int64
	// sought is the offset whose frame is chosen once it has been decoded, or 0.
	sought int64
	// decoded is the share of it that has been gone through.
	decoded float64
}

// openPage returns what to decode.
func (v *view) openPage(wanted choice) journal.Span {
	oldest, end := v.Port.Past().Bounds()
	v.from, v.decoded = oldest, 1
	if wanted.filter == (filter{}) && v.Port.Journal.Archive() != nil {
		v.from = max(cmp.Or(wanted.until, end)-pageBytes, oldest)
	}
	return journal.Span{From: v.from, To: cmp.Or(wanted.until, journal.Everywhere.To)}
}

// notePage is told how far the decoder has come.
func (v *view) notePage(reached int64, caughtUp bool) {
	wasDecoded := v.decoded == 1
	v.decoded = 1
	if end := cmp.Or(v.until, v.Port.Journal.End()); !caughtUp && end-reached > pageBytes/4 {
		v.decoded = float64(reached-v.from) / float64(end-v.from)
	}
	if listed := v.list.frames; caughtUp && v.sought > 0 && len(listed) > 0 {
		row := sort.Search(len(listed)-1, func(i int) bool { return listed[i].End > v.sought })
		v.list.Select(row)
		v.sought = 0
	}
	if caughtUp && (!wasDecoded || v.until > 0) {
		v.Refresh()
	}
}

// start is the offset before which nothing is listed.
func (v *view) start() int64 {
	if v.list.Rows == maxListed {
		return v.list.frames[0].Offset
	}
	return v.from
}

func (v *view) hasEarlier() bool {
	oldest, _ := v.Port.Past().Bounds()
	return v.list.codec != nil && v.start() > oldest
}

// showEarlier lists what comes before the page, up to its first frame.
func (v *view) showEarlier() {
	v.until = v.start()
	if len(v.list.frames) > 1 {
		v.until = v.list.frames[0].End
	}
	v.Refresh()
}

func (v *view) goTo(offset int64) {
	v.sought, v.until = max(offset, 1), offset+afterSought
	if v.until >= v.Port.Journal.End() {
		v.until = 0
	}
	if v.until == v.running.until {
		v.notePage(0, true)
	}
}

func (v *view) timeInView() time.Time {
	row, isFollowing := v.list.InSight()
	if v.list.Rows == 0 || isFollowing && v.until == 0 {
		return time.Time{}
	}
	return v.list.frames[row].Time
}

// describePage follows the counts, where those are not of the whole record.
func (v *view) describePage() string {
	past := v.Port.Past()
	oldest, end := past.Bounds()
	switch {
	case v.decoded < 1:
		return " " + kit.Tr("Decoded: %d%%…", int(100*v.decoded))
	case v.from > oldest || v.until > 0:
		return " " + kit.Tr("From %s to %s.", kit.ShortTime(past.TimeAt(v.from)),
			kit.ShortTime(past.TimeAt(cmp.Or(v.until, end)-1)))
	}
	return ""
}
