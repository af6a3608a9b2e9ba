package gui

import (
	"serialdeck/core/config"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

func (w *Window) settingsPanel() fyne.CanvasObject {
	return container.NewVScroll(container.NewPadded(container.NewVBox(
		heading(tr("This port")),
		form(
			w.keyRow(tr("Encoding"), "encoding"),
			w.keyRow(tr("Pause per byte (ms)"), "char_delay_ms"),
			w.keyRow(tr("Pause per line (ms)"), "line_delay_ms"),
		),
		w.keyCheck("auto_reconnect", tr("Reconnect when the device returns")),
		widget.NewSeparator(),
		w.keyCheck(config.AutoSendKey, tr("Send repeatedly")),
		form(
			formRow{tr("Message"), stretch(nil, w.keyField("auto_send_payload"), w.keyCheck("auto_send_hex", tr("Hex")))},
			w.keyRow(tr("Every (ms)"), "auto_send_interval_ms"),
		),
		widget.NewSeparator(),
		w.keyCheck(config.AutoReplyKey, tr("Reply automatically")),
		form(w.keyRow(tr("On text"), "auto_reply_pattern"), w.keyRow(tr("Reply with"), "auto_reply_response")),
		widget.NewSeparator(),
		heading(tr("Modbus on this port")),
		form(w.keyRow(tr("Framing"), "modbus_framing"), w.keyRow(tr("Time-out (ms)"), "modbus_timeout_ms")),
		w.keyCheck("modbus_local_echo", tr("The RS-485 adapter echoes requests")),
		widget.NewSeparator(),
		heading(tr("All ports")),
		form(
			formRow{tr("Language"), w.keySelect("language", choice{tr("As the system"), "system"}, choice{"English", "en"}, choice{"简体中文", "zh-CN"})},
			formRow{tr("Theme"), w.keySelect("theme", choice{tr("As the system"), "system"}, choice{tr("Light"), "light"}, choice{tr("Dark"), "dark"})},
			w.keyRow(tr("Text size"), "font_size"), w.keyRow(tr("Scrollback (MiB)"), "scrollback_mb"),
		),
		container.NewGridWithColumns(2, widget.NewButton(tr("Quick commands…"), w.editQuickCommands), widget.NewButton(tr("Highlights…"), w.editHighlights)),
		w.keyCheck("delta_time", tr("Times count from the line before")),
		w.keyCheck("cr_breaks_line", tr("A lone CR starts a new line")),
		w.keyCheck("lf_returns", tr("Terminal: a lone LF also returns")),
		w.keyCheck("local_echo", tr("Terminal: show what I type")),
		w.keyCheck("keep_input", tr("Keep the input after sending")),
		w.keyCheck("rx_auto_aggregate", tr("Start a new row after a pause")),
		form(w.keyRow(tr("Pause (ms)"), "rx_aggregate_ms")),
	)))
}
