package crash

import (
	"regexp"
	"serialdeck/core/firmware/symbols"
)

// linux follows the kernel's traps.c and fault.c for x86, ARM and RISC-V.
var linux = &dialect{
	kind: "linux", read: readLinux, starts: linuxStart, joins: linuxStart,
	belongs: anyOf(`[0-9a-f]{8}|\+0x|CPU: |Hardware name|Call [tT]race|#PF|Modules linked|</?TASK>`,
		`Register r\d+ information`),
	ends: regexp.MustCompile(`end Kernel panic|Rebooting in|Linux version`),
}

var (
	linuxStart = anyOf(`BUG: (?:kernel NULL|unable to handle)|Unable to handle kernel|Oops(?::| \[| -)`,
		`general protection fault[,:]|kernel BUG at|Kernel panic - not syncing`)
	linuxPC = regexp.MustCompile(`(?:\b[RE]?IP: (?:[0-9a-f]{4}:)?(?:\[<\w+>\] +)*|PC is at |\be?pc : )([\w.]+)\+0x`)
	linuxLR = regexp.MustCompile(`(?:LR is at |\b(?:lr|ra) : )([\w.]+)\+0x`)
	// linuxFrame allows for the name of a module after that of a function.
	linuxFrame = regexp.MustCompile(`^(?:\[<[0-9a-f]+>\] )?\(?([\w.]+)(?:\+0x[0-9a-f]+/0x|(?: \[\w+\])?\)? from )`)
)

// readLinux leaves out the frames that the kernel marks with a question mark.
func readLinux(c *Crash) {
	c.Cause = withoutPrefix(c.Lines[0].Text)
	if groups, offset := c.first(linuxPC); groups != nil {
		c.Frames = append(c.Frames, Frame{Source: "pc", Place: symbols.Place{Function: groups[1]}, Offset: offset})
	}
	for _, line := range c.Lines {
		groups := linuxFrame.FindStringSubmatch(withoutPrefix(line.Text))
		if groups != nil && (len(c.Frames) != 1 || c.Frames[0].Function != groups[1]) {
			c.Frames = append(c.Frames, Frame{
				Source: "backtrace", Place: symbols.Place{Function: groups[1]}, Offset: line.Offset,
			})
		}
	}
	groups, offset := c.first(linuxLR)
	if groups != nil && len(c.Frames) == 1 && c.Frames[0].Function != groups[1] { // There is no trace to name the caller.
		c.Frames = append(c.Frames, Frame{Source: "lr", Place: symbols.Place{Function: groups[1]}, Offset: offset})
	}
}
