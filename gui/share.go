package gui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"serialdeck/core/config"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/gui/internal/kit"
	"strings"
)

func (w *Window) showShareDialog(p *kit.Listed) {
	schemes := []string{port.RFC2217, port.RawTCP, port.Modbus}
	const usualAddress = "127.0.0.1:4000"
	protocol := kit.SelectAt(0, kit.Tr("RFC 2217, with speed, DTR and RTS"), kit.Tr("Raw TCP, data only"),
		kit.Tr("Modbus TCP gateway"), kit.Tr("A pty, for any program"))
	address, start := kit.NewEntry(usualAddress, ""), kit.MainButton(kit.Tr("Share"))
	readOnly := kit.NewCheck(kit.Tr("Other programs may only read"), func(bool) {})
	form := kit.Form(kit.Labelled(kit.Tr("Protocol"), protocol), kit.Labelled(kit.Tr("Address"), address),
		kit.Labelled("", readOnly))
	box := w.host.ShowDialog(kit.Tr("Share %s with other programs", p.Title()), form, start)
	wasPty := false
	protocol.OnChanged = func(string) {
		isPty := protocol.SelectedIndex() == len(schemes)
		text, usual := kit.Tr("pyserial, esptool or a test rig can then use the port while you watch."), usualAddress
		if isPty {
			usual = filepath.Join(os.TempDir(), "serialdeck-"+config.FileWord(p.Title()))
			text = kit.Tr("A program opens this path as its port, and its speed is applied. A pty has no DTR, RTS or parity; " +
				"for a flasher that resets the board, use RFC 2217.")
		}
		if isPty != wasPty {
			address.SetText(usual)
		}
		wasPty = isPty
		box.Say(text, nil)
	}
	protocol.OnChanged("")
	box.Focus(address)
	start.OnTapped = func() {
		text := strings.TrimSpace(address.Text)
		if wasPty {
			w.sharePty(box, p, text, readOnly.Checked)
			return
		}
		if !strings.Contains(text, "://") {
			text = schemes[protocol.SelectedIndex()] + "://" + text
		}
		place, err := port.ParseAddress(text)
		if box.Refuses(err) {
			return
		}
		options := share.Options{Address: place, ReadOnly: readOnly.Checked, Public: box.HasWarned(text)}
		w.host.DoThen(kit.SettingsLaneOf(p), func(ctx context.Context) (err error) {
			place, err = w.Share(ctx, p.Port, options)
			return err
		}, func(err error) {
			if errors.Is(err, share.ErrPublic) {
				err = box.Warning(text,
					kit.Tr("Anyone on the network could use the device, with no login. Press Share again to allow that."))
			}
			if !box.Refuses(err) {
				box.Hide()
				w.message.keep(kit.Tr("%s is shared at %s. Stop that in the port list.", p.Title(), place))
			}
		})
	}
}

func (w *Window) sharePty(box *kit.Dialog, p *kit.Listed, link string, readOnly bool) {
	link = kit.CleanPath(link)
	w.host.DoThen(kit.SettingsLaneOf(p), func(ctx context.Context) error {
		return share.StartPty(ctx, w.Engineer, p.Port, link, readOnly)
	}, func(err error) {
		if !box.Refuses(err) {
			box.Hide()
			w.message.keep(kit.Tr("%s is shared at %s. Stop that in the port list.", p.Title(), link))
		}
	})
}
