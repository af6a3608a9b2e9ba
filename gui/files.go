package gui

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/files"
	"serialdeck/core/journal"
	"serialdeck/core/session"
	"serialdeck/core/transfer"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const transferTimeout = 10 * time.Second

// protocols ends with the empty one, which is a raw send.
var protocols = []transfer.Protocol{transfer.ZModem, transfer.YModem, transfer.XModem1K, transfer.XModem, ""}

type filesPanel struct {
	*Window
	protocol, start *widget.Select
	command, remote *widget.Entry
	chosen          []string
	// saved says where the last received files went.
	saved string
}

func (w *Window) filesPanel() fyne.CanvasObject {
	p := &filesPanel{
		Window:   w,
		protocol: selectOf("ZMODEM", "YMODEM", "XMODEM-1K", "XMODEM", tr("Raw, with pacing")),
		start:    selectOf(tr("Run rz or sz"), tr("Run my command"), tr("It is waiting")),
		command:  entryWith("", "loady"), remote: entryWith("", tr("The shell's current folder")),
	}
	w.files = p
	p.protocol.SetSelectedIndex(0)
	p.start.SetSelectedIndex(0)
	p.protocol.OnChanged, p.start.OnChanged = func(string) { w.mirrorAll() }, func(string) { w.mirrorAll() }
	list := clipped("")
	add := widget.NewButtonWithIcon(tr("Add a file…"), theme.FolderOpenIcon(), func() { w.chooseFile(func(path string) { p.add(path) }) })
	forget := widget.NewButton(tr("Clear"), func() {
		p.chosen = nil
		w.mirrorAll()
	})
	send := widget.NewButtonWithIcon(tr("Send to the board"), theme.UploadIcon(), p.send)
	receive := widget.NewButtonWithIcon(tr("Receive into a folder…"), theme.DownloadIcon(), func() { p.receive(p.request()) })
	w.window.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) {
		for _, uri := range dropped {
			p.add(uri.Path())
		}
		w.showPanel(filesTab)
	})
	w.mirror(func() {
		raw, ready := p.request().Protocol == "", w.tab.status().State.Live() && !w.Files.Activity(w.tab.port).Running
		setLabel(list, p.listing())
		setEnabled(p.start, !raw)
		setEnabled(p.remote, !raw)
		setEnabled(p.command, !raw && p.start.SelectedIndex() == 1)
		setEnabled(forget, len(p.chosen) > 0)
		setEnabled(send, ready && len(p.chosen) > 0)
		setEnabled(receive, ready && !raw)
	})
	return container.NewVScroll(container.NewPadded(container.NewVBox(
		form(formRow{tr("Protocol"), p.protocol}, formRow{tr("On the board"), p.start}, formRow{tr("Command"), p.command}, formRow{tr("Board's path"), p.remote}),
		widget.NewSeparator(), list, stretch(nil, add, forget), send, widget.NewSeparator(), receive, widget.NewSeparator(), p.progress(),
	)))
}

func (p *filesPanel) add(path string) {
	if !slices.Contains(p.chosen, path) {
		p.chosen = append(p.chosen, path)
	}
	p.mirrorAll()
}

func (p *filesPanel) listing() string {
	switch len(p.chosen) {
	case 0:
		return tr("Add files, or drop them on the window.")
	case 1:
		return filepath.Base(p.chosen[0])
	}
	return filepath.Base(p.chosen[0]) + " " + tr("and %d more", len(p.chosen)-1)
}

func (p *filesPanel) request() files.Request {
	r := files.Request{
		Protocol: protocols[p.protocol.SelectedIndex()], Remote: p.remote.Text, Start: p.start.SelectedIndex() != 2, Timeout: transferTimeout,
	}
	if p.start.SelectedIndex() == 1 {
		r.Command = cmp.Or(p.command.Text, "\n")
	}
	return r
}

func (p *filesPanel) send() {
	request, target := p.request(), p.tab.target()
	request.Local, p.saved = slices.Clone(p.chosen), ""
	if len(request.Local) > 1 && !request.Protocol.CarriesNames() {
		p.report(errors.New(tr("Only YMODEM and ZMODEM send several files at once.")))
		return
	}
	p.doThen(nil, func(ctx context.Context) error {
		if request.Protocol == "" {
			return p.Files.SendRaw(ctx, p.me, target, request.Local[0])
		}
		_, err := p.Files.Send(ctx, p.me, target, request)
		return err
	}, p.finished)
}

func (p *filesPanel) finished(err error) {
	if !errors.Is(err, files.ErrStopped) {
		p.report(err)
	}
}

func (p *filesPanel) receive(request files.Request) {
	if request.Start && request.Command == "" && request.Remote == "" {
		p.report(errors.New(tr("Enter the path of the file on the board first.")))
		return
	}
	target := p.tab.target()
	p.showChooser(dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		if p.report(err); folder == nil {
			return
		}
		var results []files.Result
		request.Folder, p.saved = folder.Path(), ""
		p.showPanel(filesTab)
		p.doThen(nil, func(ctx context.Context) (err error) {
			results, err = p.Files.Receive(ctx, p.me, target, request)
			return err
		}, func(err error) {
			for _, r := range results[:min(len(results), 5)] {
				p.saved += "\n" + tr("Saved as %s", r.Local)
			}
			p.finished(err)
		})
	}, p.window))
}

// offersFile reports whether the last thing on the port is a ZMODEM sender's greeting.
func offersFile(p *session.Port) bool {
	const greeting = 24
	end := p.Journal.End()
	for last := range p.Journal.Records(end-1, end) {
		return last.Kind == journal.Received && bytes.Contains(p.Journal.TextBefore(p.Journal.Position(), greeting), []byte(transfer.ZModemOffer))
	}
	return false
}

func (p *filesPanel) acceptOffer() {
	p.receive(files.Request{Protocol: transfer.ZModem, Timeout: transferTimeout})
}

func (p *filesPanel) progress() fyne.CanvasObject {
	bar, text := widget.NewProgressBar(), paragraph("")
	cancel := widget.NewButtonWithIcon(tr("Cancel"), theme.CancelIcon(), func() { p.Files.Cancel(p.tab.port) })
	p.mirror(func() {
		a := p.Files.Activity(p.tab.port)
		share := float64(a.Done) / float64(max(a.Size, a.Done, 1))
		if setVisible(bar, a.Running && a.Size > 0); bar.Value != share {
			bar.SetValue(share)
		}
		setVisible(cancel, a.Running)
		setLabel(text, describeTransfer(a)+p.saved)
	})
	return container.NewVBox(bar, text, cancel)
}

func describeTransfer(a files.Activity) string {
	amount := strings.TrimSpace(fmt.Sprintf("%s  %s, %s/s", a.Name, byteSize(a.Done), byteSize(a.Rate())))
	switch {
	case a.Who == "":
		return tr("Transfers, yours and an AI's, appear here.")
	case a.Err != nil:
		return sentence(a.Err)
	case !a.Running:
		return tr("Done: %s", amount)
	case a.Began.IsZero():
		return tr("Waiting for the board…")
	case a.Size > 0 && a.Rate() > 0:
		return tr("%s, %v left", amount, time.Duration((a.Size-a.Done)/a.Rate())*time.Second)
	}
	return amount
}
