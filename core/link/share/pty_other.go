//go:build !linux && !darwin

package share

import (
	"context"
	"serialdeck/core/base/coded"
	"serialdeck/core/session"
)

// StartPty refuses, since this system has no ptys.
func StartPty(context.Context, *session.Client, *session.Port, string, bool) error {
	return coded.Errorf("no_ptys", "Windows has no ptys. Share the port as rfc2217:// or tcp://, which pyserial opens; "+
		"for a program that needs a COM port, bridge to one end of a com0com pair")
}
