package session

import (
	"context"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/notify"
	"slices"
	"sync/atomic"
	"time"
)

// CommandLine is the Transport of a call from a shell or a Makefile. It has an assistant's rights, but it is no AI.
const CommandLine = "command line"

// Client is a principal's handle on the hub.
type Client struct {
	Transport string
	IP        string
	Since     time.Time

	hub       *Hub
	principal *access.Principal
	ctx       context.Context
	leave     context.CancelFunc
	own       *ownPort
}

func (h *Hub) newClient(principal *access.Principal) *Client {
	c := h.clientFor(principal)
	c.ctx, c.leave = context.WithCancel(h.ctx)
	return c
}

// clientFor returns a client that lasts as long as the hub.
func (h *Hub) clientFor(principal *access.Principal) *Client {
	return &Client{hub: h, principal: principal, Since: time.Now(), ctx: h.ctx, leave: func() {}, own: &ownPort{}}
}

// Engineer returns a client for the person at the window.
func (h *Hub) Engineer() *Client { return h.newClient(h.engineer) }

// Delegate returns a client for work that the app does on the engineer's behalf, under a name.
func (h *Hub) Delegate(name string) *Client { return h.clientFor(h.engineer.Delegate(name)) }

// Join adds an assistant, which stays listed until it leaves.
func (h *Hub) Join(transport, ip string) *Client { return h.Rejoin(transport, ip, nil) }

// Rejoin is Join for a client that was away. It keeps the port that it had, unless earlier is nil.
func (h *Hub) Rejoin(transport, ip string, earlier *Client) *Client {
	c := h.newClient(access.NewPrincipal(access.Assistant, "AI"))
	if earlier != nil {
		c.own = earlier.own
	}
	c.Transport, c.IP = transport, ip
	h.mu.Lock()
	h.clients = append(h.clients, c)
	h.mu.Unlock()
	h.Changed.Raise()
	return c
}

// Leave removes the client and ends whatever it holds. Its jobs go on.
func (c *Client) Leave() {
	c.leave()
	c.hub.mu.Lock()
	c.hub.clients = slices.DeleteFunc(c.hub.clients, func(other *Client) bool { return other == c })
	c.hub.mu.Unlock()
	c.hub.Changed.Raise()
}

// Clients lists the assistants, oldest first.
func (h *Hub) Clients() []*Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.clients)
}

// HasAssistant reports whether an AI is connected.
func (h *Hub) HasAssistant() bool {
	return slices.ContainsFunc(h.Clients(), func(c *Client) bool { return !c.IsCommandLine() })
}

// IsCommandLine reports whether the client is a call from a shell.
func (c *Client) IsCommandLine() bool { return c.Transport == CommandLine }

// Context ends when the client leaves.
func (c *Client) Context() context.Context { return c.ctx }

// Role says what rights the client has.
func (c *Client) Role() access.Role { return c.principal.Role() }

// AtTheWindow reports whether this is the engineer in person.
func (c *Client) AtTheWindow() bool { return c.principal.AtTheWindow() }

// Hub is the one that the client belongs to.
func (c *Client) Hub() *Hub { return c.hub }

// MarkUnverified says that the system cannot tell which of its users the client is.
func (c *Client) MarkUnverified() { c.principal.MarkUnverified() }

// Unverified reports that.
func (c *Client) Unverified() bool { return c.principal.Unverified() }

// Name is how the client appears in the traffic and the logs.
func (c *Client) Name() string { return c.principal.Name() }

// Title names the client in a message that someone else will read.
func (c *Client) Title() coded.Term { return c.principal.Title() }

// Rename takes the name that an assistant gives itself.
func (c *Client) Rename(name string) {
	if c.principal != c.hub.engineer && c.principal.Rename(name) {
		c.hub.Changed.Raise()
	}
}

// admit takes an operation through the gate.
func (c *Client) admit(ctx context.Context, portName string, intent access.Intent) (context.Context, func(), error) {
	return c.hub.Gate.Admit(ctx, c.principal, portName, intent)
}

// begin admits an operation on an open port. The context that it returns also ends when that opening does.
func (c *Client) begin(ctx context.Context, t Target, intent access.Intent) (context.Context, func(), error) {
	if err := t.Check(); err != nil {
		return nil, nil, err
	}
	ctx, unbind := notify.Either(ctx, t.opening.ctx)
	granted, done, err := c.admitSending(ctx, t, intent)
	if err != nil {
		unbind()
		return nil, nil, err
	}
	c.noteUse(ctx, t.Port)
	stopWatching := traceOf(ctx).watch(t.Port)
	return granted, func() {
		stopWatching()
		done()
		unbind()
	}, nil
}

// Confirm asks the engineer in any mode that allows changes at all. It returns an error unless the answer allows.
func (c *Client) Confirm(ctx context.Context, portName, action, detail string) error {
	return c.Permit(ctx, portName, access.Intent{Action: action, Detail: detail, AlwaysAsk: true})
}

// Permit takes something that transmits nothing through the gate.
func (c *Client) Permit(ctx context.Context, portName string, intent access.Intent) error {
	_, err := c.Mandate(ctx, portName, intent)
	return err
}

// count adds to the totals of what assistants have moved.
func (c *Client) count(total *atomic.Int64, bytes int) {
	if c.Role() == access.Assistant {
		total.Add(int64(bytes))
	}
}

func (c *Client) countSent(bytes int) { c.count(&c.hub.aiSent, bytes) }
func (c *Client) countRead(bytes int) { c.count(&c.hub.aiReceived, bytes) }
