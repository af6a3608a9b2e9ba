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
	// choices are the lines of the columns' table, and selectors show the answers that have a list.
	choices   []choice
	selectors []func()
	// over is the saved map that has the name, if one has.
	over *regmap.Map
	live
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
	im := &importer{view: v, raw: raw, options: regimport.Options{Base: regmap.NewMap(), FileName: name}}
	im.options.Base.Slave = v.slaveInView()
	if len(v.currentMap().Rows) > 0 {
		im.options.Base.Slave = v.freeSlave(1)
	}
	im.name, im.slave = kit.NewEntry(cmp.Or(name, v.PLC.Maps.FreeName(kit.Tr("Pasted"))), ""), kit.NewEntry("", "")
	im.name.OnChanged = func(string) {
		if im.followName() {
			im.read()
		}
	}
	im.slave.OnChanged = func(string) {
		im.showResult()
		im.tryOnDevice()
	}
	im.skip = kit.NewCheck("", func(bool) { im.showResult() })
	im.columns = termview.Table{
		Columns: []termview.Column{{Title: kit.Tr("Column"), Width: 12, Grow: 1}, {Title: kit.Tr("Read as"), Width: 13}},
		Cell:    im.choiceCell, OnCell: func(row, _ int) { im.choose(im.choices[row]) },
	}
	im.preview = termview.Table{
		Columns: []termview.Column{
			{Title: kit.Tr("Row"), Width: 4, Right: true},
			{Title: kit.Tr("Name"), Width: 14, Grow: 1, Widest: 20},
			{Title: kit.Tr("Live"), Width: 11, Right: true},
			{Title: kit.Tr("Value and request"), Width: 30, Grow: 2},
		},
		Cell: func(row, column int) termview.Cell { return im.lines[row][column] },
	}
	// A long reason is cut in the table.
	im.preview.OnCell = func(row, _ int) { im.dialog.Say(im.lines[row][3].Text, nil) }
	im.columnView, im.previewBox = v.DialogTable(&im.columns, fyne.NewSize(290, 240)),
		v.DialogTable(&im.preview, fyne.NewSize(660, 240))
	save := kit.MainButton(kit.Tr("Import"))
	content := container.NewVBox(im.form(), kit.Stretch(im.columnView, im.previewBox, nil),
		kit.OneRow(kit.Stretch(im.skip, im.liveBar(), nil)))
	im.dialog = v.ShowDialog(kit.Tr("Import a register map"), content, save)
	im.dialog.OnClosed = im.stopTrying
	save.OnTapped = im.save
	im.followName()
	im.read()
}

// followName takes up the answers of the saved map that has the name. It reports whether that is another now.
// They stay if the name changes again, so that a file can be saved under a second one.
func (im *importer) followName() bool {
	was := im.over
	im.over = nil
	saved, missing := im.PLC.Maps.Get(im.name.Text)
	if missing != nil {
		return was != nil
	}
	im.over, im.options.Base.Slave = &saved, saved.Slave
	o, kept := &im.options, saved.Answers
	o.Base.Answers = regmap.Answers{Columns: kept.Columns, Words: kept.Words, Sheet: kept.Sheet, Encoding: kept.Encoding}
	o.Numbering, o.Table, o.Order = cmp.Or(o.Numbering, kept.Numbering), cmp.Or(o.Table, kept.Table),
		cmp.Or(o.Order, kept.Order)
	return true
}

// selector chooses one answer.
func selector[T ~string](im *importer, label string, answer *T, choices ...kit.Choice) kit.Row {
	list := kit.SelectAt(0, kit.Labels(choices)...)
	list.OnChanged = func(string) {
		*answer = T(choices[list.SelectedIndex()].Value)
		im.read()
	}
	im.selectors = append(im.selectors, func() {
		list.Selected = choices[max(kit.IndexOf(choices, string(*answer)), 0)].Label
		list.Refresh()
	})
	return kit.Labelled(label, list)
}

func (im *importer) form() fyne.CanvasObject {
	o, asFile := &im.options, kit.Choice{Label: kit.Tr("as the file says")}
	tableChoices := []kit.Choice{asFile}
	for i, label := range tableLabels() {
		tableChoices = append(tableChoices, kit.Choice{Label: label, Value: string(tables[i])})
	}
	im.worksheet = kit.NewSelect()
	im.worksheet.PlaceHolder = "—"
	im.worksheet.OnChanged = func(name string) {
		o.Sheet, o.Columns = name, nil
		im.read()
	}
	brands := append([]string{o.Base.Brand}, slices.DeleteFunc(regmap.BrandNames(), func(name string) bool {
		return name == o.Base.Brand
	})...)
	return container.NewGridWithColumns(3,
		kit.Form(kit.Labelled(kit.Tr("Name"), im.name), kit.Labelled(kit.Tr("Slave"), im.slave),
			selector(im, kit.Tr("Addresses as in"), &o.Base.Brand, kit.Choices(brands...)...)),
		kit.Form(
			selector(im, kit.Tr("Numbering"), &o.Numbering, asFile,
				kit.Choice{Label: kit.Tr("wire: the first is 0"), Value: string(regmap.Wire)},
				kit.Choice{Label: kit.Tr("one-based: the first is 1"), Value: string(regmap.OneBased)},
				kit.Choice{Label: kit.Tr("modicon: the first is 40001"), Value: string(regmap.Modicon)}),
			selector(im, kit.Tr("Table"), &o.Table, tableChoices...),
			selector(im, kit.Tr("Byte order"), &o.Order, append([]kit.Choice{asFile}, kit.Choices(modbus.Orders...)...)...)),
		kit.Form(selector(im, kit.Tr("Encoding"), &o.Encoding, kit.Choices(codec.FileEncodings...)...),
			kit.Labelled(kit.Tr("Worksheet"), im.worksheet)))
}

// read reads the file afresh with the choices that were made.
func (im *importer) read() {
	options, result := im.options, regimport.Import{}
	options.Answers = options.Clone()
	im.stopTrying()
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
			im.tryOnDevice()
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
	if im.over != nil {
		m.Name = im.over.Name
		m = m.Inheriting(*im.over, true)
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
	im.lines, im.choices = im.previewLines(m), im.listChoices()
	im.columns.Rows, im.preview.Rows = len(im.choices), len(im.lines)
	for _, show := range im.selectors {
		show()
	}
	im.columnView.Update()
	im.previewBox.Update()
	im.slave.SetPlaceHolder(strconv.Itoa(cmp.Or(im.result.Map.Slave, im.options.Base.Slave)))
	im.worksheet.Options, im.worksheet.Selected = im.result.Sheets, im.result.Sheet
	im.worksheet.Refresh()
	kit.SetEnabled(im.worksheet, len(im.result.Sheets) > 1)
	im.skip.SetText(kit.Tr("Leave out the rows that cannot be read (%d)", im.faultyRows()))
	kit.SetEnabled(im.skip, im.faultyRows() > 0)
	summary := kit.Tr("Rows: %d.", len(m.Rows))
	kit.SetButton(im.dialog.Main, kit.Tr("Import"), widget.HighImportance)
	if im.over != nil {
		summary += " " + kit.Tr("It replaces the map %s, with %d changes.", im.over.Name, len(im.over.ChangesTo(m)))
		kit.SetButton(im.dialog.Main, kit.Tr("Replace"), widget.HighImportance)
	}
	for _, note := range im.result.Notes {
		summary += " " + kit.Term(note)
	}
	im.dialog.Say(summary, err)
}

func (im *importer) save() {
	m, err := im.wanted()
	if err == nil && im.faultyRows() > 0 && !im.skip.Checked {
		err = errors.New(kit.Tr("Some rows cannot be read. Change the choices, or tick the box to leave them out."))
	}
	if im.over == nil {
		err = cmp.Or(err, im.checkNewName(m.Name))
	}
	isShown := slices.ContainsFunc(im.table().Uses(), func(use regmap.Use) bool {
		return use.Map == m.Name && (use.Slave == m.Slave || strings.TrimSpace(im.slave.Text) == "")
	})
	if im.dialog.Refuses(err) || !isShown && im.dialog.Refuses(im.show(m)) {
		return
	}
	if im.over != nil {
		im.undo = append(im.undo, []regmap.Map{*im.over})
	}
	im.dialog.Hide()
	im.store([]regmap.Map{m})
}
