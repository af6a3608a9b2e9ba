package files

import (
	"bytes"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/record/journal"
	"serialdeck/core/session"
	"time"
)

// Waiting is a transfer program that the board has running.
type Waiting int

// What may be waiting.
const (
	Nothing Waiting = iota
	// BlockReceiver wants a file by XMODEM or YMODEM.
	BlockReceiver
	ZModemReceiver
	ZModemSender
)

// invitesFor is how long an invitation counts. Receivers repeat theirs more often than that.
const invitesFor = 15 * time.Second

var (
	// blockInvitation is Cs or NAKs on a line of their own, or after lrzsz's greeting.
	blockInvitation  = regexp.MustCompile(`(?:[\r\n]|^|receive\.)[C\x15]+$`)
	zmodemInvitation = []byte("**\x18B01")
)

// WhatWaits looks at the last thing on the port.
func WhatWaits(p *session.Port) Waiting {
	const greeting, lastLine = 24, 256
	end := p.Journal.End()
	for last := range p.Journal.Records(end-1, end) {
		if last.Kind != journal.Received {
			return Nothing
		}
		text := p.Journal.TextBefore(p.Journal.Position(), lastLine)
		header := text[max(len(text)-greeting, 0):]
		switch {
		case bytes.Contains(header, []byte(xyzmodem.ZModemOffer)):
			return ZModemSender
		case time.Since(last.Time) > invitesFor:
		case bytes.Contains(header, zmodemInvitation):
			return ZModemReceiver
		case blockInvitation.Match(text):
			return BlockReceiver
		}
	}
	return Nothing
}

// meetReceiver keeps a shell command from being typed into a receiver that is waiting already.
func (r *Request) meetReceiver(p *session.Port) error {
	if !r.Start || r.Command != "" {
		return nil
	}
	waiting := WhatWaits(p)
	if waiting == ZModemReceiver && r.Protocol == Automatic {
		r.Protocol = xyzmodem.ZModem
	}
	switch {
	case waiting == BlockReceiver && (r.Protocol == xyzmodem.ZModem || !needsProgram(r.Protocol)):
		return coded.Errorf("awaits_blocks",
			"nothing was sent: the board is waiting for XMODEM or YMODEM; choose the one that it was started for")
	case waiting == ZModemReceiver && r.Protocol != xyzmodem.ZModem:
		return coded.Errorf("awaits_zmodem", "nothing was sent: the board is waiting for ZMODEM")
	case waiting == BlockReceiver, waiting == ZModemReceiver:
		r.Start = false
	}
	return nil
}
