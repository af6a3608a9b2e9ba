package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/app"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type readRow struct {
	Name, State, Unit string
	Value             *string
}

func readRows(t *testing.T, ai *mcptest.Client, arguments string) map[string]string {
	t.Helper()
	_, list, _ := strings.Cut(ai.Call("plc_read", arguments), "\n")
	var rows []readRow
	require.NoError(t, json.Unmarshal([]byte(list), &rows))
	shown := map[string]string{}
	for _, row := range rows {
		shown[row.Name] = row.State
		if row.Value != nil {
			shown[row.Name] = strings.Join(strings.Fields(*row.Value+" "+row.Unit+" "+row.State), " ")
		}
	}
	return shown
}

func openSite(t *testing.T, f *fixture, site *rig.Site) *mcptest.Client {
	t.Helper()
	f.Open(site.Port)
	f.Set("modbus_timeout_ms", "2000")
	return f.client()
}

func TestASunSpecInverterReadsRightWithNothingTyped(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Set(1, 40000, rig.SunSpec()...)
	site.Set(2, 0, 1, 2)
	ai := openSite(t, start(t), site)
	require.Contains(t, ai.Call("plc_map", `{"action":"discover"}`), `"name":"Acme Sol 8K"`)
	rows := readRows(t, ai, `{"map":"Acme Sol 8K"}`)
	for name, want := range map[string]string{
		"A": "12.34 A", "AphC": "not available", "PhVphB": "230.2 V", "W": "8150 W", "Hz": "50.01 Hz", "WH": "65536 Wh",
		"TmpCab": "not available", "TmpSnk": "45.2 C", "St": "4 MPPT", "Evt1": "160 Cabinet open, Over-temperature",
		"mppt.2.DCA": "6.55 A", "mppt.1.DCV": "412 V", "mppt.1.DCWH": "not available", "meter.W": "-2000 W",
		"SN": "not available",
	} {
		assert.Equal(t, want, rows[name], name)
	}
	ai.Fails("plc_write", `{"map":"Acme Sol 8K","device":"DA","value":5}`, -32602, "read-only")
	require.Contains(t, ai.Refused("plc_map", `{"action":"discover","slave_id":2}`), "no SunSpec marker")
}

func TestAnImportOverAMapShowsWhatChangesAndAsksNothingTwice(t *testing.T) {
	f := start(t)
	ai := f.client()
	const first = `"name":"pump","csv":"Title,Address,Type,Gain\nFlow,1,2,10\nOld,2,2,1"`
	refusal := ai.Refused("plc_map", `{"action":"import",`+first+`}`)
	require.Regexp(t, `(?s)"Gain".*words.type: .*"2"`, refusal)
	ai.Call("plc_map", `{"action":"import",`+first+`,"columns":{"Gain":"divisor"},"words":{"type":{"2":"i16"}}}`)
	var again struct{ Changes []regmap.Change }
	ai.Into(&again, "plc_map",
		`{"action":"import","preview":true,"name":"pump","csv":"Title,Address,Type,Gain\nFlow,1,2,100\nNew,3,2,1"}`)
	require.Equal(t, []regmap.Change{
		{Name: "Flow", Kind: "changed", Detail: "scale 0.1 → 0.01"},
		{Name: "Old", Kind: "removed"},
		{Name: "New", Kind: "added"},
	}, again.Changes)
}

const driveMap = `{"action":"import","name":"drive","csv":"name,address,max,writable,bits\nRun command,0,,true,\n` +
	`Ramp,1,100,true,\nTop speed,2,,true,\nBoost,3,,true,4-7\nSlave address,4,,true,\nHours,5,,false,"}`

type restored struct {
	Written, Failed []struct{ Name, Now, Error string }
	NotTried        int `json:"not_tried"`
}

func restore(t *testing.T, ai *mcptest.Client, arguments string) (r restored) {
	t.Helper()
	answer := ai.Try("plc_snapshot", `{"action":"restore","name":"good",`+arguments+`}`)
	require.NoError(t, json.Unmarshal([]byte(answer.Result.Content[0].Text), &r), answer.Result.Content[0].Text)
	require.Equal(t, len(r.Failed) > 0, answer.Result.IsError)
	return r
}

func TestASnapshotIsComparedAndOnlyTheNamedDifferencesAreRestored(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Set(1, 0, 1, 50, 1500, 0x30, 1, 900)
	for slave := 2; slave <= 4; slave++ {
		site.Set(slave, 0, 0, 10, 1500, 0x1F01, uint16(slave), 0)
	}
	ai := openSite(t, start(t), site)
	ai.Call("plc_map", driveMap)
	ai.Call("plc_snapshot", `{"action":"save","name":"good","map":"drive"}`)
	require.Contains(t, ai.Refused("plc_snapshot", `{"action":"save","name":"good","map":"drive"}`), "overwrite")

	var compared struct {
		Differences []struct{ Name, Saved, Now, Caution string }
	}
	ai.Into(&compared, "plc_snapshot", `{"action":"compare","name":"good","slave_id":2}`)
	require.Equal(t, "[{Run command 1 0 it may start or stop the machine} {Ramp 50 10 } {Boost 3 0 } "+
		"{Slave address 1 2 it may change the bus address} {Hours 900 0 }]", fmt.Sprint(compared.Differences))

	holds := func(slave int, want string) {
		t.Helper()
		require.Contains(t, ai.Call("modbus_read", fmt.Sprintf(`{"slave_id":%d,"address":0,"quantity":6}`, slave)), want)
	}
	require.Contains(t, ai.Refused("plc_snapshot", `{"action":"restore","name":"good","slave_id":2}`), "rows is required")
	require.Empty(t, restore(t, ai, `"slave_id":2,"rows":["Ramp"],"preview":true`).Written)
	require.Len(t, restore(t, ai, `"slave_id":2,"to_slave_id":3,"rows":["Ramp","Slave address"]`).Failed, 1)
	require.Len(t, restore(t, ai, `"slave_id":2,"rows":["Ramp","Hours"]`).Failed, 1)
	holds(2, "[0, 10, 1500, 7937, 2, 0]")
	require.Len(t, restore(t, ai, `"slave_id":2,"to_slave_id":3,"rows":["ramp","Top speed","Boost"]`).Written, 4)
	holds(3, "[0, 50, 1500, 7985, 3, 0]")
	holds(4, "[0, 10, 1500, 7937, 4, 0]")

	ai.Call("plc_snapshot", `{"action":"save","name":"today","map":"drive","slave_id":3}`)
	require.Contains(t, ai.Call("plc_snapshot", `{"action":"compare","name":"good","other":"today"}`), `"same":3`)
}

func TestARestoreIsJudgedByReadingBackAndKeepsTodaysLimits(t *testing.T) {
	f, slave := start(t), &rig.Slave{Most: 1}
	f.Open(slave.Plug(t).Name)
	f.Set("modbus_timeout_ms", "2000")
	ai := f.client()
	ai.Call("plc_map", `{"action":"import","name":"m","csv":"name,address\nFirst,7\nSecond,1\nThird,9"}`)
	ai.Call("plc_snapshot", `{"action":"save","name":"good","map":"m"}`)
	for _, address := range []int{7, 1, 9} {
		ai.Call("modbus_write", fmt.Sprintf(`{"address":%d,"value":0}`, address))
	}
	stopped := restore(t, ai, `"rows":["First","Second"]`)
	require.Contains(t, stopped.Failed[0].Error, "the device holds 1")
	require.Equal(t, 1, stopped.NotTried)
	require.Zero(t, slave.Holding(1))

	m, err := f.PLC.Maps.Get("m")
	require.NoError(t, err)
	m.Rows = slices.Clone(m.Rows)
	m.Rows[2].Max = regmap.Some(5.0)
	require.NoError(t, f.PLC.Maps.Save(t.Context(), m))
	goneOn := restore(t, ai, `"rows":["First","Second","Third"],"go_on":true`)
	require.Contains(t, goneOn.Failed[0].Error, "at most 5")
	require.Equal(t, "Second", goneOn.Written[0].Name)
	require.Zero(t, slave.Holding(9))

	page := filepath.Join(t.TempDir(), "report.html")
	ai.Call("serial_report", fmt.Sprintf(`{"local_path":%q}`, page))
	report, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Contains(t, string(report), "but read back as [1]")
}

func TestARestoreSeesWhatALaterWriteHasUndoneAndGivesTheCommandLast(t *testing.T) {
	f, slave := start(t), &rig.Slave{Clears: map[int]int{3: 4}}
	f.Open(slave.Plug(t).Name)
	f.Set("modbus_timeout_ms", "2000")
	ai := f.client()
	ai.Call("plc_map", `{"action":"import","name":"m","csv":"name,address\nRun,2\nControl macro,3\nRamp,4"}`)
	ai.Call("plc_snapshot", `{"action":"save","name":"good","map":"m"}`)
	ai.Call("modbus_write", `{"address":2,"value":0}`)
	ai.Call("modbus_write", `{"address":3,"value":0}`)
	ai.Call("modbus_write", `{"address":4,"value":4}`)
	undone := restore(t, ai, `"rows":["Run","Control macro","Ramp"]`)
	require.Equal(t, "[{Ramp 0 a later write has changed it to 0}]", fmt.Sprint(undone.Failed))
	require.Equal(t, 1, undone.NotTried)
	require.Zero(t, slave.Holding(2), "the machine was not started")
}

func TestARestoreAsksTheEngineerOnce(t *testing.T) {
	f, slave := start(t), &rig.Slave{}
	f.Open(slave.Plug(t).Name)
	f.Set("modbus_timeout_ms", "2000")
	ai := f.client()
	ai.Call("plc_map", `{"action":"import","name":"m","csv":"name,address\nFirst,7\nSecond,8"}`)
	ai.Call("plc_snapshot", `{"action":"save","name":"good","map":"m"}`)
	ai.Call("modbus_write", `{"address":7,"values":[1,2]}`)
	require.NoError(t, f.SetAccess(t.Context(), access.Ask, false))
	ai.Send(mcptest.Request(1, "plc_snapshot", `{"action":"restore","name":"good","rows":["First","Second"]}`))
	rig.Eventually(t, "it asks", func() bool { return len(f.Gate.Questions()) > 0 })
	question := f.Gate.Questions()[0]
	require.Contains(t, question.Detail, "Slave 1, Second: 2 → 8")
	question.Answer(access.AllowOnce)
	require.Contains(t, ai.Response().Result.Content[0].Text, `"total_written":2`)
}

func TestFaultsAreOnRecordAfterARestart(t *testing.T) {
	t.Parallel()
	site, dir, configDir := rig.NewSite(t), t.TempDir(), t.TempDir()
	site.Set(1, 0, 200, 0)
	site.Set(2, 0, 210, 0)
	boot := func() *fixture {
		return serve(t, rig.NewBench(t, func(o *app.Options) { o.HistoryDir, o.ConfigDir = dir, configDir }))
	}
	f := boot()
	ai := openSite(t, f, site)
	ai.Call("plc_map", `{"action":"import","name":"<b>tank</b>",`+
		`"csv":"name,address,scale,unit,alarm_high\n<script>Heat</script>,0,0.1,°C,80\nValve,1,,,"}`)
	for slave := 1; slave <= 2; slave++ {
		ai.Call("plc_map", fmt.Sprintf(`{"action":"poll","name":"<b>tank</b>","slave_id":%d,"every_ms":50}`, slave))
	}
	happens := func(note string) {
		t.Helper()
		rig.Eventually(t, note, func() bool {
			j := f.Roster().Ports[0].Journal
			return slices.ContainsFunc(slices.Collect(j.Records(0, j.End())), func(r journal.Record) bool {
				return strings.HasPrefix(string(r.Data), note)
			})
		})
	}
	rig.Eventually(t, "both are read", func() bool { return len(f.PLC.Counters(f.Roster().Ports[0])) == 2 })
	ai.Call("modbus_write", `{"address":1,"value":7}`)
	site.Set(1, 0, 950)
	happens("Alarm on slave 1")
	site.Set(1, 0, 200)
	happens("Slave 1: <script>Heat</script> is back to normal")
	f.Set("modbus_timeout_ms", "300")
	site.Mute(2, true)
	happens("Slave 2 does not answer")
	ai.Fails("modbus_read", `{"slave_id":2,"address":0}`, -1, "Check its power")
	site.Mute(2, false)
	happens("Slave 2 answers again")
	f.App.Close(t.Context())

	f = boot()
	ai = f.client()
	var past struct {
		Rows []struct {
			Min, Max          float64
			Samples, Failures int
		}
	}
	ai.Into(&past, "plc_read", fmt.Sprintf(`{"port":%q,"map":"<b>tank</b>","since":"all"}`, site.Port))
	require.Equal(t, []float64{20, 95}, []float64{past.Rows[0].Min, past.Rows[0].Max})
	ai.Into(&past, "plc_read", fmt.Sprintf(`{"port":%q,"map":"<b>tank</b>","slave_id":2,"since":"all"}`, site.Port))
	require.Positive(t, past.Rows[0].Failures)

	path := filepath.Join(t.TempDir(), "report.html")
	ai.Call("serial_report", fmt.Sprintf(`{"port":%q,"since":"all","local_path":%q}`, site.Port, path))
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Regexp(t, `<td>2<td class="text">No answer <small>last heard`, string(page))
	require.Contains(t, string(page), "&lt;script&gt;Heat&lt;/script&gt; too high: 95 °C")
	require.Regexp(t, `tester<td>1<td class="text">Valve = 7 \(holding 1 = 7\)<td[^>]*>acknowledged`, string(page))
	require.NotRegexp(t, `<script|<b>tank|https?:`, string(page))

	p := f.Open(site.Port).Port
	require.NoError(t, f.PLC.Table(p).ShowSaved([]regmap.Use{{Map: "<b>tank</b>", Slave: 1}}))
	rig.Eventually(t, "the alarms and the trend are back", func() bool {
		return len(f.PLC.Alarms(p)) >= 2 && slices.Contains(f.PLC.Table(p).AppendRows(nil)[0].Trend, 20)
	})
	require.Contains(t, ai.Call("serial_status", `{}`), `"kind":"alarm_high"`)
	f.PLC.Acknowledge(p, f.PLC.Alarms(p)[:1])
	require.NotEmpty(t, f.PLC.Alarms(p), "one was not seen")
	f.PLC.Acknowledge(p, f.PLC.Alarms(p))
	require.Empty(t, f.PLC.Alarms(p))
}

func TestAReportNeverTakesAnEchoForAnAcknowledgement(t *testing.T) {
	for want, slave := range map[string]*rig.Slave{
		"acknowledged": {Echoes: true}, "not confirmed": {Echoes: true, Absent: true}, "refused": {Echoes: true, Refuses: 3},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f, path := start(t), filepath.Join(t.TempDir(), "report.html")
			f.Open(slave.Plug(t).Name)
			f.Set("modbus_timeout_ms", "700")
			f.client().Try("modbus_write", `{"address":1,"value":7}`)
			require.Contains(t, f.client().Call("serial_report", fmt.Sprintf(`{"local_path":%q}`, path)), `"writes":1`)
			page, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Regexp(t, `holding 1 = 7<td[^>]*>`+want, string(page))
		})
	}
}

func TestAReportOfASoakHasItsBootsCrashesAndValues(t *testing.T) {
	f, path := start(t), filepath.Join(t.TempDir(), "report.html")
	device, target := f.OpenPty()
	for number := 10; number < 16; number++ {
		rig.Deliver(device, target, rig.ESP32Boot(number))
	}
	ai := f.client()
	ai.Call("serial_write", `{"data":"<reboot>\r"}`)
	require.Contains(t, ai.Call("serial_report", fmt.Sprintf(`{"local_path":%q}`, path)), `"boots":6,"crashes":1`)
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Regexp(t, `(?s)<h2>Crashes.*tester<td><code>&lt;reboot&gt;.*<b>vbat</b><br><small>From 2104`, string(page))
}
