package frame

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/text/codec"
	"slices"
	"strings"

	"github.com/adrianmo/go-nmea"
)

// nmeaSentences is NMEA 0183. A sentence with a right checksum is good, whether or not its type is known.
type nmeaSentences struct{}

func (nmeaSentences) try(data []byte, _ bool) (verdict, int) {
	const longest, shortest = 1024, 6
	if data[0] != '$' && data[0] != '!' {
		return noise, 1
	}
	for i := 1; i < min(len(data), longest); i++ {
		switch b := data[i]; {
		case b == '\n' && i >= shortest:
			return judgeSentence(data[:i]), i + 1
		case b == '$' || b > '~' || b < ' ' && b != '\r':
			return noise, 1
		}
	}
	if len(data) < longest {
		return partial, 0
	}
	return noise, 1
}

func judgeSentence(sentence []byte) verdict {
	body, digits, _ := bytes.Cut(bytes.TrimRight(sentence[1:], "\r"), []byte("*"))
	var sum [1]byte
	if len(digits) != 2 {
		return damaged
	}
	if _, err := hex.Decode(sum[:], digits); err != nil || uint64(sum[0]) != checksum.XOR(body) {
		return damaged
	}
	return sound
}

func (nmeaSentences) accept(*Frame, int) {}

func (nmeaSentences) wrap(payload []byte) ([]byte, error) {
	start, body := byte('$'), payload
	if len(body) > 0 && (body[0] == '$' || body[0] == '!') {
		start, body = body[0], body[1:]
	}
	if len(body) == 0 ||
		bytes.ContainsFunc(body, func(r rune) bool { return r < ' ' || r > '~' || r == '*' || r == '$' }) {
		return nil, coded.Errorf("nmea_payload_text", "an NMEA payload is the text between $ and *, as in PMTK220,1000")
	}
	return fmt.Appendf(nil, "%c%s*%02X\r\n", start, body, checksum.XOR(body)), nil
}

func sentenceBody(f *Frame) string {
	body, _, _ := strings.Cut(strings.TrimSpace(string(f.Data[1:])), "*")
	return body
}

func (n nmeaSentences) title(f *Frame) string {
	body := sentenceBody(f)
	kind, _, _ := strings.Cut(body, ",")
	switch {
	case !f.OK && !bytes.Contains(f.Data, []byte("*")):
		return fmt.Sprintf("%.12s: no checksum", kind)
	case !f.OK:
		return fmt.Sprintf("%.12s: bad checksum; it should be %02X", kind, checksum.XOR([]byte(body)))
	case len(n.values(f)) == 0:
		return body
	}
	return kind
}

// admitAnyQuality gets a GGA past the library, which knows the qualities up to 6 only.
func admitAnyQuality(s *nmea.BaseSentence) error {
	const quality = 5
	if s.Type == nmea.TypeGGA && len(s.Fields) > quality && slices.Contains([]string{"7", "8", "9"}, s.Fields[quality]) {
		s.Fields[quality] = nmea.GPS
	}
	return nil
}

// values leaves out what the sentence leaves empty or calls invalid: a receiver with no fix is not at 0° 0°.
func (nmeaSentences) values(f *Frame) (values []Value) {
	parser := nmea.SentenceParser{OnBaseSentence: admitAnyQuality}
	sentence, err := parser.Parse(strings.TrimSpace(string(f.Data)))
	if err != nil {
		return nil
	}
	cells := strings.Split(sentenceBody(f), ",")
	add := func(cell int, value Value) {
		if cell < len(cells) && cells[cell] != "" {
			value.At, value.Size = len(strings.Join(cells[:cell], ","))+2, len(cells[cell])
			values = append(values, value)
		}
	}
	number := func(cell int, name string, x float64) { add(cell, Value{Name: name, Number: math.Round(x*1e7) / 1e7}) }
	text := func(cell int, name, text string) { add(cell, word(name, text, 0, 0)) }
	position := func(isValid bool, cell int, latitude, longitude float64) {
		if isValid {
			number(cell, "latitude", latitude)
			number(cell+2, "longitude", longitude)
		}
	}
	switch s := sentence.(type) {
	case nmea.GGA:
		text(1, "time", s.Time.String())
		hasFix := s.FixQuality != nmea.Invalid
		position(hasFix, 2, s.Latitude, s.Longitude)
		quality, _ := codec.Number(cells[6])
		number(6, "fix", quality)
		number(7, "satellites", float64(s.NumSatellites))
		number(8, "hdop", s.HDOP)
		if hasFix {
			number(9, "altitude", s.Altitude)
		}
	case nmea.RMC:
		text(1, "time", s.Time.String())
		text(2, "status", s.Validity)
		position(s.Validity == nmea.ValidRMC, 3, s.Latitude, s.Longitude)
		if s.Validity == nmea.ValidRMC {
			number(7, "speed_knots", s.Speed)
			number(8, "course", s.Course)
		}
	case nmea.GLL:
		position(s.Validity == nmea.ValidGLL, 1, s.Latitude, s.Longitude)
	case nmea.VTG:
		number(1, "course", s.TrueTrack)
		number(7, "speed_kmh", s.GroundSpeedKPH)
	case nmea.GSA:
		number(15, "pdop", s.PDOP)
		number(16, "hdop", s.HDOP)
		number(17, "vdop", s.VDOP)
	case nmea.GSV:
		number(3, "in_view_"+s.Talker, float64(s.NumberSVsInView))
	case nmea.HDT:
		number(1, "heading", s.Heading)
	}
	return values
}

func (nmeaSentences) envelope(f *Frame) []Value {
	if star := bytes.IndexByte(f.Data, '*'); star >= 0 && star+3 <= len(f.Data) {
		return []Value{word("checksum", "xor8", star+1, 2)}
	}
	return nil
}

// ubx is u-blox's binary protocol. A payload to send begins with its class and id.
type ubx struct{ *marked }

func newUBX(Format, content) protocol {
	return ubx{mustMarked(Format{
		Start: "B5 62", LengthAt: 4, LengthType: "u16le", LengthAdd: 8, Checksum: "fletcher8", ChecksumFrom: 2,
	})}
}

func scaled(name string, at int, fieldType string, scale float64) Field {
	return Field{Name: name, At: at, Type: fieldType, Scale: scale}
}

func withClassAndID(fields ...Field) []*Slot {
	c, err := Format{Fields: append([]Field{scaled("class", 2, "u8", 1), scaled("id", 3, "u8", 1)}, fields...)}.content()
	if err != nil {
		panic(err)
	}
	return c.slots
}

// ubxPayload is where a payload begins in its frame.
const ubxPayload = 6

var (
	ubxNames = map[uint16]string{
		0x0102: "NAV-POSLLH", 0x0103: "NAV-STATUS", 0x0104: "NAV-DOP", 0x0107: "NAV-PVT", 0x0112: "NAV-VELNED",
		0x0121: "NAV-TIMEUTC",
		0x0135: "NAV-SAT", 0x0213: "RXM-SFRBX", 0x0215: "RXM-RAWX", 0x0500: "ACK-NAK", 0x0501: "ACK-ACK", 0x0600: "CFG-PRT",
		0x0601: "CFG-MSG", 0x0608: "CFG-RATE", 0x068A: "CFG-VALSET", 0x068B: "CFG-VALGET", 0x0A04: "MON-VER",
		0x0A09: "MON-HW",
	}
	ubxHeader = withClassAndID()
	ubxFields = map[string][]*Slot{
		"NAV-POSLLH": withClassAndID(scaled("longitude", ubxPayload+4, "i32le", 1e-7),
			scaled("latitude", ubxPayload+8, "i32le", 1e-7),
			scaled("altitude", ubxPayload+16, "i32le", 1e-3)),
		"NAV-PVT": withClassAndID(scaled("fix", ubxPayload+20, "u8", 1), scaled("satellites", ubxPayload+23, "u8", 1),
			scaled("longitude", ubxPayload+24, "i32le", 1e-7), scaled("latitude", ubxPayload+28, "i32le", 1e-7),
			scaled("altitude", ubxPayload+36, "i32le", 1e-3), scaled("speed_ms", ubxPayload+60, "i32le", 1e-3)),
	}
)

func ubxName(f *Frame) string { return ubxNames[uint16(readUnsigned(f.Data[2:4], true))] }

func (u ubx) title(f *Frame) string { return cmp.Or(u.marked.title(f), ubxName(f), "UBX") }

func (u ubx) values(f *Frame) []Value {
	if fields := ubxFields[ubxName(f)]; fields != nil {
		return readAll(nil, fields, u.body(f), false)
	}
	return readAll(nil, ubxHeader, f.Data, false)
}
