package mcp

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/mcp/internal/tools"
	"serialdeck/mcp/mcptest"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../docs/reference.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(reference()), 0o600))
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, reference(), string(written), "run make docs")
}

func TestEveryToolIsDeclaredInFull(t *testing.T) {
	for _, tool := range tools.All() {
		require.NotZero(t, tool.Nature, tool.Name)
		require.Less(t, len(tool.Description), 450, tool.Name)
		for _, p := range tool.Params {
			require.NotEmpty(t, p.Rule.Type, "%s.%s", tool.Name, p.Name)
			if p.Default != "" {
				_, err := p.Rule.Parse(p.Default)
				require.NoError(t, err, "%s.%s", tool.Name, p.Name)
			}
		}
	}
}

// TestTheExamplesOfTheTCPSpec sends each example request of the API, to a simulated modem named COM3.
func TestTheExamplesOfTheTCPSpec(t *testing.T) {
	f := start(t)
	f.Boards.Plug(demo.Board{
		Info: port.Info{Name: "COM3", Description: "USB Device", Manufacturer: "FTDI"}, Firmware: demo.Console,
	})
	c := f.client()
	for _, example := range [][3]string{
		{
			"list_ports", `{}`,
			`^\[\n  {\n    "name": "COM3",\n    "description": "USB Device",\n    "manufacturer": "FTDI"\n  }\n\]$`,
		},
		{
			"status", `{}`,
			`(?s)"gui_connected": false.*"ai_connected": false.*"port": "N/A".*"baud_rate": 0.*"active_clients": 1`,
		},
		{"connect", `{"port":"COM3","baud_rate":115200,"parity":"None"}`, `^Connected to COM3 at 115200 baud$`},
		{"read", `{"timeout_ms":1000,"format":"text"}`, `demo board`},
		{"send_command", `{"command":"AT","timeout_ms":1000}`, `^OK$`},
		{"send", `{"data":"AT+RST\r\n","pause_after":true}`, `^Sent 8 bytes \(read loop paused\)$`},
		{"read", `{"timeout_ms":2000,"resume":false,"format":"text"}`, `^A`},
		{"send", `{"data":"AT\r\n"}`, `^Sent 4 bytes$`},
		{"send", `{"data":"01 03 00 00 00 0A C5 CD","hex":true}`, `^Sent 8 bytes$`},
		{"send", `{"data":"Hello\r\n"}`, `^Sent 7 bytes$`},
		{"read", `{"timeout_ms":2000,"format":"text"}`, `.`},
		{"clear_buffers", `{}`, `cleared`},
		{
			"status", `{}`,
			`(?s)"ai_connected": true.*"port": "COM3".*"baud_rate": 115200.*"ai_tx_bytes": 31,.*"ai_rx_bytes": [1-9]`,
		},
		{"get_config", `{}`, `"line_ending": "CRLF"`},
		{"get_config", `{"key":"baud_rate"}`, `^115200$`},
		{"set_config", `{"key":"hex_mode","value":true}`, `hex_mode = true`},
		{"set_config", `{"key":"baud_rate","value":9600}`, `reconnect`},
		{"status", `{}`, `"baud_rate": 115200`},
		{"disconnect", `{}`, `^Disconnected`},
		{"connect", `{"port":"COM3"}`, `at 9600 baud`},
		{"connect", `{"port":"COM3","baud_rate":9600}`, `at 9600 baud`},
		{"set_config", `{"key":"dtr","value":true}`, `^Set dtr = true$`},
		{"set_dtr", `{"value":true}`, `DTR set to true`},
		{"set_rts", `{"value":false}`, `RTS set to false`},
		{
			"get_access_log", `{"limit":10}`,
			`(?s)^Active clients: 1\n\nAccess Log \(last 10\):\n\[\n  {\n    "time": "\d{4}-.*"ip": ` +
				`"127.0.0.1",\n    "action": "CALL",\n    "detail": "connect\({\\"port\\":\\"COM3\\"}\)"`,
		},
		{"get_device_info", `{}`, `(?s)SerialRUN.*Connected.*v0\.2\.0.*JSON-RPC over TCP`},
		{"get_config_keys", `{}`, `(?s)"serial_params_need_reconnect".*"baud_rate".*"immediate_effect".*"dtr"`},
	} {
		require.Regexp(t, example[2], c.Call(example[0], example[1]), "%s(%s)", example[0], example[1])
	}
	modem, err := f.Roster().Active.Target().Modem(t.Context())
	require.NoError(t, err)
	require.Equal(t, uart.Modem{DSR: true, DCD: true}, modem)
}

func TestTheSpecifiedKeysHaveTheirDefaults(t *testing.T) {
	var want, got map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(`{"baud_rate":115200,"data_bits":8,"stop_bits":1,
		"parity":"None","flow_control":"None",
		"hex_mode":false,"show_timestamp":false,"auto_scroll":true,
		"auto_send_enabled":false,"auto_send_interval_ms":1000,"keep_input":false,
		"line_ending":"CRLF","dtr":false,"rts":false,
		"auto_reply_enabled":false,"auto_reply_pattern":"","auto_reply_response":"",
		"rx_auto_aggregate":false,"rx_aggregate_ms":50}`), &want))
	require.NoError(t, json.Unmarshal([]byte(start(t).client().Call("get_config", `{}`)), &got))
	require.Subset(t, got, want)
}

func TestSendWritesExactlyTheseBytes(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	c := f.client()
	for arguments, want := range map[string]string{
		`{"data":"a"}`: "a\r\n", `{"data":"a\n"}`: "a\n", `{"data":"a\r"}`: "a\r", `{"data":"a\\n"}`: "a\\n\r\n",
		`{"data":"a","line_ending":"none"}`: "a", `{"data":"0x00,0xff","hex":"true"}`: "\x00\xff", `{"data":12}`: "12\r\n",
	} {
		require.Equal(t, fmt.Sprintf("Sent %d bytes", len(want)), c.Call("send", arguments))
		device.Expect(want)
	}
	require.Empty(t, device.Drain())
	c.Fails("set_dtr", `{"value":true}`, -1, "no DTR or RTS line")
}

func TestReadFormatsAndLimits(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	for format, want := range map[string]string{"hex": "4F 4B 0D 0A", "TEXT": "OK\r\n", "raw": "T0sNCg=="} {
		rig.Deliver(device, target, "OK\r\n")
		content := c.Try("read", fmt.Sprintf(`{"format":%q}`, format)).Result.Content[0]
		require.Equal(t, want, content.Text)
		require.Equal(t, 4, content.Length)
	}
	empty := c.Try("read", `{"timeout_ms":100}`).Result.Content[0]
	require.Equal(t, "hex 0 ", fmt.Sprint(empty.Format, " ", empty.Length, " ", empty.Text))

	c.Call("set_config", `{"key":"encoding","value":"gbk"}`)
	rig.Deliver(device, target, "\xD6")
	require.Empty(t, c.Call("read", `{"format":"text","timeout_ms":100}`))
	rig.Deliver(device, target, "\xD0\xCE\xC4")
	require.Equal(t, "中", c.Call("read", `{"format":"text","max_bytes":3}`))
	require.Equal(t, "文", c.Call("read", `{"format":"text"}`))

	rig.Deliver(device, target, "old")
	c.Call("send", `{"data":"中","pause_after":true}`)
	device.Expect("\xD6\xD0\r\n")
	rig.Deliver(device, target, "new")
	require.Equal(t, "new", c.Call("read", `{"format":"text","resume":false}`))
	require.True(t, target.Held())
	c.Call("read", `{"timeout_ms":100}`)
	require.False(t, target.Held())
}

func TestSendCommandWaitsPastTheEcho(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	rig.Deliver(device, target, "stale OK\r\n")
	c.Send(mcptest.Request(1, "send_command", `{"command":"slow","timeout_ms":20000}`))
	device.Expect("slow\r\n")
	device.Say("slow\r\n")
	device.Drain() // Longer than the quiet that ends a reply.
	device.Say(" 42 \r\n")
	require.Equal(t, "42", c.Response().Result.Content[0].Text)
	c.Fails("send_command", `{"command":"AT","timeout_ms":100}`, -1, "No response")
	require.Equal(t, "AT\r\n", device.Drain(), "a command is never repeated")
}
