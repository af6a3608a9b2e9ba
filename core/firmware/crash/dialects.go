package crash

import (
	"cmp"
	"debug/elf"
	"regexp"
	"serialdeck/core/firmware/symbols"
	"slices"
	"strconv"
	"strings"
)

// dialect is how one kind of firmware reports a crash.
type dialect struct {
	kind string
	// starts finds a first line. One that joins finds goes on with the open crash, unless that began with the same.
	starts, joins *regexp.Regexp
	// belongs finds the lines that keep a crash open, and ends its last line.
	belongs, ends *regexp.Regexp
	// read fills in the cause, frames and faults from the crash's lines.
	read func(*Crash)
	// machines are those whose ELF files can fit. None means any.
	machines []elf.Machine
}

// hints has a word of every first line, and of the line with the ELF file's hash. Other lines need no second look.
var hints = regexp.MustCompile(`(?i)fault|meditation|abort\(\)|assert|stack overflow|watchdog got|backtrace:|` +
	`exception|` +
	`wdt reset|panic|fatal error|oops|bug:|bug at|unable to handle|traceback|sha256`)

var (
	never    = regexp.MustCompile(`$a`)
	hexWords = regexp.MustCompile(`(?i)\b(?:0x[0-9a-f]+|[0-9a-f]{8,16})\b`)
	hashLine = regexp.MustCompile(`ELF file SHA256: +([0-9a-f]{8,64})`)
)

// dialects is in order: the first whose start a line has gets it.
var dialects = []*dialect{
	{
		kind: "esp-idf", read: readESP, machines: []elf.Machine{elf.EM_XTENSA, elf.EM_RISCV},
		starts: regexp.MustCompile(`Guru Meditation Error|abort\(\) was called|^assert failed: |A stack overflow in task|` +
			`Task watchdog got triggered|^Backtrace: ?0x[0-9a-fA-F]{8}:0x`),
		joins:   regexp.MustCompile(`^Backtrace|abort\(\) was called`),
		belongs: regexp.MustCompile(`0x[0-9a-fA-F]{8}|register dump|task_wdt|SHA256|Stack memory`),
		ends:    regexp.MustCompile(`^Rebooting\.\.\.|^CPU halted|^rst:0x|^ESP-ROM:`),
	},
	{
		kind: "esp8266", read: readESP8266, machines: []elf.Machine{elf.EM_XTENSA},
		starts: regexp.MustCompile(`^Exception \(\d+\):|^Fatal exception \(?\d+|^Soft WDT reset|^User exception \(|` +
			`^Panic \S+:\d+`),
		joins: regexp.MustCompile(`^Exception|^Panic`), belongs: hexWords,
		ends: regexp.MustCompile(`<<<stack<<<|rst cause:`),
	},
	{
		kind: "zephyr", read: readZephyr, starts: zephyrStart, joins: zephyrStart,
		belongs: regexp.MustCompile(`(?i)0x[0-9a-f]{8}|<err> os:|^E: `),
		ends:    regexp.MustCompile(`(?:Halting|Resetting) system|\*\*\* Booting`),
	},
	{
		kind: "linux", read: readLinux, starts: linuxStart, joins: linuxStart,
		belongs: regexp.MustCompile(`[0-9a-f]{8}|\+0x|CPU: |Hardware name|Call [tT]race|#PF|Modules linked|</?TASK>`),
		ends:    regexp.MustCompile(`end Kernel panic|Rebooting in|Linux version`),
	},
	{
		kind: "micropython", read: readPython, starts: regexp.MustCompile(`Traceback \(most recent call last\):`),
		joins:   never,
		belongs: regexp.MustCompile(`^\s`), ends: regexp.MustCompile(`^\S`),
	},
}

var (
	zephyrStart = regexp.MustCompile(`\*{5} (?:[A-Z ]+ FAULT|Reserved Exception.*|Hardware exception.*) \*{5}|ZEPHYR ` +
		`FATAL ERROR|` +
		`ASSERTION FAIL|\*\* FATAL EXCEPTION|(?:os|^E): +mcause: `)
	linuxStart = regexp.MustCompile(`BUG: (?:kernel NULL|unable to handle)|Unable to handle kernel|Oops(?::| \[| -)|` +
		`general protection fault[,:]|kernel BUG at|Kernel panic - not syncing`)
	// logPrefix is what a kernel or a logger puts before a line.
	logPrefix = regexp.MustCompile(`^(?:\[[\d :.,]+\] *)*(?:<err> \w+: |E: |E \(\d+\) \w+: )?`)
)

func withoutPrefix(text string) string {
	return strings.TrimSpace(logPrefix.ReplaceAllString(text, ""))
}

func parseHex(digits string) uint64 {
	value, _ := strconv.ParseUint(digits, 16, 64) // Every caller has matched up to 16 hex digits.
	return value
}

// first returns the groups of the first match in the crash's lines, and the offset of that line.
func (c *Crash) first(pattern *regexp.Regexp) (groups []string, offset int64) {
	for _, line := range c.Lines {
		if groups := pattern.FindStringSubmatch(line.Text); groups != nil {
			return groups, line.Offset
		}
	}
	return nil, 0
}

// addAll adds a frame for each match in the crash's lines. The pattern's first group is the address.
func (c *Crash) addAll(source string, pattern *regexp.Regexp) {
	for _, line := range c.Lines {
		for _, groups := range pattern.FindAllStringSubmatch(line.Text, -1) {
			if address := parseHex(groups[1]); address != 0 {
				c.Frames = append(c.Frames, Frame{Address: address, Source: source, Offset: line.Offset})
			}
		}
	}
}

var (
	espBacktrace = regexp.MustCompile(`0x([0-9a-fA-F]{8}):0x[0-9a-fA-F]{8}`)
	espPanic     = regexp.MustCompile(`Core +\d+ panic'ed \(([^)]*)\)`)
	espPC        = registerNamed("m?e?pc")
	espRA        = registerNamed("ra")
	espBadPlace  = registerNamed("excvaddr|mtval")
)

func readESP(c *Crash) {
	c.Cause = withoutPrefix(c.Lines[0].Text)
	if groups, _ := c.first(espPanic); groups != nil {
		c.Cause = groups[1]
	} else if strings.HasPrefix(c.Cause, "Backtrace") {
		c.Cause = "A back-trace"
	}
	c.addAll("backtrace", espBacktrace)
	if c.Frames == nil {
		c.addRegister("pc", espPC)
		c.addRegister("ra", espRA)
	}
	c.explainCode("EXCCAUSE", espCause, xtensaCauses, espBadPlace)
	c.explainCode("MCAUSE", riscvCause, riscvCauses, espBadPlace)
}

var (
	exceptionNumber = regexp.MustCompile(`[Ee]xception \(?(\d+)`)
	esp8266PC       = registerNamed("epc1")
	// stackWord is a word in the ranges that hold an ESP8266's code.
	stackWord = regexp.MustCompile(` (40[12][0-9a-f]{5})\b`)
)

func readESP8266(c *Crash) {
	c.Cause = strings.TrimSuffix(c.Lines[0].Text, ":")
	if groups, offset := c.first(exceptionNumber); groups != nil {
		number, _ := strconv.ParseUint(groups[1], 10, 8)
		c.explain(offset, "Exception", number, xtensaCauses, espBadPlace)
	}
	c.addRegister("pc", esp8266PC)
	c.addAll(fromStack, stackWord)
}

var (
	zephyrPC     = registerNamed("m?e?pc|elr|eip")
	zephyrLR     = registerNamed("lr|ra")
	zephyrCause  = regexp.MustCompile(`ZEPHYR FATAL ERROR \d+: (.*?)(?: on CPU \d+)?$`)
	zephyrCaller = regexp.MustCompile(`\d+: (?:fp|sp): (?:0x)?[0-9a-f]+ +(?:ra|lr): (?:0x)?([0-9a-f]{8,16})\b`)
)

func readZephyr(c *Crash) {
	var causes []string
	for i, line := range c.Lines {
		text := strings.Trim(withoutPrefix(line.Text), "*> ")
		followsTitle := i > 0 && strings.Contains(c.Lines[i-1].Text, "FAULT ***") && !hexWords.MatchString(text)
		if groups := zephyrCause.FindStringSubmatch(text); groups != nil {
			causes = append(causes, groups[1])
		} else if followsTitle || zephyrStart.MatchString(line.Text) {
			causes = append(causes, text)
		}
	}
	c.Cause = strings.Join(causes, "; ")
	c.addRegister("pc", zephyrPC)
	c.addRegister("lr", zephyrLR)
	c.addAll("backtrace", zephyrCaller)
}

var (
	linuxPC    = regexp.MustCompile(`(?:[RE]IP: (?:[0-9a-f]{4}:)?|PC is at |\be?pc : )([\w.]+)\+0x`)
	linuxFrame = regexp.MustCompile(`^(?:\[<[0-9a-f]+>\] )?\(?([\w.]+)(?:\+0x[0-9a-f]+/0x|\)? from )`)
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
}

var pythonFrame = regexp.MustCompile(`^\s+File "(.*)", line (\d+)(?:, in (.*))?`)

func readPython(c *Crash) {
	c.Cause = "An exception"
	for _, line := range c.Lines[1:] {
		if groups := pythonFrame.FindStringSubmatch(line.Text); groups != nil {
			number, _ := strconv.Atoi(groups[2])
			place := symbols.Place{Function: cmp.Or(groups[3], "<module>"), File: groups[1], Line: number}
			c.Frames = slices.Insert(c.Frames, 0, Frame{Source: "backtrace", Place: place, Offset: line.Offset})
		} else if !strings.HasPrefix(line.Text, " ") {
			c.Cause = line.Text
		}
	}
}

// cortexM is a fault handler's own dump. It counts as a crash once it has shown both pc and lr.
var cortexM = &dialect{
	kind: "cortex-m", read: readCortexM, machines: []elf.Machine{elf.EM_ARM},
	starts:  regexp.MustCompile(`(?i)(?:^|[^e])fault|managefault|usagefault|securefault`),
	belongs: regexp.MustCompile(`(?i)0x[0-9a-f]|[0-9a-f]{8}|[=:] *[0-9a-f]+$`), ends: never,
}

var (
	namedFault = regexp.MustCompile(`(?i)(?:hard|bus|usage|secure|mpu|mem(?:ory)?[ _-]?(?:manage(?:ment)?)?)[ _-]?fault`)
	armPC      = registerNamed("pc|r15|program counter|return[ _]address")
	armLR      = registerNamed("lr|r14|link register")
)

func readCortexM(c *Crash) {
	c.Cause = cmp.Or(namedFault.FindString(c.Lines[0].Text), withoutPrefix(c.Lines[0].Text))
	c.addRegister("pc", armPC)
	c.addRegister("lr", armLR)
	c.explainARM()
}

func (c *Crash) showsPCAndLR() bool {
	pc, _ := c.first(armPC)
	lr, _ := c.first(armLR)
	return pc != nil && lr != nil
}
