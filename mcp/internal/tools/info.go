package tools

import (
	"context"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/record/audit"
	"serialdeck/core/record/lines"
	"serialdeck/mcp/internal/jsontext"
)

type accessLogArgs struct {
	Limit int `arg:"limit" default:"50" range:"1,500"`
}

func infoTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "status", Nature: Observes, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Report the connection, the number of clients and the bytes that AI clients have moved.",
		}, status),
		declare(Tool{
			Name: "get_access_log", Nature: Observes, OnlyOverTCP: true, errors: rpcErrors,
			Description: "List all clients' recent connections and calls, oldest first.",
		}, getAccessLog),
		declare(Tool{
			Name: "get_device_info", Nature: Observes, OnlyOverTCP: true, errors: rpcErrors,
			Description: "Identify this server and its state.",
		}, getDeviceInfo),
	}
}

type statusReport struct {
	Connection struct {
		GUIConnected bool    `json:"gui_connected"`
		AIConnected  bool    `json:"ai_connected"`
		Port         string  `json:"port"`
		BaudRate     int     `json:"baud_rate"`
		ActivePort   *string `json:"active_port"`
	} `json:"connection"`
	MCP struct {
		ActiveClients int `json:"active_clients"`
	} `json:"mcp"`
	Counters struct {
		Sent     int64 `json:"ai_tx_bytes"`
		Received int64 `json:"ai_rx_bytes"`
	} `json:"counters"`
}

func status(_ context.Context, c *call, _ none) (*result, error) {
	var report statusReport
	connection, roster := &report.Connection, c.Hub.Roster()
	connection.Port = "N/A"
	for _, p := range roster.Ports {
		s := p.Status()
		connection.GUIConnected = connection.GUIConnected || s.OpenedBy.Has(access.Engineer) && s.State.Live()
		if p != c.client.Port() {
			continue
		}
		connection.ActivePort = &s.Name
		if s.OpenedBy.Has(access.Assistant) && s.State.Live() {
			connection.AIConnected, connection.Port, connection.BaudRate = true, s.Name, s.Applied.BaudRate
		}
	}
	report.MCP.ActiveClients = len(c.Hub.Clients())
	report.Counters.Sent, report.Counters.Received = c.Hub.Traffic()
	return text(jsontext.Pretty(report)), nil
}

func getAccessLog(_ context.Context, c *call, a accessLogArgs) (*result, error) {
	type row struct {
		Time string `json:"time"`
		audit.Entry
	}
	entries, _ := c.Log.Last(a.Limit)
	rows := make([]row, len(entries))
	for i, e := range entries {
		rows[i] = row{e.Time.Format(lines.TimeLayout), e}
	}
	return text(fmt.Sprintf("Active clients: %d\n\nAccess Log (last %d):\n%s", len(c.Hub.Clients()), len(rows),
		jsontext.Pretty(rows))), nil
}

func getDeviceInfo(_ context.Context, c *call, _ none) (*result, error) {
	state := "Disconnected"
	if p := c.client.Port(); p != nil && p.Status().State.Live() {
		state = "Connected"
	}
	_, total := c.Log.Last(0)
	return text(fmt.Sprintf("Device: SerialRUN (its API, served by SerialDeck %s)\nStatus: %s\nActive clients: %d\n"+
		"Total access log entries: %d\nServer: MCP v%s\nProtocol: JSON-RPC over TCP",
		c.Version, state, len(c.Hub.Clients()), total, DialectVersion)), nil
}
