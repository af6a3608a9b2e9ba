package session

import (
	"context"
	"fmt"
	"maps"
	"serialdeck/core/access"
	"slices"
	"sync"
)

// ownPort is where a client's calls go if they name no port. No other client moves it.
type ownPort struct {
	mu sync.Mutex
	// port is nil for a new client, which takes the active one.
	port *Port
	// missing names the port that the client failed to open in place of its last.
	missing string
	// isClaimed says that the client has opened the port or acted on it, and not only looked.
	isClaimed bool
	// isPinned is set for a script. Only its own opening of a port moves it, and that moves nobody else.
	isPinned bool
	// pointings is the roster's count when the port was chosen.
	pointings int64
	// refusals counts the times that the client was told of a move. Calls that were queued by then are refused too.
	refusals int64
	// sent holds the client's last message to each port.
	sent map[*Port]*SentLine
	// looks holds the offset that the client last read to, for each thing that it has read.
	looks sync.Map
}

type (
	looksKey     struct{}
	submittedKey struct{}
)

// OnlyLooks marks a request that neither transmits, closes nor takes unread text.
// It follows a move of its client's port in silence.
func OnlyLooks(ctx context.Context) context.Context { return context.WithValue(ctx, looksKey{}, true) }

// Submitted marks a request that will run later. It goes to no port that its client has not heard of by now.
func (c *Client) Submitted(ctx context.Context) context.Context {
	roster := c.hub.Roster()
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	c.own.adoptIfNew(roster)
	return context.WithValue(ctx, submittedKey{}, submission{c.own, c.own.refusals})
}

type submission struct {
	own      *ownPort
	refusals int64
}

// Pin gives the client of a script a port of its own, which may be nil.
func (c *Client) Pin(p *Port) { c.own = &ownPort{port: p, isPinned: true} }

// pinnedTo is for work that goes on for the client. It knows what the client has sent so far.
func (o *ownPort) pinnedTo(p *Port) *ownPort {
	o.mu.Lock()
	defer o.mu.Unlock()
	return &ownPort{port: p, isPinned: true, sent: maps.Clone(o.sent)}
}

func (o *ownPort) adoptIfNew(r Roster) {
	if o.port == nil && o.missing == "" && !o.isPinned {
		o.port, o.pointings = r.Active, r.pointings
	}
}

// look returns where a call would go. If that is not the port that the client chose, moved says why.
func (o *ownPort) look(r Roster) (p *Port, moved string) {
	if o.port != nil && o.port.Status().State == Closed { // It may have been opened again under its name.
		if again := r.find(o.port.Name(), o.port.Status().canonical); again != nil {
			o.port = again
		}
	}
	isOpen := o.port != nil && o.port.Status().State != Closed
	switch {
	case o.isPinned && !isOpen:
		return nil, ""
	case o.isPinned:
		return o.port, ""
	case o.missing != "":
		return r.Active, o.missing + " could not be opened"
	case o.port == nil:
		return r.Active, ""
	case !isOpen:
		return r.Active, "your port " + o.port.Name() + " has been closed"
	case o.pointings != r.pointings && r.Active != nil && r.Active != o.port:
		return r.Active, "the engineer has pointed assistants away from " + o.port.Name()
	}
	return o.port, ""
}

func (o *ownPort) choose(r Roster, p *Port, isClaimed bool) {
	o.isClaimed = isClaimed || o.isClaimed && o.port == p
	o.port, o.missing, o.pointings = p, "", r.pointings
}

// Port returns the port that a call which names none would go to. It may be nil.
func (c *Client) Port() *Port {
	roster := c.hub.Roster()
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	c.own.adoptIfNew(roster)
	p, _ := c.own.look(roster)
	return p
}

// PortFor is Port for a request. If the client's port is no longer the one that it chose, a request that would transmit
// or close is refused, once.
func (c *Client) PortFor(ctx context.Context) (*Port, error) {
	roster, o := c.hub.Roster(), c.own
	o.mu.Lock()
	defer o.mu.Unlock()
	o.adoptIfNew(roster)
	p, moved := o.look(roster)
	if p == nil || ctx.Value(looksKey{}) != nil {
		return p, nil
	}
	if queued, ok := ctx.Value(submittedKey{}).(submission); ok && queued.own == o && queued.refusals != o.refusals {
		return nil, fmt.Errorf("nothing was done: the active port changed to %s while this call was waiting", p.Name())
	}
	o.choose(roster, p, true)
	if moved != "" {
		o.refusals++
		return nil, fmt.Errorf("nothing was done: %s, and the active port is now %s; call again to use that one",
			moved, p.Name())
	}
	return p, nil
}

// Resolve pins a request to the named port, or to the client's own if name is empty.
func (c *Client) Resolve(ctx context.Context, name string) (Target, error) {
	defer c.hub.retarget(nil, 0)
	p, err := c.resolve(ctx, name)
	if err != nil {
		return Target{}, err
	}
	traceOf(ctx).Port, traceOf(ctx).isNamed = p, name != ""
	return p.Target(), nil
}

func (c *Client) resolve(ctx context.Context, name string) (*Port, error) {
	if name == "" {
		p, err := c.PortFor(ctx)
		if err == nil && p == nil {
			err = fmt.Errorf("%w: there is no active port; open one first", ErrNotConnected)
		}
		return p, err
	}
	p := c.hub.Roster().Named(name)
	if p == nil && c.hub.PortOfProfile != nil {
		p = c.hub.PortOfProfile(name)
	}
	if p == nil || p.Status().State == Closed {
		return nil, fmt.Errorf("%w: %s is not open; open it first", ErrNotConnected, name)
	}
	return p, nil
}

// noteUse makes a port the client's own, since it reads or writes there. A look at its history or settings does not.
func (c *Client) noteUse(ctx context.Context, p *Port) {
	roster, o := c.hub.Roster(), c.own
	o.mu.Lock()
	moves := !o.isPinned && traceOf(ctx).isNamed && traceOf(ctx).Port == p
	if moves {
		o.choose(roster, p, true)
	}
	o.mu.Unlock()
	if moves {
		c.hub.retarget(nil, 0)
	}
}

// followOpening runs on the hub's goroutine, after an attempt to open p. It returns the client's port until then.
func (c *Client) followOpening(r *Roster, p *Port, opened, replace bool) (previous *Port) {
	o := c.own
	o.mu.Lock()
	defer o.mu.Unlock()
	previous, moved := o.look(*r)
	if moved != "" { // It is not this client's to replace.
		previous = nil
	}
	switch {
	case opened:
		o.choose(*r, p, true)
		if !o.isPinned && (c.Role() == access.Assistant || r.Active == nil) {
			r.Active = p
		}
	case replace && previous != p: // What follows is meant for the new board, and must not reach the old.
		o.port, o.missing = nil, p.Name()
		if !o.isPinned && r.Active == previous {
			r.Active = nil
		}
	}
	return previous
}

// AssistantsReach reports whether a call that names no port would go to p, for a new client or a connected one.
func (h *Hub) AssistantsReach(p *Port) bool {
	roster := h.Roster()
	return p == roster.Active || slices.ContainsFunc(h.Clients(), func(c *Client) bool {
		c.own.mu.Lock()
		defer c.own.mu.Unlock()
		reached, _ := c.own.look(roster)
		return reached == p && !c.IsCommandLine()
	})
}

// isClaimedByAnother reports whether a connected client besides c works on a port.
func (c *Client) isClaimedByAnother(p *Port) bool {
	return slices.ContainsFunc(c.hub.Clients(), func(other *Client) bool {
		other.own.mu.Lock()
		defer other.own.mu.Unlock()
		return other != c && other.own.port == p && other.own.isClaimed
	})
}

// PointAssistants is the engineer's. It makes p the active port, for the assistants that have another too.
func (h *Hub) PointAssistants(ctx context.Context, p *Port) error {
	defer h.retarget(nil, 0)
	return h.submit(ctx, func(r *Roster) error {
		if p.Status().State == Closed {
			return p.Target().Check()
		}
		r.Active = p
		r.pointings++
		return nil
	})
}

func (o *ownPort) noteSent(line *SentLine) {
	o.mu.Lock()
	defer o.mu.Unlock()
	maps.DeleteFunc(o.sent, func(p *Port, _ *SentLine) bool { return p.tracked.Err() != nil })
	if o.sent == nil {
		o.sent = map[*Port]*SentLine{}
	}
	o.sent[line.target.Port] = line
}

// LastSent returns the client's last message to an opening, or nil.
func (c *Client) LastSent(t Target) *SentLine {
	o := c.own
	o.mu.Lock()
	defer o.mu.Unlock()
	if line := o.sent[t.Port]; line != nil && line.target == t {
		return line
	}
	return nil
}

// LastLook returns the offset that the client has noted for something, which is any comparable value.
func (c *Client) LastLook(at any) (offset int64, hasLooked bool) {
	noted, _ := c.own.looks.Load(at)
	offset, hasLooked = noted.(int64)
	return offset, hasLooked
}

// NoteLook keeps how far the client has read something.
func (c *Client) NoteLook(at any, offset int64) { c.own.looks.Store(at, offset) }
