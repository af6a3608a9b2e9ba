package mcp

import (
	"fmt"
	"serialdeck/core/config"
	"strings"
)

// reference returns docs/reference.md, made from the declarations of the tools and keys.
func reference() string {
	var b strings.Builder
	b.WriteString("# Tools and settings\n\nGenerated from the source by `make docs`. [ai.md](ai.md) explains the rules that all tools share.\n\n## Tools\n")
	for _, t := range allTools() {
		kind := map[nature]string{observes: "Read-only.", adjusts: "Changes the app's state.", acts: "Can change the device."}[t.nature]
		if t.twinned {
			kind += " Listed over TCP only."
		}
		fmt.Fprintf(&b, "\n### %s\n\n%s *%s*\n", t.name, t.description, kind)
		if len(t.params) > 0 {
			b.WriteString("\n| Argument | Default | Valid | Notes |\n|---|---|---|---|\n")
		}
		for _, p := range t.params {
			fallback := p.fallback
			if p.required {
				fallback = "required"
			}
			fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", p.name, fallback, p.valid(), p.help)
		}
	}
	b.WriteString("\n## Settings\n\n| Key | Default | Valid | Applies to | Meaning |\n|---|---|---|---|---|\n")
	scopes := map[config.Scope]string{
		config.Shared: "the app", config.PerPort: "a port", config.OnOpen: "a port, at its next open", config.Window: "the app; hidden from tools",
	}
	for _, key := range config.Keys {
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s | %s |\n", key.Name, key.Default, key.Valid(), scopes[key.Scope], key.Description)
	}
	return b.String()
}
