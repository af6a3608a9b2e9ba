// Package capture writes a journal as pcapng, and shows a capture or a log as a read-only port.
//
// The link type is Wireshark's "exported PDU": each packet begins with tags that name its dissector. The packet's
// flags give the direction.
// Comments of the form "key: value" hold the rest, and a reader ignores keys that it does not know.
package capture

import (
	"encoding/binary"
	"fmt"
	"serialdeck/core/access"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/journal"
	"slices"
	"strconv"
	"strings"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	exportedPDU layers.LinkType = 252
	// application names the writer and the format's version in each file.
	application = "SerialDeck capture"
	version     = 1
)

// The tags of an exported PDU.
const (
	endTag, dissectorTag                   = 0, 12
	portTypeTag, sourceTag, destinationTag = 24, 25, 26
)

func appendTag(data []byte, tag uint16, value []byte) []byte {
	padded := (len(value) + 3) &^ 3
	data = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(data, tag), uint16(padded))
	return append(append(data, value...), make([]byte, padded-len(value))...)
}

var plainTags = appendTag(appendTag(nil, dissectorTag, []byte("data")), endTag, nil)

// modbusTags add TCP ports, by which alone Wireshark tells a request from a reply.
func modbusTags(dissector string, isReply bool) []byte {
	const tcp = 2
	source, destination := uint32(50000), uint32(502)
	if isReply {
		source, destination = destination, source
	}
	tags := appendTag(nil, dissectorTag, []byte(dissector))
	tags = appendTag(tags, portTypeTag, binary.BigEndian.AppendUint32(nil, tcp))
	tags = appendTag(tags, sourceTag, binary.BigEndian.AppendUint32(nil, source))
	tags = appendTag(tags, destinationTag, binary.BigEndian.AppendUint32(nil, destination))
	return appendTag(tags, endTag, nil)
}

func withoutTags(packet []byte) []byte {
	for len(packet) >= 4 {
		tag, length := binary.BigEndian.Uint16(packet), int(binary.BigEndian.Uint16(packet[2:]))
		packet = packet[min(4+length, len(packet)):]
		if tag == endTag {
			return packet
		}
	}
	return nil
}

// entry is a record, or else a bookmark.
type entry struct {
	journal.Record
	// bookmark is how many bytes before the end of the records so far the mark is. It is 0 for a record.
	bookmark int64
}

func (e entry) options() (o pcapgo.NgPacketOptions) {
	comment := func(key, value string) {
		if value != "" {
			o.Comments = append(o.Comments, key+": "+strings.ToValidUTF8(value, "?"))
		}
	}
	switch {
	case e.bookmark > 0:
		comment("bookmark", fmt.Sprint(e.bookmark, " bytes back"))
		return o
	case e.Kind == journal.Note:
		comment("note", string(e.Data))
		return o
	case e.Kind == journal.Keys:
		comment("kind", "keys")
	case e.Kind == journal.FrameIn || e.Kind == journal.FrameOut:
		comment("kind", "frame")
	}
	if e.Origin != "" {
		comment(e.Role.String(), e.Origin)
	}
	comment("meaning", e.Meaning)
	o.Flags = &pcapgo.NgEpbFlags{Direction: pcapgo.NgEpbFlagDirectionOutbound}
	if e.Kind == journal.Received || e.Kind == journal.FrameIn {
		o.Flags.Direction = pcapgo.NgEpbFlagDirectionInbound
	}
	return o
}

var (
	roles      = map[string]access.Role{"engineer": access.Engineer, "assistant": access.Assistant, "peer": access.Peer}
	frameKinds = map[journal.Kind]journal.Kind{journal.Received: journal.FrameIn, journal.Sent: journal.FrameOut}
)

// entryOf reads a record's kind and source from its packet's options.
func entryOf(payload []byte, o pcapgo.NgPacketOptions) (e entry) {
	e.Data = payload
	if o.Flags != nil && o.Flags.Direction == pcapgo.NgEpbFlagDirectionOutbound {
		e.Kind = journal.Sent
	}
	for _, comment := range o.Comments {
		key, value, _ := strings.Cut(comment, ": ")
		switch role, isSender := roles[key]; {
		case isSender:
			e.Role, e.Origin = role, value
		case key == "meaning":
			e.Meaning = value
		case key == "kind" && value == "keys":
			e.Kind = journal.Keys
		case key == "kind" && value == "frame":
			e.Kind = frameKinds[e.Kind]
		case key == "note" && len(payload) == 0:
			e.Kind, e.Data = journal.Note, []byte(value)
		case key == "bookmark" && len(payload) == 0:
			e.bookmark, _ = strconv.ParseInt(strings.TrimSuffix(value, " bytes back"), 10, 64) // A damaged one is left out.
		}
	}
	return e
}

func (e entry) addTo(j *journal.Journal) {
	if e.bookmark > 0 {
		j.Bookmark(j.End() - e.bookmark)
	} else {
		j.AppendAt(e.Time, e.Kind, e.Source, e.Data)
	}
}

const formatKey = "format: "

// formatOptions spreads a format's text over comments, each of which holds under 64 kB.
func formatOptions(f frame.Format) (o pcapgo.NgPacketOptions) {
	const runesInComment = 8000
	for part := range slices.Chunk([]rune(f.Text()), runesInComment) {
		o.Comments = append(o.Comments, formatKey+string(part))
	}
	return o
}

// formatOf reads the format from a packet's options. It returns nil if there is none that can be used.
func formatOf(o pcapgo.NgPacketOptions) *frame.Format {
	var text strings.Builder
	for _, comment := range o.Comments {
		if part, isPart := strings.CutPrefix(comment, formatKey); isPart {
			text.WriteString(part)
		}
	}
	f, err := frame.ParseFormat(text.String())
	if err != nil {
		return nil
	}
	return &f
}
