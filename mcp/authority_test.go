package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/config"
	"serialdeck/core/console/terminal"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"serialdeck/mcp/internal/tools"
	"serialdeck/mcp/mcptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// What a call does, and so which states refuse it.
const (
	looks   = iota // Never refused.
	reads          // Refused while paused.
	changes        // Refused while paused or read-only.
)

type attempt struct {
	does      int
	arguments string
}

func attempts(local string) map[string][]attempt {
	one := func(does int, arguments string) []attempt { return []attempt{{does, arguments}} }
	all := map[string][]attempt{
		"list_ports": one(looks, `{}`), "status": one(looks, `{}`), "get_config": one(looks, `{}`),
		"get_config_keys": one(looks, `{}`),
		"get_access_log":  one(looks, `{}`), "get_device_info": one(looks, `{}`), "serial_list_ports": one(looks, `{}`),
		"serial_status": one(looks, `{}`), "serial_history": one(looks, `{}`), "serial_boots": one(looks, `{}`),
		"read": one(reads, `{"timeout_ms":100}`), "serial_read": one(reads, `{"timeout_ms":1}`),
		"modbus_read": one(reads, `{"address":0}`), "plc_read": one(reads, `{}`),
		"serial_stop":   one(changes, `{"job":1}`),
		"modbus_scan":   one(changes, `{"to":1}`),
		"serial_screen": {{looks, `{}`}, {changes, `{"keys":["x"]}`}},
		"plc_map": {
			{looks, `{"action":"list"}`},
			{changes, `{"action":"import","name":"new","csv":"address\n5"}`},
			{changes, `{"action":"get","name":"demo","show":true}`},
			{changes, `{"action":"poll","name":"demo"}`},
		},
		"plc_snapshot": {
			{looks, `{"action":"list"}`},
			{changes, `{"action":"save","name":"new","map":"demo"}`},
		},
		"serial_report": one(changes, fmt.Sprintf(`{"local_path":%q,"overwrite":true}`, local)),
		"modbus_serve":  {{changes, `{"action":"start"}`}, {changes, `{"action":"start","listen":"127.0.0.1:0"}`}},
		"serial_smp": {
			{changes, `{"action":"echo","timeout_ms":1}`},
			{changes, `{"action":"images","timeout_ms":1}`},
			{changes, `{"action":"test","timeout_ms":1}`},
			{changes, `{"action":"reset","timeout_ms":1}`},
		},
		"serial_flash":   {{looks, `{}`}, {changes, `{"task":"flash"}`}},
		"serial_crashes": {{looks, `{}`}, {changes, `{"elf":"../docs/examples/crash/demo.elf"}`}},
		"serial_script":  one(reads, `{"source":"expect('x', timeout=0.001)"}`),
		"serial_detect":  one(changes, `{}`),
		"serial_frames": {
			{reads, `{"preset":"slip"}`},
			{changes, `{"preset":"slip","send":"01"}`},
			{changes, `{"preset":"slip","save_as":"mine"}`},
		},
		"serial_capture": {
			{changes, fmt.Sprintf(`{"action":"save","local_path":%q,"overwrite":true}`, local)},
			{changes, fmt.Sprintf(`{"action":"start","local_path":%q,"overwrite":true}`, local)},
		},
		"serial_wait": {
			{reads, `{"timeout_ms":1}`},
			{changes, `{"send":"x"}`},
			{changes, `{"send":"x","patterns":["y"],"background":true}`},
			{changes, `{"reset":"esp32"}`},
			{changes, `{"replies":[{"on":"^","send":"x"}]}`},
		},
		"serial_lend": {{changes, `{"action":"release"}`}, {changes, `{"action":"reclaim"}`}},
		"connect":     one(changes, `{"port":"other"}`), "serial_open": one(changes, `{"port":"other"}`),
		"disconnect": one(changes, `{}`), "serial_close": one(changes, `{}`),
		"serial_reconnect": one(changes, `{"force":true}`),
		"send":             one(changes, `{"data":"x"}`), "serial_write": one(changes, `{"data":"x"}`),
		"send_command":       one(changes, `{"command":"x"}`),
		"serial_run_command": one(changes, `{"command":"x"}`), "serial_exec": {
			{changes, `{"command":"x","language":"python","timeout_ms":1}`},
			{changes, `{"command":"x"}`},
			{changes, `{"resume":true,"input":"y"}`},
		},
		"clear_buffers": one(changes, `{}`), "serial_flush": one(changes, `{}`),
		"serial_configure": one(changes, `{"baud_rate":300}`),
		"set_dtr":          one(changes, `{"value":true}`), "set_rts": one(changes, `{"value":true}`),
		"serial_set_control": one(changes, `{"break_ms":1}`),
		"modbus_write":       one(changes, `{"address":9,"value":1}`), "plc_write": one(changes, `{"address":9,"value":1}`),
		"serial_check_modem_tools": one(changes, `{}`),
		"serial_send_file":         one(changes, fmt.Sprintf(`{"local_path":%q}`, local)),
		"serial_receive_file":      one(changes, fmt.Sprintf(`{"local_path":%q,"remote_path":"x","overwrite":true}`, local)),
	}
	for _, key := range config.Keys {
		if !key.OpenToTools() {
			continue
		}
		other := map[string]string{
			"boolean": fmt.Sprint(key.Default != "true"), "integer": fmt.Sprintf("%.0f", key.Max), "string": "x",
		}[key.Type]
		if key.Choices != nil {
			other = key.Choices[1]
		}
		all["set_config"] = append(all["set_config"], attempt{changes, fmt.Sprintf(`{"key":%q,"value":%q}`, key.Name, other)})
		if key.OfPort() {
			all["set_config"] = append(all["set_config"], attempt{
				changes, fmt.Sprintf(`{"key":%q,"value":%q,"port":"plc"}`, key.Name, other),
			})
		}
	}
	return all
}

func (f *fixture) stdio() func(tool, arguments string) mcptest.Message {
	input, feed := io.Pipe()
	output, sink := io.Pipe()
	done := rig.Async(func() (int, error) { return 0, (&Remote{Address: f.http}).Bridge(f.t.Context(), input, sink) })
	f.t.Cleanup(func() {
		_ = feed.Close()
		_, _ = done()
	})
	answers := json.NewDecoder(bufio.NewReader(output))
	return func(tool, arguments string) (m mcptest.Message) {
		_, err := fmt.Fprintln(feed, mcptest.Request(1, tool, arguments))
		require.NoError(f.t, err)
		require.NoError(f.t, answers.Decode(&m))
		return m
	}
}

func TestNoToolKeyOrTransportGetsAroundTheEngineer(t *testing.T) {
	f, local := start(t), filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(local, []byte("kept"), 0o600))
	f.Boards.Plug(demo.Board{Info: port.Info{Name: "other"}, Firmware: demo.Console},
		demo.Board{Info: port.Info{Name: "plc"}, Firmware: demo.NewPLC().Run})
	target := f.Open("plc")
	f.Set("modbus_timeout_ms", "5000")
	task.SetOnPort(target.Port, []task.Task{{Name: "flash", Command: "true"}})
	status, values, all := target.Status(), f.Values(nil), attempts(local)
	for _, state := range []struct {
		mode    access.Mode
		paused  bool
		refuses int
		words   string
	}{{access.Full, true, reads, "engineer has paused"}, {access.ReadOnly, false, changes, "read-only"}} {
		require.NoError(t, f.SetAccess(t.Context(), state.mode, state.paused))
		for _, call := range []func(string, string) mcptest.Message{f.client().Try, f.bare, f.stdio()} {
			for _, tool := range tools.All() {
				require.NotEmpty(t, all[tool.Name], "%s is not classified", tool.Name)
				for _, a := range all[tool.Name] {
					require.False(t, tool.Nature == tools.Observes && a.does == changes, "%s is annotated as read-only", tool.Name)
					_, before := target.Counters()
					m := call(tool.Name, a.arguments)
					if a.does < state.refuses {
						require.True(t, m.Error == nil && !m.Result.IsError, "%s: %+v", tool.Name, m)
						continue
					}
					require.Contains(t, fmt.Sprint(m.Error, m.Result.Content), state.words, "%s(%s)", tool.Name, a.arguments)
					_, after := target.Counters()
					require.Equal(t, before, after, tool.Name)
				}
			}
		}
	}
	require.Equal(t, status, target.Status())
	require.Equal(t, values, f.Values(nil))
	require.Equal(t, []uart.Lines{{}}, f.Boards.Device("plc").Lines())
	require.Len(t, f.Roster().Ports, 1)
	for r := range target.Journal.Records(0, target.Journal.End()) {
		if r.Kind.Direction() == "tx" {
			require.EqualValues(t, modbus.ReadHolding, r.Data[1])
		}
	}
}

func TestPauseEndsRunningQueuedAndAutomaticWork(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	running, queued := f.client(), f.client()
	f.Set("auto_reply_pattern", "?", "auto_reply_response", "mine", config.AutoReplyKey, "true")
	running.Call("set_config", `{"key":"auto_send_enabled","value":true}`)
	running.Send(mcptest.Request(1, "send_command", `{"command":"AT","timeout_ms":30000}`))
	device.Expect("AT\r\n")
	queued.Send(mcptest.Request(1, "send", `{"data":"never"}`))
	rig.Eventually(t, "it is queued", func() bool { return slices.Contains(target.Queue()[1:], "tester") })
	require.NoError(t, f.SetAccess(t.Context(), access.Full, true))
	require.Contains(t, running.Response().Error.Message, "paused")
	require.Contains(t, queued.Response().Error.Message, "paused")
	require.False(t, target.Status().Settings.AutoSend)
	device.Say("?")
	require.Equal(t, "mine\r\n", device.Drain(), "the engineer's own auto-reply goes on")
	require.NoError(t, f.SetAccess(t.Context(), access.Full, false))
	queued.Call("send", `{"data":"now"}`)
}

func TestAskShowsTheBytesAndRemembersAnAllowedClient(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	require.NoError(t, f.SetAccess(t.Context(), access.Ask, false))
	c := f.client()
	for _, decision := range []access.Decision{access.Deny, access.AllowOnce, access.AllowClient} {
		c.Send(mcptest.Request(1, "send", `{"data":"go"}`))
		rig.Eventually(t, "the engineer is asked", func() bool { return len(f.Gate.Questions()) == 1 })
		require.Contains(t, f.Gate.Questions()[0].Detail, "67 6F 0D 0A")
		f.Gate.Questions()[0].Answer(decision)
		require.Equal(t, decision == access.Deny, c.Response().Error != nil)
	}
	c.Call("send", `{"data":"again"}`)
	require.Equal(t, "go\r\ngo\r\nagain\r\n", device.Drain())
	var exported strings.Builder
	require.NoError(t, f.server.Log.Export(t.Context(), &exported, "DENIED"))
	require.Regexp(t,
		`outcome\n[^\n]*tester,127.0.0.1,CALL,"send\({""data"":""go""}\)",denied,the engineer denied this\n$`,
		exported.String())
}

func TestAnAIWaitsForAHalfTypedLineAndHearsOfInterference(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	require.NoError(t, terminal.Type(t.Context(), f.Engineer, target, []byte("rm -r /tm")))
	c.Fails("send_command", `{"command":"AT","timeout_ms":100}`, -1, "half-typed")
	c.Send(mcptest.Request(1, "serial_run_command", `{"command":"ls","until":"#","timeout_ms":60000}`))
	rig.Eventually(t, "it waits", func() bool { return len(target.Queue()) == 1 })
	require.NoError(t, terminal.Type(t.Context(), f.Engineer, target, []byte("p/x\r")))
	device.Expect("rm -r /tmp/x\rls\n")
	f.Set("line_ending", "LF")
	device.Say("#")
	result(t, c.Response(), `{"engineer_activity":"During this call the engineer typed and changed settings."}`)
}

func TestLendingAndResettingKeepTheScrollback(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	c := f.client()
	rig.Deliver(device, target, "before\n")
	c.Call("serial_lend", `{"action":"release"}`)
	flasher, err := port.System{}.Open(t.Context(), device.Name, uart.Default, uart.Lines{})
	require.NoError(t, err)
	require.Contains(t, c.Try("serial_lend", `{"action":"reclaim"}`).Result.Content[0].Text, "busy")
	require.NoError(t, flasher.Close())
	c.Call("serial_lend", `{"action":"reclaim"}`)
	require.Contains(t, c.Call("serial_history", `{}`), "before")

	f.Boards.OfferDemo()
	require.NoError(t, f.Engineer.Reset(t.Context(), f.Open(demo.ConsolePort), uart.ESP32))
	require.Equal(t, []uart.Lines{{}, {RTS: true}, {}, {}}, f.Boards.Device(demo.ConsolePort).Lines())
}

func TestOtherMachinesNeedATokenOrAnExplicitWaiver(t *testing.T) {
	f := start(t)
	for _, listener := range []*Listener{f.server.TCP, f.server.HTTP} {
		require.ErrorContains(t, listener.Listen(t.Context(), ":0"), "--token-file") // Refused before any socket is made.
	}
}

func TestARefusedPasswordStaysOutOfTheLog(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	rig.Deliver(device, target, "Password: ")
	require.NoError(t, f.SetAccess(t.Context(), access.ReadOnly, false))
	c := f.client()
	c.Fails("send", `{"data":"hunter2"}`, -1, "read-only")
	require.Contains(t, c.Try("serial_send_file", `{"local_path":"/etc/passwd"}`).Result.Content[0].Text, "read-only",
		"nobody is asked")
	require.NotContains(t, c.Call("get_access_log", `{}`), "hunter")
}
