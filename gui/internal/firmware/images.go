package firmware

import (
	"context"
	"encoding/hex"
	"serialdeck/core/firmware/update"
	"serialdeck/core/protocol/smp"
	"serialdeck/gui/internal/kit"
	"strings"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// imagesDialog manages the images of a Zephyr or MCUboot board. Closing it stops what it is doing.
type imagesDialog struct {
	*kit.Scope
	box     *kit.Dialog
	ctx     context.Context
	slots   *widget.Label
	buttons []*kit.Button
	percent atomic.Int64
}

// imageWork does one thing to the board, and returns its images.
type imageWork func(context.Context, update.Board) ([]smp.Image, error)

func showImages(s *kit.Scope) {
	ctx, stop := context.WithCancel(s.Context())
	d := &imagesDialog{Scope: s, ctx: ctx, slots: kit.Paragraph("\n\n")}
	path, bar := kit.NewEntry("", kit.Tr("A signed image, such as zephyr.signed.bin")), kit.NewProgress()
	list := func(ctx context.Context, b update.Board) ([]smp.Image, error) { return b.Images(ctx) }
	steps := container.NewGridWithColumns(4,
		d.button(kit.Tr("List"), "", list),
		d.button(kit.Tr("Test"), kit.Tr("The other image starts once, at the next reset."),
			func(ctx context.Context, b update.Board) ([]smp.Image, error) { return b.Test(ctx, "") }),
		d.button(kit.Tr("Reset"), kit.Tr("The board is restarting. Press List once it is up."),
			func(ctx context.Context, b update.Board) ([]smp.Image, error) { return nil, b.Reset(ctx) }),
		d.button(kit.Tr("Confirm"), kit.Tr("The image that runs is now permanent."),
			func(ctx context.Context, b update.Board) ([]smp.Image, error) { return b.Confirm(ctx, "") }))
	upload := kit.MainButton(kit.Tr("Upload"))
	upload.OnTapped = func() { d.upload(kit.CleanPath(path.Text)) }
	d.buttons = append(d.buttons, upload)
	pathRow := s.PathRow(kit.FileToRead, path, func(err error) { d.box.Refuses(err) })
	d.box = s.ShowDialog(kit.Tr("Images, by SMP"), container.NewVBox(d.slots, steps, pathRow, bar), upload)
	d.box.Dismiss.SetText(kit.Tr("Close"))
	d.box.OnClosed, d.box.OnDropped = stop, path.SetText
	s.Mirror(func() { bar.Set(float64(d.percent.Load()) / 100) })
	d.run("", list)
}

func (d *imagesDialog) button(label, success string, work imageWork) *kit.Button {
	b := kit.NewButton(label, nil, func() { d.run(success, work) })
	d.buttons = append(d.buttons, b)
	return b
}

func (d *imagesDialog) upload(path string) {
	d.run(kit.Tr("The image is on the board. Press Test and Reset to try it."),
		func(ctx context.Context, b update.Board) ([]smp.Image, error) {
			uploaded, err := b.Upload(ctx, path, func(done, size int) {
				if now := int64(100 * done / size); d.percent.Swap(now) != now {
					d.Hub.Changed.Raise()
				}
			})
			return uploaded.Images, err
		})
}

func (d *imagesDialog) run(success string, work imageWork) {
	const timeout = 5 * time.Second
	board := update.Board{Client: d.Engineer, Target: d.Target(), Timeout: timeout}
	enable := func(on bool) {
		for _, b := range d.buttons {
			kit.SetEnabled(b, on)
		}
	}
	enable(false)
	d.box.Say(kit.Tr("Waiting for the board…"), nil)
	var images []smp.Image
	d.UsePort(nil, func(context.Context) (err error) {
		images, err = work(d.ctx, board)
		return err
	}, func(err error) {
		enable(true)
		d.box.Say(success, err)
		if err == nil {
			d.slots.SetText(describeImages(images))
		}
	})
}

func describeImages(images []smp.Image) string {
	var rows []string
	for _, image := range images {
		words := []string{kit.Tr("Slot %d: %.40s (%.8s)", image.Slot, image.Version, hex.EncodeToString(image.Hash))}
		if image.Active {
			words = append(words, kit.Tr("running"))
		}
		if image.Confirmed {
			words = append(words, kit.Tr("confirmed"))
		}
		if image.Pending {
			words = append(words, kit.Tr("starts at the next reset"))
		}
		rows = append(rows, strings.Join(words, ", "))
	}
	return strings.Join(rows, "\n")
}
