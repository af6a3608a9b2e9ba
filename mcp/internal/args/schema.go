package args

// Schema is the part of JSON Schema that every MCP client accepts.
type Schema struct {
	Type        string            `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Minimum     *float64          `json:"minimum,omitempty"`
	Maximum     *float64          `json:"maximum,omitempty"`
	Default     any               `json:"default,omitempty"`
	Items       *Schema           `json:"items,omitempty"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

// SchemaOf describes the arguments to a client.
func SchemaOf(params []Param) Schema {
	object := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, p := range params {
		s := Schema{Enum: p.Rule.Choices}
		if !p.untyped {
			s.Type = p.Rule.Type
		}
		if p.Rule.Max > p.Rule.Min && p.Rule.Type != "string" && !p.hidesRange {
			s.Minimum, s.Maximum = &p.Rule.Min, &p.Rule.Max
		}
		if p.Default != "" {
			s.Default, _ = p.Rule.Parse(p.Default) // A test calls every tool with its defaults.
		}
		if p.members != nil && !p.brief {
			s = SchemaOf(p.members)
		}
		if p.list {
			item := s
			s = Schema{Type: "array", Items: &item}
		}
		s.Description = p.Help
		object.Properties[p.Name] = s
		if p.Required {
			object.Required = append(object.Required, p.Name)
		}
	}
	return object
}
