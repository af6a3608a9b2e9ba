package boots

import (
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// record takes a line every 10 ms. One that begins with → is sent, and "pause" stands for a minute.
func record(text string) *journal.Journal {
	j, at := journal.New(1<<30), time.Unix(1_700_000_000, 0)
	for line := range strings.Lines(text) {
		at = at.Add(10 * time.Millisecond)
		switch sent, isSent := strings.CutPrefix(line, "→"); {
		case isSent:
			j.AppendAt(at, journal.Sent, journal.Source{Origin: "you"}, []byte(sent))
		case line == "pause\n":
			at = at.Add(time.Minute)
		case line == "moment\n":
			at = at.Add(4 * time.Second)
		case line == "opened\n":
			j.AppendAt(at, journal.Note, journal.Source{Message: coded.New("opened", "Opened")}, []byte("Opened"))
		default:
			j.AppendAt(at, journal.Received, journal.Source{}, []byte(strings.ReplaceAll(line, "\n", "\r\n")))
		}
	}
	return j
}

func list(t testing.TB, j *journal.Journal, own string) (Finder, []Boot) {
	finder, err := NewFinder(lines.Options{}, own)
	require.NoError(t, err)
	all, err := finder.List(t.Context(), j, journal.Everywhere, false)
	require.NoError(t, err)
	return finder, all
}

func esp32(reset string) string {
	return "ets Jul 29 2019 12:21:46\n\nrst:0xc (" + reset + "),boot:0x13 (SPI_FAST_FLASH_BOOT)\n" +
		"\x1b[0;32mI (29) boot: ESP-IDF v5.3 2nd stage bootloader\x1b[0m\n" +
		"I (210) app_init: Project name:     pump\nI (215) app_init: App version:      1.4\n"
}

const (
	uBoot = "U-Boot SPL 2024.01 (Jan 10 2024 - 10:00:00 +0000)\nU-Boot 2024.01 (Jan 10 2024 - 10:00:00 +0000)\n" +
		"Reset cause: WDOG\nDRAM:  1 GiB\n"
	linux  = "[    0.000000] Booting Linux on physical CPU 0x0\n[    0.000000] Linux version 6.6.1 (me@host) #1 SMP\n"
	zephyr = "*** Booting Zephyr OS build v3.7.0 ***\n"
	python = "MicroPython v1.24.0 on 2024-10-25; Pico with RP2040\n"
)

func TestBootsAreRecognised(t *testing.T) {
	const pump = "ESP-IDF v5.3, pump 1.4"
	for name, c := range map[string]struct {
		text, own string
		want      []string
	}{
		"ESP32": {text: esp32("POWERON_RESET") + esp32("TG1WDT_SYS_RESET"), want: []string{
			"power-on (POWERON_RESET) | " + pump, "watchdog (TG1WDT_SYS_RESET) | " + pump,
		}},
		"a brown-out, which the ROM takes for a software reset": {
			text: "Brownout detector was triggered\n\n" + esp32("SW_CPU_RESET"),
			want: []string{"brown-out (SW_CPU_RESET) | " + pump},
		},
		"a crash": {
			text: "abort() was called at PC 0x400d1234 on core 0\n\nRebooting...\n" + esp32("SW_CPU_RESET"),
			want: []string{"crash (SW_CPU_RESET) | " + pump},
		},
		"a crash explains only the next boot": {
			text: "ready\nabort() was called at PC 0x400d1234 on core 0\n\nRebooting...\nready\nready\n", own: "^ready",
			want: []string{" | ", "crash | ", " | "},
		},
		"ESP8266": {
			text: " ets Jan  8 2013,rst cause:4, boot mode:(3,6)\n\nwdt reset\n ets Jan  8 2013,rst cause:2, boot mode:(3,6)\n",
			want: []string{"watchdog (rst cause 4) | ", "rst cause 2 | "},
		},
		"U-Boot with Linux is one": {text: uBoot + "pause\n" + linux + "# " + uBoot, want: []string{
			"watchdog (WDOG) | U-Boot 2024.01, Linux 6.6.1", "watchdog (WDOG) | U-Boot 2024.01",
		}},
		"Linux alone": {text: linux + linux, want: []string{" | Linux 6.6.1", " | Linux 6.6.1"}},
		"banners that a command prints": {
			text: uBoot + "→version\n=> version\nU-Boot 2024.01 (Jan 10 2024 - 10:00:00 +0000)\npause\n" + linux +
				"# dmesg | head\n" + linux + "# cat /proc/version\nLinux version 6.6.1 (me@host)\n",
			want: []string{"watchdog (WDOG) | U-Boot 2024.01, Linux 6.6.1"},
		},
		"Zephyr behind either MCUboot": {
			text: "uart:~$ *** Booting MCUboot v2.1.0 ***\nI: Starting bootloader\n" + zephyr +
				zephyr + "I: Starting bootloader\n" + zephyr + zephyr,
			want: []string{
				" | MCUboot v2.1.0, Zephyr OS build v3.7.0", " | MCUboot, Zephyr OS build v3.7.0", " | Zephyr OS build v3.7.0",
			},
		},
		"MicroPython, but not after Ctrl-B or Ctrl-C": {
			text: python + "→\x02\n" + python + "pause\nMPY: soft reboot\nKeyboardInterrupt: \n" + python + "pause\n" +
				esp32("POWERON_RESET") + python,
			want: []string{
				" | MicroPython v1.24.0", "soft reboot | MicroPython v1.24.0",
				"power-on (POWERON_RESET) | " + pump + ", MicroPython v1.24.0",
			},
		},
		"the user's own line": {
			text: "pump ready\npump ready\n" + zephyr + "pump ready\n", own: "^pump ready",
			want: []string{" | ", " | ", " | Zephyr OS build v3.7.0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, all := list(t, record(c.text), c.own)
			var got []string
			for _, b := range all {
				got = append(got, b.Reason()+" | "+b.FirmwareText())
			}
			require.Equal(t, c.want, got)
		})
	}
}

func TestAnUptimeLeavesOutAShortUnplugAtItsEnd(t *testing.T) {
	_, all := list(t, record(zephyr+"tick\nmoment\nopened\n"+zephyr+"moment\nopened\npause\n"+zephyr), "")
	require.Equal(t, 10*time.Millisecond, all[0].Uptime)
	require.True(t, all[0].IsOpenEnded)
	require.Greater(t, all[1].Uptime, time.Minute, "it ran on after the unplug")
}

func TestAnUptimeAcrossABreakIsOnlyTheLeast(t *testing.T) {
	_, all := list(t, record(zephyr+"pause\n"+zephyr+"tick\npause\nopened\ntick\n"+zephyr), "")
	require.Len(t, all, 3)
	require.Equal(t, time.Minute+20*time.Millisecond, all[0].Uptime)
	require.False(t, all[0].IsOpenEnded)
	require.Equal(t, 10*time.Millisecond, all[1].Uptime)
	require.True(t, all[1].IsOpenEnded)
}

// nightOfBoots has twenty that differ in times, addresses and readings. change alters the thirteenth.
func nightOfBoots(change func(string) string) *journal.Journal {
	text := ""
	for i := range 20 {
		boot := esp32("SW_CPU_RESET") + fmt.Sprintf("I (%d) main: boot %d, heap at 0x3ffb%04x\nI (400) main: vbat=%d\n"+
			"I (410) main: flash 4096 kB\nI (%d) wifi: connected in %d ms\n", 300+i, i, 77*i, 3290+i*7%23, 900+i, 500+i*37%200)
		if i == 12 {
			boot = change(boot)
		}
		text += boot + strings.Repeat("I (1000) main: tick\n", 1+i%3) + "pause\n"
	}
	return record(text)
}

func TestTheOddBootIsFoundAndComparedWithoutTheNoise(t *testing.T) {
	for name, c := range map[string]struct{ old, with, want string }{
		"a line more":   {"I (410)", "E (405) i2c: no ack\nI (410)", "2  | E (405) i2c: no ack"},
		"a line less":   {"I (410) main: flash 4096 kB\n", "", "1 I (410) main: flash 4096 kB | "},
		"a fixed value": {"4096 kB", "2048 kB", "3 I (410) main: flash 4096 kB | I (410) main: flash 2048 kB"},
		"a reading":     {"vbat=3305", "vbat=2104", "3 I (400) main: vbat=3290 | I (400) main: vbat=2104"},
	} {
		t.Run(name, func(t *testing.T) {
			j := nightOfBoots(func(boot string) string { return strings.Replace(boot, c.old, c.with, 1) })
			finder, all := list(t, j, "")
			odd, err := finder.FindOdd(t.Context(), j, all)
			require.NoError(t, err)
			require.Equal(t, 12, odd.Index)
			rows, err := finder.Compare(t.Context(), j, all, odd.Usual, odd.Index)
			require.NoError(t, err)
			var differing []string
			for _, row := range rows {
				if row.Difference != Same {
					differing = append(differing, fmt.Sprint(row.Difference, " ", row.First.Text, " | ", row.Second.Text))
				}
			}
			require.Equal(t, []string{c.want}, differing)
		})
	}
}

func TestNoBootIsOddAmongEquals(t *testing.T) {
	j := nightOfBoots(func(boot string) string { return boot })
	finder, all := list(t, j, "")
	odd, err := finder.FindOdd(t.Context(), j, all)
	require.NoError(t, err)
	require.Nil(t, odd)
}

func FuzzBoots(f *testing.F) {
	f.Add(esp32("POWERON_RESET") + uBoot + "opened\n" + linux + zephyr + "I: Starting bootloader\n" + python)
	f.Fuzz(func(t *testing.T, text string) {
		j := record(text)
		finder, all := list(t, j, "")
		for i := 1; i < len(all); i++ {
			require.LessOrEqual(t, all[i-1].To, all[i].From)
		}
		_, err := finder.FindOdd(t.Context(), j, all)
		require.NoError(t, err)
	})
}

func TestEveryOddBootIsNamedAndNoiseMakesNone(t *testing.T) {
	j := journal.New(1 << 20)
	for i := range 9 {
		noise := []string{"\xfe\x80\xf8", "\xff\x1b"}[i%2]
		text := noise + "*** Booting Zephyr OS build v4.0.0 ***\nvref 1100 mV\n" + strings.Repeat("\xfe", i+1) +
			"the sensors are ready\n"
		if i == 2 || i == 5 {
			text = strings.Replace(text, "1100", fmt.Sprint(400*i*i), 1) + fmt.Sprintf("fault %c%[1]c%[1]c\n", 'r'+i)
		}
		j.Append(journal.Received, journal.Source{}, []byte(text))
	}
	finder, all := list(t, j, "")
	require.Len(t, all, 9)
	odd, err := finder.FindOdd(t.Context(), j, all)
	require.NoError(t, err)
	require.ElementsMatch(t, []int{2, 5}, append(odd.Others, odd.Index))
}
