package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"serialdeck/core/config"
)

// Desk is the window as it was left.
type Desk struct {
	Ports []ListedPort `json:"ports,omitempty"`
	// Columns holds the panes, from left to right and from top to bottom.
	Columns [][]Pane `json:"panes,omitempty"`
	// Dividers holds the place of the line between the columns, and then of the one within each.
	Dividers [3]float64 `json:"dividers"`
	// Recent names the ports that were opened, newest first.
	Recent []string `json:"recent,omitempty"`
}

// ListedPort is one entry of the port list.
type ListedPort struct {
	Setup
	// Profile names the profile that it was opened from or saved as.
	Profile string `json:"profile,omitempty"`
	// History holds what was sent from the input line, oldest first. Private text is never in it.
	History []string `json:"history,omitempty"`
	// Values holds what was chosen for the parameters of quick commands.
	Values map[string]map[string]string `json:"parameter_values,omitempty"`
	// Copies has the choices of the second, third and fourth pane that shows the same view.
	Copies [3]Choices `json:"copies,omitzero"`
}

// MarshalJSON puts the features' members beside the others.
func (l ListedPort) MarshalJSON() ([]byte, error) {
	type fields ListedPort
	return config.MarshalWith(fields(l), l.Features)
}

// UnmarshalJSON keeps the members that it does not know for the features.
func (l *ListedPort) UnmarshalJSON(text []byte) error {
	type fields ListedPort
	others, err := config.UnmarshalWith(text, (*fields)(l))
	l.Features = others
	return err
}

// Pane is one view of one port.
type Pane struct {
	// ListedPort is an index into the desk's ports, or -1.
	Port    int    `json:"port"`
	View    string `json:"view"`
	Focused bool   `json:"focused,omitempty"`
	// Copy tells apart the panes that show the same view of one port.
	Copy int `json:"copy,omitempty"`
}

func deskFile(dir string) config.File[Desk] {
	return config.File[Desk]{Path: filepath.Join(dir, "workspace.json"), Version: 1}
}

// LoadDesk reads dir/workspace.json. A damaged file is set aside, and gives an empty desk with the error.
func LoadDesk(dir string) (Desk, error) {
	desk, err := deskFile(dir).Load()
	if errors.Is(err, config.ErrDamaged) {
		err = deskFile(dir).SetAside(err)
	}
	return desk, err
}

// Save writes dir/workspace.json.
func (d Desk) Save(ctx context.Context, dir string) error {
	return deskFile(dir).Update(ctx, func(stored *Desk) { *stored = d })
}
