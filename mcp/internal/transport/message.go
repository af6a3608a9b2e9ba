package transport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/mcp/internal/args"
	"serialdeck/mcp/internal/jsontext"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const (
	// MaxMessage bounds one message, in bytes.
	MaxMessage = 4 << 20
	// maxValues bounds the JSON values in one. Parsed, each costs far more memory than its few bytes.
	maxValues = 20_000
)

var (
	errTooLong       = fmt.Errorf("the message is longer than %d MiB", MaxMessage>>20)
	errTooManyValues = fmt.Errorf("the message has more than %d JSON values; a list may have %d items at most", maxValues,
		args.MaxList)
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

type response[R any] struct {
	JSONRPC string                        `json:"jsonrpc"`
	ID      json.RawMessage               `json:"id"`
	Result  *R                            `json:"result,omitempty"`
	Error   *protocol.JSONRPCErrorDetails `json:"error,omitempty"`
}

func errorLine(id json.RawMessage, code int, message string) []byte {
	return jsonLine(response[struct{}]{
		JSONRPC: "2.0", ID: id, Error: &protocol.JSONRPCErrorDetails{Code: code, Message: message},
	})
}

func jsonLine(v any) []byte { return append(jsontext.Compact(v), '\n') }

// tooManyValues counts without parsing. Every value but the first follows a comma or an opening bracket.
func tooManyValues(message []byte) bool {
	values, inString := 0, false
	for i := 0; i < len(message) && values <= maxValues; i++ {
		switch b := message[i]; {
		case b == '\\':
			i++
		case b == '"':
			inString = !inString
		case !inString && (b == ',' || b == '[' || b == '{'):
			values++
		}
	}
	return values > maxValues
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
		if len(line)+len(part) > MaxMessage {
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
