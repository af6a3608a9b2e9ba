package tools

import (
	"context"
	"fmt"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"serialdeck/mcp/internal/jsontext"
)

type none struct{}

// lineArgs are line settings with no default of their own.
type lineArgs struct {
	BaudRate    int    `arg:"baud_rate" range:"1,12000000" help:"Bits a second."`
	DataBits    int    `arg:"data_bits" range:"5,8"`
	StopBits    int    `arg:"stop_bits" range:"1,2"`
	Parity      string `arg:"parity" choices:"None,Odd,Even,Mark,Space"`
	FlowControl string `arg:"flow_control" choices:"None,Software,Hardware" help:"Software is XON/XOFF, Hardware is RTS/CTS."`
}

type connectArgs struct {
	Port string `arg:"port,required" range:"1,1024" help:"A name such as COM3 or /dev/ttyUSB0, listed or not."`
	lineArgs
}

type levelArgs struct {
	Value bool `arg:"value,required" help:"True asserts the line."`
}

func portTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "list_ports", Nature: Observes, errors: rpcErrors, OnlyOverTCP: true,
			Description: "List the serial ports, with their USB identity.",
		}, listPorts),
		declare(Tool{
			Name: "connect", Nature: Acts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Open a port in place of the active one. Settings left out come from the config (115200 8N1 as " +
				"shipped). " +
				"A port that is open with the same settings is selected, not reopened.",
		}, connect),
		declare(Tool{
			Name: "disconnect", Nature: Adjusts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Close the active port.",
		}, disconnect),
		declare(Tool{
			Name: "set_dtr", Nature: Acts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Set the DTR line at once. On many boards this causes a reset.",
		},
			func(ctx context.Context, c *call, a levelArgs) (*result, error) {
				return c.setLine(ctx, "DTR", a.Value, session.Control{DTR: &a.Value})
			}),
		declare(Tool{
			Name: "set_rts", Nature: Acts, errors: rpcErrors, OnlyOverTCP: true,
			Description: "Set the RTS line at once. On many boards this causes a reset.",
		},
			func(ctx context.Context, c *call, a levelArgs) (*result, error) {
				return c.setLine(ctx, "RTS", a.Value, session.Control{RTS: &a.Value})
			}),
	}
}

func listPorts(_ context.Context, c *call, _ none) (*result, error) {
	type listed struct {
		Name         string `json:"name"`
		Description  string `json:"description"`
		Manufacturer string `json:"manufacturer"`
		VID          string `json:"vid,omitempty"`
		PID          string `json:"pid,omitempty"`
		SerialNumber string `json:"serial_number,omitempty"`
	}
	infos, err := c.Hub.Driver.List()
	ports := make([]listed, len(infos))
	for i, p := range infos {
		ports[i] = listed{p.Name, p.Description, p.Manufacturer, p.VID, p.PID, p.SerialNumber}
	}
	return text(jsontext.Pretty(ports)), err
}

func connect(ctx context.Context, c *call, a connectArgs) (*result, error) {
	request, err := c.RequestFor(a.Port)
	if err != nil {
		return nil, err
	}
	request.Line, request.Replace = uart.Settings(a.lineArgs), true
	p, err := c.client.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	limits := p.Target().Limits()
	speed := noteIf(limits.DataOnly == "", " at %d baud", p.Status().Applied.BaudRate)
	return addNotes(text("Connected to "+a.Port+speed), limits.Note), nil
}

func disconnect(ctx context.Context, c *call, _ none) (*result, error) {
	p, err := c.client.PortFor(ctx)
	if p == nil {
		return text("Disconnected (no port was open)"), err
	}
	return text("Disconnected from " + p.Status().Name), c.client.Close(ctx, p)
}

func (c *call) setLine(ctx context.Context, name string, level bool, control session.Control) (*result, error) {
	target, err := c.client.Resolve(ctx, "")
	if err != nil {
		return nil, err
	}
	err = c.client.SetControl(ctx, target, control)
	return addNotes(text(fmt.Sprintf("%s set to %t", name, level)), target.Limits().Note), err
}
