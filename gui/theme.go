package gui

import (
	"image/color"
	"serialdeck/gui/termview"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// compactTheme is Fyne's default theme, tightened so that traffic gets the room.
type compactTheme struct{ setting string }

func (t compactTheme) variant(system fyne.ThemeVariant) fyne.ThemeVariant {
	if chosen, ok := map[string]fyne.ThemeVariant{"light": theme.VariantLight, "dark": theme.VariantDark}[t.setting]; ok {
		return chosen
	}
	return system
}

func (t compactTheme) Color(name fyne.ThemeColorName, system fyne.ThemeVariant) color.Color {
	if name == theme.ColorNameDisabled { // The default is too faint to read a port's name in.
		return color.NRGBA{R: 0x85, G: 0x89, B: 0x90, A: 0xFF}
	}
	standard := theme.DefaultTheme().Color(name, t.variant(system))
	if name == theme.ColorNameForeground {
		// Fyne draws a menu's shortcuts with the low byte of 95% of this alpha, which for FFFF is nearly invisible.
		r, g, b, _ := standard.RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: 0xFFCA}
	}
	return standard
}

func (compactTheme) Font(style fyne.TextStyle) fyne.Resource { return theme.DefaultTheme().Font(style) }

func (compactTheme) Icon(name fyne.ThemeIconName) fyne.Resource {
	return theme.DefaultTheme().Icon(name)
}

func (compactTheme) Size(name fyne.ThemeSizeName) float32 {
	switch name {
	case theme.SizeNameText:
		return 13
	case theme.SizeNameInnerPadding:
		return 6
	case theme.SizeNamePadding:
		return 3
	case theme.SizeNameInlineIcon:
		return 18
	}
	return theme.DefaultTheme().Size(name)
}

func (w *Window) palette() *termview.Palette {
	if w.theme.variant(w.app.Settings().ThemeVariant()) == theme.VariantLight {
		return termview.Light
	}
	return termview.Dark
}

// followAppearance applies the theme, and builds the window anew for another language.
func (w *Window) followAppearance() {
	values := w.values()
	if values.Theme != w.theme.setting {
		w.theme.setting = values.Theme
		w.app.Settings().SetTheme(w.theme)
	}
	if values.Language != w.language {
		if w.language = values.Language; adoptLanguage(w.language) && w.body != nil {
			w.build(w.layout())
		}
	}
}
