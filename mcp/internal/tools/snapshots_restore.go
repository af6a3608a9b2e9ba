package tools

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/bus/snapshot"
)

type restoreReport struct {
	Name    string `json:"name"`
	Preview bool   `json:"preview,omitempty"`
	// Written is empty in a preview, which has WouldWrite. The totals count what the lists leave out too.
	Written      []differenceReport `json:"written"`
	WouldWrite   []differenceReport `json:"would_write,omitzero"`
	Failed       []differenceReport `json:"failed"`
	TotalWritten int                `json:"total_written"`
	TotalFailed  int                `json:"total_failed"`
	NotTried     int                `json:"not_tried,omitempty"`
	NotReached   []int              `json:"slaves_not_reached,omitempty"`
	Error        string             `json:"error,omitempty"`
}

func restoreSnapshot(ctx context.Context, c *call, a snapshotArgs, saved snapshot.Snapshot) (*result, error) {
	target, err := c.busFor(ctx, a, saved.Map)
	if err != nil {
		return nil, err
	}
	order := snapshot.Order{Snapshot: saved, Rows: a.Rows, GoOn: a.GoOn, Preview: a.Preview}
	first := valueOr(a.Slave, saved.Map.Slave)
	for slave := first; slave <= valueOr(a.ToSlave, first); slave++ {
		order.Slaves = append(order.Slaves, slave)
	}
	if len(a.Rows) == 0 {
		order.Rows = saved.WritableRows()
	}
	done, err := c.Snapshots.Restore(ctx, c.client, target, order)
	if err != nil && done.Written == nil && done.Failed == nil {
		return nil, err
	}
	report := restoreReport{
		Name: saved.Name, Preview: a.Preview, TotalWritten: len(done.Written), TotalFailed: len(done.Failed),
		Written: reportSteps(done.Written, order, 2600), Failed: reportSteps(done.Failed, order, 1000),
		NotTried: len(done.NotTried), NotReached: done.NotReached, Error: errorText(err),
	}
	isCut := len(report.Written) < len(done.Written) || len(report.Failed) < len(done.Failed)
	if a.Preview {
		report.WouldWrite, report.Written, report.TotalWritten = report.Written, []differenceReport{}, 0
	}
	isStopped := !a.GoOn && done.Failed != nil && (done.NotTried != nil || done.NotReached != nil)
	if err == nil && done.Failed != nil && !a.Preview {
		report.Error = fmt.Sprintf("%d rows failed, and %d were written", len(done.Failed), len(done.Written))
	}
	answer := addNotes(fields(report),
		noteIf(a.Preview, "Nothing was written; %d rows would be.", len(done.Written)),
		noteIf(a.Preview && !a.GoOn && done.Failed != nil,
			"Without go_on, a restore stops at the first slave with a failed row, and writes nothing to it."),
		noteIf(isStopped, "It stopped at the first failure; go_on carries on."),
		noteIf(isCut, "The lists are cut; compare shows what differs now."),
		noteIf(done.Written == nil && done.Failed == nil, "Those rows already hold their saved values."))
	answer.IsError = report.Error != ""
	return answer, nil
}

func reportSteps(steps []snapshot.Step, o snapshot.Order, room int) []differenceReport {
	var all []differenceReport
	for _, step := range steps {
		report := differenceReport{Name: step.Name, Now: step.After, Error: errorText(step.Err)}
		if o.Preview || step.Err != nil {
			report.Saved, report.Now = step.Saved, cmp.Or(step.After, step.Now)
		}
		if o.Preview {
			report.Caution = string(step.Caution)
		}
		if len(o.Slaves) > 1 || step.Name == "" {
			report.Slave = &step.Slave
		}
		all = append(all, report)
	}
	return within(all, room)
}
