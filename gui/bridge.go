package gui

import (
	"cmp"
	"context"
	"serialdeck/core/link/bridge"
	"serialdeck/gui/internal/kit"
	"strings"
)

func (w *Window) showBridgeDialog(p *kit.Listed) {
	other, start := kit.NewEntry("", kit.Tr("The other port, or a profile")), kit.MainButton(kit.Tr("Bridge"))
	choices := kit.Choices(w.Profiles.Names()...)
	for _, listed := range w.ports {
		if listed != p && !listed.Status().IsRecording() {
			choices = append(choices, kit.Choice{Label: listed.Title(), Value: listed.Name()})
			other.Text = cmp.Or(other.Text, listed.Name())
		}
	}
	w.host.Do(nil, func(context.Context) error {
		present, err := w.Hub.Driver.List()
		w.host.OnUI(func() {
			for _, info := range present {
				if w.Hub.Roster().Named(info.Name) == nil {
					choices = append(choices, kit.Choices(info.Name)...)
				}
			}
		})
		return err
	})
	other.OfferChoices(other, func() []kit.Choice { return choices }, func() {})
	box := w.host.ShowDialog(kit.Tr("Bridge %s to another port", p.Title()), other, start)
	box.Say(kit.Tr("What each device sends is passed on to the other, and either port's views show both directions. "+
		"A port that is not listed opens with this one's line settings."), nil)
	box.Focus(other)
	start.OnTapped = func() {
		name, line := strings.TrimSpace(other.Text), p.Status().Applied
		if listed := w.Hub.Roster().Named(name); listed != nil {
			line = listed.Status().Settings.Line
		}
		w.host.DoThen(kit.SettingsLaneOf(p), func(ctx context.Context) error {
			opened, err := w.OpenNamed(ctx, name, line)
			if err != nil {
				return err
			}
			return bridge.Start(ctx, w.Engineer, p.Port, opened)
		}, func(err error) {
			if !box.Refuses(err) {
				box.Hide()
			}
		})
	}
}
