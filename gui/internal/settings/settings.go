// Package settings is the side panel with every setting: the port's on one tab, and the app's on another.
package settings

import (
	"serialdeck/core/config"
	"serialdeck/gui/internal/history"
	"serialdeck/gui/internal/kit"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// Panel implements kit.View.
type Panel struct{}

// Name implements kit.View.
func (Panel) Name() string { return "settings" }

// Title implements kit.View.
func (Panel) Title() string { return kit.Tr("Settings") }

// Build implements kit.View.
func (Panel) Build(s *kit.Scope) fyne.CanvasObject {
	portTitle := kit.Tr("New ports")
	if s.Port != nil {
		portTitle = kit.Tr("This port")
	}
	tabs := container.NewAppTabs(
		container.NewTabItem(portTitle, kit.FormScroll(container.NewPadded(portSettings(s)))),
		container.NewTabItem(kit.Tr("App"), kit.FormScroll(container.NewPadded(appSettings(s)))),
	)
	tabs.SelectIndex(s.SettingsTab)
	tabs.OnSelected = func(*container.TabItem) { s.SettingsTab = tabs.SelectedIndex() }
	return tabs
}

func group(title string, controls ...fyne.CanvasObject) fyne.CanvasObject {
	return container.NewVBox(append(append([]fyne.CanvasObject{kit.Heading(title)}, controls...),
		widget.NewSeparator())...)
}

// portSettings shows only what applies to the port.
func portSettings(s *kit.Scope) fyne.CanvasObject {
	line := group(kit.Tr("Line"), kit.Form(s.LineRows()...),
		container.NewHBox(s.KeyCheck("dtr", "DTR"), s.KeyCheck("rts", "RTS")),
		s.KeyCheck("rs485", kit.Tr("RS-485 direction by RTS")))
	sending := group(kit.Tr("Sending"), kit.Form(kit.Labelled(kit.Tr("Line ending"), s.LineEndingSelect()),
		s.KeyRow(kit.Tr("Pause per byte (ms)"), "char_delay_ms"), s.KeyRow(kit.Tr("Pause per line (ms)"), "line_delay_ms")),
		s.KeyCheck("auto_reconnect", kit.Tr("Reconnect when the device returns")))
	keep, automation := s.KeyCheck(config.HistoryKey, kit.Tr("Keep the traffic on disk")), automationSettings(s)
	s.Mirror(func() {
		kit.SetVisible(line, s.Port.HasLine())
		for _, ofDevices := range []fyne.CanvasObject{sending, keep, automation} {
			kit.SetVisible(ofDevices, !s.Status().IsRecording())
		}
	})
	return container.NewVBox(line, sending,
		group(kit.Tr("Log"), kit.Form(s.KeyRow(kit.Tr("Encoding"), "encoding")),
			container.NewHBox(s.KeyCheck("show_timestamp", kit.Tr("Times")), s.KeyCheck("auto_scroll", kit.Tr("Auto-scroll"))),
			s.KeyCheck("delta_time", kit.Tr("Times count from the line before")),
			s.KeyCheck("cr_breaks_line", kit.Tr("A lone CR starts a new line")),
			s.KeyCheck("rx_auto_aggregate", kit.Tr("Start a new row after a pause")),
			kit.Form(s.KeyRow(kit.Tr("Pause (ms)"), "rx_aggregate_ms"))),
		group(kit.Tr("History"), keep,
			kit.Form(s.KeyRow(kit.Tr("A boot's first line"), "boot_pattern"))),
		group(kit.Tr("Terminal"),
			kit.Form(s.KeyRow(kit.Tr("Enter sends"), "enter_sends"), s.KeyRow(kit.Tr("Backspace sends"), "backspace_sends")),
			s.KeyCheck("lf_returns", kit.Tr("A lone LF also returns")), s.KeyCheck("local_echo", kit.Tr("Show what I type"))),
		automation)
}

func automationSettings(s *kit.Scope) fyne.CanvasObject {
	return container.NewVBox(
		group(kit.Tr("Auto-send"),
			kit.Form(
				kit.Labelled(kit.Tr("Message"), kit.Stretch(nil, s.KeyField(kit.Tr("Message"), "auto_send_payload"),
					s.KeyCheck("auto_send_hex", kit.Tr("Hex")))),
				s.KeyRow(kit.Tr("Every (ms)"), "auto_send_interval_ms")),
			s.KeyCheck(config.AutoSendKey, kit.Tr("Send repeatedly"))),
		group(kit.Tr("Auto-reply"),
			kit.Form(s.KeyRow(kit.Tr("On text"), "auto_reply_pattern"), s.KeyRow(kit.Tr("Reply with"), "auto_reply_response")),
			s.KeyCheck(config.AutoReplyKey, kit.Tr("Reply automatically"))),
		group("Modbus",
			kit.Form(s.KeyRow(kit.Tr("Framing"), "modbus_framing"), s.KeyRow(kit.Tr("Time-out (ms)"), "modbus_timeout_ms")),
			s.KeyCheck("modbus_local_echo", kit.Tr("The RS-485 adapter echoes requests")),
			s.KeyCheck("modbus_any_slave_id", kit.Tr("Allow slave ids up to 255"))),
	)
}

func appSettings(s *kit.Scope) fyne.CanvasObject {
	system := kit.Choice{Label: kit.Tr("As the system"), Value: "system"}
	return container.NewVBox(
		group(kit.Tr("Appearance"), kit.Form(
			s.KeyRow(kit.Tr("Language"), "language", system, kit.Choice{Label: "English", Value: "en"},
				kit.Choice{Label: "简体中文", Value: "zh-CN"}),
			s.KeyRow(kit.Tr("Theme"), "theme", system, kit.Choice{Label: kit.Tr("Light"), Value: "light"},
				kit.Choice{Label: kit.Tr("Dark"), Value: "dark"}),
			s.KeyRow(kit.Tr("Text size"), "font_size"))),
		group(kit.Tr("All ports"),
			kit.Form(s.KeyRow(kit.Tr("Scrollback (MiB)"), "scrollback_mb"), s.KeyRow(kit.Tr("Editor"), "editor")),
			s.KeyCheck("keep_input", kit.Tr("Keep the input after sending")),
			s.KeyCheck("copy_on_select", kit.Tr("Selecting in the terminal copies"))),
		group(kit.Tr("History of all devices"),
			kit.Form(s.KeyRow(kit.Tr("Disk (MiB)"), "history_mb"), s.KeyRow(kit.Tr("Keep for (days)"), "history_days")),
			container.NewHBox(kit.NewButton(kit.Tr("Forget all history…"), nil, func() { history.AskForgetAll(s.Host) }))),
	)
}
