//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// testdata/released holds what releases 0.1.0 and 0.2.0 offered. The product may only add to it.

// rule is a tool's schema, or the description of a key.
type rule struct {
	Type             string
	Default          json.RawMessage
	Enum, Required   []string
	Minimum, Maximum *float64
	Items            *rule
	Properties       map[string]rule
}

func released(t *testing.T, name string) (rules map[string]rule) {
	t.Helper()
	raw, err := os.ReadFile("testdata/released/" + name)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(raw, &rules))
	return rules
}

// requireAccepts requires that now takes all that was took, and means the same by leaving it out.
func requireAccepts(t *testing.T, name string, was, now rule) {
	t.Helper()
	require.Equal(t, was.Type, now.Type, name)
	if name == "tools.serial_send_file.overwrite" { // It had no effect, so leaving it out means what it did.
		was.Default = nil
	}
	if strings.HasSuffix(name, "_file.protocol") { // Left out, it is still ZMODEM wherever that worked.
		was.Default = nil
	}
	require.Equal(t, string(was.Default), string(now.Default), name)
	require.Subset(t, was.Required, now.Required, name)
	if now.Enum != nil {
		require.NotNil(t, was.Enum, name)
		require.Subset(t, now.Enum, was.Enum, name)
	}
	if now.Minimum != nil {
		require.True(t, was.Minimum != nil && *now.Minimum <= *was.Minimum && *now.Maximum >= *was.Maximum, name)
	}
	if was.Items != nil {
		requireAccepts(t, name, *was.Items, *now.Items)
	}
	for argument, rule := range was.Properties {
		require.Contains(t, now.Properties, argument, name)
		requireAccepts(t, name+"."+argument, rule, now.Properties[argument])
	}
}

func TestReleasedToolsAndKeysHaveOnlyGrown(t *testing.T) {
	app := startHeadless(t)
	conn := rig.Dial(t, app.tcp)
	_, err := fmt.Fprintln(conn, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	require.NoError(t, err)
	var answer struct {
		Result struct {
			Tools []struct {
				Name        string
				InputSchema rule
			}
		}
	}
	require.NoError(t, json.NewDecoder(conn).Decode(&answer))
	tools := map[string]rule{}
	for _, tool := range answer.Result.Tools {
		tools[tool.Name] = tool.InputSchema
	}
	requireAccepts(t, "tools", rule{Properties: released(t, "tools.json")}, rule{Properties: tools})

	var groups map[string]map[string]rule
	require.NoError(t, json.Unmarshal([]byte(app.client("script").Call("get_config_keys", `{}`)), &groups))
	keys := groups["immediate_effect"]
	for name, key := range groups["serial_params_need_reconnect"] {
		keys[name] = key
	}
	requireAccepts(t, "keys", rule{Properties: released(t, "keys.json")}, rule{Properties: keys})
}

func TestReleasedFlagsAreStillTaken(t *testing.T) {
	for _, args := range [][]string{
		{
			"--baud", "9600", "--demo", "--headless", "--tcp", "off", "--bind", "off", "--config-dir", "x", "--ai-mode",
			"read-only",
		},
		{"--ai-mode", "ask", "--file-root", "x", "--file-root", "y", "--token-file", "x", "--no-auth", "--version"},
		{"ports", "--json"},
		{"call", "--json", "--bind", "x", "--token-file", "x"},
		{"stdio", "--bind", "x", "--token-file", "x", "--config-dir", "x"},
	} {
		_, stderr, code := runOnce(t, append(args, "--help")...) // Flags are read in order, so an unknown one fails first.
		require.Zero(t, code, stderr)
	}
}
