package registers

import (
	"cmp"
	"fmt"
	"math"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// The table's columns.
const (
	nameColumn = iota
	slaveColumn
	addressColumn
	valueColumn
	unitColumn
	trendColumn
	stateColumn
)

const trendWidth = 24

// sorting is an order other than the maps' own. direction is 1, -1, or 0 for none.
type sorting struct{ column, direction int }

// rowTable shows the rows of all the port's maps.
type rowTable struct {
	*view
	termview.Table
	box         fyne.CanvasObject
	surface     *termview.View
	searchEntry *kit.Entry

	maps []regmap.Map
	all  []poll.Live
	// order holds the places in all of the rows that are listed. It changes only when the maps, the search or the
	// sorting do, so that a row never moves away under the pointer.
	order []int
}

func newRowTable(v *view) *rowTable {
	t := &rowTable{view: v, searchEntry: kit.NewEntry(v.search, kit.Tr("Search"))}
	t.searchEntry.OnFocus = func() { v.OnFocus() }
	t.Table = termview.Table{
		Columns: t.columns(), Cell: t.cell, OnHeader: t.sortBy, OnKey: t.typedKey,
		OnOpen: func(int) { v.Action(t.editChosen)() },
	}
	t.OnCell = func(row, column int) {
		if column == valueColumn {
			place := t.order[row] // A new slave id moves no row in all.
			v.Action(func() { v.writeValue(t.all[place]) })()
		}
	}
	t.OnSelected = func() {
		if chosen := t.chosen(); len(chosen) > 0 && v.CommitFields(v.Port) == nil {
			v.current = chosen[0].Map
			v.Refresh()
		}
	}
	t.OnShortcut = func(s fyne.Shortcut) {
		if _, undoing := s.(*fyne.ShortcutUndo); undoing {
			v.undoEdit()
		}
	}
	t.searchEntry.OnChanged = func(text string) {
		v.search = text
		t.arrange()
		v.Refresh()
	}
	t.searchEntry.OnEscape = func() { t.searchEntry.SetText("") }
	v.Mirror(t.follow)
	t.surface = v.Table(&t.Table, t.rowMenu)
	t.box = container.NewBorder(t.bar(), nil, nil, nil, t.surface)
	return t
}

func (t *rowTable) bar() fyne.CanvasObject {
	maps := t.Menu("", t.mapMenu)
	slave := t.Field(kit.Tr("Slave"), func(text string) error {
		id, err := t.slaveID(text)
		if err != nil {
			return err
		}
		return t.arrangeMaps(func(maps []regmap.Map) []regmap.Map {
			maps[t.current].Slave = id
			return maps
		})
	})
	t.Mirror(func() {
		kit.SetButton(maps, kit.Tr("Map: %.24s", mapTitle(t.currentMap())), widget.MediumImportance)
		slave.ShowValue(strconv.Itoa(t.currentMap().Slave))
	})
	add := t.Button(kit.Tr("Add row"), theme.ContentAddIcon(), t.addRow)
	left := container.NewHBox(maps, widget.NewLabel(kit.Tr("Slave")), kit.AtLeast(52, slave), add,
		t.Menu(kit.Tr("Rows"), t.rowMenu))
	return kit.Stretch(left, t.searchEntry, nil)
}

// slaveID reads an id that the port's bus can carry.
func (v *view) slaveID(text string) (int, error) {
	id, err := kit.WholeNumber(text, 0, modbus.LastAnySlave)
	if err != nil {
		return 0, err
	}
	return id, modbus.Read(id, modbus.Holding, 0, 1).CheckFor(poll.BusOptions(v.Session()))
}

func (t *rowTable) columns() []termview.Column {
	addressWidth := 12
	for i := range t.all { // An address that is cut short would read as another.
		addressWidth = max(addressWidth, len(placeText(t.all[i].Point)))
	}
	columns := []termview.Column{
		{Title: kit.Tr("Name"), Width: 14, Grow: 2, Widest: 36},
		{Title: kit.Tr("Slave"), Width: 7, Right: true},
		{Title: kit.Tr("Address"), Width: addressWidth},
		{Title: kit.Tr("Value"), Width: 12, Grow: 1, Widest: 20, Right: true},
		{Title: kit.Tr("Unit"), Width: 6},
		{Title: kit.Tr("Trend"), Width: trendWidth, Optional: true},
		{Title: kit.Tr("State"), Width: 12, Grow: 2},
	}
	columns[t.sorting.column].Title += map[int]string{1: " ↑", -1: " ↓"}[t.sorting.direction]
	return columns
}

// follow takes a fresh snapshot of the port's table.
func (t *rowTable) follow() {
	was := t.maps
	t.maps, t.all = t.table().Snapshot(t.all[:0])
	t.current = min(t.current, len(t.maps)-1)
	same := func(a, b regmap.Map) bool { return a.Slave == b.Slave && slices.Equal(a.Rows, b.Rows) }
	if !slices.EqualFunc(was, t.maps, same) {
		t.arrange()
	}
}

func (t *rowTable) arrange() {
	t.order = t.order[:0]
	words := strings.Fields(strings.ToLower(t.search))
	for i := range t.all {
		row := &t.all[i]
		text := strings.ToLower(fmt.Sprint(row.Name, " ", row.Address, " ", row.Where(), " ", row.Unit, " ",
			t.maps[row.Map].Name))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			t.order = append(t.order, i)
		}
	}
	slices.SortStableFunc(t.order, func(a, b int) int {
		return t.sorting.direction * compare(&t.all[a], &t.all[b], t.sorting.column)
	})
	t.Rows, t.Columns = len(t.order), t.columns()
	t.Select()
	t.Empty = kit.Tr("There are no rows yet.\nFind the slaves under Bus, import a vendor's table under Map, " +
		"or look around in Explore.")
	if len(t.all) > 0 {
		t.Empty = kit.Tr("No row matches the search.")
	}
}

func compare(a, b *poll.Live, column int) int {
	switch column {
	case slaveColumn:
		return a.SlaveID - b.SlaveID
	case addressColumn:
		return cmp.Or(cmp.Compare(a.Place.Table, b.Place.Table), a.Place.Address-b.Place.Address, a.FirstBit-b.FirstBit)
	case valueColumn, trendColumn:
		return cmp.Compare(number(a), number(b))
	case unitColumn:
		return cmp.Compare(a.Unit, b.Unit)
	case stateColumn:
		return cmp.Compare(stateCell(a).Text, stateCell(b).Text)
	}
	return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
}

func number(row *poll.Live) float64 {
	if row.Words == nil {
		return math.NaN()
	}
	_, value := row.Decode(row.Words)
	return value
}

// sortBy goes from rising to falling to the maps' own order.
func (t *rowTable) sortBy(column int) {
	direction := 1
	if column == t.sorting.column {
		direction = map[int]int{0: 1, 1: -1, -1: 0}[t.sorting.direction]
	}
	t.sorting = sorting{column, direction}
	t.arrange()
	t.Refresh()
}

func (t *rowTable) chosen() (rows []poll.Live) {
	for _, row := range t.Selection() {
		rows = append(rows, t.all[t.order[row]])
	}
	return rows
}

// choose selects rows of one map by their places in it.
func (t *rowTable) choose(mapPlace int, indexes ...int) {
	var rows []int
	for row, place := range t.order {
		if live := &t.all[place]; live.Map == mapPlace && slices.Contains(indexes, live.Index) {
			rows = append(rows, row)
		}
	}
	t.Select(rows...)
	t.surface.Update()
}

func (t *rowTable) typedKey(e *fyne.KeyEvent) bool {
	if e.Name == fyne.KeyDelete {
		t.Action(t.removeChosen)()
	}
	return e.Name == fyne.KeyDelete
}

func (t *rowTable) cell(row, column int) termview.Cell {
	live := &t.all[t.order[row]]
	switch column {
	case slaveColumn:
		return termview.Cell{Text: strconv.Itoa(live.SlaveID)}
	case addressColumn:
		if t.maps[live.Map].Brand != regmap.NewMap().Brand && live.Address != live.Place.String() {
			return termview.Cell{Text: live.Address + " " + live.Where(), Style: termview.Faint}
		}
		return termview.Cell{Text: live.Where(), Style: termview.Faint}
	case valueColumn:
		return valueCell(live)
	case unitColumn:
		return termview.Cell{Text: live.Unit}
	case trendColumn:
		return termview.Cell{Text: termview.Spark(live.Recent(trendWidth)), Style: termview.Faint}
	case stateColumn:
		return stateCell(live)
	}
	return termview.Cell{Text: live.Name}
}

// valueText writes a value for people: a bit with no named states is on or off.
func valueText(p regmap.Point, words []uint16) string {
	text := p.Value(words)
	switch {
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
	case live.Current:
		cell.Text = valueText(live.Point, live.Words)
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
	case live.Alarm(live.Words) == "low":
		return termview.Cell{Text: kit.Tr("▼ low alarm"), Style: termview.Alert}
	case live.Alarm(live.Words) == "high":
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
