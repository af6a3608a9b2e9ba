package numbers

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A label with more words or bytes than this is prose, and only its last word counts.
const mostWords, longestLabel = 4, 48

// units are the words that belong to the number before them, and not to the next label.
var units = strings.Fields(`% %RH °C °F ° C F K V mV uV A mA uA W mW kW
	Wh kWh mAh Hz kHz MHz s ms us µs ns g mg kg N Pa hPa kPa bar mbar psi
	m cm mm km m/s km/h m/s^2 m/s2 m/s² rad rad/s deg dps dB dBm lx lux ppm ppb rpm RPM uT µT ohm Ω B kB KB MB bytes *C ℃`)

// clockTime finds the 10:30 of "booted at 10:30", from four bytes before its colon.
var clockTime = regexp.MustCompile(`^(?:. [0-2]\d|at \d):[0-5]\d\b`)

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// labelled reads name:value and name=value wherever they stand in the line.
func (p *Parser) labelled(line string) bool {
	start, afterValue := 0, false
	// source is such as "Probe 0", if that heads the values.
	source := ""
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case ',', ';', '\t', '|', '{', '}':
			start, afterValue = i+1, false
		case ':', '=':
			own := labelOf(line, start, i, afterValue)
			label := own
			if source != "" && own != "" {
				label = source + " " + own
			}
			var rest string
			rest, afterValue = p.valuesAfter(label, line[i+1:])
			if !afterValue && len(rest) == len(line)-i-1 && isSource(own) {
				source = own
			}
			start = len(line) - len(rest)
			i = start - 1
		}
	}
	return len(p.values) > 0
}

// labelOf returns the name that ends at a colon or an equals sign, or none.
func labelOf(line string, start, sign int, afterValue bool) string {
	label := strings.Trim(line[start:sign], ` "'>`)
	if start > 0 && line[start-1] == ':' && sign-start == 2 && line[start] != ' ' { // Part of a time or a MAC address.
		return ""
	}
	if strings.IndexByte(label, ' ') >= 0 {
		if isDigit(line[sign-1]) && clockTime.MatchString(line[max(sign-len("at 9"), 0):]) {
			return ""
		}
		if first, rest, _ := strings.Cut(label, " "); afterValue && slices.Contains(units, first) {
			label = strings.TrimSpace(rest)
		}
		label = withoutLogTag(label)
		isKey := line[sign] == '=' && line[sign-1] != ' '
		if isKey || len(label) > longestLabel || strings.Count(label, " ") >= mostWords {
			label = label[strings.LastIndexByte(label, ' ')+1:]
		}
	}
	if !hasLetter(label) || len(label) > longestLabel {
		return ""
	}
	return label
}

// withoutLogTag drops what loggers put first, such as "I (123)" or "[app]". A unit in brackets stays.
func withoutLogTag(label string) string {
	end := max(strings.LastIndex(label, ") "), strings.LastIndex(label, "] "), strings.LastIndex(label, "> "))
	if end < 0 || !hasLetter(label[end:]) {
		return label
	}
	open := strings.LastIndexAny(label[:end], "([<")
	if open <= 0 || label[open] != '(' || !hasLetter(label[open:end]) {
		return strings.TrimSpace(label[end+1:])
	}
	return label
}

// valuesAfter reads the number or the list of numbers that follows a label, and returns the rest of the line.
func (p *Parser) valuesAfter(label, text string) (rest string, found bool) {
	value := strings.TrimLeft(text, " \t([")
	number, length := leadingNumber(value)
	unit := wordLength(value[length:])
	if label == "" || length == 0 || !isUnit(value[length:], unit) {
		if word := wordLength(text); word == len(text) || text[word] != ':' && text[word] != '=' {
			return text[word:], false // A word that touches the sign is this label's value.
		}
		return text, false
	}
	p.add(label, number)
	for rest = value[length+unit:]; ; {
		next := afterSeparator(rest)
		number, length = leadingNumber(next)
		if length == 0 || len(next) == len(rest) || !endsItem(next[length:]) {
			return rest, true
		}
		p.add(label, number)
		rest = strings.TrimLeft(next[length:], ")]")
	}
}

func wordLength(text string) int {
	for i := range len(text) {
		if c := text[i]; isSeparator(c) || c == ':' || c == '=' || c == '}' {
			return i
		}
	}
	return len(text)
}

// isUnit reports whether what touches a number leaves it a number.
// That of an address, a date, a time or a hash does not.
func isUnit(text string, length int) bool {
	if length < len(text) && (text[length] == ':' || text[length] == '=') {
		return false
	}
	unit := text[:length]
	return unit == "" || slices.Contains(units, unit) ||
		!strings.ContainsAny(unit, "0123456789") && unit[0] != 'x' && unit[0] != 'X'
}

func endsItem(text string) bool {
	return text == "" || isSeparator(text[0]) || text[0] == ')' || text[0] == ']'
}

// sentence reads a line that is all of the form Temperature 22.3, Wind speed 4.
func (p *Parser) sentence(line string) bool {
	if !strings.ContainsAny(line, "0123456789") {
		return false
	}
	var label []string
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r < 0x80 && isSeparator(byte(r)) }) {
		number, length := leadingNumber(word)
		switch {
		case length > 0 && label != nil && (length == len(word) || slices.Contains(units, word[length:])):
			p.add(strings.TrimSuffix(strings.Join(label, " "), " is"), number)
			label = nil
		case label == nil && len(p.values) > 0 && slices.Contains(units, word):
		case len(label) < mostWords-1 && !slices.Contains(joiningWords, strings.ToLower(word)) &&
			!strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }):
			label = append(label, word)
		default:
			return false
		}
	}
	return label == nil && len(p.values) > 0
}

// sides tell two sensors apart, as a number does.
var sides = strings.Fields("left right front rear back top bottom inner outer inside outside indoor outdoor")

// isSource reports whether a label with no value of its own names one of several, as "Probe 0" and "Motor B" do.
// Any other is a log's tag.
func isSource(label string) bool {
	last := label[strings.LastIndexByte(label, ' ')+1:]
	isLettered := len(last) == 1 && len(label) > 1 && last[0] >= 'A' && last[0] <= 'Z'
	return last != "" && isDigit(last[len(last)-1]) || isLettered ||
		slices.ContainsFunc(strings.Fields(strings.ToLower(label)), func(w string) bool { return slices.Contains(sides, w) })
}

// joiningWords are those that only prose has.
var joiningWords = strings.Fields("of in at to for on from by with after before within and or the an than out " +
	"retry retrying attempt waiting took got found failed error line version")
