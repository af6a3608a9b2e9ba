package registers

import (
	"cmp"
	"fmt"
	"math"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/internal/plot"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/charmbracelet/x/ansi"
)

// The table's columns.
const (
	nameColumn = iota
	slaveColumn
	addressColumn
	valueColumn
	unitColumn
	trendColumn
	plotColumn
	stateColumn
	descriptionColumn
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
	// order holds the lines that are listed. It changes only when the maps, the search or the sorting do,
	// so that a row never moves away under the pointer.
	order []line
}

// line is a row, by its place in all, or the heading of that row's device.
type line struct {
	place     int
	isHeading bool
}

func newRowTable(v *view) *rowTable {
	t := &rowTable{view: v, searchEntry: kit.NewEntry(v.search, kit.Tr("Search"))}
	t.searchEntry.OnFocus = func() { v.OnFocus() }
	t.Table = termview.Table{
		Columns: t.columns(), Cell: t.cell, OnHeader: t.sortBy, OnKey: t.typedKey,
		OnOpen: func(int) { v.Action(t.editChosen)() },
	}
	t.OnCell = func(row, column int) {
		switch clicked := t.order[row]; { // A new slave id moves no row in all.
		case clicked.isHeading:
			t.toggleDevice(t.all[clicked.place].SlaveID)
		case column == valueColumn:
			v.Action(func() { v.writeValue(t.all[clicked.place]) })()
		case (column == plotColumn || column == trendColumn) && t.all[clicked.place].Type != modbus.String:
			v.Action(func() { plot.ShowRows(v.Scope, t.all[clicked.place:][:1]) })()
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
	return kit.Bar(maps, container.NewHBox(widget.NewLabel(kit.Tr("Slave")), kit.AtLeast(52, slave)), add,
		t.Menu(kit.Tr("Rows"), t.rowMenu), t.Menu(kit.Tr("Backup"), t.backupMenu), kit.Wide(80, t.searchEntry))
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
	addressWidth, widestName, widestValue, hasDescriptions := 12, 14, 20, false
	for i := range t.all { // An address that is cut short would read as another.
		row := &t.all[i]
		addressWidth = max(addressWidth, min(len(t.addressText(row)), 32))
		widestName = max(widestName, ansi.StringWidth(row.Name), ansi.StringWidth(t.maps[row.Map].Name)+2)
		hasDescriptions = hasDescriptions || row.Description != ""
		if row.Flags != "" || row.Radix == regmap.Binary || row.Type == modbus.String {
			widestValue = 36
		}
	}
	columns := []termview.Column{
		{Title: kit.Tr("Name"), Width: 12, Grow: 2, Widest: min(widestName, 36)},
		{Title: kit.Tr("Slave"), Width: 7, Right: true, Optional: true},
		{Title: kit.Tr("Address"), Width: addressWidth, Optional: true},
		{Title: kit.Tr("Value"), Width: 11, Grow: 2, Widest: widestValue, Right: true},
		{Title: kit.Tr("Unit"), Width: 6},
		{Title: kit.Tr("Trend"), Width: trendWidth, Optional: true},
		{Width: 4},
		{Title: kit.Tr("State"), Width: 12, Grow: 2},
	}
	if hasDescriptions {
		columns[trendColumn].Width, columns[stateColumn].Grow = trendWidth/2, 1
		columns = append(columns, termview.Column{Title: kit.Tr("Description"), Width: 12, Grow: 3, Optional: true})
	}
	t.sorting.column = min(t.sorting.column, len(columns)-1)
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
	var places []int
	words := strings.Fields(strings.ToLower(t.search))
	for i := range t.all {
		row := &t.all[i]
		text := strings.ToLower(fmt.Sprint(row.Name, " ", row.Address, " ", row.Where(), " ", row.Unit, " ",
			t.maps[row.Map].Name, " ", row.VendorAddress, " ", row.Description))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			places = append(places, i)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int {
		return t.sorting.direction * compare(&t.all[a], &t.all[b], t.sorting.column)
	})
	t.order = t.underHeadings(places)
	t.Rows, t.Columns = len(t.order), t.columns()
	t.Select()
	t.Empty = kit.Tr("There are no rows yet.\nFind the slaves under Bus, import a vendor's table under Map, " +
		"or look around in Explore.")
	if len(t.all) > 0 {
		t.Empty = kit.Tr("No row matches the search.")
	}
}

// underHeadings groups the rows by device, if there are several and the user has not sorted them.
func (t *rowTable) underHeadings(places []int) (lines []line) {
	var slaves []int
	bySlave := map[int][]line{}
	for _, place := range places {
		slave := t.all[place].SlaveID
		if bySlave[slave] == nil {
			slaves = append(slaves, slave)
		}
		bySlave[slave], lines = append(bySlave[slave], line{place: place}), append(lines, line{place: place})
	}
	if len(slaves) < 2 || t.sorting.direction != 0 {
		return lines
	}
	lines = nil
	for _, slave := range slaves {
		lines = append(lines, line{bySlave[slave][0].place, true})
		if !t.isFolded(slave) {
			lines = append(lines, bySlave[slave]...)
		}
	}
	return lines
}

// isFolded is false during a search, which must show all that it finds.
func (t *rowTable) isFolded(slave int) bool {
	return t.search == "" && slices.Contains(t.folded, slave)
}

func (t *rowTable) toggleDevice(slave int) {
	if i := slices.Index(t.folded, slave); i >= 0 {
		t.folded = slices.Delete(t.folded, i, i+1)
	} else {
		t.folded = append(t.folded, slave)
	}
	t.arrange()
	t.Refresh()
}

func compare(a, b *poll.Live, column int) int {
	switch column {
	case slaveColumn:
		return a.SlaveID - b.SlaveID
	case addressColumn:
		return cmp.Or(cmp.Compare(a.Place.Table, b.Place.Table), a.Place.Address-b.Place.Address, a.FirstBit-b.FirstBit)
	case valueColumn, trendColumn, plotColumn:
		return cmp.Compare(number(a), number(b))
	case unitColumn:
		return cmp.Compare(a.Unit, b.Unit)
	case descriptionColumn:
		return cmp.Compare(a.Description, b.Description)
	case stateColumn:
		return cmp.Compare(stateCell(a).Text, stateCell(b).Text)
	}
	return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
}

func number(row *poll.Live) float64 {
	if row.Words == nil {
		return math.NaN()
	}
	return row.Number(row.Words)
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
		if chosen := t.order[row]; !chosen.isHeading {
			rows = append(rows, t.all[chosen.place])
		}
	}
	return rows
}

// choose selects rows of one map by their places in it.
func (t *rowTable) choose(mapPlace int, indexes ...int) {
	var rows []int
	for row, each := range t.order {
		if live := &t.all[each.place]; !each.isHeading && live.Map == mapPlace && slices.Contains(indexes, live.Index) {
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
