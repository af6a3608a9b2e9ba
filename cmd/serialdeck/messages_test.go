//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The device's frames are AA, a length, a type, the payload and a sum.
func summed(payload string) string {
	frame := "\xAA" + string([]byte{byte(len(payload))}) + payload
	sum := byte(0)
	for _, b := range []byte(frame) {
		sum += b
	}
	return frame + string([]byte{sum})
}

// markField clicks a field's first and last byte in the editor's sample, and names it.
func (p *process) markField(first, last, name string) {
	p.t.Helper()
	p.clickOn(p.find("cell", "^"+first+"$"))
	if last != first {
		p.clickOn(p.find("cell", "^"+last+"$"))
	}
	p.xdotool("type", name)
	p.shows("entry", "Field name", name)
}

// detailField fills one entry under the last field's More….
func (p *process) detailField(hint, text string) {
	p.t.Helper()
	p.clickLast("button", "More…")
	p.fill(p.find("entry", "^"+hint), text)
	p.find("button", "^Add field$")
}

func (p *process) clickLast(kind, text string) {
	p.t.Helper()
	last := p.find(kind, "^"+regexp.QuoteMeta(text)+"$")
	for _, w := range p.widgets() {
		if w.Kind == kind && w.Text == text {
			last = w
		}
	}
	p.clickOn(last)
}

func TestThreeMessagesAreMarkedPlottedBesideTheLogAndTunedWithASlider(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	battery := func(low byte) string { return summed("\x42\x31\x83" + string([]byte{low}) + "\x0C\xE5\x0C\xE6\x0D") }
	device.Say(summed("\x41\x21\x01") + battery(0xE0) + summed("\x41\x22\x01") + battery(0xE4) + summed("\x43\x64"))
	app.click("button", "Frames")
	app.pick("^Choose a format", "New format…")
	app.find("entry", "^Such as imu")
	app.xdotool("type", "pack")
	app.clickOn(app.find("entry", "^Start: "))
	app.xdotool("type", "aa")
	app.click("button", "Suggest length and checksum")
	app.find("text", "^Chosen: sum8")
	app.click("text", "Messages and fields")
	name := func(when, message string) {
		app.clickOn(app.find("cell", "^"+when+"$"))
		app.shows("entry", "Type, in hex", when)
		app.xdotool("type", message)
		app.find("cell", "^"+message+"$")
	}
	name("41", "air")
	app.markField("22", "01", "temp")
	name("42", "battery")
	app.markField("31", "31", "state")
	app.detailField("0=Idle", "49=Charging")
	app.markField("83", "83", "faults")
	app.detailField("0=Too hot", "0=Hot; 1=Low")
	app.markField("E4", "0D", "cells")
	name("43", "gain")
	app.markField("64", "64", "level")
	app.click("button", "Save")
	app.find("cell", `^battery state=Charging faults=Hot, Low, bit 7 cells=\[3300`)

	app.click("button", "Send a message…")
	app.clickOn(app.find("select", "^air$"))
	app.click("text", "gain")
	app.find("entry", "^0 … 255$")
	app.xdotool("type", "300")
	app.xdotool("key", "Return")
	app.find("text", "^Level takes 0 … 255")
	app.xdotool("key", "BackSpace")
	app.clickOn(app.find("select", "^As the format"))
	app.click("text", "air")
	app.clickOn(app.find("select", "^Box$"))
	app.click("text", "Slider")
	app.click("button", "Keep as a quick command")

	app.find("slider", "")
	app.xdotool("key", "ctrl+shift+r", "ctrl+shift+5")
	app.find("cell", `battery.cells\[0\]`)
	slider := app.find("slider", "")
	app.clickOn(widget{X: slider.X + slider.W - 6, Y: slider.Y, W: 2, H: slider.H})
	device.Expect(summed("\x43\xFF"))
	device.Say(battery(0xE1) + summed("\x41\x30\x01"))
	app.find("text", `^gain: [\d.]+ ms · air temp=304$`)
}

func TestTwoPlotsOfOnePortHaveAPatternAnXAxisAndATrigger(t *testing.T) {
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	say := func(from, to int) {
		for i := from; i < to; i++ {
			device.Say(fmt.Sprintf("Retry 3 of 5 in 2000 ms\r\nU%dI%d\r\n", i, i*i))
		}
	}
	say(0, 10)
	app.click("button", "Plot")
	app.pick("^Options", "Line pattern…")
	app.find("entry", "^T=")
	app.xdotool("type", "U{volts}I{amps}")
	app.find("cell", "^volts=9  amps=81$")
	app.xdotool("key", "Return")
	app.find("cell", "■ amps")
	app.pick("^Options", "Hold on an edge…")
	app.find("button", "^Arm$")
	app.typeLine("14.5")
	app.find("text", "^Waiting for volts ↑ 14.5")
	say(10, 20)
	app.find("text", "^Held at ")
	app.pick("^Options", "X axis")
	app.click("text", "volts")
	app.pick("^Options", "Hide plotted lines from the log")
	app.xdotool("key", "ctrl+shift+r")
	app.clickLast("button", "Trigger off")
	app.find("text", "^Held at ") // The first pane's own.
	app.xdotool("key", "ctrl+shift+1")
	require.NotContains(t, app.find("view", "Retry 3 of 5").Text, "U19")
}

func TestAModemDialogueIsWatchedThroughTheBridgeAndProgramsUseThePty(t *testing.T) {
	mcu, modem, link := rig.NewPty(t), rig.NewPty(t), filepath.Join(t.TempDir(), "bus")
	app := startWindow(t, mcu.Name)
	app.find("button", "Disconnect")
	app.choose("Port", "Bridge to another port…")
	app.fill(app.find("entry", "^The other port"), modem.Name)
	app.find("view", "Bridged to")
	mcu.Say("AT+CSQ\r")
	modem.Expect("AT+CSQ\r")
	modem.Say("+CSQ: 21,0\r\nOK\r\n")
	mcu.Expect("+CSQ: 21,0\r\nOK\r\n")
	app.find("view", `(?s)← +AT\+CSQ.*→.*\+CSQ: 21,0.*→.*OK`)

	app.openPort(rig.Pymodbus(t, "RTU"))
	app.choose("Port", "Share with other programs…")
	app.clickOn(app.find("select", "^RFC 2217"))
	app.click("text", "A pty, for any program")
	app.fill(app.await("the path", func(w widget) bool { return strings.Contains(w.Value, "serialdeck-") }), link)
	app.find("view", "Shared at")
	require.Regexp(t, `\[102\]:\s+102`,
		app.tool("mbpoll", "-m", "rtu", "-b", "9600", "-P", "none", "-0", "-r", "102", "-o", "10", "-1", link))
	require.Equal(t, "0103020000b844\n", app.tool("/usr/bin/python3", "-c", "import serial, sys; "+
		"s = serial.Serial(sys.argv[1], 19200, timeout=10); "+
		"s.write(bytes.fromhex('010300000001840A')); print(s.read(7).hex())",
		link))
	app.find("view", "(?s)9600 8N1.*19200 8N1")
}
