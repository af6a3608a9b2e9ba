package main

import (
	"context"
	"errors"
	"fmt"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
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
	for _, s := range d.shares {
		target, _ := d.Hub.Engineer().Resolve(ctx, s.name) // A port that is not tracked yet is opened next.
		p := target.Port
		if target.Check() != nil {
			var err error
			p, err = d.Open(ctx, s.name, d.line)
			if err != nil {
				return err
			}
		}
		s.Public = d.sharePublic
		address, err := d.Share(ctx, p, s.Options)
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
