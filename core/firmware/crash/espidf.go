package crash

import (
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// espIDF follows components/esp_system: panic.c, panic_handler.c, panic_arch.c and debug_helpers.c.
// An abort prints its reason in place of the Guru Meditation line.
var espIDF = &dialect{
	kind: "esp-idf", read: readESP, machines: []elf.Machine{elf.EM_XTENSA, elf.EM_RISCV},
	starts: anyOf(espLaterParts, `Guru Meditation Error|^assert failed: |A stack overflow in task`,
		`Task watchdog got triggered|^Stack smashing protect failure|^ESP_ERROR_CHECK failed`,
		`^(?:E (?:\(\d+\) )?BOD: )?Brownout detector was triggered`),
	joins:   anyOf(espLaterParts),
	belongs: regexp.MustCompile(`0x[0-9a-fA-F]{8}|register dump|task_wdt|SHA256|Stack memory`),
	ends:    regexp.MustCompile(`^Rebooting\.\.\.|^CPU halted|^rst:0x|^ESP-ROM:`),
}

// espLaterParts follow a crash's first line, and are a crash by themselves if that was missed.
const espLaterParts = `^Backtrace: ?0x|abort\(\) was called|^Core +\d+ register dump|^=+ CORE DUMP START`

var (
	espBacktrace = regexp.MustCompile(`0x([0-9a-fA-F]{8}):0x[0-9a-fA-F]{8}`)
	espPanic     = regexp.MustCompile(`Core +\d+ panic'ed \(([^)]*)\)`)
	espDebug     = regexp.MustCompile(`^Debug exception reason: (.+)`)
	espCheck     = regexp.MustCompile(`^(ESP_ERROR_CHECK failed: .*?)(?: at 0x[0-9a-f]+)?$`)
	espCheckFile = regexp.MustCompile(`^file: "(?:.*[/\\])?(.*)" line (\d+)`)
	// espFaultingCore finds the core that has crashed, or whose task has starved. espCore heads what is printed of any.
	espFaultingCore = regexp.MustCompile(`Core +(\d) panic'ed|task_wdt: +- .*\(CPU (\d)\)`)
	espCore         = regexp.MustCompile(`^Core +(\d) register dump|Print CPU (\d)|was called at .* on core (\d)`)
	espPC           = registerNamed("m?e?pc")
	espRA           = registerNamed("ra")
	espBadPlace     = registerNamed("excvaddr|mtval")
)

func readESP(c *Crash) {
	c.Cause = espCauseOf(c)
	cores := espCoresOf(c.Lines)
	faulting := 0
	if groups, _ := c.first(espFaultingCore); groups != nil {
		faulting = max(slices.IndexFunc(cores, func(core Core) bool { return core.Number == coreNumber(groups) }), 0)
	}
	if cores != nil {
		c.Frames = cores[faulting].Frames
		c.OtherCores = slices.Delete(cores, faulting, faulting+1)
	}
	c.explainCode("EXCCAUSE", espCause, xtensaCauses, espBadPlace)
	c.explainCode("MCAUSE", riscvCause, riscvCauses, espBadPlace)
}

func espCauseOf(c *Crash) string {
	if groups, _ := c.first(espDebug); groups != nil {
		return groups[1]
	}
	if groups, _ := c.first(espPanic); groups != nil {
		return groups[1]
	}
	first := withoutPrefix(c.Lines[0].Text)
	check := espCheck.FindStringSubmatch(first)
	file, _ := c.first(espCheckFile)
	switch {
	case check != nil && file != nil:
		return fmt.Sprintf("%s at %s:%s", check[1], file[1], file[2])
	case strings.HasPrefix(first, "Backtrace"):
		return "A back-trace"
	case strings.HasPrefix(first, "Core"):
		return "A register dump"
	case strings.HasPrefix(first, "="):
		return "A core dump"
	}
	return first
}

// coreNumber takes the one group of a match that is not empty.
func coreNumber(groups []string) int { return int(parseHex(strings.Join(groups[1:], ""))) }

// espCoresOf keeps apart what is printed of each core. It leaves out a core with no frames.
func espCoresOf(lines []Line) (cores []Core) {
	number, start := 0, 0
	finish := func(end int) {
		if frames := espFramesOf(lines[start:end]); frames != nil {
			cores = append(cores, Core{Number: number, Frames: frames})
		}
		start = end
	}
	hasBacktrace := false
	for i, line := range lines {
		isBacktrace := strings.HasPrefix(line.Text, "Backtrace")
		if groups := espCore.FindStringSubmatch(line.Text); groups != nil {
			finish(i)
			number, hasBacktrace = coreNumber(groups), false
		} else if isBacktrace && hasBacktrace { // Nothing says whose it is, but it is not the same chain.
			finish(i)
			number++
		}
		hasBacktrace = hasBacktrace || isBacktrace
	}
	finish(len(lines))
	return cores
}

// espFramesOf reads one core's lines. Xtensa prints each address less 3, which puts a return address into its call,
// but also puts the faulting one into the instruction before.
func espFramesOf(lines []Line) []Frame {
	const xtensaCall = 3
	part := Crash{Lines: lines}
	part.addReturnAddresses("backtrace", espBacktrace)
	if part.Frames == nil {
		part.addRegister("pc", espPC)
		if part.Frames != nil {
			part.Frames[0].state = riscvStateOf(&part, part.Frames[0].Address)
		}
		part.addRegister("ra", espRA)
		return part.Frames
	}
	part.Frames[0].isReturn = false
	if pc, _, found := part.register(espPC); found && pc == part.Frames[0].Address+xtensaCall {
		part.Frames[0].Address = pc
	}
	return part.Frames
}
