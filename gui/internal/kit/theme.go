package kit

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"golang.org/x/image/font/gofont/gomono"
)

// Colours of our own, beside Fyne's.
const (
	ColorSidebar fyne.ThemeColorName = "sidebar"
	// ColorChosen is behind the port and the pane that have the keyboard.
	ColorChosen fyne.ThemeColorName = "chosen"
)

// colors holds the light and the dark value of each colour. Text has a contrast of 4.5 or more
// on every surface, and the outlines of controls 3 or more, as WCAG AA asks.
var colors = map[fyne.ThemeColorName][2]uint32{
	theme.ColorNameBackground:          {0xF3F4F6, 0x1B1E24},
	theme.ColorNameOverlayBackground:   {0xF0F2F5, 0x23272F},
	theme.ColorNameMenuBackground:      {0xFAFBFC, 0x23272F},
	theme.ColorNameInputBackground:     {0xFFFFFF, 0x101216},
	theme.ColorNameButton:              {0xE0E3E8, 0x323843},
	theme.ColorNameDisabledButton:      {0xEBEDF0, 0x242830},
	ColorSidebar:                       {0xE9EBEF, 0x15171C},
	ColorChosen:                        {0xD6E4FA, 0x22344F},
	theme.ColorNameForeground:          {0x1C2026, 0xE4E7EC},
	theme.ColorNamePlaceHolder:         {0x565D68, 0xA4ABB6},
	theme.ColorNameDisabled:            {0x5A616C, 0x9EA5B0},
	theme.ColorNameInputBorder:         {0x747B86, 0x7F8793},
	theme.ColorNameSeparator:           {0xCDD1D8, 0x363C47},
	theme.ColorNamePrimary:             {0x1259C3, 0x74B0FA},
	theme.ColorNameHyperlink:           {0x1259C3, 0x74B0FA},
	theme.ColorNameError:               {0xB3222A, 0xFF8A85},
	theme.ColorNameWarning:             {0x7D5400, 0xF0C04E},
	theme.ColorNameSuccess:             {0x166A2C, 0x6CCB7A},
	theme.ColorNameForegroundOnPrimary: {0xFFFFFF, 0x101216},
	theme.ColorNameForegroundOnError:   {0xFFFFFF, 0x101216},
	theme.ColorNameForegroundOnWarning: {0xFFFFFF, 0x101216},
	theme.ColorNameForegroundOnSuccess: {0xFFFFFF, 0x101216},
}

var sizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText: 13, theme.SizeNameCaptionText: 11, theme.SizeNameInnerPadding: 5, theme.SizeNamePadding: 3,
	theme.SizeNameInlineIcon: 16, theme.SizeNameInputRadius: 4, theme.SizeNameScrollBar: 10,
}

// Theme is the window's look. It is tight, so that traffic gets the room.
type Theme struct {
	// Setting is the value of the key "theme".
	Setting string
}

// IsLight takes the system's choice, for when the setting leaves it to that.
func (t Theme) IsLight(system fyne.ThemeVariant) bool {
	return t.Setting == "light" || t.Setting != "dark" && system == theme.VariantLight
}

// Color implements fyne.Theme.
func (t Theme) Color(name fyne.ThemeColorName, system fyne.ThemeVariant) color.Color {
	variant, hex := theme.VariantDark, colors[name][1]
	if t.IsLight(system) {
		variant, hex = theme.VariantLight, colors[name][0]
	}
	if _, ours := colors[name]; !ours {
		return theme.DefaultTheme().Color(name, variant)
	}
	c := color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xFF}
	if name == theme.ColorNameForeground {
		// Fyne draws a menu's shortcuts with the low byte of 95% of this alpha, which for FFFF is nearly invisible.
		r, g, b, _ := c.RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: 0xFFCA}
	}
	return c
}

// Font implements fyne.Theme.
func (Theme) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return codeFont
	}
	return theme.DefaultTheme().Font(style)
}

// codeFont replaces Fyne's monospace font in fields. At our text size Fyne cuts that one's underscore off.
var codeFont = fyne.NewStaticResource("GoMono.ttf", gomono.TTF)

// Icon implements fyne.Theme.
func (Theme) Icon(name fyne.ThemeIconName) fyne.Resource { return theme.DefaultTheme().Icon(name) }

// Size implements fyne.Theme.
func (Theme) Size(name fyne.ThemeSizeName) float32 {
	if size, ours := sizes[name]; ours {
		return size
	}
	return theme.DefaultTheme().Size(name)
}
