package frame

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/text/codec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var longAgo = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func unhex(text string) []byte {
	data, err := codec.ParseHex(text)
	if err != nil {
		panic(err)
	}
	return data
}

// decodeLive cuts after every piece, as a view does, and lets the line go quiet only at the end.
func decodeLive(c *Codec, pieces ...[]byte) (frames []*Frame, counts Counts) {
	cutter, offset := c.NewCutter(), int64(0)
	keep := func(f *Frame) { frames = append(frames, new(*f)) }
	for _, data := range pieces {
		cutter.Add(Piece{Source: Source{Time: longAgo}, Offset: offset, Data: data}, keep)
		cutter.Cut(false, keep)
		offset += int64(len(data))
		if len(cutter.received.pending) > MaxFrame*2 {
			panic("the cutter holds too much")
		}
	}
	cutter.Cut(true, keep)
	return frames, cutter.Counts
}

func summaries(c *Codec, data []byte) (all []string) {
	frames, _ := decodeLive(c, data)
	for _, f := range frames {
		all = append(all, c.Summary(f))
	}
	return all
}

func codecFor(name string) *Codec { return Format{Preset: name}.MustCompile() }

func TestPresetsWrapAsTheirStandardsSay(t *testing.T) {
	for _, c := range []struct{ preset, payload, frame string }{
		{ModbusRTU, "01 03 00 00 00 0A", "01 03 00 00 00 0A C5 CD"},
		{UBX, "0A 04", "B5 62 0A 04 00 00 0E 34"},
		{SLIP, "01 C0 DB", "C0 01 DB DC DB DD C0"},
		{COBS, "11 22 00 33", "03 11 22 02 33 00"},
		{COBS, "00", "01 01 00"},
		{COBS, strings.Repeat("07", 254), "FF" + strings.Repeat("07", 254) + "00"},
		{NMEA, fmt.Sprintf("%X", "PMTK220,1000"), fmt.Sprintf("%X", "$PMTK220,1000*1F\r\n")},
	} {
		frame, err := codecFor(c.preset).Wrap(unhex(c.payload))
		require.NoError(t, err)
		assert.Equal(t, unhex(c.frame), frame, c.preset)
	}
}

func TestAFixOfAnyQualityHasItsFields(t *testing.T) {
	c := codecFor(NMEA)
	sentence, err := c.Wrap([]byte("GPGGA,101500,5130.000,N,00006.000,W,7,05,1.5,20.0,M,0.0,M,,"))
	require.NoError(t, err)
	require.Contains(t, summaries(c, sentence)[0], "latitude=51.5 longitude=-0.1 fix=7")
}

func TestFramesArePutIntoWords(t *testing.T) {
	require.Equal(t, []string{
		"slave 1: read holding 0 ×2", "slave 1: 6, 5 from holding 0", "slave 1: write holding 1 = 3", "slave 1: written",
		"slave 1: read holding 0 ×2", "bad checksum", "slave 1: read holding 0 ×2",
		"Modbus exception 02 (illegal data address) from slave 1",
	}, summaries(codecFor(ModbusRTU), unhex("010300000002C40B 01030400060005DA31 010600010003980B 010600010003980B"+
		"010300000002C40B 01030400060005DA32 010300000002C40B 018302C0F1")))
	require.Equal(t, []string{
		"GPGGA time=12:35:19.0000 latitude=48.1173 longitude=11.5166667 fix=1 satellites=8 hdop=0.9 altitude=545.4",
		"GPGGA fix=0 satellites=0 hdop=99.99", "PUBX,00", "GPGLL: bad checksum; it should be 4D",
	}, summaries(codecFor(NMEA), []byte("$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\r\n"+
		"$GPGGA,,,,,,0,00,99.99,,,,,,*48\r\n$GPG$PUBX,00*33\r\n$GPGLL,1*00\r\n")))
	require.Equal(t, []string{"temp=20 rh=40"}, summaries(codecFor(Numbers), []byte("boot\r\ntemp:20 rh:40\r\ntemp:2")))

	own := Format{
		Start: "7E", Size: 10, Fields: []Field{
			scaled("a", 1, "i16be", 0.1), scaled("b", 3, "f32le", 0),
			scaled("c", 7, "i24le", 0),
		},
	}.MustCompile()
	require.Equal(t, []string{"a=-0.3 b=0.1 c=-2"}, summaries(own, unhex("00 7E FFFD CDCCCC3D FEFFFF")))
}

func TestAReceiverWithNoFixHasNoPosition(t *testing.T) {
	c := codecFor(NMEA)
	for _, body := range []string{
		"GPGGA,101500,0000.0000,N,00000.0000,E,0,00,99.9,0.0,M,0.0,M,,", "GPGLL,5130.000,N,00007.000,W,101500,V,N",
		"GPRMC,101500,V,5130.000,N,00007.000,W,0.0,0.0,010125,,,N",
	} {
		sentence := fmt.Appendf(nil, "$%s*%02X\r\n", body, checksum.XOR([]byte(body)))
		require.NotRegexp(t, "itude|speed|checksum", summaries(c, sentence)[0])
	}
	require.Equal(t, []string{"GPHDT: no checksum"}, summaries(c, []byte("$GPHDT,12.5,T\r\n")))
}

func TestAReplyIsNeverPairedAcrossADamagedRequest(t *testing.T) {
	frames, _ := decodeLive(codecFor(ModbusRTU), unhex("010300000002C40B 010300640002FFFF 01030400060005DA31"))
	require.Len(t, frames, 3)
	require.Empty(t, ModbusOf(frames[2]).Values())
}

// checkedFormats have a checksum that chance does not fool.
var checkedFormats = []Format{
	DemoSensor,
	{Name: "wide length", Start: "AA 55", End: "0D", LengthAt: 3, LengthType: "u16le", LengthAdd: 10, Checksum: "CRC-32"},
	{Name: "markers only", Start: "02", End: "03", Checksum: "CRC-32", ChecksumFrom: 1},
	{Name: "size only", Size: 16, Checksum: "CRC-32"},
	{Name: "slip", Preset: SLIP, Checksum: "CRC-32"},
	{Name: "cobs", Preset: COBS, Checksum: "CRC-32"},
	{Name: "ubx", Preset: UBX},
	{Name: "nmea", Preset: NMEA},
	{Name: "rtu", Preset: ModbusRTU},
	{Name: "ascii", Preset: ModbusASCII},
}

func randomBytes(r *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = []byte{byte(r.Uint32()), byte(r.Uint32()), 0xAA, 0x55, 2, 3, 0, 0xC0, 0xDB, 0xFF}[r.IntN(10)]
	}
	return data
}

func randomFrame(r *rand.Rand, c *Codec) []byte {
	payload := randomBytes(r, 12)
	switch {
	case c.Format.IsModbus():
		payload = []byte{
			byte(1 + r.IntN(3)), byte(3 + r.IntN(2)), byte(r.Uint32()), byte(r.Uint32()), 0, byte(1 + r.IntN(100)),
		}
	case c.IsText():
		payload = fmt.Appendf(nil, "GPXYZ,%X", payload)
	}
	frame, err := c.Wrap(payload)
	if err != nil {
		panic(err)
	}
	return frame
}

func randomPieces(r *rand.Rand, data []byte) (pieces [][]byte) {
	for len(data) > 0 {
		n := min(1+r.IntN(1<<r.IntN(8)), len(data))
		pieces, data = append(pieces, data[:n]), data[n:]
	}
	return pieces
}

func TestEveryGoodFrameIsFoundAfterNoiseAndCutFramesHoweverItIsSplit(t *testing.T) {
	for _, format := range checkedFormats {
		c := format.MustCompile()
		for seed := range uint64(40) {
			r := rand.New(rand.NewPCG(seed, 16))
			var data []byte
			var ends, found []int64
			for range 30 {
				junk := [][]byte{nil, nil, randomBytes(r, r.IntN(20)), randomFrame(r, c)[:2+r.IntN(3)]}[r.IntN(4)]
				if format.Preset == COBS { // Its frames have no start of their own.
					junk = append(junk, 0)
				}
				data = slices.Concat(data, junk, randomFrame(r, c))
				ends = append(ends, int64(len(data)))
			}
			frames, _ := decodeLive(c, randomPieces(r, data)...)
			for _, f := range frames {
				if f.OK {
					found = append(found, f.End)
				}
			}
			require.Equal(t, ends, found, "%s, seed %d", format.Name, seed)
		}
	}
}

func TestAWildLengthNeitherStallsNorGrows(t *testing.T) {
	c := codecFor(UBX)
	good, _ := c.Wrap([]byte{1, 2, 3})
	corrupt := slices.Clone(good)
	corrupt[6]++
	frames, counts := decodeLive(c, unhex("B5 62 01 02 FF 1F"), good, corrupt)
	require.Len(t, frames, 2)
	require.Equal(t, Counts{Frames: 2, Bad: 1, Skipped: 6}, counts)

	for _, name := range []string{SLIP, UBX, Numbers, ModbusRTU, NMEA} {
		frames, _ = decodeLive(codecFor(name), slices.Repeat([][]byte{bytes.Repeat([]byte("$b"), 500)}, 100)...)
		require.Empty(t, frames, name)
	}
}

func TestTheRightChecksumIsSuggested(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, a := range checksum.Catalogue {
		c := Format{Start: "AA 55", End: "0D", Checksum: a.Names[0], ChecksumFrom: 2, ChecksumOrder: "be"}.MustCompile()
		var frames [][]byte
		for range 5 {
			frames = append(frames, randomFrame(r, c))
		}
		guesses := Suggest(frames, 1)
		isRight := func(g Guess) bool { return g.Checksum == a.Names[0] && g.From == 2 && g.Fits == 5 }
		require.True(t, slices.ContainsFunc(guesses, isRight), "%s: %v", a.Names[0], guesses)
	}
	require.Empty(t, Suggest([][]byte{{1, 2, 3}, {1, 2, 3}, {1, 2, 3}}, 0), "one frame proves no single byte")
}

func TestAWrongFormatOrPayloadNamesItsCause(t *testing.T) {
	for want, format := range map[string]Format{
		"nothing says where":  {Start: "AA"},
		"start: bad hex":      {Start: "AG", Size: 4},
		"inside the start":    {Start: "AA 55", LengthType: "u8", LengthAt: 1},
		"size must be from 4": {Start: "AA 55", Size: 3, Checksum: "crc16 modbus"},
		"CRC-16/MODBUS":       {Size: 4, Checksum: "md5"},
		"reaches past byte 3": {Size: 4, Fields: []Field{scaled("a", 3, "u16le", 0)}},
		"a name of its own":   {Size: 4, Fields: []Field{scaled("a", 0, "u8", 0), scaled("a", 1, "u8", 0)}},
		"its own checksum":    {Preset: NMEA, Checksum: "sum8"},
	} {
		_, err := format.Compile()
		assert.ErrorContains(t, err, want)
	}
	_, err := DemoSensor.MustCompile().Wrap(make([]byte, 256))
	require.ErrorContains(t, err, "a u8 cannot hold")
}

func FuzzDecode(f *testing.F) {
	f.Add(unhex("AA 55 01 00 2E 3E 01 03 00 00 00 02 C4 0B B5 62 0A 04 00 00 0E 34 C0 00"), uint8(3))
	f.Add([]byte("$GPGGA,,,,,,0,00,99.99,,,,,,*48\r\nx:1\n:010300000001FB\r\n"), uint8(1))
	formats := append(slices.Clone(checkedFormats), Format{End: "0D 0A", Checksum: "sum8"})
	for _, name := range Presets() {
		formats = append(formats, Format{Name: name, Preset: name})
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		for _, format := range formats {
			c := format.MustCompile()
			frames, _ := decodeLive(c, slices.Collect(slices.Chunk(data, int(size)+1))...)
			end := int64(0)
			for _, frame := range frames {
				require.GreaterOrEqual(t, frame.Offset, end)
				require.NotEmpty(t, c.Summary(frame))
				for _, part := range c.Parts(frame) {
					require.True(t, part.Size == 0 || part.At+part.Size <= len(frame.Data), "%s: %v", format.Name, part)
				}
				end = frame.End
			}
		}
	})
}

func TestAStartMarkerIsEnoughToSuggestTheRest(t *testing.T) {
	for _, want := range []Format{
		{Start: "AA 55", LengthAt: 2, LengthType: "u8", LengthAdd: 5},
		{Start: "AA 55", LengthAt: 3, LengthType: "u16be", LengthAdd: 7},
		{Start: "AA 55", Size: 40},
	} {
		var traffic [][]byte
		sender := want
		sender.Checksum = "CRC-16/MODBUS"
		for n := range 6 {
			payload := bytes.Repeat([]byte{byte(0x80 + n)}, cmp.Or(max(want.Size-4, 0), 250+n))
			if want.LengthType == "u16be" {
				payload = append(payload, make([]byte, 20)...)
			}
			sent, err := sender.MustCompile().Wrap(payload)
			require.NoError(t, err)
			traffic = append(traffic, sent)
		}
		fitted, guesses, err := Format{Start: "AA 55"}.Fit(func(c *Codec) (all []Frame) {
			found, _ := decodeLive(c, traffic...)
			for _, f := range found {
				all = append(all, *f)
			}
			return all
		})
		require.NoError(t, err)
		require.Equal(t, want, fitted)
		require.Equal(t, "CRC-16/MODBUS", guesses[0].Checksum)
	}
}
