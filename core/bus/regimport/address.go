package regimport

import (
	"cmp"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/sheet"
	"slices"
	"strconv"
	"strings"
)

// number is an address as a file writes it, before its numbering is known.
type number struct {
	value int
	// digits is empty for a hex number.
	digits string
	// bit is the 3 of 40001.3.
	bit string
	// span is the 2 of 40001-40002. It is 0 if the cell is no range.
	span int
}

var (
	decimalAddress = regexp.MustCompile(`^(\d{1,6})(?:\.b?(\d{1,2}))?$`)
	markedHex      = regexp.MustCompile(`(?i)^(?:(?:0x|16#|\$)([0-9a-f]{1,4})|([0-9a-f]{1,5}) ?h)(?:\.b?(\d{1,2}))?$`)
	rangeMark      = regexp.MustCompile(` ?(?:[-–~]|\.\.) ?`)
	bareHex        = regexp.MustCompile(`(?i)^([0-9a-f]{1,4}|[0-9a-f]{2} [0-9a-f]{2})$`)
	plainHex       = regexp.MustCompile(`(?i)^\d[0-9a-f]*[a-f][0-9a-f]*$`)
)

// parseAddress reports whether a cell is a number at all. It may be a PLC's device, or holding:5.
func parseAddress(cell string, isHex bool) (n number, ok bool) {
	ends := rangeMark.Split(cell, 2)
	n, ok = parseNumber(ends[0], isHex)
	if len(ends) == 1 || !ok {
		return n, ok
	}
	last, ok := parseNumber(ends[1], n.digits == "")
	if leftOut := len(n.digits) - len(last.digits); leftOut > 0 { // Such as 40001-02.
		last.value, _ = strconv.Atoi(n.digits[:leftOut] + last.digits)
	}
	n.span = last.value - n.value + 1
	return n, ok && n.span > 0 && n.bit+last.bit == ""
}

func parseNumber(cell string, isHex bool) (n number, ok bool) {
	hexDigits := ""
	if m := markedHex.FindStringSubmatch(cell); m != nil {
		hexDigits, n.bit = m[1]+m[2], m[3]
	} else if isHex && bareHex.MatchString(cell) {
		hexDigits = strings.ReplaceAll(cell, " ", "")
	}
	if value, err := strconv.ParseUint(hexDigits, 16, 32); err == nil {
		n.value = int(value)
		return n, true
	}
	m := decimalAddress.FindStringSubmatch(cell)
	if m == nil || isHex {
		return n, false
	}
	n.value, _ = strconv.Atoi(m[1])
	n.digits, n.bit = m[1], m[2]
	return n, true
}

// asModicon reads 40001 as holding register 0.
func (n number) asModicon() (regmap.Place, bool) {
	m := regmap.ModiconPattern.FindStringSubmatch(n.digits)
	if m == nil {
		return regmap.Place{}, false
	}
	count, _ := strconv.Atoi(m[2])
	return regmap.Place{Table: regmap.ModiconTables[m[1]], Address: count - 1}, count >= 1 && count <= 1<<16
}

func (c *Column) numberIn(line sheet.Line) (number, bool) {
	return parseAddress(line.Cell(c.index), c.Meaning == hexAddress)
}

func (im *importer) addressColumn() *Column {
	if im.has("address") {
		return im.column("address")
	}
	return im.column(hexAddress)
}

// settleAddresses leaves one address column and one numbering, or asks.
func (im *importer) settleAddresses() {
	im.Numbering = im.Options.Numbering
	var rivals []*Column
	for i := range im.Columns {
		if c := &im.Columns[i]; c.Meaning == "address" || c.Meaning == hexAddress {
			rivals = append(rivals, c)
		}
	}
	if len(rivals) == 0 {
		im.ask(coded.Errorf("ask_addresses", "no column holds the addresses; choose address for one"))
		return
	}
	rivals = slices.SortedStableFunc(slices.Values(rivals), func(a, b *Column) int {
		return cmp.Compare(im.rank(b), im.rank(a))
	})
	main := rivals[0]
	for _, other := range rivals[1:] {
		if main.chosen && !other.chosen || im.confirms(main, other) {
			other.Meaning = ignore
		} else {
			im.askAbout(other, "", coded.Errorf("ask_two_addresses",
				"the columns %q and %q both mean address, and differ; choose ignore, or slave, for one",
				main.Heading, other.Heading))
		}
	}
	im.settleOffset(main)
	if !main.chosen && main.Meaning != hexAddress && im.mayBeHex(main) {
		text := coded.Errorf("ask_hex", "the column %q may be in hex; choose address_hex or address for it", main.Heading)
		im.Questions = append(im.Questions, Question{Text: text, Column: main.Heading})
	}
	if im.Numbering == "" {
		im.judgeNumbering(main)
	}
}

var (
	saysHex = regexp.MustCompile(`(?i)\bhex|十六进制|16进制`)
	// paddedToFour is how hex addresses are written, and decimal ones seldom.
	paddedToFour = regexp.MustCompile(`^0\d{3}$`)
)

// mayBeHex looks at a column of addresses with no 0x, and at the lines above the table.
func (im *importer) mayBeHex(c *Column) bool {
	cells := im.cells(c)
	titleSays := slices.ContainsFunc(im.titles, func(l sheet.Line) bool {
		return slices.ContainsFunc(l.Cells, saysHex.MatchString)
	})
	return slices.ContainsFunc(cells, plainHex.MatchString) || slices.ContainsFunc(cells, paddedToFour.MatchString) ||
		titleSays && slices.ContainsFunc(cells, bareHex.MatchString)
}

// rank puts first the column that the user chose, and then the one with the highest numbers: 40001 says more than 0.
func (im *importer) rank(c *Column) (highest int) {
	if c.chosen {
		return 1 << 30
	}
	for _, line := range im.body {
		n, _ := c.numberIn(line)
		highest = max(highest, n.value)
	}
	return highest
}

// agreement counts, for each numbering of main, the rows in which other then holds the wire address.
func (im *importer) agreement(main, other *Column) (agree map[regmap.Numbering]int, rows int) {
	agree = map[regmap.Numbering]int{}
	for _, line := range im.body {
		n, isNumber := main.numberIn(line)
		wire, isWire := other.numberIn(line)
		if !isNumber || !isWire {
			continue
		}
		rows++
		switch place, isModicon := n.asModicon(); {
		case n.value == wire.value:
			agree[regmap.Wire]++
		case n.value == wire.value+1:
			agree[regmap.OneBased]++
		case isModicon && place.Address == wire.value:
			agree[regmap.Modicon]++
		}
	}
	return agree, rows
}

// confirms reports whether other holds the same addresses in every row. That can settle the numbering.
func (im *importer) confirms(main, other *Column) bool {
	agree, rows := im.agreement(main, other)
	for numbering, count := range agree {
		if count < rows {
			continue
		}
		if im.Numbering == "" &&
			(numbering != regmap.Wire || other.Meaning == hexAddress || main.Meaning == hexAddress) {
			im.Numbering = numbering
			im.note("The column %q holds the wire addresses of %q, so the numbering is %s.", other.Heading, main.Heading,
				numbering)
		}
		return true
	}
	return false
}

// settleOffset tells an offset that is added to the value from one that is the address again.
func (im *importer) settleOffset(main *Column) {
	offset := im.column("offset")
	isZero := func(cell string) bool { return strings.Trim(cell, "0.,") == "" }
	cells := slices.DeleteFunc(im.cells(offset), isZero)
	if offset.chosen || im.exported || len(cells) == 0 {
		return
	}
	if im.confirms(main, offset) {
		offset.Meaning = ignore
		return
	}
	near := 0
	for _, line := range im.body {
		n, _ := main.numberIn(line)
		given, isNumber := offset.numberIn(line)
		place, isModicon := n.asModicon()
		if !isModicon {
			place.Address = n.value
		}
		if apart := given.value - place.Address; isNumber && given.value > 0 &&
			(apart >= -1 && apart <= 1 || given.digits == "") {
			near++
		}
	}
	if 2*near > len(cells) {
		im.askAbout(offset, "", coded.Errorf("ask_offset",
			"the column %q may be an address, or be added to the value; choose ignore or offset for it", offset.Heading))
	}
}

var (
	saysWire     = regexp.MustCompile(`0based|zerobased|base0|pdu|wire|protocol|offset`)
	saysOneBased = regexp.MustCompile(`1based|onebased|base1`)
	saysCounted  = regexp.MustCompile(`(number|no|num|nr)$`)
)

// judgeNumbering may leave the numbering empty. Each address is then read as the row editor would read it.
func (im *importer) judgeNumbering(c *Column) {
	// farFromStart is a wire address at which few vendors who write 40001 begin.
	const farFromStart = 999
	// wholeMap is so many rows that a vendor who counts from 40001 would have one there.
	const wholeMap = 20
	var modicon []number
	lowest, lowestPlain, others := 1<<16, 1<<16, 0
	for _, line := range im.body {
		n, isNumber := c.numberIn(line)
		if place, isModicon := n.asModicon(); isModicon {
			modicon, lowest = append(modicon, n), min(lowest, place.Address)
		} else if isNumber {
			lowestPlain, others = min(lowestPlain, n.value), others+1
		}
	}
	heading := wordOf(c.Heading)
	namesTable := im.has("table") || im.has("function") || im.Table != ""
	switch {
	case im.exported:
	case saysWire.MatchString(heading):
		im.Numbering = regmap.Wire
	case modicon == nil && saysOneBased.MatchString(heading):
		im.Numbering = regmap.OneBased
	case modicon == nil && others > 0 && lowestPlain > 0 && saysCounted.MatchString(heading):
		im.ask(coded.Errorf("ask_base",
			"a register's number may count from 0 or from 1; choose the numbering: wire or one-based"))
	case modicon == nil && others > 0:
		im.note("Plain addresses were read as wire addresses, which count from 0. If the manual counts from 1, " +
			"choose one-based.")
	case modicon == nil:
	case strings.Contains(heading, "modicon") || strings.Contains(heading, "plc"):
		im.Numbering = regmap.Modicon
	case namesTable && lowest > 0,
		!im.isOurs && (others > 0 || lowest >= farFromStart || lowest > 0 && len(modicon) >= wholeMap):
		place, _ := modicon[0].asModicon()
		im.ask(coded.Errorf("ask_numbering",
			"%s may be %s %d on the wire, or the wire address itself; choose the numbering: modicon, wire or one-based",
			modicon[0].digits, place.Table, place.Address))
	default:
		im.note("Addresses such as 40001 and 30001 were read as the first holding and input register. " +
			"If they are wire addresses, choose wire.")
	}
}

// hasPointZero reports whether every address ends in .0, as when a program has taken them for fractions.
func (im *importer) hasPointZero() bool {
	return !im.exported && !slices.ContainsFunc(im.body, func(line sheet.Line) bool {
		n, isNumber := im.addressColumn().numberIn(line)
		return isNumber && n.bit != "0" && n.bit != "00"
	})
}

// locate writes a line's address in the map's notation. table may be empty.
func (im *importer) locate(line sheet.Line, table modbus.Table) (address, bit string, err error) {
	c := im.addressColumn()
	n, isNumber := c.numberIn(line)
	if !isNumber {
		return line.Cell(c.index), "", nil
	}
	_, isModicon := n.asModicon()
	numbering := im.Numbering
	switch {
	case isModicon && (numbering == regmap.Modicon || numbering == ""):
		return n.digits, n.bit, nil
	case numbering == regmap.Modicon && (table == "" || n.digits == "" || n.value >= 10_000):
		return "", "", coded.Errorf("not_number", "%q is not a number such as 40001", line.Cell(c.index))
	case numbering == "" && table == "" && n.digits != "":
		return n.digits, n.bit, nil
	case numbering == "" && n.value > 9999 && regmap.ModiconPattern.MatchString(n.digits):
		return n.digits, n.bit, nil // Resolving it says what is wrong.
	case numbering == regmap.OneBased || numbering == regmap.Modicon: // A spreadsheet drops the zeros of the coil 00001.
		n.value--
		if n.value < 0 {
			return "", "", coded.Errorf("no_address_when", "there is no address 0 when counting from 1")
		}
	}
	return regmap.Place{Table: cmp.Or(table, modbus.Holding), Address: n.value}.String(), n.bit, nil
}
