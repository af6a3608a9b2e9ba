package port

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"serialdeck/core/base/coded"
	"strings"
)

// List reads sysfs. The library's enumerator would open every ttyS port and
// change its speed, and it omits several common drivers.
func (System) List() ([]Info, error) { return listSysfs("/sys/class/tty") }

func listSysfs(class string) ([]Info, error) {
	entries, err := os.ReadDir(class)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, coded.Errorf("cannot_list_serial", "cannot list serial ports: %w", err)
	}
	ports := []Info{}
	for _, entry := range entries {
		if info, ok := describeTTY(filepath.Join(class, entry.Name())); ok {
			ports = append(ports, info)
		}
	}
	sortPorts(ports)
	return ports, nil
}

func describeTTY(dir string) (Info, bool) {
	name := filepath.Base(dir)
	info := Info{Name: "/dev/" + name, Description: "Serial port"}
	if _, err := os.Lstat(filepath.Join(dir, "device")); err != nil {
		// Consoles and ptys have no device. Neither have gadget and Bluetooth ports.
		return info, strings.HasPrefix(name, "ttyGS") || strings.HasPrefix(name, "rfcomm")
	}
	device, err := filepath.EvalSymlinks(filepath.Join(dir, "device"))
	if err != nil || attribute(dir, "type") == "0" { // Type 0 is a slot with no UART in it.
		return info, false
	}
	for at := device; at != filepath.Dir(at); at = filepath.Dir(at) {
		info.Channel += attribute(at, "port_number") + attribute(at, "bInterfaceNumber")
		if vid := attribute(at, "idVendor"); vid != "" {
			info.VID, info.PID = strings.ToUpper(vid), strings.ToUpper(attribute(at, "idProduct"))
			info.SerialNumber, info.Socket = attribute(at, "serial"), filepath.Base(at)
			info.Manufacturer, info.Product = attribute(at, "manufacturer"), attribute(at, "product")
			info.Description = cmp.Or(info.Product, "USB serial port")
			break
		}
	}
	return info, true
}

func attribute(dir, name string) string {
	value, _ := os.ReadFile(filepath.Join(dir, name)) // Most attributes are optional.
	return strings.TrimSpace(string(value))
}
