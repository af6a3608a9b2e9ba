//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// binary is the program as users get it, plus the probe that reports where widgets are.
var binary string

var otherBinary = flag.String("binary", "",
	"a program to measure in place of this checkout's, such as an earlier release")

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "serialdeck")
	if err == nil {
		err = buildInto(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
		err = racesIn(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// hasRaceDetector reports whether the tests were built with -race. The program then is too.
func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func buildInto(dir string) error {
	binary = filepath.Join(dir, "serialdeck")
	race := fmt.Sprint("-race=", hasRaceDetector())
	build := exec.CommandContext(context.Background(), "go", "build", race, "-tags", "probe", "-o", binary, ".")
	if *otherBinary != "" {
		build = exec.CommandContext(context.Background(), "cp", *otherBinary, binary)
	}
	build.Stderr = os.Stderr
	return errors.Join(
		os.Chmod(dir, 0o755), // One test runs it as another user.
		os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(dir, "race")),
		build.Run())
}

// racesIn returns what the race detector has reported in any process that a test has started.
func racesIn(dir string) error {
	reports, err := filepath.Glob(filepath.Join(dir, "race.*"))
	for _, path := range reports {
		report, _ := os.ReadFile(path) // That there is one is enough.
		err = errors.Join(err, fmt.Errorf("a data race in the program:\n%.8000s", report))
	}
	return err
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// process is a running SerialDeck.
type process struct {
	t         testing.TB
	cmd       *exec.Cmd
	stderr    lockedText
	configDir string
	home      string
	tcp       string
	display   display
	probeFile string
}

// display is an X server. The zero value is none.
type display struct{ name, pixels string }

const screenWidth, screenHeight = 1280, 900

// prepare makes the command, with folders and addresses of its own, and does not start it.
func prepare(t testing.TB, display display, args ...string) *process {
	t.Helper()
	p := &process{
		t: t, configDir: t.TempDir(), home: t.TempDir(), display: display,
		probeFile: filepath.Join(t.TempDir(), "widgets.json"),
	}
	p.cmd = exec.CommandContext(context.Background(), binary, append([]string{
		"--config-dir", p.configDir, "--tcp", "127.0.0.1:0", "--bind", "127.0.0.1:0",
	}, args...)...)
	p.cmd.Env = append(os.Environ(), "DISPLAY="+display.name, "SERIALDECK_PROBE="+p.probeFile, "LANG=en_US.UTF-8",
		"LC_ALL=", "FYNE_SCALE=1", "XDG_CONFIG_HOME="+t.TempDir(),
		"HOME="+p.home, "XDG_CACHE_HOME="+filepath.Dir(binary))
	p.cmd.Dir, p.cmd.Stderr = p.home, &p.stderr
	return p
}

func launch(t testing.TB, display display, args ...string) *process {
	t.Helper()
	p := prepare(t, display, args...)
	rig.Start(t, p.cmd)
	return p
}

// stop signals the process and waits for its end. One that hangs is made to print its goroutines.
func (p *process) stop(signal os.Signal) *os.ProcessState {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	overdue := time.AfterFunc(rig.Patience, func() { _ = p.cmd.Process.Signal(syscall.SIGQUIT) })
	_ = p.cmd.Wait() // The state tells.
	require.True(p.t, overdue.Stop(), "it did not end:\n%s", &p.stderr)
	return p.cmd.ProcessState
}

// unprivileged runs a command as nobody if we are root, who may open anything.
func unprivileged() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	return attributes
}

func (p *process) address(server string) (address string) {
	p.t.Helper()
	rig.Eventually(p.t, server+" is served", func() bool {
		match := regexp.MustCompile(server + ` server on (\S+)\n`).FindStringSubmatch(p.stderr.String())
		if match != nil {
			address = match[1]
		}
		return match != nil
	})
	return address
}

func startHeadless(t testing.TB, args ...string) *process {
	t.Helper()
	p := launch(t, display{}, append(args, "--headless")...)
	p.tcp = p.address("TCP")
	return p
}

func startDisplay(t testing.TB) display {
	t.Helper()
	dir := t.TempDir()
	server := exec.CommandContext(context.Background(), "Xvfb", "-displayfd", "1", "-screen", "0",
		fmt.Sprint(screenWidth, "x", screenHeight, "x24"), "-fbdir", dir, "-nolisten", "tcp", "-noreset")
	out, err := server.StdoutPipe()
	require.NoError(t, err)
	rig.Start(t, server)
	number, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	t.Cleanup(func() { // A clean end removes its socket.
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	return display{":" + strings.TrimSpace(number), filepath.Join(dir, "Xvfb_screen0")}
}

func startWindow(t testing.TB, args ...string) *process {
	t.Helper()
	p := launch(t, startDisplay(t), args...)
	p.tcp = p.address("TCP")
	p.focus()
	return p
}

func (p *process) focus() {
	p.t.Helper()
	p.find("button", "Open…|打开…")
	p.xdotool("search", "--sync", "--onlyvisible", "--name", "^SerialDeck", "windowmove", "0", "0", "windowfocus")
}

func (p *process) client(name string) *mcptest.Client { return mcptest.Connect(p.t, p.tcp, name) }

func (p *process) tool(name string, args ...string) string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "DISPLAY="+p.display.name)
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s %v: %s", name, args, out)
	return string(out)
}

// output runs a program that must succeed, and returns what it has printed.
func output(t testing.TB, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	require.NoError(t, err, "%s %v: %s", name, args, out)
	return string(out)
}

func (p *process) xdotool(args ...string) {
	p.t.Helper()
	p.tool("xdotool", args...)
}

type widget struct {
	Kind, Text, Value string
	X, Y, W, H        float64
}

func (p *process) widgets() (all []widget) {
	if raw, err := os.ReadFile(p.probeFile); err == nil {
		require.NoError(p.t, json.Unmarshal(raw, &all))
	}
	return all
}

// await returns the first widget that match accepts, once it has stopped moving.
func (p *process) await(what string, match func(widget) bool) widget {
	p.t.Helper()
	var last widget
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(80 * time.Millisecond) {
		for _, w := range p.widgets() {
			if match(w) {
				if w.X == last.X && w.Y == last.Y && w.W == last.W && w.W > 0 {
					return w
				}
				last = w
				break
			}
		}
	}
	require.Failf(p.t, "no such widget", "%s\nin %+v\n%s", what, p.widgets(), p.stderr.String())
	return last
}

// find waits for a widget of a kind whose text matches a pattern.
func (p *process) find(kind, pattern string) widget {
	p.t.Helper()
	text := regexp.MustCompile(pattern)
	return p.await(kind+" "+pattern, func(w widget) bool { return w.Kind == kind && text.MatchString(w.Text) })
}

// shows waits for a widget with exactly this text and value.
func (p *process) shows(kind, text, value string) widget {
	p.t.Helper()
	return p.await(fmt.Sprint(kind, " ", text, " = ", value), func(w widget) bool {
		return w.Kind == kind && w.Text == text && w.Value == value
	})
}

func (p *process) clickOn(w widget) {
	p.t.Helper()
	p.xdotool("mousemove", fmt.Sprint(int(w.X+min(w.W/2, 24))), fmt.Sprint(int(w.Y+w.H/2)), "sleep", "0.05", "click", "1",
		"sleep", "0.1")
}

func (p *process) click(kind, text string) {
	p.t.Helper()
	p.clickOn(p.find(kind, "^"+regexp.QuoteMeta(text)+"$"))
}

// choose picks an item from one of the main menus.
func (p *process) choose(menu, item string) {
	p.t.Helper()
	p.click("text", menu)
	p.click("text", item)
}

// openPort opens one more port in the pane that has the keyboard.
func (p *process) openPort(name string) {
	p.t.Helper()
	p.xdotool("key", "ctrl+shift+t")
	p.find("entry", "^Choose a port")
	p.typeLine(name)
	p.find("button", regexp.QuoteMeta(filepath.Base(name))+"$")
}

// restart ends the app, and starts it again with the same folders.
func (p *process) restart(args ...string) *process {
	p.t.Helper()
	require.True(p.t, p.stop(syscall.SIGTERM).Success(), p.stderr.String())
	next := launch(p.t, p.display, append(args, "--config-dir", p.configDir)...)
	next.configDir, next.tcp = p.configDir, next.address("TCP")
	next.focus()
	return next
}

func (p *process) typeLine(text string) {
	p.t.Helper()
	p.xdotool("type", "--", text)
	p.xdotool("key", "Return")
}

// fill replaces the text of an entry and presses Enter.
func (p *process) fill(entry widget, text string) {
	p.t.Helper()
	p.clickOn(entry)
	p.xdotool("key", "ctrl+a")
	p.typeLine(text)
}

// memory returns the process's resident size in bytes.
func memory(t testing.TB, pid int) int {
	t.Helper()
	raw, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	require.NoError(t, err)
	pages, err := strconv.Atoi(strings.Fields(string(raw))[1])
	require.NoError(t, err)
	return pages * os.Getpagesize()
}

// runOnce runs the program to its end.
func runOnce(t testing.TB, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append(os.Environ(), "DISPLAY=", "XDG_CONFIG_HOME="+t.TempDir())
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // The code tells.
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// configWith returns a config folder whose file has these members.
func configWith(t testing.TB, members string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t,
		os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"version":1,"data":{`+members+`}}`), 0o600))
	return dir
}
