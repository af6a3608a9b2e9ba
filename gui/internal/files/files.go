// Package files is the side panel that sends files to a board and receives them from it.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/console/files"
	"serialdeck/core/console/python"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const transferTimeout = 10 * time.Second

// raw sends a file's bytes as they are.
const raw xyzmodem.Protocol = "raw"

var protocols = []xyzmodem.Protocol{
	files.Automatic, xyzmodem.ZModem, xyzmodem.YModem, xyzmodem.XModem1K, xyzmodem.XModem,
	files.Shell, files.MicroPython, raw,
}

// The ways to start the board's side.
const (
	startDefault = iota
	startCommand
	startNothing
)

// choices is what the panel holds for one port.
type choices struct {
	protocol, start int
	command, remote string
	// added holds the files to send, and typed the path in the entry.
	added []string
	typed string
	// saved says where the last received files went.
	saved string
	// waiting is what was last seen to wait on the board.
	waiting files.Waiting
	listed  listing
}

func choicesOf(p *kit.Listed) *choices { return kit.State[choices](p) }

// Add puts a file on a port's list to send.
func Add(p *kit.Listed, path string) {
	if c := choicesOf(p); !slices.Contains(c.added, path) {
		c.added = append(c.added, path)
	}
}

// toSend includes a path that has been typed and not added.
func (c *choices) toSend() []string {
	paths := slices.Clone(c.added)
	if typed := kit.CleanPath(c.typed); typed != "" && !slices.Contains(paths, typed) {
		paths = append(paths, typed)
	}
	return paths
}

func (c *choices) request() files.Request {
	r := files.Request{
		Protocol: protocols[c.protocol], Remote: c.remote, Start: c.start != startNothing, Timeout: transferTimeout,
	}
	if c.start == startCommand {
		r.Command = cmp.Or(c.command, "\n")
	}
	return r
}

func (c *choices) isRaw() bool { return protocols[c.protocol] == raw }

// follow suggests a protocol that suits a receiver which has just appeared.
func (c *choices) follow(waiting files.Waiting) {
	switch {
	case waiting == c.waiting:
	case waiting == files.BlockReceiver && slices.Contains(protocols[:2], protocols[c.protocol]):
		c.protocol = slices.Index(protocols, xyzmodem.YModem)
	case waiting == files.ZModemReceiver:
		c.protocol = slices.Index(protocols, xyzmodem.ZModem)
	}
	c.waiting = waiting
}

// Panel implements kit.View.
type Panel struct{}

// Name implements kit.View.
func (Panel) Name() string { return "files" }

// Title implements kit.View.
func (Panel) Title() string { return kit.Tr("Files") }

type panel struct {
	*kit.Scope
	*choices
}

// Build implements kit.View.
func (Panel) Build(s *kit.Scope) fyne.CanvasObject {
	if s.Port == nil {
		return kit.Paragraph(kit.Tr("Open a port to send or receive files."))
	}
	p := panel{s, choicesOf(s.Port)}
	s.Mirror(func() { p.follow(files.WhatWaits(s.Session())) })
	receive := s.Button(kit.Tr("Receive into a folder…"), theme.DownloadIcon(), func() { p.receive(p.request()) })
	s.Mirror(func() { kit.SetEnabled(receive, p.ready() && !p.isRaw()) })
	controls := container.NewVBox(p.howForm(), widget.NewSeparator(), p.sendForm(), receive, p.progress())
	const browserHeight = 170
	room := canvas.NewRectangle(color.Transparent)
	room.SetMinSize(fyne.NewSize(0, browserHeight))
	browser := container.NewStack(room, p.browser())
	return container.NewVScroll(container.NewPadded(container.NewBorder(controls, nil, nil, nil, browser)))
}

func (p panel) ready() bool { return p.Status().State.Live() && !p.Files.Activity(p.Session()).Running }

func (p panel) selector(index *int, options ...string) *kit.Select {
	selector := kit.SelectAt(*index, options...)
	selector.OnChanged = func(string) {
		*index = selector.SelectedIndex()
		p.Refresh()
	}
	p.Mirror(func() { kit.SetSelected(selector, *index) })
	return selector
}

func (p panel) entry(text *string, hint string) *kit.Entry {
	entry := kit.NewEntry(*text, hint)
	entry.OnChanged = func(typed string) {
		*text = typed
		p.Refresh()
	}
	return entry
}

func (p panel) howForm() fyne.CanvasObject {
	protocol := p.selector(&p.protocol, kit.Tr("What the board has"), "ZMODEM", "YMODEM", "XMODEM-1K", "XMODEM",
		kit.Tr("A bare shell"), "MicroPython", kit.Tr("Raw, with pacing"))
	start := p.selector(&p.start, kit.Tr("Start it for me"), kit.Tr("Run my command"), kit.Tr("It is waiting"))
	command, remote := p.entry(&p.command, "loady"), p.entry(&p.remote, kit.Tr("The shell's current folder"))
	p.Mirror(func() {
		kit.SetEnabled(start, !p.isRaw())
		kit.SetEnabled(remote, !p.isRaw())
		kit.SetEnabled(command, !p.isRaw() && p.start == startCommand)
		if remote.Text != p.remote { // Another folder has been listed.
			remote.SetText(p.remote)
		}
	})
	return kit.Form(
		kit.Labelled(kit.Tr("Protocol"), protocol), kit.Labelled(kit.Tr("On the board"), start),
		kit.Labelled(kit.Tr("Command"), command), kit.Labelled(kit.Tr("Board's path"), remote))
}

func (p panel) sendForm() fyne.CanvasObject {
	path, list := p.entry(&p.typed, kit.Tr("A file's or a folder's path")), kit.Clipped("")
	add := func(chosen string) {
		if chosen != "" {
			Add(p.Port, chosen)
		}
		path.SetText("")
		p.Refresh()
	}
	path.OnSubmitted = func(typed string) { add(kit.CleanPath(typed)) }
	browse := kit.NewButton(kit.Tr("Browse…"), nil, func() { p.Browse(kit.FileToRead, "", add, p.Report) })
	forget := kit.NewButton(kit.Tr("Clear"), nil, func() {
		p.added = nil
		add("")
	})
	send := p.Button(kit.Tr("Send to the board"), theme.UploadIcon(), p.send)
	run := p.Button(kit.Tr("Run"), theme.MediaPlayIcon(), p.runPython)
	p.Mirror(func() {
		paths := p.toSend()
		kit.SetLabel(list, describeFiles(paths))
		kit.SetEnabled(forget, len(paths) > 0)
		kit.SetEnabled(send, p.ready() && len(paths) > 0)
		kit.SetVisible(run, len(paths) == 1 && strings.EqualFold(filepath.Ext(paths[0]), ".py"))
		kit.SetEnabled(run, p.ready())
	})
	return container.NewVBox(kit.Stretch(nil, path, browse), kit.Stretch(nil, list, forget), kit.Stretch(nil, send, run))
}

func describeFiles(paths []string) string {
	switch len(paths) {
	case 0:
		return kit.Tr("Or drop files on the window.")
	case 1:
		return filepath.Base(paths[0])
	}
	return filepath.Base(paths[0]) + " " + kit.Tr("and %d more", len(paths)-1)
}

func (p panel) send() {
	request, target := p.request(), p.Target()
	request.Local, p.saved = p.toSend(), ""
	if len(request.Local) > 1 && !files.CanSendMany(request.Protocol) {
		p.Report(errors.New(kit.Tr("XMODEM and a raw send take one file at a time.")))
		return
	}
	var results []files.Result
	p.UsePort(nil, func(ctx context.Context) (err error) {
		if request.Protocol == raw {
			return p.Files.SendRaw(ctx, p.Engineer, target, request.Local[0])
		}
		results, err = p.Files.Send(ctx, p.Engineer, target, request)
		return err
	}, func(err error) {
		if err == nil && results != nil && results[0].IsFromFolder {
			sent := slices.DeleteFunc(slices.Clone(results), func(r files.Result) bool { return r.Unchanged })
			p.saved = "\n" + kit.Tr("Files sent: %d. Unchanged: %d.", len(sent), len(results)-len(sent))
		}
		p.relist(err)
	})
}

// runPython runs the chosen file at the board's prompt, without putting it there.
func (p panel) runPython() {
	path, target := p.toSend()[0], p.Target()
	p.UsePort(nil, func(ctx context.Context) error { return python.RunFile(ctx, p.Engineer, target, path) }, p.finished)
}

func (p panel) finished(err error) {
	if !errors.Is(err, files.ErrStopped) && !errors.Is(err, access.ErrStopped) {
		p.Report(err)
	}
}

// AcceptOffer receives what the board has begun to send by ZMODEM.
func AcceptOffer(s *kit.Scope) {
	panel{s, choicesOf(s.Port)}.receive(files.Request{Protocol: xyzmodem.ZModem, Timeout: transferTimeout})
}

func (p panel) receive(request files.Request) {
	const mostListed = 5
	if request.Start && request.Command == "" && request.Remote == "" {
		p.Report(errors.New(kit.Tr("Enter the path of the file on the board first.")))
		return
	}
	target := p.Target()
	p.AskPath(kit.Tr("Receive into a folder"), kit.Tr("Receive"), kit.Folder, kit.SuggestPath(""), func(folder string) {
		var results []files.Result
		request.Folder, p.saved = folder, ""
		p.ShowPanel(Panel{}.Name())
		p.UsePort(nil, func(ctx context.Context) (err error) {
			results, err = p.Files.Receive(ctx, p.Engineer, target, request)
			return err
		}, func(err error) {
			for _, r := range results[:min(len(results), mostListed)] {
				p.saved += "\n" + kit.Tr("Saved as %s", r.Local)
			}
			p.finished(err)
		})
	})
}

func (p panel) progress() fyne.CanvasObject {
	bar, text := kit.NewProgress(), kit.Paragraph("")
	cancel := kit.NewButton(kit.Tr("Cancel"), theme.CancelIcon(), func() { p.Files.Cancel(p.Session()) })
	p.Mirror(func() {
		a := p.Files.Activity(p.Session())
		bar.Set(float64(a.Done) / float64(max(a.Size, a.Done, 1)))
		kit.SetEnabled(cancel, a.Running)
		if !a.Running && (p.waiting == files.BlockReceiver || p.waiting == files.ZModemReceiver) {
			kit.SetLabel(text, kit.Tr("The board is waiting for a file. Choose one and press Send."))
		} else {
			kit.SetLabel(text, describe(a)+p.saved)
		}
	})
	return container.NewVBox(kit.Stretch(nil, bar, cancel), text)
}

func describe(a files.Activity) string {
	amount := strings.TrimSpace(fmt.Sprintf("%s  %s, %s/s", a.Name, kit.ByteSize(a.Done), kit.ByteSize(a.Rate())))
	switch {
	case a.Who == "":
		return kit.Tr("No transfer yet.")
	case a.Err != nil:
		return kit.Sentence(a.Err)
	case !a.Running:
		return kit.Tr("Done: %s", amount)
	case a.Began.IsZero():
		return kit.Tr("Waiting for the board…")
	case a.Size > 0 && a.Rate() > 0:
		return kit.Tr("%s, %v left", amount, time.Duration((a.Size-a.Done)/a.Rate())*time.Second)
	}
	return amount
}
