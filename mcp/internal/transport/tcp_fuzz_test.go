package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"serialdeck/core/access/caller"
	"serialdeck/core/app"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"serialdeck/mcp/internal/tools"
	"serialdeck/mcp/mcptest"
	"testing"
	"testing/iotest"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	library "github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/require"
)

// scripted is a connection whose client sends its input a byte at a time and then half-closes.
type scripted struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (s *scripted) Read(p []byte) (int, error)     { return s.in.Read(p) }
func (s *scripted) Write(p []byte) (int, error)    { return s.out.Write(p) }
func (*scripted) SetDeadline(time.Time) error      { return nil }
func (*scripted) SetWriteDeadline(time.Time) error { return nil }

func FuzzTCPFraming(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize"}` + "\r\n\n" + mcptest.Request(2, "modbus_write",
			`{"address":1,"values":[1,"0x2"],"type":"u32"}`),
		"\uFEFF" + mcptest.Request(1, "plc_read", `{"devices":["D100"],"brand":"Delta"}`) + "\n{\"jsonrpc\":",
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":[]}}`,
		`{"id":{},"method":"tools/call","params":null}`, "[]\nnull\n7\n\"\xff\"", "POST / HTTP/1.1\r\n",
	} {
		f.Add([]byte(seed))
	}
	bench := rig.NewBench(f, func(o *app.Options) { o.System = &demo.Driver{} }) // No input can name a real device.
	server := &Server{
		Protocol: library.NewMCPServer("fuzz", "1", library.WithRecovery()), Hub: bench.Hub, Log: bench.App.Log,
	}
	services := tools.Services{App: bench.App}
	for _, tool := range tools.All() {
		server.Protocol.AddTool(tool.Declaration(),
			func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
				return tool.Call(ctx, services, ClientOf(ctx), request)
			})
	}
	const last = `{"jsonrpc":"2.0","id":"still-here","method":"ping"}`
	f.Fuzz(func(t *testing.T, input []byte) {
		conn := &scripted{
			in: iotest.OneByteReader(io.MultiReader(bytes.NewReader(input), bytes.NewReader([]byte("\n"+last+"\n")))),
		}
		server.serveConnection(t.Context(), conn, "127.0.0.1", caller.Own)
		if first, _, _ := bytes.Cut(input, []byte("\n")); httpRequest.Match(first) {
			require.Empty(t, bytes.TrimSpace(conn.out.Bytes()))
			return
		}
		require.Contains(t, conn.out.String(), "still-here", "the framing was lost")
		require.NotContains(t, conn.out.String(), "panic recovered")
		for line := range bytes.Lines(bytes.TrimSpace(conn.out.Bytes())) {
			require.True(t, json.Valid(line), "%q", line)
		}
	})
}
