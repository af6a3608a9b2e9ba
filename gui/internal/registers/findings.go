package registers

import (
	"serialdeck/core/bus/diagnose"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

func describeFindings(findings []diagnose.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, kit.Tr("%s. %s.", kit.Words(f.Detail), kit.Words(f.Advice)))
	}
	return strings.Join(slices.Compact(lines), "\n\n")
}

// silentSlaves returns those whose rows have failed, or else the one in view.
func (v *view) silentSlaves() (slaves []int) {
	for _, row := range v.shownTable().AppendRows(nil) {
		if modbus.Unanswered(row.Err) && !slices.Contains(slaves, row.SlaveID) {
			slaves = append(slaves, row.SlaveID)
		}
	}
	if slaves == nil {
		return []int{v.slaveInView()}
	}
	return slaves
}

// showFindings sends nothing.
func (v *view) showFindings() {
	var parts []string
	for _, slave := range v.silentSlaves() {
		text := describeFindings(v.PLC.Findings(v.Session(), slave))
		if text == "" {
			text = kit.Tr("The last two minutes show no fault. If it has not been asked yet, press Read first.")
		}
		parts = append(parts, kit.Tr("Slave %d", slave)+"\n"+text)
	}
	text := container.NewVScroll(kit.Paragraph(strings.Join(parts, "\n\n")))
	text.SetMinSize(fyne.NewSize(560, 220))
	var box *kit.Dialog
	scan := kit.NewButton(kit.Tr("Find slaves…"), nil, func() {
		box.Hide()
		v.scan()
	})
	kit.SetEnabled(scan, v.Status().State.Live())
	box = v.ShowDialog(kit.Tr("Why no answer?"), text, nil, scan)
}
