package tools

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/symbols"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
)

type crashesArgs struct {
	ELF   string `arg:"elf" range:"0,4096" help:"The firmware's ELF file. It is remembered."`
	Count int    `arg:"count" limit:"1,100"`
	timeArgs
	portArg
}

type crashReport struct {
	Time       string        `json:"time"`
	Offset     int64         `json:"offset"`
	Kind       string        `json:"kind"`
	Cause      string        `json:"cause"`
	Faults     []string      `json:"faults,omitempty"`
	Frames     []frameOfCode `json:"frames"`
	OtherCores []coreReport  `json:"other_cores,omitempty"`
	Warnings   []string      `json:"warnings,omitempty"`
}

type coreReport struct {
	Core   int           `json:"core"`
	Frames []frameOfCode `json:"frames"`
}

type frameOfCode struct {
	Address  string `json:"address,omitempty"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Source   string `json:"source"`
	Inlined  bool   `json:"inlined,omitempty"`
}

// crashesBudget keeps a result under 4 kB, unless the caller has given a count. usualFrames is then the most for
// one crash.
const crashesBudget, usualFrames = 2000, 12

func serialCrashes(ctx context.Context, c *call, a crashesArgs) (*result, error) {
	r, err := c.read(ctx, a.Port, a.timeArgs)
	if err != nil {
		return nil, err
	}
	list, elf, err := c.listCrashes(ctx, r, a.ELF)
	if err != nil {
		return nil, err
	}
	crashes, total := list.Crashes, len(list.Crashes)+list.Dropped
	if r.isGiven() || r.Port == nil || r.RunStart < r.Journal.JoinedAt() {
		const most = 100
		sighted, err := crash.Sightings(ctx, r.Journal, r.span)
		if err != nil {
			return nil, err
		}
		crashes, total = crash.Read(ctx, r.Journal, sighted[max(len(sighted)-most, 0):], list.Table, list), len(sighted)
	}
	c.lookedTo(r, r.span.To)
	report := struct {
		Crashes []crashReport `json:"crashes"`
		Total   int           `json:"total"`
		ELF     string        `json:"elf,omitempty"`
	}{[]crashReport{}, total, elf}
	rows, isUnplaced := []string{fmt.Sprintf("Crashes: %d", report.Total)}, false
	for _, each := range latestCrashes(crashes, a.Count) {
		isUnplaced = isUnplaced || slices.ContainsFunc(each.Frames, func(f crash.Frame) bool { return f.Function == "" })
		report.Crashes = append(report.Crashes, reportCrash(each))
		title := fmt.Sprintf("%s, offset %d, %s: %s", each.Time.Format(lines.TimeLayout), each.Offset, each.Kind, each.Cause)
		rows = append(rows, strings.Join(append([]string{title}, each.Details()...), "\n  "))
	}
	return addNotes(structured(report, strings.Join(rows, "\n")),
		noteIf(report.Total > len(report.Crashes), "These are the latest %d; give count for more.", len(report.Crashes)),
		noteIf(report.ELF == "" && isUnplaced, "Give elf to see functions and lines."),
		noteIf(list.Fault != nil, "The ELF file: %v.", list.Fault), list.Warning, r.notes()), nil
}

// latestCrashes returns count whole crashes or, with no count, as many as the budget holds. The oldest comes first.
func latestCrashes(all []crash.Crash, count int) (latest []crash.Crash) {
	if count > 0 {
		return all[max(len(all)-count, 0):]
	}
	room := crashesBudget
	for _, each := range slices.Backward(all) {
		each = withUsualFrames(each)
		each.Cause = shorten(each.Cause, longestLine)
		room -= len(jsontext.Compact(reportCrash(each)))
		if room < 0 && latest != nil {
			break
		}
		latest = slices.Insert(latest, 0, each)
	}
	return latest
}

// listCrashes returns a port's own list, and its ELF file's path. A file that is given is remembered if it can be used.
// A device that has no port has a list with only that file's table.
func (c *call) listCrashes(ctx context.Context, r *reading, given string) (list *crash.List, elf string, err error) {
	if r.Port != nil {
		elf = crash.ELF(r.Port)
	}
	isNew := given != "" && given != elf
	if isNew {
		elf, err = c.permitELF(ctx, r.Name, given)
	}
	list = &crash.List{}
	switch {
	case err != nil:
	case r.Port == nil && isNew:
		list.Table, err = symbols.Open(elf)
	case isNew:
		err = crash.ChooseELF(r.Port, elf)
	}
	if err == nil && r.Port != nil {
		list = crash.Scan(ctx, r.Port)
	}
	return list, elf, err
}

func (c *call) permitELF(ctx context.Context, portName, given string) (path string, err error) {
	ctx = access.AsOneAct(ctx, "As the port's ELF file")
	if path, err = c.Hub.Roots.Permit(ctx, c.client, portName, "read", given); err != nil {
		return "", err
	}
	return path, c.client.Permit(ctx, portName, access.Intent{Action: "choose the ELF file", Detail: given})
}

func reportCrash(c crash.Crash) crashReport {
	report := crashReport{
		Time: c.Time.Format(lines.TimeLayout), Offset: c.Offset, Kind: c.Kind, Cause: c.Cause,
		Frames: reportFrames(c.Frames), Warnings: c.Warnings,
	}
	for _, fault := range c.Faults {
		report.Faults = append(report.Faults, fault.Text)
	}
	for _, core := range c.OtherCores {
		report.OtherCores = append(report.OtherCores, coreReport{core.Number, reportFrames(core.Frames)})
	}
	return report
}

func reportFrames(frames []crash.Frame) []frameOfCode {
	reported := []frameOfCode{}
	for _, f := range frames {
		address := noteIf(f.Address != 0 || f.Function == "", "%#08x", f.Address)
		reported = append(reported, frameOfCode{address, f.Function, f.File, f.Line, f.Source, f.Inlined})
	}
	return reported
}

// withUsualFrames leaves out the outer frames of a long chain, and says so.
func withUsualFrames(c crash.Crash) crash.Crash {
	extra := 0
	cut := func(frames []crash.Frame, most int) []crash.Frame {
		extra += max(len(frames)-most, 0)
		return frames[:min(len(frames), most)]
	}
	c.Frames, c.OtherCores = cut(c.Frames, usualFrames), slices.Clone(c.OtherCores)
	for i, core := range c.OtherCores {
		c.OtherCores[i].Frames = cut(core.Frames, usualFrames/4)
	}
	if extra > 0 {
		c.Warnings = append(slices.Clone(c.Warnings), fmt.Sprintf("%d outer frames are left out; give count for all.", extra))
	}
	return c
}

// crashNote mentions the crashes that have begun since a position in the received text.
func crashNote(ctx context.Context, p *session.Port, position journal.Position) string {
	crashes := crash.Scan(ctx, p).Since(position)
	if len(crashes) == 0 {
		return ""
	}
	return fmt.Sprintf("The board crashed%s: %s. See serial_crashes.",
		noteIf(len(crashes) > 1, " %d times, first", len(crashes)), shorten(crashes[0].Summary(), longestContext))
}
