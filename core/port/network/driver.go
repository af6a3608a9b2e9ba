// Package network is the driver for ports on other machines: raw TCP, and RFC 2217.
package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"serialdeck/core/base/coded"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// DialTimeout covers the look-up and the connection.
	DialTimeout = 8 * time.Second
	// unansweredLimit is how long a silent host is probed, and how long data may go unacknowledged.
	// Data that is sent just before the probes give up starts it again, so twice this is under 30 s.
	unansweredLimit = 14 * time.Second
	// sendBuffer is small, so that little is on its way when a write is cancelled.
	sendBuffer = 32 << 10
)

// Causes that callers tell apart with errors.Is.
var (
	ErrRefused = coded.Errorf("connection_refused",
		"the connection was refused; check the port number, and that the server is running")
	ErrUnreachable = coded.Errorf("host_unreachable",
		"the host is unreachable; check its address, its power and the network")
	ErrUnknownHost = coded.Errorf("host_unknown", "unknown host; check the name")
)

// Driver implements port.Driver. The zero value is ready.
type Driver struct {
	// Dial, if set, takes the place of the system's look-up and connection.
	Dial func(ctx context.Context, hostPort string) (net.Conn, error)
}

// List is empty: network ports cannot be discovered.
func (Driver) List() ([]port.Info, error) { return nil, nil }

// The kinds of connection that carry only data.
const rawKind, modbusKind = "raw TCP", "Modbus TCP"

// Reach implements port.Driver.
func (Driver) Reach(name string) (port.Reach, error) {
	address, err := port.ParseAddress(name)
	if err != nil {
		return port.Reach{}, coded.Errorf("cannot_open", "cannot open %s: %w", name, err)
	}
	reach := port.Reach{Host: address.HostPort}
	switch address.Scheme {
	case port.Modbus:
		reach.DataOnly, reach.DefaultKey, reach.DefaultValue = modbusKind, "modbus_framing", "TCP"
	case port.RawTCP:
		reach.DataOnly = rawKind
	}
	return reach, nil
}

// Open implements port.Driver.
func (d Driver) Open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	p, err := d.open(ctx, name, s, l)
	if err != nil {
		return nil, coded.Errorf("cannot_open", "cannot open %s: %w", name, err)
	}
	return p, nil
}

func (d Driver) open(ctx context.Context, name string, s uart.Settings, l uart.Lines) (port.Device, error) {
	address, err := port.ParseAddress(name)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(address.HostPort, ":") {
		return nil, coded.Errorf("names_no_host", "it names no host")
	}
	conn, err := d.connect(ctx, address.HostPort)
	if err != nil {
		return nil, err
	}
	raw := rawPort{conn: conn, opened: s, kind: rawKind}
	switch address.Scheme {
	case port.RFC2217:
		return negotiate(ctx, raw, l)
	case port.Modbus:
		raw.kind = modbusKind
		veto := func(address netip.AddrPort) error { return port.Vetoes(ctx, address) }
		return newModbusPort(raw, func(ctx context.Context) (net.Conn, error) {
			return d.connect(port.WithVeto(ctx, veto), address.HostPort)
		}), nil
	}
	return &raw, nil
}

func (d Driver) connect(ctx context.Context, hostPort string) (net.Conn, error) {
	dial := d.Dial
	if dial == nil {
		dial = dialSystem
	}
	limited, cancel := context.WithTimeout(ctx, DialTimeout)
	defer cancel()
	conn, err := dial(limited, hostPort)
	switch {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, explain(err)
}

func dialSystem(ctx context.Context, hostPort string) (net.Conn, error) {
	dialer := net.Dialer{
		KeepAlive: -1,
		ControlContext: func(ctx context.Context, _, resolved string, _ syscall.RawConn) error {
			address, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return port.Vetoes(ctx, address)
		},
	}
	conn, err := dialer.DialContext(ctx, "tcp", hostPort)
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	if err := errors.Join(NoticeDeath(tcp), tcp.SetWriteBuffer(sendBuffer)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// NoticeDeath makes a connection fail within 30 s of the other end's last sign of life.
func NoticeDeath(conn *net.TCPConn) error {
	const probes, interval = 4, 2 * time.Second
	keepAlive := net.KeepAliveConfig{
		Enable: true, Idle: unansweredLimit - probes*interval, Interval: interval, Count: probes,
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var limitErr error
	err = raw.Control(func(socket uintptr) { limitErr = limitRetransmission(socket, unansweredLimit) })
	aliveErr := conn.SetKeepAliveConfig(keepAlive)
	if errors.Is(aliveErr, unknownOptionErrno) { // Wine and older Windows keep their own, slower timing.
		aliveErr = nil
	}
	return errors.Join(err, limitErr, aliveErr)
}

func explain(err error) error {
	lookUp, isLookUp := errors.AsType[*net.DNSError](err)
	number, _ := errors.AsType[syscall.Errno](err)
	operation, isOperation := errors.AsType[*net.OpError](err)
	switch {
	case isLookUp && lookUp.IsNotFound:
		return ErrUnknownHost
	case isLookUp:
		return coded.Errorf("look_up_failed", "%w (the look-up failed: %s)", ErrUnknownHost, lookUp.Err)
	case number == refusedErrno:
		return ErrRefused
	case slices.Contains(unreachableErrnos, number):
		return ErrUnreachable
	case errors.Is(err, context.DeadlineExceeded), isOperation && operation.Timeout():
		return coded.Errorf("network_no_answer", "%w (no answer in %v)", ErrUnreachable, DialTimeout)
	case isOperation:
		return operation.Err
	}
	return err
}
