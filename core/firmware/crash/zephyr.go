package crash

import (
	"cmp"
	"regexp"
	"strings"
)

// zephyr follows the fatal.c of each architecture, which prints the registers, and then kernel/fatal.c.
// A kernel oops on ARM begins with the registers.
var zephyr = &dialect{
	kind: "zephyr", read: readZephyr,
	starts:  anyOf(zephyrTitle.String(), `r0/a1: +0x`),
	joins:   anyOf(zephyrTitle.String(), `r0/a1|^Backtrace`),
	seals:   zephyrCause,
	belongs: regexp.MustCompile(`(?i)0x[0-9a-f]|[0-9a-f]{8}|<err> os:|^E: |FATAL ERROR|^Current thread`),
	ends:    regexp.MustCompile(`(?:Halting|Resetting) system|\*\*\* Booting`),
}

var (
	zephyrTitle = anyOf(`\*{5} (?:[A-Z ]+ FAULT|Reserved Exception.*|Hardware exception.*) \*{5}`,
		`ZEPHYR FATAL ERROR|ASSERTION FAIL|\*\* FATAL EXCEPTION|mcause: \d+, `)
	zephyrPC     = registerNamed("m?e?pc|elr|eip")
	zephyrLR     = registerNamed("lr|ra")
	zephyrCause  = regexp.MustCompile(`ZEPHYR FATAL ERROR \d+: (.*?)(?: on CPU \d+)?$`)
	zephyrXtensa = regexp.MustCompile(`EXCCAUSE \d+ \((.*)\)`)
	zephyrCaller = regexp.MustCompile(`\d+: (?:fp|sp): (?:0x)?[0-9a-f]+ +(?:ra|lr): (?:0x)?([0-9a-f]{8,16})\b`)
)

func readZephyr(c *Crash) {
	var causes []string
	for i, line := range c.Lines {
		text := strings.Trim(withoutPrefix(line.Text), "*> ")
		followsTitle := i > 0 && strings.Contains(c.Lines[i-1].Text, "FAULT ***") && !hexWords.MatchString(text)
		if groups := zephyrCause.FindStringSubmatch(text); groups != nil {
			causes = append(causes, groups[1])
		} else if groups := zephyrXtensa.FindStringSubmatch(text); groups != nil {
			causes = append(causes, groups[1])
		} else if followsTitle || zephyrTitle.MatchString(line.Text) {
			causes = append(causes, text)
		}
	}
	c.Cause = cmp.Or(strings.Join(causes, "; "), "A register dump")
	if groups, _ := c.first(espBacktrace); groups != nil { // Its back-trace on Xtensa is ESP-IDF's.
		c.Frames = espFramesOf(c.Lines)
		return
	}
	c.addRegister("pc", zephyrPC)
	c.addRegister("lr", zephyrLR)
	c.addReturnAddresses("backtrace", zephyrCaller)
}
