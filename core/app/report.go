package app

import (
	"context"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/journal"
	"serialdeck/core/report"
	"slices"
	"time"
)

// ReportOn returns a subject's part of a report.
func (a *App) ReportOn(ctx context.Context, s recorder.Subject, span journal.Span) (report.Port, error) {
	part := report.Port{Subject: s, Span: span, Framing: poll.FramingOf(s.Values.PortSettings)}
	codec, err := a.Formats.CodecFor(s.Values.PortSettings)
	switch {
	case err != nil:
		part.Codec = frame.Format{Preset: frame.Numbers, Encoding: s.Values.Encoding}.MustCompile()
	case !codec.Format.IsModbus():
		part.Codec = codec
	}
	part.Maps, err = a.mapsOf(ctx, s, span)
	return part, err
}

// mapsOf returns the maps that a subject's port shows. A slave that has none there gets those that it was polled with.
func (a *App) mapsOf(ctx context.Context, s recorder.Subject, span journal.Span) ([]regmap.Map, error) {
	var shown []regmap.Map
	if s.Port != nil {
		shown = slices.DeleteFunc(a.PLC.Table(s.Port).Maps(), func(m regmap.Map) bool { return len(m.Rows) == 0 })
	}
	var polled []event.Event
	err := event.Each(ctx, s.Journal, journal.Span{To: span.To}, func(e event.Event) {
		isReplaced := func(earlier event.Event) bool {
			isLongBefore := e.Offset < span.From && e.Time.Sub(earlier.Time) > time.Minute
			return earlier.Slave == e.Slave && (earlier.Name == e.Name || isLongBefore)
		}
		if e.Kind == event.Polled {
			polled = append(slices.DeleteFunc(polled, isReplaced), e)
		}
	})
	var maps []regmap.Map
	for _, e := range polled {
		m, missing := a.PLC.Maps.Get(e.Name)
		m.Slave = e.Slave
		if missing == nil && !slices.ContainsFunc(shown, func(other regmap.Map) bool { return other.Slave == e.Slave }) {
			maps = append(maps, m)
		}
	}
	return slices.Concat(shown, maps), err
}
