package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"serialdeck/core/port"
	"serialdeck/core/text/vt"
	"text/tabwriter"
)

func listPorts(_ context.Context, args []string) error {
	flags := flag.NewFlagSet("ports", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "")
	rest, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(rest) > 0 {
		return usageError{fmt.Errorf("ports takes no argument such as %q", rest[0])}
	}
	ports, err := port.System{}.List()
	if err != nil {
		return err
	}
	if *asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(ports)
	}
	if len(ports) == 0 {
		warn("no serial ports found")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, p := range ports {
		usb := ""
		if p.VID != "" {
			usb = p.VID + ":" + p.PID
		}
		// Flush reports it.
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Name, vt.Plain(p.Description), usb, vt.Plain(p.SerialNumber))
	}
	return table.Flush()
}
