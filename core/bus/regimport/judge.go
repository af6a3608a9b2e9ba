package regimport

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"unicode"
)

// suspect matches a heading that is not known, but may change an address, a table or a value. scaling is some of those.
var (
	scaling = regexp.MustCompile(`scal|gain|divi|multip|fa[ck]tor|coef|ratio\b|expon|formula|transform|conver|转换|比例|系数`)
	suspect = regexp.MustCompile(scaling.String() +
		`|offset|addr|swap|endian|mask|signed|precision|decimal|slave|limit|upper|lower|地址|精度|小数|上限|下限`)
)

// judgeColumn goes by the heading and by what is under it.
func (im *importer) judgeColumn(c *Column, cells []string) {
	c.Meaning = meaningOfHeading(im.header.Cells[c.index])
	switch likely := meaningOfCells(cells); {
	case im.exported && c.Meaning != "":
	case cells == nil && !slices.Contains([]string{"name", "address", "scale", divisor}, c.Meaning):
		c.Meaning = ignore
	case c.Meaning == remark:
		c.Meaning = description
	case c.Meaning == "length" && mostly(cells, isFarAddress): // Such as under Registers.
		c.Meaning = "address"
	case c.Meaning == "type", c.Meaning == "table", c.Meaning == "length" && likely == "type":
		c.Meaning = cmp.Or(likely, c.Meaning)
	case c.Meaning == "function" && !mostly(cells, func(cell string) bool { _, ok := parseFunctions(cell); return ok }):
		c.Meaning = likely
		if likely == "" {
			im.judgeUnknown(c, likely, cells)
		}
	case c.Meaning == "bits" && mostly(cells, func(cell string) bool { return cell == "16" || cell == "32" }):
		im.askAbout(c, "", coded.Errorf("ask_bits",
			"the column %q may hold bit numbers or sizes; choose bits or ignore for it", c.Heading))
	case c.Meaning == factor, c.Meaning == "scale":
		im.judgeFactor(c, cells)
	case c.Meaning == "":
		im.judgeUnknown(c, likely, cells)
	}
}

// isFarAddress reports whether a cell is a number that no length is.
func isFarAddress(cell string) bool {
	n, isNumber := parseAddress(cell, false)
	return isNumber && n.value > 2*modbus.MaxData
}

// judgeUnknown takes text for a description, and asks about all else.
func (im *importer) judgeUnknown(c *Column, likely string, cells []string) {
	heading := strings.ToLower(c.Heading)
	switch {
	case likely != "":
		im.askAbout(c, likely, coded.Errorf("ask_likely", "the column %q looks like %s; choose %[2]s or ignore for it",
			c.Heading, likely))
	case im.mayHoldAddresses(cells):
		im.askAbout(c, "address", coded.Errorf("ask_may_be_address",
			"the column %q, with %s, may hold the addresses; choose address for it, or what else it means", c.Heading,
			examplesOf(cells)))
	case suspect.MatchString(heading) || areCodes(cells):
		guess := ""
		if scaling.MatchString(heading) {
			guess = "scale"
		}
		im.askAbout(c, guess, coded.Errorf("ask_column", "the column %q, with %s, may change an address or a value; "+
			"choose what it means, or description or ignore", c.Heading, examplesOf(cells)))
	default:
		c.Meaning = description
	}
}

// mayHoldAddresses reports whether cells are different numbers, in a table that has no heading for its addresses.
func (im *importer) mayHoldAddresses(cells []string) bool {
	hasHeading := slices.ContainsFunc(im.Columns, func(c Column) bool {
		meaning := cmp.Or(c.Meaning, meaningOfHeading(c.Heading))
		return meaning == "address" || meaning == hexAddress
	})
	isNumber := func(cell string) bool { _, is := parseAddress(cell, false); return is }
	different := slices.Compact(slices.Sorted(slices.Values(cells)))
	return !hasHeading && mostly(cells, isNumber) && 2*len(different) > len(cells)
}

// examplesOf lists the first few cells that differ.
func examplesOf(cells []string) string {
	const most = 6
	var examples []string
	for _, cell := range cells {
		if quoted := fmt.Sprintf("%.16q", cell); !slices.Contains(examples, quoted) {
			examples = append(examples, quoted)
		}
		if len(examples) > most {
			return strings.Join(examples[:most], " ") + " …"
		}
	}
	return strings.Join(examples, " ")
}

// code matches a number with what may cling to it, a range, a formula, or a mark of one or two letters.
var code = regexp.MustCompile(`^[-+±<>≤≥*×/÷#$(\[ ]*(x ?)?\d\S*( \S{1,6})?$|^[-+\d.,]+ ?(to|…|\.+|~|-) ?[-+\d]|` +
	`\w\(-?\d|[*×÷^] ?\d|^[\x21-\x7E]{1,2}$`)

// areCodes reports whether a column is anything but prose and names: numbers, yes or no, or a few words used again and
// again.
func areCodes(cells []string) bool {
	codes, words := 0, map[string]bool{}
	for _, cell := range cells {
		if _, isFlag := regmap.YesOrNo[strings.ToLower(cell)]; isFlag || code.MatchString(cell) {
			codes++
		}
		words[cell] = true
	}
	areSingleWords := !slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, " ") })
	return 10*codes >= len(cells) || areSingleWords && 2*len(words) <= len(cells)
}

// meaningOfCells recognises words that can be only one thing.
func meaningOfCells(cells []string) string {
	isWord := func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) }
	switch {
	case mostly(cells, func(cell string) bool { return parseTable(cell) != "" }):
		return "table"
	case mostly(cells, func(cell string) bool { _, ok := parseType(cell); return ok }):
		return "type"
	case mostly(cells, func(cell string) bool {
		_, ok := parseFunctions(cell)
		return ok && strings.HasPrefix(wordOf(cell), "f")
	}):
		return "function"
	case mostly(cells, func(cell string) bool { return parseOrder(cell) != "" && isWord(cell) }):
		return "order"
	case mostly(cells, func(cell string) bool { _, ok := accessWords[wordOf(cell)]; return ok }):
		return "writable"
	}
	return ""
}

// judgeFactor asks where vendors differ: some multiply by a gain of 10, some divide, and some give a power of ten.
func (im *importer) judgeFactor(c *Column, cells []string) {
	meaning := c.Meaning
	var low, high float64 = 1, 1
	allWhole := true
	for _, cell := range cells {
		if x, ok := codec.Number(strings.Replace(cell, ",", ".", 1)); ok {
			low, high, allWhole = min(low, x), max(high, x), allWhole && x == math.Trunc(x)
		}
	}
	switch isGain := wordOf(c.Heading) == "gain"; {
	case allWhole && high <= 9 && low >= -9 && (low < -1 || low == 0 || low < 0 && meaning == factor):
		im.askAbout(c, exponent, coded.Errorf("ask_powers",
			"the column %q, with %s, may hold powers of ten; choose exponent, scale or divisor for it", c.Heading,
			examplesOf(cells)))
	case meaning == factor && (high > 1 || isGain && low < 1):
		im.askAbout(c, "scale", coded.Errorf("ask_factor",
			"some vendors multiply by the column %q, and some divide; choose scale or divisor for it", c.Heading))
	default:
		c.Meaning = "scale"
	}
}

// settleName finds a column for the names, if none that is headed so has any. A description does best.
func (im *importer) settleName() {
	if c := im.column("name"); c.chosen || c.Sample != "" {
		return
	}
	tests := []func(*Column) bool{
		func(c *Column) bool { return meaningOfHeading(c.Heading) == description },
		isNameLike,
		func(c *Column) bool { return meaningOfHeading(c.Heading) != remark },
	}
	for _, fits := range tests {
		for i := range im.Columns {
			if c := &im.Columns[i]; c.Meaning == description && !c.chosen && fits(c) {
				im.column("name").Meaning = ignore
				c.Meaning = "name"
				return
			}
		}
	}
}

func isNameLike(c *Column) bool {
	return strings.Contains(wordOf(c.Heading), "name") || meaningOfHeading(c.Heading) == "name"
}

// settleRivals leaves one column for each meaning. Address columns are settled later, by their numbers.
func (im *importer) settleRivals() {
	for i := range im.Columns {
		c := &im.Columns[i]
		first := im.column(c.Meaning)
		switch {
		case first == c || slices.Contains([]string{"", ignore, description, "address", hexAddress}, c.Meaning):
		case c.Meaning == "name" && !c.chosen:
			c.Meaning = description
		case first.chosen && !c.chosen && c.Meaning != "scale": // Two scales may both be meant.
			c.Meaning = ignore
		case c.chosen && !first.chosen && c.Meaning != "scale":
			first.Meaning = ignore
		default:
			im.contested = append(im.contested, topicNamed(first.Meaning))
			im.askAbout(c, "", coded.Errorf("ask_rivals", "the columns %q and %q both mean %s; choose ignore for one",
				first.Heading, c.Heading, c.Meaning))
		}
	}
}
