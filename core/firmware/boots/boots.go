// Package boots finds a board's boots in its record, compares them, and points to the odd one.
//
// Invariants:
//   - Boots are derived. Nothing is kept of them that the record cannot give again.
//   - A boot's loaders and its system are one boot.
//   - An uptime whose end was not seen is marked as the least that it can have been.
package boots

import (
	"cmp"
	"context"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/record/journal"
	"slices"
	"strings"
	"time"
)

// Boot is one start of a board, and all that follows until the next.
type Boot struct {
	// Span begins at its first line.
	journal.Span
	Time time.Time
	// Kind sorts the reset that began it, where that can be told. Reset is the board's own word for it.
	Kind, Reset string
	Firmware    []string
	Uptime      time.Duration
	// IsOpenEnded says that the board may have run for longer: it still runs, or the record has a break.
	IsOpenEnded bool
	Crashes     []crash.Sighting

	stage stage
}

// Reason says why the board was reset. It is empty if nothing tells.
func (b Boot) Reason() string {
	if b.Kind != "" && b.Reset != "" {
		return b.Kind + " (" + b.Reset + ")"
	}
	return b.Kind + b.Reset
}

// FirmwareText names what ran, in the order of its stages.
func (b Boot) FirmwareText() string { return strings.Join(b.Firmware, ", ") }

// List returns the boots that begin in a span, in order. isLive says that the board is still being heard.
func (f Finder) List(ctx context.Context, j *journal.Journal, span journal.Span, isLive bool) ([]Boot, error) {
	var found folder
	for window, err := range f.Derivation().Windows(ctx, j, journal.Everywhere) {
		if err != nil {
			return nil, err
		}
		for _, m := range window.Found {
			found.add(m)
		}
	}
	end := j.End()
	lastHeard := j.TimeAt(end)
	if isLive {
		lastHeard = time.Now()
	}
	found.add(mark{Offset: end, Time: lastHeard, IsBreak: true})
	crashes, err := crash.Sightings(ctx, j, journal.Everywhere)
	addCrashes(found.boots, crashes)
	return slices.DeleteFunc(found.boots, func(b Boot) bool { return b.From < span.From || b.From >= span.To }), err
}

// folder turns marks into boots.
type folder struct {
	boots []Boot
	// isOpen says that the last boot takes further marks.
	isOpen bool
	// away is the port's last short absence.
	away mark
}

func (f *folder) add(m mark) {
	if m.Absence > 0 {
		f.away = m
		return
	}
	if !f.isOpen && m.Stage == noStage {
		f.extendTo(m.Offset)
		return
	}
	if m.IsBreak {
		f.end(m).IsOpenEnded = true
		return
	}
	if f.isOpen && m.Stage != noStage && m.Stage <= f.last().stage {
		f.end(m)
	}
	if !f.isOpen {
		f.extendTo(m.Offset)
		f.boots, f.isOpen = append(f.boots, Boot{Span: journal.Span{From: m.Offset}, Time: m.Time}), true
	}
	f.last().take(m)
}

func (f *folder) last() *Boot { return &f.boots[len(f.boots)-1] }

// extendTo gives the last boot what follows a break too, since no other boot was seen to begin.
func (f *folder) extendTo(offset int64) {
	if len(f.boots) > 0 {
		f.last().To = offset
	}
}

func (f *folder) end(m mark) *Boot {
	b := f.last()
	b.To, b.Uptime, f.isOpen = m.Offset, max(m.Time.Sub(b.Time), 0), false
	if back := f.away.Time.Add(f.away.Absence); f.away.Offset > b.From && m.Time.Sub(back) < nearTime {
		b.Uptime, b.IsOpenEnded = f.away.Time.Sub(b.Time), true // It ended while the port was away.
	}
	return b
}

func (b *Boot) take(m mark) {
	b.stage = max(b.stage, m.Stage)
	if b.Reset == "" && m.Reason != "" {
		b.Reset, b.Kind = m.Reason, kindOf(m.Reason)
	}
	switch last := len(b.Firmware) - 1; {
	case m.IsLoader && b.stage == system:
		b.stage, b.Firmware = lastLoader, append(b.Firmware[:max(last, 0)], "MCUboot")
	case m.Extends && last >= 0:
		b.Firmware[last] += " " + m.Firmware
	case m.Firmware != "" && !slices.Contains(b.Firmware, m.Firmware):
		b.Firmware = append(b.Firmware, m.Firmware)
	}
}

// addCrashes gives each boot its crashes, and a reset that follows one at once its kind.
func addCrashes(boots []Boot, crashes []crash.Sighting) {
	const nearBytes, nearCrash = 512, 30 * time.Second
	next := 0
	for i := range boots {
		b := &boots[i]
		for next < len(crashes) && crashes[next].Offset < b.From {
			next++
		}
		lastBootCrashed := next > 0 && (i == 0 || crashes[next-1].Offset >= boots[i-1].From)
		if lastBootCrashed && b.Kind == "" {
			if before := crashes[next-1]; b.From-before.LastLine < nearBytes && b.Time.Sub(before.Time) < nearCrash {
				b.Kind = cmp.Or(kindOf(before.Cause), Crashed)
			}
		}
		first := next
		for next < len(crashes) && crashes[next].Offset < b.To {
			next++
		}
		b.Crashes = crashes[first:next:next]
	}
}
