package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/args"
	"slices"
)

type plcArgs struct {
	Brand *string `arg:"brand" default:"Siemens" choices:"Siemens,Mitsubishi,Delta,Omron,Generic" help:"With a map, the map's."`
	Slave *int    `arg:"slave_id" default:"1" range:"0,255" help:"With a map, the map's."`
	Map   string  `arg:"map" help:"See plc_map."`
	portArg
}

type plcReadArgs struct {
	plcArgs
	Devices []string `arg:"devices" help:"Addresses such as D100 or Y10, or names of rows in the map or the window."`
	Since   string   `arg:"since" range:"0,64" help:"Reads nothing: gives min, max and mean from history."`
	Until   string   `arg:"until" range:"0,64"`
}

type plcWriteArgs struct {
	plcArgs
	Address *int              `arg:"address" range:"0,65535" help:"A holding register's wire address, in place of device."`
	Device  string            `arg:"device" help:"An address such as D100 or Y10, or the name of a row."`
	Value   args.NumberOrName `arg:"value,required" help:"0 to 65535; 0 or 1 for a coil; for a named row, in its units, or a state's name."`
}

func plcTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "plc_read", Nature: Observes, usesPort: true, errors: rpcErrors,
			Description: "Read values by name and unit: the listed devices, else every row of map, else a PLC brand's " +
				"first eight words.",
		}, plcRead),
		declare(Tool{
			Name: "plc_write", Nature: Acts, errors: rpcErrors,
			Description: "Write one PLC value. It succeeds only on the PLC's acknowledgement, and is never retried.",
		}, plcWrite),
	}
}

// chooseMap picks what devices are looked up in: the map asked for, else the
// brand's notation, else, for names that are not addresses, the panel's table.
func (c *call) chooseMap(a plcArgs, p *session.Port, devices []string) (regmap.Map, error) {
	brand, err := regmap.BrandOf(valueOr(a.Brand, "Siemens"))
	if err != nil {
		return regmap.Map{}, session.BadArgument(err)
	}
	m := regmap.Preset(brand, 1)
	if a.Map != "" {
		m, err = c.PLC.Maps.Get(a.Map)
	} else {
		m, err = chooseAmong(a, m, c.PLC.Table(p).Maps(), devices)
		err = session.BadArgument(err)
	}
	if err == nil && a.Brand != nil && *a.Brand != m.Brand {
		err = fmt.Errorf("%q is for %s, but brand is %s", m.Name, m.Brand, *a.Brand)
	}
	shown := slices.DeleteFunc(c.PLC.Table(p).Maps(), func(other regmap.Map) bool { return other.Name != m.Name })
	if a.Map != "" && a.Slave == nil && len(shown) > 0 &&
		!slices.ContainsFunc(shown, func(other regmap.Map) bool { return other.Slave == m.Slave }) {
		err = cmp.Or(err, fmt.Errorf("%q is saved for slave %d, but the window shows it for slave %d; give slave_id", m.Name,
			m.Slave, shown[0].Slave))
	}
	m.Slave = valueOr(a.Slave, m.Slave)
	return m, badArgument("map", err)
}

// chooseAmong never guesses between the maps that a port shows: two slaves often have rows of one name.
func chooseAmong(a plcArgs, plain regmap.Map, shown []regmap.Map, devices []string) (regmap.Map, error) {
	shown = slices.DeleteFunc(shown, func(m regmap.Map) bool {
		return m.Name == "" || !slices.ContainsFunc(devices, func(device string) bool {
			_, named := m.Named(device)
			return named
		})
	})
	if forSlave := slices.DeleteFunc(slices.Clone(shown),
		func(m regmap.Map) bool { return a.Slave == nil || m.Slave != *a.Slave }); len(forSlave) > 0 {
		shown = forSlave
	}
	switch len(shown) {
	case 0:
		return plain, nil
	case 1:
		return chooseMeaning(a, plain, shown[0], devices)
	}
	return plain, fmt.Errorf("those names are rows of %q (slave %d) and of %q (slave %d); give map or slave_id",
		shown[0].Name, shown[0].Slave, shown[1].Name, shown[1].Slave)
}

// checkBus keeps a map's frames from going to a console only because that is the active port.
func (c *call) checkBus(a plcArgs, t session.Target, m regmap.Map) error {
	if a.Port != "" || m.Name == "" || t.Port == nil {
		return nil
	}
	if hasPrintedText := t.Journal.HasText(); c.PLC.HasAnswered(t.Port) || !hasPrintedText {
		return nil
	}
	for _, other := range c.Hub.Roster().Ports {
		showsIt := slices.ContainsFunc(c.PLC.Table(other).Maps(), func(shown regmap.Map) bool { return shown.Name == m.Name })
		if showsIt && other != t.Port && other.Status().State.Live() {
			return fmt.Errorf("nothing was sent: the map %q is shown on %s, but the active port is %s, "+
				"where no slave has answered; give port",
				m.Name, other.Name(), t.Name())
		}
	}
	return nil
}

// checkSlaves refuses a slave_id that a row's own contradicts.
func (a plcArgs) checkSlaves(points ...regmap.Point) error {
	for _, p := range points {
		if a.Slave != nil && p.Slave.Or(*a.Slave) != *a.Slave {
			return badArgument("slave_id",
				fmt.Errorf("the row %q is on slave %d, not %d; leave slave_id out", p.Name, p.Slave.Value, *a.Slave))
		}
	}
	return nil
}

// chooseMeaning never guesses between an address and a row of the same name that is somewhere else, or scaled.
func chooseMeaning(a plcArgs, plain, panel regmap.Map, devices []string) (_ regmap.Map, doubt error) {
	for _, device := range devices {
		if _, named := panel.Named(device); !named {
			continue
		}
		address, err := plain.Device(device)
		if err != nil {
			return panel, nil //nolint:nilerr // It is no address, so the row is meant.
		}
		row, _ := panel.Device(device) // The table has resolved it.
		same := row.Place == address.Place && row.Format == address.Format &&
			row.Slave.Or(valueOr(a.Slave, panel.Slave)) == valueOr(a.Slave, plain.Slave)
		if !same && a.Brand == nil {
			doubt = fmt.Errorf("%.40q is both a row of the map %q and an address, and they differ; give map for the row, "+
				"or brand for the address", device, panel.Name)
		}
	}
	return plain, doubt
}

func plcWrite(ctx context.Context, c *call, a plcWriteArgs) (*result, error) {
	if (a.Address == nil) == (a.Device == "") {
		return nil, session.BadArgument(errors.New("address is required, or device in its place, but not both"))
	}
	target, missing := c.client.Resolve(ctx, a.Port)
	m, err := c.chooseMap(a.plcArgs, target.Port, []string{a.Device})
	if err != nil {
		return nil, err
	}
	point, err := m.Device(a.Device)
	if a.Address != nil {
		point, err = m.Resolve(regmap.Row{Address: regmap.Place{Table: modbus.Holding, Address: *a.Address}.String()})
	}
	if err != nil {
		return nil, badArgument("device", err)
	}
	var held []uint16
	if point.HasPower() && point.Writable() {
		if err := cmp.Or(a.checkSlaves(point), missing, c.checkBus(a.plcArgs, target, m)); err != nil {
			return nil, err
		}
		if held, err = c.PLC.ReadOne(ctx, c.client, target, m.Slave, point); err != nil {
			return nil, fmt.Errorf("nothing was written, since the scale could not be read: %w", err)
		}
	}
	request, err := point.RequestFor(m.Slave, string(a.Value), held)
	if err := cmp.Or(a.checkSlaves(point), badArgument("value", err), missing,
		c.checkBus(a.plcArgs, target, m)); err != nil {
		return nil, err
	}
	_, err = c.PLC.DoWith(ctx, c.client, target, request, m)
	report := fmt.Sprintf("Wrote %s to %s %s 0x%04X (slave %d)", point.Show(point.WordsIn(&request)), m.Brand,
		point.Place.Table.Noun(1), point.Place.Address, request.Slave)
	if a.Device != "" {
		report += "\nDevice: " + point.Name
	}
	return text(report), err
}
