package poll

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/console/detect"
	"serialdeck/core/port"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
)

// guardsOf returns the rows whose limits bind writes on a port: those of the maps that are shown for its device,
// or saved in a profile of it. A map that is shown for another slave still guards its own.
// The error says why there may be more.
func (s *Service) guardsOf(p *session.Port) (guards []regmap.Guard, unknown error) {
	var maps []regmap.Map
	var uses []regmap.Use
	for _, other := range s.hub.Roster().Ports {
		if other == p || port.Canonical(other.Name()) == port.Canonical(p.Name()) {
			maps, uses = append(maps, s.Table(other).Maps()...), append(uses, s.Table(other).missingUses()...)
		}
	}
	inProfiles, unreadable := usesIn(s.profiles.SavedFor(p.Status().Info)...)
	saved, missing := s.load(append(uses, inProfiles...))
	unknown = cmp.Or(unreadable, missing)
	for _, m := range slices.Concat(maps, saved) {
		found, fault := m.Guards()
		guards, unknown = append(guards, found...), cmp.Or(unknown, fault)
		if own, err := s.Maps.Get(m.Name); err == nil && own.Slave != m.Slave {
			found, _ = own.Guards() // Its rows are the same.
			guards = append(guards, found...)
		}
	}
	return guards, unknown
}

// permit holds a write to a port's limits. If some of those cannot be read, only the engineer may write.
func (s *Service) permit(p *session.Port, role access.Role, r modbus.Request) error {
	guards, unknown := s.guardsOf(p)
	if unknown != nil && role != access.Engineer {
		return s.unknownLimits(unknown)
	}
	return regmap.PermitAll(guards, r)
}

func (s *Service) unknownLimits(cause error) error {
	if fault := s.Maps.Fault(); fault != nil {
		cause = fault
	}
	return regmap.Refuse(modbus.IllegalAddress,
		fmt.Errorf("this device's limits cannot be read, so only the engineer can write (%w)", cause))
}

type ownRequestKey struct{}

// asOwn tells Judge that a context sends the master's own frames. For a write of some bits, that is the request before
// it was merged: the bits that it only carries along are not written.
func asOwn(ctx context.Context, r modbus.Request) context.Context {
	return context.WithValue(ctx, ownRequestKey{}, r)
}

// Judge implements session.Guard.
func (s *Service) Judge(ctx context.Context, p *session.Port, role access.Role, data []byte) session.Judgement {
	own, isOwn := ctx.Value(ownRequestKey{}).(modbus.Request)
	request, isFrame := parseFrame(BusOptions(p).Framing, data)
	switch {
	case isOwn && isFrame && !request.Writes():
		return session.Judgement{OnlyReads: true}
	case isOwn && isFrame && (role != access.Assistant || request.Function.Table() != ""):
		request.Mask, request.Premise = own.Mask, own.Premise
		return session.Judgement{Refusal: s.permit(p, role, request)}
	}
	writes := writesIn(data)
	if role != access.Assistant && writes == nil {
		return session.Judgement{}
	}
	for _, write := range writes {
		if err := s.permit(p, role, write); err != nil {
			return session.Judgement{Refusal: err}
		}
	}
	isUnderstood := isFrame && (!request.Writes() || request.AsTableWrite().Function.Table() != "")
	if role != access.Assistant || isUnderstood {
		return session.Judgement{}
	}
	switch guards, unknown := s.guardsOf(p); {
	case unknown != nil:
		return session.Judgement{Refusal: s.unknownLimits(unknown)}
	case len(guards) > 0:
		return session.Judgement{Doubt: fmt.Errorf("nothing was sent: %q and perhaps other rows on this port have limits, "+
			"so anything but one whole Modbus frame needs the engineer's yes", guards[0].Name)}
	}
	return session.Judgement{}
}

// parseFrame reports whether data is exactly one request.
func parseFrame(f modbus.Framing, data []byte) (modbus.Request, bool) {
	message, whole := f.Decode(data)
	if !whole {
		return modbus.Request{}, false
	}
	request, malformed := modbus.ParseRequest(message)
	return request, malformed == 0
}

// writesIn returns the writes that a slave could find in a short message: in any framing, and at any place.
func writesIn(data []byte) (writes []modbus.Request) {
	const longestFrame = 513
	if len(data) > longestFrame {
		return nil
	}
	for _, framing := range []modbus.Framing{modbus.RTU, modbus.ASCII, modbus.TCP} {
		for at := range data {
			n := (&modbus.Splitter{Framing: framing}).Lengths(data[at:])[0]
			if n == 0 || at+n > len(data) {
				continue
			}
			if request, whole := parseFrame(framing, data[at:at+n]); whole && request.Writes() {
				writes = append(writes, request)
			}
		}
	}
	return writes
}

// ShowsConsole reports whether the port's last text is a console's, and no slave has answered on it.
// To a console the function code of a read is Ctrl-C.
func (s *Service) ShowsConsole(p *session.Port) bool {
	const enough = 1024
	end := p.Journal.Position()
	if end == 0 || s.HasAnswered(p) {
		return false
	}
	kind, sure := detect.Judge(p.Journal.TextBefore(end, enough), p.Status().Settings.Encoding)
	return sure && kind != detect.ModbusRTU && BusOptions(p).Framing != modbus.ASCII || kind == detect.Shell
}
