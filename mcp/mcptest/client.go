// Package mcptest is a plain socket client for tests, written against the wire
// format and not against the server's types.
package mcptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"serialdeck/core/rig"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Message is any line that the server sends.
type Message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Data                            []byte
		Length                          int
		Timestamp, Event, Message, Port string
		Success                         *bool
		ClientIP                        string `json:"client_ip"`
		BytesLost                       int64  `json:"bytes_lost"`
		Progress, Total                 float64
	}
	Result struct {
		Content []struct {
			Type, Text, Format string
			Length             int
			BytesLost          int64 `json:"bytes_lost"`
		}
		StructuredContent json.RawMessage
		IsError           bool
		ServerInfo        struct{ Name, Version, Title string }
		Tools             []struct{ Name string }
	}
	Error *struct {
		Code    int
		Message string
	}
}

// Client is one TCP connection.
type Client struct {
	*net.TCPConn
	t         testing.TB
	responses chan Message

	mu       sync.Mutex
	pushed   []byte
	notified []Message
}

// Dial connects without a handshake.
func Dial(t testing.TB, address string) *Client {
	t.Helper()
	c := &Client{TCPConn: rig.Dial(t, address).(*net.TCPConn), t: t, responses: make(chan Message, 1024)}
	go c.read()
	t.Cleanup(func() {
		_ = c.Close()
		for range c.responses {
			continue
		}
	})
	return c
}

// Connect dials and initializes under a name.
func Connect(t testing.TB, address, name string) *Client {
	t.Helper()
	c := Dial(t, address)
	require.Nil(t, c.Ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"clientInfo":{"name":%q}}}`,
		name)).Error)
	return c
}

func (c *Client) read() {
	defer close(c.responses)
	lines := bufio.NewScanner(c.TCPConn)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var m Message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
			return
		}
		c.mu.Lock()
		if m.Method != "" {
			c.pushed, m.Params.Data = append(c.pushed, m.Params.Data...), nil
			c.notified = append(c.notified, m)
		}
		c.mu.Unlock()
		if m.Method == "" {
			c.responses <- m
		}
	}
}

// Pushed returns the bytes of all data pushes so far.
func (c *Client) Pushed() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.pushed)
}

// Notified returns the notifications with the given method so far.
func (c *Client) Notified(method string) (found []Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.notified {
		if m.Method == "notifications/"+method {
			found = append(found, m)
		}
	}
	return found
}

// Send writes one line.
func (c *Client) Send(line string) {
	c.t.Helper()
	_, err := c.Write([]byte(line + "\n"))
	require.NoError(c.t, err)
}

// Next returns the next response. ok is false if the server closed the connection.
func (c *Client) Next() (m Message, ok bool) {
	c.t.Helper()
	select {
	case m, ok = <-c.responses:
	case <-time.After(6 * rig.Patience):
		require.Fail(c.t, "no response")
	}
	return m, ok
}

// Response requires another response.
func (c *Client) Response() Message {
	c.t.Helper()
	m, ok := c.Next()
	require.True(c.t, ok, "the server closed the connection")
	return m
}

// Ask sends a line and returns the response.
func (c *Client) Ask(line string) Message {
	c.t.Helper()
	c.Send(line)
	return c.Response()
}

// Request is the line that calls a tool.
func Request(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool,
		arguments)
}

// Try calls a tool.
func (c *Client) Try(tool, arguments string) Message {
	c.t.Helper()
	return c.Ask(Request(1, tool, arguments))
}

// Call requires that a tool succeeds, and returns its text.
func (c *Client) Call(tool, arguments string) string {
	c.t.Helper()
	m := c.Try(tool, arguments)
	require.Nil(c.t, m.Error, "%s(%s)", tool, arguments)
	require.False(c.t, m.Result.IsError, "%s(%s): %v", tool, arguments, m.Result.Content)
	return m.Result.Content[0].Text
}

// Into calls a tool that must succeed, and decodes its fields. It returns the whole text, and logs the result's size.
func (c *Client) Into(fields any, tool, arguments string) (text string) {
	c.t.Helper()
	m := c.Try(tool, arguments)
	require.True(c.t, m.Error == nil && !m.Result.IsError, "%s: %+v %+v", tool, m.Error, m.Result.Content)
	require.NoError(c.t, json.Unmarshal(m.Result.StructuredContent, fields))
	for _, item := range m.Result.Content {
		text += item.Text + "\n"
	}
	c.t.Logf("%s: %d bytes of fields, %d of text", tool, len(m.Result.StructuredContent), len(text))
	return text
}

// Refused calls a tool that must give an isError result, and returns its text.
func (c *Client) Refused(tool, arguments string) string {
	c.t.Helper()
	m := c.Try(tool, arguments)
	require.True(c.t, m.Result.IsError, "%s: %+v %+v", tool, m.Error, m.Result.Content)
	return m.Result.Content[0].Text
}

// Fails requires a JSON-RPC error with the code and the words.
func (c *Client) Fails(tool, arguments string, code int, words string) {
	c.t.Helper()
	m := c.Try(tool, arguments)
	require.NotNil(c.t, m.Error, "%s(%s) gave %v", tool, arguments, m.Result.Content)
	require.Equal(c.t, code, m.Error.Code, m.Error.Message)
	require.Contains(c.t, m.Error.Message, words)
}
