package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"serialdeck/core/codec"
	"slices"
	"strings"
)

// A tool's arguments are one struct. Its tags give the schema, the defaults and
// the validation:
//
//	arg:"name" or arg:"name,required"   default:"1000"   help:"One sentence."
//	range:"100,30000" (a length, for text)                choices:"hex,text"
//
// A pointer field stays nil if its argument is left out; its default is the handler's to apply.

// scalar is an argument that may be text, a number or a boolean.
type scalar string

// numeral is a number as it was written, so that 64-bit values keep every digit.
type numeral string

const maxListLength = 2000

type param struct {
	name     string
	required bool
	fallback string
	help     string
	list     bool
	untyped  bool
	rule     codec.Rule
	index    []int
}

func paramsOf(t reflect.Type) []param {
	var params []param
	for _, field := range reflect.VisibleFields(t) {
		tag, ok := field.Tag.Lookup("arg")
		if !ok {
			continue
		}
		p := param{fallback: field.Tag.Get("default"), help: field.Tag.Get("help"), index: field.Index}
		p.name, p.required = strings.CutSuffix(tag, ",required")
		element := field.Type
		if p.list = element.Kind() == reflect.Slice; p.list || element.Kind() == reflect.Pointer {
			element = element.Elem()
		}
		p.untyped = element == reflect.TypeFor[scalar]()
		p.rule.Type = map[reflect.Kind]string{
			reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number", reflect.String: "string",
		}[element.Kind()]
		if element == reflect.TypeFor[numeral]() {
			p.rule.Type = "number"
		}
		if choices, ok := field.Tag.Lookup("choices"); ok {
			p.rule.Choices = strings.Split(choices, ",")
		}
		if bounds, ok := field.Tag.Lookup("range"); ok {
			if _, err := fmt.Sscanf(bounds, "%g,%g", &p.rule.Min, &p.rule.Max); err != nil {
				panic(fmt.Sprintf("mcp: range of %s: %v", p.name, err))
			}
		}
		params = append(params, p)
	}
	return params
}

// decode fills target from a JSON object. An unknown name is refused: a
// misspelt slave_id must not send a write to slave 1.
func decode(params []param, raw json.RawMessage, target reflect.Value) error {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return fmt.Errorf("arguments must be a JSON object, not %.40s", raw)
	}
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		// Some clients send a dummy argument to tools that take none.
		if len(params) > 0 && !slices.Contains(names, name) {
			return fmt.Errorf("unknown argument %.40q; valid are %s", name, strings.Join(names, ", "))
		}
	}
	for _, p := range params {
		if err := p.decode(given[p.name], target.FieldByIndex(p.index)); err != nil {
			return fmt.Errorf("%s %w", p.name, err)
		}
	}
	return nil
}

func (p param) decode(raw json.RawMessage, field reflect.Value) error {
	switch absent := raw == nil || bytes.Equal(raw, []byte("null")); {
	case absent && p.required:
		return fmt.Errorf("is required: %s", p.valid())
	case absent && (p.fallback == "" || field.Kind() == reflect.Pointer):
		return nil
	case absent:
		return p.store(p.fallback, field)
	case p.list:
		return p.decodeList(raw, field)
	}
	text, ok := codec.Scalar(raw)
	if !ok {
		return fmt.Errorf("must be %s, not %.40s", p.valid(), raw)
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	return p.store(text, field)
}

// decodeList takes an array, an array inside a string, or one bare item.
func (p param) decodeList(raw json.RawMessage, field reflect.Value) error {
	var items []json.RawMessage
	if text, _ := codec.Scalar(raw); json.Unmarshal(raw, &items) != nil && json.Unmarshal([]byte(text), &items) != nil {
		items = []json.RawMessage{raw}
	}
	if len(items) > maxListLength {
		return fmt.Errorf("may have %d items at most", maxListLength)
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		text, ok := codec.Scalar(item)
		if !ok {
			return fmt.Errorf("must be %s, not %.40s", p.valid(), raw)
		}
		if err := p.store(text, field.Index(i)); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return nil
}

func (p param) store(text string, field reflect.Value) error {
	value, err := p.rule.Parse(text)
	if field.Type() == reflect.TypeFor[numeral]() {
		if value = text; strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			err = nil // For a coil. A register refuses it later.
		}
	}
	if err == nil {
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	}
	return err
}

func (p param) valid() string {
	valid := p.rule.Valid()
	if p.untyped {
		valid = "text, a number or a boolean"
	}
	if p.list {
		return "a list, each item " + valid
	}
	return valid
}

// schema is the part of JSON Schema that every MCP client accepts.
type schema struct {
	Type        string            `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Minimum     *float64          `json:"minimum,omitempty"`
	Maximum     *float64          `json:"maximum,omitempty"`
	Default     any               `json:"default,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

func schemaOf(params []param) schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range params {
		s := schema{Enum: p.rule.Choices}
		if !p.untyped {
			s.Type = p.rule.Type
		}
		if p.rule.Max > p.rule.Min && p.rule.Type != "string" {
			s.Minimum, s.Maximum = &p.rule.Min, &p.rule.Max
		}
		if p.fallback != "" {
			s.Default, _ = p.rule.Parse(p.fallback) // A test calls every tool with its defaults.
		}
		if p.list {
			item := s
			s = schema{Type: "array", Items: &item}
		}
		s.Description = p.help
		object.Properties[p.name] = s
		if p.required {
			object.Required = append(object.Required, p.name)
		}
	}
	return object
}
