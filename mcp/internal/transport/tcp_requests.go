package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"serialdeck/core/record/audit"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const (
	// maxQueued requests wait per connection; after that the socket is not read.
	maxQueued = 64
	// tokenWait is how long a client may keep a slot without showing the token.
	tokenWait = 10 * time.Second
)

// httpRequest matches how a browser begins. Any web page can POST to this port.
var httpRequest = regexp.MustCompile(`^[A-Z]+ (/|\S+ HTTP/)`)

type request struct {
	envelope
	line    []byte
	arrived time.Time
	ctx     context.Context
	cancel  context.CancelFunc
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
			admitted = c.accept(line, admitted)
			if !admitted {
				return
			}
		}
		if errors.Is(err, io.EOF) { // A half-close: what was asked is still answered.
			c.setDeaf(true)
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
	r := &request{line: bytes.TrimPrefix(line, []byte("\uFEFF")), arrived: time.Now()}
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
		c.enqueue(r)
	}
	return true
}

func (c *connection) enqueue(r *request) {
	if len(c.requests) == cap(c.requests) {
		c.setDeaf(true)
		defer c.setDeaf(false)
	}
	select {
	case c.requests <- r:
	case <-c.ctx.Done():
	}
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
	for r := range c.requests {
		if time.Since(r.arrived) > probeEvery {
			c.confirmPeer()
		}
		if r.ctx.Err() == nil { // A cancelled request that has not begun is skipped.
			c.run(r)
		}
		r.cancel()
		c.mu.Lock()
		delete(c.pending, r)
		c.mu.Unlock()
	}
	c.send(c.responses, nil)
}

func (c *connection) run(r *request) {
	line := c.respond(r)
	if line == nil || r.ctx.Err() != nil { // A cancelled request gets no response.
		return
	}
	if r.Method != "initialize" || c.initialized {
		c.send(c.responses, line)
		return
	}
	c.initialized = true
	subscription := c.client.Subscribe() // Before the response, so no byte after it is missed.
	c.send(c.responses, line)
	c.subscribed <- subscription
}

func (c *connection) respond(r *request) []byte {
	if err := json.Unmarshal(r.line, new(json.RawMessage)); err != nil {
		return errorLine(nil, protocol.PARSE_ERROR, "Parse error: "+err.Error())
	}
	if tooManyValues(r.line) {
		return errorLine(r.ID, protocol.INVALID_PARAMS, "Refused: "+errTooManyValues.Error())
	}
	if r.Method == "tools/call" && r.ID != nil && r.Params.Name != "" && c.Protocol.GetTool(r.Params.Name) == nil {
		return errorLine(r.ID, protocol.METHOD_NOT_FOUND, fmt.Sprintf("Unknown tool: %.60s", r.Params.Name))
	}
	if answer := c.Protocol.HandleMessage(r.ctx, r.line); answer != nil {
		return jsonLine(answer)
	}
	return nil
}
