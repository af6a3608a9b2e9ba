package caller

import (
	"context"
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/windows"
)

var getExtendedTCPTable = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedTcpTable")

// The rows of MIB_TCPTABLE_OWNER_PID and MIB_TCP6TABLE_OWNER_PID. A port is big-endian, in the first two of four bytes.
type (
	row4 struct {
		State                                uint32
		Local, LocalPort, Remote, RemotePort [4]byte
		Process                              uint32
	}
	row6 struct {
		Local                   [16]byte
		LocalScope, LocalPort   [4]byte
		Remote                  [16]byte
		RemoteScope, RemotePort [4]byte
		State, Process          uint32
	}
)

// lookUp finds the process that has the other socket, and compares its user with ours.
func lookUp(_ context.Context, ours ends) Verdict {
	processes := map[ends]uint32{}
	for _, r := range rowsOf[row4](windows.AF_INET) {
		processes[ends{endOf(r.Local[:], r.LocalPort), endOf(r.Remote[:], r.RemotePort)}] = r.Process
	}
	for _, r := range rowsOf[row6](windows.AF_INET6) {
		processes[ends{endOf(r.Local[:], r.LocalPort), endOf(r.Remote[:], r.RemotePort)}] = r.Process
	}
	process, found := processes[ours.reversed()]
	_, isConnected := processes[ours]
	switch {
	case found && isOwn(process):
		return Own
	case !found && (isConnected || len(processes) == 0): // WSL's programs are in no table.
		return Unknown
	}
	return Stranger
}

func endOf(host []byte, service [4]byte) netip.AddrPort {
	address, _ := netip.AddrFromSlice(host) // It has 4 or 16 bytes.
	return unmapped(netip.AddrPortFrom(address, binary.BigEndian.Uint16(service[:])))
}

func rowsOf[Row any](family uintptr) []Row {
	const ownerPIDAll, tries = 5, 5
	size := uint32(64 << 10)
	for range tries {
		table := make([]byte, size)
		code, _, _ := getExtendedTCPTable.Call(
			uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, family, ownerPIDAll, 0)
		if code != 0 { // If the table was too small, size is now what it needs.
			size += 4 << 10
			continue
		}
		rows := make([]Row, binary.LittleEndian.Uint32(table))
		if _, err := binary.Decode(table[4:], binary.LittleEndian, rows); err == nil {
			return rows
		}
	}
	return nil
}

// isOwn is false for a process that cannot be looked at, as another user's cannot.
func isOwn(id uint32) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, id)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer func() { _ = token.Close() }()
	theirs, theirsErr := token.GetTokenUser()
	own, ownErr := windows.GetCurrentProcessToken().GetTokenUser()
	if theirsErr != nil || ownErr != nil {
		return false
	}
	return theirs.User.Sid.Equals(own.User.Sid) || theirs.User.Sid.IsWellKnown(windows.WinLocalSystemSid)
}
