package crash

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// zephyr follows the fatal.c of each architecture, which prints the registers, and then kernel/fatal.c.
// A kernel oops on ARM begins with the registers.
var zephyr = &dialect{
	kind: "zephyr", read: readZephyr,
	starts:  anyOf(zephyrTitle.String(), `r0/a1: +0x|ELR_ELn: 0x`),
	joins:   anyOf(zephyrTitle.String(), `r0/a1|ELR_ELn|^Backtrace`),
	seals:   zephyrCause,
	belongs: regexp.MustCompile(`(?i)0x[0-9a-f]|[0-9a-f]{8}|<err> os:|^E: |FATAL ERROR|^Current thread`),
	ends:    regexp.MustCompile(`(?:Halting|Resetting) system|\*\*\* Booting`),
}

var (
	zephyrTitle = anyOf(`\*{5} (?:[A-Z ]+ FAULT|Reserved Exception.*|Hardware exception.*) \*{5}`,
		`ZEPHYR FATAL ERROR|ASSERTION FAIL|\*\* FATAL EXCEPTION|mcause: \d+, |\*{5} Exception vector`)
	zephyrPC    = registerNamed("m?e?pc|elr|elr_eln|eip")
	zephyrLR    = registerNamed("lr|ra|blink")
	zephyrCause = regexp.MustCompile(`ZEPHYR FATAL ERROR \d+: (.*?)(?: on CPU \d+)?$`)
	// zephyrWords are those that Xtensa and ARM64 have for their exception codes.
	zephyrWords    = regexp.MustCompile(`(?:EXCCAUSE \d+|^EC: +0x\w+) \((.*)\)`)
	zephyrBadPlace = registerNamed("(?:mmfar|bfar) address|far_eln")
	zephyrCaller   = regexp.MustCompile(`\d+: (?:fp|sp): (?:0x)?[0-9a-f]+ +(?:ra|lr): (?:0x)?([0-9a-f]{8,16})\b`)
)

func readZephyr(c *Crash) {
	var causes []string
	for i, line := range c.Lines {
		text := strings.Trim(withoutPrefix(line.Text), "*> ")
		followsTitle := i > 0 && strings.Contains(c.Lines[i-1].Text, "FAULT ***") && !hexWords.MatchString(text)
		if groups := zephyrCause.FindStringSubmatch(text); groups != nil {
			causes = append(causes, groups[1])
		} else if groups := zephyrWords.FindStringSubmatch(text); groups != nil {
			causes = append(causes, groups[1])
		} else if followsTitle || zephyrTitle.MatchString(line.Text) {
			causes = append(causes, text)
		}
	}
	c.Cause = cmp.Or(strings.Join(causes, "; "), "A register dump")
	if address, offset, found := c.register(zephyrBadPlace); found {
		c.Faults = append(c.Faults, Remark{Offset: offset, Text: "The access was" + atAddress(address)})
	}
	if groups, _ := c.first(espBacktrace); groups != nil { // Its back-trace on Xtensa is ESP-IDF's.
		c.Frames = espFramesOf(c.Lines)
		return
	}
	c.addRegister("pc", zephyrPC)
	c.addRegister("lr", zephyrLR)
	registers := len(c.Frames)
	c.addReturnAddresses("backtrace", zephyrCaller)
	if registers > 0 && len(c.Frames) > registers && c.Frames[registers].Address == c.Frames[0].Address {
		c.Frames = slices.Delete(c.Frames, registers, registers+1) // RISC-V's trace begins with pc again.
	}
}
