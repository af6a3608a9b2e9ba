package boots

import (
	"regexp"
	"strings"
)

// stage orders the lines of one boot. A line whose stage the boot has already reached begins the next boot.
type stage int

const (
	// noStage is for a line that only tells of the boot.
	noStage stage = iota
	resetStage
	firstLoader
	secondLoader
	lastLoader
	system
	interpreter
	ownLine
)

// sign is a line that a boot prints.
type sign struct {
	stage   stage
	pattern *regexp.Regexp
	// reason and firmware are templates for the pattern's groups.
	reason, firmware string
	// leadIn finds the lines just before this one that belong to the same boot.
	leadIn *regexp.Regexp
	// isLoader says that the banner just before this line was a boot loader's, and not the system's.
	isLoader bool
	// extends says that firmware goes on with the last name, as a version does.
	extends bool
}

var re = regexp.MustCompile

// signs is in order: the first whose pattern a line has gets it.
// A reset can cut a line short, so most may begin anywhere.
// A change here needs a new version in kindPrefix.
var signs = []sign{
	// The ESP32's and the ESP8266's ROM, as esptool's manual gives them under "Boot Mode Selection".
	{
		stage: resetStage, pattern: re(`rst:0x[0-9a-f]+ \((\w+)\), ?boot:`), reason: "$1",
		leadIn: re(`ets \w{3} +\d+ \d{4}|ESP-ROM:|^Build:\w{3} `),
	},
	{stage: resetStage, pattern: re(`rst cause[: ](\d+), boot mode`), reason: "rst cause $1"},
	// ESP-IDF's boot loader and app_init.
	{stage: lastLoader, pattern: re(`boot: (ESP-IDF \S+) 2nd stage bootloader`), firmware: "$1"},
	{stage: system, pattern: re(`(?:app_init|cpu_start): Project name: +(\S.*)`), firmware: "$1"},
	{pattern: re(`(?:app_init|cpu_start): App version: +(\S+)`), firmware: "$1", extends: true},
	// Zephyr's kernel/banner.c, whose text a project can change. An older MCUboot prints Zephyr's own.
	// After an ESC in a reset's noise, the stars and the B are an escape sequence.
	{stage: lastLoader, pattern: re(`(?:\*{3} B|\b)ooting (MCUboot.*?) +\*{3}`), firmware: "$1"},
	{stage: system, pattern: re(`(?:\*{3} B|\b)ooting (.+?) +\*{3}`), firmware: "$1"},
	{pattern: re(`(?:I|mcuboot): Starting bootloader`), isLoader: true},
	// U-Boot's stages, and the kernel.
	{stage: firstLoader, pattern: re(`U-Boot TPL \d{4}\.\d\d\S* \(`)},
	{stage: secondLoader, pattern: re(`U-Boot SPL \d{4}\.\d\d\S* \(`)},
	{stage: lastLoader, pattern: re(`(U-Boot \d+\.\d\S*) \(\w{3} `), firmware: "$1"},
	{pattern: re(`^(?:Reset cause|Reset Status|Reset reason): +(\S.*)`), reason: "$1"},
	{
		stage: system, pattern: re(`(?:^|\[ *0\.0+\] *(?:\[ *T0\] )?)Linux version (\d\S*)`), firmware: "Linux $1",
		leadIn: re(`Booting Linux on physical CPU`),
	},
	// MicroPython and CircuitPython.
	{stage: resetStage, pattern: re(`(?:^|MPY: |PYB: )soft reboot$`), reason: "soft reboot"},
	{stage: interpreter, pattern: re(`(MicroPython v\d\S*|CircuitPython \d\S*) on \d{4}-`), firmware: "$1"},
}

// quoting finds a line after which a banner is only shown again: a command that prints it, the kernel repeating its log
// on a second console, or a Python program that was interrupted.
var quoting = re(`[>#$] *version$|\bdmesg\b|/proc/version|/proc/kmsg|console \[\w+\] enabled|^KeyboardInterrupt`)

// anySign finds the lines that are worth a second look.
var anySign = func() string {
	var patterns []string
	for _, s := range signs {
		patterns = append(patterns, "(?:"+s.pattern.String()+")")
	}
	return strings.Join(patterns, "|")
}()

// The kinds of reset that a reason is sorted into.
const (
	BrownOut = "brown-out"
	Watchdog = "watchdog"
	PowerOn  = "power-on"
	Crashed  = "crash"
)

// kinds is in order, and tells the kind of a reset from the board's word for it, or from the crash before it.
var kinds = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{BrownOut, re(`(?i)brown.?out`)},
	{Watchdog, re(`(?i)wdt|wdog|watchdog|^rst cause 4$`)},
	{PowerOn, re(`(?i)power.?on|^POR\b|^rst cause 1$`)},
}

func kindOf(text string) string {
	for _, kind := range kinds {
		if kind.pattern.MatchString(text) {
			return kind.name
		}
	}
	return ""
}
