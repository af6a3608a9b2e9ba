package capture_test

import (
	"bytes"
	"fmt"
	"net"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/capture"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"serialdeck/core/rig"
	"serialdeck/core/text/codec"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"
)

// wire writes a classic pcap of Ethernet.
type wire struct {
	t    testing.TB
	file bytes.Buffer
	out  *pcapgo.Writer
	at   time.Time
}

func newWire(t testing.TB, link layers.LinkType) *wire {
	w := &wire{t: t, at: time.Unix(1e9, 0)}
	w.out = pcapgo.NewWriter(&w.file)
	require.NoError(t, w.out.WriteFileHeader(65535, link))
	return w
}

func (w *wire) packet(data []byte) {
	w.at = w.at.Add(time.Millisecond)
	info := gopacket.CaptureInfo{Timestamp: w.at, CaptureLength: len(data), Length: len(data)}
	require.NoError(w.t, w.out.WritePacket(info, data))
}

// segment goes from one host to another. Those from 100 up are servers.
func (w *wire) segment(from, to byte, sequence uint32, payload string) {
	portOf := func(host byte) layers.TCPPort {
		if host >= 100 {
			return 502
		}
		return 40000
	}
	data, err := codec.ParseHex(payload)
	require.NoError(w.t, err)
	mac, packet := make(net.HardwareAddr, 6), gopacket.NewSerializeBuffer()
	require.NoError(w.t, gopacket.SerializeLayers(packet, gopacket.SerializeOptions{FixLengths: true},
		&layers.Ethernet{SrcMAC: mac, DstMAC: mac, EthernetType: layers.EthernetTypeIPv4},
		&layers.IPv4{Version: 4, Protocol: layers.IPProtocolTCP, SrcIP: net.IP{10, 0, 0, from}, DstIP: net.IP{10, 0, 0, to}},
		&layers.TCP{SrcPort: portOf(from), DstPort: portOf(to), Seq: sequence, ACK: true}, gopacket.Payload(data)))
	w.packet(packet.Bytes())
}

// decoded opens a file as a port, and sums up its frames in the format that the port then has.
func decoded(t *testing.T, path string) (summaries []string, note string) {
	b := rig.NewBench(t)
	target := b.Open("capture:" + path)
	c, err := b.App.Formats.CodecFor(target.Status().Settings)
	require.NoError(t, err)
	found, _ := frames.DecodeNow(c, target.Journal, 0)
	for _, f := range found {
		summaries = append(summaries, c.Summary(&f))
	}
	return summaries, target.Limits().Note
}

func twoClients(t testing.TB) *wire {
	w := newWire(t, layers.LinkTypeEthernet)
	w.segment(1, 100, 1, "0001 0000 0006 01 03 000A 0001")
	w.segment(2, 100, 1, "0001 0000 0006 01 03 0014 0001") // The same transaction id.
	w.segment(1, 101, 1, "0001 0000 0006 01 03 001E 0001")
	w.segment(100, 1, 1, "0001 0000")
	w.segment(100, 1, 9, "02 000A") // Out of order.
	w.segment(100, 1, 5, "0005 01 03")
	w.segment(100, 1, 5, "0005 01 03") // Sent again.
	w.segment(100, 2, 1, "0001 0000 0005 01 03 02 0014")
	return w
}

func TestModbusTCPIsReassembledAndEachReplyKeepsItsRequest(t *testing.T) {
	classic := written(t, "a.pcap", twoClients(t).file.Bytes())
	modern := classic + "ng"
	rig.Tshark(t, classic, "-w", modern)
	for _, path := range []string{classic, modern} {
		summaries, note := decoded(t, path)
		require.Equal(t, []string{
			"slave 1: read holding 10 ×1", "slave 1: 10 from holding 10",
			"slave 1: read holding 20 ×1", "slave 1: 20 from holding 20",
		}, summaries)
		require.Contains(t, note, "(10.0.0.101:502)")
	}
}

func TestAReplyThatFitsTwoRequestsGivesNoValue(t *testing.T) {
	w := newWire(t, layers.LinkTypeEthernet)
	w.segment(1, 100, 1, "0000 0000 0006 01 03 000A 0001")
	w.segment(1, 100, 13, "0000 0000 0006 01 03 0014 0001")
	w.segment(100, 1, 1, "0000 0000 0005 01 03 02 000A")
	w.segment(100, 2, 1, "0000 0000 0005 01 03 02 001E") // Its request is not in the file.
	summaries, note := decoded(t, written(t, "a.pcap", w.file.Bytes()))
	require.Equal(t, []string{"slave 1: read holding 10 ×1", "slave 1: read holding 20 ×1"}, summaries)
	require.Contains(t, note, "2 replies are left out")
}

func TestAClassicCaptureOfRTUOpensAsModbus(t *testing.T) {
	const userLink, rtacSerial = 147, 250
	for link, header := range map[layers.LinkType]string{userLink: "", rtacSerial: "timetime\x02\x00\x00\x00"} {
		w := newWire(t, link)
		w.packet([]byte(header + request))
		w.packet([]byte(header + reply))
		summaries, _ := decoded(t, written(t, "a.cap", w.file.Bytes()))
		require.Equal(t, []string{"slave 1: read holding 0 ×1", "slave 1: 7 from holding 0"}, summaries)
	}
}

func TestACaptureCarriesItsFormat(t *testing.T) {
	format := frame.Format{Name: "probe", Preset: frame.SLIP}
	for n := range frame.MaxMessages { // Its text needs several comments.
		format.Messages = append(format.Messages, frame.Message{
			Name: fmt.Sprint("消息", n), When: fmt.Sprintf("%02X", n),
			Fields: []frame.Field{{Name: "a", At: 1, Type: "u8"}, {Name: "b", At: 2, Type: "u8", Unit: "mV"}},
		})
	}
	j := journal.New(1 << 20)
	j.Append(journal.Received, journal.Source{}, []byte("\xFF\x01\x02\xC0"))
	var file bytes.Buffer
	_, err := capture.Save(t.Context(), &file, capture.Source{Journal: j, Format: &format}, journal.Everywhere)
	require.NoError(t, err)
	path := written(t, "a.pcapng", file.Bytes())
	summaries, _ := decoded(t, path)
	require.Equal(t, []string{"消息255 a=1 b=2 mV"}, summaries)
	require.NotContains(t, rig.Tshark(t, path, "-V"), "Malformed")
}
