package registers

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regimport"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// live is what the device has said about the file.
type live struct {
	trial regimport.Trial
	// stop ends the reading that is under way. It may be nil.
	stop    context.CancelFunc
	verdict *widget.Label
	offer   *kit.Button
}

func (im *importer) liveBar() fyne.CanvasObject {
	im.verdict, im.offer = kit.Clipped(""), kit.NewButton("", nil, nil)
	im.verdict.Alignment, im.offer.Hidden = fyne.TextAlignTrailing, true
	return kit.Stretch(nil, im.verdict, im.offer)
}

func (im *importer) stopTrying() {
	if im.stop != nil {
		im.stop()
	}
	im.trial = regimport.Trial{}
	im.verdict.SetText("")
	im.offer.Hide()
}

// tryOnDevice reads the rows, unless the port may be a console. It waits a moment, since an id may be half typed.
func (im *importer) tryOnDevice() {
	const pause = 400 * time.Millisecond
	im.stopTrying()
	m, _ := im.wanted()
	_, badSlave := im.slaveID(cmp.Or(strings.TrimSpace(im.slave.Text), strconv.Itoa(m.Slave)))
	target, options, trial := im.Target(), im.options, regimport.Trial{}
	if badSlave != nil || target.Check() != nil || im.Status().CheckCanTransmit() != nil ||
		im.PLC.ShowsConsole(im.Session()) {
		return
	}
	ctx, stop := context.WithCancel(im.Context())
	im.stop, options.Answers = stop, options.Clone()
	read := func(ctx context.Context, slave int, points []regmap.Point) ([]poll.Reading, error) {
		return im.PLC.Read(ctx, im.Engineer, target, slave, points)
	}
	im.DoThen(nil, func(context.Context) (err error) {
		if err = notify.Sleep(ctx, pause); err == nil {
			trial, err = regimport.Try(ctx, im.raw, options, m.Slave, read)
		}
		return err
	}, func(error) { // The import shows a fault of the file's, and each row its own.
		if ctx.Err() == nil {
			im.trial = trial
			im.showResult()
			im.showVerdict(m.Slave)
		}
		stop()
	})
}

func (im *importer) showVerdict(slave int) {
	readings, better := im.trial.Readings, im.trial.Better
	answered := slices.ContainsFunc(readings, func(r poll.Reading) bool { return !modbus.Unanswered(r.Err) })
	switch {
	case len(better) == 0 && !answered && readings != nil:
		im.verdict.SetText(kit.Tr("Slave %d does not answer.", slave))
	case len(better) == 0:
	case len(better) == 1:
		im.verdict.SetText(kit.Tr("The device's values make more sense as:"))
		im.offer.SetText(choiceText(better[0]))
		im.offer.OnTapped = func() { im.adopt(better[0]) }
		im.offer.Show()
	default:
		im.verdict.SetText(kit.Tr("Other readings make more sense. Check one against the device's display:"))
		im.offer.SetText(kit.Tr("Choose…"))
		im.offer.OnTapped = func() {
			var items []*fyne.MenuItem
			for _, c := range better {
				items = append(items, fyne.NewMenuItem(choiceText(c), func() { im.adopt(c) }))
			}
			kit.ShowMenuUnder(im.offer, items)
		}
		im.offer.Show()
	}
}

func choiceText(c regimport.Choice) string { return fmt.Sprintf("%s, %s", c.Numbering, c.Order) }

func (im *importer) adopt(c regimport.Choice) {
	im.options.Numbering, im.options.Order = c.Numbering, c.Order
	im.read()
}

// previewLines lists the rows that cannot be read, what changes in a saved map, its rows, and then titles and comments.
func (im *importer) previewLines(m regmap.Map) (lines [][]termview.Cell) {
	var harmless [][]termview.Cell
	for _, skipped := range im.result.Skipped {
		line := []termview.Cell{{Text: strconv.Itoa(skipped.Row)}, {Text: kit.Tr("left out")}, {}, {Text: skipped.Reason}}
		line[1].Style = termview.Faint
		if skipped.Faulty {
			line[1].Style = termview.Bad
			lines = append(lines, line)
		} else {
			harmless = append(harmless, line)
		}
	}
	if im.over != nil && m.Rows != nil {
		for _, change := range im.over.ChangesTo(m) {
			kind := termview.Cell{Text: kit.Term(change.Kind), Style: termview.Alert}
			lines = append(lines, []termview.Cell{{}, {Text: change.Name}, kind, {Text: change.Detail}})
		}
	}
	points, _ := m.Points() // The import has checked them.
	for i, p := range points {
		request := modbus.Read(p.Slave.Or(m.Slave), p.Place.Table, p.Place.Address, p.Size())
		text := fmt.Sprintf("%s %s · % X", p.Where(), p.Summary(), modbus.RTU.Encode(request.Message())[:6])
		lines = append(lines, []termview.Cell{
			{Text: strconv.Itoa(im.result.Lines[i])}, {Text: p.Name}, im.liveCell(i, p), {Text: text},
		})
	}
	return append(lines, harmless...)
}

func (im *importer) liveCell(row int, p regmap.Point) termview.Cell {
	switch readings := im.trial.Readings; {
	case row >= len(readings):
		return termview.Cell{}
	case readings[row].Err != nil:
		return termview.Cell{Text: kit.Tr("failed"), Style: termview.Bad}
	default:
		return termview.Cell{Text: valueText(p, readings[row].Words)}
	}
}
