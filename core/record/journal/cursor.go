package journal

import (
	"iter"
	"math"
)

// Cursor is one reader's place in a journal. It takes nothing from other readers, and never slows the writer:
// what is evicted before it was read is counted as lost. It is for one goroutine.
//
// A reader takes either Records or Text, and when those give nothing it waits for More.
type Cursor struct {
	journal  *Journal
	offset   int64
	position Position
}

// From returns a cursor at an offset.
func (j *Journal) From(offset int64) *Cursor { return &Cursor{j, offset, j.PositionAt(offset)} }

// TextFrom returns a cursor at a position in the received text.
func (j *Journal) TextFrom(position Position) *Cursor {
	return &Cursor{j, j.OffsetAt(position), position}
}

// Offset is that of the next byte to read.
func (c *Cursor) Offset() int64 { return c.offset }

// Position is that of the next text to read.
func (c *Cursor) Position() Position { return c.position }

// Records yields the records up to an offset, each with the count of the bytes that were lost just before it.
func (c *Cursor) Records(to int64) iter.Seq2[Record, int64] {
	return func(yield func(Record, int64) bool) {
		for record := range c.journal.Records(c.offset, to) {
			lost := c.journal.Lost(c.offset, record.Offset)
			c.offset = record.End()
			if record.Kind == Received {
				c.position = record.Position.After(record.Data)
			}
			if !yield(record, lost) {
				return
			}
		}
	}
}

// Run is a stretch of received text.
type Run struct {
	Data  []byte
	Start Position
	// Lost counts the bytes of text that were evicted between the cursor and Start.
	Lost int64
}

// Everything is the limit of a reader that takes as much text as there is.
const Everything = math.MaxInt

// Text returns the next run of received text, cut to most bytes. Its Data is empty if there is none.
func (c *Cursor) Text(most int) Run {
	s, start := c.journal.findText(c.position)
	data := s.text(start)
	run := Run{Data: data[:min(len(data), most)], Start: start, Lost: int64(start - c.position)}
	c.position = start.After(run.Data)
	c.offset = s.end()
	if len(data) > 0 {
		c.offset = s.offsetAt(start) + int64(len(run.Data))
	}
	return run
}

var alreadyClosed = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// More returns a channel that is closed once there may be something to read.
func (c *Cursor) More() <-chan struct{} {
	grew := c.journal.Grew.Next()
	for range c.journal.segmentsBetween(c.offset, math.MaxInt64) {
		return alreadyClosed
	}
	return grew
}
