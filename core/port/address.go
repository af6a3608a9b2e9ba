package port

import (
	"context"
	"net"
	"net/netip"
	"regexp"
	"serialdeck/core/base/coded"
	"strconv"
	"strings"
)

// The schemes of network ports.
const (
	RawTCP  = "tcp"
	RFC2217 = "rfc2217"
	// Modbus is RawTCP that starts with Modbus TCP framing. As a share it is a gateway.
	Modbus = "modbus"
)

const modbusService = ":502"

var hostName = regexp.MustCompile(`^[\w.-]*$`)

// Address is the name of a network port, or the place of a share.
type Address struct {
	Scheme string
	// HostPort has one spelling for each host name or IP address.
	HostPort string
}

func (a Address) String() string { return a.Scheme + "://" + a.HostPort }

func schemeOf(name string) string {
	scheme, _, found := strings.Cut(strings.ToLower(name), "://")
	if !found {
		return ""
	}
	return map[string]string{RawTCP: RawTCP, "socket": RawTCP, RFC2217: RFC2217, Modbus: Modbus}[scheme]
}

// ParseAddress reads tcp://HOST:PORT, its other spelling socket://, rfc2217://HOST:PORT or modbus://HOST[:PORT].
func ParseAddress(name string) (a Address, err error) {
	_, rest, _ := strings.Cut(name, "://")
	a.Scheme = schemeOf(name)
	if a.Scheme == "" {
		return a, coded.Errorf("does_not_begin", "%.200q does not begin with tcp://, rfc2217:// or modbus://", name)
	}
	if _, options, found := strings.Cut(rest, "?"); found {
		return a, coded.Errorf("leave_out_address", "leave out ?%.40s: an address takes no options", options)
	}
	rest = strings.TrimSuffix(rest, "/")
	if hasNoPort := !strings.Contains(rest, ":") || strings.HasSuffix(rest, "]"); a.Scheme == Modbus && hasNoPort {
		rest += modbusService
	}
	a.HostPort, err = ParseHostPort(rest)
	return a, err
}

// ParseHostPort checks HOST:PORT, and returns it in its one spelling. The host may be empty, and the port 0.
func ParseHostPort(text string) (string, error) {
	host, service, err := net.SplitHostPort(text)
	number, numberErr := strconv.ParseUint(service, 10, 16)
	ip, ipErr := netip.ParseAddr(host)
	if err != nil || numberErr != nil || ipErr != nil && !hostName.MatchString(host) {
		return "", coded.Errorf("not_host_port", "%.200q is not HOST:PORT, such as lab.example:4001 or [::1]:4001", text)
	}
	host = strings.ToLower(host)
	if ipErr == nil {
		host = ip.Unmap().String()
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

// Veto refuses an IP address that a host name has led to, before any packet goes there.
type Veto func(netip.AddrPort) error

type vetoKey struct{}

// WithVeto makes a network driver ask veto about each address that it dials under the returned context.
func WithVeto(ctx context.Context, veto Veto) context.Context {
	return context.WithValue(ctx, vetoKey{}, veto)
}

// Vetoes returns the refusal of the context's veto, if it has one.
func Vetoes(ctx context.Context, address netip.AddrPort) error {
	if veto, ok := ctx.Value(vetoKey{}).(Veto); ok && veto != nil {
		return veto(address)
	}
	return nil
}
