//go:build darwin && !cgo

package port

import "path/filepath"

// List gives names only: USB identity needs IOKit, and so cgo.
func (System) List() ([]Info, error) {
	names, err := filepath.Glob("/dev/cu.*")
	ports := []Info{}
	for _, name := range names {
		ports = append(ports, Info{Name: name, Description: "Serial port"})
	}
	sortPorts(ports)
	return ports, err
}
