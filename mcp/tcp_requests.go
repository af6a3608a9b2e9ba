package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"serialdeck/core/audit"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const (
	maxMessage = 4 << 20
	// maxQueued requests wait per connection; after that the socket is not read.
	maxQueued = 64
	// tokenWait is how long a client may keep a slot without showing the token.
	tokenWait = 10 * time.Second
)

var (
	errTooLong = fmt.Errorf("the message is longer than %d MiB", maxMessage>>20)
	// httpRequest matches how a browser begins. Any web page can POST to this port.
	httpRequest = regexp.MustCompile(`^[A-Z]+ (/|\S+ HTTP/)`)
)

// envelope is what the transport itself needs of a message.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name       string                `json:"name"`
		Token      string                `json:"token"`
		RequestID  json.RawMessage       `json:"requestId"`
		ClientInfo struct{ Name string } `json:"clientInfo"`
		Meta       struct {
			Version    string                `json:"io.modelcontextprotocol/protocolVersion"`
			ClientInfo struct{ Name string } `json:"io.modelcontextprotocol/clientInfo"`
		} `json:"_meta"`
	} `json:"params"`
}

type request struct {
	envelope
	line   []byte
	ctx    context.Context
	cancel context.CancelFunc
}

type response[R any] struct {
	JSONRPC string                        `json:"jsonrpc"`
	ID      json.RawMessage               `json:"id"`
	Result  *R                            `json:"result,omitempty"`
	Error   *protocol.JSONRPCErrorDetails `json:"error,omitempty"`
}

func errorLine(id json.RawMessage, code int, message string) []byte {
	return jsonLine(response[struct{}]{JSONRPC: "2.0", ID: id, Error: &protocol.JSONRPCErrorDetails{Code: code, Message: message}})
}

// readLine returns the next line. With errTooLong it returns the line's start
// as soon as the limit is passed, and skipLine must drop the rest.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		if _, err := in.Peek(1); err != nil {
			return line, err
		}
		part, _ := in.Peek(in.Buffered())
		part, _, ended := bytes.Cut(part, []byte("\n"))
		if len(line)+len(part) > maxMessage {
			return line, errTooLong
		}
		line = append(line, part...)
		_, _ = in.Discard(len(part))
		if ended {
			_, err = in.Discard(1)
			return line, err
		}
	}
}

func skipLine(in *bufio.Reader) error {
	for {
		if _, err := in.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (c *connection) readRequests() {
	defer close(c.requests)
	admitted := c.Token == ""
	overdue := time.AfterFunc(tokenWait, c.drop)
	defer overdue.Stop()
	in := bufio.NewReader(c.conn)
	for first := true; ; first = false {
		if admitted {
			overdue.Stop()
		}
		line, err := readLine(in)
		switch {
		case first && httpRequest.Match(line):
			c.Log.Add(entryFor(c.client, audit.Refuse, "an HTTP request on the TCP port"))
			return
		case errors.Is(err, errTooLong):
			c.send(c.responses, errorLine(nil, protocol.INVALID_REQUEST, "Refused: "+err.Error()))
			err = skipLine(in)
		case len(bytes.TrimSpace(line)) > 0 && (err == nil || errors.Is(err, io.EOF)):
			if admitted = c.accept(line, admitted); !admitted {
				return
			}
		}
		if errors.Is(err, io.EOF) { // A half-close: what was asked is still answered.
			close(c.inputOver)
			return
		}
		if err != nil {
			c.drop()
			return
		}
	}
}

// accept handles ping and cancellation at once, and queues the rest. It reports
// whether the client may go on.
func (c *connection) accept(line []byte, admitted bool) bool {
	r := &request{line: bytes.TrimPrefix(line, []byte("\uFEFF"))}
	_ = json.Unmarshal(r.line, &r.envelope) // A malformed line gets its error in its turn.
	if !admitted && (r.Method != "initialize" || !c.admits(r.Params.Token)) {
		const message = "Unauthorized: send initialize first, with the right token in its params"
		c.Log.Add(entryFor(c.client, audit.Refuse, "a wrong or missing token"))
		c.send(c.responses, errorLine(r.ID, codeFault, message))
		return false
	}
	switch {
	case r.Method == "ping" && r.ID != nil:
		c.send(c.responses, jsonLine(response[struct{}]{JSONRPC: "2.0", ID: r.ID, Result: &struct{}{}}))
	case r.Method == string(protocol.MethodNotificationCancelled):
		c.cancelRequests(r.Params.RequestID)
	default:
		r.ctx, r.cancel = context.WithCancel(c.client.Submitted(c.ctx))
		c.mu.Lock()
		c.pending[r] = struct{}{}
		c.mu.Unlock()
		select {
		case c.requests <- r:
		case <-c.ctx.Done():
		}
	}
	return true
}

func (c *connection) cancelRequests(id json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for r := range c.pending {
		if id != nil && bytes.Equal(r.ID, id) {
			r.cancel()
		}
	}
}

func (c *connection) runRequests() {
	subscribed := false
	for r := range c.requests {
		// A cancelled request that has not begun is skipped; one that has gets no response.
		if r.ctx.Err() == nil {
			if line := c.respond(r); line != nil && r.ctx.Err() == nil {
				if r.Method == "initialize" && !subscribed {
					subscribed = true
					subscription := c.Hub.Subscribe() // Before the response, so no byte after it is missed.
					c.send(c.responses, line)
					c.subscribed <- subscription
				} else {
					c.send(c.responses, line)
				}
			}
		}
		r.cancel()
		c.mu.Lock()
		delete(c.pending, r)
		c.mu.Unlock()
	}
	c.send(c.responses, nil)
}

func (c *connection) respond(r *request) []byte {
	if err := json.Unmarshal(r.line, new(json.RawMessage)); err != nil {
		return errorLine(nil, protocol.PARSE_ERROR, "Parse error: "+err.Error())
	}
	if r.Method == "tools/call" && r.ID != nil && r.Params.Name != "" && !c.knows(r.Params.Name) {
		return errorLine(r.ID, protocol.METHOD_NOT_FOUND, fmt.Sprintf("Unknown tool: %.60s", r.Params.Name))
	}
	if answer := c.protocol.HandleMessage(r.ctx, r.line); answer != nil {
		return jsonLine(answer)
	}
	return nil
}
