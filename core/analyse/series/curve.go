package series

import (
	"math"
	"time"
)

// Axis cuts a stretch of time into equal columns. With none, a Curve only sums up.
type Axis struct {
	From, To time.Time
	Columns  int
}

// Curve gathers any number of values in constant memory, for a picture that is drawn once.
type Curve struct {
	Summary
	// Columns is made with the first value.
	Columns []Summary
}

// Add leaves out what is no finite number.
func (c *Curve) Add(axis *Axis, at time.Time, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	c.add(value)
	if axis.Columns == 0 {
		return
	}
	if c.Columns == nil {
		c.Columns = make([]Summary, axis.Columns)
	}
	share := float64(at.UnixNano()-axis.From.UnixNano()) / float64(max(axis.To.UnixNano()-axis.From.UnixNano(), 1))
	c.Columns[min(max(int(share*float64(axis.Columns)), 0), axis.Columns-1)].add(value)
}
