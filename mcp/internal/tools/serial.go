package tools

import (
	"context"
	"errors"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app"
	"serialdeck/core/base/notify"
	"serialdeck/core/bus/poll"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/session"
	"slices"
	"strings"
)

type serialOpenArgs struct {
	Port        string  `arg:"port,required" range:"1,1024" help:"A device such as COM3, a profile, tcp://HOST:PORT, rfc2217://HOST:PORT or modbus://HOST."`
	BaudRate    *int    `arg:"baud_rate" default:"115200" range:"1,12000000"`
	DataBits    *int    `arg:"data_bits" default:"8" range:"5,8"`
	StopBits    *int    `arg:"stop_bits" default:"1" range:"1,2"`
	Parity      *string `arg:"parity" default:"none" choices:"none,odd,even,mark,space"`
	FlowControl *string `arg:"flow_control" default:"none" choices:"none,software,hardware"`
	TimeoutMs   *int    `arg:"timeout_ms" default:"1000" range:"1,600000" help:"How long a write may stall."`
}

type serialConfigureArgs struct {
	BaudRate    int    `arg:"baud_rate" range:"1,12000000"`
	DataBits    int    `arg:"data_bits" range:"5,8"`
	StopBits    int    `arg:"stop_bits" range:"1,2"`
	Parity      string `arg:"parity" choices:"none,odd,even,mark,space"`
	FlowControl string `arg:"flow_control" choices:"none,software,hardware"`
	TimeoutMs   int    `arg:"timeout_ms" range:"1,600000" help:"How long a write may stall."`
	portArg
}

type reconnectArgs struct {
	Force bool `arg:"force" default:"false" help:"Accept what may be another device."`
	portArg
}

type lendArgs struct {
	Action string `arg:"action,required" choices:"release,reclaim"`
	portArg
}

type flushArgs struct {
	Direction string `arg:"direction" default:"both" choices:"input,output,both"`
	portArg
}

type controlArgs struct {
	DTR     *bool `arg:"dtr" json:"dtr,omitempty"`
	RTS     *bool `arg:"rts" json:"rts,omitempty"`
	BreakMs *int  `arg:"break_ms" range:"0,10000" json:"break_ms,omitempty"`
	portArg `json:"-"`
}

func serialPortTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_list_ports", Nature: Observes, errors: faultsAsResults,
			Description: "List the serial ports with their USB VID, PID and serial number.",
		}, serialListPorts),
		declare(Tool{
			Name: "serial_status", Nature: Observes, errors: faultsAsResults,
			Description: "Start here. Lists the ports with their state and settings, running and ended jobs, and devices " +
				"that have a history.",
		}, serialStatus),
		declare(Tool{
			Name: "serial_open", Nature: Acts, errors: faultsAsResults,
			Description: "Open a port and make it yours; others stay open. An open one is only selected, unless you give " +
				"other settings.",
		}, serialOpen),
		declare(Tool{
			Name: "serial_reconnect", Nature: Acts, errors: faultsAsResults,
			Description: "Reopen a disconnected or faulted port with its settings, " +
				"following its USB serial number to a new name. Nothing is replayed.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a reconnectArgs) (*result, error) {
				err := c.client.Reconnect(ctx, t.Port, a.Force)
				return fields(c.report(t.Port)), err
			})),
		declare(Tool{
			Name: "serial_close", Nature: Adjusts, errors: faultsAsResults,
			Description: "Close a port.",
		}, onPort(serialClose)),
		declare(Tool{
			Name: "serial_configure", Nature: Acts, errors: faultsAsResults,
			Description: "Change one or more line settings of an open port at once.",
		}, onPort(serialConfigure)),
		declare(Tool{
			Name: "serial_lend", Nature: Acts, errors: faultsAsResults,
			Description: "Free the port for another program, and take it back with its settings and scrollback.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a lendArgs) (*result, error) {
				var err error
				if a.Action == "release" {
					err = c.client.Lend(ctx, t.Port)
				} else {
					err = c.client.Reconnect(ctx, t.Port, false)
				}
				return fields(c.report(t.Port)), err
			})),
		declare(Tool{
			Name: "serial_flush", Nature: Adjusts, errors: faultsAsResults,
			Description: "Drop unread input, unsent output or both. History keeps everything.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a flushArgs) (*result, error) {
				return fields(struct {
					Direction string `json:"direction"`
				}{a.Direction}), c.client.Flush(ctx, t, a.Direction != "output", a.Direction != "input")
			})),
		declare(Tool{
			Name: "serial_set_control", Nature: Acts, errors: faultsAsResults,
			Description: "Set DTR or RTS, or send a break. On many boards this causes a reset.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a controlArgs) (*result, error) {
				err := c.client.SetControl(ctx, t, session.Control{
					DTR: a.DTR, RTS: a.RTS, Break: notify.Millis(valueOr(a.BreakMs, 0)),
				})
				return addNotes(fields(a), t.Limits().Note), err
			})),
	}
}

func (a portArg) portName() string { return a.Port }

// onPort resolves the port of a handler that needs one.
func onPort[A interface{ portName() string }](handle func(context.Context, *call, session.Target, A) (*result, error),
) func(context.Context, *call, A) (*result, error) {
	return func(ctx context.Context, c *call, a A) (*result, error) {
		target, err := c.client.Resolve(ctx, a.portName())
		if err != nil {
			return nil, err
		}
		return handle(ctx, c, target, a)
	}
}

// onNamedPort is onPort for a tool that transmits.
// If the caller named no port and several are open, the result says which one was used.
func onNamedPort[A interface{ portName() string }](handle func(context.Context, *call, session.Target, A) (*result,
	error),
) func(context.Context, *call, A) (*result, error) {
	return onPort(func(ctx context.Context, c *call, t session.Target, a A) (*result, error) {
		answer, err := handle(ctx, c, t, a)
		if err != nil {
			return answer, err
		}
		return c.withPortUsed(answer, t.Port, a.portName()), nil
	})
}

func (c *call) withPortUsed(answer *result, used *session.Port, named string) *result {
	isAnother := func(p *session.Port) bool { return p != used && p.Status().State.Live() }
	if named == "" && !c.Compact && slices.ContainsFunc(c.Hub.Roster().Ports, isAnother) {
		annotate(answer, "port_used", "On your port, "+used.Name()+".")
	}
	return answer
}

func (a serialConfigureArgs) check() error {
	if a == (serialConfigureArgs{portArg: a.portArg}) {
		return errors.New("give at least one of baud_rate, data_bits, stop_bits, parity, flow_control and timeout_ms")
	}
	return nil
}

func (a controlArgs) check() error {
	if a.DTR == nil && a.RTS == nil && a.BreakMs == nil {
		return errors.New("give at least one of dtr, rts and break_ms")
	}
	return nil
}

// lineOf takes this family's lower-case names.
func lineOf(baud, dataBits, stopBits int, parity, flow string) uart.Settings {
	capital := func(word string) string { return strings.ToUpper(word[:min(len(word), 1)]) + word[min(len(word), 1):] }
	return uart.Settings{
		BaudRate: baud, DataBits: dataBits, StopBits: stopBits, Parity: capital(parity), FlowControl: capital(flow),
	}
}

const available = "available"

type portReport struct {
	port.Info
	Profile   string        `json:"profile,omitempty"`
	State     session.State `json:"state"`
	Active    bool          `json:"active"`
	LastError *string       `json:"last_error"`
	*uart.Settings
	TimeoutMs int64 `json:"timeout_ms,omitempty"`
	// Note says which settings may have no effect on a network port.
	Note string `json:"note,omitempty"`
	// Task names the task that has the port.
	Task string `json:"task,omitempty"`
	// HistoryFault says why the port's history is not being written.
	HistoryFault string `json:"history_fault,omitempty"`
	// Modbus has the counters of each slave that has been asked.
	Modbus []poll.Counters `json:"modbus,omitempty"`
	// Alarms are the latest that the engineer has not acknowledged.
	Alarms []alarmReport `json:"alarms,omitempty"`
}

func (c *call) report(p *session.Port) portReport {
	s := p.Status()
	s.Applied.Parity, s.Applied.FlowControl = strings.ToLower(s.Applied.Parity), strings.ToLower(s.Applied.FlowControl)
	r := portReport{
		Info: s.Info, State: s.State, Active: p == c.client.Port(), Settings: &s.Applied,
		TimeoutMs: s.WriteTimeout.Milliseconds(),
	}
	r.Note, r.Task, r.Profile = p.Target().Limits().Note, s.Task, app.ProfileOf(p)
	if fault := recorder.StatusOf(p).Fault; fault != nil {
		r.HistoryFault = fault.Error()
	}
	if s.Fault != nil {
		r.LastError = new(s.Fault.Error())
	}
	return r
}

func serialListPorts(_ context.Context, c *call, _ none) (*result, error) {
	ports, err := c.Hub.Driver.List()
	return fields(struct {
		Ports []port.Info `json:"ports"`
	}{append([]port.Info{}, ports...)}), err
}

func serialStatus(ctx context.Context, c *call, _ none) (*result, error) {
	status := struct {
		ActivePort *string       `json:"active_port"`
		Ports      []portReport  `json:"ports"`
		Jobs       []jobReport   `json:"jobs"`
		Ended      []endedReport `json:"ended_jobs"`
		History    []keptReport  `json:"history"`
	}{Ports: []portReport{}, Jobs: c.reportJobs()}
	var historyNote, jobsNote string
	status.History, historyNote = c.reportKept(ctx)
	status.Ended, jobsNote = c.reportEnded()
	listed, err := c.Hub.ListPorts(ctx)
	for _, p := range c.Hub.Roster().Ports {
		r := c.report(p)
		if r.State == session.Closed {
			continue
		}
		r.Modbus, r.Alarms = c.PLC.Counters(p), reportAlarms(c.PLC.Alarms(p))
		status.Ports = append(status.Ports, r)
		if r.Active {
			status.ActivePort = &r.Name
		}
		listed = slices.DeleteFunc(listed, func(info port.Info) bool {
			return info.Name == port.Canonical(r.Name) && info.Identity() == r.Identity()
		})
	}
	for _, info := range listed {
		status.Ports = append(status.Ports, portReport{Info: info, State: available})
	}
	return addNotes(fields(status), historyNote, jobsNote), err
}

func serialOpen(ctx context.Context, c *call, a serialOpenArgs) (*result, error) {
	request, err := c.RequestFor(a.Port)
	if err != nil {
		return nil, err
	}
	request.Line = lineOf(valueOr(a.BaudRate, 0), valueOr(a.DataBits, 0), valueOr(a.StopBits, 0),
		valueOr(a.Parity, ""), valueOr(a.FlowControl, ""))
	request.Default, request.WriteTimeout = request.Default.Or(uart.Default), notify.Millis(valueOr(a.TimeoutMs, 0))
	p, err := c.client.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	return addNotes(fields(c.report(p)), noteIf(p.Status().IsRecording(), "%s", p.Target().Limits().Note)), nil
}

func serialClose(ctx context.Context, c *call, t session.Target, _ portArg) (*result, error) {
	report := c.report(t.Port)
	report.Active = false
	if report.State != session.Disconnected {
		report.State = available
	}
	return fields(report), c.client.Close(ctx, t.Port)
}

func serialConfigure(ctx context.Context, c *call, t session.Target, a serialConfigureArgs) (*result, error) {
	err := c.client.Configure(ctx, t, lineOf(a.BaudRate, a.DataBits, a.StopBits, a.Parity, a.FlowControl),
		notify.Millis(a.TimeoutMs))
	return fields(c.report(t.Port)), err
}
