//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// onPort starts the app with an empty config, and returns a client that has opened a port.
func onPort(t *testing.T, name string, args ...string) (*process, *mcptest.Client) {
	t.Helper()
	app := startHeadless(t, args...)
	ai := app.client("ai")
	ai.Call("serial_open", fmt.Sprintf(`{"port":%q}`, name))
	return app, ai
}

func TestASlowSlaveGivesItsOwnValues(t *testing.T) {
	t.Parallel()
	_, ai := onPort(t, (&rig.Slave{Delay: 500 * time.Millisecond}).Plug(t).Name)
	for range 2 {
		_, list, _ := strings.Cut(ai.Call("plc_read", `{"brand":"Generic","devices":["100","200","300","400"]}`), "\n")
		var rows []struct{ Name, Value string }
		require.NoError(t, json.Unmarshal([]byte(list), &rows))
		require.Len(t, rows, 4)
		for _, row := range rows {
			require.Equal(t, row.Name, row.Value, list)
		}
	}
}

func TestABitWriteIsNotBuiltOnALateReply(t *testing.T) {
	t.Parallel()
	meter := &rig.Slave{Delay: 500 * time.Millisecond}
	_, ai := onPort(t, meter.Plug(t).Name)
	ai.Fails("modbus_read", `{"address":43968}`, -1, "No response")
	ai.Call("modbus_write", `{"address":1,"bit":1,"value":1}`)
	require.EqualValues(t, 3, meter.Holding(1))
	require.Len(t, meter.Writes(), 1)
}

func TestAnAdaptersEchoAcknowledgesNoFirstWrite(t *testing.T) {
	for name, c := range map[string]struct {
		slave       *rig.Slave
		call, fault string
	}{
		"no slave":     {&rig.Slave{Echoes: true, Absent: true}, `{"address":5,"value":500}`, "No response"},
		"a coil":       {&rig.Slave{Echoes: true, Absent: true}, `{"address":5,"value":1,"table":"coil"}`, "No response"},
		"an exception": {&rig.Slave{Echoes: true, Refuses: 3}, `{"address":5,"value":500}`, "exception 03"},
		"a slave":      {&rig.Slave{Echoes: true}, `{"address":5,"value":500}`, ""},
		"no echo":      {&rig.Slave{}, `{"address":5,"value":500}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, ai := onPort(t, c.slave.Plug(t).Name)
			if c.fault != "" {
				ai.Fails("modbus_write", c.call, -1, c.fault)
				return
			}
			ai.Call("modbus_write", c.call)
			require.Len(t, c.slave.Writes(), 1)
		})
	}
}

// askOverTCP sends a Modbus TCP request, and returns the reply.
func askOverTCP(t *testing.T, conn net.Conn, r modbus.Request) modbus.Message {
	t.Helper()
	_, err := conn.Write(modbus.TCP.Encode(r.Message()))
	require.NoError(t, err)
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(rig.Patience)))
	frame := make([]byte, 260)
	n, err := conn.Read(frame)
	require.NoError(t, err)
	reply, whole := modbus.TCP.Decode(frame[:n])
	require.True(t, whole)
	return reply
}

func writeOf(address int, value uint16) modbus.Request {
	request, _ := modbus.Write(1, modbus.Holding, address, []uint16{value})
	return request
}

// startGateway returns the app, and a client of its gateway to a port.
func startGateway(t *testing.T, name string, args ...string) (*process, net.Conn) {
	t.Helper()
	address := rig.FreeAddress(t)
	app := startHeadless(t, append(args, "--share", name+"=modbus://"+address)...)
	ai := app.client("watcher")
	rig.Eventually(t, "the gateway runs", func() bool {
		return strings.Contains(ai.Call("serial_status", `{}`), "gateway")
	})
	return app, rig.Dial(t, address)
}

func TestTheGatewayPassesNoEchoForAnAcknowledgement(t *testing.T) {
	t.Parallel()
	_, client := startGateway(t, (&rig.Slave{Echoes: true, Absent: true}).Plug(t).Name)
	require.Equal(t, []byte{modbus.NoGatewayReply}, askOverTCP(t, client, writeOf(5, 500)).Data)
}

func TestTheSimulatorAnswersOnceAndInItsTime(t *testing.T) {
	t.Parallel()
	master := rig.NewPty(t)
	_, ai := onPort(t, master.Name)
	ai.Call("serial_configure", `{"baud_rate":1200}`)
	ai.Call("modbus_serve", `{"action":"start"}`)
	ask := func(m modbus.Message) string {
		master.Say(string(modbus.RTU.Encode(m)))
		return master.Drain()
	}
	write := string(modbus.RTU.Encode(writeOf(1, 7).Message()))
	began := time.Now()
	master.Say(write)
	master.Expect(write)
	require.Greater(t, time.Since(began), 29*time.Millisecond, "3.5 characters come first")
	master.Say(write) // The adapter's echo.
	require.Empty(t, master.Drain())

	require.Equal(t, "\x01\xab\x03", ask(modbus.Identify(1, 9, 0).Message())[:3])
	one, _ := modbus.RTU.Decode([]byte(ask(modbus.Identify(1, 4, 2).Message())))
	objects, _, _, err := modbus.ParseIdentity(one.Data)
	require.NoError(t, err)
	require.Equal(t, []modbus.Object{{ID: 2, Text: "simulated"}}, objects)
}

// serveOnce answers one Modbus TCP request on each connection, and hangs up.
func serveOnce(t *testing.T, change func(frame []byte)) (url string, requests *atomic.Int32) {
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	requests = new(atomic.Int32)
	served := rig.Async(func() (int, error) {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return 0, err
			}
			frame := make([]byte, 12)
			if _, err := io.ReadFull(conn, frame); err == nil {
				requests.Add(1)
				frame = append(frame[:5], 5, 1, 3, 2, 0, 42)
				change(frame)
				_, _ = conn.Write(frame)
			}
			_ = conn.Close()
		}
	})
	t.Cleanup(func() {
		_ = socket.Close()
		_, _ = served()
	})
	return socket.Addr().String(), requests
}

func TestAModbusTCPServerMayHangUpAndItsWrongIDIsNamed(t *testing.T) {
	t.Parallel()
	address, requests := serveOnce(t, func([]byte) {})
	_, ai := onPort(t, "modbus://"+address, "--allow-host", address)
	for range 3 {
		require.Contains(t, ai.Call("modbus_read", `{"address":0}`), "[42]")
		time.Sleep(300 * time.Millisecond) // The connection is idle.
	}
	require.EqualValues(t, 3, requests.Load())

	address, _ = serveOnce(t, func(frame []byte) { frame[0], frame[1] = frame[1], frame[0] })
	_, ai = onPort(t, "modbus://"+address, "--allow-host", address)
	ai.Fails("modbus_read", `{"address":0}`, -1, "swaps its bytes")
}

func TestAServerLikeESPLinkIsRefusedBeforeAByteReachesItsUART(t *testing.T) {
	t.Parallel()
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = socket.Close() }()
	toUART := rig.Async(func() (uart []byte, err error) {
		conn, err := socket.Accept()
		for command := make([]byte, 3); err == nil; {
			_, err = io.ReadFull(conn, command)
			switch {
			case err != nil:
			case string(command) == "\xff\xfb\x2c":
				_, err = conn.Write([]byte("\xff\xfd\x2c"))
			case string(command[:2]) == "\xff\xfb":
				_, err = conn.Write([]byte{0xFF, 0xFE, command[2]})
			default:
				uart = append(uart, command...)
			}
		}
		return uart, conn.Close()
	})
	address := socket.Addr().String()
	ai := startHeadless(t, "--allow-host", address).client("ai")
	require.Contains(t, ai.Refused("serial_open", `{"port":"rfc2217://`+address+`"}`), "tcp://")
	uart, err := toUART()
	require.NoError(t, err)
	require.Empty(t, uart)
}
