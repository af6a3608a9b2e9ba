package main

import (
	"os/exec"
	"serialdeck/core/rig"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportsRunOneWay(t *testing.T) {
	rig.NeedsLinux(t)
	const forTests = `serialdeck/core/rig|serialdeck/mcp/mcptest|testing$`
	forbidden := map[string]string{
		"./core/...": `serialdeck/(gui|mcp|cmd)|fyne\.io/|github\.com/mark3labs/`,
		"./mcp":      `serialdeck/(gui|cmd)|fyne\.io/`,
		"./gui/...":  `serialdeck/(mcp|cmd)|github\.com/mark3labs/`,
		"./cmd/...":  forTests,
	}
	for packages, pattern := range forbidden {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", packages)
		list.Dir = "../.."
		out, err := list.Output()
		require.NoError(t, err)
		require.Contains(t, string(out), "serialdeck/core/session")
		for name := range strings.FieldsSeq(string(out)) {
			require.NotRegexp(t, "^("+pattern+")", name, "%s depends on it", packages)
		}
	}
}

// wings lists core's top folders from the bottom up. A package imports only from its own wing and from those before it.
var wings = []string{
	"base", "text", "protocol", "access", "port", "config", "record", "session",
	"analyse", "console", "link", "bus", "firmware", "automate", "report", "app", "rig",
}

func TestCoreImportsOnlyDownwards(t *testing.T) {
	rig.NeedsLinux(t)
	floorOf := func(path string) int {
		wing, _, _ := strings.Cut(strings.TrimPrefix(path, "serialdeck/core/"), "/")
		require.Contains(t, wings, wing, "%s is in no wing", path)
		return slices.Index(wings, wing)
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./core/...")
	list.Dir = "../.."
	out, err := list.Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		own := floorOf(paths[0])
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "serialdeck/core/") {
				require.LessOrEqual(t, floorOf(imported), own, "%s imports %s", paths[0], imported)
			}
		}
	}
}
