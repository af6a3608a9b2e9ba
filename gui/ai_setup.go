package gui

import (
	"encoding/json"
	"fmt"
	"os"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// recipe tells one MCP client about SerialDeck.
type recipe struct{ client, where, text string }

func recipes(address, program string) []recipe {
	url := "http://" + address + "/mcp"
	quoted := func(text string) []byte {
		raw, _ := json.Marshal(text) // A string always encodes.
		return raw
	}
	file := func(section, fields string, args ...any) string {
		return fmt.Sprintf("{\n  %q: {\n    \"serialdeck\": {\n      %s\n    }\n  }\n}", section, fmt.Sprintf(fields, args...))
	}
	return []recipe{
		{"Claude Code", tr("Run this in a terminal."), "claude mcp add --transport http serialdeck " + url},
		{"Codex", tr("Run this in a terminal."), "codex mcp add serialdeck --url " + url},
		{"Cursor", tr("Put this in %s.", "~/.cursor/mcp.json"), file("mcpServers", `"url": %s`, quoted(url))},
		{"VS Code", tr("Put this in %s.", ".vscode/mcp.json"), file("servers", `"type": "http", "url": %s`, quoted(url))},
		{
			"Claude Desktop", tr("Put this in %s.", "claude_desktop_config.json"),
			file("mcpServers", "\"command\": %s,\n      \"args\": [\"stdio\", \"--bind\", %s]", quoted(program), quoted(address)),
		},
	}
}

func (w *Window) showSetup(server Server) {
	address, on, _ := server.State()
	program, err := os.Executable()
	w.report(err)
	all := recipes(address, program)
	text, choose, copyButton := paragraph(""), widget.NewSelect(nil, nil), primaryButton(tr("Copy"))
	text.TextStyle.Monospace, text.Selectable = true, true
	box := container.NewVScroll(text)
	box.SetMinSize(fyne.NewSize(580, 150))
	s := w.showSheet(tr("Connect an assistant"), container.NewVBox(choose, box), copyButton)
	s.dismiss.SetText(tr("Close"))
	for _, r := range all {
		choose.Options = append(choose.Options, r.client)
	}
	choose.OnChanged = func(string) {
		r := all[choose.SelectedIndex()]
		if text.SetText(r.text); !on {
			r.where += " " + tr("Then turn the HTTP server on.")
		}
		s.say(r.where, nil)
	}
	choose.SetSelectedIndex(0)
	copyButton.OnTapped = func() {
		w.app.Clipboard().SetContent(text.Text)
		s.say(tr("Copied.")+" "+all[choose.SelectedIndex()].where, nil)
	}
}
