package registers

import (
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strconv"
	"time"
)

func (t *rowTable) cell(row, column int) termview.Cell {
	live := &t.all[t.order[row].place]
	if t.order[row].isHeading {
		return t.headingCell(live, column)
	}
	switch column {
	case slaveColumn:
		return termview.Cell{Text: strconv.Itoa(live.SlaveID)}
	case addressColumn:
		return termview.Cell{Text: t.addressText(live), Style: termview.Faint}
	case valueColumn:
		return valueCell(live)
	case unitColumn:
		return termview.Cell{Text: live.Unit}
	case trendColumn:
		return termview.Cell{Text: termview.Spark(live.Recent(t.Columns[trendColumn].Width)), Style: termview.Faint}
	case plotColumn:
		if live.Type == modbus.String {
			return termview.Cell{}
		}
		return termview.Cell{Text: kit.Tr("plot"), Style: vt.Style{FG: termview.Link.FG}}
	case stateColumn:
		return stateCell(live)
	case descriptionColumn:
		return termview.Cell{Text: live.Description, Style: termview.Faint}
	}
	return termview.Cell{Text: live.Name}
}

// addressText has the wire address, after the one that the manual or the PLC's program uses.
func (t *rowTable) addressText(live *poll.Live) string {
	own := live.VendorAddress
	if own == "" && t.maps[live.Map].Brand != regmap.GenericBrand && live.Address != live.Place.String() {
		own = live.Address
	}
	if own == "" || own == strconv.Itoa(live.Place.Address) {
		return live.Where()
	}
	return own + " " + live.Where()
}

// headingCell sums a device up, so that it can be folded away and still be watched. first is its first row.
func (t *rowTable) headingCell(first *poll.Live, column int) termview.Cell {
	bold := vt.Style{Attr: vt.Bold}
	switch column {
	case nameColumn:
		mark := map[bool]string{false: "▼ ", true: "► "}[t.isFolded(first.SlaveID)]
		return termview.Cell{Text: mark + mapTitle(t.maps[first.Map]), Style: bold}
	case slaveColumn:
		return termview.Cell{Text: strconv.Itoa(first.SlaveID), Style: bold}
	case stateColumn:
		return t.deviceState(first.SlaveID)
	}
	return termview.Cell{}
}

func (t *rowTable) deviceState(slave int) termview.Cell {
	failed, alarms := 0, 0
	for i := range t.all {
		switch row := &t.all[i]; {
		case row.SlaveID != slave:
		case row.Err != nil:
			failed++
		case row.Current && row.Alarm(row.Words) != "":
			alarms++
		}
	}
	switch {
	case failed > 0:
		return termview.Cell{Text: kit.Tr("%d failed", failed), Style: termview.Bad}
	case alarms > 0:
		return termview.Cell{Text: kit.Tr("▲ %d in alarm", alarms), Style: termview.Alert}
	}
	return termview.Cell{}
}

// valueText writes a value for people: a bit with no named states is on or off.
func valueText(p regmap.Point, words []uint16) string {
	text := p.Steady(words)
	switch {
	case !p.IsAvailable(words):
		return kit.Tr("not available")
	case p.IsFlag() && text == "1":
		return kit.Tr("on")
	case p.IsFlag() && text == "0":
		return kit.Tr("off")
	}
	return text
}

// valueCell never lets an old or failed value pass for a current one: it is in brackets, or gone.
func valueCell(live *poll.Live) termview.Cell {
	cell := termview.Cell{Text: "—"}
	if live.Writable() {
		cell.Style = termview.Link
	}
	switch {
	case live.Err != nil:
		return termview.Cell{Text: kit.Tr("failed"), Style: termview.Bad}
	case live.Current && !live.IsAvailable(live.Words):
		return termview.Cell{Text: valueText(live.Point, live.Words), Style: termview.Faint}
	case live.Current:
		cell.Text = valueText(live.Point, live.Words)
		if alarm := live.Alarm(live.Words); alarm != "" { // The State column may be out of sight.
			cell.Text = map[string]string{regmap.Low: "▼ ", regmap.High: "▲ "}[alarm] + cell.Text
			cell.Style = termview.Alert
		}
	case live.Words != nil:
		return termview.Cell{Text: "(" + valueText(live.Point, live.Words) + ")", Style: termview.Faint}
	}
	return cell
}

func stateCell(live *poll.Live) termview.Cell {
	switch {
	case live.Err != nil:
		return termview.Cell{Text: kit.Sentence(live.Err), Style: termview.Bad}
	case live.Words == nil:
		return termview.Cell{Text: kit.Tr("not read"), Style: termview.Faint}
	case !live.Current:
		return termview.Cell{Text: kit.Tr("stale, %s", ageText(live.At)), Style: termview.Faint}
	case !live.IsAvailable(live.Words):
		return termview.Cell{Text: ageText(live.At), Style: termview.Faint}
	case live.Alarm(live.Words) == regmap.Low:
		return termview.Cell{Text: kit.Tr("▼ low alarm"), Style: termview.Alert}
	case live.Alarm(live.Words) == regmap.High:
		return termview.Cell{Text: kit.Tr("▲ high alarm"), Style: termview.Alert}
	case live.Written:
		return termview.Cell{Text: kit.Tr("written %s", ageText(live.At))}
	}
	return termview.Cell{Text: ageText(live.At), Style: termview.Good}
}

func ageText(at time.Time) string {
	switch age := time.Since(at); {
	case age < 2*time.Second:
		return kit.Tr("now")
	case age < time.Minute:
		return kit.Tr("%d s ago", int(age.Seconds()))
	case age < time.Hour:
		return kit.Tr("%d min ago", int(age.Minutes()))
	default:
		return kit.Tr("%d h ago", int(age.Hours()))
	}
}
