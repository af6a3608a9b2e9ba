// Package args turns one struct into a tool's schema, defaults and validation. Its tags say how:
//
//	arg:"name", "name,required" or "name,brief"   default:"1000"   help:"One sentence."
//	range:"100,30000" (a length, for text)                choices:"hex,text"   most:"16" (items of a list)
//
// limit is a range that only guards against mistakes, and takes no room in the schema.
// A pointer field stays nil if its argument is left out; its default is the handler's to apply.
package args

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

// Scalar is an argument that may be text, a number or a boolean.
type Scalar string

// Numeral is a number as it was written, so that 64-bit values keep every digit.
type Numeral string

// NumberOrName is a Numeral that may also be a word, which its handler checks. Its schema says number, as released.
type NumberOrName string

// MaxList bounds a list.
const MaxList = 2000

// Param is one argument.
type Param struct {
	Name, Default, Help string
	Required            bool
	Rule                codec.Rule

	// named is set for an object whose members have any names, and are scalars.
	list, named, untyped bool
	hidesRange           bool
	mostItems            int
	// brief leaves the members of a list's objects out of the schema, which has them elsewhere.
	brief bool
	// members are the arguments of each item, in a list of objects.
	members []Param
	index   []int
}

// Of returns the arguments that a struct's tags declare.
func Of(t reflect.Type) []Param {
	var params []Param
	for _, field := range reflect.VisibleFields(t) {
		tag, ok := field.Tag.Lookup("arg")
		if !ok {
			continue
		}
		p := Param{Default: field.Tag.Get("default"), Help: field.Tag.Get("help"), index: field.Index}
		tag, p.brief = strings.CutSuffix(tag, ",brief")
		p.Name, p.Required = strings.CutSuffix(tag, ",required")
		element := field.Type
		p.list = element.Kind() == reflect.Slice
		if p.list || element.Kind() == reflect.Pointer {
			element = element.Elem()
		}
		p.mostItems = MaxList
		if most, err := strconv.Atoi(field.Tag.Get("most")); err == nil {
			p.mostItems = most
		}
		p.untyped = element == reflect.TypeFor[Scalar]()
		p.Rule.Type = map[reflect.Kind]string{
			reflect.Bool: "boolean", reflect.Int: "integer", reflect.Uint8: "integer", reflect.Int64: "integer",
			reflect.Float64: "number", reflect.String: "string",
		}[element.Kind()]
		if element.Kind() == reflect.Struct {
			p.members, p.Rule.Type = Of(element), "object"
		}
		p.named = element.Kind() == reflect.Map
		if p.named {
			p.Rule.Type = "object"
		}
		if element == reflect.TypeFor[Numeral]() || element == reflect.TypeFor[NumberOrName]() {
			p.Rule.Type = "number"
		}
		if choices, ok := field.Tag.Lookup("choices"); ok {
			p.Rule.Choices = strings.Split(choices, ",")
		}
		p.hidesRange = field.Tag.Get("limit") != ""
		if bounds := cmp.Or(field.Tag.Get("range"), field.Tag.Get("limit")); bounds != "" {
			if _, err := fmt.Sscanf(bounds, "%g,%g", &p.Rule.Min, &p.Rule.Max); err != nil {
				panic(fmt.Sprintf("mcp: range of %s: %v", p.Name, err))
			}
		}
		params = append(params, p)
	}
	return params
}

// Decode fills target from a JSON object. An unknown name is refused: a
// misspelt slave_id must not send a write to slave 1.
func Decode(params []Param, raw json.RawMessage, target reflect.Value) error {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return fmt.Errorf("arguments must be a JSON object, not %.40s", raw)
	}
	names := namesOf(params)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		// Some clients send a dummy argument to tools that take none.
		if len(params) > 0 && !slices.Contains(names, name) {
			return fmt.Errorf("unknown argument %.40q; valid are %s", name, strings.Join(names, ", "))
		}
	}
	for _, p := range params {
		if err := p.decode(given[p.Name], target.FieldByIndex(p.index)); err != nil {
			return fmt.Errorf("%s %w", p.Name, err)
		}
	}
	return nil
}

func namesOf(params []Param) []string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return names
}

func (p Param) decode(raw json.RawMessage, field reflect.Value) error {
	switch absent := raw == nil || bytes.Equal(raw, []byte("null")); {
	case absent && p.Required:
		return fmt.Errorf("is required: %s", p.Valid())
	case absent && (p.Default == "" || field.Kind() == reflect.Pointer):
		return nil
	case absent:
		return p.store(p.Default, field)
	case p.list:
		return p.decodeList(raw, field)
	case p.named:
		return p.decodeNamed(raw, field)
	}
	text, ok := codec.Scalar(raw)
	if !ok {
		return fmt.Errorf("must be %s, not %.40s", p.Valid(), raw)
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	return p.store(text, field)
}

// decodeList takes an array, an array inside a string, or one bare item.
func (p Param) decodeList(raw json.RawMessage, field reflect.Value) error {
	text, _ := codec.Scalar(raw)
	items, isList := firstItems(raw)
	if !isList {
		items, isList = firstItems([]byte(text))
	}
	if !isList {
		items = []json.RawMessage{raw}
	}
	if len(items) > p.mostItems {
		return fmt.Errorf("may have %d items at most", p.mostItems)
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if p.members != nil {
			if err := Decode(p.members, item, field.Index(i)); err != nil {
				return fmt.Errorf("item %d: %w", i+1, err)
			}
			continue
		}
		text, ok := codec.Scalar(item)
		if !ok {
			return fmt.Errorf("must be %s, not %.40s", p.Valid(), raw)
		}
		if err := p.store(text, field.Index(i)); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return nil
}

// decodeNamed takes an object, or an object inside a string, into a map of texts, or of such maps.
func (p Param) decodeNamed(raw json.RawMessage, field reflect.Value) error {
	const longest = 256 << 10
	if inner, isScalar := codec.Scalar(raw); isScalar {
		raw = json.RawMessage(inner)
	}
	var members map[string]json.RawMessage
	if len(raw) > longest || json.Unmarshal(raw, &members) != nil || len(members) > p.mostItems {
		return fmt.Errorf("must be %s, with %d members at most, not %.40s", p.Valid(), p.mostItems, raw)
	}
	field.Set(reflect.MakeMap(field.Type()))
	for name, member := range members {
		value := reflect.New(field.Type().Elem()).Elem()
		text, isScalar := codec.Scalar(member)
		switch {
		case value.Kind() == reflect.Map:
			if err := p.decodeNamed(member, value); err != nil {
				return fmt.Errorf("has %.40q, which %w", name, err)
			}
		case bytes.HasPrefix(member, []byte("[")):
			value.SetString(joinItems(member))
		case !isScalar:
			return fmt.Errorf("must be %s, and %.40q is %.40s", p.Valid(), name, member)
		default:
			value.SetString(text)
		}
		field.SetMapIndex(reflect.ValueOf(name), value)
	}
	return nil
}

// joinItems writes a JSON array as its items with semicolons between them.
func joinItems(list json.RawMessage) string {
	items, _ := firstItems(list)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i], _ = codec.Scalar(item) // An item that is none stays empty, for the handler to refuse.
	}
	return strings.Join(texts, ";")
}

// firstItems reads a JSON array as far as one item past the limit.
func firstItems(text []byte) (items []json.RawMessage, isList bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if first, _ := decoder.Token(); first != json.Delim('[') || !json.Valid(text) {
		return nil, false
	}
	for decoder.More() && len(items) <= MaxList {
		var item json.RawMessage
		_ = decoder.Decode(&item) // The text is valid.
		items = append(items, item)
	}
	return items, true
}

func (p Param) store(text string, field reflect.Value) error {
	value, err := p.Rule.Parse(text)
	if field.Type() == reflect.TypeFor[Numeral]() {
		value = text
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			err = nil // For a coil. A register refuses it later.
		}
	}
	if field.Type() == reflect.TypeFor[NumberOrName]() {
		value, err = text, nil
	}
	if err == nil {
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	}
	return err
}

// Valid says in words what the argument takes.
func (p Param) Valid() string {
	valid := p.Rule.Valid()
	if p.untyped {
		valid = "text, a number or a boolean"
	}
	if p.named {
		valid = "an object of texts or numbers"
	}
	if p.members != nil {
		valid = "an object with " + strings.Join(namesOf(p.members), ", ")
	}
	if p.list {
		return "a list, each item " + valid
	}
	return valid
}
