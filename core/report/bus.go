package report

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/tally"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"strings"
	"time"
)

// bus is the Modbus part of a section.
type bus struct {
	Slaves   []slave
	Episodes []episode
	Writes   []write
}

type slave struct {
	tally.Slave
	Maps string
	Rows []row
	// Outages counts the times that it was lost, and Bars shows when.
	Outages int
	Bars    []bar
}

type row struct {
	Name, Description, Address, Last, Unit, Min, Mean, Max string
	Samples, Failures, Unavailable                         int
}

type episode struct {
	tally.Episode
	What   string
	Lasted time.Duration
}

type write struct {
	tally.Write
	Who, Target, What string
}

func (s *section) readBus(ctx context.Context, p Port) error {
	if !s.Traffic.hasFrames && p.Codec != nil && p.Maps == nil {
		return nil
	}
	sources, err := poll.SourcesOf(p.Maps)
	if err != nil {
		return err
	}
	query := tally.Query{Journal: p.Journal, Span: p.Span, Framing: p.Framing, Sources: sources, Axis: s.axis}
	counts, err := tally.Count(ctx, query)
	if err != nil {
		return err
	}
	for _, each := range counts.Episodes.All {
		s.addEpisode(each)
	}
	for _, each := range counts.Slaves {
		s.addSlave(*each, p.Maps, counts.Rows)
	}
	for _, each := range counts.Writes.All() {
		s.Bus.Writes = append(s.Bus.Writes, describeWrite(each, sources))
		s.Writes += each.Count
	}
	s.Writes += counts.Writes.LeftOut
	if counts.Writes.LeftOut > 0 {
		s.caution("Only the first %d writes are listed; %d more are in the record.", tally.MostWrites, counts.Writes.LeftOut)
	}
	if left := counts.Episodes.LeftOut; left > 0 {
		s.caution("Only the first %d alarms and outages are listed; %d more are in the record.", tally.MostEpisodes, left)
	}
	return nil
}

func (s *section) addEpisode(e tally.Episode) {
	shown := episode{Episode: e, What: "No answer"}
	switch e.Kind {
	case event.TooLow:
		shown.What = fmt.Sprintf("%s too low: %s", e.Name, e.Value)
	case event.TooHigh:
		shown.What = fmt.Sprintf("%s too high: %s", e.Name, e.Value)
	}
	if e.Kind == event.Lost {
		s.Outages++
	} else {
		s.Alarms++
	}
	if !e.EndedAt.IsZero() {
		shown.Lasted = e.EndedAt.Sub(cmp.Or(e.LastHeard, e.Time))
	}
	s.Bus.Episodes = append(s.Bus.Episodes, shown)
}

func (s *section) addSlave(counts tally.Slave, maps []regmap.Map, rows []tally.Row) {
	shown := slave{Slave: counts}
	var names []string
	for _, m := range maps {
		if m.Covers(counts.ID) && m.Name != "" {
			names = append(names, m.Name)
		}
	}
	shown.Maps = strings.Join(names, ", ")
	for _, e := range s.Bus.Episodes {
		if e.Kind == event.Lost && e.Slave == counts.ID {
			shown.Outages++
			shown.Bars = append(shown.Bars, s.barFor(cmp.Or(e.LastHeard, e.Time), cmp.Or(e.EndedAt, s.To)))
		}
	}
	for i := range rows {
		if r := &rows[i]; r.Slave == counts.ID && r.Samples+r.Unavailable+r.Failures() > 0 {
			shown.Rows = append(shown.Rows, describeRow(r))
			s.addPlot(fmt.Sprintf("%s, slave %d", r.Name, counts.ID), r.Unit, r.Curve)
		}
	}
	if counts.Replies == 0 && shown.Maps == "" && shown.Outages == 0 { // A scan has tried it.
		return
	}
	s.Bus.Slaves = append(s.Bus.Slaves, shown)
	s.Slaves, s.Rows = s.Slaves+1, s.Rows+len(shown.Rows)
	s.Errors += counts.Timeouts + counts.Damaged + counts.Refused
}

func describeRow(r *tally.Row) row {
	shown := row{
		Name: r.Name, Description: r.Description, Address: cmp.Or(r.VendorAddress, r.Where()), Unit: r.Unit,
		Samples: r.Samples, Failures: r.Failures(), Unavailable: r.Unavailable,
	}
	if r.Last != nil {
		shown.Last = r.Value(r.Last)
	}
	if r.Count > 0 && r.IsQuantity() {
		shown.Min, shown.Mean, shown.Max = modbus.Rounded(r.Min), figure(r.Mean()), modbus.Rounded(r.Max)
	}
	return shown
}

// describeWrite gives the values of the rows that a write covers, and the registers where those are not all of it.
func describeWrite(w tally.Write, sources []poll.Source) write {
	shown := write{Write: w, Who: cmp.Or(sender(w.By), "another master"), Target: fmt.Sprint(w.Slave)}
	if w.Broadcast {
		shown.Target = "all"
	}
	request := w.AsTableWrite()
	var values []string
	for i := range sources {
		source := &sources[i]
		if _, _, _, whole := source.Span(&request); whole && source.Slave == w.Slave && request.Values != nil {
			values = append(values, source.Name+" = "+source.Show(source.WordsIn(&request)))
		}
	}
	raw := fmt.Sprintf("%s %d = %s", request.Function.Table(), request.Address, codec.List(request.Values))
	if request.Values == nil || request.Mask != nil {
		raw, values = fmt.Sprintf("function %d, %s", w.Function, codec.Hex(w.Data)), nil
	}
	shown.What = raw
	if values != nil {
		shown.What = fmt.Sprintf("%s (%s)", strings.Join(values, ", "), raw)
	}
	return shown
}
