package app

import (
	"context"
	"io"
	"path/filepath"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/analyse/series"
	"serialdeck/core/app/workspace"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/poll"
	"serialdeck/core/firmware/boots"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"strings"
)

// derivations lists what is found in a port's history ahead of time: its words, boots, crashes and likely plots.
func (a *App) derivations(p *session.Port) []history.Preparer {
	values := p.Values()
	finder, _ := boots.NewFinder(lines.OptionsFor(values), values.BootPattern) // A bad pattern is left out.
	numbers := frame.Format{Preset: frame.Numbers, Encoding: values.Encoding}.MustCompile()
	all := []history.Preparer{
		lines.Words(values.Encoding), finder.Derivation(), crash.Derivation, series.FieldsOf(numbers).Derivation(),
	}
	if codec, err := a.Formats.CodecFor(values.PortSettings); err == nil && !codec.Format.IsModbus() {
		all = append(all, series.FieldsOf(codec).Derivation())
	}
	if rows := a.PLC.Table(p).Sources(); len(rows) > 0 {
		codec := frame.ForModbus(poll.HeardFraming(p)).MustCompile()
		all = append(all, poll.SeriesOf(codec, rows).Derivation(), event.Derivation)
	}
	return all
}

// FindSubject returns the traffic of a port or a profile by its name, whether or not its device is open.
func (a *App) FindSubject(ctx context.Context, name string) (recorder.Subject, error) {
	profile, noProfile := a.Profiles.Get(name)
	if noProfile != nil || a.Hub.Roster().Named(name) != nil {
		return a.History.Find(ctx, name, "")
	}
	for _, p := range a.Hub.Roster().Ports {
		if ProfileOf(p) == profile.Name && !p.Journal.WithPast().IsEmpty() {
			return a.History.SubjectOf(p), nil
		}
	}
	return a.History.Find(ctx, profile.Device.Name, profile.Device.Identity)
}

// ListHistory lists a port that shows a device's history, and does not open it.
func (a *App) ListHistory(ctx context.Context, kept recorder.Kept) (*session.Port, workspace.Device, error) {
	device := workspace.Device{Name: kept.Name, Identity: kept.Identity}
	for _, p := range a.Hub.Roster().Ports {
		if history.DeviceOf(p.Journal) == kept.Device {
			return p, device, nil
		}
	}
	name := a.presentName(device)
	if a.Hub.Roster().Named(name) != nil { // It shows another device.
		name = kept.Device.ID()
	}
	p, err := a.Engineer.Track(ctx, name)
	if err != nil {
		return nil, device, err
	}
	a.report(a.applySettings(ctx, p, kept.Settings))
	return p, device, a.History.ShowDevice(ctx, p, kept.Device)
}

// IsCaptureName reports whether a file's name asks for pcapng.
func IsCaptureName(path string) bool {
	return strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".pcap")
}

// SaveCapture writes a span of a subject as pcapng, and returns the number of packets.
func SaveCapture(
	ctx context.Context, out io.Writer, s recorder.Subject, span journal.Span, library *formats.Library,
) (int, error) {
	source := capture.Source{Name: s.Name, Line: s.Values.Line.String(), Framing: modbus.Framing(s.Values.ModbusFraming)}
	if s.Port != nil && !s.Port.Status().OpenedAt.IsZero() {
		source = captureSource(s.Port)
	}
	source.Journal, source.Format = s.Journal, formatOf(library, s.Values.PortSettings)
	return capture.Save(ctx, out, source, span)
}
