package crash

import (
	"fmt"
	"regexp"
)

// registerNamed finds a register's value however it is printed: "PC = 0x80", "stacked_pc:00000080" or "R15 (PC) 80".
func registerNamed(names string) *regexp.Regexp {
	const otherName = `(?:\s*[\[(/]\s*\w+\s*[\])]?)?`
	return regexp.MustCompile(`(?i)(?:^|[^a-z0-9]|stacked)(?:` + names + `)` + otherName +
		`[\s:=\])>.-]+(?:0x)?([0-9a-f]{1,16})\b`)
}

func (c *Crash) register(pattern *regexp.Regexp) (value uint64, offset int64, found bool) {
	groups, offset := c.first(pattern)
	if groups == nil {
		return 0, 0, false
	}
	return parseHex(groups[1]), offset, true
}

// addRegister adds the first value that can be code. On ARM, lr may hold a code for the return from an exception.
func (c *Crash) addRegister(name string, pattern *regexp.Regexp) {
	const exceptionReturn = 0xFFFFFF
	for _, line := range c.Lines {
		for _, groups := range pattern.FindAllStringSubmatch(line.Text, -1) {
			if address := parseHex(groups[1]); address>>8 != exceptionReturn {
				c.Frames = append(c.Frames, Frame{Address: address, Source: name, Offset: line.Offset, isReturn: name != "pc"})
				return
			}
		}
	}
}

// meaning is what an exception code stands for. atAddress says that a register holds the address that was refused.
type meaning struct {
	words     string
	atAddress bool
}

var (
	espCause     = registerNamed("exccause")
	riscvCause   = registerNamed("mcause")
	xtensaCauses = map[uint64]meaning{
		0: {"an illegal instruction", false}, 2: {"an error on fetching an instruction", true},
		3: {"an error on a load or store", true}, 6: {"a division by zero", false}, 9: {"an unaligned load or store", true},
		20: {"a jump to memory that holds no code", true}, 28: {"a read from a forbidden address", true},
		4:  {"an interrupt, such as a watchdog's", false},
		29: {"a write to a forbidden address", true},
	}
	riscvCauses = map[uint64]meaning{
		0: {"a jump to an unaligned address", true}, 1: {"a jump to memory that holds no code", true},
		2: {"an illegal instruction", false}, 3: {"a breakpoint", false}, 4: {"an unaligned read", true},
		5: {"a read from a forbidden address", true}, 6: {"an unaligned write", true},
		7: {"a write to a forbidden address", true},
	}
	// notAnException finds the panics for which ESP-IDF puts a code of its own, or none, into the cause register.
	notAnException = regexp.MustCompile(`(?i)wdt|watchdog|debug exception|double exception|cache|coprocessor|` +
		`protection|abort|assert|overflow|watchpoint|smashing|error_check`)
)

func (c *Crash) explainCode(name string, pattern *regexp.Regexp, meanings map[uint64]meaning, address *regexp.Regexp) {
	if code, offset, found := c.register(pattern); found && !notAnException.MatchString(c.Cause) {
		c.explain(offset, name, code, meanings, address)
	}
}

func (c *Crash) explain(offset int64, name string, code uint64, meanings map[uint64]meaning, address *regexp.Regexp) {
	m, known := meanings[code]
	if !known {
		return
	}
	text := fmt.Sprintf("%s %d: %s", name, code, m.words)
	if value, _, found := c.register(address); found && m.atAddress {
		text += atAddress(value)
	}
	c.Faults = append(c.Faults, Remark{Offset: offset, Text: text})
}

func atAddress(address uint64) string {
	const nearNull = 0x100
	if address < nearNull {
		return fmt.Sprintf(" at %#08x, likely through a null pointer", address)
	}
	return fmt.Sprintf(" at %#08x", address)
}

// statusBit is a bit of one of ARMv7-M's and ARMv8-M's fault status registers.
type statusBit struct {
	number      uint
	name, words string
}

var (
	cfsrBits = []statusBit{
		{0, "IACCVIOL", "a jump to memory that may not be run"},
		{1, "DACCVIOL", "a data access that the MPU forbids"},
		{3, "MUNSTKERR", "an MPU fault on return from an exception"},
		{4, "MSTKERR", "an MPU fault on entry to an exception, often a stack overflow"},
		{5, "MLSPERR", "an MPU fault while saving floating-point state"},
		{8, "IBUSERR", "a bus error on fetching an instruction"},
		{9, "PRECISERR", "a bus error on a data access"},
		{10, "IMPRECISERR", "a bus error on an earlier write, so pc is past the cause"},
		{11, "UNSTKERR", "a bus error on return from an exception"},
		{12, "STKERR", "a bus error on entry to an exception, often a stack overflow"},
		{13, "LSPERR", "a bus error while saving floating-point state"},
		{16, "UNDEFINSTR", "an undefined instruction"},
		{17, "INVSTATE", "a jump without the Thumb bit, often through a bad function pointer"},
		{18, "INVPC", "a bad return from an exception"},
		{19, "NOCP", "a coprocessor instruction while that unit is off"},
		{20, "STKOF", "a stack overflow"},
		{24, "UNALIGNED", "an unaligned access"},
		{25, "DIVBYZERO", "a division by zero"},
	}
	hfsrBits = []statusBit{
		{1, "VECTTBL", "the vector table could not be read"},
		{30, "FORCED", "another fault was escalated to a hard fault"},
		{31, "DEBUGEVT", "a breakpoint with no debugger"},
	}
	cfsr, hfsr = registerNamed("cfsr"), registerNamed("hfsr")
	// cfsrParts begin at its first three bytes. Mbed prints these.
	cfsrParts = []*regexp.Regexp{registerNamed("mmfsr"), registerNamed("bfsr"), registerNamed("ufsr")}
	// faultAddresses gives, for a bit of CFSR, the register with its address and the bit that makes that valid.
	faultAddresses = map[string]struct {
		register *regexp.Regexp
		valid    uint
	}{"DACCVIOL": {registerNamed("mmf?ar"), 7}, "PRECISERR": {registerNamed("bfar"), 15}}
)

func (c *Crash) explainARM() {
	value, offset, isWhole := c.register(cfsr)
	c.explainBits("CFSR", value, offset, cfsrBits)
	for i, part := range cfsrParts {
		if value, offset, found := c.register(part); found && !isWhole {
			c.explainBits("CFSR", value<<(8*i), offset, cfsrBits)
		}
	}
	value, offset, _ = c.register(hfsr)
	c.explainBits("HFSR", value, offset, hfsrBits)
}

func (c *Crash) explainBits(name string, value uint64, offset int64, bits []statusBit) {
	for _, bit := range bits {
		if value>>bit.number&1 == 0 {
			continue
		}
		text := fmt.Sprintf("%s %s: %s", name, bit.name, bit.words)
		if held, has := faultAddresses[bit.name]; has && value>>held.valid&1 == 1 {
			if address, _, found := c.register(held.register); found {
				text += atAddress(address)
			}
		}
		c.Faults = append(c.Faults, Remark{Offset: offset, Text: text})
	}
}
