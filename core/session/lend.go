package session

import "context"

// Lend frees the device for another program. Reconnect takes it back, with its settings and scrollback.
func (c *Client) Lend(ctx context.Context, p *Port) error {
	ctx, cancel, err := c.admit(ctx, p.Status().Name, Intent{Action: "release the port for another program"})
	if err != nil {
		return err
	}
	defer cancel()
	if err := p.lifecycle.acquire(ctx); err != nil {
		return err
	}
	defer p.lifecycle.release()
	was := p.Status()
	if was.State == Lent {
		return nil
	}
	if err := p.Target().Check(); err != nil {
		return err
	}
	p.detach("was lent to another program")
	p.Note("Released %s for another program (%s)", was.Name, c.Whom())
	p.update(func(s *Status) { s.State, s.LastError = Lent, "" })
	c.hub.publish(Event{Kind: Shut, Port: p, Name: was.Name, ClientIP: c.IP, Offset: p.Journal.End()})
	return nil
}
