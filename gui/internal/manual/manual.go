// Package manual shows the manual in the window, with no browser or network.
package manual

import (
	"io/fs"
	"path"
	"regexp"
	"serialdeck/docs"
	"serialdeck/gui/internal/kit"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

const firstPage = "window.md"

type page struct{ name, title, text string }

// pages reads files that are compiled in, and so meets no error.
func pages() (all []page) {
	names, _ := fs.Glob(docs.Pages, "*.md")
	walkthroughs, _ := fs.Glob(docs.Pages, "walkthroughs/*.md")
	for _, name := range append(names, walkthroughs...) {
		text, _ := docs.Pages.ReadFile(name)
		title, _, _ := strings.Cut(string(text), "\n")
		all = append(all, page{name, strings.TrimPrefix(title, "# "), string(text)})
	}
	return all
}

var picture = regexp.MustCompile(`(?m)^ *!\[.*\n`)

// simplified leaves out pictures, and makes each row of a table an item of a list, since Fyne shows no tables.
func simplified(text string) string {
	var out strings.Builder
	inTable := false
	for line := range strings.Lines(picture.ReplaceAllString(text, "")) {
		switch {
		case !strings.HasPrefix(line, "|"):
			inTable = false
			out.WriteString(line)
		case strings.HasPrefix(line, "|-"):
			inTable = true
		case inTable:
			out.WriteString("- " + joinCells(line) + "\n")
		default:
			out.WriteString("**" + joinCells(line) + "**\n\n")
		}
	}
	return out.String()
}

func joinCells(row string) string {
	cells := strings.Split(strings.Trim(row, "| \n"), " | ")
	return strings.Join(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), " — ")
}

// Show opens the manual.
func Show(h *kit.Host) {
	all := pages()
	var titles []string
	for _, p := range all {
		titles = append(titles, p.title)
	}
	chooser, text := kit.NewSelect(titles...), widget.NewRichText()
	text.Wrapping = fyne.TextWrapWord
	scroll := container.NewVScroll(text)
	scroll.SetMinSize(h.Window.Canvas().Size().SubtractWidthHeight(120, 220).Min(fyne.NewSize(900, 700)))
	turnTo := func(name string) {
		if i := slices.IndexFunc(all, func(p page) bool { return p.name == name }); i >= 0 {
			chooser.SetSelectedIndex(i)
		}
	}
	chooser.OnChanged = func(string) {
		shown := all[chooser.SelectedIndex()]
		text.ParseMarkdown(simplified(shown.text))
		followLinks(text.Segments, func(target string) { turnTo(path.Join(path.Dir(shown.name), target)) })
		text.Refresh()
		scroll.ScrollToTop()
	}
	h.ShowDialog(kit.Tr("Manual"), container.NewBorder(chooser, nil, nil, nil, scroll), nil)
	turnTo(firstPage)
}

// followLinks gives the links within the manual to turnTo.
func followLinks(segments []widget.RichTextSegment, turnTo func(target string)) {
	for _, segment := range segments {
		switch segment := segment.(type) {
		case *widget.HyperlinkSegment:
			if segment.URL != nil && !segment.URL.IsAbs() {
				segment.OnTapped = func() { turnTo(segment.URL.Path) }
			}
		case *widget.ListSegment:
			followLinks(segment.Items, turnTo)
		case *widget.ParagraphSegment:
			followLinks(segment.Texts, turnTo)
		}
	}
}
