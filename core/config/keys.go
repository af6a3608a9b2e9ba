// Package config declares every setting once, in Keys, and stores the values.
// Validation, the config tools, the file, the widgets and the reference page
// are all driven by that table.
//
// Invariants:
//   - Every file has a version. One from a newer release is left as it is, and a damaged one is kept aside.
//   - A save changes what is on the disk then, under a lock, so two instances keep each other's changes.
//   - An AI mode that cannot be read counts as read-only.
package config

import (
	"fmt"
	"reflect"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/text/codec"
	"strings"
)

// Values is every setting as one port sees it.
type Values struct {
	App
	PortSettings
}

// App holds the settings that all ports share, and the defaults of those that View lists.
type App struct {
	HexMode                bool
	ShowTimestamp          bool
	AutoScroll             bool
	KeepInput              bool
	Aggregate              bool
	AggregateMs            int
	ScrollbackMB           int
	HistoryMB, HistoryDays int
	Theme, Language        string
	FontSize               int
	Terminal               bool
	DeltaTime              bool
	CRBreaks               bool
	LFReturns              bool
	LocalEcho              bool
	CopyOnSelect           bool
	Editor                 string
}

// PortSettings holds the settings that each port has for itself.
type PortSettings struct {
	// Line is wanted. An open port keeps its applied settings until it is reopened.
	Line                       uart.Settings
	Lines                      uart.Lines
	RS485                      bool
	LineEnding                 string
	AutoLineEnding             bool
	Encoding                   codec.Encoding
	CharDelayMs                int
	LineDelayMs                int
	AutoSend                   bool
	AutoSendIntervalMs         int
	AutoSendPayload            string
	AutoSendHex                bool
	AutoReply                  bool
	AutoReplyPattern           string
	AutoReplyResponse          string
	AutoReconnect              bool
	ModbusTimeoutMs            int
	ModbusFraming              string
	ModbusLocalEcho            bool
	ModbusAnySlave             bool
	EnterSends, BackspaceSends string
	FrameFormat                string
	ListenOnly                 bool
	KeepHistory                bool
	BootPattern                string
}

// Scope says whom a key belongs to and when it takes effect.
type Scope uint8

// The scopes.
const (
	Shared     Scope = iota // All ports, at once.
	PerPort                 // One port, at once.
	OnOpen                  // One port, when it is next opened.
	Window                  // All ports, at once; tools neither see nor change it.
	PortWindow              // One port, at once; tools neither see nor change it.
)

// Key describes one setting.
type Key struct {
	Name        string
	Scope       Scope
	Default     string
	Description string
	codec.Rule
	field func(*Values) any // A pointer into Values.
}

const maxText = 4096

func between(low, high float64) codec.Rule { return codec.Rule{Type: "integer", Min: low, Max: high} }
func oneOf(choices ...string) codec.Rule   { return codec.Rule{Type: "string", Choices: choices} }

var (
	flag = codec.Rule{Type: "boolean"}
	text = codec.Rule{Type: "string", Max: maxText}
)

// AutoSendKey is never stored: a start must not begin to transmit by itself.
const AutoSendKey = "auto_send_enabled"

// AutoEndingKey is off once the user has chosen a port's line ending.
const AutoEndingKey = "line_ending_auto"

// AdaptsLineEnding reports whether nobody has chosen a line ending.
func (p PortSettings) AdaptsLineEnding() bool { return p.AutoLineEnding && p.LineEnding == "CRLF" }

// AutoReplyKey turns auto-reply on.
const AutoReplyKey = "auto_reply_enabled"

// HistoryKey turns a port's history on.
const HistoryKey = "keep_history"

// Keys is the table of all settings.
var Keys = []Key{
	{
		"baud_rate", OnOpen, "115200", "Line speed in bits a second.", between(1, uart.MaxBaud),
		func(v *Values) any { return &v.Line.BaudRate },
	},
	{"data_bits", OnOpen, "8", "Bits in a character.", between(5, 8), func(v *Values) any { return &v.Line.DataBits }},
	{
		"stop_bits", OnOpen, "1", "Stop bits after a character.", between(1, 2),
		func(v *Values) any { return &v.Line.StopBits },
	},
	{
		"parity", OnOpen, uart.None, "Parity bit.", oneOf(uart.None, uart.Odd, uart.Even, uart.Mark, uart.Space),
		func(v *Values) any { return &v.Line.Parity },
	},
	{
		"flow_control", OnOpen, uart.None, "Software is XON/XOFF, Hardware is RTS/CTS.",
		oneOf(uart.None, uart.Software, uart.Hardware), func(v *Values) any { return &v.Line.FlowControl },
	},
	{"dtr", PerPort, "false", "Level of the DTR output.", flag, func(v *Values) any { return &v.Lines.DTR }},
	{
		"rts", PerPort, "false", "Level of the RTS output, unless RTS/CTS flow control drives it.", flag,
		func(v *Values) any { return &v.Lines.RTS },
	},
	{
		"rs485", PerPort, "false",
		"Let the driver switch a two-wire RS-485 transceiver with RTS. Most USB adapters do not need it.", flag,
		func(v *Values) any { return &v.RS485 },
	},
	{
		"line_ending", PerPort, "CRLF", "Added to sent text that does not end a line already.", oneOf(codec.LineEndings...),
		func(v *Values) any { return &v.LineEnding },
	},
	{
		AutoEndingKey, PortWindow, "true",
		"While line_ending is CRLF, the input line, serial_wait and scripts use what the device's prompt needs.", flag,
		func(v *Values) any { return &v.AutoLineEnding },
	},
	{
		"encoding", PerPort, "UTF-8", "Character set of the device's text, both ways.", oneOf(codec.Encodings...),
		func(v *Values) any { return &v.Encoding },
	},
	{
		"char_delay_ms", PerPort, "0", "Pause after each sent byte, for devices with a small buffer.", between(0, 1000),
		func(v *Values) any { return &v.CharDelayMs },
	},
	{
		"line_delay_ms", PerPort, "0", "Pause after each sent line.", between(0, 10000),
		func(v *Values) any { return &v.LineDelayMs },
	},
	{
		AutoSendKey, PerPort, "false", "Repeat auto_send_payload. Off at every start, and when the port closes.", flag,
		func(v *Values) any { return &v.AutoSend },
	},
	{
		"auto_send_interval_ms", PerPort, "1000", "Time between automatic sends.", between(10, 86_400_000),
		func(v *Values) any { return &v.AutoSendIntervalMs },
	},
	{
		"auto_send_payload", PerPort, "", "What auto-send repeats. Text gets line_ending.", text,
		func(v *Values) any { return &v.AutoSendPayload },
	},
	{
		"auto_send_hex", PerPort, "false", "Read auto_send_payload as hex bytes.", flag,
		func(v *Values) any { return &v.AutoSendHex },
	},
	{
		AutoReplyKey, PerPort, "false", "Answer each occurrence of auto_reply_pattern.", flag,
		func(v *Values) any { return &v.AutoReply },
	},
	{
		"auto_reply_pattern", PerPort, "", "Received text that triggers the reply; a plain substring.", text,
		func(v *Values) any { return &v.AutoReplyPattern },
	},
	{
		"auto_reply_response", PerPort, "", "The reply. It gets line_ending.", text,
		func(v *Values) any { return &v.AutoReplyResponse },
	},
	{
		"auto_reconnect", PerPort, "true", "Reopen a port that was opened in the window when its device returns.", flag,
		func(v *Values) any { return &v.AutoReconnect },
	},
	{
		"modbus_timeout_ms", PerPort, "200",
		"Wait from the end of a Modbus request to the first byte of its reply. A slave that proves slow gets more.",
		between(10, 10000), func(v *Values) any { return &v.ModbusTimeoutMs },
	},
	{
		"modbus_framing", PerPort, "RTU", "Modbus framing. RTU on a tcp:// port is RTU over TCP.",
		oneOf("RTU", "ASCII", "TCP"), func(v *Values) any { return &v.ModbusFraming },
	},
	{
		"modbus_local_echo", PerPort, "false",
		"Insist that the RS-485 adapter echoes what is sent. Without this, SerialDeck finds out.", flag,
		func(v *Values) any { return &v.ModbusLocalEcho },
	},
	{
		"modbus_any_slave_id", PerPort, "false", "Allow the slave ids 248 to 255, which the standard reserves.", flag,
		func(v *Values) any { return &v.ModbusAnySlave },
	},
	{"hex_mode", PerPort, "false", "Show traffic as hex with ASCII.", flag, func(v *Values) any { return &v.HexMode }},
	{
		"show_timestamp", PerPort, "false", "Show the time of each line.", flag,
		func(v *Values) any { return &v.ShowTimestamp },
	},
	{
		"auto_scroll", PerPort, "true", "Keep the newest traffic in view.", flag,
		func(v *Values) any { return &v.AutoScroll },
	},
	{
		"keep_input", Shared, "false", "Leave the input line filled after sending.", flag,
		func(v *Values) any { return &v.KeepInput },
	},
	{
		"rx_auto_aggregate", PerPort, "false",
		"Group received bytes into packets: a pause starts a new row and ends a push.", flag,
		func(v *Values) any { return &v.Aggregate },
	},
	{
		"rx_aggregate_ms", PerPort, "50", "The pause that ends a packet.", between(1, 10000),
		func(v *Values) any { return &v.AggregateMs },
	},
	{
		"theme", Shared, "system", "The window's colours.", oneOf("system", "light", "dark"),
		func(v *Values) any { return &v.Theme },
	},
	{
		"language", Shared, "system", "The window's language.", oneOf("system", "en", "zh-CN"),
		func(v *Values) any { return &v.Language },
	},
	{"font_size", Window, "13", "Size of the traffic's text.", between(8, 36), func(v *Values) any { return &v.FontSize }},
	{
		"terminal_mode", PortWindow, "false", "Show the emulated screen and send keys directly, unless hex_mode is on.",
		flag, func(v *Values) any { return &v.Terminal },
	},
	{
		"delta_time", PortWindow, "false", "Show the time since the line before in place of the time of day.", flag,
		func(v *Values) any { return &v.DeltaTime },
	},
	{
		"cr_breaks_line", PerPort, "false",
		"Every lone CR starts a new line, even in a progress line, and ends a line for serial_read.", flag,
		func(v *Values) any { return &v.CRBreaks },
	},
	{
		"lf_returns", PortWindow, "false", "On the emulated screen, a lone LF also returns to the left edge.", flag,
		func(v *Values) any { return &v.LFReturns },
	},
	{
		"local_echo", PortWindow, "false", "Show keys typed in terminal mode, for a device that does not echo.", flag,
		func(v *Values) any { return &v.LocalEcho },
	},
	{
		"enter_sends", PortWindow, "CR", "What Enter sends in the terminal.", oneOf("CR", "LF", "CRLF"),
		func(v *Values) any { return &v.EnterSends },
	},
	{
		"backspace_sends", PortWindow, "DEL", "What Backspace sends in the terminal: DEL is 7F, BS is 08.",
		oneOf("DEL", "BS"), func(v *Values) any { return &v.BackspaceSends },
	},
	{
		"frame_format", PortWindow, "", "The preset or saved format that the Frames view and serial_frames use.", text,
		func(v *Values) any { return &v.FrameFormat },
	},
	{
		"listen_only", PortWindow, "false", "Transmit nothing on the port, for anybody.", flag,
		func(v *Values) any { return &v.ListenOnly },
	},
	{
		"copy_on_select", Window, "true", "Selecting text in the terminal copies it.", flag,
		func(v *Values) any { return &v.CopyOnSelect },
	},
	{
		"editor", Window, "", "The command that opens a source file, with {file} and {line}. No shell runs it.", text,
		func(v *Values) any { return &v.Editor },
	},
	{
		"scrollback_mb", Window, "100",
		"Memory for each port's traffic, in MiB. The default holds a million 80-column lines.", between(1, 4096),
		func(v *Values) any { return &v.ScrollbackMB },
	},
	{
		HistoryKey, PortWindow, "true", "Keep the port's traffic on disk.", flag,
		func(v *Values) any { return &v.KeepHistory },
	},
	{
		"history_mb", Window, "2048", "Disk for the history of all devices together, in MiB.", between(1, 1<<20),
		func(v *Values) any { return &v.HistoryMB },
	},
	{
		"history_days", Window, "30", "History that is older than this is removed.", between(1, 36500),
		func(v *Values) any { return &v.HistoryDays },
	},
	{
		"boot_pattern", PortWindow, "", "A regular expression for the first line of a boot, besides the known ones.", text,
		func(v *Values) any { return &v.BootPattern },
	},
}

// Lookup finds a key by name, in any letter case.
func Lookup(name string) (Key, bool) {
	for _, key := range Keys {
		if strings.EqualFold(key.Name, strings.TrimSpace(name)) {
			return key, true
		}
	}
	return Key{}, false
}

// Must is Lookup for names that are written in the source.
func Must(name string) Key {
	key, ok := Lookup(name)
	if !ok {
		panic("config: no key " + name)
	}
	return key
}

// Defaults returns the value of every key as shipped.
func Defaults() Values {
	var v Values
	for _, key := range Keys {
		if err := key.Set(&v, key.Default); err != nil {
			panic(err)
		}
	}
	return v
}

// OfPort reports whether each port has its own value for the key.
func (k Key) OfPort() bool { return k.Scope != Shared && k.Scope != Window }

// OpenToTools reports whether assistants may see and change the key.
func (k Key) OpenToTools() bool { return k.Scope != Window && k.Scope != PortWindow }

// Get returns the key's bool, int or string.
func (k Key) Get(v Values) any { return reflect.ValueOf(k.field(&v)).Elem().Interface() }

// Text returns the key's value in the form that Set takes.
func (k Key) Text(v Values) string { return fmt.Sprint(k.Get(v)) }

// Set validates text and stores it in v.
func (k Key) Set(v *Values, text string) error {
	value, err := k.Parse(text)
	if err != nil {
		return fmt.Errorf("%s %w", k.Name, err)
	}
	field := reflect.ValueOf(k.field(v)).Elem()
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
	return nil
}
