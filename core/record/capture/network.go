package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/journal"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/reassembly"
)

const (
	modbusPort = 502
	// mbapLength is that of the header of a Modbus TCP frame, up to its length field's end.
	mbapLength = 6
	// gapWait is how long a missing segment is waited for, in the capture's time.
	gapWait = time.Second
)

// segment is a TCP packet.
type segment struct {
	*layers.TCP
	hosts    gopacket.Flow
	from, to string
}

func (p packet) segment() (s segment, isTCP bool) {
	var first gopacket.Decoder = p.link
	if p.link == layers.LinkTypeIPv4 || p.link == layers.LinkTypeIPv6 {
		first = layers.LinkTypeRaw
	}
	decoded := gopacket.NewPacket(p.data, first, gopacket.DecodeOptions{Lazy: true, NoCopy: true})
	s.TCP, isTCP = decoded.TransportLayer().(*layers.TCP)
	if !isTCP || decoded.NetworkLayer() == nil {
		return s, false
	}
	s.hosts = decoded.NetworkLayer().NetworkFlow()
	s.from = net.JoinHostPort(s.hosts.Src().String(), strconv.Itoa(int(s.SrcPort)))
	s.to = net.JoinHostPort(s.hosts.Dst().String(), strconv.Itoa(int(s.DstPort)))
	return s, true
}

// frameLength is that of the Modbus TCP frame that data begins with, or 0 if it does not begin with one.
func frameLength(data []byte) int {
	if len(data) < mbapLength || data[2] != 0 || data[3] != 0 || data[4] != 0 || data[5] < 2 {
		return 0
	}
	return mbapLength + int(data[5])
}

// server names the end that serves Modbus, if the segment shows that. On other ports than 502, the lower one serves.
func (s segment) server() string {
	isWholeFrame := frameLength(s.Payload) == len(s.Payload)
	switch {
	case len(s.Payload) == 0:
	case s.DstPort == modbusPort, isWholeFrame && s.SrcPort != modbusPort && s.DstPort < s.SrcPort:
		return s.to
	case s.SrcPort == modbusPort, isWholeFrame:
		return s.from
	}
	return ""
}

// serversIn lists the Modbus servers of a capture, the busiest first.
func serversIn(ctx context.Context, next packets) ([]string, error) {
	const mostServers = 1024
	counts := map[string]int{}
	p, err := next()
	for ; err == nil && ctx.Err() == nil; p, err = next() {
		if s, isTCP := p.segment(); isTCP && s.server() != "" && (len(counts) < mostServers || counts[s.server()] > 0) {
			counts[s.server()]++
		}
	}
	if len(counts) == 0 && !errors.Is(err, io.EOF) {
		return nil, cmp.Or(context.Cause(ctx),
			coded.Errorf("capture_damaged_early", "it is damaged or cut short before any Modbus TCP: %w", err))
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	}), nil
}

// network reads the Modbus TCP of one server. Those of several would share slave numbers, and so mix their values.
type network struct {
	server    string
	next      packets
	assembler *reassembly.Assembler
	exchanges
	flushedAt time.Time
	// end is why there are no more packets.
	end error
	// gaps counts the places where the capture lacks some of a stream, or has what is not Modbus.
	gaps int
}

func openNetwork(ctx context.Context, ahead, all packets, link layers.LinkType) (contents, error) {
	const mostPages, mostNamed = 4096, 5
	servers, err := serversIn(ctx, ahead)
	if len(servers) == 0 {
		return contents{}, cmp.Or(err,
			coded.Errorf("capture_link_type",
				"it is a capture of link type %d (%s) with no Modbus TCP in it; Wireshark opens it", link, link))
	}
	n := &network{server: servers[0], next: all}
	n.assembler = reassembly.NewAssembler(reassembly.NewStreamPool(n))
	n.assembler.MaxBufferedPagesTotal = mostPages
	caveat := func() (text string) {
		if others := servers[1:]; len(others) > 0 {
			text = fmt.Sprintf("Only the busiest of %d Modbus servers is shown, %s. To see another (%s), "+
				"filter the file by its address in Wireshark. ", len(servers), n.server,
				strings.Join(others[:min(len(others), mostNamed)], ", "))
		}
		if n.gaps > 0 {
			text += fmt.Sprintf("In %d places the file lacks bytes, or has some that are not Modbus TCP. ", n.gaps)
		}
		if n.unplaced > 0 {
			text += fmt.Sprintf("%d replies are left out, since their requests cannot be told. ", n.unplaced)
		}
		if n.delayed > 0 {
			text += fmt.Sprintf("%d frames overlap other exchanges, and show a later time than they had. ", n.delayed)
		}
		return text
	}
	return contents{n.read, &frame.Format{Name: frame.ModbusTCP, Preset: frame.ModbusTCP}, caveat}, nil
}

func (n *network) read() (entry, error) {
	for {
		if e, isAny := n.take(n.end != nil); isAny {
			return e, nil
		}
		if n.end != nil {
			return entry{}, n.end
		}
		n.assembleNext()
	}
}

type arrival gopacket.CaptureInfo

func (a arrival) GetCaptureInfo() gopacket.CaptureInfo { return gopacket.CaptureInfo(a) }

func (n *network) assembleNext() {
	p, err := n.next()
	if err != nil {
		n.end = err
		n.assembler.FlushAll()
		return
	}
	n.now = p.time
	if p.time.Sub(n.flushedAt) > gapWait {
		n.flushedAt = p.time
		n.assembler.FlushWithOptions(reassembly.FlushOptions{T: p.time.Add(-gapWait), TC: p.time.Add(-time.Hour)})
	}
	if s, isTCP := p.segment(); isTCP && (s.from == n.server || s.to == n.server) {
		n.assembler.AssembleWithContext(s.hosts, s.TCP, arrival{Timestamp: p.time})
	}
}

// New implements reassembly.StreamFactory.
func (n *network) New(hosts, ports gopacket.Flow, _ *layers.TCP, _ reassembly.AssemblerContext) reassembly.Stream {
	c := &connection{network: n, asking: reassembly.TCPDirClientToServer, client: hosts.Src().String()}
	if net.JoinHostPort(hosts.Src().String(), ports.Src().String()) == n.server { // The capture began with a reply.
		c.asking, c.client = reassembly.TCPDirServerToClient, hosts.Dst().String()
	}
	return c
}

// connection cuts one client's two streams into frames.
type connection struct {
	*network
	client string
	// asking is the direction of the requests.
	asking            reassembly.TCPFlowDirection
	requests, replies []byte
}

// Accept implements reassembly.Stream. A capture may begin in the middle of a connection.
func (*connection) Accept(_ *layers.TCP, _ gopacket.CaptureInfo, _ reassembly.TCPFlowDirection, _ reassembly.Sequence,
	start *bool, _ reassembly.AssemblerContext,
) bool {
	*start = true
	return true
}

// ReassembledSG implements reassembly.Stream. No frame is made of bytes from both sides of a gap.
func (c *connection) ReassembledSG(arrived reassembly.ScatterGather, _ reassembly.AssemblerContext) {
	direction, _, _, skipped := arrived.Info()
	length, _ := arrived.Lengths()
	held := &c.replies
	if direction == c.asking {
		held = &c.requests
	}
	if skipped > 0 {
		*held = nil
		c.gaps++
	}
	data := append(*held, arrived.Fetch(length)...)
	for len(data) >= mbapLength && frameLength(data) <= len(data) {
		n := frameLength(data)
		if n == 0 {
			data = nil
			c.gaps++
			break
		}
		at := arrived.CaptureInfo(max(length-len(data)+n-1, 0)).Timestamp
		if at.IsZero() {
			at = c.now
		}
		c.add(c, journal.Record{Time: at, Data: data[:n:n]}, direction == c.asking)
		data = data[n:]
	}
	*held = data
}

// ReassemblyComplete implements reassembly.Stream.
func (*connection) ReassemblyComplete(reassembly.AssemblerContext) bool { return true }
