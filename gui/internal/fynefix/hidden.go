package fynefix

import (
	"reflect"

	"fyne.io/fyne/v2"
	"github.com/go-gl/glfw/v3.3/glfw"
)

// IsHidden reports whether a window is minimised, or on another workspace.
// Fyne would go on painting it, and has no way to ask.
// It must be called on the Fyne thread.
func IsHidden(window fyne.Window) bool {
	if !Enabled() {
		return false
	}
	viewport := (*glfw.Window)(reflect.ValueOf(window).Elem().FieldByName("viewport").UnsafePointer())
	if viewport == nil { // It has not been shown yet.
		return false
	}
	return viewport.GetAttrib(glfw.Iconified) == glfw.True || viewport.GetAttrib(glfw.Visible) == glfw.False
}
