package crash

import (
	"cmp"
	"debug/elf"
	"regexp"
)

// cortexM is a fault handler's own dump. It counts as a crash once it has shown both pc and lr.
var cortexM = &dialect{
	kind: "cortex-m", read: readCortexM, machines: []elf.Machine{elf.EM_ARM},
	starts:  regexp.MustCompile(`(?i)(?:^|[^e])fault|managefault|usagefault|securefault`),
	belongs: regexp.MustCompile(`(?i)0x[0-9a-f]|[0-9a-f]{8}|[=:] *[0-9a-f]+$`), ends: never, joins: never,
}

var (
	namedFault = regexp.MustCompile(`(?i)(?:hard|bus|usage|secure|mpu|mem(?:ory)?[ _-]?(?:manage(?:ment)?)?)[ _-]?fault`)
	armPC      = registerNamed("pc|r15|program counter|return[ _]address")
	// titlePC is how Nordic's SDK gives pc.
	titlePC = registerNamed("hard fault at")
	armLR   = registerNamed("lr|r14|link register")
)

func readCortexM(c *Crash) {
	c.Cause = cmp.Or(namedFault.FindString(c.Lines[0].Text), withoutPrefix(c.Lines[0].Text))
	c.addRegister("pc", armPC)
	if c.Frames == nil {
		c.addRegister("pc", titlePC)
	}
	c.addRegister("lr", armLR)
	c.explainARM()
}

func (c *Crash) showsPCAndLR() bool {
	pc, _ := c.first(armPC)
	lr, _ := c.first(armLR)
	inTitle, _ := c.first(titlePC)
	return (pc != nil || inTitle != nil) && lr != nil
}
