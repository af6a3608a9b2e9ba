package mcp

import (
	"fmt"
	"serialdeck/core/config"
	"serialdeck/mcp/internal/tools"
	"strings"
)

// reference returns docs/reference.md, made from the declarations of the tools and keys.
func reference() string {
	var b strings.Builder
	b.WriteString("# Tools and settings\n\nGenerated from the source by `make docs`. " +
		"[ai.md](ai.md) explains the rules that all tools share.\n`port` names an open port. Left out, " +
		"it is the active one.\n\n## Tools\n")
	for _, t := range tools.All() {
		kind := map[tools.Nature]string{
			tools.Observes: "Read-only.", tools.Adjusts: "Changes the app's state.", tools.Acts: "Can change the device.",
		}[t.Nature]
		if t.OnlyOverTCP {
			kind += " Listed over TCP only."
		}
		fmt.Fprintf(&b, "\n### %s\n\n%s *%s*\n", t.Name, t.Description, kind)
		if len(t.Params) > 0 {
			b.WriteString("\n| Argument | Default | Valid | Notes |\n|---|---|---|---|\n")
		}
		for _, p := range t.Params {
			fallback := p.Default
			if p.Required {
				fallback = "required"
			}
			fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", p.Name, fallback, p.Valid(), p.Help)
		}
	}
	b.WriteString("\n## Settings\n\n| Key | Default | Valid | Applies to | Meaning |\n|---|---|---|---|---|\n")
	scopes := map[config.Scope]string{
		config.Shared: "the app", config.PerPort: "a port", config.OnOpen: "a port, at its next open",
		config.Window:     "the app; hidden from tools",
		config.PortWindow: "a port; hidden from tools",
	}
	for _, key := range config.Keys {
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s | %s |\n", key.Name, key.Default, key.Valid(), scopes[key.Scope],
			key.Description)
	}
	return b.String()
}
