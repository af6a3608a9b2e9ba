package regimport

import (
	"cmp"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// What a column can mean, besides the fields of a row and of a map.
const (
	ignore      = "ignore"
	hexAddress  = "address_hex"
	description = "description"
	divisor     = "divisor"
	exponent    = "exponent"
	// rawMin and rawMax are limits of the register's own number, before scaling.
	rawMin = "raw_min"
	rawMax = "raw_max"
	// factor is a heading that vendors use both for a scale and for a divisor. It is never a column's final meaning.
	factor = "factor"
	// remark is a heading that is known to change no value. Its column joins the description.
	remark = "remark"
)

// Meanings lists what a column can be read as.
var Meanings = []string{
	ignore, "name", "address", hexAddress, "table", "function", "type", "order", "length", "bits",
	"scale", divisor, exponent, "offset", "unit", "decimals", "states", "writable", "read_only", "min", "max",
	rawMin, rawMax, "alarm_low", "alarm_high", "poll_ms", "slave", "own_slave",
	description, "scale_from", "not_available", "flags", "show", "vendor_address",
	"brand", "hold_start", "write_multiple", "gap_ms", "max_read", "retries",
}

// headings holds the headings that have each meaning, as wordOf gives them. The first that matches counts.
var headings = []struct {
	meaning string
	pattern *regexp.Regexp
}{
	{
		"slave", whole(
			`(modbus)?(slave|station|node|server)(id|address|addr|no|number)?|(unit|device)id|从[站机](地址|号)?|站号|设备地址`),
	},
	{"name", whole(`(tag|signal|point|register|reg|parameter|param|variable|data|field)?name|\w+pointname|tag|label|` +
		`signal|parameter|variable|` +
		`(参数|信号|变量|测点|寄存器|中文)?名称|bezeichnung`)},
	{description, whole(`(reg|register|parameter)?(description|desc)(en)?|meaning|metric|content|item|title|` +
		`描述|说明|含义|beschreibung`)},
	{remark, whole(`notes?|comments?|remarks?|info(rmation)?|default(value)?|备注|默认值|出厂值|bemerkung`)},
	{"function", whole(`(modbus|read)?(function|func|fn)(codes?|s)?|fc|功能码`)},
	{"table", whole(`table|(register|reg|modbus|object)(type|table|kind|area)|area|寄存器类型`)},
	{hexAddress, whole(`(modbus|protocol|pdu|start|data)*(register|reg)?(address|addr|` +
		`adr)?(in)?hex(adecimal)?(address|addr|register)?|地址hex|十六进制地址`)},
	{"address", whole(`(modbus|modicon|plc|protocol|pdu|wire|start|starting|data|point|dec|decimal|holding|input|` +
		`logical|[01]based|zerobased|onebased)*` +
		`((register|reg|coil)(address|addr|adr|number|no|num|nr|offset|start)?|address|addr|adr|adresse)` +
		`(dec|decimal|[01]based|zerobased|onebased|base[01]|pdu|plc|modicon)*|device|(寄存器|起始)?地址|寄存器`)},
	{"type", whole(`(data|value|variable)?(type|format)|datentyp|typ|(数据)?类型|数据格式`)},
	{"order", whole(`(word|byte)?order|endian(ness)?|字节序`)},
	{"length", whole(`(data)?(length|len|size)(words|registers|regs|bytes)?|words|registers|quantity|qty|count|bytes|` +
		`(number|no|num)(of)?(registers|regs|words)|(word|reg|register)count|(数据)?长度|(寄存器)?(数量|个数)`)},
	{"bits", whole(`bits?|bit(no|number|position|offset|index|field)|位`)},
	{"scale", whole(`scale|multiplier|multiply|resolution|分辨率`)},
	{divisor, whole(`divisor|divider|divideby|teiler`)},
	{factor, whole(`(scale|scaling|conversion)?factor|scaling|gain|coefficient|faktor|sf|系数|倍率|增益`)},
	{"offset", whole(`offset|偏移量?`)},
	{"unit", whole(`(measurement|engineering|eng|data)?units?|uom|unitofmeasure(ment)?|einheit|单位`)},
	{"decimals", whole(`decimals`)},
	{"states", whole(`states`)},
	{"writable", whole(`write?able|access(type|mode|rights?)?|rw|readwrite|rights|permissions?|zugriff|读写(属性)?|权限|属性`)},
	{"min", whole(`min(imum)?(value)?|最小值`)},
	{"max", whole(`max(imum)?(value)?|最大值`)},
	{"brand", whole(`brand|品牌`)},
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// wordOf drops case, width, blanks and punctuation.
func wordOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, width.Fold.String(text))
}

// meaningOfHeading is empty for a heading that is not known.
func meaningOfHeading(heading string) string {
	const longest = 80
	if len(heading) > longest {
		return ""
	}
	word := wordOf(heading)
	for _, known := range headings {
		if known.pattern.MatchString(word) {
			return known.meaning
		}
	}
	return meaningNamed(word)
}

// meaningNamed finds one of Meanings in any spelling, or by the name that results give it.
func meaningNamed(name string) string {
	word := wordOf(name)
	word = cmp.Or(map[string]string{"addr": "address", "bit": "bits", "slaveid": "slave"}[word], word)
	if i := slices.IndexFunc(Meanings, func(meaning string) bool { return wordOf(meaning) == word }); i >= 0 {
		return Meanings[i]
	}
	return ""
}

func sameHeading(a, b string) bool {
	return a == b || wordOf(a) == wordOf(b) && wordOf(a) != ""
}

func (im *importer) chosenMeaning(heading string) string {
	if meaning, exact := im.Options.Columns[heading]; exact {
		return meaningNamed(meaning)
	}
	for chosen, meaning := range im.Options.Columns {
		if sameHeading(chosen, heading) {
			return meaningNamed(meaning)
		}
	}
	return ""
}

// column returns the first column with a meaning. Its index is negative if there is none.
func (im *importer) column(meaning string) *Column {
	for i := range im.Columns {
		if im.Columns[i].Meaning == meaning {
			return &im.Columns[i]
		}
	}
	return &Column{index: -1}
}

func (im *importer) has(meaning string) bool { return im.column(meaning).index >= 0 }

// cells returns a column's cells that are not empty. Titles, which have a single cell, are left out.
func (im *importer) cells(c *Column) (cells []string) {
	for _, line := range im.body {
		cell := line.Cell(c.index)
		if isBlank(cell) {
			continue
		}
		if isTitle := len(im.Columns) > 1 && line.HasOnly(c.index); !isTitle &&
			!slices.Equal(line.Cells, im.header.Cells) {
			cells = append(cells, cell)
		}
	}
	return cells
}

// isBlank reports whether a cell says that it has nothing to say.
func isBlank(cell string) bool {
	return strings.Trim(cell, "-–—/: ") == "" ||
		slices.Contains([]string{"n/a", "na", "none", "null", "无"}, strings.ToLower(cell))
}

// mostly reports whether more than half of the cells fit.
func mostly(cells []string, fits func(string) bool) bool {
	misfits := slices.DeleteFunc(slices.Clone(cells), fits)
	return 2*len(misfits) < len(cells)
}

// readHeadings gives each column its meaning, or asks for it.
// given are the answers that are new, and so must fit.
func (im *importer) readHeadings(given map[string]string) error {
	for i, heading := range im.header.Cells {
		c := Column{Heading: heading, index: i}
		if isRepeated := slices.Contains(im.header.Cells[:i], heading); isRepeated || heading == "" {
			c.Heading = strings.TrimSpace(fmt.Sprintf("%s (column %d)", heading, i+1))
		}
		c.Meaning = im.chosenMeaning(c.Heading)
		c.chosen = c.Meaning != ""
		im.Columns = append(im.Columns, c)
	}
	if err := im.checkChoices(given); err != nil {
		return err
	}
	im.exported = !slices.ContainsFunc(regmap.PlainColumns, func(name string) bool {
		return !slices.Contains(im.header.Cells, name)
	})
	for i := range im.Columns {
		c := &im.Columns[i]
		cells := im.cells(c)
		c.Sample = cmp.Or(cells...)
		if c.chosen {
			continue
		}
		for row, cell := range cells { // A copy is folded, since the column may yet turn out to be text.
			cells[row] = width.Fold.String(cell)
		}
		im.judgeColumn(c, cells)
	}
	im.Columns = slices.DeleteFunc(im.Columns, func(c Column) bool {
		return im.header.Cells[c.index] == "" && c.Sample == ""
	})
	im.isOurs = !slices.ContainsFunc(im.Columns, func(c Column) bool { return meaningNamed(c.Heading) == "" })
	im.settleName()
	im.settleRivals()
	return nil
}

// foldWidths reads the ４０００１ of a Chinese or Japanese keyboard as 40001. Text that is only shown stays as typed,
// and so does a repeated header, which is known by being equal to the first.
func (im *importer) foldWidths() {
	for _, c := range im.Columns {
		if slices.Contains([]string{"name", "unit", "states", "flags", "scale_from", description}, c.Meaning) {
			continue
		}
		for _, line := range im.body {
			if c.index < len(line.Cells) && line.Cells[c.index] != im.header.Cell(c.index) {
				line.Cells[c.index] = width.Fold.String(line.Cells[c.index])
			}
		}
	}
}

func (im *importer) checkChoices(given map[string]string) error {
	for heading, meaning := range given {
		if meaningNamed(meaning) == "" {
			return coded.Errorf("column_cannot",
				"the column %.40q cannot be %.40q; it can be %s", heading, meaning, strings.Join(Meanings, ", "))
		}
		if !slices.ContainsFunc(im.Columns, func(c Column) bool { return sameHeading(c.Heading, heading) }) {
			return coded.Errorf("no_column_headings",
				"there is no column %.40q; the headings are %.400q", heading, im.header.Cells)
		}
	}
	return nil
}
