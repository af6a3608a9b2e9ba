// Package caller tells which user of this machine is at the other end of a TCP connection.
//
// Invariant: a user that cannot be told is reported as that, and never taken for our own.
package caller

import (
	"context"
	"net"
	"net/netip"
)

// Verdict is who has connected.
type Verdict uint8

// The verdicts. The zero value has the fewest rights.
const (
	// Stranger is another user, or a program that hung up before it could be known.
	Stranger Verdict = iota
	// Unknown means that the system cannot tell, as for a caller in another network namespace.
	Unknown
	// Own is this app's user, or the administrator.
	Own
)

// Of judges an accepted connection.
func Of(ctx context.Context, conn net.Conn) Verdict {
	ours, oursErr := netip.ParseAddrPort(conn.LocalAddr().String())
	theirs, theirsErr := netip.ParseAddrPort(conn.RemoteAddr().String())
	if oursErr != nil || theirsErr != nil {
		return Stranger
	}
	return lookUp(ctx, ends{unmapped(ours), unmapped(theirs)})
}

// ends is a connection as one of its sockets sees it.
type ends struct{ local, remote netip.AddrPort }

func (e ends) reversed() ends { return ends{e.remote, e.local} }

func unmapped(a netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(a.Addr().Unmap().WithZone(""), a.Port())
}
