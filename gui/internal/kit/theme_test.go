package kit

import (
	"image/color"
	"math"
	"serialdeck/gui/termview"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"github.com/stretchr/testify/assert"
)

// contrast is WCAG's ratio.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) (sum float64) {
		r, g, b, _ := c.RGBA()
		for weight, channel := range map[float64]uint32{0.2126: r, 0.7152: g, 0.0722: b} {
			value := float64(channel) / 0xFFFF
			if value <= 0.04045 {
				sum += weight * value / 12.92
			} else {
				sum += weight * math.Pow((value+0.055)/1.055, 2.4)
			}
		}
		return sum + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestTextAndOutlinesMeetWCAGAA(t *testing.T) {
	surfaces := []fyne.ThemeColorName{
		theme.ColorNameBackground, theme.ColorNameOverlayBackground, theme.ColorNameInputBackground,
		theme.ColorNameButton, theme.ColorNameDisabledButton, ColorSidebar, ColorChosen,
	}
	least := map[fyne.ThemeColorName]float64{
		theme.ColorNameForeground: 4.5, theme.ColorNamePlaceHolder: 4.5, theme.ColorNameDisabled: 4.5,
		theme.ColorNamePrimary: 4.5,
		theme.ColorNameError:   4.5, theme.ColorNameWarning: 4.5, theme.ColorNameSuccess: 4.5, theme.ColorNameInputBorder: 3,
	}
	for setting, palette := range map[string]*termview.Palette{"light": termview.Light, "dark": termview.Dark} {
		of := func(name fyne.ThemeColorName) color.Color { return Theme{setting}.Color(name, theme.VariantDark) }
		for _, surface := range surfaces {
			for ink, ratio := range least {
				assert.GreaterOrEqual(t, contrast(of(ink), of(surface)), ratio, "%s: %s on %s", setting, ink, surface)
			}
		}
		for _, fill := range []fyne.ThemeColorName{theme.ColorNamePrimary, theme.ColorNameError, theme.ColorNameWarning} {
			assert.GreaterOrEqual(t, contrast(of(theme.ColorNameForegroundOnPrimary), of(fill)), 4.5, "%s: text on %s", setting,
				fill)
		}
		for n, ink := range palette.ANSI[1:] { // Colour 0 is black, which programs put on other backgrounds.
			assert.GreaterOrEqual(t, contrast(ink, palette.Background), 4.5, "%s: ANSI colour %d", setting, n+1)
		}
	}
}
