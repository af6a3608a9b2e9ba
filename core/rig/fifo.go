package rig

import (
	"serialdeck/core/port/demo"
	"time"
)

// SmallFIFO is a device with a 16-byte buffer that drains one byte a
// millisecond. After total bytes it reports those that did not overflow.
func SmallFIFO(total int, kept chan<- string) demo.Firmware {
	return func(line *demo.End) {
		var text []byte
		level, last := 0.0, time.Now()
		for seen := 0; seen < total; {
			data, err := line.Receive(line.Context())
			if err != nil {
				break
			}
			level, last = max(level-float64(time.Since(last))/float64(time.Millisecond), 0), time.Now()
			for _, b := range data {
				seen++
				if level < 16 {
					level, text = level+1, append(text, b)
				}
			}
		}
		kept <- string(text)
		<-line.Context().Done()
	}
}
