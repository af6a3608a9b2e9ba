package console

import (
	"regexp"
	"serialdeck/core/config"
	"serialdeck/core/text/vt"
	"serialdeck/gui/internal/kit"
	"serialdeck/gui/termview"
	"slices"
)

// ruleCache compiles the saved highlights when they change.
type ruleCache struct {
	saved []config.Highlight
	rules []termview.Rule
}

func (c *ruleCache) of(s *kit.Scope) []termview.Rule {
	saved := s.Lists().Highlights
	if slices.Equal(saved, c.saved) {
		return c.rules
	}
	c.saved, c.rules = saved, nil
	for _, h := range saved {
		pattern, err := regexp.Compile(h.Pattern)
		s.Report(err)
		if err == nil {
			c.rules = append(c.rules, termview.Rule{Pattern: pattern, Color: vt.Indexed(h.Color)})
		}
	}
	return c.rules
}

// EditHighlights opens the list that applies to the scope's port.
func EditHighlights(s *kit.Scope) {
	lists := s.Lists()
	editor := listEditor[config.Highlight]{
		title: kit.Tr("Highlights"), items: lists.Highlights, row: highlightRow,
		hint: kit.Tr("A line that matches a regular expression, such as (?i)error|fail, is shown bold in its colour."),
		store: func(highlights []config.Highlight) {
			s.SaveLists(lists, func(l *kit.Lists) { l.Highlights = highlights })
		},
	}
	editor.show(s, lists.Profile)
}

func highlightRow(h config.Highlight) listRow[config.Highlight] {
	pattern := kit.NewEntry(h.Pattern, kit.Tr("Regexp"))
	color := kit.SelectAt(h.Color-1, kit.Tr("Red"), kit.Tr("Green"), kit.Tr("Yellow"), kit.Tr("Blue"), kit.Tr("Magenta"),
		kit.Tr("Cyan"))
	return listRow[config.Highlight]{
		widgets: kit.Stretch(nil, kit.AtLeast(380, pattern), color), first: pattern,
		isEmpty: func() bool { return pattern.Text == "" },
		read: func() (config.Highlight, error) {
			_, err := regexp.Compile(pattern.Text)
			return config.Highlight{Pattern: pattern.Text, Color: color.SelectedIndex() + 1}, err
		},
	}
}
