package report

import (
	"context"
	"serialdeck/core/analyse/series"
	"serialdeck/core/firmware/boots"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"strings"
	"time"
)

const mostBoots, mostCrashes, mostFrames = 1000, 50, 8

// firmware is the part of a section that is about a board.
type firmware struct {
	Boots   []boot
	Crashes []crashed
}

type boot struct {
	boots.Boot
	Number int
}

type crashed struct {
	Time   time.Time
	Cause  string
	Frames []string
}

func (s *section) readFirmware(ctx context.Context, p Port) error {
	if !s.Traffic.hasText {
		return nil
	}
	finder, _ := boots.NewFinder(p.Lines(), p.Values.BootPattern) // A bad pattern is left out.
	booted, err := finder.List(ctx, p.Journal, p.Span, p.IsLive())
	if err != nil {
		return err
	}
	sighted, err := crash.Sightings(ctx, p.Journal, p.Span)
	s.Boots, s.Crashes = len(booted), len(sighted)
	if s.Boots > mostBoots || s.Crashes > mostCrashes {
		s.caution("Only the first %d boots and %d crashes are listed.", mostBoots, mostCrashes)
	}
	for i, each := range booted[:min(len(booted), mostBoots)] {
		s.Firmware.Boots = append(s.Firmware.Boots, boot{each, i + 1})
	}
	list := &crash.List{}
	if p.Port != nil {
		list = crash.Latest(p.Port)
	}
	for _, each := range crash.Read(ctx, p.Journal, sighted[:min(len(sighted), mostCrashes)], list.Table, list) {
		shown := crashed{Time: each.Time, Cause: each.Cause}
		for _, f := range each.Frames[:min(len(each.Frames), mostFrames)] {
			shown.Frames = append(shown.Frames, f.String())
		}
		s.Firmware.Crashes = append(s.Firmware.Crashes, shown)
	}
	return err
}

// readNumbers plots the values that a device has sent by itself, such as temp=21.5.
func (s *section) readNumbers(ctx context.Context, p Port) error {
	const fewestValues = 3
	if !s.Traffic.hasText || p.Codec == nil {
		return nil
	}
	var names []string
	curves := map[string]*series.Curve{}
	err := frames.DecodeSpan(ctx, p.Codec, p.Journal, p.Span, func(f *frame.Frame) {
		if f.IsOwn {
			return
		}
		for _, value := range p.Codec.Values(f) {
			if curves[value.Name] == nil && len(names) < mostPlots {
				names = append(names, strings.Clone(value.Name))
				curves[names[len(names)-1]] = &series.Curve{}
			}
			if curve := curves[value.Name]; curve != nil {
				curve.Add(&s.axis, f.Time, value.Number)
			}
		}
	})
	for _, name := range names {
		if curves[name].Count >= fewestValues {
			s.addPlot(name, "", *curves[name])
		}
	}
	return err
}
