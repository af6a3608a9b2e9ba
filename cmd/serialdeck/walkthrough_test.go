//go:build linux

package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"serialdeck/core/rig"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var redraw = flag.Bool("pictures", false, "redraw the pictures of the walk-throughs")

const pictureWidth, pictureHeight = 1200, 640

// stages does what a walk-through tells the reader to do in the window before each picture.
var stages = map[string]func(*process){
	"assistant-log.png": func(app *process) { app.find("view", `(?s)AT\+GMR.*AT\+CSQ.*sensor`) },
	"assistant-paused.png": func(app *process) {
		app.click("button", "MCP")
		app.click("button", "Pause AI")
		app.find("button", "Resume AI")
	},
	"bus-table.png": func(app *process) {
		app.click("button", "Registers")
		app.click("check", "Poll")
		app.find("cell", "^Auto$")
	},
	"bus-write.png": func(app *process) {
		app.clickOn(app.await("the setpoint", func(w widget) bool {
			return w.Kind == "cell" && w.Text == "65.0" && w.Value == "Setpoint"
		}))
		app.find("button", "^Write$")
		app.xdotool("key", "ctrl+a", "type", "70")
	},
	"night-boots.png": func(app *process) {
		app.click("button", "History")
		app.fill(app.find("entry", "^Your own first line"), "demo board")
		app.find("cell", "^HardFault")
	},
	"drive-compare.png": func(app *process) {
		app.click("button", "Backup")
		app.click("text", "Compare and restore…")
		app.find("cell", `^42\.5`)
	},
	"crash-log.png": func(app *process) {
		app.choose("Tools", "Firmware")
		app.find("cell", "^HardFault")
	},
	"crash-test.png": func(app *process) {
		app.choose("Tools", "Scripts")
		app.click("button", "Manage")
		app.click("text", "Import…")
		app.find("button", "^Import$")
		app.typeLine("crash/survives.star")
		app.click("button", "Create")
		app.find("select", "^survives$")
		app.click("button", "Run")
		app.find("cell", "^Failed: 1 of 2")
	},
}

// steps finds a picture, or a command with the lines that it must print.
var steps = regexp.MustCompile("(?m)^!\\[.*\\]\\((.*)\\)$|^\\$ (.*)\n((?:[^$`\n].*\n)*)")

func TestWalkThrough(t *testing.T) {
	for _, name := range []string{"assistant", "bus", "crash", "night", "drive"} {
		t.Run(name, func(t *testing.T) {
			page, err := os.ReadFile("../../docs/walkthroughs/" + name + ".md")
			require.NoError(t, err)
			text := strings.ReplaceAll(string(page), "127.0.0.1:4001", rig.FreeAddress(t))
			var app *process
			for _, step := range steps.FindAllStringSubmatch(text, -1) {
				picture, command, printed := step[1], step[2], step[3]
				switch start, isStart := strings.CutSuffix(command, "&"); {
				case isStart:
					app = startInExamples(t, app, strings.Fields(start)[1:])
				case picture != "":
					stages[picture](app)
					app.keepPicture("../../docs/walkthroughs/" + picture)
				default:
					app.requirePrints(command, printed)
				}
			}
		})
	}
}

// startInExamples first ends the earlier process, if there is one, and goes on with its settings.
func startInExamples(t *testing.T, earlier *process, args []string) *process {
	app := prepare(t, startDisplay(t), args...)
	if earlier != nil {
		require.True(t, earlier.stop(syscall.SIGTERM).Success())
		app.configDir, app.cmd.Args = earlier.configDir, append(app.cmd.Args, "--config-dir", earlier.configDir)
	}
	require.NoError(t, os.CopyFS(app.home, os.DirFS("../../docs/examples")))
	rig.Start(t, app.cmd)
	app.focus()
	app.xdotool("search", "--name", "^SerialDeck", "windowsize", fmt.Sprint(pictureWidth), fmt.Sprint(pictureHeight),
		"sleep", "0.5")
	if len(args) > 0 {
		app.find("button", "Disconnect")
	}
	return app
}

// requirePrints runs a shell command, in which serialdeck call reaches this app and no other. … stands for any text.
func (p *process) requirePrints(command, lines string) {
	command = strings.Replace(command, "serialdeck call", "serialdeck call --bind "+p.address("HTTP"), 1)
	command = strings.Replace(command, "serialdeck history", "serialdeck history --config-dir "+p.configDir, 1)
	shell := exec.CommandContext(p.t.Context(), "sh", "-c", command)
	shell.Dir, shell.Env = p.home, []string{"HOME=" + p.home, "PATH=" + filepath.Dir(binary)}
	printed, _ := shell.CombinedOutput() // Some steps show a refusal.
	require.NotEmpty(p.t, lines, command)
	for line := range strings.Lines(lines) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*")
		require.Regexp(p.t, "(?m)^"+pattern+"\r?$", string(printed), command)
	}
}

// keepPicture saves the window, or else requires that the picture is there.
func (p *process) keepPicture(path string) {
	if !*redraw {
		require.FileExists(p.t, path, "run make pictures")
		return
	}
	p.xdotool("mousemove", "1250", "800", "sleep", "2")
	screen, err := os.ReadFile(p.display.pixels)
	require.NoError(p.t, err)
	pixels := screen[len(screen)-4*screenWidth*screenHeight:] // They end the file, as blue, green, red and a spare byte.
	picture := image.NewRGBA(image.Rect(0, 0, pictureWidth, pictureHeight))
	for y := range pictureHeight {
		for x := range pictureWidth {
			at := pixels[4*(y*screenWidth+x):]
			picture.SetRGBA(x, y, color.RGBA{R: at[2], G: at[1], B: at[0], A: 255})
		}
	}
	var file bytes.Buffer
	require.NoError(p.t, png.Encode(&file, picture))
	require.NoError(p.t, os.WriteFile(path, file.Bytes(), 0o644))
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	code := regexp.MustCompile("(?s)```.*?```")
	asAnchor := strings.NewReplacer(" ", "-", "'", "", ",", "", "?", "")
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md"} {
		pages, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(string(text), ""), -1) {
				target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page))))
				require.NoError(t, err, page)
				anchors := []string{""}
				for _, title := range heading.FindAllStringSubmatch(string(target), -1) {
					anchors = append(anchors, asAnchor.Replace(strings.ToLower(title[1])))
				}
				require.Contains(t, anchors, found[2], "%s: %s", page, found[0])
			}
		}
	}
}
