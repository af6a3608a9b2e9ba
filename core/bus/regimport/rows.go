package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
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
			im.askAbout(c, "", coded.Errorf("ask_map_field",
				"the column %q differs between rows, and a map has one %s; choose ignore for it, or split the file",
				c.Heading, field.Name))
		default:
			if err := field.Set(&im.Map, cells[0]); err != nil {
				im.askAbout(c, "", coded.Errorf("ask_bad_field", "the column %q: %w", c.Heading, err))
			}
		}
	}
}

func (im *importer) readRows() error {
	im.lengthsInBytes, im.pointZero, im.wideWords = im.judgeLengths(), im.hasPointZero(), im.findWideWords()
	im.names = map[string]bool{}
	for _, name := range im.cells(im.column("name")) {
		im.names[strings.ToLower(name)] = true
	}
	section := cmp.Or(tableOfTitle(spaced(im.addressColumn().Heading)), tableOfTitle(im.sheet.Name),
		tableOfTitle(spaced(im.FileName)))
	for _, title := range im.titles {
		section = cmp.Or(tableOfTitle(strings.Join(title.Cells, " ")), section)
	}
	var read []readRow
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
		if point := r.read(); r.fault == nil {
			read = append(read, readRow{point, line})
		} else {
			im.Skipped = append(im.Skipped, Skipped{line.Number, r.fault.Error(), !errors.Is(r.fault, errSkipped)})
		}
	}
	read = im.nameApart(im.joinHalves(read))
	if len(read) > regmap.MaxRows {
		return coded.Errorf("map_rows_most", "a map may have %d rows at most", regmap.MaxRows)
	}
	im.keep(read)
	slices.SortStableFunc(im.Skipped, func(a, b Skipped) int { return a.Row - b.Row })
	return nil
}

// readRow is a row with the line that it came from.
type readRow struct {
	regmap.Point
	line sheet.Line
}

// keep makes the map, of the rows whose scale can be found in it.
func (im *importer) keep(read []readRow) {
	all := im.Map
	for _, row := range read {
		all.Rows = append(all.Rows, row.Row)
	}
	overlapping := ""
	for i, fault := range all.Faults() {
		if fault != nil {
			im.Skipped = append(im.Skipped, Skipped{read[i].line.Number, fault.Error(), true})
			continue
		}
		im.Map.Rows, im.Lines = append(im.Map.Rows, read[i].Row), append(im.Lines, read[i].line.Number)
		if i > 0 && isLaterRegisterOf(read[i-1].Point, read[i].Point) {
			overlapping = cmp.Or(overlapping, read[i-1].Name)
		}
	}
	if overlapping != "" {
		im.note("Some values reach into the next row, such as %.40q. Check their types.", overlapping)
	}
}

// isLaterRegisterOf finds the second line of a table that gives each register of a long value its own.
func isLaterRegisterOf(first, p regmap.Point) bool {
	apart := p.Place.Address - first.Place.Address
	return p.Slave == first.Slave && p.Place.Table == first.Place.Table && apart > 0 && apart < first.Size()
}

// nameApart adds its address to a name that an earlier row has. It drops only the second line of one long value.
func (im *importer) nameApart(read []readRow) (apart []readRow) {
	named := map[string]*regmap.Point{}
	for i := range read {
		row, wanted := &read[i], read[i].Name
		if earlier := named[strings.ToLower(wanted)]; earlier != nil && isLaterRegisterOf(*earlier, row.Point) {
			im.Skipped = append(im.Skipped, Skipped{Row: row.line.Number, Reason: "a later register of " + earlier.Name})
			continue
		}
		for _, mark := range []string{row.Where(), fmt.Sprint("row ", row.line.Number)} {
			if named[strings.ToLower(row.Name)] != nil {
				row.Name = fmt.Sprintf("%s (%s)", wanted, mark)
				im.note("Where a name is used twice, the later row has its address added to it.")
			}
		}
		named[strings.ToLower(row.Name)], apart = &row.Point, append(apart, *row)
	}
	return apart
}

func spaced(text string) string { return strings.NewReplacer("_", " ", "-", " ").Replace(text) }

// whyNoValue recognises the lines that are not meant as values.
func (im *importer) whyNoValue(line sheet.Line) string {
	text, address := strings.TrimSpace(strings.Join(line.Cells, " ")), line.Cell(im.addressColumn().index)
	_, isNumber := im.addressColumn().numberIn(line)
	_, err := im.Map.Resolve(regmap.Row{Address: address})
	isAddress := isNumber || err == nil
	switch {
	case im.exported:
		return ""
	case strings.HasPrefix(text, "#") && !isAddress:
		return fmt.Sprintf("a comment: %.40q", text)
	case !isAddress && (!strings.ContainsAny(address, "0123456789") || address == text && strings.Contains(text, " ")):
		return fmt.Sprintf("no address: %.40q", text)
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
