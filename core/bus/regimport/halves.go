package regimport

import (
	"cmp"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"strings"
)

// halfMark matches a name that ends in a word for the high or the low half of a value.
var halfMark = regexp.MustCompile(`(?i)^(.*?)[\s_(（]*(?:\b|_)` +
	`(?:(h|hi|high|upper|ms[bw])|(l|lo|low|lower|ls[bw]))(?: ?(?:word|byte|16 ?bits?))?[)）]?$|` +
	`^(.*?)[\s_(（]*(?:(高)|(低))(?:16位|位|字节?)[)）]?$`)

// These end the names of two limits more often than those of two halves.
var (
	highOrLow    = regexp.MustCompile(`(?i)(high|low)$`)
	upperOrLower = regexp.MustCompile(`(?i)(upper|lower)$`)
)

// half is what a name says of its row.
type half struct {
	stem, mark string
	isHigh     bool
}

func halfOf(cell string) (h half, ok bool) {
	m := halfMark.FindStringSubmatch(cell)
	if m == nil {
		return h, false
	}
	return half{m[1] + m[4], m[2] + m[3] + m[5] + m[6], m[2]+m[5] != ""}, true
}

// halvesOf returns what the names of two rows say, if they may be the halves of one value.
func (im *importer) halvesOf(first, second *readRow) (a, b half, ok bool) {
	isWord := func(row *readRow) bool { return row.Type.IsInteger() && row.Width() == 16 && row.BitCount == 0 }
	next := regmap.Place{Table: first.Place.Table, Address: first.End()}
	if im.exported || !isWord(first) || !isWord(second) || second.Place != next || first.Slave != second.Slave {
		return a, b, false
	}
	for _, c := range im.Columns {
		if c.Meaning != "name" && c.Meaning != description {
			continue
		}
		a, isFirst := halfOf(first.line.Cell(c.index))
		b, isSecond := halfOf(second.line.Cell(c.index))
		isLimit := im.isOurs && highOrLow.MatchString(first.line.Cell(c.index)) ||
			upperOrLower.MatchString(first.line.Cell(c.index))
		if isFirst && isSecond && !isLimit && a.isHigh != b.isHigh && strings.EqualFold(a.stem, b.stem) {
			return a, b, true
		}
	}
	return a, b, false
}

// joinHalves asks about neighbours such as "Energy H" and "Energy L". Each by itself would be a wrong value, but
// "Limit high" and "Limit low" are two.
func (im *importer) joinHalves(read []readRow) (joined []readRow) {
	for i := 0; i < len(read); i++ {
		joined = append(joined, read[i])
		if i+1 == len(read) {
			break
		}
		a, b, areHalves := im.halvesOf(&read[i], &read[i+1])
		if !areHalves {
			continue
		}
		word := strings.ToLower(a.mark + "/" + b.mark)
		answer, isGiven := im.answerTo(Halves, word)
		if !isGiven {
			im.askWord(Halves, word, coded.Errorf("ask_halves",
				"are the halves %q one value, as in %.40q and the row after it? Choose join or apart", word, read[i].Name))
		}
		if answer == joinHalves {
			joined[len(joined)-1] = join(read[i], read[i+1], a)
			i++
		}
	}
	return joined
}

// join takes its sign from the high half, and its scale from the low one where that has any.
func join(first, second readRow, mark half) readRow {
	high, low, both := first, second, first
	both.Order = "ABCD"
	if !mark.isHigh {
		high, low, both.Order = second, first, "CDAB"
	}
	both.Type = high.Type[:1] + "32"
	both.Scale, both.Unit = high.Scale, cmp.Or(low.Unit, high.Unit)
	if low.Scale != 1 || low.Unit != "" {
		both.Scale = low.Scale
	}
	both.Limits = regmap.Limits{ReadOnly: high.ReadOnly || low.ReadOnly}
	both.States, both.Flags, both.NotAvailable = "", "", ""
	if own, isMarked := halfOf(first.Name); isMarked && own.stem != "" {
		both.Name = own.stem
	}
	return both
}
