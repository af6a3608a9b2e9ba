//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/bus/event"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startAtSite shows the Registers view of a site's bus.
func startAtSite(t *testing.T, site *rig.Site) (*process, *mcptest.Client) {
	app := startWindow(t, site.Port)
	ai := app.client("assistant")
	app.find("button", "Disconnect")
	ai.Call("set_config", `{"key":"modbus_timeout_ms","value":3000}`)
	app.click("button", "Registers")
	return app, ai
}

// beginImport opens the preview of a file.
func (p *process) beginImport(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.home, name+".csv")
	require.NoError(p.t, os.WriteFile(path, []byte(text), 0o600))
	p.pick("^Map: ", "Import…")
	p.find("entry", "CSV or xlsx")
	p.typeLine(path)
}

func (p *process) saveFileAs(name string) (path string) {
	p.t.Helper()
	path = filepath.Join(p.home, name)
	p.fill(p.find("entry", "^Type or paste a path"), path)
	p.find("text", "^Saved as ")
	return path
}

func (p *process) saveSnapshot(slave int) {
	p.t.Helper()
	p.pick("^Backup$", fmt.Sprintf("Save the values of slave %d…", slave))
	p.find("text", "Every row is read now")
	p.typeLine("good")
	p.find("text", "^good is saved")
}

// restoreSettings writes the plain settings that the comparison has found.
func (p *process) restoreSettings(writes int) {
	p.t.Helper()
	p.click("button", "Tick the settings")
	p.click("button", "Preview the writes…")
	p.find("text", fmt.Sprintf("^Nothing has been written yet. Writes to be made: %d\\.", writes))
	time.Sleep(500 * time.Millisecond)
	p.click("button", "Write")
	p.find("text", fmt.Sprintf("^Written and read back: %d. Failed: 0", writes))
	p.click("button", "Close")
}

func TestASunSpecInverterIsShownWithNothingTyped(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Set(1, 40000, rig.SunSpec()...)
	app, _ := startAtSite(t, site)
	app.pick("^Map: ", "Discover a SunSpec device…")
	app.click("button", "Start")
	app.find("text", "^Acme Sol 8K has .* Model 64999")
	app.click("button", "Close")
	app.cell("A", `^\(?12.34\)?$`)
	app.cell("AphC", "not available")
	app.clickOn(app.cell("W", "^plot$"))
	app.find("cell", "^8150$")
}

func TestADriveWithSixtyParametersIsSwapped(t *testing.T) {
	t.Parallel()
	site, table := rig.NewSite(t), "Title;Register;Kind;Gain\nRun command;1;2;1\nBaud rate;2;2;1\n"
	tuned, factory := []uint16{1, 3}, []uint16{0, 2}
	for n := 3; n <= 60; n++ {
		table += fmt.Sprintf("Setting %d;%d;2;10\n", n, n)
		tuned, factory = append(tuned, uint16(100+n)), append(factory, 7)
	}
	site.Set(1, 1, tuned...)
	app, ai := startAtSite(t, site)
	app.beginImport("drive", table)
	for _, answer := range [][2]string{{"Kind", "type"}, {"Gain", "divisor"}, {`type "2"`, "i16"}} {
		app.clickOn(app.cell(answer[0], "^choose…$"))
		app.click("button", answer[1])
		app.cell(answer[0], "^"+answer[1])
	}
	app.cell("4", `^10\.3$`)
	app.click("button", "Import")
	app.saveSnapshot(1)

	site.Set(1, 1, factory...)
	app.pick("^Backup$", "Compare and restore…")
	app.find("text", "60 of 60 rows differ")
	app.restoreSettings(58)
	app.find("text", "2 of 60 rows differ")
	want := strings.ReplaceAll(fmt.Sprint(append(factory[:2], tuned[2:]...)), " ", ", ")
	require.Contains(t, ai.Call("modbus_read", `{"address":1,"quantity":60}`), want)
}

func TestTenMetersAreSetUpAlike(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Set(1, 0, 1, 200, 15)
	for slave := 2; slave <= 11; slave++ {
		site.Set(slave, 0, uint16(slave), 1, 60)
	}
	app, ai := startAtSite(t, site)
	app.beginImport("meter", "name,address\nMeter number,0\nCT ratio,1\nDemand period,2")
	app.find("text", "^Rows: 3")
	app.click("button", "Import")
	app.saveSnapshot(1)
	app.pick("^Backup$", "Compare and restore…")
	app.fill(app.find("entry", "^1, or 2-11$"), "2-11")
	app.find("cell", "^10/10 it may change the bus address")
	app.restoreSettings(20)
	for slave := 2; slave <= 11; slave++ {
		require.Contains(t, ai.Call("modbus_read", fmt.Sprintf(`{"slave_id":%d,"address":0,"quantity":3}`, slave)),
			fmt.Sprintf("[%d, 200, 15]", slave))
	}
}

func TestAfterARestartAReportShowsWhenAFlakySlaveDroppedOut(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	site.Set(1, 0, 215)
	site.Set(2, 0, 190)
	app, ai := startAtSite(t, site)
	ai.Call("plc_map", `{"action":"import","name":"probe","csv":"name,address,scale,unit\nHeat,0,0.1,°C","show":true}`)
	ai.Call("plc_map", `{"action":"get","name":"probe","slave_id":2,"show":true}`)
	app.click("check", "Poll")
	app.cell("Heat", `^19\.0$`)
	app.choose("File", "Save as a profile…")
	app.shows("check", "Poll the registers at each connect, every 0.5 s", "true")
	app.click("check", "Connect again at start (this resets some boards)")
	app.typeLine("cellar")

	ai.Call("set_config", `{"key":"modbus_timeout_ms","value":400}`)
	site.Mute(2, true)
	app.find("button", "Alarms: ")
	app.click("button", "Why no answer?")
	app.find("text", "(?s)Slave 2.*Check its power")
	app.click("button", "Close")
	site.Mute(2, false)
	site.Set(2, 0, 195)
	app.cell("Heat", `^19\.5$`)

	app = app.restart()
	app.shows("check", "Poll", "true")
	app.click("button", "Log")
	app.clickOn(app.find("button", "Alarms: "))
	app.find("cell", "^No answer$")
	app.click("button", "Acknowledge all")
	app.choose("File", "Write a report…")
	app.click("button", "Save…")
	page, err := os.ReadFile(app.saveFileAs("report.html"))
	require.NoError(t, err)
	require.Regexp(t, `:\d\d<td>2<td class="text">No answer <small>last heard [^<]+</small>\s*<td class="time">`,
		string(page))

	app.choose("File", "Export a project…")
	app.click("button", "Export…")
	path := app.saveFileAs("site.json")
	require.True(t, app.stop(syscall.SIGTERM).Success())
	other := launch(t, app.display)
	other.focus()
	other.choose("File", "Import a project…")
	other.find("entry", "^Type or paste a path")
	other.typeLine(path)
	other.shows("entry", "Its port here. Empty leaves the profile out.", site.Port)
	other.click("button", "Import")
	other.find("text", "^Imported: 2")
	other.click("text", "cellar")
	other.cell("Heat", `^21\.5$`)
}

// polledWeek records so many seconds of 100 rows, in five requests a second, and returns the config folder.
func polledWeek(b *testing.B, seconds int) (configDir string) {
	const rows, inRequest = 100, 20
	configDir = b.TempDir()
	m := regmap.Range{Slave: 1, Table: modbus.Holding, Count: rows}.Map(modbus.Format{Type: "i16", Scale: 0.1})
	m.Name = "plant"
	library, err := regmap.OpenLibrary(configDir)
	require.NoError(b, errors.Join(err, library.Save(b.Context(), m)))
	past, start := rig.NewPast(b, filepath.Join(configDir, "history"), benchBoard), time.Now().Add(-week)
	polled, values := event.MapPolled(1, m.Name), make([]uint16, inRequest)
	past.AppendAt(start, journal.Note, journal.Source{Message: polled}, []byte(polled.Error()))
	for second := range seconds {
		at := start.Add(time.Duration(second) * time.Second)
		for address := 0; address < rows; address += inRequest {
			request := modbus.Read(1, modbus.Holding, address, inRequest)
			for i := range values {
				values[i] = uint16(address + second/(i+1)%500)
			}
			past.AppendAt(at, journal.FrameOut, journal.Source{}, modbus.RTU.Encode(request.Message()))
			past.AppendAt(at, journal.FrameIn, journal.Source{}, modbus.RTU.Encode(request.Answer(values)))
		}
		if second%10_000 == 0 {
			past.Save()
		}
	}
	past.Finish()
	return configDir
}

// BenchmarkReport writes the report on a tenth of a week of polling, and on all of it.
func BenchmarkReport(b *testing.B) {
	for name, share := range map[string]int{"tenth": 10, "week": 1} {
		app := startHeadless(b, "--config-dir", polledWeek(b, int(week.Seconds())/share))
		began := time.Now()
		totals := app.client("bench").Call("serial_report",
			fmt.Sprintf(`{"port":%q,"since":"all","local_path":"report.html"}`, benchBoard))
		b.ReportMetric(time.Since(began).Seconds(), name+"-s")
		b.ReportMetric(app.peakMemory(), name+"-MB")
		require.Contains(b, totals, `"rows":100`)
	}
}
