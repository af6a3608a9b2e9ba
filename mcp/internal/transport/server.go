// Package transport carries MCP messages: lines over TCP, Streamable HTTP, and a bridge from stdio.
// It knows who is calling, and nothing of what the tools do.
package transport

import (
	"context"
	"serialdeck/core/firmware/task"
	"serialdeck/core/record/audit"
	"serialdeck/core/session"

	"github.com/mark3labs/mcp-go/server"
)

// The names of the transports, as a client's Transport has them.
const (
	TCP  = "TCP"
	HTTP = "HTTP"
)

// codeFault is the JSON-RPC error code for everything that is not the caller's mistake.
const codeFault = -1

// Server is what the transports share.
type Server struct {
	Protocol *server.MCPServer
	Hub      *session.Hub
	Log      *audit.Log
	Tasks    *task.Service
	// Token, if set, is asked of every client.
	Token string
	// NoAuth serves other users and other machines without a token.
	NoAuth bool
}

// TCPListener returns a listener for JSON lines. It is off.
func (s *Server) TCPListener() *Listener { return &Listener{name: TCP, server: s, serve: s.serveTCP} }

// HTTPListener returns a listener for Streamable HTTP. It is off.
func (s *Server) HTTPListener() *Listener {
	return &Listener{name: HTTP, server: s, serve: s.serveHTTP}
}

type clientKey struct{}

func withClient(ctx context.Context, c *session.Client) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

// ClientOf returns who sent the message that ctx belongs to.
func ClientOf(ctx context.Context) *session.Client { return ctx.Value(clientKey{}).(*session.Client) }

type compactKey struct{}

// IsCompact reports whether the message that ctx belongs to came to the compact endpoint.
func IsCompact(ctx context.Context) bool { return ctx.Value(compactKey{}) == true }

func entryFor(c *session.Client, action, detail string) audit.Entry {
	return audit.Entry{Client: c.Name(), IP: c.IP, Action: action, Detail: detail}
}
