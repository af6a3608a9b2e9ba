package crash

import (
	"cmp"
	"regexp"
	"serialdeck/core/firmware/symbols"
	"slices"
	"strconv"
	"strings"
)

var microPython = &dialect{
	kind: "micropython", read: readPython,
	starts: regexp.MustCompile(`Traceback \(most recent call last\):`), joins: never,
	belongs: regexp.MustCompile(`^\s`), ends: regexp.MustCompile(`^\S`),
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
