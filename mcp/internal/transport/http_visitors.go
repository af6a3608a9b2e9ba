package transport

import (
	"cmp"
	"context"
	"net/http"
	"serialdeck/core/access/caller"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/audit"
	"serialdeck/core/session"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

const (
	// listedFor is how long an HTTP client stays in the list after its last request.
	listedFor   = 5 * time.Minute
	maxVisitors = 1024
)

// visitor is an HTTP client. HTTP has no lasting connection, so it is known by
// its session id or, with none, by its address and name.
type visitor struct {
	key, name string
	client    *session.Client // Nil while it is away.
	earlier   *session.Client // What it was before that.
	requests  int
	lastSeen  time.Time
}

// visit is one request of a visitor.
type visit struct {
	*visitor
	client *session.Client
}

type visitors struct {
	server *Server
	mu     sync.Mutex
	known  map[string]*visitor
}

func (vs *visitors) enter(r *http.Request, message envelope) visit {
	ip := hostOf(r.RemoteAddr)
	agent, _, _ := strings.Cut(r.UserAgent(), "/")
	name := cmp.Or(message.Params.ClientInfo.Name, message.Params.Meta.ClientInfo.Name, agent)
	way := HTTP
	if agent == commandLineAgent {
		name, way = session.CommandLine, session.CommandLine
	}
	key := cmp.Or(r.Header.Get(server.HeaderKeySessionID), ip+" "+name)
	if message.Method == "initialize" {
		key = anySession{}.Generate() // Until exit learns its session id.
	}
	vs.mu.Lock()
	defer vs.mu.Unlock()
	v := vs.known[key]
	if v == nil {
		vs.makeRoom()
		v = &visitor{key: key, name: name}
		vs.known[key] = v
	}
	v.requests++
	if v.client == nil {
		v.client = vs.server.Hub.Rejoin(way, ip, v.earlier)
		v.client.Rename(v.name)
		vs.server.Log.Add(entryFor(v.client, audit.Connect, "HTTP client connected"))
	}
	if callerOf(r) != caller.Own {
		v.client.MarkUnverified()
	}
	return visit{v, v.client}
}

// exit ends a request. issued is the session id that its response gave out, if any.
func (vs *visitors) exit(v *visitor, issued string, goodbye bool) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	v.requests, v.lastSeen = v.requests-1, time.Now()
	if issued != "" && issued != v.key {
		if early := vs.known[issued]; early != nil { // Its next request overtook this one's end.
			vs.forget(v)
			if early.client != nil {
				early.name = v.name
				early.client.Rename(v.name)
			}
			return
		}
		delete(vs.known, v.key)
		v.key, vs.known[issued] = issued, v
	}
	if goodbye {
		vs.forget(v)
	}
}

func (vs *visitors) makeRoom() {
	var oldest *visitor
	for _, v := range vs.known {
		if len(vs.known) >= maxVisitors && v.requests == 0 && (oldest == nil || v.lastSeen.Before(oldest.lastSeen)) {
			oldest = v
		}
	}
	if oldest != nil {
		vs.forget(oldest)
	}
}

func (vs *visitors) forget(v *visitor) {
	vs.unlist(v)
	delete(vs.known, v.key)
}

func (vs *visitors) unlist(v *visitor) {
	if v.client != nil {
		vs.server.Log.Add(entryFor(v.client, audit.Disconnect, "HTTP client left"))
		v.client.Leave()
		v.client, v.earlier = nil, v.client
	}
}

// dismiss takes off the list those not seen since cutoff. Their names and ports are kept for their return.
func (vs *visitors) dismiss(cutoff time.Time) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for _, v := range vs.known {
		if v.requests == 0 && v.lastSeen.Before(cutoff) {
			vs.unlist(v)
		}
	}
}

func (vs *visitors) sweepUntil(ctx context.Context) {
	for notify.Sleep(ctx, listedFor/10) == nil {
		vs.dismiss(time.Now().Add(-listedFor))
	}
}
