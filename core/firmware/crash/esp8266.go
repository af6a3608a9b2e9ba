package crash

import (
	"debug/elf"
	"regexp"
	"strconv"
	"strings"
)

// esp8266 follows the Arduino core's core_esp8266_postmortem.cpp. The ROM prints "Fatal exception".
var esp8266 = &dialect{
	kind: "esp8266", read: readESP8266, machines: []elf.Machine{elf.EM_XTENSA},
	starts: anyOf(esp8266Reason.String(), `^Exception \(\d+\):`,
		`^Fatal exception \(?\d+|^Soft WDT reset|^User exception \(|^PANIC: Stack overrun`),
	joins:   anyOf(esp8266Reason.String(), `^Exception`),
	belongs: hexWords, ends: regexp.MustCompile(`<<<stack<<<|rst cause:`),
}

var (
	// esp8266Reason says more than the line that it follows.
	esp8266Reason = regexp.MustCompile(`^(?:Panic \S+:\d+|Unhandled C\+\+ exception|Abort called|Stack overflow ` +
		`detected).*`)
	exceptionNumber = regexp.MustCompile(`[Ee]xception \(?(\d+)`)
	esp8266PC       = registerNamed("epc1")
	// stackWord is a word in the ranges that hold an ESP8266's code.
	stackWord = regexp.MustCompile(` (40[12][0-9a-f]{5})\b`)
)

func readESP8266(c *Crash) {
	c.Cause = strings.TrimSuffix(c.Lines[0].Text, ":")
	if groups, _ := c.first(esp8266Reason); groups != nil {
		c.Cause = strings.TrimSuffix(groups[0], ".")
	}
	if groups, offset := c.first(exceptionNumber); groups != nil {
		number, _ := strconv.ParseUint(groups[1], 10, 8)
		c.explain(offset, "Exception", number, xtensaCauses, espBadPlace)
	}
	c.addRegister("pc", esp8266PC)
	c.addReturnAddresses(fromStack, stackWord)
}
