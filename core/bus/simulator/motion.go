package simulator

import (
	"fmt"
	"math"
	"serialdeck/core/base/coded"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The shapes of a motion.
const (
	Ramp = "ramp"
	Sine = "sine"
)

// motion moves a value between two others, over and over.
type motion struct {
	point             regmap.Point
	shape             string
	from, to, seconds float64
	began             time.Time
}

func (m motion) String() string {
	return fmt.Sprintf("%s %s %s %s", m.shape, modbus.Rounded(m.from), modbus.Rounded(m.to), modbus.Rounded(m.seconds))
}

// parseMotion reads "ramp 0 100 10" or "sine 20 30 60". isMotion is false for other text.
func parseMotion(point regmap.Point, text string) (m motion, isMotion bool, err error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 || !slices.Contains([]string{Ramp, Sine}, words[0]) || point.Type == modbus.String {
		return m, false, nil
	}
	var numbers []float64
	for _, word := range words[1:] {
		if x, ok := codec.Number(word); ok {
			numbers = append(numbers, x)
		}
	}
	if len(words) != 4 || len(numbers) != 3 || numbers[2] <= 0 {
		return m, true, coded.Errorf("write_motion_seconds",
			"write a motion as %s FROM TO SECONDS, such as %[1]s 0 100 10", words[0])
	}
	m = motion{point, words[0], numbers[0], numbers[1], numbers[2], time.Now()}
	for _, end := range numbers[:2] {
		if _, err := m.encode(end); err != nil {
			return m, true, err
		}
	}
	return m, true, nil
}

// words returns the registers at a moment.
func (m motion) words(now time.Time) []uint16 {
	_, share := math.Modf(now.Sub(m.began).Seconds() / m.seconds)
	if m.shape == Sine {
		share = (1 - math.Cos(2*math.Pi*share)) / 2
	}
	words, _ := m.encode(m.from + share*(m.to-m.from)) // Both ends fit.
	return words
}

// encode rounds to what the row can hold.
func (m motion) encode(value float64) ([]uint16, error) {
	raw := m.point.Format
	if raw.Scale != 0 {
		value = (value - raw.Offset) / raw.Scale
	} else {
		value -= raw.Offset
	}
	raw.Scale, raw.Offset = 0, 0
	if raw.Type[0] != 'f' {
		value = float64(int64(math.Round(value))) // This has no negative zero.
	}
	return raw.Encode(strconv.FormatFloat(value, 'f', -1, 64))
}
