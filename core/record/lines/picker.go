package lines

import (
	"bytes"
	"context"
	"serialdeck/core/record/journal"
	"serialdeck/core/text/codec"
	"serialdeck/core/text/match/pattern"
	"serialdeck/core/text/vt"
	"strings"
	"unicode/utf8"
)

// picker turns lines into entries, and picks those that a query wants.
type picker struct {
	options          Options
	query            Query
	wanted, excluded *pattern.Matcher
	sieve            *pattern.Sieve
	renderer         *vt.LineRenderer
	// picked is reused for each line's result.
	picked []Entry
}

func newPicker(o Options, q Query) *picker {
	p := &picker{options: o, query: q, renderer: vt.NewLineRenderer(o.Encoding)}
	if q.Pattern != nil {
		p.wanted = pattern.NewMatcher(q.Pattern)
	}
	if q.Pattern != nil && !q.Hex && !o.Hex {
		p.sieve = pattern.NewSieve(o.Encoding, q.Pattern)
	}
	if q.Exclude != nil {
		p.excluded = pattern.NewMatcher(q.Exclude)
	}
	return p
}

// matches returns the line if it is wanted or, if a CR has hidden what is wanted, those earlier texts.
// The result is valid until the next call.
func (p *picker) matches(ctx context.Context, raw Raw) []Entry {
	p.picked = p.picked[:0]
	if raw.Kind == journal.Received && !p.sieve.Passes(raw.Data) {
		return nil
	}
	shown, isBinary := p.entry(raw)
	if p.wanted != nil && !isBinary {
		for offset, text := range (Line{Raw: raw}).Paints(p.options.Encoding) {
			paint := shown
			paint.Offset, paint.Text = offset, text
			p.pick(ctx, paint)
		}
	}
	if len(p.picked) == 0 {
		p.pick(ctx, shown)
	}
	if isBinary && len(p.picked) > 0 {
		p.picked[0].Text = codec.Hex(raw.Data)
	}
	return p.picked
}

func (p *picker) pick(ctx context.Context, e Entry) {
	if p.clean(&e) && (p.wanted == nil || p.finds(ctx, p.wanted, e)) && !p.isExcluded(ctx, e) {
		p.picked = append(p.picked, e)
	}
}

// asContext returns a line that stands near a match, unless it is excluded.
func (p *picker) asContext(ctx context.Context, raw Raw) []Entry {
	e, isBinary := p.entry(raw)
	if !p.clean(&e) || p.isExcluded(ctx, e) {
		return nil
	}
	if isBinary {
		e.Text = codec.Hex(raw.Data)
	}
	return []Entry{e}
}

// clean reports whether anything is left of the entry.
func (p *picker) clean(e *Entry) bool {
	if p.query.Cleaner == nil || e.Text == "" {
		return true
	}
	e.Text = p.query.Cleaner.Clean(e.Text)
	return e.Text != ""
}

func (p *picker) isExcluded(ctx context.Context, e Entry) bool {
	return p.excluded != nil && p.finds(ctx, p.excluded, e)
}

func (p *picker) finds(ctx context.Context, m *pattern.Matcher, e Entry) bool {
	return m.Matches(ctx, e.Text) || p.query.Hex && (m.Matches(ctx, e.Hex) || m.Matches(ctx, strings.ToLower(e.Hex)))
}

func (p *picker) entry(raw Raw) (e Entry, isBinary bool) {
	e = Entry{Offset: raw.Offset, Next: raw.Next, Time: raw.Time, Kind: raw.Kind, Origin: raw.Origin, Role: raw.Role}
	content := bytes.TrimRight(raw.Data, "\r\n")
	isText := raw.Kind == journal.Received && !p.options.Hex
	losesBytes := false
	if isText {
		e.Text = p.renderer.Row(content)
	} else {
		e.Text = vt.Text(p.options.render(p.renderer, raw))
	}
	if isText && !p.renderer.IsVerbatim() {
		isBinary = p.options.Encoding.IsBinary(content) && afterNoise(e.Text) == e.Text
		losesBytes = strings.ContainsRune(e.Text, utf8.RuneError)
	}
	if raw.Kind != journal.Note && (p.query.Hex || losesBytes && !isBinary) {
		e.Hex = codec.Hex(raw.Data)
	}
	return e, isBinary
}
