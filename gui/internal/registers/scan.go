package registers

import (
	"cmp"
	"context"
	"serialdeck/core/bus/diagnose"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// checkRow lets several choices be ticked.
type checkRow struct {
	box     *fyne.Container
	choices []kit.Choice
}

func newCheckRow(choices []kit.Choice, ticked string) checkRow {
	r := checkRow{container.NewGridWithColumns(4), choices}
	for _, choice := range choices {
		check := kit.NewCheck(choice.Label, nil)
		check.Checked = choice.Value == ticked
		r.box.Add(check)
	}
	return r
}

func (r checkRow) ticked() (values []string) {
	for i, check := range r.box.Objects {
		if check.(*kit.Check).Checked {
			values = append(values, r.choices[i].Value)
		}
	}
	return values
}

// scanForm is the dialog that finds slaves.
type scanForm struct {
	*search
	from, to        *kit.Entry
	bauds, parities checkRow
	found           []poll.Found
	findings        []diagnose.Finding
	results         termview.Table
	surface         *termview.View
}

func (v *view) scan() {
	line := v.Values().Line
	speeds := []string{"1200", "2400", "4800", "9600", "19200", "38400", "57600", "115200"}
	own := strconv.Itoa(line.BaudRate)
	if !slices.Contains(speeds, own) {
		speeds = append(speeds, own)
	}
	f := &scanForm{
		search: newSearch(v), from: kit.NewEntry("1", ""), to: kit.NewEntry("32", ""),
		bauds: newCheckRow(kit.Choices(speeds...), own), parities: newCheckRow(kit.Parities(), line.Parity),
	}
	f.results = termview.Table{
		Columns: []termview.Column{{Title: kit.Tr("Found (click to explore)"), Width: 50}}, Empty: kit.Tr("Nothing yet"),
		Cell: f.cell, OnCell: func(row, _ int) { f.use(f.found[row]) },
	}
	f.surface = v.DialogTable(&f.results, fyne.NewSize(480, 140))
	rows := []kit.Row{kit.Labelled(kit.Tr("Slaves from, to"), container.NewGridWithColumns(2, f.from, f.to))}
	if v.Port.HasLine() {
		rows = append(rows, kit.Labelled(kit.Tr("Baud rates"), f.bauds.box), kit.Labelled(kit.Tr("Parity"), f.parities.box))
	}
	f.show(kit.Tr("Scan for Modbus slaves"), f.surface, rows...)
	f.dialog.Say(kit.Tr("A scan only reads. The port's settings are restored afterwards."), nil)
	f.prepare, f.outcome = f.request, func() string {
		findings := strings.ReplaceAll(describeFindings(f.findings), "\n\n", " ")
		return strings.TrimSpace(kit.Tr("Slaves found: %d", len(f.found)) + "\n" + findings)
	}
	f.showFound(v.found)
}

func (f *scanForm) cell(row, _ int) termview.Cell {
	slave := f.found[row]
	return termview.Cell{
		Text: kit.Tr("Slave %d at %d baud, parity %s", slave.Slave, slave.BaudRate, slave.Parity), Style: termview.Link,
	}
}

func (f *scanForm) showFound(found []poll.Found) {
	f.found = slices.Clone(found)
	f.view.found, f.results.Rows = f.found, len(found)
	f.surface.Update()
}

func (f *scanForm) request() (func(context.Context) error, error) {
	v := f.view
	from, badFrom := v.slaveID(f.from.Text)
	to, badTo := v.slaveID(f.to.Text)
	request := poll.ScanRequest{
		From: from, To: to, Parities: f.parities.ticked(),
		Progress: func(done, total int, found []poll.Found) {
			v.OnUI(func() {
				f.progress.Set(float64(done) / float64(total))
				f.showFound(found)
			})
		},
	}
	for _, speed := range f.bauds.ticked() {
		baud, _ := strconv.Atoi(speed)
		request.BaudRates = append(request.BaudRates, baud)
	}
	target := v.Target()
	return func(ctx context.Context) error {
		_, findings, err := v.PLC.Scan(ctx, v.Engineer, target, request)
		v.OnUI(func() { f.findings = findings })
		return err
	}, cmp.Or(badFrom, badTo)
}

// use sets the port to a slave's speed, and shows its first registers.
func (f *scanForm) use(slave poll.Found) {
	v := f.view
	if f.stop != nil {
		f.dialog.Say(kit.Tr("Stop the scan first."), nil)
		return
	}
	if line := v.Values().Line; line.BaudRate != slave.BaudRate || line.Parity != slave.Parity {
		v.SetKey("baud_rate", strconv.Itoa(slave.BaudRate))
		v.SetKey("parity", slave.Parity)
	}
	f.dialog.Hide()
	v.explored.Range = regmap.Range{Slave: slave.Slave, Table: modbus.Holding, Count: 100}
	v.explore(true)
}
