package tools

import (
	"context"
	"io"
	"serialdeck/core/access"
	"serialdeck/core/base/disk"
	"serialdeck/core/report"
)

type reportArgs struct {
	LocalPath string `arg:"local_path,required" range:"1,4096"`
	Overwrite bool   `arg:"overwrite"`
	timeArgs
	portArg
}

func reportTool() Tool {
	return declare(Tool{
		Name: "serial_report", Nature: Acts, errors: allAsResults,
		Description: "Write one HTML report: values, plots, alarms, errors by slave, writes, boots and crashes.",
	}, serialReport)
}

func serialReport(ctx context.Context, c *call, a reportArgs) (*result, error) {
	r, err := c.read(ctx, a.Port, a.timeArgs)
	if err != nil {
		return nil, err
	}
	path, err := c.Hub.Roots.PermitNew(access.AsOneAct(ctx, "A report"), c.client, r.Name, a.LocalPath, a.Overwrite)
	if err != nil {
		return nil, err
	}
	part, err := c.ReportOn(ctx, r.Subject, r.span)
	if err != nil {
		return nil, err
	}
	written := struct {
		LocalPath string `json:"local_path"`
		Bytes     int64  `json:"bytes"`
		report.Totals
	}{LocalPath: path}
	written.Bytes, err = disk.Replace(path, func(out io.Writer) (err error) {
		written.Totals, err = report.Write(ctx, out, []report.Port{part})
		return err
	})
	if err != nil {
		return nil, err
	}
	c.lookedTo(r, r.span.To)
	return addNotes(fields(written), r.notes()), nil
}
