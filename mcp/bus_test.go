package mcp

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/core/port/demo"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"serialdeck/mcp/mcptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// mbpoll runs one request at a serial port or a HOST:PORT. Values to write follow the options.
func mbpoll(t *testing.T, place, options string, values ...string) string {
	t.Helper()
	args := append(strings.Fields("-1 -0 -o 5 "+options), "-m", "rtu", "-b", "115200", "-P", "none", place)
	if host, number, err := net.SplitHostPort(place); err == nil {
		args = append(strings.Fields("-1 -0 -o 5 "+options), "-p", number, host)
	}
	out, err := exec.CommandContext(t.Context(), "mbpoll", append(args, values...)...).CombinedOutput()
	require.NotErrorIs(t, err, exec.ErrNotFound)
	return string(out)
}

func (f *fixture) gateway(of session.Target, readOnly bool) string {
	options := share.Options{Address: port.Address{Scheme: port.Modbus, HostPort: "127.0.0.1:0"}, ReadOnly: readOnly}
	address, err := f.App.Share(f.t.Context(), of.Port, options)
	require.NoError(f.t, err)
	return address.HostPort
}

func serveOverTCP(c *mcptest.Client, arguments string) string {
	var started struct{ At string }
	c.Into(&started, "modbus_serve", `{"action":"start","listen":"127.0.0.1:0",`+arguments+`}`)
	return strings.TrimPrefix(started.At, "modbus://")
}

func TestOutsideMastersPassAgainstTheSimulatorAndTheGateway(t *testing.T) {
	f := start(t)
	c := f.client()
	direct, itsEnd := rig.NullModem(t)
	bus, behindGateway := rig.NullModem(t)
	target := f.Open(bus)
	f.Set("modbus_timeout_ms", "5000")
	for _, name := range []string{itsEnd, behindGateway} {
		f.Open(name)
		c.Call("modbus_serve", fmt.Sprintf(`{"action":"start","slave_id":9,"port":%q}`, name))
	}
	c.Call("plc_map", `{"action":"get","name":"demo","slave_id":9,"show":true}`)
	f.PLC.Table(target.Port).Poll(0)

	for _, place := range []string{direct, serveOverTCP(c, `"slave_id":9`), f.gateway(target, false)} {
		rig.CheckWithPymodbus(t, place, 9)
		require.Contains(t, mbpoll(t, place, "-a 9 -r 500", "11", "22"), "Written 2 references", place)
		require.Regexp(t, `\[500\]:\s+11\n\[501\]:\s+22`, mbpoll(t, place, "-a 9 -r 500 -c 2"), place)
	}
	got := c.Call("modbus_serve", fmt.Sprintf(`{"action":"get","port":%q,"devices":["holding:501"]}`, itsEnd))
	require.Regexp(t, `"holding:501":22.*write holding 500 = 11, 22`, got)

	guarded := f.gateway(target, true)
	require.Contains(t, mbpoll(t, guarded, "-a 9 -r 500", "1"), "Illegal function")
	require.Regexp(t, `\[500\]:\s+11`, mbpoll(t, guarded, "-a 9 -r 500"))
	f.PLC.Table(target.Port).StopPolling()
	f.Set("modbus_timeout_ms", "50")
	require.Contains(t, mbpoll(t, guarded, "-a 8 -r 0"), "Target device failed to respond")
}

func TestTheSimulatorMisbehavesOnDemand(t *testing.T) {
	f := start(t)
	c := f.client()
	bus, slaves := rig.NullModem(t)
	f.Open(bus)
	f.Open(slaves)
	c.Call("modbus_serve",
		fmt.Sprintf(`{"action":"start","port":%q,"map":"demo","values":{"holding:1":"ramp 1 60000 60"}}`, slaves))
	c.Call("serial_open", fmt.Sprintf(`{"port":%q}`, bus))
	f.Set("modbus_timeout_ms", "300")
	for _, step := range [][2]string{
		{`"fault":"silence"`, "No response"},
		{`"exception_code":6`, "busy"},
		{`"fault":"bad_crc"`, "hecksum"},
	} {
		c.Call("modbus_serve", `{"action":"set",`+step[0]+`}`)
		c.Fails("modbus_read", `{"address":1}`, -1, step[1])
	}
	require.Regexp(t, `"modbus":\[{"slave":1,"requests":3,"timeouts":1,"bad_checksums":1,"exceptions":1`,
		c.Call("serial_status", `{}`))
	f.Set("modbus_timeout_ms", "5000")
	c.Call("modbus_serve", `{"action":"set","fault":"none"}`)
	first := c.Call("modbus_read", `{"address":1}`)
	rig.Eventually(t, "the ramp rises", func() bool { return c.Call("modbus_read", `{"address":1}`) != first })
	c.Fails("modbus_read", `{"address":9000}`, -1, "illegal data address")
	require.Contains(t, c.Refused("modbus_serve", `{"action":"start","listen":"0.0.0.0:0"}`), "other machines")
}

func TestALateReplyOverTCPNeverAnswersTheNextRequest(t *testing.T) {
	f := start(t)
	c := f.client()
	f.Open("modbus://" + serveOverTCP(c, `"values":{"holding:0":1,"holding:1":2},"delay_ms":400`))
	f.Set("modbus_timeout_ms", "50")
	c.Fails("modbus_read", `{"address":0}`, -1, "No response")
	c.Call("modbus_serve", `{"action":"set","delay_ms":0}`)
	f.Set("modbus_timeout_ms", "5000")
	require.Contains(t, c.Call("modbus_read", `{"address":1,"slave_id":255}`), "Values: [2]")
}

func TestARowsLimitsBindEveryWayToWriteIt(t *testing.T) {
	f := start(t)
	f.Boards.OfferDemo()
	target := f.Open(demo.BusPort)
	f.Set("modbus_timeout_ms", "5000")
	c := f.client()
	c.Fails("modbus_write", `{"slave_id":5,"address":8193,"value":3000}`, -1, "function 16")
	examples := t.TempDir()
	require.NoError(t, os.CopyFS(examples, os.DirFS("../docs/examples")))
	path := filepath.Join(examples, "drive.csv")
	c.Call("plc_map", fmt.Sprintf(`{"action":"import","local_path":%q,"show":true}`, path))

	_, sent := target.Counters()
	for _, call := range [][3]string{
		{"plc_write", `{"map":"drive","device":"Speed setpoint","value":50.01}`, "5 to 50 Hz"},
		{"modbus_write", `{"slave_id":5,"address":8193,"value":499,"function":16}`, "5 to 50 Hz"},
		{"modbus_write", `{"slave_id":5,"address":8192,"value":1}`, "read-only"},
		{"modbus_write", `{"slave_id":5,"address":8192,"bit":10,"value":0}`, "read-only"},
		{"modbus_write", `{"address":8193,"value":9000,"broadcast":true}`, "5 to 50 Hz"},
	} {
		require.Contains(t, c.Try(call[0], call[1]).Error.Message, call[2], call[1])
	}
	_, sentSince := target.Counters()
	require.Equal(t, sent, sentSince)
	require.Contains(t, c.Refused("plc_map", `{"action":"import","name":"drive","csv":"name,address,slave\nRun,8192,5"}`),
		"loosen")

	require.Contains(t,
		c.Try("modbus_write", `{"slave_id":5,"address":8193,"bit":15,"value":1,"function":16}`).Error.Message, "5 to 50 Hz")
	c.Call("plc_write", `{"map":"drive","device":"Run","value":"run"}`)
	reply, err := f.PLC.Do(t.Context(), f.Engineer, target, modbus.Read(5, modbus.Holding, 0x2000, 2))
	require.NoError(t, err)
	require.Equal(t, []uint16{0x0401, 3500}, reply.Values, "only that bit has changed")
	require.Contains(t, c.Call("modbus_read", `{"slave_id":2,"address":100,"quantity":4,"type":"string"}`), "PM-20417")
}

func TestAMapsFramesDoNotGoToAConsoleThatHappensToBeActive(t *testing.T) {
	f := start(t)
	f.Boards.OfferDemo()
	console, target := f.OpenPty()
	rig.Deliver(console, target, "login: ")
	f.Open(demo.PLCPort)
	c := f.client()
	c.Fails("plc_read", `{"map":"demo"}`, -1, "is shown on demo:plc")
	require.Empty(t, console.Drain())
	c.Call("plc_read", `{"map":"demo","port":"demo:plc"}`)
}
