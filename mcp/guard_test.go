package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/rig"
	"serialdeck/mcp/internal/tools"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// limited is a map whose one row allows 0 to 120.
var limited = regmap.Map{Name: "drive", Brand: "Generic", Slave: 1, Rows: []regmap.Row{
	{Name: "Speed", Address: "9", Limits: regmap.Limits{Min: regmap.Some(0.0), Max: regmap.Some(120.0)}},
}}

// Every tool is in attempts, or TestNoToolKeyOrTransportGetsAroundTheEngineer fails.
func TestNoToolOrJobGetsPastListenOnlyOrARowsLimits(t *testing.T) {
	local := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(local, []byte("kept"), 0o600))
	all := attempts(local)
	all["serial_script"] = []attempt{{changes, `{"source":"send('x')"}`}}
	jobs := [][2]string{
		{"auto_send_payload", "x"},
		{"auto_send_interval_ms", "10"},
		{"auto_send_enabled", "true"},
		{"auto_reply_pattern", "ping"},
		{"auto_reply_response", "x"},
		{"auto_reply_enabled", "true"},
	}
	all["set_config"] = nil
	for _, pair := range jobs {
		all["set_config"] = append(all["set_config"], attempt{
			changes, fmt.Sprintf(`{"key":%q,"value":%q}`, pair[0], pair[1]),
		})
	}
	for _, guard := range []string{"listen only", "limits"} {
		for _, tool := range tools.All() {
			t.Run(guard+"/"+tool.Name, func(t *testing.T) {
				t.Parallel()
				f := start(t)
				f.Attended = false
				device, target := f.OpenPty()
				f.Set("modbus_timeout_ms", "10", "listen_only", fmt.Sprint(guard == "listen only"))
				require.NoError(t, f.PLC.Table(target.Port).SetMap(limited))
				client := f.client()
				for _, a := range all[tool.Name] {
					if tool.Name != "serial_detect" && a.does != looks { // With no probe it only takes time.
						client.Try(tool.Name, strings.Replace(a.arguments, `"value":1}`, `"value":999}`, 1))
					}
				}
				client.Try("serial_detect", `{"probe":"x","baud_rates":[115200]}`)
				device.Say("ping")
				sent := []byte(device.Drain())
				for ; guard == "limits" && len(sent) >= 8 && modbus.Intact(sent[:8]); sent = sent[8:] {
					require.False(t, modbus.Function(sent[1]).Writes(), "% X", sent)
				}
				require.Empty(t, sent)
			})
		}
	}
}

func TestRawBytesOnAPortWithLimitsTakeTheEngineersYes(t *testing.T) {
	f := start(t)
	device, target := f.OpenPty()
	require.NoError(t, f.PLC.Table(target.Port).SetMap(limited))
	client := f.client()
	written := rig.Async(func() (string, error) { return client.Call("serial_write", `{"data":"x"}`), nil })
	rig.Eventually(t, "the engineer is asked", func() bool { return len(f.Gate.Questions()) == 1 })
	f.Gate.Questions()[0].Answer(access.AllowOnce)
	device.Expect("x")
	_, _ = written()
}

func TestAMapThatAnAssistantAddsIsNotPolledAfterAPause(t *testing.T) {
	f := start(t)
	target := f.Open(new(rig.Slave).Plug(t).Name)
	table := f.PLC.Table(target.Port)
	require.NoError(t, table.SetMap(limited))
	table.Poll(time.Millisecond)
	f.client().Call("plc_map",
		`{"action":"import","name":"theirs","csv":"name,address\nx,77","numbering":"wire","show":true}`)
	readAt := func(row int) time.Time { return table.AppendRows(nil)[row].At }
	awaitRound := func() {
		for range 2 {
			since := time.Now()
			rig.Eventually(t, "the engineer's row is read", func() bool { return readAt(0).After(since) })
		}
	}
	awaitRound()
	require.NoError(t, f.SetAccess(t.Context(), access.Full, true))
	awaitRound()
	last := readAt(1)
	require.NotZero(t, last)
	awaitRound()
	require.Equal(t, last, readAt(1))
}

func TestACallerWhoMayBeAnotherUserReachesNoFileUnasked(t *testing.T) {
	f := start(t)
	f.Attended = false
	f.AI.MarkUnverified()
	_, err := f.Roots.Permit(t.Context(), f.AI, "", "read", filepath.Join(t.TempDir(), "f"))
	require.ErrorContains(t, err, "--token-file")
}
