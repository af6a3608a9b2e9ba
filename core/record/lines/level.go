package lines

import (
	"regexp"
	"slices"
	"strings"
)

// Level is how serious a log line says that it is.
type Level int

// The levels. A line that names none has NoLevel.
const (
	NoLevel Level = iota
	Debug
	Info
	Warning
	Error
)

var levelMark = regexp.MustCompile(`^(?:` +
	`([EWIDV]) \([\d:.]+\) ` + // ESP-IDF
	`|\[[ \d]+\]\[([EWIDV])\]` + // Arduino on an ESP32
	`|(?:\[[ \d:.,-]+\] )?<(err|wrn|inf|dbg)> ` + // Zephyr
	`|<([0-7])>` + // The kernel's raw form
	`|\w+ *:(emerg|alert|crit|err|warn|notice|info|debug) *: ` + // dmesg -x
	`)`)

var levelNames = map[Level][]string{
	Error:   {"E", "err", "0", "1", "2", "3", "emerg", "alert", "crit"},
	Warning: {"W", "wrn", "4", "warn"},
	Info:    {"I", "inf", "5", "6", "notice", "info"},
}

// LevelOf reads the level of a line of ESP-IDF, Zephyr or the Linux kernel.
func LevelOf(text string) Level {
	const longestMark = 48
	match := levelMark.FindStringSubmatch(text[:min(len(text), longestMark)])
	if match == nil {
		return NoLevel
	}
	name := strings.Join(match[1:], "")
	for level, names := range levelNames {
		if slices.Contains(names, name) {
			return level
		}
	}
	return Debug
}

var tagMark = regexp.MustCompile(`^(?:` +
	`[EWIDV] \([\d:.]+\) ([^:]{1,32}): ` + // ESP-IDF
	`|\[[ \d]+\]\[[EWIDV]\]\[([^:\]]{1,32})` + // Arduino on an ESP32
	`|(?:\[[ \d:.,-]+\] )?<(?:err|wrn|inf|dbg)> ([^:. ]{1,32})` + // Zephyr
	`)`)

// TagOf reads which part of the firmware a line of ESP-IDF, Arduino or Zephyr is from. It is empty for other lines.
func TagOf(text string) string {
	const longestMark = 96
	if match := tagMark.FindStringSubmatch(text[:min(len(text), longestMark)]); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}
