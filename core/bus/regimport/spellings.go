package regimport

import (
	"cmp"
	"regexp"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strconv"
	"strings"
)

// This file knows how vendors spell things. Each function takes one cell.

var tableWords = []struct {
	table   modbus.Table
	pattern *regexp.Regexp
}{
	{modbus.Discrete, whole(`discretes?(inputs?)?|(digital|binary)inputs?|input(status|bits?|contacts?)|di|1x+|离散(量)?输入`)},
	{modbus.Coil, whole(`coils?(status)?|(discrete|digital)outputs?(coils?)?|do|co|0x+|线圈`)},
	{modbus.Input, whole(`(analog)?inputs?(registers?|regs?)?|ir|i|3x+|输入寄存器`)},
	{modbus.Holding, whole(`(holding|hold)(registers?|regs?)?|hr|h|4x+|保持寄存器`)},
}

// parseTable is empty for a cell that names no table.
func parseTable(cell string) modbus.Table {
	name, _, _ := strings.Cut(cell, "(")
	for _, words := range tableWords {
		if words.pattern.MatchString(strings.TrimPrefix(wordOf(name), "modbus")) {
			return words.table
		}
	}
	return ""
}

var tableInTitle = regexp.MustCompile(`(?i)discrete inputs?|\bcoils\b|input (registers?|registry|status)|holding|` +
	`[输保][入持]寄存器|线圈|离散量?输入`)

// tableOfTitle returns the table that a section's title names, if it names just one.
func tableOfTitle(title string) modbus.Table {
	var named []modbus.Table
	for _, words := range tableInTitle.FindAllString(title, -1) {
		named = append(named, parseTable(strings.Replace(words, "registry", "registers", 1)))
	}
	named = slices.Compact(named)
	if len(named) == 1 {
		return named[0]
	}
	return ""
}

var (
	functionCode  = regexp.MustCompile(`(?i)^(?:fc?|fn|function)? ?(0x)?([0-9a-f]{1,2})(h)?(?:[ _:(].*)?$`)
	functionParts = regexp.MustCompile(`[/,;&+|、]| (?:or|and) `)
	codesOnly     = regexp.MustCompile(`^\d+(?: \d+)+$`)
)

// parseFunctions reads 3, FC04, 0x03 or 03/06/16. It returns their table.
func parseFunctions(cell string) (table modbus.Table, ok bool) {
	if codesOnly.MatchString(cell) {
		cell = strings.ReplaceAll(cell, " ", "/")
	}
	var tables []modbus.Table
	writes := false
	for _, part := range functionParts.Split(cell, -1) {
		m := functionCode.FindStringSubmatch(strings.TrimSpace(part))
		if m == nil {
			return "", false
		}
		code, err := strconv.ParseUint(m[2], 10, 8)
		if m[1] != "" || m[3] != "" || err != nil || code == 10 { // There is no function 10, so that is hex too.
			code, _ = strconv.ParseUint(m[2], 16, 8)
		}
		function := modbus.Function(code)
		if code == 23 {
			function = modbus.WriteRegisters
		}
		tables, writes = append(tables, function.Table()), writes || function.Writes()
	}
	slices.Sort(tables)
	tables = slices.Compact(tables)
	switch {
	case slices.Equal(tables, []modbus.Table{modbus.Holding, modbus.Input}) && writes:
		return modbus.Holding, true
	case slices.Equal(tables, []modbus.Table{modbus.Holding, modbus.Input}):
		// Either will read it, and this cannot be written.
		return modbus.Input, true
	}
	return tables[0], len(tables) == 1 && tables[0] != ""
}

var typeWords = []struct {
	kind    modbus.Type
	pattern *regexp.Regexp
}{
	{modbus.Bit, whole(`bit|bool|boolean`)},
	{modbus.String, whole(`(str|string|ascii|char|text|utf8)\d*`)},
	{modbus.BCD, whole(`bcd(16|32|64)?`)},
	{"f64", whole(`f64|float64|64bitfloat|double|lreal|fp64`)},
	{"f32", whole(`f32|float|float32|32bitfloat|floatingpoint|real|single|fp32|ieee754(float)?|浮点(数|型)?`)},
	{"u16", whole(`uint|word|uword|ushort|unsigned(short|int|integer)?|u8|uint8|enum|bitfield|bitmap|bitmask`)},
	{modbus.I8, whole(`s8|i8|int8|sint8`)},
	{modbus.SM16, whole(`sm16`)},
	{modbus.SM32, whole(`sm32`)},
	{modbus.Time, whole(`time`)},
	{"i16", whole(`int|integer|sword|short|signed(short|int|integer)?|sunssf`)},
	{"u32", whole(`dword|udword|udint|ulong|unsignedlong`)},
	{"i32", whole(`dint|sdword|long|signedlong`)},
	{"u64", whole(`qword|uqword|ulint`)},
	{"i64", whole(`lint|sqword`)},
}

var (
	unsignedType = whole(`(?:u|uint|unsigned(?:int|integer)?|enum|bitfield|bitmap|acc|word)(16|32|64)(?:bits?)?|` +
		`int(16|32|64)u|(16|32|64)bits?(?:uint|unsigned(?:int|integer)?)|无符号(16|32|64)位(?:整[数型])?|` +
		`(16|32|64)位无符号(?:整[数型])?`)
	signedType = whole(`(?:i|s|int|sint|signed(?:int|integer)?)(16|32|64)(?:bits?)?|int(16|32|64)s|(16|32|` +
		`64)bits?(?:int|signed(?:int|integer)?)|有符号(16|32|64)位(?:整[数型])?|(16|32|64)位有符号(?:整[数型])?`)
)

// bigEndian ends a type such as int16be. Its opposite is not understood, since it stands for two orders.
const bigEndian = "be"

func parseType(cell string) (kind modbus.Type, ok bool) {
	word := strings.TrimSuffix(wordOf(cell), bigEndian)
	for prefix, pattern := range map[string]*regexp.Regexp{"u": unsignedType, "i": signedType} {
		if m := pattern.FindStringSubmatch(word); m != nil {
			return modbus.Type(prefix + cmp.Or(m[1:]...)), true
		}
	}
	for _, words := range typeWords {
		if words.pattern.MatchString(word) {
			return words.kind, true
		}
	}
	return "", false
}

// parseOrder is empty for a word that vendors use for more than one order, such as "swapped" or "little endian".
func parseOrder(cell string) modbus.Order {
	word := wordOf(cell)
	if slices.Contains(modbus.Orders, strings.ToUpper(word)) {
		return modbus.Order(strings.ToUpper(word))
	}
	return map[string]modbus.Order{
		"ab": "ABCD", "ba": "BADC", "big": "ABCD", "bigendian": "ABCD", "be": "ABCD",
		"highwordfirst": "ABCD", "lowwordfirst": "CDAB", "wordswap": "CDAB", "wordswapped": "CDAB",
	}[word]
}

// accessWords says whether each lets a master write.
var accessWords = map[string]bool{
	"r": false, "ro": false, "read": false, "readonly": false, "只读": false, "读": false,
	"rw": true, "wr": true, "w": true, "wo": true, "readwrite": true, "write": true, "writeonly": true, "读写": true,
	"写": true, "只写": true,
}

// scaledUnit matches 0.1V and x10 W, but not 1/min.
var scaledUnit = regexp.MustCompile(`^[x×*]? ?(1/10+|\d+(?:[.,]\d+)?) ?([\pL%°℃Ω].*)$`)

// doubtfulUnit matches V/10 and V*10, which vendors use in both senses, and anything else that begins as a scale does.
var doubtfulUnit = regexp.MustCompile(
	`^[\pL%°℃]+ ?[*x×/] ?(?:10+|0[.,]0*1)$|^[x×*/÷]? ?[\d.]|\(.*\b(0[.,]0*1|10+)\b.*\)`)

// rateUnit matches 1/min.
var rateUnit = regexp.MustCompile(`^1/\pL+$`)

func isDoubtfulUnit(cell string) bool {
	return doubtfulUnit.MatchString(cell) && !scaledUnit.MatchString(cell) && !rateUnit.MatchString(cell)
}
