// Package mcp offers the hub to AI clients. It joins the tools to the transports,
// and every tool can be called on every transport.
package mcp

import (
	"context"
	"serialdeck/core/app"
	"serialdeck/core/automate/script"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/tools"
	"serialdeck/mcp/internal/transport"
	"slices"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// What callers need of the transports.
type (
	// Listener is one transport's socket, which can be moved or turned off while the app runs.
	Listener = transport.Listener
	// Remote is a client of a running SerialDeck.
	Remote = transport.Remote
	// Outcome is a tool's result, as a Remote gets it.
	Outcome = transport.Outcome
)

const (
	// Off is the address of a listener that is not listening.
	Off = transport.Off
	// Endpoint is the path of the HTTP transport.
	Endpoint = transport.Endpoint
	// dialectName is the name by which scripts recognise the TCP dialect.
	dialectName = "serialrun-mcp"
)

// Options are what a Server needs.
type Options struct {
	*app.App
	Version string
	// Token, if set, is asked of every client.
	Token string
	// NoAuth serves other users and other machines without a token.
	NoAuth bool
}

// Server is the one MCP server behind all transports.
type Server struct {
	Options
	TCP, HTTP *Listener

	tools    []tools.Tool
	services tools.Services
}

// New returns a server whose listeners are off.
func New(o Options) *Server {
	s := &Server{Options: o, tools: tools.All()}
	hooks := &server.Hooks{}
	hooks.AddAfterInitialize(afterInitialize)
	hooks.AddAfterListTools(s.afterListTools)
	handler := server.NewMCPServer("serialdeck", o.Version,
		server.WithTitle("SerialDeck "+o.Version), server.WithToolCapabilities(false), server.WithPromptCapabilities(false),
		server.WithInstructions(instructions), server.WithHooks(hooks), server.WithRecovery())
	s.services = tools.Services{App: o.App, Version: o.Version}
	o.Scripts = s
	for _, tool := range s.tools {
		handler.AddTool(tool.Declaration(),
			func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
				services := s.services
				services.Compact = transport.IsCompact(ctx)
				return tool.Call(ctx, services, transport.ClientOf(ctx), request)
			})
	}
	addPrompts(handler)
	transports := &transport.Server{
		Protocol: handler, Hub: o.Hub, Log: o.Log, Tasks: o.Tasks, Token: o.Token, NoAuth: o.NoAuth,
	}
	s.TCP, s.HTTP = transports.TCPListener(), transports.HTTPListener()
	return s
}

// RunScript implements script.Runner.
func (s *Server) RunScript(
	ctx context.Context, c *session.Client, p *session.Port, source script.Script,
) (script.Result, error) {
	return tools.RunScript(ctx, s.services, c, p, source)
}

// Close stops the listeners and waits for their clients to be gone.
func (s *Server) Close() {
	_ = s.TCP.Listen(context.Background(), Off) // Turning off cannot fail.
	_ = s.HTTP.Listen(context.Background(), Off)
}

func afterInitialize(
	ctx context.Context, _ any, request *protocol.InitializeRequest, result *protocol.InitializeResult,
) {
	client := transport.ClientOf(ctx)
	client.Rename(request.Params.ClientInfo.Name)
	if client.Transport == transport.TCP {
		result.ServerInfo.Name, result.ServerInfo.Version = dialectName, tools.DialectVersion
	}
}

// afterListTools leaves out the tools that are listed only over TCP. They can still be called.
func (s *Server) afterListTools(
	ctx context.Context, _ any, _ *protocol.ListToolsRequest, result *protocol.ListToolsResult,
) {
	if transport.ClientOf(ctx).Transport == transport.TCP {
		return
	}
	result.Tools = slices.DeleteFunc(slices.Clone(result.Tools), func(listed protocol.Tool) bool {
		return slices.ContainsFunc(s.tools, func(t tools.Tool) bool { return t.OnlyOverTCP && t.Name == listed.Name })
	})
}
