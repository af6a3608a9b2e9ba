package tools

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/task"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
	"time"
)

type flashArgs struct {
	Task      string `arg:"task" range:"0,200" help:"Leave it out to list them."`
	File      string `arg:"file" range:"0,4096" help:"By default the task's own."`
	TimeoutMs int    `arg:"timeout_ms" default:"120000" range:"1,3600000" help:"It ends the wait, not the flash."`
	portArg
}

type crashesArgs struct {
	ELF   string `arg:"elf" range:"0,4096" help:"The firmware's ELF file. It is remembered."`
	Count int    `arg:"count" range:"1,100"`
	portArg
}

func firmwareTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_flash", Nature: Acts, errors: allAsResults,
			Description: "Run one of the engineer's tasks, such as a flasher, with the port lent to it. " +
				"Then serial_wait sees the new boot from its start.",
		}, serialFlash),
		declare(Tool{
			Name: "serial_crashes", Nature: Adjusts, errors: allAsResults,
			Description: "List the latest crashes that the board has printed, with function, file and line.",
		}, onPort(serialCrashes)),
	}
}

type flashReport struct {
	Completed bool   `json:"completed"`
	ExitCode  *int   `json:"exit_code"`
	Output    string `json:"output"`
	Offset    *int64 `json:"offset"`
	Job       int    `json:"job"`
}

func (a flashArgs) check() error {
	if a.Task == "" && a.File != "" {
		return errors.New("file needs a task; call with neither to list the tasks")
	}
	return nil
}

func serialFlash(ctx context.Context, c *call, a flashArgs) (*result, error) {
	t, err := c.client.Resolve(ctx, a.Port)
	if a.Task == "" && (err == nil || a.Port == "") {
		return c.listTasks(t.Port), nil
	}
	if err != nil {
		return nil, err
	}
	chosen, err := c.Tasks.Find(t.Port, a.Task)
	if err != nil {
		return nil, err
	}
	run, err := c.Tasks.Start(ctx, c.client, t.Port, chosen, a.File)
	if err != nil {
		return nil, err
	}
	if err := c.awaitTask(ctx, t.Name(), run, notify.Millis(a.TimeoutMs)); err != nil {
		return nil, fmt.Errorf("%w; the task had started, and goes on", err)
	}
	return reportRun(run, t.Name()), nil
}

func (c *call) awaitTask(ctx context.Context, portName string, run *task.Run, timeout time.Duration) error {
	ctx, done, err := c.client.Observe(ctx, portName)
	if err != nil {
		return err
	}
	defer done()
	select {
	case <-run.Done():
	case <-time.After(timeout):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func reportRun(run *task.Run, portName string) *result {
	report := flashReport{Completed: notify.Fired(run.Done()), Output: run.Output(), Job: run.Job.ID}
	if !report.Completed {
		return addNotes(structured(report, report.Output),
			"Not completed: the wait timed out, and the task goes on. Call serial_flash with no task to see how it has ended.")
	}
	outcome := run.Outcome()
	report.ExitCode, report.Offset = &outcome.ExitCode, &outcome.Offset
	return addNotes(structured(report, report.Output), describeRun(run),
		noteIf(outcome.Return == nil, "%s is back, and its new output starts at offset %d.", portName, outcome.Offset))
}

func describeRun(run *task.Run) string {
	if !notify.Fired(run.Done()) {
		return fmt.Sprintf("The task %s is running.", run.Task.Name)
	}
	outcome := run.Outcome()
	text := fmt.Sprintf("The task %s succeeded.", run.Task.Name)
	if outcome.Failure != nil {
		text = fmt.Sprintf("The task %s failed: %v.", run.Task.Name, outcome.Failure)
	}
	return text + noteIf(outcome.Return != nil, " Afterwards: %v.", outcome.Return)
}

func (c *call) listTasks(p *session.Port) *result {
	list := struct {
		Tasks []task.Task `json:"tasks"`
		Last  string      `json:"last_run,omitempty"`
	}{Tasks: append([]task.Task{}, c.Tasks.For(p)...)}
	if p != nil && task.Last(p) != nil {
		list.Last = describeRun(task.Last(p))
	}
	return addNotes(fields(list),
		noteIf(len(list.Tasks) == 0, "The engineer adds tasks in the Firmware panel, or with --task."))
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

func serialCrashes(ctx context.Context, c *call, t session.Target, a crashesArgs) (*result, error) {
	if err := c.chooseELF(ctx, t, a.ELF); err != nil {
		return nil, err
	}
	list := crash.Scan(ctx, t.Port)
	report := struct {
		Crashes []crashReport `json:"crashes"`
		Total   int           `json:"total"`
		ELF     string        `json:"elf,omitempty"`
	}{[]crashReport{}, len(list.Crashes) + list.Dropped, crash.ELF(t.Port)}
	rows, isUnplaced := []string{fmt.Sprintf("Crashes: %d", report.Total)}, false
	for _, each := range latestCrashes(list.Crashes, a.Count) {
		isUnplaced = isUnplaced || slices.ContainsFunc(each.Frames, func(f crash.Frame) bool { return f.Function == "" })
		report.Crashes = append(report.Crashes, reportCrash(each))
		title := fmt.Sprintf("%s, offset %d, %s: %s", each.Time.Format(lines.TimeLayout), each.Offset, each.Kind, each.Cause)
		rows = append(rows, strings.Join(append([]string{title}, each.Details()...), "\n  "))
	}
	return addNotes(structured(report, strings.Join(rows, "\n")),
		noteIf(report.Total > len(report.Crashes), "These are the latest %d; give count for more.", len(report.Crashes)),
		noteIf(report.ELF == "" && isUnplaced, "Give elf to see functions and lines."),
		noteIf(list.Fault != nil, "The ELF file: %v.", list.Fault), list.Warning), nil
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

// chooseELF remembers a file only if it can be used.
func (c *call) chooseELF(ctx context.Context, t session.Target, given string) error {
	if given == "" || given == crash.ELF(t.Port) {
		return nil
	}
	if err := c.client.Permit(ctx, t.Name(), access.Intent{Action: "choose the ELF file", Detail: given}); err != nil {
		return err
	}
	path, err := c.Hub.Roots.Permit(ctx, c.client, t.Name(), "read", given)
	if err != nil {
		return err
	}
	return crash.ChooseELF(t.Port, path)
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
