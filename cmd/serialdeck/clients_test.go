//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"serialdeck/core/rig"
	"strconv"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

func connectSDK(t *testing.T, transport sdk.Transport, version string) *sdk.ClientSession {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "go-sdk", Version: "1"}, nil).
		Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// tour is a call of every tool that is listed over HTTP, with what its result must match.
func tour(board, zephyr, dir string) [][3]string {
	return [][3]string{
		{"serial_list_ports", `{}`, `"port":"demo:plc"`},
		{"serial_open", fmt.Sprintf(`{"port":%q}`, zephyr), `"state":"open"`},
		{"serial_smp", `{"action":"echo","text":"hi"}`, `"text":"hi"`},
		{"serial_close", `{}`, ``},
		{"serial_open", `{"port":"demo:plc"}`, `"state":"open"`},
		{"set_config", `{"key":"modbus_timeout_ms","value":5000}`, `5000`},
		{"get_config", `{"key":"modbus_timeout_ms"}`, `5000`},
		{"get_config_keys", `{}`, `immediate_effect`},
		{"modbus_write", `{"address":100,"value":7}`, `Wrote 7`},
		{"modbus_read", `{"address":100}`, `Values: \[7\]`},
		{"plc_write", `{"map":"demo","device":"Pump","value":1}`, `coil 0x3308`},
		{"plc_read", `{"brand":"Mitsubishi","devices":["Y10"]}`, `value\\": \\"1`},
		{"serial_frames", `{"preset":"modbus-rtu"}`, `"bad":0`},
		{"serial_capture", fmt.Sprintf(`{"action":"save","local_path":"%s/bus.pcapng"}`, dir), `"packets":\d`},
		{"plc_snapshot", `{"action":"save","name":"today","map":"demo"}`, `"total_rows":\d`},
		{"serial_report", fmt.Sprintf(`{"local_path":"%s/bus.html"}`, dir), `"writes":2`},
		{"modbus_scan", `{"from":1,"to":1}`, `"slave_id":1`},
		{
			"serial_set_control", `{"dtr":true,"break_ms":1}`,
			`"structuredContent":{"break_ms":1,"dtr":true,"port":"demo:plc"}`,
		},
		{"serial_open", fmt.Sprintf(`{"port":%q,"parity":"even"}`, board), `"parity":"even"`},
		{"serial_configure", `{"baud_rate":9600}`, `"baud_rate":9600`},
		{"serial_reconnect", `{"force":true}`, `"active":true`},
		{"serial_lend", `{"action":"release"}`, `"state":"lent"`},
		{"serial_lend", `{"action":"reclaim"}`, `"baud_rate":9600.*"state":"open"`},
		{"serial_exec", `{"command":"echo hi; (exit 3)"}`, `"exit_code":3.*"output":"hi\\n"`},
		{"serial_run_command", `{"command":"uname -s","until":"# "}`, `Linux\\r\\nboard# `},
		{"serial_check_modem_tools", `{}`, `"lrz":false.*"rz":true`},
		{"serial_exec", `{"command":"printf abc >a"}`, `"exit_code":0`},
		{
			"serial_receive_file", fmt.Sprintf(`{"remote_path":"a","local_path":"%s/b"}`, dir),
			`"bytes_transferred":3.*"sha256":"ba7816bf`,
		},
		{
			"serial_send_file", fmt.Sprintf(`{"remote_path":"c","local_path":"%s/b"}`, dir),
			`"protocol":"zmodem","remote_path":"c"`,
		},
		{"serial_flush", `{}`, `both`},
		{"serial_write", `{"data":"echo $((6*7))","line_ending":"lf"}`, `"bytes_written":14`},
		{"serial_read", `{"until":"sequence","terminator":"42\r\nboard# ","timeout_ms":20000}`, `"matched":true`},
		{"serial_screen", `{"keys":["echo x",  "enter"],"settle_ms":1000}`, `"board# echo x","x","board#"`},
		{"serial_wait", `{"send":"echo $((7*7))","patterns":["^(4\\d)$"]}`, `"groups":\["49"\]`},
		{"serial_detect", `{"baud_rates":[9600],"probe":"\r","listen_ms":5000}`, `"baud_rate":9600,"kind":"shell"`},
		{"set_config", `{"key":"auto_send_enabled","value":true}`, `true`},
		{"serial_status", `{}`, `"jobs":\[{"id":6,`},
		{"serial_stop", `{"job":6}`, `auto-send`},
		{"plc_map", `{"action":"import","name":"pump","csv":"name,address\nFlow,40006"}`, `"addr":5`},
		{"modbus_serve", `{"action":"start","listen":"127.0.0.1:0","map":"pump"}`, `"running":true`},
		{
			"serial_script", `{"source":"send('echo HardFault pc=10e lr=12b')\nprint(expect('lr=(\\\\w+)\\\\n')[0])"}`,
			`"output":"12b\\n","passed":true`,
		},
		{"serial_crashes", `{}`, `"kind":"cortex-m"`},
		{"serial_boots", `{"pattern":"^Linux$"}`, `"number":1`},
		{"serial_flash", `{"task":"hello"}`, `"exit_code":0.*"output":"hello"`},
		{"serial_history", `{"pattern":"^Linux"}`, `"text":"Linux"`},
		{"serial_status", `{}`, `"active_port":"` + board},
		{"get_access_log", `{}`, `go-sdk`},
		{"get_device_info", `{}`, `Connected`},
		{"serial_close", `{}`, `"state":"available"`},
	}
}

func TestTheOfficialGoClientPassesEveryTool(t *testing.T) {
	for _, version := range []string{"2026-07-28", "2025-03-26"} {
		for _, via := range []string{"http", "stdio"} {
			t.Run(via+version, func(t *testing.T) {
				t.Parallel()
				address, dir := startHeadless(t, "--demo", "--task", "hello=echo hello").address("HTTP"), t.TempDir()
				var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: "http://" + address + "/mcp"}
				if via == "stdio" {
					transport = &sdk.CommandTransport{
						Command: exec.CommandContext(context.Background(), binary, "stdio", "--bind", address),
					}
				}
				session, called := connectSDK(t, transport, version), map[string]bool{}
				require.Equal(t, version, session.InitializeResult().ProtocolVersion)
				require.Contains(t, session.InitializeResult().Instructions, "serial_exec")
				_, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "serial_open"})
				require.ErrorContains(t, err, "port is required")
				for _, step := range tour(rig.Shell(t, dir, "dash").Name, new(rig.Zephyr).Plug(t).Name, dir) {
					result, err := session.CallTool(t.Context(),
						&sdk.CallToolParams{Name: step[0], Arguments: json.RawMessage(step[1])})
					require.NoError(t, err, step[0])
					raw, err := json.Marshal(result)
					require.NoError(t, err)
					require.False(t, result.IsError, "%s: %s", step[0], raw)
					require.Regexp(t, step[2], string(raw), step[0])
					called[step[0]] = true
				}
				prompt, err := session.GetPrompt(t.Context(), &sdk.GetPromptParams{
					Name: "diagnose_boot", Arguments: map[string]string{"port": "COM3"},
				})
				require.NoError(t, err)
				require.Contains(t, prompt.Messages[0].Content.(*sdk.TextContent).Text, "COM3")
				require.Less(t, len(session.InitializeResult().Instructions), 1500)
				listed, err := session.ListTools(t.Context(), nil)
				require.NoError(t, err)
				require.LessOrEqual(t, len(listed.Tools), 40)
				for tool, err := range session.Tools(t.Context(), nil) {
					require.NoError(t, err)
					require.True(t, called[tool.Name], "%s is missing from the tour", tool.Name)
				}
			})
		}
	}
}

func TestStdioStartsTheAppAndCallReachesIt(t *testing.T) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := free.Addr().String()
	require.NoError(t, free.Close())
	_, stderr, code := runOnce(t, "call", "--bind", address, "status")
	require.NotZero(t, code)
	require.Contains(t, stderr, "does not answer on "+address)

	var messages lockedText
	bridge := exec.CommandContext(context.Background(), binary, "stdio", "--bind", address, "--config-dir", t.TempDir())
	bridge.Env, bridge.Stderr = append(os.Environ(), "DISPLAY="), &messages
	t.Cleanup(func() {
		if match := regexp.MustCompile(`process (\d+)`).FindStringSubmatch(messages.String()); match != nil {
			pid, _ := strconv.Atoi(match[1])
			_ = syscall.Kill(pid, syscall.SIGTERM)
			rig.Eventually(t, "the app has ended, and writes no more to its folder", func() bool {
				status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
				return err != nil || strings.Contains(string(status), "zombie")
			})
		}
	})
	session := connectSDK(t, &sdk.CommandTransport{Command: bridge}, "")

	device := rig.NewPty(t)
	stdout, _, code := runOnce(t, "call", "--bind", address, "serial_open", "port="+device.Name, "baud_rate=9600")
	require.Zero(t, code)
	require.Contains(t, stdout, `"baud_rate":9600`)

	ctx, cancel := context.WithCancel(t.Context())
	cancelled := rig.Async(func() (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, &sdk.CallToolParams{
			Name: "serial_exec", Arguments: json.RawMessage(`{"command":"x","timeout_ms":600000}`),
		})
	})
	device.Expect("\x15echo")
	cancel()
	_, err = cancelled()
	require.ErrorIs(t, err, context.Canceled)
	_, _, code = runOnce(t, "call", "--bind", address, "serial_write", "data=a=b")
	require.Zero(t, code, "the cancelled call has given up the port")
	require.Regexp(t, "a=b$", device.Drain())

	_, stderr, code = runOnce(t, "call", "--bind", address, "serial_set_control", "dtr=true")
	require.Equal(t, 1, code)
	require.Contains(t, stderr, "no DTR or RTS line")
}

func TestEachPortIsListedAndClientsAreShownByName(t *testing.T) {
	first, second := rig.NewPty(t), rig.NewPty(t)
	app := startWindow(t, first.Name)
	app.find("button", "Disconnect")
	app.click("button", "MCP")
	address := app.address("HTTP")
	session := connectSDK(t, &sdk.StreamableClientTransport{Endpoint: "http://" + address + "/mcp"}, "")
	_, err := session.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "serial_open", Arguments: json.RawMessage(fmt.Sprintf(`{"port":%q,"baud_rate":57600}`, second.Name)),
	})
	require.NoError(t, err)
	app.find("text", `go-sdk \(HTTP`)
	app.find("text", "connected 115200")
	row := app.find("text", "^"+second.Name[len("/dev/"):]+"$")
	require.InDelta(t, row.Y, app.find("text", "^AI$").Y, 8, "the active port is marked")
	app.clickOn(row)
	app.find("button", "57600 8N1")

	app.click("button", "Connect an assistant…")
	app.click("button", "Copy")
	app.find("text", "Copied")
	require.Equal(t, "claude mcp add --scope user --transport http serialdeck \"http://"+address+"/mcp?compact=true\"",
		app.tool("xclip", "-o", "-selection", "clipboard"))
}

func TestTheListOfToolsTakesLittleOfAnAssistantsContext(t *testing.T) {
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
		"http://"+startHeadless(t).address("HTTP")+"/mcp", strings.NewReader(list))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(answer), "serial_script")
	require.Less(t, len(answer), 32_000)
}
