package plot

import (
	"serialdeck/core/analyse/series"
	"serialdeck/core/bus/poll"
	"serialdeck/gui/internal/kit"
	"slices"
)

// ShowRows plots some rows of a port's register table, and no others.
func ShowRows(s *kit.Scope, rows []poll.Live) {
	choices := &s.Port.Stored.Plot
	choices.Registers, choices.Frames, choices.Shown, choices.Hidden = true, false, nil, nil
	for _, source := range s.PLC.Table(s.Session()).Sources() {
		isIt := func(row poll.Live) bool { return row.SlaveID == source.Slave && row.Point == source.Point }
		if slices.ContainsFunc(rows, isIt) {
			choices.Shown = append(choices.Shown, source.Title)
		} else {
			choices.Hidden = append(choices.Hidden, source.Title)
		}
	}
	s.ShowView(s.Port, View{}.Name())
	s.Refresh()
}

// rowsToPlot returns as many as a store holds, the chosen ones among them.
func (v *view) rowsToPlot() []poll.Source {
	rows := v.PLC.Table(v.Session()).Sources()
	room := series.MaxSeries - len(v.choices.Shown)
	if len(rows) <= series.MaxSeries {
		return rows
	}
	return slices.DeleteFunc(rows, func(row poll.Source) bool {
		if slices.Contains(v.choices.Shown, row.Title) {
			return false
		}
		room--
		return room < 0
	})
}
