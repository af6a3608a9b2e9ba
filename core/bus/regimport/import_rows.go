package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"math"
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
	im.lengthsInBytes = im.judgeLengths()
	section := cmp.Or(tableOfTitle(spaced(im.addressColumn().Heading)), tableOfTitle(im.sheet.Name))
	for _, title := range im.titles {
		section = cmp.Or(tableOfTitle(strings.Join(title.Cells, " ")), section)
	}
	names := map[string]bool{}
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
		row := r.read()
		if names[strings.ToLower(row.Name)] {
			r.fail("name", fmt.Errorf("%q is used by an earlier row", row.Name))
		}
		if r.fault != nil {
			im.Skipped = append(im.Skipped, Skipped{line.Number, r.fault.Error(), true})
			continue
		}
		if len(im.Map.Rows) == regmap.MaxRows {
			return fmt.Errorf("a map may have %d rows at most", regmap.MaxRows)
		}
		names[strings.ToLower(row.Name)] = true
		im.Map.Rows, im.Lines = append(im.Map.Rows, row), append(im.Lines, line.Number)
	}
	return nil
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

func (r *rowReader) read() regmap.Row {
	headings := len(r.header.Cells)
	if extra := r.line.Cells[min(headings, len(r.line.Cells)):]; strings.Join(extra, "") != "" {
		r.fail(strconv.Itoa(headings+1),
			errors.New("there are more cells than headings; put quotes around a value with the separator in it"))
	}
	for _, name := range []string{"name", "unit", "own_slave", "bits", "decimals", "states", "poll_ms"} {
		r.set(name, r.text(name))
	}
	for _, name := range []string{"offset", "min", "max", "alarm_low", "alarm_high"} {
		r.set(name, r.numeral(name, r.text(name)))
	}
	table := r.readPlace()
	r.readType()
	r.readScale()
	r.readAccess()
	point, err := r.Map.Resolve(r.row)
	if blamed, ok := errors.AsType[regmap.FieldError](err); ok {
		r.fail(blamed.Field, err)
	} else if table != "" && table != point.Place.Table {
		r.fail("table", fmt.Errorf("%s is in the %s table, not %s", r.row.Address, point.Place.Table, table))
	}
	return point.Row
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
	if bit != "" {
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
	r.set("length", r.text("length"))
	length, ownSize := r.row.Length, sizeInType.FindString(strings.TrimPrefix(wordOf(cell), "utf8"))
	if r.lengthsInBytes {
		length = (length + 1) / 2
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

var dividing = regexp.MustCompile(`^1? ?[/÷] ?`)

// factorOf reads 0.1, x0.1, /10 and 1/10.
func (r *rowReader) factorOf(meaning, text string) float64 {
	digits := strings.TrimLeft(dividing.ReplaceAllString(text, ""), "x×* ")
	x, err := regmap.ParseNumber(cmp.Or(r.numeral(meaning, digits), "1"))
	if err == nil && x == 0 {
		err = errors.New("a scale of 0 would hide the value")
	}
	r.fail(meaning, err)
	if dividing.MatchString(text) {
		return 1 / x
	}
	return x
}

func (r *rowReader) readScale() {
	power, err := regmap.ParseNumber(cmp.Or(r.numeral(exponent, r.text(exponent)), "0"))
	r.fail(exponent, err)
	scale := r.factorOf("scale", r.text("scale")) / r.factorOf(divisor, r.text(divisor)) * math.Pow(10, power)
	inUnit := scaledUnit.FindStringSubmatch(r.row.Unit)
	switch {
	case r.exported:
	case inUnit != nil:
		fromUnit := r.factorOf("unit", inUnit[1])
		if scale != 1 && modbus.Rounded(scale) != modbus.Rounded(fromUnit) {
			r.fail("unit", fmt.Errorf("%q and the scale %s disagree", r.row.Unit, modbus.Rounded(scale)))
		}
		scale, r.row.Unit = fromUnit, inUnit[2]
	case scale == 1 && doubtfulUnit.MatchString(r.row.Unit):
		r.fail("unit",
			fmt.Errorf("%q may mean multiply or divide; write the unit as 0.1 V, or add a scale column", r.row.Unit))
	}
	if r.has(exponent) || r.has(divisor) {
		scale, _ = strconv.ParseFloat(modbus.Rounded(scale), 64)
	}
	if r.fault == nil {
		r.set("scale", regmap.NumberText(scale))
	}
	if scale != 1 && !r.exported && (r.row.Min.Given || r.row.Max.Given) {
		r.note("Minimum and maximum were taken to be in the row's units, after scaling.")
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
