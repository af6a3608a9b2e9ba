// Package hosts decides where an assistant may connect to.
//
// Invariants:
//   - Nothing goes to a host that is refused, not even the look-up of its name.
//   - No assistant reaches one of the app's own servers or shares, under any name.
package hosts

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"serialdeck/core/access"
	"slices"
	"strings"
	"sync"
)

var errOwnServer = errors.New("refused: that address is one of SerialDeck's own servers or shares")

// Policy is safe for concurrent use. The zero value allows only the hosts that the engineer has opened.
type Policy struct {
	// Allowed, if set, lists more HOST:PORT that need no question.
	Allowed func() []string

	mu sync.Mutex
	// opened holds the HOST:PORT of each network port that the engineer has opened.
	opened []string
	// own holds the addresses that this app listens on.
	own []*net.TCPAddr
}

// Veto refuses an IP address that a host name has led to.
type Veto = func(netip.AddrPort) error

// Permit says why a principal must not connect to a host. The veto, unless it is nil, must be asked about each address
// before that is dialled.
func (p *Policy) Permit(ctx context.Context, who access.Asker, portName, hostPort string) (Veto, error) {
	if who.AtTheWindow() {
		p.noteOpened(hostPort)
	}
	if who.Role() == access.Engineer {
		return nil, nil
	}
	literal, err := netip.ParseAddrPort(strings.Replace(hostPort, "localhost:", "127.0.0.1:", 1))
	if err == nil && p.vetoOwn(literal) != nil {
		return nil, errOwnServer
	}
	if p.allows(hostPort) {
		return p.vetoOwn, nil
	}
	err = who.Confirm(ctx, portName, "connect to a host that you have not opened", hostPort)
	if errors.Is(err, access.ErrNobodyToAsk) {
		err = fmt.Errorf("refused: the engineer has not allowed %[1]s; they can start SerialDeck with --allow-host %[1]s",
			hostPort)
	}
	return p.vetoOwn, err
}

func (p *Policy) allows(hostPort string) bool {
	p.mu.Lock()
	opened := slices.Contains(p.opened, hostPort)
	p.mu.Unlock()
	return opened || p.Allowed != nil && slices.Contains(p.Allowed(), hostPort)
}

// NoteListener keeps assistants from opening an address that this app listens on, until forget is called.
func (p *Policy) NoteListener(address net.Addr) (forget func()) {
	own, _ := address.(*net.TCPAddr)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.own = append(p.own, own)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.own = slices.DeleteFunc(p.own, func(other *net.TCPAddr) bool { return other == own })
	}
}

// vetoOwn refuses a port number that this app listens on, at any of this machine's addresses.
func (p *Policy) vetoOwn(address netip.AddrPort) error {
	p.mu.Lock()
	inUse := slices.ContainsFunc(p.own, func(own *net.TCPAddr) bool { return own.Port == int(address.Port()) })
	p.mu.Unlock()
	if !inUse {
		return nil
	}
	ip := net.IP(address.Addr().Unmap().AsSlice())
	local, err := net.InterfaceAddrs()
	isLocal := slices.ContainsFunc(local, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
	if ip.IsLoopback() || ip.IsUnspecified() || isLocal || err != nil {
		return errOwnServer
	}
	return nil
}

func (p *Policy) noteOpened(hostPort string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.opened, hostPort) {
		p.opened = append(p.opened, hostPort)
	}
}
