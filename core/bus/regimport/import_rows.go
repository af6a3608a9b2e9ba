package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/sheet"
	"slices"
	"strconv"
	"strings"
)

// readMapFields takes the columns that are the same for the whole map. A slave that differs becomes each row's own.
func (im *importer) readMapFields() {
	for _, field := range regmap.MapFields {
		c := im.column(field.Name)
		cells := slices.Compact(im.cells(c))
		switch {
		case len(cells) == 0:
		case field.Name == "slave" && len(cells) > 1 && !im.has("own_slave"):
			c.Meaning = "own_slave"
		case len(cells) > 1:
			im.ask("the column %q differs between rows, and a map has one %s; choose ignore for it, or split the file",
				c.Heading, field.Name)
		default:
			if err := field.Set(&im.Map, cells[0]); err != nil {
				im.ask("the column %q: %w", c.Heading, err)
			}
		}
	}
}

func (im *importer) readRows() error {
	im.lengthsInBytes, im.pointZero = im.judgeLengths(), im.hasPointZero()
	section := cmp.Or(tableOfTitle(spaced(im.addressColumn().Heading)), tableOfTitle(im.sheet.Name))
	for _, title := range im.titles {
		section = cmp.Or(tableOfTitle(strings.Join(title.Cells, " ")), section)
	}
	named := map[string]regmap.Point{}
	for _, line := range im.body {
		if slices.Equal(line.Cells, im.header.Cells) {
			continue
		}
		if reason := im.whyNoValue(line); reason != "" {
			section = cmp.Or(tableOfTitle(strings.Join(line.Cells, " ")), section)
			im.Skipped = append(im.Skipped, Skipped{Row: line.Number, Reason: reason})
			continue
		}
		r := rowReader{importer: im, line: line, section: section}
		point := r.read()
		if earlier, isUsed := named[strings.ToLower(point.Name)]; isUsed && r.fault == nil {
			if isLaterRegisterOf(earlier, point) {
				im.Skipped = append(im.Skipped, Skipped{Row: line.Number, Reason: "a later register of " + earlier.Name})
				continue
			}
			r.rename(&point, named)
		}
		if r.fault != nil {
			im.Skipped = append(im.Skipped, Skipped{line.Number, r.fault.Error(), true})
			continue
		}
		if len(im.Map.Rows) == regmap.MaxRows {
			return fmt.Errorf("a map may have %d rows at most", regmap.MaxRows)
		}
		named[strings.ToLower(point.Name)] = point
		im.Map.Rows, im.Lines = append(im.Map.Rows, point.Row), append(im.Lines, line.Number)
	}
	return nil
}

// isLaterRegisterOf finds the second line of a table that gives each register of a long value its own.
func isLaterRegisterOf(first, p regmap.Point) bool {
	apart := p.Place.Address - first.Place.Address
	return p.Slave == first.Slave && p.Place.Table == first.Place.Table && apart > 0 && apart < first.Size()
}

// rename adds its address to a name that an earlier row has. A row that repeats the address too is a fault.
func (r *rowReader) rename(p *regmap.Point, named map[string]regmap.Point) {
	earlier, distinct := named[strings.ToLower(p.Name)], fmt.Sprintf("%s (%s)", p.Name, p.Where())
	if _, isUsed := named[strings.ToLower(distinct)]; isUsed || earlier.Where() == p.Where() {
		r.fail("name", fmt.Errorf("%q is used by an earlier row with this address", p.Name))
	}
	p.Name = distinct
	_, err := r.Map.Resolve(p.Row)
	r.fail("name", err)
	r.note("Where a name is used twice, the later row has its address added to it.")
}

func spaced(text string) string { return strings.ReplaceAll(text, "_", " ") }

var reservedName = whole(`reserved?|unused|notused|spare|保留|预留`)

// whyNoValue recognises the lines that are not meant as values.
func (im *importer) whyNoValue(line sheet.Line) string {
	text, address := strings.TrimSpace(strings.Join(line.Cells, " ")), line.Cell(im.addressColumn().index)
	_, isNumber := im.addressColumn().numberIn(line)
	_, err := im.Map.Resolve(regmap.Row{Address: address})
	isAddress := isNumber || err == nil
	switch {
	case im.exported:
		return ""
	case strings.HasPrefix(text, "#") && (!isAddress || strings.HasPrefix(text, "# ")):
		return fmt.Sprintf("a comment: %.40q", text)
	case !isAddress && (!strings.ContainsAny(address, "0123456789") || address == text && strings.Contains(text, " ")):
		return fmt.Sprintf("no address: %.40q", text)
	case !im.hasOnlyOurHeadings() && reservedName.MatchString(wordOf(line.Cell(im.column("name").index))):
		return "reserved"
	}
	return ""
}

// judgeLengths reports whether the length column counts bytes, by its heading or by the rows whose type tells their
// size.
func (im *importer) judgeLengths() bool {
	c, inBytes, inRegisters := im.column("length"), 0, 0
	for _, line := range im.body {
		kind, known := parseType(line.Cell(im.column("type").index))
		if length, _ := strconv.Atoi(line.Cell(c.index)); known && kind != modbus.String && length == 2*kind.Words() {
			inBytes++
		} else if known && length == kind.Words() {
			inRegisters++
		}
	}
	heading := wordOf(c.Heading)
	saysRegisters := strings.Contains(heading, "reg") || strings.Contains(heading, "word") ||
		strings.HasPrefix(heading, "q")
	return strings.Contains(heading, "byte") || !saysRegisters && !im.exported && inBytes > inRegisters
}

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
		r.fault = fmt.Errorf("column %s: %w", cmp.Or(r.column(meaning).Heading, meaning), err)
	}
}

func (r *rowReader) text(meaning string) string {
	cell := r.line.Cell(r.column(meaning).index)
	if isBlank(cell) && !r.exported && meaning != "name" {
		return ""
	}
	return codec.Uncell(cell)
}

var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// numeral returns a cell with a decimal point in place of a comma.
func (r *rowReader) numeral(meaning, text string) string {
	text = strings.Replace(text, "−", "-", 1)
	pointIsDecimal := r.sheet.Separator == ',' || r.sheet.Name != ""
	if grouped.MatchString(text) && (!pointIsDecimal || strings.Contains(text, ",")) {
		r.fail(meaning,
			fmt.Errorf("%q could be a fraction or thousands; leave out the separator, or add a zero at the end", text))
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
		r.fail(strconv.Itoa(headings), errors.New("a cell is missing, and spaces do not show which; write - in its place"))
	}
	if extra := r.line.Cells[min(headings, len(r.line.Cells)):]; strings.Join(extra, "") != "" {
		r.fail(strconv.Itoa(headings+1),
			errors.New("there are more cells than headings; put quotes around a value with the separator in it"))
	}
	for _, name := range []string{"name", "unit", "own_slave", "bits", "decimals", "states", "poll_ms"} {
		r.set(name, r.text(name))
	}
	for _, name := range []string{"offset", "alarm_low", "alarm_high"} {
		r.set(name, r.numeral(name, r.text(name)))
	}
	table := r.readPlace()
	r.readType()
	r.readScale()
	r.readLimits()
	r.readAccess()
	point, err := r.Map.Resolve(r.row)
	if blamed, ok := errors.AsType[regmap.FieldError](err); ok {
		r.fail(blamed.Field, err)
	} else if table != "" && table != point.Place.Table {
		r.fail("table", fmt.Errorf("%s is in the %s table, not %s", r.row.Address, point.Place.Table, table))
	}
	if r.fault == nil {
		r.scaleStates(&point)
	}
	return point
}

// readPlace returns the table that the row names, if it names one.
func (r *rowReader) readPlace() (named modbus.Table) {
	if cell := r.text("table"); cell != "" {
		byFunction, isFunction := parseFunctions(cell)
		named = parseTable(cell)
		if named == "" && isFunction && strings.HasPrefix(wordOf(cell), "f") {
			named = byFunction
		}
		if named == "" {
			r.fail("table",
				fmt.Errorf("%.40q is not holding, input, coil or discrete; for function codes, read the column as function", cell))
		}
	}
	if cell := r.text("function"); cell != "" {
		table, ok := parseFunctions(cell)
		if !ok || named != "" && named != table {
			r.fail("function", fmt.Errorf("%.40q is not a function of this row's table", cell))
		}
		named = table
	}
	table := cmp.Or(named, r.Table, r.section)
	address, bit, err := r.locate(r.line, table)
	r.fail("address", err)
	r.row.Address = address
	if kind, _ := parseType(r.text("type")); bit != "" && r.pointZero && kind != modbus.Bit {
		r.note("Every address ends in .0, so they were read as whole registers. For a bit, give the type bit.")
	} else if bit != "" {
		r.set("bits", bit)
	}
	_, isNumber := r.addressColumn().numberIn(r.line)
	switch {
	case named != "" || !isNumber || regmap.ModiconPattern.MatchString(address):
	case table == "" && !r.hasOnlyOurHeadings():
		r.note("Rows that name no table were taken for holding registers. If they are input registers, choose that table.")
	case table != "" && r.Table == "":
		r.note("Rows under a title that names a table were put into that table.")
	}
	if table == "" && (r.has("table") || r.has("function")) && isNumber && !regmap.ModiconPattern.MatchString(address) &&
		!r.hasOnlyOurHeadings() {
		r.fail("table", errors.New("it names no table, though other rows do; choose one for such rows"))
	}
	return named
}

var sizeInType = regexp.MustCompile(`\d+`)

func (r *rowReader) readType() {
	cell := r.text("type")
	kind, known := parseType(cell)
	if cell != "" && !known {
		r.fail("type", fmt.Errorf("the type must be one of %s, not %.40q", strings.Join(modbus.Types, ", "), cell))
	}
	if kind == modbus.Bit && r.row.BitCount > 0 {
		kind = modbus.U16
	}
	r.row.Type, r.row.Order = kind, cmp.Or(parseOrder(r.text("order")), r.Order)
	if order := r.text("order"); order != "" && parseOrder(order) == "" {
		r.row.Order = modbus.Order(order) // Resolving it says what is wrong.
	}
	if known && strings.HasSuffix(wordOf(cell), bigEndian) && r.text("order") == "" {
		r.row.Order = "ABCD"
	}
	r.set("length", r.text("length"))
	length, ownSize := r.row.Length, sizeInType.FindString(strings.TrimPrefix(wordOf(cell), "utf8"))
	if r.lengthsInBytes {
		length = (length + 1) / 2
	}
	if n, isNumber := r.addressColumn().numberIn(r.line); isNumber && n.span > 0 {
		if length > 0 && length != n.span {
			r.fail("length", fmt.Errorf("it is %d registers, but the address covers %d", length, n.span))
		}
		length, kind = n.span, cmp.Or(kind, modbus.U16)
	}
	r.row.Length = 0
	switch isVague := ownSize == "" && kind.IsInteger() && kind.Words() == 1; {
	case kind == modbus.BCD && ownSize != "":
		bits, _ := strconv.Atoi(ownSize)
		r.row.Length = bits / 16
	case kind == modbus.String && length == 0 && ownSize != "":
		r.fail("type", fmt.Errorf("%q may count characters or registers; add a length column with the registers", cell))
	case kind == modbus.String || kind == modbus.BCD:
		r.row.Length = length
	case length == 0 || length == kind.Words():
	case isVague && (length == 2 || length == 4):
		r.row.Type = modbus.Type(fmt.Sprint(kind[:1], 16*length))
	default:
		r.fail("length", fmt.Errorf("the row takes %d registers, which does not fit the type %q", length, cell))
	}
	if r.row.Type.Words() > 1 && r.row.Order == "" && r.Map.Brand == regmap.GenericBrand {
		r.note("Values of several registers were taken to have the high word first (ABCD). If they read wrongly, " +
			"choose another order.")
	}
}

func (r *rowReader) readAccess() {
	if word := wordOf(r.text("read_only")); word != "" {
		r.set("read_only", word)
	}
	if cell := r.text("writable"); cell != "" {
		writable, known := accessWords[wordOf(cell)]
		if !known {
			writable, known = regmap.YesOrNo[wordOf(cell)]
		}
		if !known {
			r.fail("writable", fmt.Errorf("%.40q is not R, RW, true or false", cell))
		}
		r.row.ReadOnly = !writable
	}
}
