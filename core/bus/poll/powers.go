package poll

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/modbus"
	"slices"
)

var errRescaled = coded.Errorf("scale_changed", "its scale changed while it was being read")

// take gives a row what a reply has for it. A row that waits for its power has errRescaled until that confirms it.
func (p *pass) take(i int, request *modbus.Request, reply modbus.Reply) {
	point := &p.rows[i].Point
	if words := p.pairings[i].Take(point, request, reply.Values, reply.At); words != nil {
		p.readings[i] = Reading{Words: words, At: reply.At}
	} else if _, _, _, whole := point.Span(request); whole {
		p.readings[i] = Reading{At: reply.At, Err: errRescaled}
	}
}

// powerRead is a read of neighbouring powers, and the rows that they scale.
type powerRead struct {
	modbus.Request
	rows []int
}

// farPowers returns the reads for the powers that are not read with their rows.
func (p *pass) farPowers(groups [][]int) (reads []powerRead) {
	var far []int
	for _, group := range groups {
		for _, i := range group {
			if first, end := p.extent(i); p.rows[i].HasPower() && end-first == p.rows[i].Size() {
				far = append(far, i)
			}
		}
	}
	slices.SortStableFunc(far, func(a, b int) int {
		first, second := p.rows[a].Power.Place, p.rows[b].Power.Place
		return cmp.Or(cmp.Compare(first.Table, second.Table), first.Address-second.Address)
	})
	for _, i := range far {
		row, last := p.rows[i], len(reads)-1
		place := row.Power.Place
		most := cmp.Or(row.MaxRead, p.maxRead, modbus.ReadHolding.Limit())
		if last < 0 || reads[last].Function.Table() != place.Table ||
			place.Address > reads[last].Address+min(reads[last].Count, most-1, modbus.ReadHolding.Limit()-1) {
			reads, last = append(reads, powerRead{Request: modbus.Read(row.SlaveID, place.Table, place.Address, 1)}), last+1
		}
		reads[last].Count, reads[last].rows = place.Address-reads[last].Address+1, append(reads[last].rows, i)
	}
	return reads
}

// readPowers fails only if the pass cannot go on.
func (p *pass) readPowers(ctx context.Context, reads []powerRead) error {
	for _, read := range reads {
		reply, err := p.ask(ctx, read.Request, p.rows[read.rows[0]].Manners)
		if !modbus.Answered(err) && !modbus.Unanswered(err) {
			return err
		}
		for _, i := range read.rows {
			if err == nil {
				p.take(i, &read.Request, reply)
			} else if errors.Is(p.readings[i].Err, errRescaled) {
				p.readings[i].Err = coded.Errorf("scale_unread", "its scale could not be read: %w", err)
			}
		}
	}
	return nil
}

// rescaled returns the rows that deserve a second try, each as a group.
func (p *pass) rescaled() (groups [][]int) {
	for i, reading := range p.readings {
		if errors.Is(reading.Err, errRescaled) {
			groups = append(groups, []int{i})
		}
	}
	return groups
}
