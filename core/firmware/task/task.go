// Package task runs the engineer's own commands, such as a flasher, with the port lent to them.
//
// Invariants:
//   - No tool defines or changes a task. An assistant chooses one, and a file under the roots.
//   - A command is split into words before the port and the file are put in, and no shell runs it.
//   - The port comes back however the task ends.
package task

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"serialdeck/core/base/coded"
	"serialdeck/core/protocol/uart"
	"strings"

	"github.com/mattn/go-shellwords"
)

const (
	portMark = "{port}"
	fileMark = "{file}"
)

// Task is a saved command.
type Task struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// File is what {file} stands for, unless the caller names another.
	File string `json:"file,omitempty"`
	// Folder is where the command runs.
	Folder string `json:"folder,omitempty"`
	// Reset names the wiring by which the board is reset afterwards.
	Reset string `json:"reset,omitempty"`
}

// Templates are commands to start from.
var Templates = []Task{
	{Name: "esptool", Command: "esptool --port {port} --baud 460800 write-flash 0x10000 {file}", Reset: "esp32"},
	{Name: "esptool 4", Command: "esptool.py --port {port} --baud 460800 write_flash 0x10000 {file}", Reset: "esp32"},
	{Name: "idf.py", Command: "idf.py -p {port} flash", Reset: "esp32"},
	{Name: "PlatformIO", Command: "pio run --target upload --upload-port {port}"},
	// With no port, west's ESP32 runner takes the first board that it finds. Other runners go through a debug probe.
	{Name: "west (ESP32)", Command: "west flash --esp-device {port}", Reset: "esp32"},
	{Name: "west (probe)", Command: "west flash"},
	{Name: "avrdude", Command: "avrdude -c arduino -p m328p -P {port} -b 115200 -U flash:w:{file}:i"},
	{Name: "stm32flash", Command: "stm32flash -w {file} -v -g 0x0 {port}"},
}

// Parse reads NAME=COMMAND.
func Parse(text string) (Task, error) {
	name, command, found := strings.Cut(text, "=")
	if !found {
		return Task{}, errors.New("write it as NAME=COMMAND")
	}
	t := Task{Name: strings.TrimSpace(name), Command: command}
	return t, t.Check()
}

// Check says what is wrong with a task.
func (t Task) Check() error {
	if t.Name == "" {
		return coded.Errorf("task_needs_name", "a task needs a name")
	}
	if t.Reset != "" && uart.Wirings[t.Reset] == nil {
		return fmt.Errorf("the reset %q is neither arduino nor esp32", t.Reset)
	}
	_, err := t.words()
	return err
}

// TakesFile reports whether the command has a place for a file.
func (t Task) TakesFile() bool { return strings.Contains(t.Command, fileMark) }

func (t Task) words() ([]string, error) {
	command := t.Command
	if runtime.GOOS == "windows" { // A backslash there is part of a path.
		command = strings.ReplaceAll(command, `\`, `\\`)
	}
	parser := &shellwords.Parser{}
	words, err := parser.Parse(command)
	switch {
	case err != nil:
		return nil, coded.Errorf("command_quote_not",
			"the command has a quote that is not closed, or a bracket outside quotes")
	case parser.Position >= 0:
		return nil, coded.Errorf("no_shell_runs",
			"no shell runs the command, so it cannot use ; & | < or >; put those in a script")
	case len(words) == 0:
		return nil, coded.Errorf("command_empty", "the command is empty")
	case hasMark(words[0]):
		return nil, coded.Errorf("command_begin_program",
			"the command must begin with a program, and not with {file} or {port}")
	}
	return words, nil
}

func hasMark(word string) bool {
	return strings.Contains(word, fileMark) || strings.Contains(word, portMark)
}

// plainName is what no shell or interpreter reads as anything but one word.
var plainName = regexp.MustCompile(`^[\pL\pN_./\\:+@~-]*$`)

// Arguments fills in the port and the file, whose path must be absolute.
func (t Task) Arguments(port, file string) ([]string, error) {
	words, err := t.words()
	if err != nil {
		return nil, err
	}
	port = portWord(words[0], port)
	if strings.HasPrefix(port, "-") {
		return nil, coded.Errorf("port_name_would", "the port's name %q would be read as an option", port)
	}
	for _, word := range words {
		for mark, value := range map[string]string{portMark: port, fileMark: file} {
			if strings.Contains(word, mark) && t.isReadAgain(words[0], word) && !plainName.MatchString(value) {
				return nil, coded.Errorf("program_will_split",
					"the program will split %q into words again, so %q may have only letters, "+
						"digits and _ . - +", word, value)
			}
		}
	}
	filler := strings.NewReplacer(portMark, port, fileMark, file)
	for i, word := range words {
		words[i] = filler.Replace(word)
	}
	return words, nil
}

// FillPort puts a port into the words of a command that the engineer has typed. port may be empty if none is asked for.
func FillPort(words []string, port string) (filled []string, err error) {
	for _, word := range words {
		if port == "" && strings.Contains(word, portMark) {
			return nil, errors.New("the command has {port}, but no port is open in the app; name one with --port")
		}
		filled = append(filled, strings.ReplaceAll(word, portMark, portWord(words[0], port)))
	}
	return filled, nil
}

// portWord gives raw TCP the name that avrdude knows it by, or else the one that pyserial, and so esptool, does.
func portWord(program, port string) string {
	address, isTCP := strings.CutPrefix(port, "tcp://")
	switch {
	case !isTCP:
		return port
	case strings.HasPrefix(filepath.Base(program), "avrdude"):
		return "net:" + address
	}
	return "socket://" + address
}

// isReadAgain reports whether a word is itself a command, as after sh -c, or goes through Windows' command interpreter.
func (t Task) isReadAgain(program, word string) bool {
	if runtime.GOOS == "windows" {
		path, _ := exec.LookPath(t.inFolder(program))
		name := strings.ToLower(filepath.Base(path))
		if strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd") || name == "cmd.exe" {
			return true
		}
	}
	return strings.ContainsAny(word, " \t\n;|&<>()'\"")
}

// inFolder resolves a relative path against the task's folder. A bare program name is left to the search path.
func (t Task) inFolder(path string) string {
	if filepath.IsAbs(path) || filepath.Base(path) == path {
		return path
	}
	return filepath.Join(t.Folder, path)
}

// ownFile is the absolute path of the task's File.
func (t Task) ownFile() (string, error) {
	if filepath.IsAbs(t.File) {
		return t.File, nil
	}
	return filepath.Abs(filepath.Join(t.Folder, t.File))
}
