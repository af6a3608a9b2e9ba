package transport

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"serialdeck/core/access/caller"
	"serialdeck/core/base/coded"
	"strings"
	"sync"
	"syscall"
)

// Off is the address of a listener that is not listening.
const Off = "off"

// Listener is one transport's socket, which can be moved or turned off while the app runs.
type Listener struct {
	name   string
	server *Server
	// serve returns once ctx has ended and every client is gone.
	serve func(ctx context.Context, socket net.Listener)

	switching sync.Mutex // Held through Listen, which waits; mu never is.
	stop      func()

	mu      sync.Mutex
	address string
	on      bool
	fault   error
}

// Name is the transport's name.
func (l *Listener) Name() string { return l.name }

// State returns the address last asked for, whether it is being served, and why not.
func (l *Listener) State() (address string, on bool, fault error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.address, l.on, l.fault
}

// Listen moves the listener to address, or turns it off. Its clients are disconnected.
// If it is on, and the new address cannot be used, it stays where it is.
func (l *Listener) Listen(ctx context.Context, address string) error {
	l.switching.Lock()
	defer l.switching.Unlock()
	address = strings.TrimSpace(address)
	previous, on, _ := l.State()
	if on && address == previous {
		return nil
	}
	if strings.EqualFold(address, Off) {
		l.stopServing()
		l.setState(previous, false, nil)
		return nil
	}
	socket, err := l.bind(ctx, address)
	if errors.Is(err, syscall.EADDRINUSE) && on && portOf(address) == portOf(previous) {
		l.stopServing() // It may be in its own way.
		if socket, err = l.bind(ctx, address); err != nil {
			on = l.rebind(ctx, previous)
		}
	}
	if err != nil {
		err = coded.Errorf("cannot_listen", "the %s server cannot listen on %s: %w", l.name, address, err)
		if !on {
			l.setState(address, false, err)
		}
		return err
	}
	l.stopServing()
	l.startServing(socket)
	return nil
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func (l *Listener) rebind(ctx context.Context, address string) (isOn bool) {
	socket, err := l.bind(ctx, address)
	if err == nil {
		l.startServing(socket)
	}
	return err == nil
}

func (l *Listener) stopServing() {
	if l.stop != nil {
		l.stop()
		l.stop = nil
	}
}

func (l *Listener) startServing(socket net.Listener) {
	serving, cancel := context.WithCancel(l.server.Hub.Context())
	var done sync.WaitGroup
	forget := l.server.Hub.Hosts.NoteListener(socket.Addr())
	done.Go(func() {
		defer forget()
		l.serve(serving, socket)
	})
	l.stop = func() {
		cancel()
		done.Wait()
	}
	l.setState(socket.Addr().String(), true, nil)
}

func (l *Listener) bind(ctx context.Context, address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; write it as 127.0.0.1:9527", err)
	}
	if !resolved.IP.IsLoopback() && l.server.Token == "" && !l.server.NoAuth {
		return nil, fmt.Errorf("other machines could reach it; start SerialDeck with --token-file, " +
			"or with --no-auth to allow anyone")
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", resolved.String())
	if err != nil {
		return nil, fmt.Errorf("%w; if another SerialDeck is running there, assistants and serialdeck call reach that one",
			err)
	}
	return socket, nil
}

func (l *Listener) setState(address string, on bool, fault error) {
	l.mu.Lock()
	l.address, l.on, l.fault = address, on, fault
	l.mu.Unlock()
	l.server.Hub.Changed.Raise()
}

// admits reports whether token is the right one, or none is needed.
func (s *Server) admits(token string) bool {
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.Token))
	return s.Token == "" || subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // It comes from a socket.
	return host
}

// Suggest sets the address that State reports for a listener that has not been on.
func (l *Listener) Suggest(address string) { l.setState(address, false, nil) }

// strangerRefusal is what another user of this machine is told.
const strangerRefusal = "this SerialDeck serves only its own user; to let others in, start it with --token-file, " +
	"or with --no-auth to allow anyone"

// callerOf judges a connection. With a token or --no-auth, it does not matter whose it is.
func (s *Server) callerOf(ctx context.Context, conn net.Conn) caller.Verdict {
	if s.Token != "" || s.NoAuth {
		return caller.Own
	}
	return caller.Of(ctx, conn)
}
