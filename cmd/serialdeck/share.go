package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"serialdeck/core/link/bridge"
	"serialdeck/core/link/share"
	"serialdeck/core/port"
	"strings"
)

// sharedPort is one --share.
type sharedPort struct {
	name string
	// link, if set, is the path of a pty, in place of an address.
	link string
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
	if path, isPty := strings.CutPrefix(url, "pty:"); isPty && path != "" {
		s.link, err = filepath.Abs(path)
		return s, err
	}
	s.Address, err = port.ParseAddress(url)
	return s, err
}

// parseBridge reads A=B.
func parseBridge(text string) (ends [2]string, err error) {
	ends[0], ends[1], _ = strings.Cut(text, "=")
	if ends[0] == "" || ends[1] == "" {
		err = errors.New("write it as A=B, such as /dev/ttyUSB0=/dev/ttyUSB1")
	}
	return ends, err
}

// startLinks starts the shares and the bridges. It opens each of their ports, unless that is open.
func (d *deck) startLinks(ctx context.Context) error {
	for _, s := range d.shares {
		if err := d.startShare(ctx, s); err != nil {
			return err
		}
	}
	for _, names := range d.bridges {
		a, err := d.OpenNamed(ctx, names[0], d.line)
		if err != nil {
			return err
		}
		b, err := d.OpenNamed(ctx, names[1], d.line)
		if err == nil {
			err = bridge.Start(ctx, d.Engineer, a, b)
		}
		if err != nil {
			return err
		}
		warn(fmt.Sprintf("%s bridged to %s", names[0], names[1]))
	}
	return nil
}

func (d *deck) startShare(ctx context.Context, s sharedPort) error {
	p, err := d.OpenNamed(ctx, s.name, d.line)
	if err != nil {
		return err
	}
	place := s.link
	if s.link != "" {
		err = share.StartPty(ctx, d.Engineer, p, s.link, s.ReadOnly)
	} else {
		s.Public = d.sharePublic
		s.Address, err = d.Share(ctx, p, s.Options)
		place = s.Address.String()
	}
	if errors.Is(err, share.ErrPublic) {
		return fmt.Errorf("%w; add --share-public to allow that", err)
	}
	if err == nil {
		warn(fmt.Sprintf("%s shared at %s", s.name, place))
	}
	return err
}
