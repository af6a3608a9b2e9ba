package plc

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"serialdeck/core/codec"
	"serialdeck/core/config"
	"serialdeck/core/modbus"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxCSVBytes = 1 << 20

// columnNames lists what each column may be called, without case, blanks or punctuation.
var columnNames = map[string][]string{
	"name":      {"name", "tag", "tagname", "label", "名称"},
	"address":   {"address", "addr", "device", "register", "地址"},
	"table":     {"table"},
	"type":      {"type", "datatype", "类型", "数据类型"},
	"order":     {"order", "wordorder", "byteorder", "字节序"},
	"scale":     {"scale", "factor", "multiplier", "gain", "系数"},
	"offset":    {"offset", "偏移"},
	"unit":      {"unit", "units", "单位"},
	"brand":     {"brand", "品牌"},
	"slave":     {"slave", "slaveid", "从站"},
	"holdstart": {"holdstart"},
}

var typeNames = map[string]string{
	"bool": "bit", "boolean": "bit", "word": "u16", "uint": "u16", "uint16": "u16", "int": "i16", "int16": "i16",
	"dword": "u32", "udint": "u32", "uint32": "u32", "dint": "i32", "int32": "i32", "real": "f32", "float": "f32", "float32": "f32",
	"uint64": "u64", "int64": "i64", "lreal": "f64", "double": "f64", "float64": "f64",
}

// ExportCSV writes the map. Every row names the brand and slave, so the file cannot be read in another notation.
func ExportCSV(w io.Writer, m Map) error {
	points, err := m.Points()
	if err != nil {
		return err
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	rows := [][]string{{codec.BOM + "name", "address", "type", "order", "scale", "offset", "unit", "brand", "slave", "hold_start"}}
	for _, p := range points {
		address := p.Address
		if modiconPattern.MatchString(address) && address[0] == '0' { // A spreadsheet would drop the zeros.
			address = p.Place.String()
		}
		rows = append(rows, []string{
			codec.Cell(p.Name), address, string(p.Type), string(p.Order), number(cmp.Or(p.Scale, 1)), number(p.Offset),
			codec.Cell(p.Unit), m.Brand, strconv.Itoa(m.Slave), strconv.Itoa(m.HoldStart),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// sheet is a CSV file from its header on.
type sheet struct {
	*csv.Reader
	header  []string
	columns map[string]int
	cells   []string
	fault   error
}

// ImportCSV reads a map. The brand, slave and HoldStart are base's unless the
// file has them. It also returns the names of columns that it did not use.
func ImportCSV(r io.Reader, base Map) (m Map, unused []string, err error) {
	raw, err := io.ReadAll(io.LimitReader(config.TextReader(r), maxCSVBytes+1))
	if err != nil {
		return m, nil, err
	}
	if len(raw) > maxCSVBytes {
		return m, nil, fmt.Errorf("the file is larger than %d MiB", maxCSVBytes>>20)
	}
	if !bytes.Contains(raw, []byte("\n")) { // Excel's "CSV (Macintosh)".
		raw = bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
	}
	s, err := findHeader(raw)
	if err != nil {
		return m, nil, err
	}
	for _, title := range s.header {
		if columnOf(title) == "" && strings.TrimSpace(title) != "" {
			unused = append(unused, strings.TrimSpace(title))
		}
	}
	m, err = s.readRows(base)
	return m, unused, err
}

func columnOf(title string) string {
	word := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
	for column, names := range columnNames {
		if slices.Contains(names, word) {
			return column
		}
	}
	return ""
}

// findHeader takes the separator and row that give the most known columns, an address among them.
func findHeader(raw []byte) (best *sheet, err error) {
	const titleRows = 50
	for _, separator := range ",;\t|" {
		s := &sheet{Reader: csv.NewReader(bytes.NewReader(raw))}
		s.Comma, s.FieldsPerRecord, s.TrimLeadingSpace = separator, -1, separator != '\t'
		for range titleRows {
			s.header, _ = s.Read() // A title may hold anything.
			if s.readHeader(); s.has("address") && (len(s.columns) > 1 || len(s.header) == 1) {
				if best == nil || len(s.columns) > len(best.columns) {
					best = s
				}
				break
			}
		}
	}
	if best == nil {
		return nil, errors.New("no header row was found; it needs a column named address, and may have name, type, order, scale, offset and unit")
	}
	return best, best.fault
}

func (s *sheet) readHeader() {
	s.columns, s.fault = map[string]int{}, nil
	for i, title := range s.header {
		column := columnOf(title)
		if s.has(column) {
			s.fault = fmt.Errorf("the columns %q and %q both mean %s; rename one", s.header[s.columns[column]], title, column)
		} else if column != "" {
			s.columns[column] = i
		}
	}
}

func (s *sheet) has(column string) bool {
	_, ok := s.columns[column]
	return ok
}

// fail keeps the row's first fault.
func (s *sheet) fail(column string, err error) {
	if line, _ := s.FieldPos(0); s.fault == nil && err != nil {
		s.fault = fmt.Errorf("row %d, column %s: %w", line, column, err)
	}
}

func (s *sheet) text(column string) string {
	if !s.has(column) || s.columns[column] >= len(s.cells) {
		return ""
	}
	cell := s.cells[s.columns[column]]
	if !utf8.ValidString(cell) {
		s.fail(column, errors.New(`the text is not UTF-8; save the file as "CSV UTF-8"`))
	}
	return codec.Uncell(strings.Join(strings.Fields(cell), " "))
}

var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

func (s *sheet) number(column string, fallback float64) float64 {
	text := strings.Replace(s.text(column), "−", "-", 1)
	if text == "" {
		return fallback
	}
	x, ok := codec.Number(strings.Replace(text, ",", ".", 1))
	if !ok {
		s.fail(column, fmt.Errorf("%.40q is not a number", text))
	} else if grouped.MatchString(text) && (s.Comma != ',' || strings.Contains(text, ",")) {
		s.fail(column, fmt.Errorf("%q could be a fraction or thousands; leave out the separator, or add a zero at the end", text))
	}
	return x
}

func (s *sheet) whole(column string, fallback, low, high int) int {
	x := s.number(column, float64(fallback))
	if x != float64(int(x)) || int(x) < low || int(x) > high {
		s.fail(column, fmt.Errorf("%q is not a whole number from %d to %d", s.text(column), low, high))
	}
	return int(x)
}

func (s *sheet) readRows(m Map) (Map, error) {
	m.Rows = nil
	for names := map[string]bool{}; s.fault == nil; {
		var err error
		s.cells, err = s.Read()
		switch {
		case errors.Is(err, io.EOF) && len(m.Rows) == 0:
			return m, errors.New("there are no rows under the header")
		case errors.Is(err, io.EOF):
			return m, nil
		case err != nil:
			return m, fmt.Errorf("the file is not valid CSV: %w", err)
		case strings.TrimSpace(strings.Join(s.cells, "")) == "" || slices.Equal(s.cells, s.header):
			continue
		case len(m.Rows) == MaxRows:
			return m, fmt.Errorf("a map may have %d rows at most", MaxRows)
		}
		s.readSlave(&m)
		point := s.readRow(m)
		if name := strings.ToLower(point.Name); names[name] {
			s.fail("name", fmt.Errorf("%q is used by an earlier row", point.Name))
		} else {
			names[name] = true
		}
		m.Rows = append(m.Rows, point.Row)
	}
	return m, s.fault
}

// readSlave reads the columns that are the same for the whole map.
func (s *sheet) readSlave(m *Map) {
	brand, err := BrandOf(cmp.Or(s.text("brand"), m.Brand))
	s.fail("brand", err)
	slave, holdStart := s.whole("slave", m.Slave, 1, 247), s.whole("holdstart", m.HoldStart, 0, 0xFFFF)
	for column, differs := range map[string]bool{"brand": brand.Name != m.Brand, "slave": slave != m.Slave, "hold_start": holdStart != m.HoldStart} {
		if differs && len(m.Rows) > 0 {
			s.fail(column, errors.New("it differs from the rows above; a map is for one slave"))
		}
	}
	m.Brand, m.Slave, m.HoldStart = brand.Name, slave, holdStart
}

func (s *sheet) readRow(m Map) Point {
	if extra := s.cells[min(len(s.header), len(s.cells)):]; strings.TrimSpace(strings.Join(extra, "")) != "" {
		s.fail(strconv.Itoa(len(s.header)+1), fmt.Errorf("there are more cells than headings; put quotes around a value with %q in it", s.Comma))
	}
	kind := strings.ToLower(s.text("type"))
	row := Row{Name: s.text("name"), Address: s.text("address"), Unit: s.text("unit"), Format: modbus.Format{
		Type: modbus.Type(cmp.Or(typeNames[kind], kind)), Order: modbus.Order(strings.ToUpper(s.text("order"))),
		Scale: s.number("scale", 1), Offset: s.number("offset", 0),
	}}
	if row.Scale == 0 {
		s.fail("scale", errors.New("a scale of 0 would hide the value"))
	}
	table := strings.ToLower(s.text("table"))
	if table != "" && wirePattern.MatchString(strings.ToUpper(row.Address)) && !modiconPattern.MatchString(row.Address) && !strings.Contains(row.Address, ":") {
		row.Address = table + ":" + row.Address
	}
	point, err := m.Resolve(row)
	if blamed, ok := errors.AsType[fieldError](err); ok {
		s.fail(blamed.field, err)
	} else if table != "" && table != string(point.Place.Table) {
		s.fail("table", fmt.Errorf("%s is in the %s table, not %.20q", row.Address, point.Place.Table, table))
	}
	return point
}
