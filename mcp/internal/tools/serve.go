package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/bus/simulator"
	"serialdeck/core/protocol/modbus"
	"serialdeck/mcp/internal/jsontext"
	"slices"
)

type serveArgs struct {
	Action  string            `arg:"action,required" choices:"start,set,get,stop"`
	Slave   *int              `arg:"slave_id" limit:"0,255" help:"Start again to add another."`
	Map     string            `arg:"map" help:"Else it has every address, all zero."`
	Values  map[string]string `arg:"values" help:"Such as {\"holding:5\":7,\"Temp\":\"sine 20 30 60\"}: ramp or sine FROM TO SECONDS."`
	Devices []string          `arg:"devices" help:"What get returns."`
	Listen  string            `arg:"listen" help:"A loopback HOST:PORT for Modbus TCP, in place of port."`
	Fault   simulator.Fault   `arg:"fault" choices:"none,silence,exception,bad_crc"`
	Code    byte              `arg:"exception_code" limit:"1,255"`
	DelayMs *int              `arg:"delay_ms" limit:"0,60000"`
	portArg
}

func serveTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "modbus_serve", Nature: Acts, errors: allAsResults,
			Description: "Simulate Modbus slaves on a port or over TCP, as a job. get also shows the master's last writes.",
		}, modbusServe),
	}
}

func (a serveArgs) check() error {
	changes := a.Values != nil || a.Fault != "" || a.Code != 0 || a.DelayMs != nil
	switch {
	case a.Listen != "" && a.Port != "":
		return errors.New("give listen or port, but not both")
	case a.Map != "" && a.Action != "start":
		return errors.New("map is only for start")
	case a.Devices != nil && a.Action != "get":
		return errors.New("devices is only for get")
	case a.Action == "set" && !changes:
		return errors.New("set needs values, fault, exception_code or delay_ms")
	case (a.Action == "get" || a.Action == "stop") && changes:
		return fmt.Errorf("%s changes nothing; use set", a.Action)
	}
	return nil
}

func (a serveArgs) change(slave int) simulator.Change {
	return simulator.Change{Slave: valueOr(a.Slave, slave), Values: a.Values, Behave: func(b *simulator.Behaviour) {
		if a.Code != 0 {
			b.Fault, b.Code = simulator.Exception, a.Code
		}
		if a.Fault != "" {
			b.Fault = a.Fault
		}
		if a.DelayMs != nil {
			b.Delay = notify.Millis(*a.DelayMs)
		}
	}}
}

// findSimulator takes the only one that is running, if no place is named and the active port has none.
func (c *call) findSimulator(ctx context.Context, a serveArgs) (*simulator.Simulator, error) {
	place, err := c.simulatorPlace(ctx, a)
	var sim *simulator.Simulator
	if err == nil {
		sim, err = c.Simulators.Find(place)
	}
	if running := c.Simulators.Running(); err != nil && a.Port == "" && a.Listen == "" {
		if len(running) != 1 {
			return nil, fmt.Errorf("%d simulators are running; start one, or name one by port or listen", len(running))
		}
		return running[0], nil
	}
	return sim, err
}

func (c *call) simulatorPlace(ctx context.Context, a serveArgs) (place simulator.Place, err error) {
	place.Listen = a.Listen
	if a.Listen == "" {
		place.Target, err = c.client.Resolve(ctx, a.Port)
	}
	return place, err
}

func (c *call) startSimulator(ctx context.Context, a serveArgs) (*simulator.Simulator, error) {
	place, err := c.simulatorPlace(ctx, a)
	m := regmap.NewMap()
	if err == nil && a.Map != "" {
		m, err = c.PLC.Maps.Get(a.Map)
	}
	if err != nil {
		return nil, err
	}
	return c.Simulators.Start(ctx, c.client, place, m, a.change(m.Slave))
}

func modbusServe(ctx context.Context, c *call, a serveArgs) (*result, error) {
	find := c.findSimulator
	if a.Action == "start" {
		find = c.startSimulator
	}
	sim, err := find(ctx, a)
	if err != nil {
		return nil, err
	}
	slaves := sim.Slaves()
	switch {
	case a.Action == "stop" && a.Slave != nil && !slices.Equal(slaves, []int{*a.Slave}):
		err = fmt.Errorf("stop ends all the slaves there, %v; leave slave_id out, or set the fault silence for one", slaves)
	case a.Action == "stop":
		_, err = c.client.StopJob(ctx, sim.Job.ID)
	case a.Action != "start" && a.Slave == nil && len(slaves) > 1 && !a.namesOnlyRowsWithSlaves(sim):
		err = fmt.Errorf("give slave_id: the slaves %v are simulated there", slaves)
	case a.Action == "set":
		err = sim.Set(ctx, c.client, a.change(slaves[0]))
	}
	if err != nil {
		return nil, err
	}
	return reportSimulator(sim, a, valueOr(a.Slave, slaves[0]))
}

// namesOnlyRowsWithSlaves reports whether the call means the same whichever slave it is given to.
func (a serveArgs) namesOnlyRowsWithSlaves(sim *simulator.Simulator) bool {
	names := slices.Clone(a.Devices)
	for name := range a.Values {
		names = append(names, name)
	}
	isVague := func(name string) bool {
		value, err := sim.Value(sim.Slaves()[0], name)
		return err != nil || !value.Row.Slave.Given
	}
	return names != nil && !slices.ContainsFunc(names, isVague) && a.Fault == "" && a.Code == 0 && a.DelayMs == nil
}

func reportSimulator(sim *simulator.Simulator, a serveArgs, slave int) (*result, error) {
	const mostValues, mostWrites = 60, 10
	report := struct {
		Running  bool                       `json:"running"`
		Job      int                        `json:"job"`
		At       string                     `json:"at"`
		Slaves   []int                      `json:"slaves"`
		Requests int                        `json:"requests"`
		Values   map[string]json.RawMessage `json:"values,omitzero"`
		Writes   []string                   `json:"writes,omitempty"`
	}{Running: sim.Job.Running(), Job: sim.Job.ID, At: sim.Job.Place.Name(), Slaves: sim.Slaves()}
	requests, writes := sim.Traffic()
	report.Requests = requests
	if a.Action != "get" {
		return fields(report), nil
	}
	for _, write := range writes[max(len(writes)-mostWrites, 0):] {
		report.Writes = append(report.Writes, write.At.Format("15:04:05.000 ")+write.String())
	}
	names, note := a.Devices, ""
	if names == nil {
		for _, value := range sim.Values() {
			if value.Slave == slave {
				names = append(names, value.Name)
			}
		}
		note = noteIf(len(names) > mostValues, "These are the first %d of %d values. Name others in devices.", mostValues,
			len(names))
		names = names[:min(len(names), mostValues)]
	}
	report.Values = map[string]json.RawMessage{}
	for _, name := range names {
		value, err := sim.Value(slave, name)
		if err != nil {
			return nil, err
		}
		text, number := value.Decode(value.Words)
		report.Values[name] = json.RawMessage(text)
		if math.IsNaN(number) || math.IsInf(number, 0) || value.Type == modbus.Time {
			report.Values[name] = jsontext.Compact(text)
		}
	}
	return addNotes(fields(report), note), nil
}
