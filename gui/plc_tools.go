package gui

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/modbus"
	"serialdeck/core/plc"
	"serialdeck/core/port"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// parseRequest reads the raw form. data is a count for a read, and the values for a write.
func parseRequest(function modbus.Function, slaveText, addressText, data string) (r modbus.Request, err error) {
	slave, slaveErr := wholeNumber(slaveText, 1, 247)
	address, addressErr := wholeNumber(addressText, 0, 0xFFFF)
	r = modbus.Request{Slave: slave, Function: function, Address: address}
	if !function.Writes() {
		r.Count, err = wholeNumber(data, 1, float64(function.Limit()))
		return r, cmp.Or(slaveErr, addressErr, err, r.Check())
	}
	for _, word := range strings.Fields(data) {
		value, bad := wholeNumber(word, 0, 0xFFFF)
		r.Values, r.Count, err = append(r.Values, uint16(value)), r.Count+1, cmp.Or(err, bad)
	}
	return r, cmp.Or(slaveErr, addressErr, err, r.Check())
}

func (p *plcPanel) rawRequest() {
	functions := []modbus.Function{
		modbus.ReadCoils, modbus.ReadDiscrete, modbus.ReadHolding, modbus.ReadInput,
		modbus.WriteCoil, modbus.WriteRegister, modbus.WriteCoils, modbus.WriteRegisters,
	}
	function := widget.NewSelect([]string{
		tr("01 Read coils"), tr("02 Read discrete inputs"), tr("03 Read holding registers"), tr("04 Read input registers"),
		tr("05 Write one coil"), tr("06 Write one register"), tr("15 Write coils"), tr("16 Write registers"),
	}, nil)
	slave, address, data := entryWith(strconv.Itoa(p.shown.Slave), ""), entryWith("0", ""), entryWith("", "")
	preview, send := clipped(""), primaryButton(tr("Send"))
	preview.TextStyle.Monospace = true
	rows := form(formRow{tr("Slave"), slave}, formRow{tr("Function"), function},
		formRow{tr("Wire address"), address}, formRow{"", data}, formRow{tr("Frame"), preview})
	s := p.showSheet(tr("Raw Modbus request"), rows, send)
	s.dismiss.SetText(tr("Close"))
	target, framing := p.tab.target(), modbus.Framing(p.values().ModbusFraming)
	var request modbus.Request
	update := func(string) {
		var err error
		request, err = parseRequest(functions[function.SelectedIndex()], slave.Text, address.Text, data.Text)
		var frame []byte
		if err == nil {
			frame, err = request.Frame(framing)
		}
		preview.SetText(framing.Show(frame))
		setEnabled(send, err == nil)
		s.say("", err)
	}
	slave.OnChanged, address.OnChanged, data.OnChanged = update, update, update
	function.OnChanged = func(string) {
		label, text, hint := tr("Quantity"), "1", ""
		if functions[function.SelectedIndex()].Writes() { // A quantity must not become a value to write.
			label, text, hint = tr("Values"), "", tr("Separated by spaces, such as 100 0x1F")
		}
		rows.Objects[6].(*widget.Label).SetText(label)
		data.SetPlaceHolder(hint)
		data.SetText(text)
		update("")
	}
	function.SetSelectedIndex(2)
	send.OnTapped = func() {
		var reply modbus.Reply
		sent := request
		send.Disable()
		p.doThen(nil, func(ctx context.Context) (err error) {
			reply, err = p.PLC.Do(ctx, p.me, target, sent)
			return err
		}, func(err error) {
			update("")
			s.say(tr("Reply: %s\nValues: %v", framing.Show(reply.Frame), reply.Values), err)
		})
	}
}

// scanForm is the scan dialog.
type scanForm struct {
	*plcPanel
	*sheet
	from, to        *widget.Entry
	bauds, parities *widget.CheckGroup
	progress        *widget.ProgressBar
	start           *widget.Button
	results         *widget.Select
	found           []plc.Found
	cancel          context.CancelFunc
}

var scanParities = []string{port.None, port.Even, port.Odd}

func (p *plcPanel) scan() {
	line := p.values().Line
	speeds := []int{4800, 9600, 19200, 38400, 115200, line.BaudRate}
	slices.Sort(speeds)
	f := &scanForm{
		plcPanel: p, from: entryWith("1", ""), to: entryWith("32", ""), progress: widget.NewProgressBar(), start: primaryButton(tr("Start")),
		bauds:    widget.NewCheckGroup(strings.Fields(strings.Trim(fmt.Sprint(slices.Compact(speeds)), "[]")), nil),
		parities: widget.NewCheckGroup([]string{tr("None"), tr("Even"), tr("Odd")}, nil),
	}
	f.bauds.Horizontal, f.bauds.Selected = true, []string{strconv.Itoa(line.BaudRate)}
	f.parities.Horizontal, f.parities.Selected = true, []string{f.parities.Options[slices.Index(scanParities, line.Parity)]}
	use := widget.NewButton(tr("Use"), f.use)
	use.Disable()
	f.results = widget.NewSelect(nil, func(string) { use.Enable() })
	f.results.PlaceHolder = tr("Nothing yet")
	f.sheet = p.showSheet(tr("Scan for Modbus slaves"), form(
		formRow{tr("Slaves from, to"), container.NewGridWithColumns(2, f.from, f.to)},
		formRow{tr("Baud rates"), f.bauds}, formRow{tr("Parity"), f.parities},
		formRow{tr("Progress"), f.progress}, formRow{tr("Found"), stretch(nil, f.results, use)},
	), f.start)
	f.dismiss.SetText(tr("Close"))
	f.say(tr("A scan only reads. The port's settings are restored afterwards."), nil)
	f.start.OnTapped = f.toggle
	f.SetOnClosed(func() {
		if f.cancel != nil {
			f.cancel()
		}
	})
}

func (f *scanForm) toggle() {
	if f.cancel != nil {
		f.cancel()
		return
	}
	from, fromErr := wholeNumber(f.from.Text, 1, 247)
	to, toErr := wholeNumber(f.to.Text, 1, 247)
	if f.say("", cmp.Or(fromErr, toErr)); fromErr != nil || toErr != nil {
		return
	}
	request := plc.ScanRequest{From: from, To: to, Progress: func(done, total int, found []plc.Found) {
		f.onUI(func() { f.showProgress(float64(done)/float64(total), found) })
	}}
	for _, speed := range f.bauds.Selected {
		baud, _ := strconv.Atoi(speed)
		request.BaudRates = append(request.BaudRates, baud)
	}
	for _, parity := range f.parities.Selected {
		request.Parities = append(request.Parities, scanParities[slices.Index(f.parities.Options, parity)])
	}
	ctx, cancel := context.WithCancel(f.ctx)
	target := f.tab.target()
	f.cancel = cancel
	f.start.SetText(tr("Stop"))
	f.doThen(nil, func(context.Context) error {
		defer cancel()
		_, err := f.PLC.Scan(ctx, f.me, target, request)
		return err
	}, func(err error) {
		f.cancel = nil
		f.start.SetText(tr("Start"))
		f.say(tr("Slaves found: %d", len(f.found)), err)
	})
}

func (f *scanForm) showProgress(share float64, found []plc.Found) {
	if f.progress.SetValue(share); slices.Equal(found, f.found) {
		return
	}
	f.found = slices.Clone(found)
	var options []string
	for _, slave := range found {
		options = append(options, tr("Slave %d at %d baud, parity %s", slave.Slave, slave.BaudRate, slave.Parity))
	}
	f.results.SetOptions(options)
	f.results.ClearSelected()
	f.results.SetSelectedIndex(0)
}

// use sets the port and the map to the chosen slave.
func (f *scanForm) use() {
	i := f.results.SelectedIndex()
	if i < 0 {
		return
	}
	if f.cancel != nil {
		f.say(tr("Stop the scan first."), nil)
		return
	}
	f.setKey(config.Must("baud_rate"), strconv.Itoa(f.found[i].BaudRate))
	f.setKey(config.Must("parity"), f.found[i].Parity)
	f.report(f.change(func(m *plc.Map) { m.Slave = f.found[i].Slave }, false))
	f.Hide()
}
