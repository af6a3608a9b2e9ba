//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/rig"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// cell waits for a table's cell, in the row that begins with a name.
func (p *process) cell(row, pattern string) widget {
	p.t.Helper()
	text := regexp.MustCompile(pattern)
	return p.await("cell "+row+" "+pattern, func(w widget) bool {
		return w.Kind == "cell" && w.Value == row && text.MatchString(w.Text)
	})
}

// pick chooses an item from the menu of a button.
func (p *process) pick(button, item string) {
	p.t.Helper()
	p.clickOn(p.find("button", button))
	p.click("text", item)
}

// addRow adds a row to the Registers view with the keyboard.
func (p *process) addRow(name, address string) {
	p.t.Helper()
	p.click("button", "Add row")
	p.find("text", "Byte order")
	p.xdotool("type", name+"\t"+address)
	p.find("text", "On the wire")
	p.click("button", "Save")
	p.cell(name, "")
}

func (p *process) importMap(example, slave string) {
	p.t.Helper()
	path, err := filepath.Abs("../../docs/examples/" + example + ".csv")
	require.NoError(p.t, err)
	p.pick("^Map: ", "Import…")
	p.find("entry", "CSV or xlsx")
	p.typeLine(path)
	p.find("text", "^Rows: ")
	p.fill(p.find("entry", `^\d+$`), slave)
	p.find("button", "Map: "+example)
}

// confirmWrite presses Write in a dialog that has chosen the value itself, and so ignores a double click.
func (p *process) confirmWrite(readBack string) {
	p.t.Helper()
	time.Sleep(500 * time.Millisecond)
	p.click("button", "Write")
	p.find("text", "Read back: "+readBack)
	p.click("button", "Close")
}

func TestATechnicianAndAnAIShareAnOutsideSlave(t *testing.T) {
	app := startWindow(t, rig.Pymodbus(t, "RTU"))
	ai := app.client("assistant")
	app.find("button", "Disconnect")
	ai.Call("set_config", `{"key":"modbus_timeout_ms","value":5000}`)
	app.click("button", "Registers")
	app.addRow("Level", "40004")
	app.addRow("Pump", "coil:1")
	app.click("check", "Poll")

	app.clickOn(app.cell("Level", "^3$"))
	app.find("text", `holding:3 \(0x0003\), slave 1`)
	app.find("text", "^3$")
	app.xdotool("type", "1234")
	app.find("text", `1234 will be sent as \[04D2\]`)
	app.confirmWrite("1234")
	require.Contains(t, ai.Call("modbus_read", `{"address":3}`), "Values: [1234]")

	app.clickOn(app.cell("Pump", "^off$"))
	app.find("text", "on will be sent")
	app.confirmWrite("on")
	require.Contains(t, ai.Call("modbus_read", `{"table":"coil","address":1}`), "Values: [1]")

	app.click("check", "Poll")
	ai.Call("plc_write", `{"address":3,"value":777}`)
	app.cell("Level", "^777$")
	app.cell("Level", `^\(777\)$`)
	app.click("button", "Log")
	app.find("view", `assistant: slave 1: write holding 3 = 777  01 06`)
	require.Contains(t, ai.Call("plc_read", `{"map":"Slave 1","devices":["pump"]}`), `"value": "1"`,
		"the edited map was saved")
}

func TestABusIsFoundMappedWatchedLoggedAndWritten(t *testing.T) {
	app := startWindow(t)
	app.click("button", "Demo Modbus bus")
	app.pick("^Bus$", "Find slaves…")
	app.fill(app.shows("entry", "", "32"), "2")
	app.find("text", "Slaves found: 1")
	app.clickOn(app.find("cell", "^Slave 2 at 115200"))
	app.click("button", "Find ranges…")
	app.fill(app.shows("entry", "", "9999"), "110")
	app.find("text", "Ranges found: 3")
	app.clickOn(app.find("cell", "^holding 100 to 103"))
	value := app.find("cell", "^20557$")
	app.xdotool("mousemove", fmt.Sprint(value.X+value.W/2), fmt.Sprint(value.Y+value.H/2), "click", "--repeat", "2", "1")
	app.find("text", "holding 100 is now a row of the map Slave 2")

	app.click("button", "Table")
	app.importMap("meter", "2")
	app.importMap("drive", "5")
	app.importMap("controller", "17")
	app.pick("^Bus$", "Log values to CSV…")
	app.click("button", "Choose the file…")
	log := filepath.Join(t.TempDir(), "values.csv")
	app.fill(app.find("entry", "^Type or paste"), log)
	app.cell("Voltage", `^2[23]\d`)
	app.cell("Temperature", "▁.*▇")
	app.clickOn(app.cell("Run", "^Stop$"))
	app.find("text", "Run will be written")
	app.confirmWrite("Run")
	app.cell("State", "^Running$")
	app.cell("Remote", "^on$")
	app.clickOn(app.cell("Setpoint", `^65\.0$`))
	app.find("text", `^65\.0 °C$`)
	app.xdotool("type", "121")
	app.find("text", "must be 0 to 120 °C")
	app.click("button", "Cancel")

	app.clickOn(app.cell("Output", "^Output$"))
	app.xdotool("key", "Delete")
	app.find("text", "Rows removed: 1")
	app.xdotool("key", "ctrl+z")
	app.cell("Output", "^17$")
	rig.Eventually(t, "the drive is logged as running", func() bool {
		raw, _ := os.ReadFile(log)
		return strings.Contains(string(raw), "Voltage (slave 2) [V]") && strings.Contains(string(raw), ",1,1,35,1,")
	})
	app.restart().cell("Speed setpoint", "^5$")
}

func TestTheOrdersArePreviewedAndARawRequestIsAnswered(t *testing.T) {
	app := startWindow(t)
	app.click("button", "Demo PLC")
	app.cell("Pressure", `^1\.?\d*$`)
	app.clickOn(app.cell("Pressure", "^Pressure$"))
	app.xdotool("key", "Return")
	app.find("text", `ABCD \S+ bar  ·  CDAB 1\.?\d* bar  ·  BADC`)
	app.click("button", "Cancel")

	app.pick("^Bus$", "Raw request…")
	app.clickOn(app.shows("entry", "", "0"))
	app.xdotool("key", "ctrl+a", "1")
	app.find("text", "^01 03 00 01 00 01 D5 CA$")
	app.click("button", "Send")
	app.find("text", `Values: 235`)
}

func TestTheNextClickUsesTheSlaveThatTheFieldShows(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.click("button", "Registers")
	app.addRow("Level", "0")
	app.clickOn(app.shows("entry", "", "1"))
	app.xdotool("key", "ctrl+a", "x")
	app.clickOn(app.cell("Level", "—"))
	app.find("text", `^Slave: the number must be a whole number from 0 to 255, not "x"`)
	require.Empty(t, device.Drain())

	app.clickOn(app.shows("entry", "", "x"))
	app.xdotool("key", "ctrl+a", "1", "7")
	app.clickOn(app.cell("Level", "—"))
	app.find("text", `holding:0 \(0x0000\), slave 17`)
	device.Expect("\x11\x03\x00\x00\x00\x01\x86\x9A")
	app.typeLine("5")
	device.Expect("\x11\x06\x00\x00\x00\x05")
	require.Contains(t, app.client("ai").Call("plc_map", `{"action":"list"}`),
		`"name":"Slave 1","brand":"Generic","slave_id":1`)
}
