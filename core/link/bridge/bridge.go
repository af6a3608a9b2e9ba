// Package bridge joins two ports, so that the app sits between two devices and records both directions.
//
// Invariants:
//   - Each byte is passed on once and in order, or else a note on both ports counts it. Nothing is kept for later.
//   - Each direction is a cursor on its source's journal, so a slow side delays only what goes to it.
package bridge

import (
	"cmp"
	"context"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
)

// joined marks a port that is an end of a bridge.
type joined struct{ atomic.Bool }

// Start joins two open ports, as a job on each. Stopping either job ends both.
func Start(ctx context.Context, c *session.Client, a, b *session.Port) error {
	if a == b {
		return coded.Errorf("bridge_to_itself", "a bridge needs two different ports")
	}
	if err := cmp.Or(check(a), check(b)); err != nil {
		return err
	}
	ended := make(chan struct{})
	end := sync.OnceFunc(func() { close(ended) })
	for _, d := range newDirections(c.Hub(), a, b) {
		if err := d.start(ctx, c, ended, end); err != nil {
			end()
			return err
		}
	}
	return nil
}

func check(p *session.Port) error {
	switch {
	case p.Status().IsRecording():
		return coded.Errorf("bridge_to_file", "%s shows a file, and cannot be bridged", p.Name())
	case session.Attached[joined](p).Load():
		return bridgedAlready(p)
	case p.Target().Leased() != "":
		return coded.Errorf("bridge_to_held", "%s is in use by %s, and cannot be bridged", p.Name(), p.Target().Leased())
	}
	return p.Target().Check()
}

func bridgedAlready(p *session.Port) error {
	return coded.Errorf("bridged_already", "%s is bridged already", p.Name())
}

func (d *direction) start(ctx context.Context, c *session.Client, ended <-chan struct{}, end func()) error {
	mark := session.Attached[joined](d.from)
	if mark.Swap(true) {
		return bridgedAlready(d.from)
	}
	unmarkShared := d.from.MarkShared()
	unmark := func() {
		unmarkShared()
		mark.Store(false)
	}
	d.from.NoteCoded("bridged", "Bridged to %s", d.to.Name())
	name := "bridge to " + filepath.Base(d.to.Name())
	_, err := c.StartJob(ctx, d.from, name, func(ctx context.Context, _ *session.Client) error {
		defer unmark()
		ctx, stop := context.WithCancel(ctx)
		var watching sync.WaitGroup
		defer watching.Wait()
		defer end()
		watching.Go(func() {
			<-ended
			stop()
		})
		d.run(ctx)
		d.from.NoteCoded("bridge_ended", "No longer bridged to %s", d.to.Name())
		return nil
	})
	if err != nil {
		unmark()
	}
	return err
}
