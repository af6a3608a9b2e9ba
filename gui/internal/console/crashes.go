package console

import (
	"serialdeck/core/firmware/crash"
	"serialdeck/core/record/lines"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
)

// followCrashes puts the port's crashes into its log.
func (c *console) followCrashes() {
	list := crash.Latest(c.Port.Port)
	if list == c.crashes {
		return
	}
	c.crashes, c.log.Remarks, c.log.Alarms = list, nil, nil
	for _, each := range list.All() {
		c.log.Remarks = append(c.log.Remarks, each.Remarks()...)
		c.log.Alarms = append(c.log.Alarms, each.Offset)
	}
	c.log.Explain = nil
	if list.Table != nil {
		c.log.Explain = func(line lines.Line) (remarks []string) {
			for _, frame := range list.AddressesIn(line.Text(), line.Offset, line.Time) {
				remarks = append(remarks, frame.String())
			}
			return remarks
		}
	}
}

// Reveal scrolls a pane's log to the line at an offset. It reports whether the log still has that.
func Reveal(s *kit.Scope, offset int64) bool {
	oldest, _ := s.Port.Past().Bounds()
	if offset >= oldest {
		reveal(placeOf(s).log, offset)
	}
	return offset >= oldest
}

func reveal(log *termview.Log, offset int64) {
	if offset < log.Options().Floor {
		log.Unclear()
	}
	log.PointAt(offset)
}
