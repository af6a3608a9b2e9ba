// Package tally counts what a bus has done in a stretch of its record: values, errors by slave, writes and alarms.
//
// Invariant: it reads the record once, in memory that does not grow with the stretch.
package tally

import (
	"bytes"
	"context"
	"maps"
	"serialdeck/core/analyse/series"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/poll"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"slices"
	"time"
)

// Query says what to count.
type Query struct {
	Journal *journal.Journal
	Span    journal.Span
	Framing modbus.Framing
	Sources []poll.Source
	Axis    series.Axis
}

// Row is what was read of one source.
type Row struct {
	poll.Source
	series.Curve
	// Samples counts the readings with a value, and Unavailable those with none.
	Samples, Unavailable int
	// Last is the words of the latest reading.
	Last   []uint16
	LastAt time.Time

	asked int
}

// Failures counts the requests for the row that gave no reading.
func (r *Row) Failures() int { return max(r.asked-r.Samples-r.Unavailable, 0) }

// Slave is how one has answered.
type Slave struct {
	ID                                            int
	Requests, Replies, Refused, Timeouts, Damaged int
	LastHeard                                     time.Time
}

// Tally is the counts.
type Tally struct {
	Rows []Row
	// Slaves are in order.
	Slaves   []*Slave
	Writes   Writes
	Episodes Episodes
}

// counter is one reading of the record.
type counter struct {
	Query
	Tally
	reader *poll.Reader
	slaves map[int]*Slave
	// sent is our last frame, and overheard another master's request that has had no reply yet.
	sent      []byte
	overheard *Slave
	// unconfirmed holds the failures of our writes, until the frames have reached them.
	unconfirmed []event.Event
}

// Count reads the stretch.
func Count(ctx context.Context, q Query) (Tally, error) {
	c := &counter{Query: q, reader: poll.NewReader(q.Sources), slaves: map[int]*Slave{}}
	for _, source := range q.Sources {
		c.Rows = append(c.Rows, Row{Source: source})
	}
	if err := c.Episodes.find(ctx, q.Journal, q.Span); err != nil {
		return Tally{}, err
	}
	for record := range q.Journal.Runs(q.Span.From, q.Span.To) {
		if ctx.Err() != nil {
			return Tally{}, context.Cause(ctx)
		}
		if e, isEvent := event.In(record); isEvent && record.Position == 0 {
			c.takeEvent(e)
		}
	}
	err := frames.DecodeSpan(ctx, frame.ForModbus(q.Framing).MustCompile(), q.Journal, q.Span, c.takeFrame)
	c.reach(q.Span.To)
	c.Slaves = slices.SortedFunc(maps.Values(c.slaves), func(a, b *Slave) int { return a.ID - b.ID })
	return c.Tally, err
}

func (c *counter) slave(id int) *Slave {
	if c.slaves[id] == nil {
		c.slaves[id] = &Slave{ID: id}
	}
	return c.slaves[id]
}

func (c *counter) takeEvent(e event.Event) {
	switch e.Kind {
	case event.TimedOut:
		c.slave(e.Slave).Timeouts++
	case event.Damaged:
		c.slave(e.Slave).Damaged++
	default:
		return
	}
	if e.Function.Writes() && len(c.unconfirmed) < mostUnconfirmed {
		c.unconfirmed = append(c.unconfirmed, e)
	}
}

// reach applies the events before an offset.
func (c *counter) reach(offset int64) {
	for len(c.unconfirmed) > 0 && c.unconfirmed[0].Offset < offset {
		c.Writes.settle(c.unconfirmed[0].Slave, c.unconfirmed[0].Function, NotConfirmed)
		c.unconfirmed = c.unconfirmed[1:]
	}
	c.Episodes.reach(offset, c.slaves)
}

func (c *counter) takeFrame(f *frame.Frame) {
	c.reach(f.Offset)
	heard := frame.ModbusOf(f)
	switch {
	case !f.OK && !f.IsOwn && c.overheard != nil:
		c.overheard.Damaged++
		c.overheard = nil
	case !f.OK:
	case heard.IsReply:
		c.takeReply(f, heard)
	case !f.IsSent && f.IsOwn && bytes.Equal(f.Data, c.sent): // The adapter's echo, or the acknowledgement after that.
	case heard.Malformed == 0:
		c.takeRequest(f, &heard.Request)
	}
}

func (c *counter) takeRequest(f *frame.Frame, r *modbus.Request) {
	if c.overheard != nil {
		c.overheard.Timeouts++
	}
	c.overheard = nil
	if f.IsSent {
		c.sent = append(c.sent[:0], f.Data...)
	}
	if r.Writes() {
		c.Writes.add(f, *r)
	}
	if r.Broadcast {
		return
	}
	c.slave(r.Slave).Requests++
	if !f.IsSent {
		c.overheard = c.slave(r.Slave)
	}
	if r.Writes() {
		return
	}
	for _, i := range c.reader.Touched(r) {
		if _, _, _, whole := c.Rows[i].Span(r); whole {
			c.Rows[i].asked++
		}
	}
}

func (c *counter) takeReply(f *frame.Frame, heard *modbus.Heard) {
	c.overheard = nil
	slave := c.slave(heard.Slave)
	slave.Replies++
	slave.LastHeard = f.Time
	switch {
	case heard.Function.Refused():
		slave.Refused++
		c.Writes.settle(heard.Slave, heard.Function.Asked(), Refused)
	case heard.Function.Writes():
		c.Writes.settle(heard.Slave, heard.Function, Acknowledged)
	default:
		c.Writes.readBack(heard, f.Time)
	}
	c.reader.Read(f, func(i int, words []uint16) {
		row := &c.Rows[i]
		if words == nil {
			return
		}
		row.Last, row.LastAt = words, f.Time
		if !row.IsAvailable(words) {
			row.Unavailable++
			return
		}
		row.Samples++
		row.Add(&c.Axis, f.Time, row.Number(words))
	})
}
