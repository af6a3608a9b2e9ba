package snapshot

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
	"strings"
)

// Difference is a row whose value is not as it was saved, or is not known to be.
type Difference struct {
	regmap.Point
	// Saved and Now are as a person reads them, without the unit. One that could not be read is empty.
	Saved, Now string
	// Obstacle says why the saved value cannot be written, if it cannot.
	Obstacle error
	Caution  Caution

	savedWords, nowWords []uint16
}

// Comparison is a snapshot beside a device, or beside another snapshot.
type Comparison struct {
	Slave int
	// Differences are in the map's order, with those that cannot be written last. Same counts the other rows.
	Differences []Difference
	Same        int

	// alike are those other rows.
	alike []Difference
}

// holds reports whether two readings of a point are the same value.
func holds(p *regmap.Point, first, second []uint16) bool {
	if first == nil || second == nil {
		return false
	}
	if !p.HasPower() && p.Mask() == nil && p.Type != modbus.I8 {
		return slices.Equal(first, second)
	}
	a, _ := p.Decode(first)
	b, _ := p.Decode(second)
	return a == b
}

// shown has every digit, since two values that differ must not look alike.
func shown(p regmap.Point, words []uint16) string {
	if words == nil {
		return ""
	}
	p.Decimals = regmap.Optional[int]{}
	return p.Value(words)
}

// CompareWith reads a slave, and sets it beside a snapshot.
func (s *Service) CompareWith(
	ctx context.Context, c *session.Client, t session.Target, saved Snapshot, slave int,
) (Comparison, error) {
	m := saved.Map
	m.Slave = slave
	now, err := s.take(ctx, c, t, saved.Name, m)
	if err != nil {
		return Comparison{Slave: slave}, err
	}
	return s.Compare(saved, now)
}

// Compare goes by the first snapshot's rows. In the second they are found by name.
func (s *Service) Compare(saved, now Snapshot) (Comparison, error) {
	comparison := Comparison{Slave: now.Map.Slave}
	points, err := saved.Points()
	if err != nil {
		return comparison, err
	}
	others, err := now.Points()
	today := s.today(saved)
	places := map[string]int{}
	for i := range others {
		places[strings.ToLower(others[i].Name)] = i
	}
	for i, p := range points {
		d := Difference{Point: p, savedWords: saved.Values[i].Words, Saved: shown(p, saved.Values[i].Words)}
		isSame := false
		if place, isThere := places[strings.ToLower(p.Name)]; isThere {
			d.nowWords, d.Now = now.Values[place].Words, shown(others[place], now.Values[place].Words)
			isSame = d.Saved == d.Now && d.Saved != ""
			if others[place].Coding() == p.Coding() {
				isSame = holds(&p, d.savedWords, d.nowWords)
			}
		}
		if isSame {
			comparison.Same++
			comparison.alike = append(comparison.alike, d)
			continue
		}
		d.Caution = cautionFor(&d, saved.Map.Slave, now.Map.Slave)
		d.takeLimits(today)
		_, d.Obstacle = d.request(comparison.Slave, today.Guards)
		comparison.Differences = append(comparison.Differences, d)
	}
	slices.SortStableFunc(comparison.Differences, func(a, b Difference) int { return a.rank() - b.rank() })
	return comparison, err
}

func (d Difference) rank() int {
	if d.Obstacle != nil {
		return 1
	}
	return 0
}

// edition is a snapshot's map as it is saved today. It has no points if it has gone.
type edition struct {
	regmap.Map
	Guards []regmap.Guard
	points map[string]*regmap.Point
}

func (s *Service) today(saved Snapshot) edition {
	m, missing := s.master.Maps.Get(saved.Map.Name)
	if missing != nil {
		return edition{Map: regmap.Map{Manners: saved.Map.Manners}}
	}
	m.Slave = saved.Map.Slave
	e := edition{Map: rowsOfSlave(m), points: map[string]*regmap.Point{}}
	e.Guards, _ = e.Map.Guards() // The master meets any fault again.
	points, _ := e.Points()
	for i := range points {
		e.points[strings.ToLower(points[i].Name)] = &points[i]
	}
	return e
}

// takeLimits puts today's in the place of those that the row was saved with.
func (d *Difference) takeLimits(today edition) {
	now := today.points[strings.ToLower(d.Name)]
	switch {
	case now != nil && now.Coding() == d.Coding():
		d.Limits, d.Manners = now.Limits, now.Manners
	case today.points != nil && d.Caution == Plain:
		d.Caution = Edited
	}
}

// request returns the write that restores the row. The guards are those of the snapshot's own slave.
func (d *Difference) request(slave int, guards []regmap.Guard) (modbus.Request, error) {
	words := d.savedWords
	switch {
	case !d.Writable():
		return modbus.Request{}, coded.Errorf("is_read_only", "it is read-only")
	case words == nil || !d.IsAvailable(words):
		return modbus.Request{}, coded.Errorf("row_not_saved", "the snapshot has no value for it")
	case d.nowWords == nil:
		return modbus.Request{}, coded.Errorf("row_not_read", "it cannot be read, so a write could not be checked")
	case d.HasPower():
		value, _ := d.Decode(words)
		var err error
		if words, err = d.Encode(value, d.nowWords); err != nil {
			return modbus.Request{}, err
		}
	}
	request, err := d.WriteRequest(slave, words)
	if err != nil {
		return request, err
	}
	asSaved := request
	asSaved.Slave = 0 // That reaches the guards of every slave.
	return request, regmap.PermitAll(guards, asSaved)
}
