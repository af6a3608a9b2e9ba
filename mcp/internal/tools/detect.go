package tools

import (
	"bytes"
	"context"
	"fmt"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/detect"
	"serialdeck/core/session"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/vt"
	"strings"
)

type detectArgs struct {
	BaudRates []int  `arg:"baud_rates" most:"32" limit:"50,12000000" help:"By default the usual ones."`
	Probe     string `arg:"probe" range:"0,256" help:"Text to send at each speed, with its own line ending. At a wrong speed the device gets other bytes. By default nothing is sent."`
	ListenMs  int    `arg:"listen_ms" limit:"50,10000" help:"At each speed: 1200, or 400 with a probe."`
	portArg
}

func detectTool() Tool {
	return declare(Tool{
		Name: "serial_detect", Nature: Acts, errors: allAsResults,
		Description: "Find an open port's speed and what is on it, in up to 15 s. It leaves the port at that speed; if " +
			"unsure, baud_rate is null and nothing changes.",
	}, onPort(serialDetect))
}

type detectReport struct {
	BaudRate *int        `json:"baud_rate"`
	Kind     detect.Kind `json:"kind"`
	Sample   string      `json:"sample"`
}

func serialDetect(ctx context.Context, c *call, t session.Target, a detectArgs) (*result, error) {
	encoding := t.Status().Settings.Encoding
	probe, err := encoding.Encode(a.Probe)
	if err != nil {
		return nil, badArgument("probe", err)
	}
	found, err := detect.Speed(ctx, c.client, t, detect.Request{
		Rates: a.BaudRates, Probe: probe, Listen: notify.Millis(a.ListenMs),
		Progress: func(tried, all, rate int) { c.progress(ctx, float64(tried), float64(all), fmt.Sprint("trying ", rate)) },
	})
	if err != nil {
		return nil, err
	}
	report := detectReport{Kind: found.Kind, Sample: showSample(found, encoding)}
	outcome := fmt.Sprintf("Found %s at %d baud, and the port is at that speed.", found.Kind, found.BaudRate)
	switch {
	case found.BaudRate > 0:
		report.BaudRate = &found.BaudRate
	case found.DataOnly:
		outcome = fmt.Sprintf("Heard %s. The speed is the server's, and cannot be seen or changed from here.", found.Kind)
	default:
		outcome = fmt.Sprintf("Unsure of the speed (%s); the port is still at %d.", found.Kind, t.Status().Applied.BaudRate)
	}
	return addNotes(structured(report, strings.TrimSpace(outcome+"\n"+report.Sample)), adviceOn(found, len(probe) > 0),
		noteIf(len(found.Refused) > 0, "The adapter refused %v.", found.Refused)), nil
}

func adviceOn(found detect.Result, probed bool) string {
	switch {
	case found.BaudRate > 0, found.DataOnly:
		return ""
	case found.Kind == detect.Silent && found.EchoedAt > 0:
		return fmt.Sprintf("Only the probe itself came back, at %d. That is a device's echo, or a line that loops back.",
			found.EchoedAt)
	case found.Kind == detect.Text && len(bytes.TrimSpace(found.Sample)) == 0:
		return fmt.Sprintf("Only %q was heard, at %d, which is too little to tell.", found.Sample, found.SampleRate)
	case found.Kind == detect.Silent && !probed:
		return `Nothing was heard. Many USB boards need DTR (serial_set_control). If it is safe to send, ` +
			`try probe "\r" or "AT\r", or modbus_scan.`
	case found.Kind == detect.Silent:
		return "Nothing was heard. Many USB boards need DTR (serial_set_control), " +
			"and a Modbus device answers only modbus_scan."
	}
	return fmt.Sprintf("The sample was heard at %d. It may be a binary protocol, another speed or parity, "+
		"or too little to tell.", found.SampleRate)
}

func showSample(found detect.Result, encoding codec.Encoding) string {
	const mostBytes, mostText = 48, 300
	if found.Kind == detect.Binary || found.Kind == detect.ModbusRTU {
		return codec.Hex(found.Sample[:min(len(found.Sample), mostBytes)])
	}
	text := vt.PlainText(encoding, found.Sample[:min(len(found.Sample), mostText)])
	rows := strings.FieldsFunc(withoutMarkers(text), func(r rune) bool { return r == '\n' })
	for i, row := range rows {
		rows[i] = shorten(row, mostText)
	}
	return strings.Join(rows, "\n")
}
