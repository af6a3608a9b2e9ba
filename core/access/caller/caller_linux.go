package caller

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// lookUp reads the kernel's tables of sockets. They change while they are read, so a miss is checked again.
func lookUp(_ context.Context, ours ends) (verdict Verdict) {
	const tries = 3
	for range tries {
		verdict = Unknown
		sockets, hasListener := socketsOn(ours.local.Port())
		theirs, found := sockets[ours.reversed()]
		_, isConnected := sockets[ours]
		switch {
		case found && theirs.isHeld && (theirs.user == os.Geteuid() || theirs.user == 0):
			return Own
		case found: // One that nobody holds any more is listed as root's.
			return Stranger
		case hasListener && !isConnected: // It has been reset, and what it sent can still be read.
			verdict = Stranger
		}
	}
	return verdict
}

type socket struct {
	user   int
	isHeld bool
}

// socketsOn returns the sockets that have a port number at either end, and whether one listens on it.
func socketsOn(number uint16) (sockets map[ends]socket, hasListener bool) {
	const localAt, remoteAt, stateAt, userAt, inodeAt, listening = 1, 2, 3, 7, 9, "0A"
	sockets = map[ends]socket{}
	mark := fmt.Sprintf(":%04X ", number)
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table) // A system without it tells nothing.
		for line := range strings.Lines(string(text)) {
			if !strings.Contains(line, mark) {
				continue
			}
			fields := strings.Fields(line)
			if len(fields) <= inodeAt {
				continue
			}
			user, err := strconv.Atoi(fields[userAt])
			at := ends{parseAddress(fields[localAt]), parseAddress(fields[remoteAt])}
			sockets[at] = socket{user, err == nil && fields[inodeAt] != "0"}
			hasListener = hasListener || fields[stateAt] == listening
		}
	}
	return sockets, hasListener
}

// parseAddress reads 0100007F:2537, which has each 32 bits of the address in the machine's own byte order.
func parseAddress(text string) netip.AddrPort {
	host, service, _ := strings.Cut(text, ":")
	words, _ := hex.DecodeString(host) // What cannot be read matches no connection.
	number, _ := strconv.ParseUint(service, 16, 16)
	for at := 0; at+4 <= len(words); at += 4 {
		binary.NativeEndian.PutUint32(words[at:], binary.BigEndian.Uint32(words[at:]))
	}
	address, _ := netip.AddrFromSlice(words)
	return unmapped(netip.AddrPortFrom(address, uint16(number)))
}
