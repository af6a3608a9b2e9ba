package registers

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/bus/poll"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// rawFunctions are those that the form knows. The last stands for any other.
var rawFunctions = []modbus.Function{
	modbus.ReadCoils, modbus.ReadDiscrete, modbus.ReadHolding, modbus.ReadInput,
	modbus.WriteCoil, modbus.WriteRegister, modbus.WriteCoils, modbus.WriteRegisters, 0,
}

// rawForm is the dialog for one request.
type rawForm struct {
	function  *kit.Select
	broadcast *kit.Check
	// first is an address or a function's code, and second a quantity, values or bytes.
	slave, first, second *kit.Entry
}

func (f rawForm) request() (r modbus.Request, err error) {
	r.Function, r.Broadcast = rawFunctions[f.function.SelectedIndex()], f.broadcast.Checked
	if !r.Broadcast {
		r.Slave, err = kit.WholeNumber(f.slave.Text, 0, modbus.LastAnySlave)
		if err != nil {
			return r, err
		}
	}
	if r.Function == 0 {
		return f.otherRequest(r)
	}
	r.Address, err = kit.WholeNumber(f.first.Text, 0, 0xFFFF)
	if err != nil {
		return r, err
	}
	if !r.Function.Writes() {
		r.Count, err = kit.WholeNumber(f.second.Text, 1, float64(r.Function.Limit()))
		return r, err
	}
	for word := range strings.FieldsSeq(f.second.Text) {
		value, bad := kit.WholeNumber(word, 0, 0xFFFF)
		r.Values, r.Count, err = append(r.Values, uint16(value)), r.Count+1, cmp.Or(err, bad)
	}
	return r, err
}

// otherRequest parses the data of a known function too, so that the limits of rows still bind.
func (f rawForm) otherRequest(r modbus.Request) (modbus.Request, error) {
	code, badCode := kit.WholeNumber(f.first.Text, 1, 127)
	data, badData := codec.ParseHex(f.second.Text)
	if err := cmp.Or(badCode, badData); err != nil {
		return r, err
	}
	parsed, malformed := modbus.ParseRequest(modbus.Message{Slave: r.Slave, Function: modbus.Function(code), Data: data})
	parsed.Broadcast = r.Broadcast
	if malformed != 0 {
		return r, errors.New(kit.Tr("The data does not fit function %d. Choose that function from the list.", code))
	}
	return parsed, nil
}

// relabel empties the fields whose meaning changes: a quantity must not become a value to write.
func (f rawForm) relabel(first, second *widget.Label) {
	function := rawFunctions[f.function.SelectedIndex()]
	firstLabel, secondLabel, text, hint := kit.Tr("Wire address"), kit.Tr("Quantity"), "1", ""
	if function == 0 {
		firstLabel, secondLabel, text, hint = kit.Tr("Function code"), kit.Tr("Data"), "", kit.Tr("In hex, such as 00 01")
	} else if function.Writes() {
		secondLabel, text, hint = kit.Tr("Values"), "", kit.Tr("Separated by spaces, such as 100 0x1F")
	}
	if first.Text != "" && first.Text != firstLabel {
		f.first.SetText("")
	}
	first.SetText(firstLabel)
	second.SetText(secondLabel)
	f.second.SetPlaceHolder(hint)
	f.second.SetText(text)
}

func (v *view) rawRequest() {
	f := rawForm{
		slave: kit.NewEntry(strconv.Itoa(v.slaveInView()), ""), first: kit.NewEntry("0", ""), second: kit.NewEntry("", ""),
		broadcast: kit.NewCheck(kit.Tr("Broadcast to all"), nil),
		function: kit.NewSelect(
			kit.Tr("01 Read coils"), kit.Tr("02 Read discrete inputs"), kit.Tr("03 Read holding registers"),
			kit.Tr("04 Read input registers"),
			kit.Tr("05 Write one coil"), kit.Tr("06 Write one register"), kit.Tr("15 Write coils"), kit.Tr("16 Write registers"),
			kit.Tr("Another function")),
	}
	preview, send := kit.Clipped(""), kit.MainButton(kit.Tr("Send"))
	preview.TextStyle.Monospace = true
	rows := kit.Form(kit.Labelled(kit.Tr("Slave"), container.NewGridWithColumns(2, f.slave, f.broadcast)),
		kit.Labelled(kit.Tr("Function"), f.function), kit.Labelled("", f.first), kit.Labelled("", f.second),
		kit.Labelled(kit.Tr("Frame"), preview))
	box := v.ShowDialog(kit.Tr("Raw Modbus request"), rows, send)
	box.Dismiss.SetText(kit.Tr("Close"))
	target, options := v.Target(), poll.BusOptions(v.Session())
	update := func(string) {
		request, err := f.request()
		var frame []byte
		err = cmp.Or(err, request.CheckFor(options))
		if err == nil {
			frame, err = request.Frame(options.Framing)
		}
		preview.SetText(options.Framing.Show(frame))
		kit.SetEnabled(f.slave, !f.broadcast.Checked)
		kit.SetEnabled(send, err == nil)
		box.Say("", err)
	}
	f.slave.OnChanged, f.first.OnChanged, f.second.OnChanged, f.broadcast.OnChanged = update, update, update,
		func(bool) { update("") }
	f.function.OnChanged = func(string) {
		f.relabel(rows.Objects[4].(*widget.Label), rows.Objects[6].(*widget.Label))
		update("")
	}
	f.function.SetSelectedIndex(2)
	send.OnTapped = func() {
		var reply modbus.Reply
		request, _ := f.request() // Send is enabled only for a good one.
		send.Disable()
		v.UsePort(nil, func(ctx context.Context) (err error) {
			request.Exact = true
			reply, err = v.PLC.Do(ctx, v.Engineer, target, request)
			return err
		}, func(err error) {
			update("")
			box.Say(describeReply(request, reply, options.Framing), err)
		})
	}
}

func describeReply(request modbus.Request, reply modbus.Reply, framing modbus.Framing) string {
	switch {
	case request.Broadcast:
		return kit.Tr("Sent to all slaves. Nothing acknowledges a broadcast.")
	case request.Function.Table() == "":
		return kit.Tr("Reply: %s", framing.Show(reply.Frame))
	}
	return kit.Tr("Reply: %s\nValues: %v", framing.Show(reply.Frame), codec.List(reply.Values))
}
