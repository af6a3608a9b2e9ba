package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
)

// Bar is a row of controls that goes on in further rows where it is too narrow.
// The one that is wrapped in Wide takes the spare width of its row.
func Bar(controls ...fyne.CanvasObject) *fyne.Container {
	l := &bar{}
	l.box = container.New(l, controls...)
	return l.box
}

// Wide marks a control of a Bar, and gives it a least width.
func Wide(least float32, o fyne.CanvasObject) fyne.CanvasObject { return container.New(wide{least}, o) }

type wide struct{ least float32 }

func (w wide) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return objects[0].MinSize().Max(fyne.NewSize(w.least, 0))
}

func (wide) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

func isWide(o fyne.CanvasObject) bool {
	box, isBox := o.(*fyne.Container)
	if !isBox {
		return false
	}
	_, isWide := box.Layout.(wide)
	return isWide
}

// bar's height depends on its width, which Fyne's layouts know nothing of. So it goes by the width that it last had.
type bar struct {
	box   *fyne.Container
	width float32
}

type barRow struct {
	controls []fyne.CanvasObject
	widths   []float32
	size     fyne.Size
}

func (b *bar) rows(controls []fyne.CanvasObject) (rows []barRow, widest float32) {
	gap := theme.Padding()
	for _, control := range controls {
		if !control.Visible() {
			continue
		}
		size := control.MinSize()
		if rows == nil || b.width > 0 && rows[len(rows)-1].size.Width+gap+size.Width > b.width {
			rows = append(rows, barRow{size: fyne.NewSize(-gap, 0)})
		}
		row := &rows[len(rows)-1]
		row.controls, row.widths = append(row.controls, control), append(row.widths, size.Width)
		row.size = fyne.NewSize(row.size.Width+gap+size.Width, max(row.size.Height, size.Height))
		widest = max(widest, size.Width)
	}
	return rows, widest
}

func (b *bar) MinSize(controls []fyne.CanvasObject) fyne.Size {
	rows, widest := b.rows(controls)
	height := -theme.Padding()
	for _, row := range rows {
		height += theme.Padding() + row.size.Height
	}
	return fyne.NewSize(widest, max(height, 0))
}

func (b *bar) Layout(controls []fyne.CanvasObject, size fyne.Size) {
	before := b.MinSize(controls)
	b.width = size.Width
	rows, _ := b.rows(controls)
	var at fyne.Position
	for _, row := range rows {
		for i, control := range row.controls {
			width := row.widths[i]
			if isWide(control) {
				width += size.Width - row.size.Width
			}
			control.Move(at)
			control.Resize(fyne.NewSize(width, row.size.Height))
			at.X += width + theme.Padding()
		}
		at = fyne.NewPos(0, at.Y+row.size.Height+theme.Padding())
	}
	if b.MinSize(controls) != before { // The next frame finds that, and lays the parents out again.
		Remeasure()
		canvas.Refresh(b.box)
	}
}
