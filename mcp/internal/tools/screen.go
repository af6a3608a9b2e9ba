package tools

import (
	"context"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/terminal"
	"serialdeck/core/session"
	"strings"
)

type screenArgs struct {
	Keys     []string `arg:"keys" range:"1,4096" help:"Names: enter, escape, tab, backspace, space, up, down, left, right, home, end, page_up, page_down, insert, delete, f1, ctrl_c, alt_x. Anything else is typed; to type a name, split it: [\"en\",\"d\"]."`
	SettleMs int      `arg:"settle_ms" default:"200" limit:"0,10000" help:"The quiet to wait for after the keys."`
	portArg
}

func screenTool() Tool {
	return declare(Tool{
		Name: "serial_screen", Nature: Acts, errors: faultsAsResults,
		Description: "Return the terminal screen, after pressing any keys. For vi, top and menus. Rows and columns " +
			"count from 0.",
	}, onPort(serialScreen))
}

func serialScreen(ctx context.Context, c *call, t session.Target, a screenArgs) (*result, error) {
	if len(a.Keys) > 0 {
		if err := terminal.Press(ctx, c.client, t, a.Keys, notify.Millis(a.SettleMs)); err != nil {
			return nil, err
		}
	}
	err := terminal.Of(t.Port).CatchUp(ctx)
	screen := terminal.Of(t.Port).Snapshot()
	var report struct {
		Lines  []string `json:"lines"`
		Cursor struct {
			Row    int `json:"row"`
			Column int `json:"column"`
		} `json:"cursor"`
	}
	report.Lines, report.Cursor.Row, report.Cursor.Column = screen.Lines(), screen.Y, screen.X
	for i, line := range report.Lines {
		report.Lines[i] = withoutMarkers(line)
	}
	return structured(report, strings.Join(report.Lines, "\n")), err
}
