package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"serialdeck/core/access"
	"serialdeck/core/base/disk"
	"serialdeck/core/config"
	"serialdeck/core/firmware/task"
	"serialdeck/core/port"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/text/codec"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultTCP  = "127.0.0.1:9527"
	defaultHTTP = "127.0.0.1:8765"

	usage = `SerialDeck: a serial terminal that an engineer and AI assistants share.

  serialdeck [flags] [PORT]    open the window, and PORT if it is given: a device,
                               tcp://HOST:PORT, rfc2217://HOST:PORT, modbus://HOST,
                               capture:FILE or replay:FILE
  serialdeck ports [--json]    list the serial ports
  serialdeck stdio [--compact] MCP on stdin and stdout, bridged to the app; starts it if need be.
                               With --compact, results say each thing once
  serialdeck skill [--install [DIR]]
                               print the skill for AI assistants, or install it in a folder of
                               skills (default: ~/.claude/skills)
  serialdeck call [--json] TOOL [key=value ...]
                               call one tool of the running app
  serialdeck run FILE [--port PORT] [--baud N] [--junit FILE] [--timeout 1h]
                               run a script: on PORT, or else in the running app. With
                               --port it also takes --task, --elf, --config-dir and --history-dir
  serialdeck history [PORT] [--since T] [--until T] [--grep RE] [--follow] [--export FILE]
                               print what a device has said, or list those with a history.
                               T is such as 02:00, "2026-03-01 02:00" or -10m. FILE is text,
                               or a capture if it ends in .pcapng. It needs no running app,
                               and takes --config-dir and --history-dir
  serialdeck with [--port PORT] -- COMMAND...
                               run a command, such as make flash, while the app does without
                               its port. {port} is filled in. It takes --bind and --config-dir
  stdio, call and run take --bind and --token-file; stdio also takes --config-dir.

Flags:
  --baud N            speed for PORT or the profile; with neither, the default for this run
  --profile NAME      open a saved profile; with PORT, on that port
  --demo              also offer simulated ports
  --headless          run the servers without a window
  --tcp ADDR|off      MCP over TCP (default ` + defaultTCP + `)
  --bind ADDR|off     MCP over HTTP at /mcp (default ` + defaultHTTP + `)
  --config-dir DIR    where settings are kept (default: serialdeck in the user's config folder)
  --history-dir DIR   where traffic is kept (default: history in --config-dir if that is given,
                      else serialdeck/history in the user's folder for local state)
  --ai-mode MODE      full, ask or read-only (default: as last chosen in the window, else full)
  --file-root DIR     a folder whose files AI clients may send and write; repeatable
                      (default: the home, working and temporary folders)
  --share PORT=URL    open PORT and offer it at tcp://ADDR, rfc2217://ADDR or, as a Modbus TCP
                      gateway, modbus://ADDR; or as a pty with a link at pty:PATH; repeatable.
                      With ?read-only at the end, other programs only watch or read
  --bridge A=B        open two ports or profiles, and pass what each sends on to the other
  --share-public      allow a share that other machines can reach
  --allow-host HOST:PORT
                      a network port that AI clients may open; repeatable
  --task NAME=COMMAND a command, such as a flasher, that may borrow a port; repeatable.
                      {port} and {file} are filled in, and no shell runs it
  --elf FILE          the firmware's ELF file, by which crashes get functions and lines
  --token-file FILE   require the token in FILE from every client
  --no-auth           serve other users and other machines without a token
  --version, --help
`
)

type options struct {
	mode                       access.Mode
	shares                     []sharedPort
	sharePublic                bool
	bridges                    [][2]string
	allowHosts                 []string
	fileRoots                  []string
	port, profile, profilePort string
	tasks                      []task.Task
	elf                        string
	line                       uart.Settings
	demo, headless             bool
	noAuth, version            bool
	tcp, bind, tokenArg        string
	folders
}

// parse takes flags before and after the other arguments, and returns those.
func parse(flags *flag.FlagSet, args []string) (rest []string, err error) {
	for {
		args, err = parseLeading(flags, args)
		if len(args) == 0 {
			return rest, err
		}
		rest, args = append(rest, args[0]), args[1:]
	}
}

// parseLeading takes the flags before the first other argument, and returns all from there on.
func parseLeading(flags *flag.FlagSet, args []string) (rest []string, err error) {
	flags.SetOutput(io.Discard)
	err = flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return nil, err
	case err != nil:
		return nil, usageError{err}
	}
	return flags.Args(), nil
}

// declareBoardFlags adds the flags that serialdeck run has too.
func (o *options) declareBoardFlags(flags *flag.FlagSet) {
	flags.Func("baud", "", func(text string) error {
		var values config.Values
		err := config.Must("baud_rate").Set(&values, text)
		o.line = values.Line
		return err
	})
	flags.Func("task", "", func(text string) error {
		given, err := task.Parse(text)
		if slices.ContainsFunc(o.tasks, func(other task.Task) bool { return strings.EqualFold(other.Name, given.Name) }) {
			err = fmt.Errorf("there are two tasks named %s", given.Name)
		}
		o.tasks = append(o.tasks, given)
		return err
	})
	flags.Func("elf", "", func(path string) (err error) {
		o.elf, err = filepath.Abs(path)
		return err
	})
	o.declare(flags)
}

func parseOptions(args []string) (o options, err error) {
	flags := flag.NewFlagSet("serialdeck", flag.ContinueOnError)
	o.declareBoardFlags(flags)
	flags.Func("ai-mode", "", func(text string) error {
		mode, err := codec.Rule{Type: "string", Choices: []string{"full", "ask", "read-only"}}.Parse(text)
		o.mode = access.Mode(fmt.Sprint(mode))
		return err
	})
	flags.Func("file-root", "", func(dir string) error {
		o.fileRoots = append(o.fileRoots, dir)
		return nil
	})
	flags.Func("share", "", func(text string) error {
		shared, err := parseShare(text)
		o.shares = append(o.shares, shared)
		return err
	})
	flags.Func("bridge", "", func(text string) error {
		ends, err := parseBridge(text)
		o.bridges = append(o.bridges, ends)
		return err
	})
	flags.Func("allow-host", "", func(text string) error {
		hostPort, err := port.ParseHostPort(text)
		o.allowHosts = append(o.allowHosts, hostPort)
		return err
	})
	flags.BoolVar(&o.sharePublic, "share-public", false, "")
	flags.BoolVar(&o.demo, "demo", false, "")
	flags.BoolVar(&o.headless, "headless", false, "")
	flags.BoolVar(&o.noAuth, "no-auth", false, "")
	flags.BoolVar(&o.version, "version", false, "")
	flags.StringVar(&o.profile, "profile", "", "")
	flags.StringVar(&o.tcp, "tcp", "", "")
	flags.StringVar(&o.bind, "bind", "", "")
	flags.StringVar(&o.tokenArg, "token-file", "", "")
	rest, err := parse(flags, args)
	switch {
	case err != nil:
		return o, err
	case len(rest) > 1:
		return o, usageError{fmt.Errorf("only one port may be given, not %s", strconv.Quote(strings.Join(rest, " ")))}
	case o.headless && o.mode == access.Ask:
		return o, usageError{errors.New("--ai-mode ask needs a window to ask in; with --headless use full or read-only")}
	case o.noAuth && o.tokenArg != "":
		return o, usageError{errors.New("--token-file and --no-auth exclude each other")}
	case len(rest) == 1 && o.profile != "":
		o.profilePort = rest[0]
	case len(rest) == 1:
		o.port = rest[0]
	}
	if o.version {
		return o, nil
	}
	err = o.useDefaults()
	return o, err
}

func readToken(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	defer func() { _ = file.Close() }()
	if stat, err := file.Stat(); err == nil && runtime.GOOS != "windows" && stat.Mode().Perm()&0o077 != 0 {
		warn("other users can read the token in " + path + "; run chmod 600 on it")
	}
	raw, err := io.ReadAll(disk.TextReader(io.LimitReader(file, 4096)))
	words := strings.Fields(string(raw))
	if err == nil && len(words) != 1 {
		err = fmt.Errorf("--token-file: %s must hold one token, with no blanks in it", path)
	}
	return strings.Join(words, ""), err
}
