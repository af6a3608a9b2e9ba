package frame

import (
	"fmt"
	"serialdeck/core/protocol/checksum"
	"slices"
)

// Guess is a checksum that fits some frames.
type Guess struct {
	Checksum string
	From     int
	// Order is empty for a single byte.
	Order string
	// Fits counts the different frames that it is right for, of Tried.
	Fits, Tried int
}

func (g Guess) String() string {
	text := fmt.Sprintf("%s from byte %d", g.Checksum, g.From)
	if g.Order != "" {
		text += ", " + g.Order
	}
	return fmt.Sprintf("%s (fits %d of %d frames)", text, g.Fits, g.Tried)
}

// Suggest returns the checksums that most of the frames end in, before so many bytes of an end marker, best first.
// It leaves out those that would fit by chance, so a one-byte checksum needs three different frames.
func Suggest(frames [][]byte, endLength int) (guesses []Guess) {
	const mostFrames, latestStart, enoughBits = 32, 8, 24
	var samples [][]byte
	for _, f := range frames {
		body := f[:max(len(f)-endLength, 0)]
		if len(samples) < mostFrames &&
			!slices.ContainsFunc(samples, func(seen []byte) bool { return slices.Equal(seen, body) }) {
			samples = append(samples, body)
		}
	}
	for _, a := range slices.Backward(checksum.Catalogue) { // Of those that fit equally, the wider says more.
		orders := []string{"le", "be"}
		if a.Size == 1 {
			orders = []string{""}
		}
		for from := range latestStart + 1 {
			for _, order := range orders {
				guess := Guess{Checksum: a.Names[0], From: from, Order: order, Tried: len(samples)}
				for _, sample := range samples {
					if (check{a, from, order == "be"}).holds(sample) {
						guess.Fits++
					}
				}
				if 2*guess.Fits > guess.Tried && 8*a.Size*guess.Fits >= enoughBits {
					guesses = append(guesses, guess)
				}
			}
		}
	}
	slices.SortStableFunc(guesses, func(a, b Guess) int { return b.Fits - a.Fits })
	return guesses
}

// Suggest is the function of that name for frames that the codec has found.
func (c *Codec) Suggest(frames []Frame) []Guess {
	var samples [][]byte
	for _, f := range frames {
		samples = append(samples, f.Data)
	}
	end, _ := marker("end", c.Format.End) // Compile has checked it.
	return Suggest(samples, len(end))
}

// variations returns the format first, and then what else may say where its frames end.
// With only a start marker, that is any length field just after it, or any fixed size.
func (f Format) variations() []Format {
	const mostAdded, latestLength, longestFixed = 24, 3, 128
	all := []Format{f}
	withEachAdd := func(f Format) {
		for f.LengthAdd = range mostAdded + 1 {
			all = append(all, f)
		}
	}
	start, _ := marker("start", f.Start) // Compile reports it.
	switch {
	case len(start) == 0:
	case f.LengthType != "":
		withEachAdd(f)
	case f.Size == 0 && f.End == "":
		for gap := range latestLength + 1 {
			for _, lengthType := range LengthTypes {
				withEachAdd(Format{Name: f.Name, Start: f.Start, LengthAt: len(start) + gap, LengthType: lengthType})
			}
		}
		for size := len(start) + 1; size <= longestFixed; size++ {
			all = append(all, Format{Name: f.Name, Start: f.Start, Size: size})
		}
	}
	return all
}

// Fit returns the variation of the format that puts the most frames back to back, and the checksums that those end in.
// decode returns the frames that a codec finds in the traffic.
func (f Format) Fit(decode func(*Codec) []Frame) (fitted Format, guesses []Guess, err error) {
	f.Checksum, f.ChecksumFrom, f.Fields, f.Messages = "", 0, nil, nil
	_, err = f.Compile()
	mostJoined := 0
	if err == nil {
		mostJoined = -1
	}
	for _, tried := range f.variations() {
		c, fault := tried.Compile()
		if fault != nil {
			continue
		}
		frames := decode(c)
		joined := 0
		for i := 1; i < len(frames); i++ {
			isEmpty := f.LengthType == "" && len(frames[i].Data) == tried.LengthAdd // Any zero byte would pass for a length.
			if frames[i].Offset == frames[i-1].End && !isEmpty {
				joined++
			}
		}
		if joined > mostJoined {
			fitted, guesses, mostJoined, err = tried, c.Suggest(frames), joined, nil
		}
	}
	return fitted, guesses, err
}

// FirstFreeByte is the one after the start marker, the length field and every field.
func (f Format) FirstFreeByte() int {
	start, _ := marker("start", f.Start) // What is wrong counts for nothing.
	free := len(start)
	for _, field := range append(slices.Clone(f.Fields), Field{At: f.LengthAt, Type: f.LengthType}) {
		if slot, err := field.Check(); err == nil {
			free = max(free, slot.end())
		}
	}
	return free
}

// FirstPayloadByte is the first that is neither the start marker nor the length field.
func (f Format) FirstPayloadByte() int {
	start, _ := marker("start", f.Start) // What is wrong counts for nothing.
	if f.LengthType != "" && f.LengthAt > len(start) {
		return len(start)
	}
	f.Fields = nil
	return f.FirstFreeByte()
}
