package numbers

import (
	"cmp"
	"math"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
)

// Choice is what a user has said about where a device's numbers are. The zero value finds them by itself.
type Choice struct {
	// Prefix is text that comes before the values. Lines without it have none.
	Prefix string `json:"prefix,omitempty"`
	// Pattern is a line with {name} for each number and * for anything, or else a regular expression with groups.
	// What {id} finds is put before the other names.
	Pattern string `json:"pattern,omitempty"`
}

// Check says what is wrong with the pattern.
func (c Choice) Check() error {
	_, err := compile(c.Pattern)
	return err
}

// NewParser takes the headings that are in force. The choice must have been checked.
func (c Choice) NewParser(headings []string) *Parser {
	pattern, _ := compile(c.Pattern)
	return &Parser{Headings: headings, prefix: c.Prefix, pattern: pattern}
}

// sourceName is the group that tells one sensor from another.
const sourceName = "id"

type linePattern struct {
	*regexp.Regexp
	// names has one for each group.
	names []string
}

var (
	placeholder   = regexp.MustCompile(`\{(\pL[^{}"]*)\}`)
	templateParts = regexp.MustCompile(placeholder.String() + `|\s+|.`)
)

// numberGroup takes all of a number, so that no part of one passes for the whole.
const numberGroup = `\s*(0[xX][[:xdigit:]]+|[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf|ovf))`

func compile(text string) (*linePattern, error) {
	const longest = 1024
	if text == "" {
		return nil, nil
	}
	if len(text) > longest {
		return nil, coded.Errorf("pattern_characters_most", "a pattern may have %d characters at most", longest)
	}
	p := &linePattern{}
	if placeholder.MatchString(text) && !strings.Contains(text, `\p{`) {
		text = p.expand(text)
	}
	var err error
	p.Regexp, err = regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	if p.names == nil {
		p.names = p.SubexpNames()[1:]
	}
	if len(p.names) == 0 || len(p.names) > MaxValues {
		return nil, coded.Errorf("pattern_needs_names", "mark from 1 to %d numbers, as in T={temp} H={humidity}", MaxValues)
	}
	return p, nil
}

// expand turns a line with placeholders into a regular expression, and notes their names.
func (p *linePattern) expand(template string) string {
	number := numberGroup
	if strings.Contains(template, ",") { // It separates, and so is no decimal comma.
		number = strings.Replace(number, "[.,]", `\.`, 1)
	}
	return templateParts.ReplaceAllStringFunc(template, func(part string) string {
		name := strings.TrimSpace(strings.Trim(part, "{}"))
		switch {
		case part == "*":
			return ".*?"
		case strings.TrimSpace(part) == "":
			return `\s+`
		case !placeholder.MatchString(part):
			return regexp.QuoteMeta(part)
		}
		p.names = append(p.names, name)
		if name == sourceName {
			return `([\pL\d_-]+)`
		}
		return number
	})
}

func (p *Parser) match(line string) {
	groups := p.pattern.FindStringSubmatch(line)
	if groups == nil {
		return
	}
	source := ""
	if i := slices.Index(p.pattern.names, sourceName); i >= 0 {
		source = groups[i+1] + " "
	}
	for i, name := range p.pattern.names {
		number, isNumber := codec.Number(strings.Replace(strings.TrimSpace(groups[i+1]), ",", ".", 1))
		if !isNumber {
			number = math.NaN()
		}
		if name != sourceName {
			p.add(source+cmp.Or(name, columnNames[i]), number)
		}
	}
}
