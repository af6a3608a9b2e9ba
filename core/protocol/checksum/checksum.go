// Package checksum is the one catalogue of checksums, by the names that CRC catalogues give them.
package checksum

import (
	"hash/crc32"
	"serialdeck/core/base/coded"
	"slices"
	"strings"
	"sync"

	"github.com/snksoft/crc"
)

// Algorithm is one entry of the catalogue.
type Algorithm struct {
	// Names has the usual name first.
	Names []string
	// Size is in bytes.
	Size int
	Sum  func([]byte) uint64
}

// cyclic describes a CRC as catalogues do: width, polynomial, initial value, reflection and final XOR.
func cyclic(names string, width uint, polynomial, initial uint64, reflected bool, final uint64) Algorithm {
	table := sync.OnceValue(func() *crc.Table {
		return crc.NewTable(&crc.Parameters{
			Width: width, Polynomial: polynomial, Init: initial, ReflectIn: reflected, ReflectOut: reflected, FinalXor: final,
		})
	})
	return Algorithm{strings.Fields(names), int(width / 8), func(data []byte) uint64 { return table().CalculateCRC(data) }}
}

func total(data []byte) (sum uint64) {
	for _, b := range data {
		sum += uint64(b)
	}
	return sum
}

// XOR is the catalogue's xor8, which NMEA uses.
func XOR(data []byte) (sum uint64) {
	for _, b := range data {
		sum ^= uint64(b)
	}
	return sum
}

// fletcher is the checksum of u-blox's UBX.
func fletcher(data []byte) uint64 {
	var a, b byte
	for _, next := range data {
		a += next
		b += a
	}
	return uint64(b)<<8 | uint64(a)
}

const ones32 = 0xFFFFFFFF

// Catalogue holds them all.
var Catalogue = []Algorithm{
	{[]string{"sum8"}, 1, func(data []byte) uint64 { return total(data) & 0xFF }},
	{[]string{"xor8"}, 1, XOR},
	{[]string{"lrc8"}, 1, func(data []byte) uint64 { return -total(data) & 0xFF }},
	{[]string{"sum8-inverted"}, 1, func(data []byte) uint64 { return ^total(data) & 0xFF }},
	{[]string{"sum16"}, 2, func(data []byte) uint64 { return total(data) & 0xFFFF }},
	{[]string{"fletcher8"}, 2, fletcher},
	cyclic("CRC-8 CRC-8/SMBUS", 8, 0x07, 0, false, 0),
	cyclic("CRC-8/MAXIM CRC-8/MAXIM-DOW", 8, 0x31, 0, true, 0),
	cyclic("CRC-8/NRSC-5", 8, 0x31, 0xFF, false, 0),
	cyclic("CRC-8/SAE-J1850", 8, 0x1D, 0xFF, false, 0xFF),
	cyclic("CRC-8/DVB-S2", 8, 0xD5, 0, false, 0),
	cyclic("CRC-8/AUTOSAR", 8, 0x2F, 0xFF, false, 0xFF),
	cyclic("CRC-8/ITU CRC-8/I-432-1", 8, 0x07, 0, false, 0x55),
	cyclic("CRC-8/ROHC", 8, 0x07, 0xFF, true, 0),
	cyclic("CRC-16/MODBUS", 16, 0x8005, 0xFFFF, true, 0),
	cyclic("CRC-16/CCITT-FALSE CRC-16/IBM-3740 CRC-16/AUTOSAR", 16, 0x1021, 0xFFFF, false, 0),
	cyclic("CRC-16/XMODEM CRC-16/ZMODEM CRC-16/ACORN", 16, 0x1021, 0, false, 0),
	cyclic("CRC-16/KERMIT CRC-16/CCITT CRC-16/CCITT-TRUE", 16, 0x1021, 0, true, 0),
	cyclic("CRC-16/X-25 CRC-16/IBM-SDLC CRC-16/ISO-HDLC", 16, 0x1021, 0xFFFF, true, 0xFFFF),
	cyclic("CRC-16/ARC CRC-16/IBM CRC-16", 16, 0x8005, 0, true, 0),
	cyclic("CRC-16/USB", 16, 0x8005, 0xFFFF, true, 0xFFFF),
	cyclic("CRC-16/MAXIM CRC-16/MAXIM-DOW", 16, 0x8005, 0, true, 0xFFFF),
	cyclic("CRC-16/BUYPASS CRC-16/UMTS", 16, 0x8005, 0, false, 0),
	cyclic("CRC-16/CMS", 16, 0x8005, 0xFFFF, false, 0),
	cyclic("CRC-16/AUG-CCITT CRC-16/SPI-FUJITSU", 16, 0x1021, 0x1D0F, false, 0),
	cyclic("CRC-16/GENIBUS", 16, 0x1021, 0xFFFF, false, 0xFFFF),
	cyclic("CRC-16/MCRF4XX", 16, 0x1021, 0xFFFF, true, 0),
	cyclic("CRC-16/DNP", 16, 0x3D65, 0, true, 0xFFFF),
	cyclic("CRC-16/EN-13757", 16, 0x3D65, 0, false, 0xFFFF),
	cyclic("CRC-24/LTE-A CRC-24Q", 24, 0x864CFB, 0, false, 0),
	{[]string{"CRC-32", "CRC-32/ISO-HDLC"}, 4, func(data []byte) uint64 { return uint64(crc32.ChecksumIEEE(data)) }},
	cyclic("CRC-32/MPEG-2", 32, 0x04C11DB7, ones32, false, 0),
	cyclic("CRC-32/BZIP2", 32, 0x04C11DB7, ones32, false, ones32),
	cyclic("CRC-32/JAMCRC", 32, 0x04C11DB7, ones32, true, 0),
	cyclic("CRC-32/POSIX CRC-32/CKSUM", 32, 0x04C11DB7, 0, false, ones32),
	cyclic("CRC-32C CRC-32/ISCSI", 32, 0x1EDC6F41, ones32, true, ones32),
}

// Names lists the catalogue by the usual names.
func Names() (names []string) {
	for _, a := range Catalogue {
		names = append(names, a.Names[0])
	}
	return names
}

var punctuation = strings.NewReplacer("-", "", "/", "", "_", "", " ", "")

// Find looks a name up, in any letter case and with any punctuation.
func Find(name string) (Algorithm, error) {
	isMeant := func(known string) bool {
		return strings.EqualFold(punctuation.Replace(known), punctuation.Replace(name))
	}
	for _, a := range Catalogue {
		if slices.ContainsFunc(a.Names, isMeant) {
			return a, nil
		}
	}
	return Algorithm{}, coded.Errorf("checksum_not",
		"checksum must be one of %s, not %.40q", strings.Join(Names(), ", "), name)
}

// UsualName returns the name under which Checksums lists one, or nothing.
func UsualName(name string) string {
	if a, err := Find(name); err == nil {
		return a.Names[0]
	}
	return ""
}

// Must is Find for a name that is written in the source.
func Must(name string) Algorithm {
	a, err := Find(name)
	if err != nil {
		panic(err)
	}
	return a
}
