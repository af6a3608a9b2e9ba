package mcp

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/internal/tools"
	"serialdeck/mcp/internal/transport"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*rig.Bench
	server    *Server
	tcp, http string
	t         *testing.T
}

func start(t *testing.T, change ...func(*Options)) *fixture {
	t.Helper()
	return serve(t, rig.NewBench(t), change...)
}

func serve(t *testing.T, bench *rig.Bench, change ...func(*Options)) *fixture {
	t.Helper()
	f := &fixture{Bench: bench, t: t}
	f.AI.Leave()
	options := Options{App: f.App, Version: "9.9"}
	for _, c := range change {
		c(&options)
	}
	f.server = New(options)
	t.Cleanup(f.server.Close)
	require.NoError(t, f.server.TCP.Listen(t.Context(), "127.0.0.1:0"))
	f.tcp, _, _ = f.server.TCP.State()
	require.NoError(t, f.server.HTTP.Listen(t.Context(), "127.0.0.1:0"))
	f.http, _, _ = f.server.HTTP.State()
	return f
}

func (f *fixture) client() *mcptest.Client { return mcptest.Connect(f.t, f.tcp, "tester") }

func TestHandshakeForms(t *testing.T) {
	f := start(t)
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize"}`,
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}` + "\r",
	} {
		c := mcptest.Dial(t, f.tcp)
		info := c.Ask(line).Result.ServerInfo
		require.Equal(t, "serialrun-mcp 0.2.0 SerialDeck 9.9", fmt.Sprint(info.Name, " ", info.Version, " ", info.Title))
		c.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		listed := c.Ask(`{"jsonrpc":"2.0","id":2,"method":"tools/list","params":{}}`).Result.Tools
		require.Len(t, listed, len(tools.All()))
	}
}

func TestBadInputNamesItsCauseAndTheConnectionGoesOn(t *testing.T) {
	c := start(t).client()
	require.Equal(t, -32700, c.Ask(`{"jsonrpc":`).Error.Code)
	require.Equal(t, -32601, c.Ask(`{"jsonrpc":"2.0","id":1,"method":"nope"}`).Error.Code)
	require.Contains(t, c.Ask(strings.Repeat("x", transport.MaxMessage+1)).Error.Message, "4 MiB")
	require.NotNil(t, c.Ask(strings.Repeat("[", 100_000)).Error)
	c.Fails("nope", `{}`, -32601, "nope")
	c.Fails("send", `{}`, -32602, "data is required")
	c.Fails("send", `{"data":""}`, -32602, "data must be")
	c.Fails("send", `{"data":"4G","hex":true}`, -32602, `data: bad hex: "4G"`)
	c.Fails("send", `{"data":"x","hexx":true}`, -32602, "hexx")
	c.Fails("send", `[1]`, -32602, "object")
	c.Fails("read", `{"timeout_ms":99}`, -32602, "timeout_ms must be a whole number from 100 to 30000")
	c.Fails("connect", `{"port":"x","parity":"Sticky"}`, -32602, "parity must be one of None, Odd, Even")
	c.Fails("connect", `{"port":"x","baud_rate":0}`, -32602, "baud_rate")
	c.Fails("set_config", `{"key":"data_bits","value":9}`, -32602, "from 5 to 8")
	c.Fails("set_config", `{"key":"scrollback_mb","value":9}`, -32602, "unknown key")
	c.Fails("get_config", `{"key":"nope"}`, -32602, "baud_rate")
	c.Fails("connect", fmt.Sprintf(`{"port":"%s/missing"}`, filepath.ToSlash(t.TempDir())), -1, "no such port")
	for tool, arguments := range map[string]string{
		"send": `{"data":"x"}`, "read": `{}`, "send_command": `{"command":"AT"}`, "clear_buffers": `{}`,
		"set_dtr": `{"value":true}`,
	} {
		c.Fails(tool, arguments, -1, "Not connected")
	}
}

func TestCallsRunInOrderAndSurviveAHalfClose(t *testing.T) {
	f, device := start(t), rig.NewPty(t)
	c := mcptest.Dial(t, f.tcp)
	c.Send(mcptest.Request(7, "connect", fmt.Sprintf(`{"port":%q}`, device.Name)))
	c.Send(mcptest.Request(7, "read", `{"timeout_ms":400}`))
	want := ""
	for i := range 200 {
		c.Send(mcptest.Request(7, "send", fmt.Sprintf(`{"data":"%d"}`, i)))
		want += fmt.Sprintf("%d\r\n", i)
	}
	require.NoError(t, c.CloseWrite())
	device.Expect(want)
	for range 202 {
		require.Nil(t, c.Response().Error)
	}
	_, open := c.Next()
	require.False(t, open)
}

func TestPingAndCancellationWorkDuringACall(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	c := f.client()
	c.Send(mcptest.Request(1, "read", `{"timeout_ms":30000}`))
	c.Send(mcptest.Request(2, "send", `{"data":"never"}`))
	require.Equal(t, "1", string(c.Ask(`{"jsonrpc":"2.0","id":1,"method":"ping"}`).ID))
	for _, id := range []int{2, 1} {
		c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
	}
	require.Equal(t, "3", string(c.Ask(mcptest.Request(3, "status", `{}`)).ID))
	require.Empty(t, device.Drain())
}

func TestQueuedWorkOfAClientThatLeftIsSkipped(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	holder, leaver := f.client(), f.client()
	holder.Send(mcptest.Request(1, "send_command", `{"command":"AT","timeout_ms":30000}`))
	device.Expect("AT\r\n")
	leaver.Send(mcptest.Request(1, "send", `{"data":"never"}`))
	rig.Eventually(t, "the send is queued", func() bool { return len(target.Queue()) == 2 })
	require.NoError(t, leaver.Close())
	rig.Eventually(t, "the client is gone", func() bool { return len(f.Clients()) == 1 })
	device.Say("OK\r\n")
	require.Nil(t, holder.Response().Error)
	require.Empty(t, device.Drain())
}

func TestTheEleventhClientIsToldAndClosed(t *testing.T) {
	f := start(t)
	var last *mcptest.Client
	for range transport.MaxTCPClients {
		last = f.client()
	}
	extra := mcptest.Dial(t, f.tcp)
	require.Contains(t, extra.Ask(mcptest.Request(1, "status", `{}`)).Error.Message, "Too many clients")
	_, open := extra.Next()
	require.False(t, open)
	require.NoError(t, last.Close())
	rig.Eventually(t, "the slot is free", func() bool {
		return mcptest.Dial(t, f.tcp).Ask(mcptest.Request(1, "status", `{}`)).Error == nil
	})
}

func TestAWebPageCannotPostToTheTCPPort(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	c := mcptest.Dial(t, f.tcp)
	c.Send("POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + mcptest.Request(1, "send", `{"data":"x"}`))
	_, open := c.Next()
	require.False(t, open)
	require.Empty(t, device.Drain())
}

func TestPushesFollowThePortsLife(t *testing.T) {
	f, device := start(t), rig.NewPty(t)
	c, silent := f.client(), mcptest.Dial(t, f.tcp)
	c.Call("connect", fmt.Sprintf(`{"port":%q}`, device.Name))
	device.Say("HELLO")
	rig.Eventually(t, "the data is pushed", func() bool { return c.Pushed() == "HELLO" })
	push := c.Notified("serial_data")[0].Params
	require.Equal(t, 5, push.Length)
	require.Regexp(t, `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}$`, push.Timestamp)
	require.Equal(t, "48 45 4C 4C 4F", c.Call("read", `{}`), "a push consumes nothing")

	c.Send(mcptest.Request(1, "read", `{"timeout_ms":30000}`))
	require.NoError(t, device.Close())
	require.Contains(t, c.Response().Error.Message, "the device is gone")
	rig.Eventually(t, "the loss is announced", func() bool { return len(c.Notified("serial_event")) == 2 })
	c.Call("disconnect", `{}`)
	rig.Eventually(t, "the close is announced", func() bool { return len(c.Notified("serial_event")) == 3 })
	events := c.Notified("serial_event")
	require.Equal(t, "opened error closed", events[0].Params.Event+" "+events[1].Params.Event+" "+events[2].Params.Event)
	require.True(t, *events[0].Params.Success)
	require.Equal(t, "Connected to "+device.Name, events[0].Params.Message)
	require.Equal(t, "127.0.0.1", events[2].Params.ClientIP)
	require.Empty(t, silent.Pushed(), "pushes start after initialize")
}

func TestAggregationJoinsAPacketIntoOnePush(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	f.Set("rx_auto_aggregate", "true", "rx_aggregate_ms", "700")
	c := f.client()
	for _, part := range []string{"a", "b", "c"} {
		rig.Deliver(device, target, part)
	}
	rig.Eventually(t, "the packet is pushed", func() bool { return c.Pushed() == "abc" })
	require.Len(t, c.Notified("serial_data"), 1)
}

func TestAStuckClientSlowsNobodyAndIsToldOfItsGap(t *testing.T) {
	f := start(t)
	f.Set("scrollback_mb", "2")
	device, _ := f.OpenPty()
	stuck, err := new(net.Dialer).DialContext(t.Context(), "tcp", f.tcp)
	require.NoError(t, err)
	defer func() { _ = stuck.Close() }()
	_, err = stuck.Write([]byte(`{"jsonrpc":"2.0","id":1,"method":"initialize"}` + "\n"))
	require.NoError(t, err)
	healthy, block := f.client(), strings.Repeat("x", 1<<20)
	for sent := 1; sent <= 12; sent++ {
		device.Say(block)
		rig.Eventually(t, "the healthy client has it all", func() bool { return len(healthy.Pushed()) == sent<<20 })
	}
	require.NoError(t, stuck.SetReadDeadline(time.Now().Add(rig.Patience)))
	for lines := json.NewDecoder(stuck); ; {
		var m mcptest.Message
		require.NoError(t, lines.Decode(&m))
		if m.Params.BytesLost > 0 {
			return
		}
	}
}

func TestAnAddressInUseIsNamed(t *testing.T) {
	first, second := start(t), start(t)
	require.ErrorContains(t, second.server.TCP.Listen(t.Context(), first.tcp), first.tcp)
	require.NoError(t, first.server.TCP.Listen(t.Context(), Off))
	require.NoError(t, second.server.TCP.Listen(t.Context(), first.tcp))
}

func TestTCPAsksForTheToken(t *testing.T) {
	f := start(t, func(o *Options) { o.Token = "s3cret" })
	device, target := f.OpenPty()
	for _, first := range []string{
		mcptest.Request(1, "send", `{"data":"x"}`), `{"jsonrpc":"2.0","id":1,"method":"ping"}`,
		`{"jsonrpc":"2.0","id":1,"method":"initialize"}`,
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"token":"s3cre"}}`,
	} {
		c := mcptest.Dial(t, f.tcp)
		rig.Deliver(device, target, "private")
		require.Contains(t, c.Ask(first+"\n"+mcptest.Request(2, "send", `{"data":"x"}`)).Error.Message, "Unauthorized")
		_, open := c.Next()
		require.False(t, open)
		require.Empty(t, c.Pushed())
	}
	c := mcptest.Dial(t, f.tcp)
	require.Nil(t, c.Ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"token":"s3cret"}}`).Error)
	c.Call("send", `{"data":"ok"}`)
	require.Equal(t, "ok\r\n", device.Drain())
}

func TestAWriteNeverGoesToABoardThatItWasNotMeantFor(t *testing.T) {
	f := start(t)
	first, _ := f.OpenPty()
	second := rig.NewPty(t)
	script, other := f.client(), f.client()
	script.Send(mcptest.Request(1, "read", `{"timeout_ms":30000}`))
	script.Send(mcptest.Request(2, "send", `{"data":"for the first"}`))
	script.Ask(`{"jsonrpc":"2.0","id":3,"method":"ping"}`)
	other.Call("serial_open", fmt.Sprintf(`{"port":%q}`, second.Name))
	first.Say("x")
	script.Response()
	require.Nil(t, script.Response().Error)
	first.Expect("for the first\r\n")

	script.Send(mcptest.Request(1, "read", `{"timeout_ms":1000}`))
	for id := range 2 {
		script.Send(mcptest.Request(id, "send", `{"data":"queued for the first"}`))
	}
	script.Ask(`{"jsonrpc":"2.0","id":3,"method":"ping"}`)
	require.NoError(t, f.PointAssistants(t.Context(), f.Roster().Active))
	read, told := script.Response(), script.Response().Error
	require.NotNil(t, told)
	if read.Error != nil { // It had not begun yet, so it was the first to hear.
		require.Contains(t, told.Message, "while this call was waiting")
		told = read.Error
	}
	require.Contains(t, told.Message, "pointed assistants away from "+first.Name)
	require.Contains(t, script.Response().Error.Message, "while this call was waiting")

	script.Fails("connect", `{"port":"/no/such/port"}`, -1, "no such port")
	script.Fails("send", `{"data":"for the missing one"}`, -1, "Not connected")
	require.Empty(t, first.Drain()+second.Drain())
}

func TestAListenerStaysWhereItIsIfTheNewAddressIsWrong(t *testing.T) {
	f := start(t)
	ai := f.client()
	for _, wrong := range []string{"127.0.0.1;9527", f.http} {
		require.Error(t, f.server.TCP.Listen(t.Context(), wrong))
		address, isOn, fault := f.server.TCP.State()
		require.True(t, address == f.tcp && isOn && fault == nil)
		ai.Call("serial_status", `{}`)
	}
}
