package gui

import (
	"image/color"
	"serialdeck/gui/termview"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// compactTheme is Fyne's default theme, tightened so that traffic gets the room.
type compactTheme struct{}

func (compactTheme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	if name == theme.ColorNameDisabled { // The default is too faint to read a port's name in.
		return color.NRGBA{R: 0x85, G: 0x89, B: 0x90, A: 0xFF}
	}
	return theme.DefaultTheme().Color(name, variant)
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
	if w.app.Settings().ThemeVariant() == theme.VariantLight {
		return termview.Light
	}
	return termview.Dark
}
