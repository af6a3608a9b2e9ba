package transport

import (
	"serialdeck/core/base/notify"
	"time"
)

// Only a write tells a client that has left from one that has half-closed and still listens.
// A blank before the next line is harmless. It draws the reset that an empty write then finds.
var (
	blank   = []byte{' '}
	nothing = []byte{}
)

// resetTime is how long that reset may take to come back.
const resetTime = 20 * time.Millisecond

func (c *connection) setDeaf(deaf bool) {
	c.deaf.Store(deaf)
	c.turnedDeaf.Raise()
}

// watchPeer probes while the socket is not being read. A failed write ends the connection, and with it all its work.
func (c *connection) watchPeer() {
	const probesPerBlank = 10
	for probes := 0; c.ctx.Err() == nil; {
		turnedDeaf := c.turnedDeaf.Next()
		if !c.deaf.Load() {
			_ = notify.Wait(c.ctx, turnedDeaf)
			continue
		}
		if notify.Sleep(c.ctx, probeEvery) != nil || !c.deaf.Load() {
			continue
		}
		if probes%probesPerBlank == 0 {
			c.send(c.responses, blank)
		}
		c.send(c.responses, nothing)
		probes++
	}
}

// confirmPeer comes before a request that had to wait. If its client has left, the connection has ended on return.
func (c *connection) confirmPeer() {
	if time.Since(c.confirmed) < probeEvery {
		return
	}
	// A client may have left before the reader has seen it. The last response has then drawn the reset.
	if c.deaf.Load() || len(c.requests) >= maxQueued/2 {
		c.send(c.responses, blank)
	}
	c.send(c.responses, nothing) // The wait starts when the last write has gone out.
	_ = notify.Sleep(c.ctx, resetTime)
	c.send(c.responses, nothing)
	c.send(c.responses, nothing) // The writer takes this one only if the last went well.
	c.confirmed = time.Now()
}
