// Package crash finds the crashes in what a device prints, and places their addresses in the source.
//
// Invariants:
//   - A crash is kept with its lines, so it outlives the scrollback.
//   - An address that the ELF file does not place is left as it is.
//   - A crash keeps the places that it was given when it happened. A later build does not change them.
package crash

import (
	"cmp"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/record/journal"
	"slices"
	"strings"
	"time"
)

// Crash is one crash, as far as the device has printed it.
type Crash struct {
	Time time.Time
	// Offset is where its first line is in the journal, and Position where it is in the received text.
	Offset      int64
	Position    journal.Position
	Kind, Cause string
	// Frames has the innermost first. They are the faulting core's alone.
	Frames     []Frame
	OtherCores []Core
	// Faults says in words what the fault registers hold.
	Faults []Remark
	// Warnings say why the places may be wrong, or are missing.
	Warnings []string
	Lines    []Line
}

// Core is where another core was at the time.
type Core struct {
	Number int
	Frames []Frame
}

// Frame is one step of the way to a crash. An address with inlined calls gives several.
type Frame struct {
	// Address is 0 where the device prints only names.
	Address uint64
	// Source is where the address was found: a register's name, "backtrace" or "stack".
	Source string
	symbols.Place
	// Inlined says that the next frame has the same address.
	Inlined bool
	// Offset is that of the line that shows it.
	Offset int64

	// isReturn marks an address that follows a call.
	isReturn bool
	// state is set on the first frame of a core whose stack has to be unwound.
	state *symbols.Stopped
}

// Remark is something to say about the line at an offset.
type Remark struct {
	Offset int64
	Text   string
	// Message is set if the text has a code.
	Message *coded.Message
}

// Line is a received line, without its colours.
type Line struct {
	Text   string
	Offset int64
}

// fromStack is the source of a word that only may be a return address.
const fromStack = "stack"

// Where is the frame's place in few words, or else its address.
func (f Frame) Where() string {
	switch {
	case f.Function == "":
		return fmt.Sprintf("%#08x", f.Address)
	case f.File == "":
		return f.Function
	}
	return fmt.Sprintf("%s at %s:%d", f.Function, f.File[strings.LastIndexAny(f.File, `/\`)+1:], f.Line)
}

func (f Frame) String() string {
	text := f.Where()
	if f.Inlined {
		text += " (inlined)"
	}
	if f.Function != "" && f.Address != 0 {
		text = fmt.Sprintf("%#08x %s", f.Address, text)
	}
	if f.Source == "" || f.Source == "backtrace" {
		return text
	}
	return f.Source + " " + text
}

// Summary is the crash in one line.
func (c Crash) Summary() string {
	if len(c.Frames) == 0 {
		return c.Cause
	}
	first := slices.IndexFunc(c.Frames, func(f Frame) bool { return !panicCode.MatchString(f.Function) })
	return strings.TrimSuffix(c.Cause, ":") + ", in " + c.Frames[max(first, 0)].Where()
}

// panicCode names the functions that only report a crash.
var panicCode = regexp.MustCompile(`^(?:` +
	`panic_abort|esp_system_abort|abort|invoke_abort|__assert_func|_esp_error_check_failed|__stack_chk_fail|` +
	`vApplicationStackOverflowHook|task_wdt_isr|task_wdt_timeout_handling|esp_crosscore_isr|_xt_lowint1|` +
	`assert_post_action|dump_backtrace|unwind_backtrace|show_stack|dump_stack|dump_stack_lvl|v?panic)(?:\.|$)`)

// Details returns the lines that explain the crash.
func (c Crash) Details() (lines []string) {
	for _, fault := range c.Faults {
		lines = append(lines, fault.Text)
	}
	for _, frame := range c.Frames {
		lines = append(lines, frame.String())
	}
	for _, core := range c.OtherCores {
		for _, frame := range core.Frames {
			lines = append(lines, fmt.Sprintf("core %d: %s", core.Number, frame))
		}
	}
	return append(lines, c.Warnings...)
}

// Remarks returns what a log shows under the crash's own lines, in their order.
func (c Crash) Remarks() []Remark {
	title := coded.New("crash", "Crash (%s): %s", c.Kind, c.Summary())
	remarks := []Remark{{Offset: c.Offset, Text: title.Error(), Message: title}}
	for _, warning := range c.Warnings {
		remarks = append(remarks, Remark{Offset: c.Offset, Text: warning})
	}
	remarks = append(remarks, c.Faults...)
	frames := slices.Clone(c.Frames)
	for _, core := range c.OtherCores {
		frames = append(frames, core.Frames...)
	}
	for _, frame := range frames {
		if frame.Address != 0 && frame.Function != "" {
			remarks = append(remarks, Remark{Offset: frame.Offset, Text: frame.String()})
		}
	}
	slices.SortStableFunc(remarks, func(a, b Remark) int { return cmp.Compare(a.Offset, b.Offset) })
	return remarks
}
