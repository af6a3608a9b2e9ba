// Package workspace stores what the engineer has set up: saved profiles, and the window as it was left.
//
// Invariant: a file that cannot be read is never replaced, and what it may have forbidden stays forbidden.
package workspace

import (
	"encoding/json"
	"fmt"
	"serialdeck/core/base/coded"
	"serialdeck/core/config"
	"serialdeck/core/port"
	"serialdeck/core/text/numbers"
	"slices"
	"strings"
)

// Device says which port is meant.
type Device struct {
	Name string `json:"name"`
	// Identity is a USB adapter's, by which it is found under another name.
	Identity string `json:"usb,omitempty"`
	// IsChosen says that the user has just named the port, so that it is not looked for.
	IsChosen bool `json:"-"`
}

// TwinsError says that several adapters may be the device. The user must choose.
type TwinsError struct {
	Was        string
	Candidates []string
}

func (e TwinsError) Error() string {
	return fmt.Sprintf("the adapter that was %s cannot be told apart from others like it; name the port that is meant: %s",
		e.Was, strings.Join(e.Candidates, " or "))
}

// Locate returns the device's name among the listed ports. It never guesses between adapters.
func (d Device) Locate(listed []port.Info) (string, error) {
	if d.Identity == "" || d.IsChosen {
		return d.Name, nil
	}
	alike := slices.DeleteFunc(slices.Clone(listed), func(info port.Info) bool { return info.Identity() != d.Identity })
	switch {
	case len(alike) == 0:
		return "", coded.Errorf("adapter_absent", "the adapter that was %s is not plugged in", d.Name)
	case len(alike) == 1 && port.Describe(listed, d.Name).Identity() == d.Identity:
		return d.Name, nil
	case len(alike) == 1 && alike[0].SerialNumber != "":
		return alike[0].Name, nil
	}
	twins := TwinsError{Was: d.Name}
	for _, info := range alike {
		twins.Candidates = append(twins.Candidates, info.Name)
	}
	return "", twins
}

// Is reports whether a port may be this device.
func (d Device) Is(info port.Info) bool {
	if d.Identity != "" && info.Identity() != "" {
		return d.Identity == info.Identity()
	}
	return port.Canonical(d.Name) == port.Canonical(info.Name)
}

// Setup is how one port is used.
type Setup struct {
	Device Device `json:"device"`
	// Settings holds the port's keys by name.
	Settings map[string]string `json:"settings,omitempty"`
	// View names the view that shows the port.
	View    string `json:"view,omitempty"`
	SendHex bool   `json:"send_hex,omitempty"`
	// SendFrame wraps what is sent in the port's frame format.
	SendFrame bool `json:"send_frame,omitempty"`
	Choices
	// Task names the one that the flash key runs.
	Task string `json:"chosen_task,omitempty"`
	// Features holds all other members, which the features have saved.
	Features config.Members `json:"-"`
}

// Choices is what has been chosen in a port's views.
type Choices struct {
	Find Find `json:"find,omitzero"`
	Plot Plot `json:"plot,omitzero"`
}

// Find is the find bar and the filter bar.
type Find struct {
	Open  bool   `json:"open,omitempty"`
	Query string `json:"query,omitempty"`
	// Kind and FilterKind are each a lines.SearchKind.
	Kind int `json:"kind,omitempty"`

	// Filtering says that the filter bar is open. The fields below count only then.
	Filtering  bool   `json:"filtering"`
	Filter     string `json:"filter,omitempty"`
	FilterKind int    `json:"filter_kind,omitempty"`
	Context    int    `json:"context,omitempty"`
	Exclude    string `json:"exclude,omitempty"`
	// Least is a lines.Level. Tags has one on each line.
	Least int    `json:"least_level,omitempty"`
	Tags  string `json:"tags,omitempty"`
}

// UnmarshalJSON also reads what release 0.2.0 stored, where one bar did both, and "only" made its query the filter.
func (f *Find) UnmarshalJSON(data []byte) error {
	type fields Find
	var stored struct {
		fields
		Filtering *bool `json:"filtering"`
		Only      bool  `json:"only"`
	}
	err := json.Unmarshal(data, &stored)
	*f = Find(stored.fields)
	if stored.Filtering != nil {
		f.Filtering = *stored.Filtering
		return err
	}
	f.Filtering, f.FilterKind = f.Open && (stored.Only || f.Exclude != "" || f.Least != 0), f.Kind
	if stored.Only {
		f.Filter = f.Query
	}
	return err
}

// Plot is what was chosen in the plot.
type Plot struct {
	// The source is text lines, unless one of these is set.
	Registers bool `json:"registers,omitempty"`
	Frames    bool `json:"frames,omitempty"`
	numbers.Choice
	// Shown and Hidden name the series that the user has decided on. Others are shown while they are active.
	Shown  []string `json:"shown,omitempty"`
	Hidden []string `json:"hidden,omitempty"`
	// SharedAxis draws all series in one lane.
	SharedAxis bool `json:"shared_axis,omitempty"`
	// Ranges holds the fixed low and high of a series. That of the shared axis has no name.
	Ranges map[string][2]float64 `json:"ranges,omitempty"`
	// Seconds is the width of the view. 0 shows everything.
	Seconds float64 `json:"seconds,omitempty"`
	// HideLines keeps the lines of the Shown series out of the log. Headings are the names of bare columns.
	HideLines bool     `json:"hide_lines,omitempty"`
	Headings  []string `json:"headings,omitempty"`
	// Across, if set, names the series that takes the place of time.
	Across string `json:"across,omitempty"`
	Edge   Edge   `json:"trigger,omitzero"`
}

// Edge holds the plot where a series crosses a level. It is off while it names no series.
type Edge struct {
	Series  string  `json:"series"`
	Level   float64 `json:"level"`
	Falling bool    `json:"falling,omitempty"`
	// Repeats goes on to each later edge.
	Repeats bool `json:"repeats,omitempty"`
}
