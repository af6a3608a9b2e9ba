package tools

import (
	"context"
	"encoding/hex"
	"errors"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/update"
	"serialdeck/core/protocol/smp"
	"serialdeck/core/session"
)

type smpArgs struct {
	Action    string `arg:"action,required" choices:"echo,images,upload,test,confirm,reset"`
	Text      string `arg:"text" range:"0,64" help:"For echo."`
	LocalPath string `arg:"local_path" range:"0,4096" help:"For upload: a signed image."`
	Hash      string `arg:"hash" range:"0,128" help:"For test, if several images could be meant."`
	TimeoutMs int    `arg:"timeout_ms" default:"5000" limit:"1,600000" help:"For each answer."`
	backgroundArg
	portArg
}

func smpTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_smp", Nature: Acts, errors: faultsAsResults, jobName: "a firmware update",
			Description: "Update a Zephyr or MCUboot board over its console: upload, test, reset, " +
				"and once the new image works, confirm.",
		}, onNamedPort(serialSMP)),
	}
}

func (a smpArgs) check() error {
	switch {
	case (a.Action == "upload") != (a.LocalPath != ""):
		return errors.New("upload needs local_path, and no other action takes it")
	case a.Hash != "" && a.Action != "test" && a.Action != "confirm":
		return errors.New("only test and confirm take hash")
	case a.Text != "" && a.Action != "echo":
		return errors.New("only echo takes text")
	}
	return nil
}

type imageReport struct {
	Image     int    `json:"image,omitempty"`
	Slot      int    `json:"slot"`
	Version   string `json:"version"`
	Hash      string `json:"hash"`
	Active    bool   `json:"active"`
	Confirmed bool   `json:"confirmed"`
	Pending   bool   `json:"pending"`
}

type imagesReport struct {
	Hash      string        `json:"hash,omitempty"`
	Bytes     int           `json:"bytes_transferred,omitempty"`
	ResumedAt int           `json:"resumed_at,omitempty"`
	Images    []imageReport `json:"images"`
}

func serialSMP(ctx context.Context, c *call, t session.Target, a smpArgs) (_ *result, err error) {
	board := update.Board{Client: c.client, Target: t, Timeout: notify.Millis(a.TimeoutMs)}
	var outcome update.Uploaded
	switch a.Action {
	case "echo":
		text, err := board.Echo(ctx, a.Text)
		return fields(struct {
			Text string `json:"text"`
		}{text}), err
	case "reset":
		return fields(struct {
			Reset bool `json:"reset"`
		}{true}), board.Reset(ctx)
	case "upload":
		outcome, err = board.Upload(ctx, a.LocalPath, func(done, size int) {
			c.progress(ctx, float64(done), float64(size), "bytes transferred")
		})
	case "test":
		outcome.Images, err = board.Test(ctx, a.Hash)
	case "confirm":
		outcome.Images, err = board.Confirm(ctx, a.Hash)
	default:
		outcome.Images, err = board.Images(ctx)
	}
	return fields(imagesReport{
		hex.EncodeToString(outcome.Hash), outcome.Bytes - outcome.ResumedAt, outcome.ResumedAt,
		reportImages(outcome.Images),
	}), err
}

func reportImages(images []smp.Image) []imageReport {
	reports := []imageReport{}
	for _, i := range images {
		reports = append(reports,
			imageReport{i.Number, i.Slot, i.Version, hex.EncodeToString(i.Hash), i.Active, i.Confirmed, i.Pending})
	}
	return reports
}
