// Package source finds the file and line that a crash or a compiler names, reads it, and opens the engineer's editor.
//
// Invariant: no shell runs the editor, and the file that it gets is an absolute path of one that exists.
package source

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/firmware/crash"
	"serialdeck/core/firmware/task"
	"serialdeck/core/session"
	"slices"
	"strconv"
	"strings"
)

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// mention is main.c:42, or Python's File "main.py", line 42.
var mention = regexp.MustCompile(`((?:[A-Za-z]:)?[^\s:"'()\[\]<>,|]+\.[A-Za-z]\w{0,5}):(\d{1,7})|` +
	`[Ff]ile:? "([^"<]+)",? line (\d{1,7})`)

// At returns the place that a text names at one of its bytes.
func At(text string, at int) (p Place, found bool) {
	for _, span := range mention.FindAllStringIndex(text, -1) {
		if span[0] <= at && at < span[1] {
			groups := mention.FindStringSubmatch(text[span[0]:span[1]])
			line, _ := strconv.Atoi(groups[2] + groups[4]) // The pattern has checked the digits.
			return Place{groups[1] + groups[3], line}, true
		}
	}
	return p, false
}

// Find gives a place the path of its file on this machine. It goes by the port's crashes and the frames, and then looks
// from the folders of the last task and the ELF file.
func Find(p *session.Port, place Place, frames []crash.Frame) (Place, error) {
	named := filepath.ToSlash(place.File)
	for _, c := range slices.Backward(crash.Latest(p).All()) {
		frames = append(frames, c.Frames...)
	}
	var paths []string
	for _, f := range frames {
		if f.Line == place.Line && strings.HasSuffix(filepath.ToSlash(f.File), "/"+named) {
			paths = append(paths, f.File)
		}
	}
	paths = append(paths, place.File)
	build := filepath.Dir(crash.ELF(p))
	folders := []string{"", build, filepath.Dir(build)}
	if last := task.Last(p); last != nil {
		folders = slices.Insert(folders, 1, last.Task.Folder, filepath.Join(last.Task.Folder, "build"))
	}
	for _, path := range paths {
		if strings.HasPrefix(filepath.ToSlash(path), "//") { // Windows would ask another machine for it.
			continue
		}
		for _, folder := range folders {
			whole, err := filepath.Abs(filepath.Join(folder, path))
			if stat, missing := os.Stat(whole); err == nil && missing == nil && stat.Mode().IsRegular() {
				return Place{whole, place.Line}, nil
			}
		}
	}
	return place, coded.Errorf("no_source", "%s is not on this machine, or not where the build had it", paths[0])
}

// Around returns the lines up to reach before and after a place, and the number of the first.
func (p Place) Around(reach int) (lines []string, first int, err error) {
	file, err := disk.OpenRegular(p.File)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = file.Close() }()
	first = max(p.Line-reach, 1)
	scanner := bufio.NewScanner(disk.TextReader(file))
	for number := 1; number <= p.Line+reach && scanner.Scan(); number++ {
		if number >= first {
			lines = append(lines, scanner.Text())
		}
	}
	if first+len(lines) <= p.Line {
		return nil, 0, cmp.Or(scanner.Err(), coded.Errorf("no_line_changed",
			"%s has no line %d; it may have changed", p.File, p.Line))
	}
	return lines, first, nil
}

// Open starts an editor, whose command has {file} and may have {line}. The editor outlives the app.
func (p Place) Open(ctx context.Context, command string) error {
	editor := task.Task{Command: strings.ReplaceAll(command, "{line}", strconv.Itoa(p.Line))}
	if !editor.TakesFile() {
		return coded.Errorf("editor_command_needs", "the editor's command needs {file}, as in: code -g {file}:{line}")
	}
	words, err := editor.Arguments("", p.File)
	if err != nil {
		return err
	}
	program := exec.CommandContext(context.WithoutCancel(ctx), words[0], words[1:]...)
	if err := program.Start(); err != nil {
		return err
	}
	go func() { _ = program.Wait() }() // It ends with the editor, or with this process.
	return nil
}
