package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"serialdeck/core/base/coded"
	"strconv"
	"strings"
)

// Rule validates one scalar that arrives as text. Config keys and tool
// arguments share it, so both forgive and refuse the same things.
type Rule struct {
	Type     string // "boolean", "integer", "number" or "string".
	Choices  []string
	Min, Max float64 // A range, or for a string a length, if Max > Min.
}

// Scalar gives the text of a JSON string, number or boolean.
func Scalar(raw json.RawMessage) (string, bool) {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || bytes.ContainsAny(raw[:1], "[{n") {
		return "", false
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	return text, true
}

// Valid says in words what the rule accepts.
func (r Rule) Valid() string {
	ranged := r.Max > r.Min
	switch {
	case len(r.Choices) > 0:
		return "one of " + strings.Join(r.Choices, ", ")
	case r.Type == "boolean":
		return "true or false"
	case r.Type == "integer" && ranged:
		return fmt.Sprintf("a whole number from %.0f to %.0f", r.Min, r.Max)
	case r.Type == "integer":
		return "a whole number"
	case r.Type == "number":
		return "a number"
	case ranged && r.Min > 0:
		return fmt.Sprintf("text of %.0f to %.0f bytes", r.Min, r.Max)
	case ranged:
		return fmt.Sprintf("text of up to %.0f bytes", r.Max)
	}
	return "text"
}

// Parse returns a bool, int, float64 or string, spelled as the rule spells it.
func (r Rule) Parse(text string) (any, error) {
	if value, ok := r.parse(text); ok {
		return value, nil
	}
	if r.Type == "integer" && r.Max > r.Min && len(r.Choices) == 0 {
		return nil, coded.Errorf("out_of_range", "must be a whole number from %.0f to %.0f, not %.40q", r.Min, r.Max, text)
	}
	return nil, fmt.Errorf("must be %s, not %.40q", r.Valid(), text)
}

func (r Rule) parse(text string) (any, bool) {
	word := strings.TrimSpace(text)
	within := func(x float64) bool { return r.Max <= r.Min || x >= r.Min && x <= r.Max }
	switch r.Type {
	case "boolean":
		isTrue := strings.EqualFold(word, "true")
		return isTrue, isTrue || strings.EqualFold(word, "false")
	case "integer":
		x, ok := Number(word)
		return int(x), ok && x == math.Trunc(x) && math.Abs(x) < 1<<53 && within(x)
	case "number":
		x, ok := Number(word)
		return x, ok && within(x)
	}
	for _, choice := range r.Choices {
		if strings.EqualFold(choice, word) {
			return choice, true
		}
	}
	return text, len(r.Choices) == 0 && within(float64(len(text)))
}

// Number reads a finite decimal number, or a whole one written as 0x1F.
func Number(word string) (float64, bool) {
	if digits, ok := strings.CutPrefix(strings.ToLower(word), "0x"); ok {
		n, err := strconv.ParseUint(digits, 16, 53)
		return float64(n), err == nil
	}
	x, err := strconv.ParseFloat(word, 64)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

// Digits writes a number in full, with an exponent only if it is very large or very small.
func Digits(x float64) string {
	if size := math.Abs(x); size == 0 || size >= 1e-6 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// List writes items for a person, with commas between them.
func List[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}
