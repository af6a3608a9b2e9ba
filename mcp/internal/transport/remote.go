package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"serialdeck/mcp/internal/jsontext"
	"strings"
	"sync"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// commandLineAgent is the User-Agent by which the server knows a call from a shell.
const commandLineAgent = "serialdeck-call"

// Remote is a client of a running SerialDeck's HTTP transport. It never sends a message twice.
type Remote struct {
	Address, Token string
	// Compact uses the compact endpoint.
	Compact bool
	// IsCommandLine says that the calls come from a shell, and not from an AI.
	IsCommandLine bool

	mu      sync.Mutex
	session string
}

// direct uses no proxy, and no kept connection: net/http may repeat a request on one that has gone stale.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (r *Remote) sessionID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session
}

func (r *Remote) request(ctx context.Context, method string, message []byte) (*http.Response, error) {
	path, agent := Endpoint, "serialdeck-stdio"
	if r.Compact {
		path = CompactEndpoint
	}
	if r.IsCommandLine {
		agent = commandLineAgent
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+r.Address+path, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	var head envelope
	var body struct{ Params json.RawMessage }
	_, _ = json.Unmarshal(message, &head), json.Unmarshal(message, &body) // The server reports a malformed message.
	headers := map[string]string{server.HeaderKeySessionID: r.sessionID()}
	if version := head.Params.Meta.Version; version != "" {
		headers = protocol.StandardHeaders(version, protocol.MCPMethod(head.Method), body.Params)
		request.Header.Set(server.HeaderKeyProtocolVersion, version)
	}
	for name, value := range headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("User-Agent", agent)
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	return direct.Do(request)
}

// post sends one message, and passes each message of the answer to deliver.
func (r *Remote) post(ctx context.Context, message []byte, deliver func([]byte)) error {
	response, err := r.request(ctx, http.MethodPost, message)
	if err != nil {
		return fmt.Errorf("SerialDeck does not answer on %s: %w", r.Address, err)
	}
	defer func() { _ = response.Body.Close() }()
	if issued := response.Header.Get(server.HeaderKeySessionID); issued != "" {
		r.mu.Lock()
		r.session = issued
		r.mu.Unlock()
	}
	kind := response.Header.Get("Content-Type")
	stream := strings.HasPrefix(kind, "text/event-stream")
	if !stream && !strings.HasPrefix(kind, "application/json") && response.StatusCode != http.StatusAccepted {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return fmt.Errorf("%s answered %s: %s", r.Address, response.Status, bytes.TrimSpace(reason))
	}
	for lines := bufio.NewReader(response.Body); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		if data, isData := bytes.CutPrefix(line, []byte("data:")); (isData || !stream) && json.Valid(data) {
			deliver(bytes.TrimSpace(data))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Outcome is a tool's result.
type Outcome struct {
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
	IsError           bool
}

// Call calls one tool. The server reads numbers, booleans and lists from strings.
func (r *Remote) Call(ctx context.Context, tool string, arguments map[string]string) (Outcome, error) {
	type params struct {
		Name      string            `json:"name"`
		Arguments map[string]string `json:"arguments"`
	}
	message := jsontext.Compact(struct {
		ID int `json:"id"`
		notification[params]
	}{1, notification[params]{"2.0", "tools/call", params{tool, arguments}}})
	var answer response[Outcome]
	err := r.post(ctx, message, func(line []byte) { _ = json.Unmarshal(line, &answer) }) // post passes only valid JSON.
	switch {
	case err != nil:
		return Outcome{}, err
	case answer.Error != nil:
		return Outcome{}, errors.New(answer.Error.Message)
	case answer.Result == nil:
		return Outcome{}, errors.New("the call ended with no result")
	}
	return *answer.Result, nil
}
