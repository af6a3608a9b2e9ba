package assistant

import (
	"encoding/json"
	"regexp"
	"runtime"
	"serialdeck/core/console/shell"
	"serialdeck/gui/internal/kit"
	"strings"
)

// recipe tells one MCP client about SerialDeck.
type recipe struct{ client, where, text string }

// endpoint is how clients reach this app. tokenFile counts only if there is a token.
type endpoint struct{ address, program, token, tokenFile string }

// serverEntry is a server as the clients' JSON files have it.
type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
}

func (e endpoint) recipes() []recipe {
	url := "http://" + e.address + "/mcp?compact=true"
	claude := []string{"claude", "mcp", "add", "--scope", "user", "--transport", "http", "serialdeck", url}
	codex := []string{"codex", "mcp", "add", "serialdeck", "--url", url}
	bridge := []string{"stdio", "--compact", "--bind", e.address}
	var headers map[string]string
	if e.token != "" {
		headers = map[string]string{"Authorization": "Bearer " + e.token}
		claude = append(claude, "--header", "Authorization: Bearer "+e.token)
		bridge = append(bridge, "--token-file", e.tokenFile)
		// Codex's command takes no token itself, so it goes through the bridge.
		codex = append([]string{"codex", "mcp", "add", "serialdeck", "--", e.program}, bridge...)
	}
	run := kit.Tr("Run this in a terminal.")
	return []recipe{
		{"Claude Code", run, commandLine(claude)},
		{"Codex", run, commandLine(codex)},
		inFile("Cursor", "~/.cursor/mcp.json", "mcpServers", serverEntry{URL: url, Headers: headers}),
		inFile("VS Code", ".vscode/mcp.json", "servers", serverEntry{Type: "http", URL: url, Headers: headers}),
		inFile("Claude Desktop", "claude_desktop_config.json", "mcpServers", serverEntry{Command: e.program, Args: bridge}),
	}
}

func inFile(client, file, section string, entry serverEntry) recipe {
	// Strings always encode.
	text, _ := json.MarshalIndent(map[string]map[string]serverEntry{section: {"serialdeck": entry}}, "", "  ")
	return recipe{client, kit.Tr("Put this in %s.", file), string(text)}
}

var (
	needsNoQuotes = regexp.MustCompile(`^[\w./:-]+$`)
	// fitsDoubleQuotes is what every shell, cmd.exe included, takes literally between double quotes.
	fitsDoubleQuotes = regexp.MustCompile(`^[\w ./:?+=~\[\]-]+$`)
)

// commandLine quotes for a POSIX shell, or on Windows for PowerShell.
func commandLine(words []string) string {
	for i, word := range words {
		switch {
		case needsNoQuotes.MatchString(word):
		case fitsDoubleQuotes.MatchString(word):
			words[i] = `"` + word + `"`
		case runtime.GOOS == "windows":
			words[i] = "'" + strings.ReplaceAll(word, "'", "''") + "'"
		default:
			words[i] = shell.Quote([]byte(word))
		}
	}
	return strings.Join(words, " ")
}
