package frames

import (
	"cmp"
	"context"
	"fmt"
	"serialdeck/core/protocol/checksum"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/record/frames"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// previewBytes is how much of the newest traffic the preview decodes.
const previewBytes = 16 << 10

var (
	framings    = []string{"", frame.SLIP, frame.COBS, frame.Gap}
	lengthTypes = append([]string{""}, frame.LengthTypes...)
	checksums   = append([]string{""}, checksum.Names()...)
	orders      = []string{"le", "be"}
)

// editor is the dialog for a format of one's own. Every change shows in its preview.
type editor struct {
	*kit.Scope
	box                                  *kit.Dialog
	name, start, end, size, gap          *kit.Entry
	lengthAt, lengthAdd, from, sample    *kit.Entry
	framing, lengthType, checksum, order *kit.Select
	messages                             *messagePage
	tabs                                 *container.AppTabs
	preview                              *frameList
	previewView                          *termview.View
}

// edit saves in place of the format named original. Another with the same name is replaced only after a warning.
func edit(s *kit.Scope, f frame.Format, original string) {
	e := &editor{Scope: s, preview: newFrameList()}
	if slices.Contains(frame.Presets(), f.Name) {
		f.Name = ""
	}
	e.makeControls(f)
	e.messages = newMessagePage(e, f)
	e.previewView = s.DialogTable(&e.preview.Table, fyne.NewSize(930, 90))
	label := widget.NewLabel
	form := kit.Form(
		kit.Labelled(kit.Tr("Name"), e.name),
		kit.Labelled(kit.Tr("Framing"), kit.Stretch(nil, e.framing, kit.AtLeast(90, e.gap))),
		kit.Labelled(kit.Tr("Markers"), container.NewGridWithColumns(3, e.start, e.end, e.size)),
		kit.Labelled(kit.Tr("Length field"),
			container.NewHBox(e.lengthType, label(kit.Tr("at byte")), kit.AtLeast(45, e.lengthAt),
				label(kit.Tr("plus")), kit.AtLeast(45, e.lengthAdd))),
		kit.Labelled(kit.Tr("Checksum"),
			container.NewHBox(e.checksum, label(kit.Tr("from byte")), kit.AtLeast(45, e.from), e.order)))
	e.tabs = container.NewAppTabs(container.NewTabItem(kit.Tr("Framing"), container.NewVBox(form, e.sample)),
		container.NewTabItem(kit.Tr("Messages and fields"), e.messages.box))
	e.tabs.OnSelected = func(*container.TabItem) { e.changed() }
	content := container.NewVBox(e.tabs, e.previewView)
	save := kit.MainButton(kit.Tr("Save"))
	e.box = s.ShowDialog(kit.Tr("Frame format"), content, save,
		kit.NewButton(kit.Tr("Suggest length and checksum"), nil, e.suggest),
		kit.NewButton(kit.Tr("Add field"), nil, e.addField),
		kit.NewButton(kit.Tr("Add message"), nil, e.addMessage))
	defer e.box.GuardEdits()
	e.box.Focus(e.name)
	e.changed()
	save.OnTapped = func() {
		format, err := e.read()
		if err == nil && s.Formats.IsSaved(format.Name) && !strings.EqualFold(format.Name, original) &&
			!e.box.HasWarned(format.Name) {
			err = e.box.Warning(format.Name, kit.Tr("There is a format of that name. Press Save again to replace it."))
		}
		if !e.box.Refuses(err) {
			e.save(format)
		}
	}
}

func numberText(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func (e *editor) makeControls(f frame.Format) {
	entry := func(text, hint string) *kit.Entry {
		entry := kit.NewEntry(text, hint)
		entry.OnChanged = func(string) { e.changed() }
		return entry
	}
	selector := func(index int, labels ...string) *kit.Select {
		selector := kit.SelectAt(index, labels...)
		selector.OnChanged = func(string) { e.changed() }
		return selector
	}
	e.name, e.sample = entry(f.Name, kit.Tr("Such as imu")),
		entry("", kit.Tr("Paste hex here to try it. Empty, the preview shows the port's traffic."))
	e.start, e.end = entry(f.Start, kit.Tr("Start: AA 55")), entry(f.End, kit.Tr("End, if any"))
	e.size, e.gap = entry(numberText(f.Size), kit.Tr("Fixed size")), entry(numberText(f.GapMs), "20 ms")
	e.lengthAt, e.lengthAdd, e.from = entry(numberText(f.LengthAt), "0"), entry(numberText(f.LengthAdd), "0"),
		entry(numberText(f.ChecksumFrom), "0")
	e.framing = selector(slices.Index(framings, f.Preset), kit.Tr("Markers and length"), "SLIP", "COBS",
		kit.Tr("A pause ends a frame"))
	e.lengthType = selector(slices.Index(lengthTypes, f.LengthType),
		append([]string{kit.Tr("None")}, lengthTypes[1:]...)...)
	e.checksum = selector(slices.Index(checksums, checksum.UsualName(f.Checksum)),
		append([]string{kit.Tr("None")}, checksums[1:]...)...)
	e.order = selector(slices.Index(orders, f.ChecksumOrder), orders...)
}

func whole(label string, entry *kit.Entry) (int, error) {
	n, err := kit.WholeNumber(cmp.Or(strings.TrimSpace(entry.Text), "0"), -frame.MaxFrame, frame.MaxFrame)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", label, err)
	}
	return n, nil
}

// readFraming takes only the controls that are enabled.
func (e *editor) readFraming() (f frame.Format, err error) {
	number := func(label string, entry *kit.Entry) int {
		if entry.Disabled() {
			return 0
		}
		n, fault := whole(label, entry)
		err = cmp.Or(err, fault)
		return n
	}
	f = frame.Format{
		Name: strings.TrimSpace(e.name.Text), Preset: framings[e.framing.SelectedIndex()],
		Checksum: checksums[e.checksum.SelectedIndex()],
		Size:     number(kit.Tr("Fixed size"), e.size), GapMs: number(kit.Tr("Framing"), e.gap),
		ChecksumFrom: number(kit.Tr("Checksum"), e.from),
		LengthAt:     number(kit.Tr("Length field"), e.lengthAt), LengthAdd: number(kit.Tr("Length field"), e.lengthAdd),
	}
	if f.Preset == "" {
		f.Start, f.End, f.LengthType = strings.TrimSpace(e.start.Text), strings.TrimSpace(e.end.Text),
			lengthTypes[e.lengthType.SelectedIndex()]
	}
	if f.Checksum != "" {
		f.ChecksumOrder = orders[e.order.SelectedIndex()]
	}
	return f, err
}

func (e *editor) read() (frame.Format, error) {
	f, err := e.readFraming()
	fault := e.messages.collect()
	f.Fields, f.Messages = slices.Clone(e.messages.common), slices.Clone(e.messages.all)
	return f, cmp.Or(err, fault)
}

func (e *editor) enableControls() {
	isMarked, hasLength, hasChecksum := e.framing.SelectedIndex() == 0, e.lengthType.SelectedIndex() > 0,
		e.checksum.SelectedIndex() > 0
	for control, enabled := range map[fyne.Disableable]bool{
		e.start: isMarked, e.end: isMarked, e.lengthType: isMarked, e.size: isMarked && !hasLength,
		e.lengthAt: isMarked && hasLength, e.lengthAdd: isMarked && hasLength, e.from: hasChecksum, e.order: hasChecksum,
		e.gap: framings[e.framing.SelectedIndex()] == frame.Gap,
	} {
		kit.SetEnabled(control, enabled)
	}
}

// traffic returns the pasted bytes, or else the port's newest.
func (e *editor) traffic() (j *journal.Journal, from int64, err error) {
	if strings.TrimSpace(e.sample.Text) == "" {
		j = e.Port.Journal.Snapshot()
		return j, j.End() - previewBytes, nil
	}
	data, err := codec.ParseHex(e.sample.Text)
	j = journal.New(previewBytes)
	j.AppendAt(time.Now().Add(-time.Minute), journal.Received, journal.Source{}, data)
	return j, 0, err
}

func (e *editor) changed() {
	if e.box == nil {
		return
	}
	e.enableControls()
	defer e.previewView.Update()
	e.preview.reset(nil)
	j, from, sampleErr := e.traffic()
	e.preview.Empty = kit.Tr("Nothing has arrived yet.")
	if recent := j.TextBefore(j.Position(), 96); len(recent) > 0 {
		e.preview.Empty = kit.Tr("No frames yet. The last bytes:") + "\n" + codec.Hex(recent)
	}
	format, err := e.read()
	if format.Preset == "" && format.End == "" && format.Size == 0 && format.LengthType == "" && err == nil {
		e.box.Say(kit.Tr("Say where a frame ends: a length field, a fixed size or an end marker. Bytes count from 0, "+
			"at the start marker."), nil)
		return
	}
	c, compileErr := format.Compile()
	if e.box.Refuses(cmp.Or(err, compileErr, sampleErr)) {
		return
	}
	found, counts := frames.DecodeNow(c, j, from)
	e.messages.follow(c, found)
	e.preview.reset(c)
	for i := range found {
		e.preview.add([]*frame.Frame{&found[i]}, 0)
	}
	text := kit.Tr("Frames: %d. Bad: %d. Bytes skipped: %d.", counts.Frames, counts.Bad, counts.Skipped)
	if e.tabs.SelectedIndex() == 1 {
		text += " " + kit.Tr("Choose a type on the left. Click a field's first byte and then its last, and type its name.")
	} else if format.LengthType != "" {
		text += " " + kit.Tr("A whole frame has as many bytes as its length field says, plus %d.", format.LengthAdd)
	}
	e.box.Say(text, nil)
}

func (e *editor) suggest() {
	j, from, sampleErr := e.traffic()
	format, err := e.readFraming()
	e.tabs.SelectIndex(0)
	if e.box.Refuses(cmp.Or(err, sampleErr)) {
		return
	}
	fitted, guesses, err := format.Fit(func(c *frame.Codec) []frame.Frame {
		found, _ := frames.DecodeNow(c, j, from)
		return found
	})
	if e.box.Refuses(err) {
		return
	}
	e.lengthType.SetSelectedIndex(slices.Index(lengthTypes, fitted.LengthType))
	e.lengthAt.SetText(numberText(fitted.LengthAt))
	e.lengthAdd.SetText(numberText(fitted.LengthAdd))
	e.size.SetText(numberText(fitted.Size))
	if len(guesses) == 0 {
		e.box.Say(kit.Tr("No checksum of the catalogue fits. It takes two or three different frames, "+
			"with their ends set right."), nil)
		return
	}
	e.checksum.SetSelectedIndex(slices.Index(checksums, guesses[0].Checksum))
	e.order.SetSelectedIndex(max(slices.Index(orders, guesses[0].Order), 0))
	e.from.SetText(numberText(guesses[0].From))
	text := kit.Tr("Chosen: %s.", guesses[0])
	if len(guesses) > 1 && guesses[1].Fits == guesses[0].Fits {
		text += " " + kit.Tr("This fits as well: %s.", guesses[1])
	}
	e.box.Say(text, nil)
}

// nextField suggests one that follows the last, or else the header.
func (e *editor) addField() {
	e.tabs.SelectIndex(1)
	e.messages.addField(e.messages.freeByte())
}

func (e *editor) addMessage() {
	e.tabs.SelectIndex(1)
	e.messages.choose(frame.Seen{})
}

func (e *editor) save(format frame.Format) {
	e.DoThen(kit.SettingsLane, func(ctx context.Context) error { return e.Formats.Save(ctx, format) }, func(err error) {
		if !e.box.Refuses(err) {
			e.box.Hide()
			e.SetKey("frame_format", format.Name)
			if plot := &e.Port.Stored.Plot; len(format.Fields)+len(format.Messages) > 0 && !plot.Registers {
				plot.Frames = true
			}
		}
	})
}
