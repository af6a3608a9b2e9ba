package main

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"serialdeck/core/session"
	"slices"
	"strings"
)

// sharedPort is one --share.
type sharedPort struct {
	name string
	share.Options
}

// parseShare reads PORT=URL, where the URL may end in ?read-only.
func parseShare(text string) (s sharedPort, err error) {
	at := strings.LastIndexByte(text, '=')
	if at < 1 {
		return s, errors.New("write it as PORT=URL, such as /dev/ttyUSB0=rfc2217://127.0.0.1:4000")
	}
	url, readOnly := strings.CutSuffix(text[at+1:], "?read-only")
	s.name, s.ReadOnly = text[:at], readOnly
	s.Address, err = port.ParseAddress(url)
	return s, err
}

// startShares opens each port that is to be shared, unless it is open.
func (d *deck) startShares(ctx context.Context) error {
	engineer := d.hub.Engineer()
	for _, s := range d.shares {
		target, _ := d.hub.Engineer().Resolve(ctx, s.name) // A port that is not tracked yet is opened next.
		p := target.Port
		if target.Check() != nil {
			var err error
			if p, err = engineer.Open(ctx, session.OpenRequest{Name: s.name, Line: d.lineFor(s.name)}); err != nil {
				return err
			}
		}
		s.Public, s.Modbus = d.sharePublic, d.server.PLC
		address, err := share.Start(ctx, d.hub, engineer, p, s.Options)
		if errors.Is(err, share.ErrPublic) {
			return fmt.Errorf("%w; add --share-public to allow that", err)
		}
		if err != nil {
			return err
		}
		warn(fmt.Sprintf("%s shared at %s", s.name, address))
	}
	return nil
}

// AllowedHosts are those of --allow-host, and those in the engineer's saved profiles.
func (d *deck) AllowedHosts() []string {
	hosts := slices.Clone(d.allowHosts)
	for _, profile := range d.profiles.All() {
		if address, err := port.ParseAddress(profile.Device.Name); err == nil {
			hosts = append(hosts, address.HostPort)
		}
	}
	return hosts
}
