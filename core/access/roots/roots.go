// Package roots decides which of this machine's files an assistant may read and write without asking.
//
// Invariant: a path is judged after every link in it has been followed, and the caller then uses the path that was
// judged.
package roots

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Roots are the folders whose files an AI may send and replace without asking.
type Roots struct {
	// Guarded, if set, names files that count as outside the roots for writing.
	Guarded func() []string

	dirs []string
	// closed are files and folders that are never open.
	closed []string
	// home, if set, is the folder whose hidden entries, AppData and Library are left out.
	home string
}

// New takes the given folders, or else the home, working and temporary ones.
func New(given []string, closed ...string) (*Roots, error) {
	r := &Roots{dirs: given, closed: closed}
	for _, dir := range given {
		if stat, err := os.Stat(dir); err != nil || !stat.IsDir() {
			return r, fmt.Errorf("--file-root: %s is not a folder", dir)
		}
	}
	if len(given) == 0 {
		r.home, _ = os.UserHomeDir()
		working, _ := os.Getwd()
		// A desktop may start the app in /, which must not open up the whole disk.
		r.dirs = slices.DeleteFunc([]string{r.home, working, os.TempDir()}, func(dir string) bool {
			return dir == "" || dir == filepath.Dir(dir)
		})
	}
	return r, nil
}

// resolve follows every link. The last part of the path need not exist.
func resolve(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		path = home + string(filepath.Separator) + rest
		if err != nil {
			return "", err
		}
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return absolute(path)
	}
	dir, name := filepath.Split(path)
	parent, err := absolute(dir + ".")
	return filepath.Join(parent, name), err
}

// absolute follows links before it looks at "..", as the system does.
func absolute(path string) (string, error) {
	if !filepath.IsAbs(path) && filepath.VolumeName(path) == "" {
		working, err := os.Getwd()
		path = working + string(filepath.Separator) + path
		if err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(path)
}

// same compares folders and not their names, which some disks match in any letter case.
func same(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// isPrivate reports whether an entry directly under home holds programs' own files.
func isPrivate(entry string) bool {
	name := filepath.Base(entry)
	return name[0] == '.' || strings.EqualFold(name, "AppData") || strings.EqualFold(name, "Library")
}

// allow takes a resolved path.
func (r *Roots) allow(path string) bool {
	inside, inTemp := false, false
	for child, dir := path, filepath.Dir(path); child != dir; child, dir = dir, filepath.Dir(dir) {
		if slices.ContainsFunc(r.closed, func(closed string) bool { return same(child, closed) }) {
			return false
		}
		if same(dir, r.home) && isPrivate(child) && !inTemp { // Windows keeps its temporary folder under AppData.
			return false
		}
		inTemp = inTemp || same(dir, os.TempDir())
		inside = inside || slices.ContainsFunc(r.dirs, func(root string) bool { return same(dir, root) })
	}
	return inside
}
