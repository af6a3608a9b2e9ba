// Package numbers finds the values in a line of text, in the forms that the Arduino, Mu, Thonny and Teleplot
// plotters take.
package numbers

import (
	"math"
	"serialdeck/core/text/vt"
	"slices"
	"strconv"
	"strings"
)

// MaxValues is the most values that one line gives.
const MaxValues = 64

// Value is a number with a name. It is NaN where the device printed nan, inf or ovf.
type Value struct {
	Name   string
	Number float64
}

// Parser reads lines in order, since a line of headings names the columns below it.
type Parser struct {
	// Headings are the names of bare numbers, from the last line of headings.
	Headings []string

	prefix  string
	pattern *linePattern
	// previous is the line before, if that had no values.
	previous string
	values   []Value
}

// Parse returns a line's values. They are valid until the next call.
func (p *Parser) Parse(line string) []Value {
	if strings.IndexByte(line, '\x1b') >= 0 {
		line = vt.PlainRow("", []byte(line))
	}
	_, line, found := strings.Cut(line, p.prefix)
	if !found {
		return nil
	}
	line = strings.TrimSpace(line)
	if p.pattern != nil {
		p.values = p.values[:0]
		p.match(line)
		return p.values
	}
	for _, read := range [...]func(*Parser, string) bool{
		(*Parser).teleplot, (*Parser).columns, (*Parser).labelled,
		(*Parser).sentence,
	} {
		p.values = p.values[:0]
		if read(p, line) {
			p.previous = ""
			return p.values
		}
	}
	p.previous = line
	return nil
}

// Giver returns a function that reports whether a line has a value for one of the names. It is safe for concurrent use.
func (c Choice) Giver(headings, names []string) func(line string) bool {
	fresh := c.NewParser(headings)
	return func(line string) bool {
		parser := *fresh
		return slices.ContainsFunc(parser.Parse(line), func(v Value) bool { return slices.Contains(names, v.Name) })
	}
}

// add numbers a name that the line has used already.
func (p *Parser) add(name string, number float64) {
	if len(p.values) == MaxValues {
		return
	}
	unique := name
	for n := 2; slices.ContainsFunc(p.values, func(v Value) bool { return v.Name == unique }); n++ {
		unique = name + " #" + strconv.Itoa(n)
	}
	p.values = append(p.values, Value{unique, number})
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func skipDigits(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

// leadingNumber reads the decimal number at the start of text. Its length is 0 if there is none.
func leadingNumber(text string) (number float64, length int) {
	start := 0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		start = 1
	}
	end := skipDigits(text, start)
	if end < len(text) && text[end] == '.' && (end > start || skipDigits(text, end+1) > end+1) {
		end = skipDigits(text, end+1)
	}
	if end == start {
		return leadingFailure(text, start)
	}
	if end+1 < len(text) && (text[end] == 'e' || text[end] == 'E') {
		digits := end + 1
		if text[digits] == '-' || text[digits] == '+' {
			digits++
		}
		if after := skipDigits(text, digits); after > digits {
			end = after
		}
	}
	number, err := strconv.ParseFloat(text[:end], 64)
	if err != nil {
		return math.NaN(), end
	}
	return number, end
}

// leadingFailure reads the words that stand where a sensor had no number.
func leadingFailure(text string, start int) (number float64, length int) {
	end := start + len("nan")
	if end > len(text) || end < len(text) && !isSeparator(text[end]) {
		return 0, 0
	}
	for _, word := range [...]string{"nan", "inf", "ovf"} {
		if strings.EqualFold(text[start:end], word) {
			return math.NaN(), end
		}
	}
	return 0, 0
}

func isSeparator(c byte) bool { return c == ' ' || c == ',' || c == '\t' || c == ';' || c == '|' }

// teleplot reads >name:value, with Teleplot's optional time stamps, further points, §unit and |flags.
func (p *Parser) teleplot(line string) bool {
	line, marked := strings.CutPrefix(line, ">")
	if !marked {
		return false
	}
	line, flags, _ := strings.Cut(line, "|")
	line, _, _ = strings.Cut(line, "§")
	name, points, _ := strings.Cut(line, ":")
	name, _, _ = strings.Cut(strings.TrimSpace(name), ",") // What follows the comma names a chart.
	if flagList := strings.Split(flags, ","); name == "" || slices.Contains(flagList, "t") ||
		slices.Contains(flagList, "3D") {
		return true // It is text or a shape.
	}
	for point := range strings.SplitSeq(strings.TrimSuffix(points, ";"), ";") {
		var parts []float64
		for part := range strings.SplitSeq(point, ":") {
			part = strings.TrimSpace(part)
			number, length := leadingNumber(part)
			if length == 0 || length < len(part) || len(p.values) >= MaxValues-1 {
				return len(p.values) > 0
			}
			parts = append(parts, number)
		}
		if strings.Contains(flags, "xy") && len(parts) > 1 {
			p.values = append(p.values, Value{name + ".x", parts[0]}, Value{name + ".y", parts[1]})
		} else {
			p.values = append(p.values, Value{name, parts[len(parts)-1]})
		}
	}
	return true
}
