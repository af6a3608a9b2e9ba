package regimport

import (
	"cmp"
	"math"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/states"
	"slices"
	"strings"
)

var dividing = regexp.MustCompile(`^1? ?[/÷] ?`)

// factorOf reads 0.1, x0.1, /10 and 1/10. It asks about any other word, and about 0.
func (r *rowReader) factorOf(meaning, text string) float64 {
	digits := strings.TrimLeft(dividing.ReplaceAllString(text, ""), "x×* ")
	x, err := regmap.ParseNumber(cmp.Or(r.numeral(meaning, digits), "1"))
	switch {
	case (err != nil || x == 0) && (r.isOurs || strings.HasPrefix(text, "=")):
		r.fail(meaning, cmp.Or(err, coded.Errorf("scale_would_hide", "a scale of 0 would hide the value")))
	case err != nil || x == 0:
		r.askMeaning(ScaleWords, text)
	case dividing.MatchString(text):
		return 1 / x
	default:
		return x
	}
	return 1
}

// scaleIn returns what a column multiplies by. An answer always multiplies, and a row's name is that of a power of ten.
func (r *rowReader) scaleIn(meaning string) float64 {
	text, isAnswer := r.word(ScaleWords, meaning)
	cell := r.line.Cell(r.column(meaning).index)
	_, isNumber := codec.Number(text)
	switch {
	case r.row.Type == modbus.String || r.row.Type == modbus.Bit:
		if r.isOurs {
			return r.factorOf(meaning, text)
		}
	case !isNumber && (isAnswer || r.names[strings.ToLower(text)]):
		r.row.ScaleFrom = text
	case isAnswer:
		return r.factorOf(meaning, text)
	case notKnown.MatchString(wordOf(cell)) && r.row.States == "":
		return r.factorOf(meaning, cell)
	case meaning == divisor:
		return 1 / r.factorOf(meaning, text)
	case meaning == exponent:
		power, err := regmap.ParseNumber(cmp.Or(r.numeral(exponent, text), "0"))
		r.fail(exponent, err)
		return math.Pow(10, power)
	default:
		return r.factorOf(meaning, text)
	}
	return 1
}

// readUnit finds the states or the prose that some tables have there.
// It returns a scale that the user has said it is, or 1.
func (r *rowReader) readUnit() float64 {
	const longestUnit = 20
	cell, isAnswer := r.word(UnitWords, "unit")
	switch scale, isNumber := codec.Number(cell); {
	case r.exported:
		r.row.Unit = cell
	case isAnswer && isNumber:
		return scale
	case isAnswer && cell == noUnit:
	case statesIn(cell) != "" && r.row.States == "":
		r.row.States = statesIn(cell)
	case strings.ContainsAny(cell, "=;") || len([]rune(cell)) > longestUnit && !isDoubtfulUnit(cell):
		r.describe(r.column("unit"))
	default:
		r.row.Unit = cell
	}
	return 1
}

// notKnown is a cell that says a number is missing, and not that there is none to give.
var notKnown = whole(`na|null`)

// readScale joins what the columns and the unit say, and what the user has said of its type and its unit.
func (r *rowReader) readScale(ofWords float64) {
	scale := ofWords * r.scaleIn("scale") * r.scaleIn(divisor) * r.scaleIn(exponent)
	inUnit := scaledUnit.FindStringSubmatch(r.row.Unit)
	switch {
	case r.exported:
	case inUnit != nil:
		fromUnit := r.factorOf("unit", inUnit[1])
		if scale != 1 && modbus.Rounded(scale) != modbus.Rounded(fromUnit) {
			r.fail("unit", coded.Errorf("scale_disagree", "%q and the scale %s disagree", r.row.Unit, modbus.Rounded(scale)))
		}
		scale, r.row.Unit = fromUnit, inUnit[2]
	case scale == 1 && isDoubtfulUnit(r.row.Unit):
		r.askMeaning(UnitWords, r.row.Unit)
	}
	if r.has(exponent) || r.has(divisor) || ofWords != 1 {
		scale = modbus.Round(scale)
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
			r.hasScaledLimit = r.hasScaledLimit || scale != 1 || r.row.Offset != 0
			r.hasFractionalLimit = r.hasFractionalLimit || given != math.Trunc(given)
		}
		if cell := r.numeral(limit.raw, r.text(limit.raw)); cell != "" {
			raw, err := regmap.ParseNumber(cell)
			r.fail(limit.raw, err)
			text = modbus.Rounded(raw*scale + r.row.Offset)
		}
		r.set(limit.name, text)
	}
	if scale < 0 && !r.has("min") && !r.has("max") {
		r.row.Min, r.row.Max = r.row.Max, r.row.Min
	}
	r.judgeZeroLimits()
}

// judgeZeroLimits asks about a row from 0 to 0, by which some tables mean that it has no limits.
func (r *rowReader) judgeZeroLimits() {
	const word = "0-0"
	isZero := func(name, raw string) bool { return r.text(name)+r.text(raw) == "0" }
	if r.isOurs || !isZero("min", rawMin) || !isZero("max", rawMax) {
		return
	}
	answer, isGiven := r.answerTo(Limits, word)
	if !isGiven {
		r.askWord(Limits, word, coded.Errorf("ask_zero_limits",
			"do the limits \"0-0\" mean that a row has none? Choose none or keep"))
	}
	if answer == noLimits {
		r.row.Min, r.row.Max = regmap.Optional[float64]{}, regmap.Optional[float64]{}
	}
}

// judgeLimits asks where limits could be meant before or after scaling. With our own headings they are meant after.
func (im *importer) judgeLimits() {
	if !im.hasScaledLimit || im.hasFractionalLimit || im.exported {
		return
	}
	for _, meaning := range []string{"min", "max"} {
		c := im.column(meaning)
		isOurs := (c.Heading == meaning || im.isOurs) && !im.has(divisor) && !im.has(exponent)
		switch {
		case c.Sample == "" || c.chosen:
		case isOurs:
			im.note("Minimum and maximum were taken to be in the row's units, after scaling.")
		default:
			im.askAbout(c, "", coded.Errorf("ask_limits",
				"the limits in the column %q may be meant after scaling, or before; choose %s or raw_%[2]s for it",
				c.Heading, meaning))
		}
	}
}

// scaleStates reads states as raw numbers if the scaled value could never be one of them, such as 65535=n/a.
func (r *rowReader) scaleStates(p *regmap.Point) {
	named, unscaled := p.StateList(), p.Format
	unscaled.Scale, unscaled.Offset = 0, 0
	isOutOfReach := func(s states.State) bool {
		_, err := p.Format.Encode(regmap.NumberText(s.Value))
		return err != nil
	}
	if r.exported || p.ScaleFrom != "" || !slices.ContainsFunc(named, isOutOfReach) {
		return
	}
	var scaled []string
	for _, state := range named {
		words, err := unscaled.Encode(regmap.NumberText(state.Value))
		if err != nil {
			return
		}
		value := modbus.Round(p.Format.Number(words))
		scaled = append(scaled, regmap.NumberText(value)+"="+state.Name)
	}
	p.States = strings.Join(scaled, "; ")
}
