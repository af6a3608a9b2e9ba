package config

import (
	"serialdeck/core/access"
	"serialdeck/core/protocol/uart"
)

// Saved is what config.json holds besides the keys.
type Saved struct {
	// Devices holds the line settings last used with each USB adapter.
	Devices map[string]uart.Settings `json:"devices,omitempty"`
	// Servers holds the address, or "off", chosen in the window for each server.
	Servers    map[string]string `json:"servers,omitempty"`
	Quick      []QuickCommand    `json:"quick_commands,omitempty"`
	Highlights []Highlight       `json:"highlights,omitempty"`
	Layout     Layout            `json:"window,omitzero"`
	// AIMode is the mode last chosen in the window.
	AIMode string `json:"ai_mode,omitempty"`
	// ReplyOwner is whose the stored auto-reply is. Use AutoReplyOwner and SetAutoReplyOwner.
	ReplyOwner Owner `json:"auto_reply_owner,omitzero"`
	// ReplyByAI is how the first release stored the owner. It counts only in a file that names no owner.
	ReplyByAI bool `json:"auto_reply_by_ai,omitempty"`
}

// Owner is a principal as it is stored.
type Owner struct {
	Role access.Role `json:"role"`
	Name string      `json:"name"`
}

// AutoReplyOwner returns whose the stored auto-reply is.
func (s Saved) AutoReplyOwner() Owner {
	switch {
	case s.ReplyOwner != Owner{}:
		return s.ReplyOwner
	case s.ReplyByAI:
		return Owner{access.Assistant, "AI"}
	}
	return Owner{access.Engineer, access.EngineerName}
}

// SetAutoReplyOwner records whose it is.
func (s *Saved) SetAutoReplyOwner(o Owner) {
	s.ReplyOwner, s.ReplyByAI = o, false
}

// Layout is the window as it was left.
type Layout struct {
	Width       float32 `json:"width"`
	Height      float32 `json:"height"`
	Split       float64 `json:"split"`
	Panel       string  `json:"panel"`
	PanelHidden bool    `json:"panel_hidden"`
}

// Highlight colours the lines that match a regular expression.
type Highlight struct {
	Pattern string `json:"pattern"`
	// Color is an index into the 16 ANSI colours.
	Color int `json:"color"`
}
