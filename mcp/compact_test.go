package mcp

import (
	"encoding/json"
	"fmt"
	"regexp"
	"serialdeck/core/app/workspace"
	"serialdeck/core/port/demo"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// compact returns what a client that shows only fields shows of a call on the compact endpoint.
func (f *fixture) compact(tool, arguments string) string {
	f.t.Helper()
	var given map[string]json.RawMessage
	require.NoError(f.t, json.Unmarshal([]byte(arguments), &given))
	texts := map[string]string{}
	for name, value := range given {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		texts[name] = text
	}
	outcome, err := (&Remote{Address: f.http, Compact: true}).Call(f.t.Context(), tool, texts)
	require.NoError(f.t, err)
	return string(outcome.StructuredContent)
}

func TestACompactReplyIsGivenOnceAndCutWithTheWayToTheRest(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	converse(device, func(line string) string {
		var reply strings.Builder
		for i := range map[string]int{"short": 400, "long": 2400}[line] {
			fmt.Fprintf(&reply, "line %04d of the reply\r\n", i)
		}
		if line == "binary" {
			reply.WriteString("\xFF\x00")
		}
		return reply.String() + "=> "
	})
	short := f.compact("serial_run_command", `{"command":"short","until":"=> "}`)
	require.Equal(t, 400, strings.Count(short, "of the reply"))
	require.NotRegexp(t, `raw_data|"hex"`, short)
	require.Contains(t, string(f.bare("serial_run_command", `{"command":"short","until":"=> "}`).Result.StructuredContent),
		"raw_data")
	require.Contains(t, f.compact("serial_run_command", `{"command":"binary","until":"=> "}`), "FF 00")

	long := f.compact("serial_run_command", `{"command":"long","until":"=> "}`)
	require.LessOrEqual(t, len(long), 16000)
	require.Regexp(t, `line 0000.*left out.*line 2399.*"truncated":true`, long)
	next := regexp.MustCompile(`from_offset (\d+)`)
	seen := 0
	for page := long; next.MatchString(page); seen += strings.Count(page, "of the reply") {
		page = f.compact("serial_history", fmt.Sprintf(`{"from_offset":%s,"compact":true}`, next.FindStringSubmatch(page)[1]))
		require.LessOrEqual(t, len(page), 16000)
	}
	require.Equal(t, 2400, seen)
	asked := f.compact("serial_run_command", `{"command":"long","until":"=> ","max_bytes":100000}`)
	require.Equal(t, 2400, strings.Count(asked, "of the reply"))
}

func TestCompactResultsAreSmallStandAloneAndNameTheirPort(t *testing.T) {
	f := start(t)
	f.Boards.OfferDemo()
	f.Open(demo.PLCPort)
	f.Set("modbus_timeout_ms", "5000")
	require.Less(t, len(f.compact("get_config_keys", `{}`)), 2000)
	for _, c := range [][3]string{
		{"modbus_write", `{"address":100,"type":"u64","value":"18446744073709551615"}`, `Wrote 18446744073709551615`},
		{"modbus_read", `{"address":100,"type":"u64"}`, `"values":["18446744073709551615"]`},
		{"modbus_read", `{"address":100,"type":"i16","scale":0.5,"unit":"V"}`, `"values":[-0.5],"unit":"V"`},
		{"modbus_read", `{"address":65535,"quantity":2,"port":"demo:plc"}`, `"error"`},
		{"plc_read", `{"map":"demo"}`, `{"name":"Setpoint","value":23.5,"unit":"°C"}`},
		{"plc_read", `{}`, `the port shows the map \"demo\"`},
		{"serial_frames", `{"preset":"modbus-rtu","count":1}`, `"ok":true,"fields":{"slave":1`},
		{"set_config", `{"key":"dtr","value":true}`, `Set dtr = true`},
		{"get_config", `{"key":"dtr"}`, `"dtr":true`},
		{"serial_script", `{"source":"print(modbus_read(address=100)['values'])"}`, `[65535]`},
	} {
		got := f.compact(c[0], c[1])
		require.Contains(t, got, c[2], c[0])
		require.Contains(t, got, `"port":"demo:plc"`, c[0])
		require.Less(t, len(got), 500, got)
	}
}

func TestAProfilesNameServesAsAPort(t *testing.T) {
	f, device := start(t), rig.NewPty(t)
	save := func(name string) workspace.Profile {
		profile := workspace.Profile{Name: name}
		profile.Device.Name, profile.Settings = device.Name, map[string]string{"baud_rate": "9600"}
		require.NoError(t, f.App.Profiles.Save(t.Context(), profile))
		return profile
	}
	save("Meter")
	ai := f.client()
	require.Contains(t, ai.Refused("serial_write", `{"port":"Meter","data":"x"}`), "not open")
	require.Contains(t, ai.Call("serial_open", `{"port":"meter"}`), `"baud_rate":9600`)
	require.Contains(t, ai.Call("serial_write", `{"port":"Meter","data":"x"}`), device.Name)
	device.Expect("x")

	require.NoError(t, f.App.SaveProfile(t.Context(), f.Roster().Named(device.Name), save("Drive")))
	require.Contains(t, ai.Call("serial_status", `{}`), `"profile":"Drive"`)
	require.Contains(t, ai.Refused("serial_write", `{"port":"Meter","data":"y"}`), "not open")
	require.Contains(t, ai.Refused("serial_open", `{"port":"Meter"}`), "set up as Drive")
	require.Empty(t, device.Drain())
}

func TestACallFromAShellIsNoAI(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	shell := &Remote{Address: f.http, IsCommandLine: true}
	_, err := shell.Call(t.Context(), "serial_write", map[string]string{"data": "make\n"})
	require.NoError(t, err)
	device.Expect("make")
	require.False(t, f.HasAssistant())
	require.Contains(t, f.compact("serial_history", `{}`), `"origin":"command line"`)
	require.True(t, f.HasAssistant())
}

func TestAFramedCommandIsBuiltFromValuesAndGetsItsOwnReply(t *testing.T) {
	f := start(t)
	device, _ := f.OpenPty()
	ai := f.client()
	ai.Call("serial_frames", `{"preset":"slip","save_as":"motor","messages":[`+
		`{"name":"gain","when":"01","reply":"ack","fields":[{"name":"k","at":1,"type":"u16le","scale":0.1,"max":50}]},`+
		`{"name":"ack","when":"81","fields":[{"name":"state","at":1,"type":"u8","states":"0=Idle; 1=Run"}]}]}`)
	require.Contains(t, ai.Refused("serial_frames", `{"preset":"motor","message":"gain","values":{"k":51}}`), "50")
	asking := rig.Async(func() (string, error) {
		return f.compact("serial_frames", `{"preset":"motor","message":"gain","values":{"k":30},"timeout_ms":60000}`), nil
	})
	device.Expect("\xC0\x01\x2C\x01\xC0")
	device.Say("\xC0\x90\x00\xC0\x81\x01\xC0")
	reply, _ := asking()
	require.Contains(t, reply, `"message":"ack","fields":{"state":"Run"}`)
}
