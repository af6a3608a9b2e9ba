package simulator

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/simulator"
	"serialdeck/core/link/share"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
)

// faultLabels follows simulator.Faults.
func faultLabels() []string {
	return []string{
		kit.Tr("answers"), kit.Tr("stays silent"), kit.Tr("gives an exception"), kit.Tr("gives a bad checksum"),
	}
}

func (p *panel) askStart() {
	places := []string{"Modbus TCP"}
	if p.Port != nil {
		places = append(places, p.Port.Title())
	}
	where, address := kit.NewSelect(places...), kit.NewEntry("127.0.0.1:5020", "")
	where.OnChanged = func(string) { kit.SetEnabled(address, where.SelectedIndex() == 0) }
	where.SetSelectedIndex(len(places) - 1)
	if p.Port != nil && len(p.PLC.Table(p.Session()).AppendRows(nil)) > 0 { // The port is a master's.
		where.SetSelectedIndex(0)
	}
	maps := kit.SelectAt(0, append([]string{kit.Tr("every address, all zero")}, p.PLC.Maps.Names()...)...)
	slave, start := kit.NewEntry("1", ""), kit.MainButton(kit.Tr("Start"))
	chosen := regmap.NewMap()
	maps.OnChanged = func(name string) {
		chosen = regmap.NewMap()
		if maps.SelectedIndex() > 0 {
			chosen, _ = p.PLC.Maps.Get(name) // It has just been listed.
			slave.SetText(strconv.Itoa(chosen.Slave))
		}
	}
	box := p.ShowDialog(kit.Tr("Simulate a slave"),
		kit.Form(kit.Labelled(kit.Tr("Answer on"), where), kit.Labelled(kit.Tr("Address"), address),
			kit.Labelled(kit.Tr("Map"), maps), kit.Labelled(kit.Tr("Slave"), slave)), start)
	box.Say(kit.Tr("Start another at the same place to add a slave."), nil)
	start.OnTapped = func() {
		id, err := kit.WholeNumber(slave.Text, 0, modbus.LastAnySlave)
		if box.Refuses(err) {
			return
		}
		at, m := simulator.Place{Target: p.Target()}, chosen
		if where.SelectedIndex() == 0 {
			at = simulator.Place{Listen: cmp.Or(address.Text, " "), Public: box.HasWarned(address.Text)}
		}
		var started *simulator.Simulator
		p.UsePort(nil, func(ctx context.Context) (err error) {
			started, err = p.Simulators.Start(ctx, p.Engineer, at, m, simulator.Change{Slave: id})
			return err
		}, func(err error) {
			if errors.Is(err, share.ErrPublic) {
				err = box.Warning(at.Listen,
					kit.Tr("Anyone on the network could use it, with no login. Press Start again to allow that."))
			}
			if !box.Refuses(err) {
				p.shown = started
				box.Hide()
			}
		})
	}
}

// set makes a change, and closes its dialog if that works.
func (p *panel) set(box *kit.Dialog, of *simulator.Simulator, change simulator.Change) {
	p.DoThen(of, func(ctx context.Context) error { return of.Set(ctx, p.Engineer, change) }, func(err error) {
		if !box.Refuses(err) {
			box.Hide()
		}
	})
}

func slaveChooser(of *simulator.Simulator, chosen int) (selector *kit.Select, id func() int) {
	ids, labels := of.Slaves(), []string(nil)
	for _, id := range ids {
		labels = append(labels, strconv.Itoa(id))
	}
	selector = kit.SelectAt(slices.Index(ids, chosen), labels...)
	return selector, func() int { return ids[selector.SelectedIndex()] }
}

// askValue sets a row or, if the value has no name, any address.
func (p *panel) askValue(old simulator.Value) {
	of := p.shown
	slave, id := slaveChooser(of, old.Slave)
	name, value, set := kit.NewEntry(old.Name, "holding:0"), kit.NewEntry(old.Motion, ""), kit.MainButton(kit.Tr("Set"))
	if old.Motion == "" && old.Words != nil {
		value.Text = old.Value(old.Words)
	}
	box := p.ShowDialog(kit.Tr("Set a simulated value"),
		kit.Form(kit.Labelled(kit.Tr("Slave"), slave), kit.Labelled(kit.Tr("Name or address"), name),
			kit.Labelled(kit.Tr("Value"), value)), set)
	box.Say(kit.Tr("Type a value, or a motion with its ends and seconds: ramp 0 100 10, or sine 20 30 60."), nil)
	box.Focus(name)
	if old.Name != "" {
		box.Focus(value)
		value.TypedShortcut(&fyne.ShortcutSelectAll{})
	}
	set.OnTapped = func() {
		p.set(box, of, simulator.Change{
			Slave: id(), Values: map[string]string{strings.TrimSpace(name.Text): strings.TrimSpace(value.Text)},
		})
	}
}

func (p *panel) askBehaviour() {
	const longestDelayMs = 60_000
	of := p.shown
	slave, id := slaveChooser(of, 0)
	fault, delay, code, set := kit.NewSelect(faultLabels()...), kit.NewEntry("", ""), kit.NewEntry("", ""),
		kit.MainButton(kit.Tr("Set"))
	fault.OnChanged = func(string) { kit.SetEnabled(code, simulator.Faults[fault.SelectedIndex()] == simulator.Exception) }
	slave.OnChanged = func(string) {
		now := of.Behaviour(id())
		fault.SetSelectedIndex(slices.Index(simulator.Faults, now.Fault))
		delay.SetText(strconv.FormatInt(now.Delay.Milliseconds(), 10))
		code.SetText(strconv.Itoa(int(now.Code)))
	}
	slave.OnChanged("")
	box := p.ShowDialog(kit.Tr("How a slave answers"),
		kit.Form(kit.Labelled(kit.Tr("Slave"), slave), kit.Labelled(kit.Tr("It"), fault),
			kit.Labelled(kit.Tr("Exception code"), code), kit.Labelled(kit.Tr("Delay (ms)"), delay)), set)
	set.OnTapped = func() {
		ms, badDelay := kit.WholeNumber(delay.Text, 0, longestDelayMs)
		exception, badCode := kit.WholeNumber(code.Text, 1, 255)
		wanted := simulator.Behaviour{
			Delay: notify.Millis(ms), Fault: simulator.Faults[fault.SelectedIndex()], Code: byte(exception),
		}
		if !box.Refuses(cmp.Or(badDelay, badCode)) {
			p.set(box, of, simulator.Change{Slave: id(), Behave: func(b *simulator.Behaviour) { *b = wanted }})
		}
	}
}
