package registers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/config"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
)

func (v *view) busMenu() []*fyne.MenuItem {
	table, live := v.table(), v.Status().State.Live()
	log := kit.MenuItem(kit.Tr("Log values to CSV…"), live && len(v.rows.all) > 0, v.askLogInterval)
	if table.Activity().Logging {
		log = fyne.NewMenuItem(kit.Tr("Stop logging values"), func() {
			v.Do(nil, func(context.Context) error { return table.StopLog() })
		})
	}
	return []*fyne.MenuItem{
		kit.MenuItem(kit.Tr("Find slaves…"), live, v.scan),
		fyne.NewMenuItem(kit.Tr("Why no answer?"), v.showFindings),
		kit.MenuItem(kit.Tr("Identify slave %d", v.slaveInView()), live, v.identify),
		kit.MenuItem(kit.Tr("Raw request…"), live, v.rawRequest),
		fyne.NewMenuItem(kit.Tr("Time-out: %s ms…", timeoutKey.Text(v.Values())), v.askTimeout),
		fyne.NewMenuItem(kit.Tr("Counters…"), v.showCounters), log,
		fyne.NewMenuItem(kit.Tr("Write a report…"), func() { history.AskReport(v.Scope) }),
	}
}

var timeoutKey = config.Must("modbus_timeout_ms")

func (v *view) askTimeout() {
	entry, apply := kit.NewEntry(timeoutKey.Text(v.Values()), ""), kit.MainButton(kit.Tr("Apply"))
	box := v.ShowDialog(kit.Tr("How long a slave may take"), kit.Form(kit.Labelled(kit.Tr("Time-out (ms)"), entry)), apply)
	box.Focus(entry)
	entry.TypedShortcut(&fyne.ShortcutSelectAll{})
	apply.OnTapped = func() {
		if ms, err := kit.WholeNumber(entry.Text, timeoutKey.Min, timeoutKey.Max); !box.Refuses(err) {
			v.SetKey(timeoutKey.Name, strconv.Itoa(ms))
			box.Hide()
		}
	}
}

func (v *view) slaveInView() int {
	if v.exploring {
		return v.explored.Slave
	}
	return v.currentMap().Slave
}

func (v *view) identify() {
	slave, target := v.slaveInView(), v.Target()
	var objects []modbus.Object
	v.UsePort(nil, func(ctx context.Context) (err error) {
		objects, err = v.PLC.Identify(ctx, v.Engineer, target, slave)
		return err
	}, func(err error) {
		if err != nil {
			v.Report(errors.New(kit.Tr("Slave %d did not identify itself, as many cannot: %s", slave, kit.Words(err))))
			return
		}
		var facts []string
		for _, object := range objects {
			facts = append(facts, kit.Term(object.Name())+": "+object.Text)
		}
		v.ShowDialog(kit.Tr("Slave %d", slave), kit.Paragraph(strings.Join(facts, "\n")), nil)
	})
}

func (v *view) showCounters() {
	var counters []poll.Counters
	table := &termview.Table{Empty: kit.Tr("No request has been made yet.")}
	for _, title := range []string{
		kit.Tr("Slave"), kit.Tr("Requests"), kit.Tr("Time-outs"), kit.Tr("Damaged"), kit.Tr("Refused"), kit.Tr("Mean ms"),
		kit.Tr("Slowest ms"),
	} {
		table.Columns = append(table.Columns, termview.Column{Title: title, Width: 10, Right: true})
	}
	table.Cell = func(row, column int) termview.Cell {
		c := counters[row]
		return termview.Cell{Text: fmt.Sprint([]any{
			c.Slave, c.Requests, c.Timeouts, c.BadChecksums, c.Exceptions, c.MeanMs,
			c.SlowestMs,
		}[column])}
	}
	surface := v.DialogTable(table, fyne.NewSize(720, 240))
	reset := kit.NewButton(kit.Tr("Reset"), nil, func() { v.PLC.ResetCounters(v.Session()) })
	open, closed := context.WithCancel(v.Context())
	v.ShowDialog(kit.Tr("Counters of %s", v.Port.Title()), surface, nil, reset).OnClosed = closed
	v.Go(func(context.Context) {
		for ; open.Err() == nil; _ = notify.Sleep(open, 250*time.Millisecond) {
			v.OnUI(func() {
				counters = v.PLC.Counters(v.Session())
				table.Rows = len(counters)
				surface.Update()
			})
		}
	})
}

func (v *view) askLogInterval() {
	seconds, next := kit.NewEntry("1", ""), kit.MainButton(kit.Tr("Choose the file…"))
	box := v.ShowDialog(kit.Tr("Log values to CSV"), kit.Form(kit.Labelled(kit.Tr("A line every (s)"), seconds)), next)
	box.Say(kit.Tr("Each row gets a column. Polling starts too, if it is off."), nil)
	box.Focus(seconds)
	next.OnTapped = func() {
		value, _ := strconv.ParseFloat(strings.Replace(strings.TrimSpace(seconds.Text), ",", ".", 1), 64)
		if ms := value * 1000; ms >= poll.ShortestLogMs && ms <= poll.LongestLogMs {
			box.Hide()
			v.askLogFile(notify.Millis(int(ms)))
			return
		}
		box.Refuses(errors.New(kit.Tr("The interval must be from 0.1 to 86400 seconds.")))
	}
}

func (v *view) askLogFile(interval time.Duration) {
	table := v.table()
	suggestion := kit.SuggestPath("values-" + time.Now().Format("20060102-150405") + ".csv")
	v.AskPath(kit.Tr("Log values to CSV"), kit.Tr("Start"), kit.FileToWrite, suggestion, func(path string) {
		v.Do(nil, func(context.Context) error {
			if err := os.WriteFile(path, nil, 0o600); err != nil {
				return err
			}
			if !table.Activity().Polling {
				table.Poll(pollIntervalWithin(interval))
			}
			return table.LogTo(poll.ValueLog{Path: path, EveryMs: int(interval.Milliseconds())})
		})
	})
}

// pollIntervalWithin returns the longest of the usual intervals that gives a fresh value for each line of a log.
func pollIntervalWithin(interval time.Duration) (longest time.Duration) {
	for _, usual := range pollIntervals {
		if usual <= interval {
			longest = usual
		}
	}
	return longest
}
