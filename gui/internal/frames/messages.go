package frames

import (
	"cmp"
	"errors"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/text/codec"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// The places of what is not yet, or never, among the messages.
const everyFrame, newMessage = -1, -2

// messagePage is the editor's page for the types of frame and their fields.
type messagePage struct {
	editor *editor
	box    fyne.CanvasObject
	// common and all are the format's fields and messages. The one at current is in the controls.
	common  []frame.Field
	all     []frame.Message
	current int
	// isLoading is set while the controls are being filled.
	isLoading bool

	typeAt, name, when, whenAt *kit.Entry
	direction, reply           *kit.Select
	head, about                fyne.CanvasObject
	fields                     *fieldRows
	// marking is the field whose first byte has just been clicked.
	marking *fieldRow

	// types has a row for every frame, one for each message, and one for each other type that has been seen.
	types                 []frame.Seen
	table                 termview.Table
	sample                *sampleBytes
	tableView, sampleView *termview.View
}

func newMessagePage(e *editor, f frame.Format) *messagePage {
	p := &messagePage{editor: e, common: f.Fields, all: slices.Clone(f.Messages), current: everyFrame}
	p.makeControls()
	p.table = termview.Table{Cell: p.cell, Columns: []termview.Column{
		{Title: kit.Tr("Type"), Width: 5},
		{Title: kit.Tr("Message name"), Width: 12, Grow: 1},
		{Title: kit.Tr("Seen"), Width: 4, Right: true},
	}, OnSelected: func() {
		if rows := p.table.Selection(); len(rows) > 0 {
			p.chooseRow(rows[0])
		}
	}}
	p.sample = newSampleBytes(p.mark)
	p.tableView = e.DialogTable(&p.table, fyne.NewSize(250, 0))
	p.sampleView = e.DialogTable(&p.sample.Table, fyne.NewSize(0, 58))
	left := container.NewBorder(kit.Stretch(widget.NewLabel(kit.Tr("The type is at byte")), p.typeAt, nil), nil, nil, nil,
		p.tableView)
	about := kit.Clipped(kit.Tr("These fields are in every frame, whatever its type."))
	top := container.NewVBox(kit.OneRow(p.head, about), p.sampleView)
	p.box = kit.Stretch(left, container.NewBorder(top, nil, nil, nil, p.fields.scroll), nil)
	p.about = about
	p.load(frame.Message{Fields: f.Fields})
	return p
}

func (p *messagePage) makeControls() {
	p.fields = newFieldRows(p.editor.Dialogs, p.edited)
	p.typeAt, p.name = kit.NewEntry("", ""), kit.NewEntry("", kit.Tr("Message name"))
	p.when, p.whenAt = kit.NewEntry("", kit.Tr("Type, in hex")), kit.NewEntry("", "0")
	p.direction = kit.NewSelect(kit.Tr("Both ways"), kit.Tr("Received"), kit.Tr("Sent"))
	p.reply = kit.NewSelect(kit.Tr("No reply"))
	onChange := func(string) { p.edited() }
	p.name.OnChanged, p.when.OnChanged, p.whenAt.OnChanged = onChange, onChange, onChange
	p.direction.OnChanged, p.reply.OnChanged = onChange, onChange
	p.typeAt.OnChanged = func(string) { p.editor.changed() }
	p.head = kit.Stretch(nil, p.name, container.NewHBox(kit.AtLeast(95, p.when), widget.NewLabel(kit.Tr("at byte")),
		kit.AtLeast(45, p.whenAt), p.direction, kit.AtLeast(130, p.reply), kit.QuietButton("", theme.DeleteIcon(), p.remove)))
}

func (p *messagePage) cell(row, column int) termview.Cell {
	switch seen := p.types[row]; {
	case column == 0:
		return termview.Cell{Text: seen.When}
	case column == 2:
		return termview.Cell{Text: strconv.Itoa(seen.Count), Style: termview.Faint}
	case row == 0:
		return termview.Cell{Text: kit.Tr("Every frame")}
	case seen.Message == "":
		return termview.Cell{Text: kit.Tr("unknown"), Style: termview.Alert}
	default:
		return termview.Cell{Text: seen.Message}
	}
}

// typePlace is where the types that are not known yet are read: as typed, or else like the first message, or after the
// header.
func (p *messagePage) typePlace() (at, length int) {
	framing, _ := p.editor.readFraming() // What is wrong has been shown.
	at, length = framing.FirstPayloadByte(), 1
	if len(p.all) > 0 {
		when, _ := codec.ParseHex(p.all[0].When)
		at, length = p.all[0].WhenAt, max(len(when), 1)
	}
	p.typeAt.SetPlaceHolder(strconv.Itoa(at))
	if typed, err := strconv.Atoi(strings.TrimSpace(p.typeAt.Text)); err == nil {
		at = min(max(typed, 0), frame.MaxFrame)
	}
	return at, length
}

// follow lists the types in the traffic, and shows the chosen one's newest frame.
func (p *messagePage) follow(c *frame.Codec, found []frame.Frame) {
	at, length := p.typePlace()
	seen := c.TypesIn(found, at, length)
	every := frame.Seen{}
	for _, each := range seen {
		every.Count, every.Sample = every.Count+each.Count, cmp.Or(every.Sample, each.Sample)
	}
	p.types = []frame.Seen{every}
	for _, m := range p.all {
		known := frame.Seen{Message: m.Name, When: m.When}
		if i := slices.IndexFunc(seen, func(s frame.Seen) bool { return s.Message == m.Name }); i >= 0 {
			known = seen[i]
		}
		p.types = append(p.types, known)
	}
	p.types = append(p.types, slices.DeleteFunc(seen, func(s frame.Seen) bool { return s.Message != "" })...)
	p.table.Rows = len(p.types)
	var sample *frame.Frame
	var values []frame.Value
	p.table.Select()
	if row := p.currentRow(); row >= 0 {
		p.table.Select(row)
		sample = p.types[row].Sample
	}
	if sample != nil {
		values = c.Values(sample)
	}
	p.sample.show(c, sample)
	p.fields.showValues(values)
	p.tableView.Update()
	p.sampleView.Update()
}

// currentRow is -1 for a new message whose type has not been seen.
func (p *messagePage) currentRow() int {
	if p.current != newMessage {
		return p.current + 1
	}
	return slices.IndexFunc(p.types,
		func(s frame.Seen) bool { return s.Message == "" && s.When != "" && s.When == p.when.Text })
}

func (p *messagePage) chooseRow(row int) {
	if row > len(p.all) {
		p.choose(p.types[row])
	} else if !p.editor.box.Refuses(p.collect()) {
		p.show(row - 1)
	}
}

func (p *messagePage) show(index int) {
	p.current = index
	if index == everyFrame {
		p.load(frame.Message{Fields: p.common})
	} else {
		p.load(p.all[index])
	}
	p.editor.changed()
}

// choose begins a message for a type. It becomes one of the format's when it is edited.
func (p *messagePage) choose(seen frame.Seen) {
	if p.editor.box.Refuses(p.collect()) {
		return
	}
	at, _ := p.typePlace()
	p.current = newMessage
	p.load(frame.Message{When: seen.When, WhenAt: at})
	p.editor.changed()
	p.editor.box.Focus(p.name)
}

func (p *messagePage) load(m frame.Message) {
	p.isLoading, p.marking = true, nil
	defer func() { p.isLoading = false }()
	p.name.SetText(m.Name)
	p.when.SetText(m.When)
	p.whenAt.SetText(strconv.Itoa(m.WhenAt))
	p.direction.SetSelectedIndex(slices.Index(frame.Directions, m.Direction))
	p.reply.Options = p.reply.Options[:1]
	for _, other := range p.all {
		p.reply.Options = append(p.reply.Options, "→ "+other.Name)
	}
	p.reply.SetSelectedIndex(1 + slices.IndexFunc(p.all,
		func(other frame.Message) bool { return strings.EqualFold(other.Name, m.Reply) }))
	p.fields.load(m.Fields)
	kit.SetVisible(p.head, p.current != everyFrame)
	kit.SetVisible(p.about, p.current == everyFrame)
}

func (p *messagePage) edited() {
	if p.isLoading {
		return
	}
	if p.current == newMessage {
		p.current, p.all = len(p.all), append(p.all, frame.Message{})
	}
	p.editor.changed()
}

// collect copies the controls into the format. A reply follows its message to a new name.
func (p *messagePage) collect() error {
	fields, err := p.fields.read()
	if p.current == everyFrame {
		p.common = fields
	}
	if p.current < 0 {
		return err
	}
	m := frame.Message{
		When: strings.TrimSpace(p.when.Text), Direction: frame.Directions[p.direction.SelectedIndex()],
		Fields: fields,
	}
	m.Name = cmp.Or(strings.TrimSpace(p.name.Text), "type"+strings.ReplaceAll(m.When, " ", ""))
	if chosen := p.reply.SelectedIndex(); chosen > 0 {
		m.Reply = p.all[chosen-1].Name
	}
	whenAt, fault := whole(m.Name, p.whenAt)
	was := p.all[p.current].Name
	m.WhenAt = whenAt
	if slices.ContainsFunc(p.all, func(other frame.Message) bool { return other.Name == m.Name }) && m.Name != was {
		return errors.New(kit.Tr("There is a message named %s already.", m.Name))
	}
	p.all[p.current] = m
	p.renameReplies(was, m.Name)
	return cmp.Or(err, fault)
}

func (p *messagePage) renameReplies(was, now string) {
	for i, m := range p.all {
		if m.Reply != "" && strings.EqualFold(m.Reply, was) {
			p.all[i].Reply = now
		}
	}
}

func (p *messagePage) remove() {
	if p.current >= 0 {
		p.renameReplies(p.all[p.current].Name, "")
		p.all = slices.Delete(p.all, p.current, p.current+1)
	}
	p.show(everyFrame)
}

// freeByte is the first after the header, the type and the fields.
func (p *messagePage) freeByte() int {
	format, _ := p.editor.readFraming() // What is wrong has been shown.
	own, _ := p.fields.read()
	format.Fields = slices.Concat(p.common, own)
	free := format.FirstFreeByte()
	if p.current == everyFrame {
		return free
	}
	when, _ := codec.ParseHex(p.when.Text)
	whenAt, _ := whole("", p.whenAt)
	return max(free, whenAt+len(when))
}

func (p *messagePage) addField(at int) *fieldRow {
	row := p.fields.add(frame.Field{At: at, Type: frame.FieldTypes[0]})
	p.edited()
	p.editor.box.Focus(row.name)
	return row
}

// mark begins a field at a byte. Until that is given a name, a click on a later byte makes it end there.
func (p *messagePage) mark(at int) {
	row := p.marking
	if row == nil || row.name.Text != "" || at < row.field.At || !slices.Contains(p.fields.rows, row) {
		p.marking = p.addField(at)
		return
	}
	var fieldType string
	fieldType, row.field.Count = typeFor(p.sample.data[row.field.At : at+1])
	row.kind.SetSelected(fieldType)
	p.edited()
	p.editor.box.Focus(row.name)
}
