package poll

import (
	"context"
	"errors"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"slices"
)

// RangeScan says where to look for readable addresses.
type RangeScan struct {
	regmap.Range
	// Step is the distance between tries. A run that is shorter may be missed.
	Step int
	// Progress is called with the address that has been reached, and the runs found so far.
	Progress func(address int, found []regmap.Range)
}

// explorer is one scan for readable addresses.
type explorer struct {
	RangeScan
	ask func(modbus.Request) error
	// fault ends the scan.
	fault    error
	answered bool
	silences int
}

// FindRanges returns the runs of addresses that a slave lets a master read.
// Others can use the bus between its requests.
func (s *Service) FindRanges(
	ctx context.Context, c *session.Client, t session.Target, scan RangeScan,
) (found []regmap.Range, err error) {
	e := explorer{RangeScan: scan, ask: func(r modbus.Request) error {
		_, err := s.Do(ctx, c, t, r)
		return err
	}}
	covered := scan.Address
	for at := scan.Address; at < e.end() && e.fault == nil; {
		if first, unit := e.try(at, covered); unit > 0 {
			run := e.grow(first, unit, covered)
			found, covered = append(found, run), run.Address+run.Count
		}
		at += max((covered-at)/scan.Step+1, 1) * scan.Step
		scan.Progress(min(at, e.end()), found)
	}
	return found, e.fault
}

// FindRangesInPair is FindRanges for both tables of registers, or of bits. A slave may lack one of the two.
// progress gets the share that is done, and a new list each time.
func (s *Service) FindRangesInPair(
	ctx context.Context, c *session.Client, t session.Target, scan RangeScan, progress func(float64, []regmap.Range),
) error {
	pair := []modbus.Table{modbus.Holding, modbus.Input}
	if scan.Table.HoldsBits() {
		pair = []modbus.Table{modbus.Coil, modbus.Discrete}
	}
	var all []regmap.Range
	for n, table := range pair {
		scan.Table = table
		scan.Progress = func(address int, found []regmap.Range) {
			progress((float64(n)+float64(address-scan.Address)/float64(scan.Count))/2, slices.Concat(all, found))
		}
		found, err := s.FindRanges(ctx, c, t, scan)
		if !modbus.Answered(err) {
			return err
		}
		all = append(all, found...)
	}
	progress(1, all)
	return nil
}

func (e *explorer) end() int { return min(e.Address+e.Count, 1<<16) }

// readable is false once the scan has a fault.
func (e *explorer) readable(address, count int) bool {
	const mostSilences = 5
	if e.fault != nil || address+count > e.end() {
		return false
	}
	err := e.ask(modbus.Read(e.Slave, e.Table, address, count))
	refusal, _ := errors.AsType[modbus.Exception](err)
	e.answered = e.answered || modbus.Answered(err)
	switch {
	case modbus.Unanswered(err):
		e.silences++
		if !e.answered && e.silences == mostSilences {
			e.fault = err
		}
	case refusal.Code == modbus.IllegalFunction || !modbus.Answered(err):
		e.fault = err
	}
	return err == nil
}

// try returns a readable address at or just before one, and how many items must be read together there, or 0.
// Meters often refuse half of a 32-bit value.
func (e *explorer) try(address, lowest int) (first, unit int) {
	if e.readable(address, 1) {
		return address, 1
	}
	if even := address &^ 1; !e.Table.HoldsBits() && even >= lowest && e.readable(even, 2) {
		return even, 2
	}
	return 0, 0
}

// grow finds both ends of the run that holds first.
func (e *explorer) grow(first, unit, lowest int) regmap.Range {
	end := first + unit
	for first-unit >= lowest && e.readable(first-unit, unit) {
		first -= unit
	}
	for size := 32; size >= unit; {
		if e.readable(end, size) {
			end += size
		} else {
			size /= 2
		}
	}
	return regmap.Range{Slave: e.Slave, Table: e.Table, Address: first, Count: end - first}
}
