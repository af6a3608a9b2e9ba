//go:build probe

package gui

import (
	"context"
	"encoding/json"
	"os"
	"serialdeck/core/base/notify"
	"serialdeck/gui/internal/console"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"
)

// probed is one visible widget. End-to-end tests build with the probe tag to
// learn where to click and what the widgets show; all input is still real.
type probed struct {
	Kind, Text, Value string
	X, Y, W, H        float32
}

func (w *Window) startProbe() {
	path := os.Getenv("SERIALDECK_PROBE")
	w.host.Go(func(ctx context.Context) {
		for path != "" && notify.Sleep(ctx, 50*time.Millisecond) == nil {
			report := make(chan []probed, 1)
			w.host.OnUI(func() {
				var found []probed
				for _, root := range w.roots() {
					found = probe(found, root, w.desktop.Driver().AbsolutePositionForObject(root))
				}
				report <- found
			})
			if len(report) == 0 {
				return
			}
			if raw, err := json.Marshal(<-report); err == nil && os.WriteFile(path+".new", raw, 0o600) == nil {
				_ = os.Rename(path+".new", path)
			}
		}
	})
}

// roots is the dialog on top, or else the main menu and the content.
func (w *Window) roots() []fyne.CanvasObject {
	if top := w.frame.Canvas().Overlays().Top(); top != nil {
		return []fyne.CanvasObject{top}
	}
	roots := w.frame.Canvas().(interface{ ObjectTrees() []fyne.CanvasObject }).ObjectTrees()
	slices.Reverse(roots)
	return roots
}

func probe(found []probed, o fyne.CanvasObject, at fyne.Position) []probed {
	p := probed{X: at.X, Y: at.Y, W: o.Size().Width, H: o.Size().Height}
	var children []fyne.CanvasObject
	switch o := o.(type) {
	case *kit.Button:
		p.Kind, p.Text, p.Value = "button", o.Text, strconv.FormatBool(!o.Disabled())
		if o.Text == "" && o.Icon != nil {
			p.Text = "icon " + o.Icon.Name()
		}
	case *kit.Check:
		p.Kind, p.Text, p.Value = "check", o.Text, strconv.FormatBool(o.Checked)
	case *kit.Select:
		p.Kind, p.Text = "select", o.Selected
	case *widget.Slider:
		p.Kind = "slider"
	case *widget.Label:
		p.Kind, p.Text = "text", o.Text
	case *kit.Entry:
		p.Kind, p.Text, p.Value = "entry", o.PlaceHolder, o.Text
	case *kit.Field:
		p.Kind, p.Text, p.Value = "entry", o.PlaceHolder, o.Text
	case *kit.Editor:
		p.Kind, p.Value = "editor", o.Text
	case *console.Input:
		p.Kind, p.Value = "input", o.Text
	case *termview.View:
		p.Kind, p.Text = "view", o.Text()
		for _, cell := range o.ShownCells() {
			found = append(found, probed{
				"cell", cell.Text, cell.Row, at.X + cell.At.X, at.Y + cell.At.Y, cell.Size.Width, cell.Size.Height,
			})
		}
	case *canvas.Text:
		p.Kind, p.Text = "text", o.Text
	case *fyne.Container:
		children = o.Objects
	case fyne.Widget:
		children = test.WidgetRenderer(o).Objects()
	}
	if p.Kind != "" {
		found = append(found, p)
	}
	for _, child := range children {
		if child.Visible() {
			found = probe(found, child, at.Add(child.Position()))
		}
	}
	return found
}
