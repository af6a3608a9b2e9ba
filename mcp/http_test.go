package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"serialdeck/core/rig"
	"serialdeck/mcp/internal/tools"
	"serialdeck/mcp/internal/transport"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// unpooled keeps no connection, and so leaves no goroutine behind.
var unpooled = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

type historyPage struct {
	Lines []struct {
		Offset                  int64
		Direction, Origin, Text string
	}
	NextOffset int64 `json:"next_offset"`
	Truncated  bool
}

type posted struct {
	status        int
	session, body string
}

// post sends a bare POST. headers are names and values in turn.
func (f *fixture) post(ctx context.Context, body string, headers ...string) (posted, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+f.http+Endpoint, strings.NewReader(body))
	if err != nil {
		return posted{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := unpooled.Do(request)
	if err != nil {
		return posted{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return posted{response.StatusCode, response.Header.Get("Mcp-Session-Id"), string(text)}, err
}

func (f *fixture) mustPost(body string, headers ...string) posted {
	f.t.Helper()
	p, err := f.post(f.t.Context(), body, headers...)
	require.NoError(f.t, err)
	return p
}

// result calls a tool over TCP or HTTP, and requires these fields among its structured content.
func result(t *testing.T, m mcptest.Message, want string) {
	t.Helper()
	require.Nil(t, m.Error)
	var wanted, got map[string]any
	require.NoError(t, json.Unmarshal([]byte(want), &wanted))
	require.NoError(t, json.Unmarshal(m.Result.StructuredContent, &got))
	require.Subset(t, got, wanted)
}

func (f *fixture) bare(tool, arguments string) (m mcptest.Message) {
	f.t.Helper()
	require.NoError(f.t, json.Unmarshal([]byte(f.mustPost(mcptest.Request(1, tool, arguments)).body), &m))
	return m
}

func TestABarePostWorksAndTwinsAreHiddenButCallable(t *testing.T) {
	f := start(t)
	listed := f.mustPost(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).body
	require.Contains(t, listed, `"name":"serial_open"`)
	require.Contains(t, listed, `"name":"modbus_read"`)
	require.NotContains(t, listed, `"name":"connect"`)
	require.Contains(t, f.bare("status", `{}`).Result.Content[0].Text, "active_clients")
	require.True(t, f.bare("serial_write", `{"data":"x"}`).Result.IsError)
	for tool, arguments := range map[string]string{
		"serial_write": `{"data":"x","encoding":"hex"}`, "serial_read": `{"until":"sequence"}`, "serial_configure": `{}`,
		"serial_set_control": `{}`, "serial_history": `{"pattern":"("}`, "serial_open": `{"port":"x","timeout_ms":0}`,
	} {
		require.Equal(t, -32602, f.bare(tool, arguments).Error.Code, tool)
	}
	require.Equal(t, http.StatusRequestEntityTooLarge, f.mustPost(strings.Repeat(" ", transport.MaxMessage+1)).status)
}

func TestForeignAndUnauthorizedRequestsAreRefused(t *testing.T) {
	f := start(t, func(o *Options) { o.Token = "s3cret" })
	device, _ := f.OpenPty()
	write, bearer := mcptest.Request(1, "serial_write", `{"data":"x"}`), "Bearer s3cret"
	for status, attempts := range map[int][][]string{
		http.StatusUnauthorized: {{}, {"Authorization", "Bearer s3cre"}, {"Authorization", "Basic s3cret"}},
		http.StatusForbidden: {
			{"Authorization", bearer, "Origin", "https://evil.example"},
			{"Authorization", bearer, "Origin", "null"},
			{"Authorization", bearer, "Host", "evil.example", "Origin", "http://evil.example"},
		},
	} {
		for _, headers := range attempts {
			require.Equal(t, status, f.mustPost(write, headers...).status, headers)
		}
	}
	require.Empty(t, device.Drain())
	require.Equal(t, http.StatusOK, f.mustPost(write, "Authorization", bearer).status)
	device.Expect("x")
}

func TestCancellingEndsOnlyThatCallersWork(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	join := func(name string) string {
		return f.mustPost(fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize",`+
			`"params":{"protocolVersion":"2024-11-05","clientInfo":{"name":%q}}}`, name)).session
	}
	queue := func(ctx context.Context, line string, headers ...string) func() (posted, error) {
		waiting := len(target.Queue())
		done := rig.Async(func() (posted, error) {
			return f.post(ctx, mcptest.Request(1, "serial_run_command",
				fmt.Sprintf(`{"command":%q,"until":"#","timeout_ms":60000}`, line)), headers...)
		})
		rig.Eventually(t, line+" is queued", func() bool { return len(target.Queue()) == waiting+1 })
		return done
	}
	alice, bob := join("alice"), join("bob")
	hangUp, cancel := context.WithCancel(t.Context())
	first, second := queue(t.Context(), "a", "Mcp-Session-Id", alice), queue(t.Context(), "b", "Mcp-Session-Id", bob)
	third, fourth := queue(hangUp, "c"), queue(t.Context(), "d")
	require.Equal(t, []string{"alice", "bob"}, target.Queue()[:2])

	const cancellation = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	f.mustPost(cancellation)
	f.mustPost(cancellation, "Mcp-Session-Id", bob)
	cancel()
	rig.Eventually(t, "two have left", func() bool { return len(target.Queue()) == 2 })
	_, _ = second()
	_, _ = third()
	for _, kept := range []struct {
		line string
		done func() (posted, error)
	}{{"a\n", first}, {"d\n", fourth}} {
		device.Expect(kept.line)
		device.Say("#")
		answer, err := kept.done()
		require.NoError(t, err)
		require.Contains(t, answer.body, `"matched":true`)
	}
}

func TestALongCallSendsProgressAndDelaysNoOtherPort(t *testing.T) {
	f := start(t)
	slow, _ := f.OpenPty()
	other, _ := f.OpenPty()
	long := rig.Async(func() (posted, error) {
		return f.post(t.Context(), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"serial_run_command",`+
			`"arguments":{"command":"x","until":"#","timeout_ms":60000},"_meta":{"progressToken":7}}}`)
	})
	slow.Expect("x\n")
	result(t, f.bare("serial_write",
		fmt.Sprintf(`{"data":"0d","encoding":"hex","line_ending":"lf","port":%q}`, other.Name)), `{"bytes_written":2}`)
	other.Expect("\r\n")
	time.Sleep(tools.Heartbeat + tools.Heartbeat/4)
	slow.Say("#")
	answer, err := long()
	require.NoError(t, err)
	require.Regexp(t, `(?s)notifications/progress.*"matched":true`, answer.body)

	result(t, f.bare("serial_close", `{}`), `{"active":false}`)
	require.True(t, f.bare("serial_write", `{"data":"reboot"}`).Result.IsError)
	require.Empty(t, other.Drain(), "closing the active port never sends the next command to another board")
}

func TestReadsStopWhereTheyAreTold(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	rig.Deliver(device, target, "boot\r\nlogin: \xFF\x00\r\nrest")
	result(t, c.Try("serial_read", `{"timeout_ms":3000,"until":"line"}`),
		`{"data":"boot\r\n","stop_reason":"line","matched":true,"timed_out":false,"bytes_read":6}`)
	result(t, c.Try("serial_read", `{"timeout_ms":5000,"until":"sequence","terminator":"login:"}`),
		`{"data":"login:","stop_reason":"sequence"}`)
	result(t, c.Try("serial_read", `{"max_bytes":2}`),
		`{"data":" \ufffd","hex":"20 FF","stop_reason":"max_bytes","matched":false}`)
	result(t, c.Try("serial_read", `{"encoding":"hex","until":"sequence","terminator":"0D0A"}`), `{"data":"00 0D 0A"}`)
	result(t, c.Try("serial_read", `{"timeout_ms":60000,"idle_timeout_ms":20}`), `{"data":"rest","stop_reason":"idle"}`)

	device.Serve(func(line io.ReadWriter) {
		for _, err := line.Write([]byte(".")); err == nil; _, err = line.Write([]byte(".")) {
			time.Sleep(10 * time.Millisecond)
		}
	})
	for tool, arguments := range map[string]string{ // A trickle that never ends must not extend a deadline.
		"serial_read":        `{"timeout_ms":300,"idle_timeout_ms":200}`,
		"serial_run_command": `{"command":"","timeout_ms":300,"until":"#"}`,
	} {
		result(t, c.Try(tool, arguments), `{"stop_reason":"timeout","timed_out":true}`)
	}
	result(t, c.Try("serial_exec", `{"command":"true","timeout_ms":300}`), `{"completed":false,"exit_code":null}`)
}

func TestAPromptSplitInsideItsEscapeSequenceLeavesNoResidue(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	for _, lateBy := range []time.Duration{0, 300 * time.Millisecond} {
		c.Send(mcptest.Request(1, "serial_run_command", `{"command":"ls","until":"# "}`))
		device.Expect("ls\n")
		rig.Deliver(device, target, "ls\r\na\r\n# \x1b[")
		time.Sleep(lateBy)
		rig.Deliver(device, target, "6n")
		result(t, c.Response(), `{"data":"ls\r\na\r\n# ","matched":true,"bytes_written":3}`)
		c.Send(mcptest.Request(1, "serial_run_command", `{"command":"","until":"# ","clear_input":false,"compact":true}`))
		device.Expect("\n")
		device.Say("\r\n# ")
		m := c.Response()
		result(t, m, `{"data":"\r\n# "}`)
		require.NotContains(t, string(m.Result.StructuredContent), "hex")
	}
}

func TestUntilWaitsForTheOutputAndNotTheEcho(t *testing.T) {
	f := start(t)
	f.Open(rig.Shell(t, t.TempDir(), "dash").Name)
	c := f.client()
	c.Call("serial_exec", `{"command":"true"}`)
	require.Equal(t, "sleep 1; echo done\r\ndone",
		c.Call("serial_run_command", `{"command":"sleep 1; echo done","until":"done"}`))
}

func TestHistoryPagesAndSearchesWithoutConsuming(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	for i := range 300 {
		rig.Deliver(device, target, fmt.Sprintf("\x1b[32mline %d\x1b[0m\r\n", i))
	}
	c.Call("serial_write", `{"data":"hi"}`)
	ask := func(arguments string) (report historyPage, texts []string) {
		require.NoError(t, json.Unmarshal(c.Try("serial_history", arguments).Result.StructuredContent, &report))
		for _, line := range report.Lines {
			texts = append(texts, line.Origin+": "+line.Text)
		}
		return report, texts
	}
	_, texts := ask(`{"last_lines":2}`)
	require.Equal(t, []string{"device: line 299", "tester: hi"}, texts)
	_, texts = ask(`{"pattern":"^line (7|9)$","context":1}`)
	require.Equal(t, []string{
		"device: line 6", "device: line 7", "device: line 8", "device: line 9", "device: line 10",
	}, texts)
	var all []string
	for page := (historyPage{Truncated: true}); page.Truncated; all = append(all, texts...) {
		page, texts = ask(fmt.Sprintf(`{"from_offset":%d,"max_bytes":5000}`, page.NextOffset))
	}
	require.Len(t, all, 302)
	require.Contains(t, c.Call("serial_read", `{"until":"line"}`), "line 0")
}
