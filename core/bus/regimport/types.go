package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	sizeInType = regexp.MustCompile(`\d+`)
	// bitInType matches "bool (bit 4)".
	bitInType = regexp.MustCompile(`(?i)^(\w+) ?[(,] ?bits? ?(\d+(?:-\d+)?)\)?$`)
)

// parseTypeAnswer reads a type that an order, a scale, some bits or a length may follow, as in "i32 CDAB x0.1".
func parseTypeAnswer(answer string) (f modbus.Format, ok bool) {
	words := strings.Fields(answer)
	if len(words) == 0 || !slices.Contains(modbus.Types, strings.ToLower(words[0])) {
		return f, false
	}
	row := regmap.Row{Format: modbus.Format{Type: modbus.Type(strings.ToLower(words[0]))}}
	for _, word := range words[1:] {
		name, digits := "bits", strings.TrimLeft(word, "x×*")
		switch {
		case slices.Contains(modbus.Orders, strings.ToUpper(word)):
			name = "order"
		case digits != word:
			name = "scale"
		case row.Type == modbus.String || row.Type == modbus.BCD:
			name = "length"
		}
		if field, _ := regmap.FieldNamed(regmap.RowFields, name); field.Set(&row, digits) != nil {
			return f, false
		}
	}
	return row.Format, row.Check() == nil
}

// findWideWords returns the type words, the empty one too, whose rows are mostly two addresses from the next.
func (im *importer) findWideWords() map[string]bool {
	lead := map[string]int{}
	for i := 1; i < len(im.body); i++ {
		own, isNumber := im.addressColumn().numberIn(im.body[i-1])
		next, isNext := im.addressColumn().numberIn(im.body[i])
		if isNumber && isNext {
			lead[wordOf(im.body[i-1].Cell(im.column("type").index))] += map[int]int{1: -1, 2: 1}[next.value-own.value]
		}
	}
	wide := map[string]bool{}
	for word, by := range lead {
		wide[word] = by > 1
	}
	return wide
}

// readLength returns the registers that the row's length or its range of addresses says, or 0.
func (r *rowReader) readLength() int {
	digits := strings.TrimRightFunc(r.text("length"), func(c rune) bool { return c == ' ' || unicode.IsLetter(c) })
	counted := strings.ToLower(strings.TrimSpace(strings.TrimPrefix(r.text("length"), digits)))
	length, err := strconv.Atoi(cmp.Or(digits, "0"))
	isBytes := strings.HasPrefix(counted, "byte")
	isRegisters := strings.HasPrefix(counted, "word") || strings.HasPrefix(counted, "reg")
	if err != nil || length < 0 || counted != "" && !isBytes && !isRegisters {
		r.fail("length", coded.Errorf("no_number_registers", "%.40q is no number of registers", r.text("length")))
	}
	if isBytes || r.lengthsInBytes && !isRegisters {
		length = (length + 1) / 2
	}
	n, isNumber := r.addressColumn().numberIn(r.line)
	if isNumber && n.span > 0 && length > 0 && length != n.span {
		r.fail("length", coded.Errorf("registers_but_address",
			"it is %d registers, but the address covers %d", length, n.span))
	}
	if isNumber && n.span > 0 {
		return n.span
	}
	return length
}

func (r *rowReader) readOrder(implied modbus.Order) {
	cell, _ := r.word(OrderWords, "order")
	if cell != "" && parseOrder(cell) == "" {
		r.askMeaning(OrderWords, cell)
	}
	r.row.Order = cmp.Or(parseOrder(cell), implied, r.Order)
	if r.row.Type.Words() > 1 && r.row.Order == "" && r.Map.Brand == regmap.GenericBrand {
		r.note("Values of several registers were taken to have the high word first (ABCD). If they read wrongly, " +
			"choose another order.")
	}
}

// holdsBits reports whether the row's address is a coil's or a discrete input's.
func (r *rowReader) holdsBits() bool {
	point, err := r.Map.ResolveAlone(regmap.Row{Address: r.row.Address})
	return err == nil && point.Place.Table.HoldsBits()
}

// readType returns the scale that the user has said goes with the type, or 1.
func (r *rowReader) readType() (scale float64) {
	cell, isAnswer := r.word(TypeWords, "type")
	if named := bitInType.FindStringSubmatch(cell); named != nil && !isAnswer {
		cell = named[1]
		r.set("bits", named[2])
	}
	length := r.readLength()
	said, _ := parseTypeAnswer(cell)
	kind, isKnown := parseType(cell)
	switch {
	case errors.Is(r.fault, errSkipped):
	case r.holdsBits() && (isAnswer && said.Size() == 1 || isKnown && kind.Words() == 1 && !r.isOurs):
		r.row.Type, said = modbus.Bit, modbus.Format{}
	case isAnswer:
		r.row.Type, r.row.Length = said.Type, said.Length
		if said.BitCount > 0 {
			r.row.FirstBit, r.row.BitCount = r.row.FirstBit+said.FirstBit, said.BitCount // The address may say where they begin.
		}
		r.fitLength(cell, said.Type, "", cmp.Or(length, said.Length))
	case r.isInDoubt(cell, kind, length):
		r.askType(cell)
	default:
		if strings.HasSuffix(wordOf(cell), bigEndian) {
			said.Order = "ABCD"
		}
		r.fitLength(cell, kind, sizeInType.FindString(strings.TrimPrefix(wordOf(cell), "utf8")), length)
	}
	r.readOrder(said.Order)
	return cmp.Or(said.Scale, 1)
}

// isInDoubt reports whether a type's word must be asked about. kind is empty for one that is not known.
func (r *rowReader) isInDoubt(cell string, kind modbus.Type, length int) bool {
	hasSize := sizeInType.MatchString(strings.TrimPrefix(wordOf(cell), "utf8"))
	switch {
	case cell != "" && kind == "", kind == modbus.String && length == 0 && (hasSize || !r.isOurs):
		return true
	case r.isOurs || r.exported || r.holdsBits() || r.row.BitCount > 0 && kind == "" && !r.has("type"):
		return false
	case kind == modbus.Time, kind == modbus.Bit && r.row.BitCount == 0, cell == "" && r.has("type"):
		return true
	}
	return !hasSize && length == 0 && kind.Words() == 1 && r.wideWords[wordOf(cell)]
}

func (r *rowReader) askType(cell string) {
	if cell != "" {
		r.askMeaning(TypeWords, cell)
		return
	}
	r.askWord(TypeWords, "", coded.Errorf("ask_no_type",
		"what does the empty type \"\" stand for, as in row %d? Such as u16, i16, f32, skip", r.line.Number))
}

// fitLength sets the type. ownSize is the number in its word, and length the registers that the row says, or 0.
func (r *rowReader) fitLength(cell string, kind modbus.Type, ownSize string, length int) {
	if kind == modbus.Bit && r.row.BitCount > 0 {
		kind = modbus.U16
	}
	r.row.Type, r.row.Length = kind, 0
	if length > 1 {
		kind = cmp.Or(kind, modbus.U16)
	}
	switch isVague := !sizeInType.MatchString(cell) && kind.IsInteger() && kind.Words() == 1; {
	case kind == modbus.BCD && ownSize != "":
		bits, _ := strconv.Atoi(ownSize)
		r.row.Length = bits / 16
	case kind == modbus.String || kind == modbus.BCD:
		r.row.Length = length
	case length == 0 || length == kind.Words():
	case isVague && (length == 2 || length == 4):
		r.row.Type = modbus.Type(fmt.Sprint(kind[:1], 16*length))
	default:
		r.fail("length", coded.Errorf("row_takes_registers",
			"the row takes %d registers, which does not fit the type %q", length, cell))
	}
}
