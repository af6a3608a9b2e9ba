package session

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// EngineerName is the origin of what is done in the window.
const EngineerName = "you"

// Client is someone who acts on ports: the engineer, or one AI client.
type Client struct {
	Transport string
	IP        string
	Since     time.Time

	hub   *Hub
	ai    bool
	name  atomic.Pointer[string]
	ctx   context.Context
	leave context.CancelFunc
	// trustedUnder is the grant of access during which the engineer allowed this client everything.
	trustedUnder atomic.Value
	// choice is the roster's when this client last chose the active port.
	choice atomic.Int64
}

func (h *Hub) newClient(name string, ai bool) *Client {
	c := &Client{hub: h, ai: ai, Since: time.Now()}
	c.ctx, c.leave = context.WithCancel(h.ctx)
	c.name.Store(&name)
	return c
}

// Engineer returns a client for the person at the window.
func (h *Hub) Engineer() *Client { return h.newClient(EngineerName, false) }

// Join adds an AI client, which stays listed until it leaves.
func (h *Hub) Join(transport, ip string) *Client {
	c := h.newClient("AI", true)
	c.Transport, c.IP = transport, ip
	h.mu.Lock()
	h.clients = append(h.clients, c)
	h.mu.Unlock()
	h.Changed.Raise()
	return c
}

// Leave removes the client and ends whatever it holds.
func (c *Client) Leave() {
	c.leave()
	c.hub.mu.Lock()
	c.hub.clients = slices.DeleteFunc(c.hub.clients, func(other *Client) bool { return other == c })
	c.hub.mu.Unlock()
	c.hub.Changed.Raise()
}

// Clients lists the AI clients, oldest first.
func (h *Hub) Clients() []*Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.clients)
}

// Context ends when the client leaves.
func (c *Client) Context() context.Context { return c.ctx }

// Name is how the client appears in the traffic and the logs.
func (c *Client) Name() string { return *c.name.Load() }

// Rename takes the name that an AI client gives itself. It cannot pose as the engineer.
func (c *Client) Rename(name string) {
	const longest = 40
	if runes := []rune(name); len(runes) > longest {
		name = string(runes[:longest])
	}
	if name == "" || name == EngineerName || strings.HasSuffix(name, "engineer") || name == c.Name() {
		return
	}
	c.name.Store(&name)
	c.hub.Changed.Raise()
}

// IsAI reports whether the client came in through MCP.
func (c *Client) IsAI() bool { return c.ai }
