package numbers

import (
	"cmp"
	"encoding/csv"
	"math"
	"regexp"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

var columnNames = func() (names [MaxValues]string) {
	for i := range names {
		names[i] = "#" + strconv.Itoa(i+1)
	}
	return names
}()

// wrappers are what plotters and their protocols put around a row.
var wrappers = [][2]string{{"(", ")"}, {"[", "]"}, {"{", "}"}, {"<", ">"}, {"/*", "*/"}, {"$", ";"}, {"$", ""}}

// stamp is a time at the start of a row, as a terminal, a logger or a kernel writes it.
var stamp = regexp.MustCompile(`^(?:\[ *\d+\.\d{6}\]|` +
	`[\["]?(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[-T _])?\d\d?:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?[\]"]?)` +
	`(?: ?->|:)?(?:[ \t]*[,;|]|[ \t])[ \t]*`)

// withoutStamp also reports whether there was one.
func withoutStamp(line string) (rest string, hadStamp bool) {
	mayHaveOne := line != "" && (line[0] == '[' || (isDigit(line[0]) || line[0] == '"') && strings.Contains(line, ":"))
	if !mayHaveOne {
		return line, false
	}
	rest = line[len(stamp.FindString(line)):]
	return rest, len(rest) < len(line)
}

func unwrapped(line string) string {
	for _, ends := range wrappers {
		if inner, begins := strings.CutPrefix(line, ends[0]); begins && strings.HasSuffix(inner, ends[1]) {
			return strings.TrimSpace(strings.TrimSuffix(inner, ends[1]))
		}
	}
	return line
}

// columns reads a line that is only numbers, such as 1,2,3 or Mu's (1, 2, 3), perhaps after a time.
func (p *Parser) columns(line string) bool {
	line, hadStamp := withoutStamp(line)
	if hadStamp && p.table(line) {
		return true
	}
	for line = unwrapped(line); line != "" && len(p.values) < MaxValues; {
		number, length := leadingNumber(line)
		if length == 0 && line[0] == ',' { // An empty column keeps its place.
			number = math.NaN()
		} else if length == 0 || length < len(line) && !isSeparator(line[length]) {
			return false
		}
		p.values = append(p.values, Value{columnNames[len(p.values)], number})
		line = afterSeparator(line[length:])
	}
	p.applyHeadings()
	return len(p.values) > 0
}

// cellsOf reads one row of a table. Beside semicolons, a comma is a decimal one.
func cellsOf(line string) []string {
	in := csv.NewReader(strings.NewReader(line))
	for _, separator := range ";\t" {
		if strings.ContainsRune(line, separator) {
			in.Comma = separator
		}
	}
	cells, _ := in.Read() // A row that cannot be read has none.
	return cells
}

// table reads a row that had a time first, under headings that have one for that too. A log of values is such a table.
// Its cells may be empty or text.
func (p *Parser) table(line string) bool {
	cells, headings := cellsOf(line), p.Headings
	if above := cellsOf(strings.TrimPrefix(p.previous, codec.BOM)); len(above) > 1 && timeHeading.MatchString(above[0]) {
		headings = above[1:]
	}
	if len(cells) == 0 || len(cells) != len(headings) {
		return false
	}
	hasNumber := false
	for i, cell := range cells {
		cell = strings.Replace(strings.TrimSpace(cell), ",", ".", 1)
		number, length := leadingNumber(cell)
		if length == 0 || length < len(cell) {
			number = math.NaN()
		}
		hasNumber = hasNumber || !math.IsNaN(number)
		p.add(cmp.Or(strings.TrimSpace(headings[i]), columnNames[min(i, MaxValues-1)]), number)
	}
	isRow := hasNumber || strings.Trim(line, ",;\t") == ""
	if isRow {
		p.Headings = headings
	} else {
		p.values = p.values[:0]
	}
	return isRow
}

var timeHeading = regexp.MustCompile(`(?i)^ *(?:date|time|时间)[\w ()]{0,10}$`)

func afterSeparator(text string) string {
	text = strings.TrimLeft(text, " \t")
	if text != "" && isSeparator(text[0]) {
		text = strings.TrimLeft(text[1:], " \t")
	}
	return text
}

// applyHeadings takes a line such as time,ax,ay right above the numbers for their names.
func (p *Parser) applyHeadings() {
	if strings.ContainsAny(p.previous, ",\t;") {
		cells := strings.FieldsFunc(p.previous, func(r rune) bool { return r == ',' || r == '\t' || r == ';' })
		for i := range cells {
			cells[i] = strings.Trim(cells[i], ` :"`)
		}
		isProse := func(cell string) bool {
			return !hasLetter(cell) || strings.Contains(strings.ReplaceAll(cell, " (", ""), " ")
		}
		distinct := len(slices.Compact(slices.Sorted(slices.Values(cells))))
		if len(cells) == len(p.values) && distinct == len(cells) && !slices.ContainsFunc(cells, isProse) {
			p.Headings = cells
		}
	}
	if len(p.Headings) == len(p.values) {
		for i := range p.values {
			p.values[i].Name = p.Headings[i]
		}
	}
}
