package registers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/core/bus/regimport"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/sheet"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// importer is the dialog that shows how a file would be read, and lets the user choose otherwise.
type importer struct {
	*view
	raw     []byte
	options regimport.Options
	result  regimport.Import
	fault   error
	// readings counts the readings that were started. Only the last one is shown.
	readings int

	dialog                 *kit.Dialog
	name, slave            *kit.Entry
	worksheet              *kit.Select
	skip                   *kit.Check
	columns, preview       termview.Table
	columnView, previewBox *termview.View
	lines                  [][]termview.Cell
}

// importMap asks for a file, or takes the cells on the clipboard.
func (v *view) importMap() {
	path, next := kit.NewEntry("", kit.Tr("A CSV or xlsx file")), kit.MainButton(kit.Tr("Next"))
	var box *kit.Dialog
	paste := kit.NewButton(kit.Tr("Use copied cells"), nil, func() {
		cells := fyne.CurrentApp().Clipboard().Content()
		if strings.TrimSpace(cells) == "" {
			box.Refuses(errors.New(kit.Tr("Copy the table with its headings first.")))
			return
		}
		box.Hide()
		v.previewImport([]byte(cells), "")
	})
	box = v.ShowDialog(kit.Tr("Import a register map"),
		v.PathRow(kit.FileToRead, path, func(err error) { box.Refuses(err) }), next, paste)
	box.Say(kit.Tr("You will see how each column is read before anything is saved."), nil)
	box.OnDropped = path.SetText
	box.Focus(path)
	next.OnTapped = func() {
		var raw []byte
		name := kit.CleanPath(path.Text)
		next.Disable()
		v.DoThen(nil, func(context.Context) (err error) {
			raw, err = loadFile(name)
			return err
		}, func(err error) {
			next.Enable()
			if !box.Refuses(err) {
				box.Hide()
				v.previewImport(raw, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
			}
		})
	}
}

func loadFile(path string) ([]byte, error) {
	if _, err := kit.CheckPath(kit.FileToRead, path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	return sheet.Load(file)
}

func (v *view) previewImport(raw []byte, name string) {
	im := &importer{view: v, raw: raw, options: regimport.Options{Base: regmap.NewMap(), Columns: map[string]string{}}}
	im.options.Base.Slave = v.slaveInView()
	if len(v.currentMap().Rows) > 0 {
		im.options.Base.Slave = v.freeSlave(1)
	}
	im.name, im.slave = kit.NewEntry(v.PLC.Maps.FreeName(cmp.Or(name, kit.Tr("Pasted"))), ""), kit.NewEntry("", "")
	im.slave.OnChanged = func(string) { im.showResult() }
	im.skip = kit.NewCheck("", func(bool) { im.showResult() })
	im.columns = termview.Table{
		Columns: []termview.Column{{Title: kit.Tr("Column"), Width: 12, Grow: 1}, {Title: kit.Tr("Read as"), Width: 16}},
		Cell:    im.columnCell, OnCell: func(row, _ int) { im.chooseMeaning(im.result.Columns[row]) },
	}
	im.preview = termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("Row"), Width: 4, Right: true},
			{Title: kit.Tr("Name"), Width: 14, Grow: 1, Widest: 20},
			{Title: kit.Tr("Request and value"), Width: 30, Grow: 2},
		},
		Cell: func(row, column int) termview.Cell { return im.lines[row][column] },
	}
	// A long reason is cut in the table.
	im.preview.OnCell = func(row, _ int) { im.dialog.Say(im.lines[row][2].Text, nil) }
	im.columnView, im.previewBox = v.DialogTable(&im.columns, fyne.NewSize(290, 240)),
		v.DialogTable(&im.preview, fyne.NewSize(660, 240))
	save := kit.MainButton(kit.Tr("Import"))
	content := container.NewVBox(im.choices(), kit.Stretch(im.columnView, im.previewBox, nil), im.skip)
	im.dialog = v.ShowDialog(kit.Tr("Import a register map"), content, save)
	save.OnTapped = im.save
	im.read()
}

func (im *importer) choices() fyne.CanvasObject {
	choice := func(label string, set func(string), choices ...kit.Choice) kit.Row {
		selector := kit.SelectAt(0, kit.Labels(choices)...)
		selector.OnChanged = func(string) {
			set(choices[selector.SelectedIndex()].Value)
			im.read()
		}
		return kit.Labelled(label, selector)
	}
	o, asFile := &im.options, kit.Choice{Label: kit.Tr("as the file says")}
	tableChoices := []kit.Choice{asFile}
	for i, label := range tableLabels() {
		tableChoices = append(tableChoices, kit.Choice{Label: label, Value: string(tables[i])})
	}
	im.worksheet = kit.NewSelect()
	im.worksheet.PlaceHolder = "—"
	im.worksheet.OnChanged = func(name string) {
		o.Sheet, o.Columns = name, map[string]string{}
		im.read()
	}
	brands := append([]string{o.Base.Brand}, slices.DeleteFunc(regmap.BrandNames(), func(name string) bool {
		return name == o.Base.Brand
	})...)
	return container.NewGridWithColumns(3,
		kit.Form(kit.Labelled(kit.Tr("Name"), im.name), kit.Labelled(kit.Tr("Slave"), im.slave),
			choice(kit.Tr("Addresses as in"), func(name string) { o.Base.Brand = name }, kit.Choices(brands...)...)),
		kit.Form(
			choice(kit.Tr("Numbering"), func(n string) { o.Numbering = regimport.Numbering(n) }, asFile,
				kit.Choice{Label: kit.Tr("wire: the first is 0"), Value: string(regimport.Wire)},
				kit.Choice{Label: kit.Tr("one-based: the first is 1"), Value: string(regimport.OneBased)},
				kit.Choice{Label: kit.Tr("modicon: the first is 40001"), Value: string(regimport.Modicon)}),
			choice(kit.Tr("Table"), func(table string) { o.Table = modbus.Table(table) }, tableChoices...),
			choice(kit.Tr("Byte order"), func(order string) {
				o.Order = modbus.Order(order)
			}, append([]kit.Choice{asFile}, kit.Choices(modbus.Orders...)...)...)),
		kit.Form(choice(kit.Tr("Encoding"), func(name string) { o.Encoding = name }, kit.Choices(codec.FileEncodings...)...),
			kit.Labelled(kit.Tr("Worksheet"), im.worksheet)))
}

func (im *importer) columnCell(row, column int) termview.Cell {
	switch c := im.result.Columns[row]; {
	case column == 0:
		return termview.Cell{Text: c.Heading}
	case c.Meaning == "":
		return termview.Cell{Text: kit.Tr("choose…"), Style: termview.Alert}
	default:
		return termview.Cell{Text: c.Meaning + " ▾", Style: termview.Link}
	}
}

func (im *importer) chooseMeaning(column regimport.Column) {
	buttons := container.NewGridWithColumns(5)
	about := kit.Clipped(kit.Tr("Its first cell: %.60s", column.Sample))
	var box *kit.Dialog
	for _, meaning := range regimport.Meanings {
		button := kit.NewButton(meaning, nil, func() {
			box.Hide()
			im.options.Columns[column.Heading] = meaning
			im.read()
		})
		if meaning == column.Meaning {
			button.Importance = widget.HighImportance
		}
		buttons.Add(button)
	}
	box = im.ShowDialog(kit.Tr("Read the column %.40q as", column.Heading), container.NewVBox(about, buttons), nil)
}

// read reads the file afresh with the choices that were made.
func (im *importer) read() {
	options, result := im.options.Clone(), regimport.Import{}
	im.readings++
	im.fault = errors.New(kit.Tr("reading…"))
	reading := im.readings
	im.DoThen(im, func(context.Context) (err error) {
		result, err = regimport.Read(im.raw, options)
		return err
	}, func(err error) {
		if reading == im.readings {
			im.result, im.fault = result, cmp.Or(err, result.Err())
			im.showResult()
		}
	})
}

// wanted returns the map as it would be saved, or why it cannot be.
func (im *importer) wanted() (m regmap.Map, err error) {
	m = im.result.Map
	m.Name = strings.TrimSpace(im.name.Text)
	if strings.TrimSpace(im.slave.Text) != "" {
		m.Slave, err = im.slaveID(im.slave.Text)
	}
	if err != nil { // There is no request to show.
		m.Rows, err = nil, fmt.Errorf("%s: %w", kit.Tr("Slave"), err)
	}
	return m, cmp.Or(im.fault, err)
}

func (im *importer) faultyRows() (count int) {
	for _, skipped := range im.result.Skipped {
		if skipped.Faulty {
			count++
		}
	}
	return count
}

func (im *importer) showResult() {
	m, err := im.wanted()
	im.lines = previewLines(im.result, m)
	im.columns.Rows, im.preview.Rows = len(im.result.Columns), len(im.lines)
	im.columnView.Update()
	im.previewBox.Update()
	im.slave.SetPlaceHolder(strconv.Itoa(cmp.Or(im.result.Map.Slave, im.options.Base.Slave)))
	im.worksheet.Options, im.worksheet.Selected = im.result.Sheets, im.result.Sheet
	im.worksheet.Refresh()
	kit.SetEnabled(im.worksheet, len(im.result.Sheets) > 1)
	im.skip.SetText(kit.Tr("Leave out the rows that cannot be read (%d)", im.faultyRows()))
	kit.SetEnabled(im.skip, im.faultyRows() > 0)
	im.dialog.Say(kit.Tr("Rows: %d.", len(m.Rows))+" "+strings.Join(im.result.Notes, " "), err)
}

// previewLines lists the rows that cannot be read, then those of the map, and then titles and comments.
func previewLines(result regimport.Import, m regmap.Map) (lines [][]termview.Cell) {
	var harmless [][]termview.Cell
	for _, skipped := range result.Skipped {
		line := []termview.Cell{{Text: strconv.Itoa(skipped.Row)}, {Text: kit.Tr("left out")}, {Text: skipped.Reason}}
		line[1].Style = termview.Faint
		if skipped.Faulty {
			line[1].Style = termview.Bad
			lines = append(lines, line)
		} else {
			harmless = append(harmless, line)
		}
	}
	points, _ := m.Points() // The import has checked them.
	for i, p := range points {
		request := modbus.Read(p.Slave.Or(m.Slave), p.Place.Table, p.Place.Address, p.Size())
		text := fmt.Sprintf("% X  %s  %s", modbus.RTU.Encode(request.Message())[:6], p.Where(), p.Summary())
		lines = append(lines, []termview.Cell{{Text: strconv.Itoa(result.Lines[i])}, {Text: p.Name}, {Text: text}})
	}
	return append(lines, harmless...)
}

func (im *importer) save() {
	m, err := im.wanted()
	if err == nil && im.faultyRows() > 0 && !im.skip.Checked {
		err = errors.New(kit.Tr("Some rows cannot be read. Change the choices, or tick the box to leave them out."))
	}
	if im.dialog.Refuses(cmp.Or(err, im.checkNewName(m.Name))) || im.dialog.Refuses(im.show(m)) {
		return
	}
	im.dialog.Hide()
	im.store([]regmap.Map{m})
}
