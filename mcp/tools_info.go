package mcp

import (
	"context"
	"fmt"
	"serialdeck/core/audit"
	"serialdeck/core/lines"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

type accessLogArgs struct {
	Limit int `arg:"limit" default:"50" range:"1,500"`
}

func infoTools() []tool {
	return []tool{
		declare(tool{
			name: "status", nature: observes, twinned: true,
			description: "Report the connection, the number of clients and the bytes that AI clients have moved.",
		}, status),
		declare(tool{
			name: "get_access_log", nature: observes,
			description: "List recent connections and tool calls of all clients, oldest first.",
		}, getAccessLog),
		declare(tool{
			name: "get_device_info", nature: observes,
			description: "Identify this server and its state.",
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

func status(_ context.Context, c *call, _ none) (*protocol.CallToolResult, error) {
	var report statusReport
	connection, roster := &report.Connection, c.Hub.Roster()
	connection.Port = "N/A"
	for _, p := range roster.Ports {
		s := p.Status()
		connection.GUIConnected = connection.GUIConnected || s.ByEngineer && s.State.Live()
		if p != roster.Active {
			continue
		}
		if connection.ActivePort = &s.Name; s.ByAI && s.State.Live() {
			connection.AIConnected, connection.Port, connection.BaudRate = true, s.Name, s.Applied.BaudRate
		}
	}
	report.MCP.ActiveClients = len(c.Hub.Clients())
	report.Counters.Sent, report.Counters.Received = c.Hub.Traffic()
	return text(pretty(report)), nil
}

func getAccessLog(_ context.Context, c *call, a accessLogArgs) (*protocol.CallToolResult, error) {
	type row struct {
		Time string `json:"time"`
		audit.Entry
	}
	entries, _ := c.Log.Last(a.Limit)
	rows := make([]row, len(entries))
	for i, e := range entries {
		rows[i] = row{e.Time.Format(lines.TimeLayout), e}
	}
	return text(fmt.Sprintf("Active clients: %d\n\nAccess Log (last %d):\n%s", len(c.Hub.Clients()), len(rows), pretty(rows))), nil
}

func getDeviceInfo(_ context.Context, c *call, _ none) (*protocol.CallToolResult, error) {
	state := "Disconnected"
	if p := c.Hub.Roster().Active; p != nil && p.Status().State.Live() {
		state = "Connected"
	}
	_, total := c.Log.Last(0)
	return text(fmt.Sprintf("Device: SerialRUN (its API, served by SerialDeck %s)\nStatus: %s\nActive clients: %d\n"+
		"Total access log entries: %d\nServer: MCP v%s\nProtocol: JSON-RPC over TCP",
		c.Version, state, len(c.Hub.Clients()), total, dialectVersion)), nil
}
