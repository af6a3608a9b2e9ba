package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/sheet"
	"strconv"
	"strings"
)

// rowReader reads one line, and keeps its first fault.
type rowReader struct {
	*importer
	line sheet.Line
	// section is the table that the last title named.
	section modbus.Table
	row     regmap.Row
	fault   error
}

func (r *rowReader) fail(meaning string, err error) {
	if r.fault == nil && err != nil {
		r.fault = coded.Errorf("regimport_column", "column %s: %w", cmp.Or(r.column(meaning).Heading, meaning), err)
	}
}

func (r *rowReader) text(meaning string) string {
	cell := r.line.Cell(r.column(meaning).index)
	if isBlank(cell) && !r.exported && meaning != "name" {
		return ""
	}
	return codec.Uncell(cell)
}

var errSkipped = coded.Errorf("left_out_asked", "left out, as was asked")

// word returns a cell of a topic, or what the user has said that it stands for.
func (r *rowReader) word(topic, meaning string) (text string, isAnswer bool) {
	text = r.text(meaning)
	answer, isAnswer := r.answerTo(topic, r.line.Cell(r.column(meaning).index))
	if !isAnswer && text == "" { // All the ways to leave a cell blank are one word.
		answer, isAnswer = r.answerTo(topic, "")
	}
	if !isAnswer || !r.has(meaning) && topic != TypeWords {
		return text, false
	}
	if answer == Skip {
		r.fault = errSkipped
		return "", true
	}
	return answer, true
}

// askMeaning asks nothing for a row that is left out.
func (r *rowReader) askMeaning(topic, word string) {
	if !errors.Is(r.fault, errSkipped) {
		r.importer.askMeaning(topic, word)
	}
}

// longestDescription bounds what a row keeps of its other text.
const longestDescription = 300

// describe adds to the row's description. A heading goes before the cell, unless it only says that this is one.
func (r *rowReader) describe(c *Column) {
	cell := codec.Uncell(r.line.Cell(c.index))
	if isBlank(cell) && !r.exported || cell == "" || cell == r.row.Name && !r.exported {
		return
	}
	if meaning := meaningOfHeading(c.Heading); meaning != description && (meaning != remark || code.MatchString(cell)) {
		cell = c.Heading + ": " + cell
	}
	if r.row.Description != "" {
		cell = r.row.Description + " · " + cell
	}
	r.row.Description = cell
	if !r.exported {
		r.row.Description = fmt.Sprintf("%.*s", longestDescription, cell)
	}
}

// readWords reads what is only shown. A row with no name takes one from its other text.
func (r *rowReader) readWords() {
	const longestName = 60
	r.set("name", r.text("name"))
	for _, takesAny := range []bool{false, true} {
		for i := range r.Columns {
			c := &r.Columns[i]
			fits := c.Meaning == description && (isNameLike(c) || takesAny && meaningOfHeading(c.Heading) == description)
			if cell := r.line.Cell(c.index); fits && r.row.Name == "" && !r.exported && len([]rune(cell)) <= longestName {
				r.row.Name = cell
			}
		}
	}
	for i := range r.Columns {
		if c := &r.Columns[i]; c.Meaning == description {
			r.describe(c)
		}
	}
	r.set("states", r.text("states"))
	if !r.isOurs && r.row.States != "" && r.row.StateList() == nil { // Such a column often has ranges too.
		r.row.States = statesIn(r.row.States)
		if r.row.States == "" {
			r.describe(r.column("states"))
		}
	}
}

var dashedState = regexp.MustCompile(`(\d) [-–] (\D)`)

// statesIn returns text as a row's states, or nothing if it is not a list of them.
func statesIn(text string) string {
	text = dashedState.ReplaceAllString(text, "$1=$2")
	if (regmap.Row{States: text}).StateList() == nil {
		return ""
	}
	return text
}

var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// numeral returns a cell with a decimal point in place of a comma.
func (r *rowReader) numeral(meaning, text string) string {
	text = strings.Replace(text, "−", "-", 1)
	pointIsDecimal := r.sheet.Separator == ',' || r.sheet.Name != ""
	if grouped.MatchString(text) && (!pointIsDecimal || strings.Contains(text, ",")) {
		r.fail(meaning,
			coded.Errorf("could_fraction_thousands",
				"%q could be a fraction or thousands; leave out the separator, or add a zero at the end", text))
	}
	return strings.Replace(text, ",", ".", 1)
}

func (r *rowReader) set(name, text string) {
	field, _ := regmap.FieldNamed(regmap.RowFields, name)
	r.fail(name, field.Set(&r.row, text))
}

func (r *rowReader) read() regmap.Point {
	headings := len(r.header.Cells)
	if r.sheet.Separator == ' ' && len(r.line.Cells) < headings {
		r.fail(strconv.Itoa(headings), coded.Errorf("cell_missing_spaces",
			"a cell is missing, and spaces do not show which; write - in its place"))
	}
	if extra := r.line.Cells[min(headings, len(r.line.Cells)):]; strings.Join(extra, "") != "" {
		r.fail(strconv.Itoa(headings+1),
			coded.Errorf("more_cells_than",
				"there are more cells than headings; put quotes around a value with the separator in it"))
	}
	if r.fault != nil { // Its cells are not under their headings.
		return regmap.Point{}
	}
	r.readWords()
	for _, name := range []string{
		"own_slave", "bits", "decimals", "poll_ms", "scale_from", "not_available", "flags", "show", "vendor_address",
	} {
		r.set(name, r.text(name))
	}
	for _, name := range []string{"offset", "alarm_low", "alarm_high"} {
		r.set(name, r.numeral(name, r.text(name)))
	}
	table := r.readPlace()
	r.readScale(r.readUnit() * r.readType())
	r.readLimits()
	r.readAccess()
	point, err := r.Map.ResolveAlone(r.row)
	if blamed, ok := errors.AsType[regmap.FieldError](err); ok {
		r.fail(blamed.Field, err)
	} else if table != "" && table != point.Place.Table {
		r.fail("table", coded.Errorf("table_not", "%s is in the %s table, not %s", r.row.Address, point.Place.Table, table))
	}
	if r.fault == nil {
		r.scaleStates(&point)
	}
	return point
}

// tableIn asks about a word that names no table. A bare number does so only in a column of functions.
func (r *rowReader) tableIn(meaning string) modbus.Table {
	cell, _ := r.word(TableWords, meaning)
	table := parseTable(cell)
	if byFunction, ok := parseFunctions(cell); ok && table == "" && (meaning == "function" || wordOf(cell)[0] == 'f') {
		table = byFunction
	}
	if table == "" && cell != "" {
		r.askMeaning(TableWords, cell)
		return modbus.Holding // The rest of the row may have questions too.
	}
	return table
}

// readPlace returns the table that the row names, if it names one.
func (r *rowReader) readPlace() (named modbus.Table) {
	for _, meaning := range []string{"table", "function"} {
		table := r.tableIn(meaning)
		if table != "" && named != "" && table != named {
			r.fail(meaning, coded.Errorf("not_function_row", "%.40q is not a function of this row's table", r.text(meaning)))
		}
		named = cmp.Or(table, named)
	}
	table := cmp.Or(named, r.Table, r.section)
	address, bit, err := r.locate(r.line, table)
	r.fail("address", err)
	r.row.Address = address
	isPlain := func(cell string) bool { return cell == address || strings.HasSuffix(address, ":"+cell) }
	if cell := r.line.Cell(r.addressColumn().index); !r.isOurs && !isPlain(cell) && r.row.VendorAddress == "" {
		r.row.VendorAddress = cell
	}
	if kind, _ := parseType(r.text("type")); bit != "" && r.pointZero && kind != modbus.Bit {
		r.note("Every address ends in .0, so they were read as whole registers. For a bit, give the type bit.")
	} else if bit != "" {
		r.set("bits", bit)
	}
	_, isNumber := r.addressColumn().numberIn(r.line)
	switch {
	case named != "" || !isNumber || regmap.ModiconPattern.MatchString(address):
	case table == "" && !r.isOurs:
		r.note("Rows that name no table were taken for holding registers. If they are input registers, choose that table.")
	case table != "" && r.Table == "":
		r.note("Rows were put into the table that their title, or the file's name, speaks of.")
	}
	if table == "" && (r.has("table") || r.has("function")) && isNumber && !regmap.ModiconPattern.MatchString(address) &&
		!r.isOurs {
		r.fail("table", coded.Errorf("names_no_table", "it names no table, though other rows do; choose one for such rows"))
	}
	return named
}

func (r *rowReader) readAccess() {
	for _, meaning := range []string{"read_only", "writable"} {
		cell, _ := r.word(AccessWords, meaning)
		writable, isKnown := accessWords[wordOf(cell)]
		if yes, isFlag := regmap.YesOrNo[wordOf(cell)]; isFlag {
			// A number under a heading such as Access is a code of the vendor's, and no yes or no.
			saysWhich := meaningNamed(r.column(meaning).Heading) != "" || r.column(meaning).chosen
			writable, isKnown = yes == (meaning == "writable"), saysWhich
		}
		if !isKnown && cell != "" {
			r.askMeaning(AccessWords, cell)
		}
		r.row.ReadOnly = r.row.ReadOnly || isKnown && !writable
	}
}
