package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/bus/diagnose"
	"serialdeck/core/bus/poll"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/mcp/internal/args"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strconv"
	"strings"
)

// portArg is the optional port of a tool that works on an open one.
type portArg struct {
	// The server's instructions explain it once, which keeps the list of tools short.
	Port string `arg:"port"`
}

type registerArgs struct {
	Slave   *int         `arg:"slave_id" default:"1" range:"0,255"`
	Address int          `arg:"address,required" range:"0,65535" help:"The zero-based wire address."`
	Table   modbus.Table `arg:"table" default:"holding" choices:"holding,input,coil,discrete"`
	Order   modbus.Order `arg:"order" default:"ABCD" choices:"ABCD,CDAB,BADC,DCBA" help:"On the wire; A is the top byte."`
}

func (a registerArgs) slave() int { return valueOr(a.Slave, 1) }

func (a registerArgs) format(kind modbus.Type) (modbus.Format, error) {
	if !a.Table.HoldsBits() {
		return modbus.Format{Type: kind, Order: a.Order}, nil
	}
	if kind != modbus.U16 {
		return modbus.Format{}, badArgument("type", fmt.Errorf("the %s table holds bits, not %s", a.Table, kind))
	}
	return modbus.Format{Type: modbus.Bit}, nil
}

type modbusReadArgs struct {
	registerArgs
	Type     modbus.Type `arg:"type" default:"u16" choices:"u16,i16,u32,i32,f32,u64,i64,f64,string,bcd,i8,sm16,sm32,time"`
	Quantity *int        `arg:"quantity" default:"1" range:"1,125" help:"Registers or bits; by default one value of type."`
	Scale    float64     `arg:"scale" default:"1" help:"Gives value × scale + offset."`
	Offset   float64     `arg:"offset" default:"0"`
	Unit     string      `arg:"unit" range:"0,64"`
	portArg
}

type modbusWriteArgs struct {
	registerArgs
	Type      modbus.Type     `arg:"type" default:"u16" choices:"u16,i16,u32,i32,f32,u64,i64,f64"`
	Value     args.Numeral    `arg:"value" help:"0 to 65535 unless type says otherwise; 0 or 1 for a coil. Required unless values is given."`
	Values    []args.Numeral  `arg:"values"`
	Function  modbus.Function `arg:"function" range:"5,16" help:"5, 6, 15 or 16."`
	Bit       *int            `arg:"bit" range:"0,15" help:"Changes only this bit."`
	Broadcast bool            `arg:"broadcast" help:"To all slaves, with no acknowledgement."`
	portArg
}

type scanArgs struct {
	From      int      `arg:"from" default:"1" range:"0,255" help:"First id."`
	To        int      `arg:"to" default:"247" range:"0,255" help:"Last id."`
	BaudRates []int    `arg:"baud_rates" limit:"1,12000000" help:"By default the port's own."`
	Parities  []string `arg:"parities" choices:"None,Odd,Even"`
	backgroundArg
	portArg
}

func modbusTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "modbus_read", Nature: Observes, usesPort: true, errors: rpcErrors,
			Description: "Read Modbus registers or bits by address, and decode them. With a map use plc_read.",
		}, modbusRead),
		declare(Tool{
			Name: "modbus_write", Nature: Acts, errors: rpcErrors,
			Description: "Write Modbus registers or coils by address. It succeeds only on the slave's acknowledgement, and " +
				"is never retried.",
		}, modbusWrite),
		declare(Tool{
			Name: "modbus_scan", Nature: Adjusts, errors: rpcErrors, jobName: "a Modbus scan",
			Description: "Find Modbus slaves, or why one is silent: findings name the cause. Each silent id takes " +
				"modbus_timeout_ms, so give from and to, or background. Settings are restored.",
		}, modbusScan),
	}
}

// transact reports a request that is wrong in itself before it looks for the port.
func (c *call) transact(ctx context.Context, portName string, request modbus.Request) (modbus.Reply, error) {
	target, missing := c.client.Resolve(ctx, portName)
	if missing != nil {
		return modbus.Reply{}, cmp.Or(session.BadArgument(request.Check()), missing)
	}
	return c.PLC.Do(ctx, c.client, target, request)
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

func modbusRead(ctx context.Context, c *call, a modbusReadArgs) (*result, error) {
	format, err := a.format(a.Type)
	if err != nil {
		return nil, err
	}
	size := format.Size()
	quantity := valueOr(a.Quantity, size)
	if a.Type == modbus.String {
		format.Length, size = quantity, quantity
	}
	if quantity%size != 0 {
		return nil, badArgument("quantity",
			fmt.Errorf("it counts registers, so for %s it must be a multiple of %d", a.Type, size))
	}
	reply, err := c.transact(ctx, a.Port, modbus.Read(a.slave(), a.Table, a.Address, quantity))
	if err != nil {
		return nil, err
	}
	var values, scaled []string
	var forScript struct {
		Values []json.RawMessage `json:"values"`
	}
	for words := range slices.Chunk(reply.Values, size) {
		value, number := format.Decode(words)
		given := scriptValue(value)
		if a.Type == modbus.String {
			given, value = jsontext.Compact(value), strconv.Quote(value)
		} else if a.Scale != 1 || a.Offset != 0 {
			given = scriptValue(modbus.Rounded(number*a.Scale + a.Offset))
		}
		forScript.Values = append(forScript.Values, given)
		values, scaled = append(values, value),
			append(scaled, strings.TrimSpace(modbus.Rounded(number*a.Scale+a.Offset)+" "+a.Unit))
	}
	c.giveScript(forScript)
	if c.Compact {
		return fields(struct {
			Slave   int               `json:"slave_id"`
			Table   modbus.Table      `json:"table"`
			Address int               `json:"address"`
			Type    modbus.Type       `json:"type"`
			Values  []json.RawMessage `json:"values"`
			Unit    string            `json:"unit,omitempty"`
		}{a.slave(), a.Table, a.Address, format.Type, exactly(forScript.Values...), a.Unit}), nil
	}
	report := fmt.Sprintf("Read %d %s from slave %d\nHEX: %s\nValues: [%s]",
		quantity, a.Table.Noun(2), a.slave(), codec.Hex(reply.Frame), strings.Join(values, ", "))
	if a.Scale != 1 || a.Offset != 0 || a.Unit != "" {
		report += fmt.Sprintf("\nEngineering: [%s]", strings.Join(scaled, ", "))
	}
	return text(report), nil
}

func (a modbusWriteArgs) check() error {
	switch {
	case (a.Value == "") == (a.Values == nil):
		return errors.New("value is required, or values in its place, but not both")
	case a.Function != 0 && (!a.Function.Writes() || a.Function.Table() != a.Table):
		return fmt.Errorf("function must be 5 or 15 for a coil, and 6 or 16 for a holding register, not %d for the %s table",
			a.Function, a.Table)
	case a.Bit != nil && (a.Values != nil || a.Table != modbus.Holding || a.Type.Words() > 1):
		return errors.New("bit goes with one value, 0 or 1, for one holding register")
	case a.Broadcast && valueOr(a.Slave, 0) != 0:
		return errors.New("a broadcast goes to every slave; leave out slave_id")
	}
	return nil
}

// request also returns the values as the slave will hold them.
func (a modbusWriteArgs) request() (request modbus.Request, written string, err error) {
	format, err := a.format(a.Type)
	if err != nil {
		return request, "", err
	}
	if a.Bit != nil {
		format.FirstBit, format.BitCount, format.Order = *a.Bit, 1, "ABCD"
	}
	values, name := a.Values, "values"
	if values == nil {
		values, name = []args.Numeral{a.Value}, "value"
	}
	var words []uint16
	var shown []string
	for _, value := range values {
		encoded, err := format.Encode(string(value))
		if err != nil {
			return request, "", badArgument(name, err)
		}
		stored, _ := format.Decode(encoded)
		words, shown = append(words, encoded...), append(shown, stored)
	}
	request, err = modbus.Write(a.slave(), a.Table, a.Address, words)
	request.Mask, written = format.Mask(), strings.Join(shown, ", ")
	if a.Values != nil { // Some slaves take only the multiple-write functions.
		request.Function, written = request.Function.Multiple(), "["+written+"]"
	}
	request.Function, request.Exact = cmp.Or(a.Function, request.Function), a.Function != 0
	if a.Broadcast {
		request.Broadcast, request.Slave = true, 0
	}
	return request, written, session.BadArgument(cmp.Or(err, request.CheckForm()))
}

func modbusWrite(ctx context.Context, c *call, a modbusWriteArgs) (*result, error) {
	request, written, err := a.request()
	if err != nil {
		return nil, err
	}
	reply, err := c.transact(ctx, a.Port, request)
	if err != nil {
		return nil, err
	}
	where := fmt.Sprintf("%s 0x%04X", a.Table.Noun(request.Count), a.Address)
	if a.Broadcast {
		return text(fmt.Sprintf("Broadcast %s to %s of all slaves. Nothing acknowledged it: read each slave to be sure.",
			written, where)), nil
	}
	if a.Bit != nil {
		where = fmt.Sprintf("bit %d of %s, which is now 0x%04X", *a.Bit, where, reply.Values[0])
	}
	return text(fmt.Sprintf("Wrote %s to %s (slave %d)\nResponse: %s", written, where, request.Slave,
		codec.Hex(reply.Frame))), nil
}

func modbusScan(ctx context.Context, c *call, a scanArgs) (*result, error) {
	target, missing := c.client.Resolve(ctx, a.Port)
	if a.From > a.To {
		return nil, badArgument("from", errors.New("it must not be above to"))
	}
	if missing != nil {
		return nil, missing
	}
	c.errand.leave(scanReport{Found: []poll.Found{}})
	found, findings, err := c.PLC.Scan(ctx, c.client, target, poll.ScanRequest{
		From: a.From, To: a.To, BaudRates: a.BaudRates, Parities: a.Parities,
		Progress: func(done, total int, found []poll.Found) {
			c.errand.leave(scanReport{Found: slices.Clone(found)})
			c.progress(ctx, float64(done), float64(total), fmt.Sprintf("tried, %d found", len(found)))
		},
	})
	const mostFindings = 8
	reports := []findingReport{}
	for _, f := range findings[:min(len(findings), mostFindings)] {
		reports = append(reports, findingReport{f.Kind, f.Detail.Error(), f.Advice.Error()})
	}
	if err != nil && len(found) > 0 && !a.Background && ctx.Err() == nil { // Otherwise its job has them.
		err = fmt.Errorf("%w; by then it had found %s", err, jsontext.Compact(found))
	}
	return fields(scanReport{found, reports}), err
}

type scanReport struct {
	Found    []poll.Found    `json:"found"`
	Findings []findingReport `json:"findings,omitzero"`
}

type findingReport struct {
	Kind   diagnose.Kind `json:"kind"`
	Detail string        `json:"detail"`
	Advice string        `json:"advice"`
}
