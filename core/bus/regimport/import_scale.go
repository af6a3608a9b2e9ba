package regimport

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"slices"
	"strconv"
	"strings"
)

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

// notKnown is a cell that says a number is missing, and not that there is none to give.
var notKnown = whole(`na|null`)

func (r *rowReader) readScale() {
	isNumeric := r.row.Type != modbus.String && r.row.Type != modbus.Bit && r.row.States == ""
	for _, meaning := range []string{"scale", divisor, exponent} {
		if cell := r.line.Cell(r.column(meaning).index); isNumeric && notKnown.MatchString(wordOf(cell)) {
			r.fail(meaning, fmt.Errorf("%q is no number; leave the cell empty if the value is not scaled", cell))
		}
	}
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
}

// readLimits leaves them in the row's units.
func (r *rowReader) readLimits() {
	scale := cmp.Or(r.row.Scale, 1)
	for _, limit := range []struct{ name, raw string }{{"min", rawMin}, {"max", rawMax}} {
		text := r.numeral(limit.name, r.text(limit.name))
		if given, err := regmap.ParseNumber(text); err == nil {
			r.hasScaledLimit = r.hasScaledLimit || scale != 1
			r.hasFractionalLimit = r.hasFractionalLimit || given != math.Trunc(given)
		}
		if cell := r.numeral(limit.raw, r.text(limit.raw)); cell != "" {
			raw, err := regmap.ParseNumber(cell)
			r.fail(limit.raw, err)
			text = modbus.Rounded(raw*scale + r.row.Offset)
		}
		r.set(limit.name, text)
	}
}

// judgeLimits asks where limits could be meant before or after scaling. With our own headings they are meant after.
func (im *importer) judgeLimits() {
	if !im.hasScaledLimit || im.hasFractionalLimit || im.exported {
		return
	}
	for _, meaning := range []string{"min", "max"} {
		c := im.column(meaning)
		isOurs := (c.Heading == meaning || im.hasOnlyOurHeadings()) && !im.has(divisor) && !im.has(exponent)
		switch {
		case c.Sample == "" || c.chosen:
		case isOurs:
			im.note("Minimum and maximum were taken to be in the row's units, after scaling.")
		default:
			im.ask("the limits in the column %q may be meant after scaling, or before; choose %s or raw_%[2]s for it",
				c.Heading, meaning)
			c.Meaning, im.Map.Rows, im.Lines = "", nil, nil
		}
	}
}

// scaleStates reads states as raw numbers if the scaled value could never be one of them, such as 65535=n/a.
func (r *rowReader) scaleStates(p *regmap.Point) {
	states, unscaled := p.StateList(), p.Format
	unscaled.Scale, unscaled.Offset = 0, 0
	isOutOfReach := func(s regmap.State) bool {
		_, err := p.Encode(regmap.NumberText(s.Value))
		return err != nil
	}
	if r.exported || !slices.ContainsFunc(states, isOutOfReach) {
		return
	}
	var scaled []string
	for _, state := range states {
		words, err := unscaled.Encode(regmap.NumberText(state.Value))
		if err != nil {
			return
		}
		_, value := p.Decode(words)
		scaled = append(scaled, regmap.NumberText(value)+"="+state.Name)
	}
	p.States = strings.Join(scaled, "; ")
}
