package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

type getConfigArgs struct {
	Key string `arg:"key" help:"Leave it out to get every key."`
}

type setConfigArgs struct {
	Key   string `arg:"key,required" help:"See get_config_keys."`
	Value scalar `arg:"value,required" help:"A boolean, number or string, as the key needs."`
}

func configTools() []tool {
	return []tool{
		declare(tool{
			name: "get_config", nature: observes,
			description: "Read one setting, or all. Per-port keys are the active port's.",
		}, getConfig),
		declare(tool{
			name: "set_config", nature: acts,
			description: "Change a setting; the window follows. Line settings wait for the next connect. " +
				"dtr, rts, auto-send and auto-reply act on the device at once.",
		}, setConfig),
		declare(tool{
			name: "get_config_keys", nature: observes,
			description: "List the settings with their types, valid values and defaults.",
		}, getConfigKeys),
	}
}

// toolKeys are the keys that tools may see.
func toolKeys() []config.Key {
	return slices.DeleteFunc(slices.Clone(config.Keys), func(k config.Key) bool { return k.Scope == config.Window })
}

func toolKey(name string) (config.Key, error) {
	if key, ok := config.Lookup(name); ok && key.Scope != config.Window {
		return key, nil
	}
	var names []string
	for _, key := range toolKeys() {
		names = append(names, key.Name)
	}
	return config.Key{}, session.BadArgument(fmt.Errorf("key: unknown key %.40q; valid are %s", name, strings.Join(names, ", ")))
}

func getConfig(_ context.Context, c *call, a getConfigArgs) (*protocol.CallToolResult, error) {
	values := c.Hub.Values(c.Hub.Roster().Active)
	if a.Key != "" {
		key, err := toolKey(a.Key)
		if err != nil {
			return nil, err
		}
		return text(pretty(key.Get(values))), nil
	}
	all := map[string]json.RawMessage{}
	for _, key := range toolKeys() {
		all[key.Name] = marshal(key.Get(values), "")
	}
	return text(pretty(all)), nil
}

func setConfig(ctx context.Context, c *call, a setConfigArgs) (*protocol.CallToolResult, error) {
	key, err := toolKey(a.Key)
	if err != nil {
		return nil, err
	}
	p, err := c.Hub.Roster().ActiveFor(ctx)
	if err != nil {
		return nil, err
	}
	err = c.client.SetConfig(ctx, p, key, string(a.Value))
	message := fmt.Sprintf("Set %s = %s", key.Name, pretty(key.Get(c.Hub.Values(p))))
	switch {
	case errors.Is(err, config.ErrNotSaved), errors.Is(err, port.ErrNoModemLines):
		return text(fmt.Sprintf("%s (%v)", message, err)), nil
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

func getConfigKeys(context.Context, *call, none) (*protocol.CallToolResult, error) {
	groups := struct {
		OnOpen    map[string]keyInfo `json:"serial_params_need_reconnect"`
		Immediate map[string]keyInfo `json:"immediate_effect"`
	}{map[string]keyInfo{}, map[string]keyInfo{}}
	defaults := config.Defaults()
	for _, key := range toolKeys() {
		info := keyInfo{
			Type:   map[string]string{"boolean": "bool", "integer": "int", "string": "string"}[key.Type],
			Values: validValues(key), Default: marshal(key.Get(defaults), ""), Description: key.Description,
		}
		if key.Scope == config.OnOpen {
			groups.OnOpen[key.Name] = info
		} else {
			groups.Immediate[key.Name] = info
		}
	}
	return text(pretty(groups)), nil
}

// validValues is a list where the values are few, and words otherwise.
func validValues(key config.Key) json.RawMessage {
	const few = 8
	switch {
	case key.Choices != nil:
		return marshal(key.Choices, "")
	case key.Type == "boolean":
		return marshal([]bool{true, false}, "")
	case key.Type == "integer" && key.Max-key.Min < few:
		var numbers []float64
		for n := key.Min; n <= key.Max; n++ {
			numbers = append(numbers, n)
		}
		return marshal(numbers, "")
	}
	return marshal(key.Valid(), "")
}
