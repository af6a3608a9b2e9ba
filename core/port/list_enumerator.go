//go:build windows || (darwin && cgo)

package port

import (
	"cmp"
	"serialdeck/core/base/coded"
	"strings"

	"go.bug.st/serial/enumerator"
)

// List asks the operating system without probing devices, which can disturb them.
func (System) List() ([]Info, error) {
	details, err := enumerator.GetDetailedPortsList()
	if err != nil {
		return nil, coded.Errorf("cannot_list_serial", "cannot list serial ports: %w", err)
	}
	ports := []Info{}
	for _, d := range details {
		// macOS lists each port twice, and the tty. twin waits for a carrier.
		if d.Name == "" || strings.HasPrefix(d.Name, "/dev/tty.") {
			continue
		}
		ports = append(ports, Info{
			Name: d.Name, Description: cmp.Or(d.Product, "Serial port"),
			VID: strings.ToUpper(d.VID), PID: strings.ToUpper(d.PID),
			SerialNumber: d.SerialNumber, Manufacturer: d.Manufacturer, Product: d.Product,
		})
	}
	ports = complete(ports)
	sortPorts(ports)
	return ports, nil
}
