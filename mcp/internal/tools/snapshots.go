package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/snapshot"
	"serialdeck/core/session"
	"strings"
	"time"
)

type snapshotArgs struct {
	Action    string   `arg:"action,required" choices:"save,compare,restore,list"`
	Name      string   `arg:"name" range:"0,80"`
	Map       string   `arg:"map" help:"For save."`
	Slave     *int     `arg:"slave_id" limit:"0,255"`
	ToSlave   *int     `arg:"to_slave_id" limit:"0,255" help:"Restore a range of slaves."`
	Other     string   `arg:"other" help:"Compare with this snapshot, not the device."`
	Rows      []string `arg:"rows" help:"The names to restore."`
	Preview   bool     `arg:"preview"`
	GoOn      bool     `arg:"go_on" help:"After a failure."`
	Overwrite bool     `arg:"overwrite"`
	From      int      `arg:"from_row"`
	portArg
}

func snapshotTool() Tool {
	return declare(Tool{
		Name: "plc_snapshot", Nature: Acts, errors: allAsResults,
		Description: "Back up a slave's settings (save), show what changed (compare), or restore named rows. Each " +
			"write is read back.",
	}, plcSnapshot)
}

func (a snapshotArgs) check() error {
	switch isRestore := a.Action == "restore"; {
	case a.Action != "list" && strings.TrimSpace(a.Name) == "":
		return errors.New("name is required")
	case isRestore && len(a.Rows) == 0 && !a.Preview:
		return errors.New("rows is required: compare first, and name each row that is to be written")
	case !isRestore && (a.ToSlave != nil || a.Rows != nil || a.GoOn), a.Preview && !isRestore && a.Action != "compare":
		return errors.New("to_slave_id, rows, go_on and preview are for restore")
	case a.ToSlave != nil && (a.Slave == nil || *a.ToSlave < *a.Slave):
		return errors.New("to_slave_id needs a slave_id that is not above it")
	case a.Other != "" && a.Action != "compare":
		return errors.New("other is for compare")
	}
	return nil
}

type snapshotReport struct {
	Name  string `json:"name"`
	Map   string `json:"map"`
	Slave int    `json:"slave_id"`
	Time  string `json:"time"`
	Rows  int    `json:"total_rows"`
}

func reportSnapshot(s snapshot.Snapshot) snapshotReport {
	return snapshotReport{s.Name, s.Map.Name, s.Map.Slave, s.Time.Local().Format(time.DateTime), len(s.Values)}
}

// differenceReport has no saved or no present value where that could not be read.
type differenceReport struct {
	Slave   *int   `json:"slave_id,omitempty"`
	Name    string `json:"name,omitempty"`
	Saved   string `json:"saved,omitempty"`
	Now     string `json:"now,omitempty"`
	Unit    string `json:"unit,omitempty"`
	Caution string `json:"caution,omitempty"`
	// CannotWrite is for a comparison, and Error for a restore.
	CannotWrite string `json:"cannot_write,omitempty"`
	Error       string `json:"error,omitempty"`
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func plcSnapshot(ctx context.Context, c *call, a snapshotArgs) (*result, error) {
	c.Snapshots.Reload() // Another instance may have saved some.
	switch a.Action {
	case "save":
		return saveSnapshot(ctx, c, a)
	case "list":
		var all []snapshotReport
		for _, s := range c.Snapshots.All() {
			all = append(all, reportSnapshot(s))
		}
		listed := within(all[min(max(a.From, 0), len(all)):], 3500)
		return addNotes(fields(struct {
			Snapshots []snapshotReport `json:"snapshots"`
		}{listed}), moreRows(a.From+len(listed), len(all))), nil
	}
	saved, err := c.Snapshots.Get(a.Name)
	if err == nil && a.Map != "" && !strings.EqualFold(a.Map, saved.Map.Name) {
		err = fmt.Errorf("%q was saved with the map %q, not %.60q", saved.Name, saved.Map.Name, a.Map)
	}
	if err != nil {
		return nil, err
	}
	if a.Action == "compare" {
		return compareSnapshot(ctx, c, a, saved)
	}
	return restoreSnapshot(ctx, c, a, saved)
}

func moreRows(next, total int) string {
	return noteIf(next < total, "There are %d in all. For more, give from_row %d.", total, next)
}

// busFor returns the port for a call about a map.
func (c *call) busFor(ctx context.Context, a snapshotArgs, m regmap.Map) (session.Target, error) {
	target, err := c.client.Resolve(ctx, a.Port)
	if err != nil {
		return target, err
	}
	return target, c.checkBus(plcArgs{portArg: a.portArg}, target, m)
}

func saveSnapshot(ctx context.Context, c *call, a snapshotArgs) (*result, error) {
	const mostUnread = 40
	target, err := c.client.Resolve(ctx, a.Port)
	if err != nil {
		return nil, err
	}
	if shown := c.PLC.Table(target.Port).Uses(); a.Map == "" && len(shown) == 1 {
		a.Map, a.Slave = shown[0].Map, cmp.Or(a.Slave, &shown[0].Slave)
	} else if a.Map == "" {
		return nil, errors.New("map is required; plc_map lists them")
	}
	which := plcArgs{Map: a.Map, Slave: a.Slave, portArg: a.portArg}
	m, err := c.chooseMap(which, target.Port, nil)
	if err := cmp.Or(err, c.checkBus(which, target, m)); err != nil {
		return nil, err
	}
	taken, err := c.Snapshots.Backup(ctx, c.client, target, a.Name, m, a.Overwrite)
	if errors.Is(err, snapshot.ErrExists) {
		err = fmt.Errorf("%w; choose another, or set overwrite", err)
	}
	unread := taken.Unread()
	return addNotes(fields(struct {
		snapshotReport
		Unread []string `json:"unread,omitempty"`
	}{reportSnapshot(taken), unread[:min(len(unread), mostUnread)]}),
		noteIf(unread != nil, "%d rows could not be read, and have no value in it.", len(unread))), err
}

func compareSnapshot(ctx context.Context, c *call, a snapshotArgs, saved snapshot.Snapshot) (*result, error) {
	comparison, err := a.compare(ctx, c, saved)
	if err != nil {
		return nil, err
	}
	var all []differenceReport
	for _, d := range comparison.Differences {
		report := differenceReport{Name: d.Name, Saved: d.Saved, Now: d.Now, Unit: d.Unit, CannotWrite: errorText(d.Obstacle)}
		if d.Obstacle == nil {
			report.Caution = string(d.Caution)
		}
		all = append(all, report)
	}
	listed := within(all[min(max(a.From, 0), len(all)):], 3600)
	return addNotes(fields(struct {
		Name        string             `json:"name"`
		Slave       int                `json:"slave_id"`
		Same        int                `json:"same"`
		Total       int                `json:"total_differences"`
		Differences []differenceReport `json:"differences"`
	}{saved.Name, comparison.Slave, comparison.Same, len(all), listed}), moreRows(a.From+len(listed), len(all))), nil
}

func (a snapshotArgs) compare(ctx context.Context, c *call, saved snapshot.Snapshot) (snapshot.Comparison, error) {
	if a.Other != "" {
		other, err := c.Snapshots.Get(a.Other)
		if err != nil {
			return snapshot.Comparison{}, err
		}
		return c.Snapshots.Compare(saved, other)
	}
	target, err := c.busFor(ctx, a, saved.Map)
	if err != nil {
		return snapshot.Comparison{}, err
	}
	return c.Snapshots.CompareWith(ctx, c.client, target, saved, valueOr(a.Slave, saved.Map.Slave))
}
