package registers

import (
	"context"
	"errors"
	"regexp"
	"serialdeck/core/bus/poll"
	"serialdeck/core/bus/regmap"
	"serialdeck/core/protocol/modbus"
	"serialdeck/core/session"
	"serialdeck/gui/internal/kit"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// doubleClick is how long the second click of a double one may take. It must not land on Write.
const doubleClick = 500 * time.Millisecond

// writer is the dialog that shows a value as it is and as it will be, writes it once, and shows the read-back.
type writer struct {
	*view
	point  regmap.Point
	slave  int
	target session.Target
	// held is what the row was read as when the dialog opened.
	held []uint16

	dialog *kit.Dialog
	write  *kit.Button
	// value holds the new value. For a row with states it is hidden behind state.
	value  *kit.Entry
	state  *kit.Select
	states []kit.Choice
	// notBefore holds back a write of a value that the user has not chosen.
	notBefore time.Time
}

func statesOf(point regmap.Point) (states []kit.Choice) {
	for _, state := range point.StateList() {
		states = append(states, kit.Choice{Label: state.Name, Value: modbus.Rounded(state.Value)})
	}
	if point.IsFlag() && len(states) < 2 {
		return []kit.Choice{{Label: kit.Tr("off"), Value: "0"}, {Label: kit.Tr("on"), Value: "1"}}
	}
	return states
}

func withUnit(point regmap.Point, words []uint16) string {
	if !point.IsAvailable(words) {
		return valueText(point, words)
	}
	return strings.TrimSpace(valueText(point, words) + " " + point.Unit)
}

func (v *view) writeValue(live poll.Live) {
	w := &writer{view: v, point: live.Point, slave: live.SlaveID, target: v.Target(), states: statesOf(live.Point)}
	switch {
	case !live.Place.Table.Writable():
		v.Report(errors.New(kit.Tr("%s is an input, and can only be read.", live.Name)))
	case live.ReadOnly:
		v.Report(errors.New(kit.Tr("%s is read-only in its map. Edit the row to change that.", live.Name)))
	case w.target.Check() != nil:
		v.Report(w.target.Check())
	default:
		w.show()
	}
}

func (w *writer) show() {
	old := widget.NewLabel(kit.Tr("reading…"))
	w.write, w.value = kit.MainButton(kit.Tr("Write")), kit.NewEntry("", w.point.Range())
	w.state = kit.NewSelect(kit.Labels(w.states)...)
	var input fyne.CanvasObject = kit.Stretch(nil, w.value, widget.NewLabel(w.point.Unit))
	if w.states != nil {
		w.state.PlaceHolder, input = " ", w.state
		w.state.OnChanged = func(string) { w.value.SetText(w.states[w.state.SelectedIndex()].Value) }
	}
	w.dialog = w.ShowDialog(kit.Tr("Write %.40s on %s", w.point.Name, w.Port.Title()), kit.Form(
		kit.Labelled(kit.Tr("Where"), widget.NewLabel(kit.Tr("%s, slave %d", placeText(w.point), w.slave))),
		kit.Labelled(kit.Tr("Before"), old), kit.Labelled(kit.Tr("New"), input),
	), w.write)
	w.write.Disable()
	w.write.OnTapped, w.value.OnChanged = w.send, w.preview
	if w.states == nil {
		w.dialog.Focus(w.value)
	}
	opened := time.Now()
	w.readPoint(w.point, w.slave, func(words []uint16, err error) {
		if w.dialog.Refuses(err) {
			old.SetText(kit.Tr("unknown"))
			return
		}
		old.SetText(withUnit(w.point, words))
		w.held = words
		if w.value.Text != "" && !w.value.Disabled() { // Its scale may have been missing so far.
			w.preview("")
		}
		if now, _ := w.point.Decode(words); w.point.IsFlag() && w.state.Selected == "" {
			w.notBefore = opened.Add(doubleClick)
			w.state.SetSelectedIndex(1 - max(kit.IndexOf(w.states, now), 0))
		}
	})
}

// decimalComma is a number such as 70,5. Three digits after the comma could be thousands, and are refused.
var decimalComma = regexp.MustCompile(`^(\s*-?\d+),(\d{1,2}\s*)$`)

func (w *writer) request() (modbus.Request, error) {
	text := w.value.Text
	if w.point.Type != modbus.String {
		text = decimalComma.ReplaceAllString(text, "$1.$2")
	}
	return w.point.RequestFor(w.slave, text, w.held)
}

func (w *writer) preview(string) {
	request, err := w.request()
	kit.SetEnabled(w.write, err == nil)
	switch {
	case err != nil:
		if refusal, isLimit := errors.AsType[regmap.LimitError](err); isLimit { // Nothing has been tried yet.
			err = refusal.Reason
		}
		w.dialog.Say("", err)
	case request.Mask != nil:
		w.dialog.Say(kit.Tr("%s will be written. The register is read first, and its other bits are kept.",
			withUnit(w.point, w.point.WordsIn(&request))), nil)
	default:
		w.dialog.Say(kit.Tr("%s will be sent as %04X.", withUnit(w.point, w.point.WordsIn(&request)), request.Values), nil)
	}
}

func (w *writer) send() {
	request, err := w.request()
	if err != nil || w.write.Disabled() || time.Now().Before(w.notBefore) {
		return
	}
	for _, control := range []fyne.Disableable{w.write, w.value, w.state} { // One confirmation is one write.
		control.Disable()
	}
	w.dialog.Main = nil // Enter now closes.
	w.dialog.Dismiss.SetText(kit.Tr("Close"))
	readBack := w.pointReader(w.point, w.slave)
	var after []uint16
	var readErr error
	w.UsePort(nil, func(ctx context.Context) error {
		_, err := w.PLC.Do(ctx, w.Engineer, w.target, request)
		if err == nil {
			after, readErr = readBack(ctx)
		}
		return err
	}, func(err error) {
		if w.dialog.Refuses(err) {
			w.Report(err) // The dialog may be closed by now.
			return
		}
		w.dialog.Say(writeOutcome(w.point, w.point.WordsIn(&request), after, readErr))
	})
}

func writeOutcome(point regmap.Point, written, after []uint16, readErr error) (string, error) {
	if readErr != nil {
		return "", errors.New(kit.Tr("The write was acknowledged, but reading it back failed: %v", readErr))
	}
	wanted, _ := point.Decode(written)
	if held, _ := point.Decode(after); held != wanted {
		return "", errors.New(kit.Tr(
			"The write was acknowledged, but the device now holds %s. Its program may set this value.", withUnit(point, after)))
	}
	return kit.Tr("Written. Read back: %s", withUnit(point, after)), nil
}
