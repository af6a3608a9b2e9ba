package crash

import (
	"debug/elf"
	"regexp"
	"strconv"
	"strings"
)

// dialect is how one kind of firmware reports a crash. Each has a file of its own, which names the code that prints it.
type dialect struct {
	kind string
	// starts finds a first line. One that joins finds goes on with the open crash, unless that began with the same.
	starts, joins *regexp.Regexp
	// seals, if set, finds the line after which nothing joins any more.
	seals *regexp.Regexp
	// belongs finds the lines that keep a crash open, and ends its last line.
	belongs, ends *regexp.Regexp
	// read fills in the cause, frames and faults from the crash's lines.
	read func(*Crash)
	// machines are those whose ELF files can fit. None means any.
	machines []elf.Machine
}

// dialects is in order: the first whose start a line has gets it.
var dialects = []*dialect{espIDF, esp8266, zephyr, linux, microPython}

// hints has a word of every first line, and of the line with the ELF file's hash. Other lines need no second look.
var hints = anyOf(
	`(?i)fault|meditation|abort|assert|stack overflow|stack smashing|watchdog got|backtrace:|exception|wdt reset`,
	`panic|fatal error|oops|bug:|bug at|unable to handle|traceback|sha256|brownout|register dump|core dump start`,
	`esp_error_check|mcause|r0/a1|elr_eln`)

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

var (
	never    = regexp.MustCompile(`$a`)
	hexWords = regexp.MustCompile(`(?i)\b(?:0x[0-9a-f]+|[0-9a-f]{8,16})\b`)
	hashLine = regexp.MustCompile(`ELF file SHA256: +([0-9a-f]{8,64})`)
	// stamps are the times that a kernel, a logger or another terminal puts before a line, and RTT's channel.
	stamps = regexp.MustCompile(`^(?:\d\d>(?: |$)| *\[[\d :.,/TZ-]+\] ?|` +
		`(?:[\d-]{10}[T ])?\d\d:\d\d:\d\d[.,\d]*Z?(?: ->| >)?(?: |$))+`)
	// logPrefix is a logger's level and source.
	logPrefix = regexp.MustCompile(`^(?:<err> \w+: |E: |E (?:\(\d+\) )?\w+: )`)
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

// addReturnAddresses adds a frame for each match in the crash's lines. The pattern's first group is the address.
func (c *Crash) addReturnAddresses(source string, pattern *regexp.Regexp) {
	for _, line := range c.Lines {
		c.Frames = append(c.Frames, returnAddressesIn(line, source, pattern)...)
	}
}

func returnAddressesIn(line Line, source string, pattern *regexp.Regexp) (frames []Frame) {
	for _, groups := range pattern.FindAllStringSubmatch(line.Text, -1) {
		if address := parseHex(groups[1]); address != 0 {
			frames = append(frames, Frame{Address: address, Source: source, Offset: line.Offset, isReturn: true})
		}
	}
	return frames
}
