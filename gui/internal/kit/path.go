package kit

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"github.com/ncruces/zenity"
)

// PathKind says what a path is for.
type PathKind int

// The kinds.
const (
	FileToRead PathKind = iota
	FileToWrite
	Folder
)

// lastFolder is where the user last read or wrote a file.
var lastFolder string

// SuggestPath returns a name in the folder that was used last, or else at home.
func SuggestPath(name string) string {
	if lastFolder == "" {
		lastFolder, _ = os.UserHomeDir()
	}
	return filepath.Join(lastFolder, name)
}

// CleanPath takes a path as it is typed or pasted: in quotes, from ~, or as a file: address.
func CleanPath(text string) string {
	path := strings.TrimSpace(text)
	if len(path) > 1 && strings.ContainsAny(path[:1], `"'`) && path[0] == path[len(path)-1] {
		path = path[1 : len(path)-1]
	}
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
		path = address.Path
		if runtime.GOOS == "windows" {
			path = strings.TrimPrefix(path, "/")
		}
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, _ := os.UserHomeDir()
		path = home + rest
	}
	return path
}

// ShortPath writes the home folder as ~, which CleanPath reads back.
func ShortPath(path string) string {
	home, _ := os.UserHomeDir()
	if rest, isUnder := strings.CutPrefix(path, home+string(os.PathSeparator)); isUnder && home != "" {
		return "~" + string(os.PathSeparator) + rest
	}
	return path
}

// Browse opens the system's chooser, starting at a path. Fyne's own opens every file in a folder, even a tty.
func (h *Host) Browse(kind PathKind, start string, chosen func(path string), failed func(error)) {
	if start == "" {
		start = SuggestPath("") + string(filepath.Separator)
	}
	var path string
	h.DoThen(nil, func(ctx context.Context) (err error) {
		options := []zenity.Option{zenity.Context(ctx), zenity.Filename(start), zenity.Title("SerialDeck")}
		switch kind {
		case FileToWrite:
			path, err = zenity.SelectFileSave(options...)
		case Folder:
			path, err = zenity.SelectFile(append(options, zenity.Directory())...)
		default:
			path, err = zenity.SelectFile(options...)
		}
		return err
	}, func(err error) {
		switch {
		case errors.Is(err, zenity.ErrCanceled):
		case err != nil:
			failed(errors.New(Tr("The system's file chooser did not open (%v). Type the path, or install zenity.", err)))
		case path != "":
			chosen(path)
		}
	})
}

// PathRow returns an entry for a path, with a button for the system's chooser.
func (h *Host) PathRow(kind PathKind, entry *Entry, failed func(error)) fyne.CanvasObject {
	return Stretch(nil, entry, NewButton(Tr("Browse…"), nil, func() {
		h.Browse(kind, CleanPath(entry.Text), entry.SetText, failed)
	}))
}

// CheckPath says what is wrong with a path, and whether something is there already. It opens nothing.
func CheckPath(kind PathKind, path string) (exists bool, err error) {
	if path == "" {
		return false, errors.New(Tr("Type a path, or press Browse."))
	}
	stat, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist) && kind == FileToWrite:
		return false, nil
	case errors.Is(err, os.ErrNotExist):
		return false, errors.New(Tr("%s does not exist.", path))
	case err != nil:
		return false, err
	case kind == Folder && !stat.IsDir():
		return true, errors.New(Tr("%s is not a folder.", path))
	case kind != Folder && !stat.Mode().IsRegular():
		return true, errors.New(Tr("%s is not a regular file.", path))
	}
	return true, nil
}

// AskPath asks for a path, which can be typed, pasted, dropped or chosen. Replacing a file takes a second yes.
func (h *Host) AskPath(title, verb string, kind PathKind, suggestion string, use func(path string)) {
	entry, button := NewEntry(suggestion, Tr("Type or paste a path, or drop a file here")), MainButton(verb)
	var box *Dialog
	box = h.ShowDialog(title, h.PathRow(kind, entry, func(err error) { box.Refuses(err) }), button)
	box.OnDropped = entry.SetText
	box.Focus(entry)
	button.OnTapped = func() {
		path, exists := CleanPath(entry.Text), false
		h.DoThen(nil, func(context.Context) (err error) {
			exists, err = CheckPath(kind, path)
			return err
		}, func(err error) {
			if box != openDialog || box.Refuses(err) {
				return
			}
			if exists && kind == FileToWrite && !box.HasWarned(path) {
				box.Refuses(box.Warning(path, Tr("That file exists. Press %s again to replace it.", verb)))
				return
			}
			lastFolder = filepath.Dir(path)
			if kind == Folder {
				lastFolder = path
			}
			box.Hide()
			use(path)
		})
	}
}

// TrafficFileName suggests a name for saved traffic.
func TrafficFileName(extension string) string {
	return "traffic-" + time.Now().Format("20060102-150405") + extension
}

// SaveFile asks where to save, and writes there in the background.
func (h *Host) SaveFile(title, name string, write func(context.Context, io.Writer) error) {
	h.AskPath(title, Tr("Save"), FileToWrite, SuggestPath(name), func(path string) {
		h.DoThen(nil, func(ctx context.Context) error {
			_, err := disk.Replace(path, func(out io.Writer) error { return write(ctx, out) })
			return err
		}, func(err error) {
			if err != nil {
				h.Report(coded.Errorf("not_saved", "not saved: %w", err))
			} else {
				h.Inform(Tr("Saved as %s", path))
			}
		})
	})
}
