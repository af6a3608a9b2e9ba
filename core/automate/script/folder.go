package script

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"strings"
	"unicode/utf8"
)

// Extension ends a script's file name.
const Extension = ".star"

// Folder holds the engineer's scripts, a file each. It is in the config folder, which is closed to assistants.
type Folder string

// FolderIn returns that of a config folder.
func FolderIn(configDir string) Folder { return Folder(filepath.Join(configDir, "scripts")) }

// Names lists the scripts, in order.
func (f Folder) Names() (names []string) {
	entries, _ := os.ReadDir(string(f)) // There is no folder until one is saved.
	for _, entry := range entries {
		if name, isScript := strings.CutSuffix(entry.Name(), Extension); isScript && !entry.IsDir() {
			names = append(names, name)
		}
	}
	return names
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN _.-]*$`)

// Path returns the file of a script.
func (f Folder) Path(name string) (string, error) {
	name = strings.TrimSuffix(strings.TrimSpace(name), Extension)
	if utf8.RuneCountInString(name) > 60 || !validName.MatchString(name) || !filepath.IsLocal(name+Extension) {
		return "", coded.Errorf("script_name_up",
			"a script's name is up to 60 letters, digits, blanks and _ . -, not %.70q", name)
	}
	return filepath.Join(string(f), name+Extension), nil
}

// Load returns a script that is ready to run.
func (f Folder) Load(name string) (Script, error) {
	path, err := f.Path(name)
	if err != nil {
		return Script{}, err
	}
	source, err := ReadSource(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = coded.Errorf("no_script_save", "there is no script %q; save one in the Scripts panel", name)
	}
	return Script{Name: name, Source: source, Timeout: DefaultTimeout}, err
}

// Save stores a script, in place of any with its name.
func (f Folder) Save(name, source string) error {
	path, err := f.Path(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	_, err = disk.Replace(path, func(out io.Writer) error {
		_, err := io.WriteString(out, source)
		return err
	})
	return err
}
