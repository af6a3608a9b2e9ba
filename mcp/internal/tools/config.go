package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/args"
	"serialdeck/mcp/internal/jsontext"
	"slices"
	"strings"
)

type getConfigArgs struct {
	Key string `arg:"key" help:"Leave it out to get every key."`
	portArg
}

type setConfigArgs struct {
	Key   string      `arg:"key,required" help:"See get_config_keys."`
	Value args.Scalar `arg:"value,required" help:"A boolean, number or string, as the key needs."`
	Port  string      `arg:"port" help:"Change only this port. Left out: the active port, and later ones."`
}

func configTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "get_config", Nature: Observes, errors: rpcErrors,
			Description: "Read one setting, or all.",
		}, getConfig),
		declare(Tool{
			Name: "set_config", Nature: Acts, errors: rpcErrors, hides: hidesResponse,
			Description: "Change a setting; the window follows. Line settings wait for the next connect. " +
				"dtr, rts, auto-send and auto-reply act on the device at once.",
		}, setConfig),
		declare(Tool{
			Name: "get_config_keys", Nature: Observes, errors: rpcErrors,
			Description: "List the settings with their types, valid values and defaults.",
		}, getConfigKeys),
	}
}

// hidesResponse hides what auto-reply will send. The traffic shows that, unless it answers a password prompt.
func hidesResponse(name string, all map[string]json.RawMessage) bool {
	return name != "key" && name != "port" && bytes.Contains(bytes.ToLower(all["key"]), []byte("reply_response"))
}

// toolKeys are the keys that tools may see.
func toolKeys() []config.Key {
	return slices.DeleteFunc(slices.Clone(config.Keys), func(k config.Key) bool { return !k.OpenToTools() })
}

func toolKey(name string) (config.Key, error) {
	if key, ok := config.Lookup(name); ok && key.OpenToTools() {
		return key, nil
	}
	var names []string
	for _, key := range toolKeys() {
		names = append(names, key.Name)
	}
	return config.Key{},
		session.BadArgument(fmt.Errorf("key: unknown key %.40q; valid are %s", name, strings.Join(names, ", ")))
}

// configuredPort returns the named port, or else the active one, which may be nil.
func (c *call) configuredPort(ctx context.Context, name string) (p *session.Port, err error) {
	if name == "" {
		p, err = c.client.PortFor(ctx)
	} else {
		var target session.Target
		target, err = c.client.Resolve(ctx, name)
		p = target.Port
	}
	c.usedPort, c.portName = p, session.PlaceOf(p).Name()
	return p, err
}

func getConfig(ctx context.Context, c *call, a getConfigArgs) (*result, error) {
	p := c.client.Port()
	if a.Port != "" {
		target, err := c.client.Resolve(ctx, a.Port)
		if err != nil {
			return nil, err
		}
		p = target.Port
	}
	values := c.Hub.Values(p)
	c.usedPort = p
	if a.Key != "" {
		key, err := toolKey(a.Key)
		if err != nil {
			return nil, err
		}
		c.giveScript(key.Get(values))
		if c.Compact {
			return fields(map[string]json.RawMessage{key.Name: jsontext.Compact(key.Get(values))}), nil
		}
		return text(jsontext.Pretty(key.Get(values))), nil
	}
	all := map[string]json.RawMessage{}
	for _, key := range toolKeys() {
		all[key.Name] = jsontext.Compact(key.Get(values))
	}
	c.giveScript(all)
	if c.Compact {
		return fields(all), nil
	}
	return text(jsontext.Pretty(all)), nil
}

func setConfig(ctx context.Context, c *call, a setConfigArgs) (*result, error) {
	key, err := toolKey(a.Key)
	if err != nil {
		return nil, err
	}
	p, err := c.configuredPort(ctx, a.Port)
	if err != nil {
		return nil, err
	}
	set := c.client.SetConfig
	if a.Port != "" {
		set = c.client.SetPortConfig
	}
	err = set(ctx, p, key, string(a.Value))
	message := fmt.Sprintf("Set %s = %s", key.Name, jsontext.Pretty(key.Get(c.Hub.Values(p))))
	switch {
	case errors.Is(err, config.ErrNotSaved), errors.Is(err, port.ErrNoModemLines):
		return text(fmt.Sprintf("%s (%v)", message, err)), nil
	case key.Scope == config.OnOpen && a.Port != "":
		message += " (not applied to the open port; serial_configure does that)"
	case key.Scope == config.OnOpen:
		message += " (takes effect at the next connect; reconnect to apply it)"
	}
	return text(message), err
}

type keyInfo struct {
	Type        string          `json:"type"`
	Values      json.RawMessage `json:"values"`
	Default     json.RawMessage `json:"default"`
	Description string          `json:"description"`
}

// listKeysBriefly gives each key's valid values and its default.
func listKeysBriefly() *result {
	groups := struct {
		OnOpen    map[string]string `json:"serial_params_need_reconnect"`
		Immediate map[string]string `json:"immediate_effect"`
	}{map[string]string{}, map[string]string{}}
	for _, key := range toolKeys() {
		group := groups.Immediate
		if key.Scope == config.OnOpen {
			group = groups.OnOpen
		}
		group[key.Name] = key.Valid() + noteIf(key.Default != "", "; default %s", key.Default)
	}
	return fields(groups)
}

func getConfigKeys(_ context.Context, c *call, _ none) (*result, error) {
	if c.Compact {
		return listKeysBriefly(), nil
	}
	groups := struct {
		OnOpen    map[string]keyInfo `json:"serial_params_need_reconnect"`
		Immediate map[string]keyInfo `json:"immediate_effect"`
	}{map[string]keyInfo{}, map[string]keyInfo{}}
	defaults := config.Defaults()
	for _, key := range toolKeys() {
		info := keyInfo{
			Type:   map[string]string{"boolean": "bool", "integer": "int", "string": "string"}[key.Type],
			Values: validValues(key), Default: jsontext.Compact(key.Get(defaults)), Description: key.Description,
		}
		if key.Scope == config.OnOpen {
			groups.OnOpen[key.Name] = info
		} else {
			groups.Immediate[key.Name] = info
		}
	}
	return text(jsontext.Pretty(groups)), nil
}

// validValues is a list where the values are few, and words otherwise.
func validValues(key config.Key) json.RawMessage {
	const few = 8
	switch {
	case key.Choices != nil:
		return jsontext.Compact(key.Choices)
	case key.Type == "boolean":
		return jsontext.Compact([]bool{true, false})
	case key.Type == "integer" && key.Max-key.Min < few:
		var numbers []float64
		for n := key.Min; n <= key.Max; n++ {
			numbers = append(numbers, n)
		}
		return jsontext.Compact(numbers)
	}
	return jsontext.Compact(key.Valid())
}
