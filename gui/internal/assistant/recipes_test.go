package assistant

import (
	"os/exec"
	"serialdeck/core/rig"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRecipeCarriesTheTokenAsText(t *testing.T) {
	rig.NeedsLinux(t)
	const token = `a$HOME'"`
	all := endpoint{"127.0.0.1:8765", "/opt/serial deck", token, "/home/me/token"}.recipes()
	words, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '%s|' "+all[0].text).Output()
	require.NoError(t, err)
	require.Equal(t,
		"claude|mcp|add|--scope|user|--transport|http|serialdeck|http://127.0.0.1:8765/mcp?compact=true|"+
			"--header|Authorization: Bearer "+token+"|", string(words))
	for _, r := range all {
		require.Regexp(t, `Bearer a\$HOME|--token-file`, r.text, r.client)
	}
	for _, r := range (endpoint{address: "127.0.0.1:8765", tokenFile: "/"}).recipes() {
		require.NotRegexp(t, `Bearer|token`, r.text, r.client)
		require.Contains(t, r.text, "compact", r.client)
	}
}
