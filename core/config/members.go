package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Members is a JSON object whose members have not been read, so that each reader can take its own.
type Members map[string]json.RawMessage

// Decode reads the members that a struct has fields for.
func (m Members) Decode(into any) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Add puts in the members of a struct, or with nil none.
func (m Members) Add(value any) error {
	text, err := marshalPlain(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &m)
}

// marshalPlain leaves <, > and & as they are, for those who edit a file by hand.
func marshalPlain(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

// MarshalWith writes a struct, which must have at least one member, and then the others.
func MarshalWith(value any, others Members) ([]byte, error) {
	text, err := marshalPlain(value)
	if err != nil || len(others) == 0 {
		return text, err
	}
	more, err := marshalPlain(others)
	if err != nil {
		return nil, err
	}
	return slices.Concat(text[:len(text)-1], []byte(","), more[1:]), nil
}

// UnmarshalWith reads a struct, and returns the members that it has no field for.
func UnmarshalWith[T any](text []byte, into *T) (others Members, err error) {
	if err := errors.Join(json.Unmarshal(text, into), json.Unmarshal(text, &others)); err != nil {
		return nil, err
	}
	others = others.Without(reflect.TypeFor[T]())
	if len(others) == 0 {
		return nil, nil
	}
	return others, nil
}

// Without returns a copy, less the members that a struct type has fields for.
func (m Members) Without(structType reflect.Type) Members {
	rest := Members{}
	maps.Copy(rest, m)
	for _, field := range reflect.VisibleFields(structType) {
		known, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		maps.DeleteFunc(rest, func(name string, _ json.RawMessage) bool { return strings.EqualFold(name, known) })
	}
	return rest
}
