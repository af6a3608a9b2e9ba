//go:build linux && boards

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// powerOnArduino builds Optiboot and the simulated board, and returns the board's port.
func powerOnArduino(t *testing.T) string {
	dir := t.TempDir()
	output(t, "avr-gcc", "-Os", "-fno-inline-small-functions", "-fno-split-wide-types", "-mrelax", "-mmcu=atmega328p",
		"-DF_CPU=16000000L", "-DBAUD_RATE=115200", "-DLED_START_FLASHES=0", "-nostartfiles", "-nostdlib",
		"-Wl,--section-start=.text=0x7e00,--section-start=.version=0x7ffe", "-o", dir+"/optiboot.elf",
		"/usr/share/arduino/hardware/arduino/avr/bootloaders/optiboot/optiboot.c")
	output(t, "avr-objcopy", "-j", ".text", "-O", "binary", dir+"/optiboot.elf", dir+"/optiboot.bin")
	output(t, "gcc", "-O2", "-o", dir+"/board", "testdata/arduino/board.c", "-lsimavr", "-lelf")

	arduino := exec.CommandContext(context.Background(), dir+"/board", dir+"/optiboot.bin")
	out, err := arduino.StdoutPipe()
	require.NoError(t, err)
	rig.Start(t, arduino)
	name, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(name)
}

func TestBoardArduinoIsFlashedFromOneKey(t *testing.T) {
	sketch := filepath.Join(t.TempDir(), "my sketch.hex")
	build := func(name string) {
		output(t, "avr-gcc", "-Os", "-mmcu=atmega328p", "-DBUILD="+strconv.Quote(name), "-o", sketch+".elf",
			"testdata/arduino/sketch.c")
		output(t, "avr-objcopy", "-O", "ihex", sketch+".elf", sketch)
	}
	build("one")
	app := startWindow(t, powerOnArduino(t))
	app.find("button", "Disconnect")
	app.choose("Tools", "Firmware")
	app.click("button", "Tasks")
	app.click("text", "avrdude…")
	app.fill(app.find("entry", "^For {file}"), sketch)
	app.find("text", "runs it too")

	app.xdotool("key", "ctrl+shift+m")
	app.find("view", `(?s)flash verified.*The task avrdude succeeded.*sketch one is up`)

	build("two")
	ai := app.client("agent")
	require.Contains(t, ai.Call("serial_flash", `{"task":"avrdude"}`), "flash verified")
	require.Equal(t, []string{"two"}, wait(ai, `{"patterns":["sketch (\\w+) is up"]}`).Groups)

	build("three")
	folder := filepath.Dir(sketch)
	const makefile = "flash:\n\tavrdude -c arduino -p m328p -P $(PORT) -U 'flash:w:my sketch.hex:i'\n"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "Makefile"), []byte(makefile), 0o600))
	_, stderr, code := runOnce(t, app.with("make", "-C", folder, "flash", "PORT={port}")...)
	require.Zero(t, code, stderr)
	app.find("view", `(?s)The task make succeeded.*sketch three is up`)
}

// addr2line returns the places of an address as function@file:line, innermost first.
func addr2line(t *testing.T, tools, program, address string) (places []string) {
	said := output(t, tools+"addr2line", "-i", "-f", "-C", "-s", "-e", program, address)
	for _, place := range regexp.MustCompile(`(.*)\n(\S+).*\n`).FindAllStringSubmatch(said, -1) {
		places = append(places, place[1]+"@"+place[2])
	}
	return places
}

// placesByAddress returns the frames of the port's latest crash in the same form.
func placesByAddress(ai *mcptest.Client, program string) map[string][]string {
	var report struct {
		Crashes []struct {
			Frames []struct {
				Address, Function, File string
				Line                    int
			}
		}
	}
	ai.Into(&report, "serial_crashes", fmt.Sprintf(`{"elf":%q}`, program))
	places := map[string][]string{}
	for _, f := range report.Crashes[len(report.Crashes)-1].Frames {
		places[f.Address] = append(places[f.Address], fmt.Sprintf("%s@%s:%d", f.Function, filepath.Base(f.File), f.Line))
	}
	return places
}

// addr2line takes a line from a discarded function that overlaps the real one. So it is asked about a build that
// discards nothing, and the build that does must give the same places.
func TestBoardHardFaultIsPlacedAsByAddr2line(t *testing.T) {
	crashOf := func(options ...string) (program string, places map[string][]string) {
		program = filepath.Join(t.TempDir(), "demo.elf")
		output(t, "make", append(options, "-C", "../../docs/examples/crash", "OUT="+program)...)
		b := powerOn(t, startHeadless(t), "qemu-system-arm", "-M", "mps2-an385", "-kernel", program)
		require.True(t, wait(b.Client, `{"patterns":["BFAR.*\\n"]}`).Matched)
		return program, placesByAddress(b.Client, program)
	}
	whole, places := crashOf("DISCARD=")
	require.Len(t, places, 2)
	for address, ours := range places {
		at, err := strconv.ParseUint(address, 0, 32)
		require.NoError(t, err)
		if isReturn := at%2 == 1; isReturn { // lr has the Thumb bit, and points behind the call.
			at -= 2
		}
		require.Equal(t, addr2line(t, "arm-none-eabi-", whole, fmt.Sprintf("%#x", at)), ours)
	}
	require.Contains(t, fmt.Sprint(places), "store_sample@crash.c:50")

	_, afterDiscarding := crashOf()
	require.ElementsMatch(t, slices.Collect(maps.Values(places)), slices.Collect(maps.Values(afterDiscarding)))
}

func TestBoardAddressesAgreeWithAddr2lineForEachProcessor(t *testing.T) {
	for tools, c := range map[string]struct{ flags, dump string }{
		"xtensa-lx106-elf-": {"-Wl,-Ttext=0x40100000", "Backtrace: %#08x:0x3ffb5030\nRebooting...\n"},
		"riscv64-unknown-elf-": {
			"-march=rv32imc -mabi=ilp32 -Wl,-Ttext=0x42000000", "Guru Meditation Error\nMEPC    : %#08x\nRebooting...\n",
		},
		"arm-none-eabi-": {"-mcpu=cortex-m4 -mthumb", "HardFault pc=%#08x lr=0xfffffff9\n"},
	} {
		t.Run(tools, func(t *testing.T) {
			program, device := filepath.Join(t.TempDir(), "app.elf"), rig.NewPty(t)
			flags := strings.Fields(c.flags +
				" -O2 -g -ffunction-sections -fno-exceptions -nostdlib -Wl,--gc-sections,-e,start testdata/places.cpp")
			output(t, tools+"gcc", append(flags, "-o", program)...)
			ai := startHeadless(t, device.Name).client("agent")

			inlined := 0
			for _, function := range regexp.MustCompile(`(\w+) (\w+) T `).FindAllStringSubmatch(output(t, tools+"nm", "-S",
				program), -1) {
				start, _ := strconv.ParseUint(function[1], 16, 32)
				size, _ := strconv.ParseUint(function[2], 16, 32)
				for at := start; at < start+size; at += 2 {
					device.Say(fmt.Sprintf(c.dump, at) + "up\n")
					require.True(t, wait(ai, `{"patterns":["^up\\n"]}`).Matched)
					address := fmt.Sprintf("%#08x", at)
					ours := placesByAddress(ai, program)[address]
					require.Equal(t, addr2line(t, tools, program, address), ours, address)
					inlined += len(ours) - 1
				}
			}
			require.Positive(t, inlined)
		})
	}
}

func TestBoardBootloaderIsRebootedTwentyTimesInOneCall(t *testing.T) {
	source, err := os.ReadFile("../../assets/scripts/boot-times.star")
	require.NoError(t, err)
	var result json.RawMessage
	text := bootUBoot(t).Into(&result, "serial_script", fmt.Sprintf(`{"source":%q,"timeout_ms":110000}`, source))
	require.Regexp(t, `(?s)^Boot times in ms: \[(\d+, ){19}\d+\].*Passed`, text)
	require.Less(t, len(text)+len(result), 2000)
	t.Log(text)
}

func TestBoardRISCVStackIsUnwound(t *testing.T) {
	program, device := filepath.Join(t.TempDir(), "app.elf"), rig.NewPty(t)
	output(t, "riscv64-unknown-elf-gcc", "-march=rv32im", "-mabi=ilp32", "-g", "-nostdlib",
		"-Wl,-Ttext=0x42000000,-e,outer",
		"testdata/frames.S", "-o", program)
	ai := startHeadless(t, device.Name).client("agent")
	device.Say("Guru Meditation Error: Core  0 panic'ed (Store access fault).\n" +
		"MEPC    : 0x42000024  RA      : 0x42000020  SP      : 0x3fc90000\nS0/FP   : 0x3fc90030\nStack memory:\n" +
		"3fc90000: 0x42000020" + strings.Repeat(" 0x00000000", 7) + "\n" +
		"3fc90020: 0x00000000 0x00000000 0x00000000 0x4200000c" + strings.Repeat(" 0x00000000", 4) + "\nRebooting...\n")
	require.True(t, wait(ai, `{"patterns":["Rebooting.*\\n"]}`).Matched)
	require.Regexp(t,
		`^map\[0x4200000c:\[outer@frames.S:18\] 0x42000020:\[middle@frames.S:28\] 0x42000024:\[inner@\S+\]\]$`,
		fmt.Sprint(placesByAddress(ai, program)))
}
