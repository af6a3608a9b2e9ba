package capture

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/record/journal"
	"slices"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

// The link types of serial lines, besides our own. The user links carry bare bytes.
const firstUserLink, lastUserLink, rtacSerial layers.LinkType = 147, 162, 250

// packet is one of a file's. Its data is valid until the next is read.
type packet struct {
	data    []byte
	time    time.Time
	link    layers.LinkType
	options pcapgo.NgPacketOptions
}

type packets func() (packet, error)

func isPcapng(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x0A\x0D\x0D\x0A")) && (len(head) < 12 || head[8] == 0x4D || head[8] == 0x1A)
}

// isPcap knows the classic format in both byte orders, with times in microseconds or nanoseconds.
func isPcap(head []byte) bool {
	magics := []string{"\xD4\xC3\xB2\xA1", "\xA1\xB2\xC3\xD4", "\x4D\x3C\xB2\xA1", "\xA1\xB2\x3C\x4D"}
	return len(head) >= 4 && slices.Contains(magics, string(head[:4]))
}

// readPackets starts at the file's beginning, and also returns the link type of its first interface.
func readPackets(file *io.SectionReader) (packets, layers.LinkType, error) {
	const largestPacket = 1 << 18
	in := bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), readBuffer)
	if head, _ := in.Peek(4); isPcap(head) { // The reader reports any error.
		classic, err := pcapgo.NewReader(in)
		if err != nil {
			return nil, 0, coded.Errorf("pcap_header_damaged", "its pcap header is damaged or cut short: %w", err)
		}
		classic.SetSnaplen(largestPacket)
		return func() (packet, error) {
			data, info, err := classic.ZeroCopyReadPacketData()
			return packet{data: data, time: info.Timestamp, link: classic.LinkType()}, err
		}, classic.LinkType(), nil
	}
	first, err := pcapgo.NewNgReader(io.NewSectionReader(file, 0, file.Size()), pcapgo.NgReaderOptions{})
	var all *pcapgo.NgReader
	if err == nil {
		all, err = pcapgo.NewNgReader(in, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	}
	if err != nil {
		return nil, 0, coded.Errorf("pcapng_header_damaged", "its pcapng header is damaged or cut short: %w", err)
	}
	written := 0
	if _, err := fmt.Sscanf(all.SectionInfo().Application, application+" %d", &written); err == nil && written > version {
		return nil, 0, coded.Errorf("capture_format_newer_serialdeck", "it has format %d, from a newer SerialDeck", written)
	}
	return func() (packet, error) {
		data, info, options, err := all.ZeroCopyReadPacketDataWithOptions()
		if err != nil {
			return packet{}, err
		}
		link, _ := info.AncillaryData[0].(layers.LinkType)
		return packet{data, info.Timestamp, link, options}, nil
	}, first.LinkType(), nil
}

func isSerial(link layers.LinkType) bool {
	return link == exportedPDU || link == rtacSerial || link >= firstUserLink && link <= lastUserLink
}

// openPackets looks through the file once for what it holds, and then reads it from the start.
func openPackets(ctx context.Context, file *io.SectionReader) (contents, error) {
	ahead, link, err := readPackets(file)
	if err != nil {
		return contents{}, err
	}
	all, _, err := readPackets(file)
	if !isSerial(link) && err == nil {
		return openNetwork(ctx, ahead, all, link)
	}
	return serialContents(all, formatIn(ahead)), err
}

func serialContents(next packets, format *frame.Format) contents {
	skipped := 0
	read := func() (entry, error) {
		p, err := next()
		for ; err == nil && !isSerial(p.link); p, err = next() {
			skipped++
		}
		return p.entry(), err
	}
	caveat := func() string {
		if skipped == 0 {
			return ""
		}
		return fmt.Sprintf("%d packets of other interfaces than the serial one are left out. ", skipped)
	}
	return contents{read, format, caveat}
}

func (p packet) entry() entry {
	// An RTAC header has a time of 8 bytes, the event, the control lines and 2 spare bytes.
	const rtacEventAt, rtacHeader, txStart, txEnd = 8, 12, 1, 3
	e := entryOf(p.data, p.options)
	switch p.link {
	case exportedPDU:
		e = entryOf(withoutTags(p.data), p.options)
	case rtacSerial:
		e.Data = p.data[min(rtacHeader, len(p.data)):]
		if len(e.Data) > 0 && (p.data[rtacEventAt] == txStart || p.data[rtacEventAt] == txEnd) {
			e.Kind = journal.Sent
		}
	}
	e.Time = p.time
	return e
}

// formatIn returns the format that the first packet names. In another program's file, packets that end in Modbus's CRC
// name that.
func formatIn(next packets) *frame.Format {
	const tried = 20
	seen, intact := 0, 0
	for range tried {
		p, err := next()
		if err != nil {
			break
		}
		if p.link == exportedPDU {
			return formatOf(p.options)
		}
		if data := p.entry().Data; len(data) > 0 {
			seen++
			if modbus.Intact(data) {
				intact++
			}
		}
	}
	if 2*intact > seen {
		return &frame.Format{Name: frame.ModbusRTU, Preset: frame.ModbusRTU}
	}
	return nil
}
