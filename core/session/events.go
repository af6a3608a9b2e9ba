package session

// EventKind names what happened to a port.
type EventKind string

// The kinds of event.
const (
	Opened EventKind = "opened"
	// Released says that the port has let go of its device: it was closed, lent or reopened.
	Released EventKind = "closed"
	Failed   EventKind = "error"
	// Selected says that Port, which may be nil, is now the client's.
	Selected EventKind = "selected"
)

// Event is one change in the life of a port.
type Event struct {
	Kind     EventKind
	Port     *Port
	Name     string
	Success  bool
	Message  string
	ClientIP string
	// Offset is where in the port's journal the event belongs.
	Offset int64
}

const eventBacklog = 1024

// Subscription delivers events in order. Events is closed if the subscriber
// falls too far behind, so nobody ever waits for it.
type Subscription struct {
	Events chan Event
	hub    *Hub
	client *Client
	// port is the one that it was last told of.
	port *Port
}

// Subscribe starts with a Selected event for the client's port.
func (c *Client) Subscribe() *Subscription {
	h := c.hub
	s := &Subscription{Events: make(chan Event, eventBacklog), hub: h, client: c}
	h.mu.Lock()
	h.subscribers[s] = struct{}{}
	h.mu.Unlock()
	h.retarget(nil, 0)
	return s
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	delete(s.hub.subscribers, s)
}

// retarget tells the subscribers whose port has changed. Those that go to opened follow it from an offset on.
func (h *Hub) retarget(opened *Port, offset int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	roster := h.Roster()
	for s := range h.subscribers {
		s.client.own.mu.Lock()
		p, _ := s.client.own.look(roster)
		s.client.own.mu.Unlock()
		if p == s.port {
			continue
		}
		e := Event{Kind: Selected, Port: p, Offset: offset}
		if p != nil && p != opened {
			e.Offset = p.Journal.End()
		}
		s.port = p
		s.deliver(e)
	}
}

// deliver needs the hub's mutex.
func (s *Subscription) deliver(e Event) {
	select {
	case s.Events <- e:
	default:
		close(s.Events)
		delete(s.hub.subscribers, s)
	}
}

func (h *Hub) publish(e Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for s := range h.subscribers {
		s.deliver(e)
	}
	h.Changed.Raise()
}
