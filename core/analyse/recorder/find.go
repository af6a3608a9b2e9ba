package recorder

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"slices"
	"strings"
)

// Subject is a device whose traffic is read, whether it is open, closed or far away.
type Subject struct {
	Name string
	// Journal reads memory and disk alike.
	Journal *journal.Journal
	Values  config.Values
	// Port is nil for a device that only has a history.
	Port *session.Port
	// RunStart is the offset at which this run of the app begins.
	RunStart int64
}

// Lines says how the subject's text is split.
func (s Subject) Lines() lines.Options {
	options := lines.OptionsFor(s.Values)
	options.Hex = false
	return options
}

// IsLive reports whether the device is being heard now.
func (s Subject) IsLive() bool { return s.Port != nil && s.Port.Status().State.Live() }

// Kept is a device that has a history.
type Kept struct {
	history.Listed
	// Title is the name of its port. Where a more recent device has had that name too, it is that of its file.
	Title string
}

// List returns the devices that have a history, the most recent first. With an error it returns the others.
func List(ctx context.Context, store *history.Store) (all []Kept, err error) {
	listed, err := store.List(ctx)
	isTaken := map[string]bool{}
	for _, each := range listed {
		kept := Kept{each, each.Name}
		if isTaken[each.Name] {
			kept.Title = each.Device.ID()
		}
		all, isTaken[each.Name] = append(all, kept), true
	}
	return all, err
}

// Pick returns the most recent device that is meant, or nil. A name may be a port's, a title, or a USB serial number.
// An identity, if there is one, decides.
func Pick(all []Kept, name, identity string) *Kept {
	hasName := func(k Kept) bool { return k.Name == plainName(name) || k.Device.ID() == name }
	tests := []func(Kept) bool{
		hasName,
		func(k Kept) bool { return k.Name == port.Canonical(name) || k.Target == port.Canonical(name) },
		func(k Kept) bool { return k.Identity != "" && strings.Split(k.Identity+"::", ":")[2] == name },
	}
	if identity != "" {
		tests = []func(Kept) bool{
			func(k Kept) bool { return k.Identity == identity && hasName(k) },
			func(k Kept) bool { return k.Identity == identity },
		}
	}
	for _, test := range tests {
		if i := slices.IndexFunc(all, test); i >= 0 {
			return &all[i]
		}
	}
	return nil
}

// Read returns a device's history as it is on the disk now.
func Read(ctx context.Context, device *history.Device, name string) (Subject, error) {
	end, err := device.End(ctx)
	subject := Subject{Name: cmp.Or(name, end.Name), Journal: end.Journal(), Values: config.Defaults(), RunStart: end.End}
	for name, text := range end.Settings {
		if key, isKnown := config.Lookup(name); isKnown {
			_ = key.Set(&subject.Values, text) // One that a later release has written keeps its default.
		}
	}
	return subject, err
}

// Devices is List for the app's store. What its ports have not yet written is written first.
func (s *Service) Devices(ctx context.Context) ([]Kept, error) {
	if s.store == nil {
		return nil, nil
	}
	for _, each := range s.attached.Range {
		r := each.(*recorder)
		if r.fault.Load() == nil && (r.writingTo.Load() == nil || !r.port.Status().State.Live()) {
			_ = r.save(ctx, expectsTraffic(r.port.Status())) // It reports its own fault.
		}
	}
	return List(ctx, s.store)
}

// locate returns the history of the device that is plugged in under a name or, failing that, last was. It may be nil.
func (s *Service) locate(ctx context.Context, name, identity string) *history.Device {
	if s.store == nil {
		return nil
	}
	listed, _ := s.Hub.Driver.List() // A port that cannot be listed has only its name.
	info := port.Describe(listed, name)
	if device := deviceOf(s.store, info, listed); (identity == "" || identity == info.Identity()) && device.Exists() &&
		info.Identity() != "" {
		return device
	}
	all, _ := s.Devices(ctx) // One that cannot be read is looked for below.
	if kept := Pick(all, name, identity); kept != nil {
		return kept.Device
	}
	if device := deviceOf(s.store, info, listed); identity == "" && device.Exists() {
		return device
	}
	return nil
}

// SubjectOf returns a port's traffic with its device's history.
func (s *Service) SubjectOf(p *session.Port) Subject {
	subject := Subject{Name: p.Name(), Journal: p.Journal.WithPast(), Values: p.Values(), Port: p}
	s.setRunStart(&subject)
	return subject
}

func (s *Service) setRunStart(subject *Subject) {
	if start, isKnown := s.runStarts.Load(history.DeviceOf(subject.Journal)); isKnown {
		subject.RunStart = start.(int64)
	}
}

// Find returns the subject that a port's name stands for. identity, if it is known, is its USB adapter's.
func (s *Service) Find(ctx context.Context, name, identity string) (Subject, error) {
	p := s.Hub.Roster().Named(name)
	if p != nil && !p.Journal.WithPast().IsEmpty() && (identity == "" || identity == p.Status().Identity()) {
		return s.SubjectOf(p), nil
	}
	device := s.locate(ctx, name, identity)
	if device == nil {
		return Subject{}, s.describeUnknown(ctx, name)
	}
	showing := s.recordersOn(device)
	if i := slices.IndexFunc(showing, func(r *recorder) bool { return expectsTraffic(r.port.Status()) }); i >= 0 {
		return s.SubjectOf(showing[i].port), nil
	}
	for _, r := range showing {
		r.stepAside(ctx)
	}
	subject, err := Read(ctx, device, "")
	s.setRunStart(&subject)
	return subject, err
}

func (s *Service) describeUnknown(ctx context.Context, name string) error {
	all, _ := s.Devices(ctx) // Those that can be read will do.
	return fmt.Errorf("%w: %s is not open, and has no history%s", session.ErrNotConnected, name, DescribeOthers(all))
}

// DescribeOthers ends a sentence that says that a device has no history.
func DescribeOthers(all []Kept) string {
	const most = 8
	var titles []string
	for _, kept := range all[:min(len(all), most)] {
		titles = append(titles, kept.Title)
	}
	if titles == nil {
		return ""
	}
	return "; there is history for " + strings.Join(titles, ", ")
}
