package files_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/access/roots"
	"serialdeck/core/console/files"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/rig"
	"serialdeck/core/session"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// link is this machine and a board, each with a folder.
type link struct {
	*rig.Bench
	t           testing.TB
	cable       *rig.Pty
	target      session.Target
	here, there string
}

func newLink(t testing.TB) *link {
	t.Helper()
	l := &link{Bench: rig.NewBench(t), t: t, here: t.TempDir(), there: t.TempDir()}
	l.cable = rig.Shell(t, l.there, "dash")
	l.target = l.Open(l.cable.Name)
	l.exec("true")
	return l
}

func (l *link) exec(command string) string {
	l.t.Helper()
	result, err := shell.Exec(l.t.Context(), l.AI, l.target, command, rig.Patience)
	require.NoError(l.t, err)
	require.True(l.t, result.Completed, "the shell is not usable: %q", rig.Received(l.target.Journal))
	return result.Output
}

func content(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	for i := range min(size, 256) {
		data[i] = byte(i)
	}
	return data
}

func (l *link) write(dir, name string, data []byte) string {
	l.t.Helper()
	require.NoError(l.t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	return filepath.Join(dir, name)
}

func (l *link) holds(path string, want []byte) {
	l.t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(l.t, err)
	require.True(l.t, bytes.Equal(want, got), "%s has %d bytes, and should have %d", path, len(got), len(want))
}

func (l *link) names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func request(protocol xyzmodem.Protocol, local, remote string) files.Request {
	return files.Request{Protocol: protocol, Local: []string{local}, Remote: remote, Start: true, Timeout: 3 * time.Second}
}

func (l *link) send(r files.Request) ([]files.Result, error) {
	return l.Files.Send(l.t.Context(), l.AI, l.target, r)
}

func (l *link) receive(r files.Request) ([]files.Result, error) {
	return l.Files.Receive(l.t.Context(), l.AI, l.target, r)
}

var protocols = []xyzmodem.Protocol{xyzmodem.XModem, xyzmodem.XModem1K, xyzmodem.YModem, xyzmodem.ZModem}

// together runs cases side by side whatever the number of cores: they mostly wait on lrzsz's one-second pauses.
func together(t *testing.T, cases map[string]func(*testing.T)) {
	var waits []func() (bool, error)
	for name, run := range cases {
		waits = append(waits, rig.Async(func() (bool, error) { return t.Run(name, run), nil }))
	}
	for _, wait := range waits {
		_, _ = wait()
	}
}

func TestEveryProtocolBothWaysAgainstLrzsz(t *testing.T) {
	cases := map[string]func(*testing.T){}
	for _, protocol := range protocols {
		cases[string(protocol)] = func(t *testing.T) {
			l := newLink(t)
			l.exec("mkdir 'my dir'")
			names := []string{"plain", "with space", `it's "quoted"`, "-dash", "固件.bin", "$(touch x);`y`", "UPPER.BIN", "big"}
			for i, size := range []int{
				0, 1, 127, 128, 129, 1024, 1025,
				257 * map[bool]int{true: 128, false: 1024}[protocol == xyzmodem.XModem],
			} {
				data, remote := content(size), "my dir/"+names[i]
				sent, err := l.send(request(protocol, l.write(l.here, "out", data), remote))
				require.NoError(t, err, "sending %d bytes", size)
				require.Equal(t, fmt.Sprintf("%x", sha256.Sum256(data)), sent[0].SHA256)
				padded := data
				if !protocol.CarriesNames() {
					padded = append(padded, bytes.Repeat([]byte{0x1A}, -size&127)...)
				}
				l.holds(filepath.Join(l.there, remote), padded)

				l.write(l.there, remote, data)
				back := filepath.Join(l.here, names[i])
				received, err := l.receive(request(protocol, back, filepath.Join(l.there, remote)))
				require.NoError(t, err, "receiving %d bytes", size)
				l.holds(back, padded)
				require.Equal(t, fmt.Sprintf("%x", sha256.Sum256(padded)), received[0].SHA256)
			}
			require.Equal(t, "my dir\n", l.exec("echo *"))
		}
	}
	together(t, cases)
}

func TestCustomCommandsAndProgramsThatAreWaiting(t *testing.T) {
	data, cases := content(40*1024), map[string]func(*testing.T){}
	for command, protocol := range map[string]xyzmodem.Protocol{
		"rx f": xyzmodem.XModem1K, "rx -c f": xyzmodem.XModem, "rb": xyzmodem.YModem, "rz -e": xyzmodem.ZModem,
		"rz --bufsize 2048": xyzmodem.ZModem,
		"sx -k f":           xyzmodem.XModem, "sb f": xyzmodem.YModem, "sz -e f": xyzmodem.ZModem,
		"sz -o -w 2048 f": xyzmodem.ZModem,
		"sz -8 f":         xyzmodem.ZModem,
	} {
		for _, waiting := range []bool{false, true} {
			cases[fmt.Sprint(command, waiting)] = func(t *testing.T) {
				l := newLink(t)
				from, to, run := l.here, l.there, l.send
				if command[0] == 's' {
					from, to, run = l.there, l.here, l.receive
				}
				l.write(from, "f", data)
				r := request(protocol, filepath.Join(l.here, "f"), "")
				r.Command = command
				if waiting {
					_, err := l.AI.Send(t.Context(), l.target, session.SendRequest{Data: []byte(command + "\n")})
					require.NoError(t, err)
					time.Sleep(1500 * time.Millisecond)
					r.Start = false
				}
				_, err := run(r)
				require.NoError(t, err, "%q", rig.Received(l.target.Journal))
				l.holds(filepath.Join(to, "f"), data)
				rig.Eventually(t, "the prompt is kept", func() bool {
					return strings.HasSuffix(rig.Received(l.target.Journal), rig.Prompt)
				})
				require.Equal(t, "ok\n", l.exec("echo ok"))
			}
		}
	}
	together(t, cases)
}

func TestBatchesAndNamesThatTheSenderChooses(t *testing.T) {
	for _, protocol := range protocols[2:] {
		l := newLink(t)
		l.exec("mkdir in")
		r := request(protocol, l.write(l.here, "a", content(3000)), "in")
		r.Local = append(r.Local, l.write(l.here, ".b", content(5)))
		_, err := l.send(r)
		require.NoError(t, err)
		r.Folder, r.Command = l.here,
			map[xyzmodem.Protocol]string{xyzmodem.YModem: "sb", xyzmodem.ZModem: "sz"}[protocol]+" -f in/../in/a in/.b"
		_, err = l.receive(r)
		require.NoError(t, err)
		require.Equal(t, []string{".b", "_.b", "a", "a (2)"}, l.names(l.here))
		l.holds(filepath.Join(l.here, "a (2)"), content(3000))
	}
}

func TestRefusalsAreQuickFailuresInTheBoardsWords(t *testing.T) {
	l := newLink(t)
	local := l.write(l.here, "f", []byte("touch ran\n"))
	l.write(l.there, "f", []byte("old"))
	custom := func(r files.Request, command string) files.Request { r.Command = command; return r }
	for _, protocol := range protocols[1:] {
		_, err := l.receive(request(protocol, l.here+"/new", "missing"))
		require.ErrorContains(t, err, "cannot open ./missing", protocol)
		_, err = l.send(request(protocol, local, "/no/such/folder/f"))
		require.ErrorContains(t, err, "can't cd", protocol)
		_, err = l.send(custom(request(protocol, local, ""), "noSuCh"))
		require.ErrorContains(t, err, "noSuCh: not found", protocol)
	}
	_, err := l.send(custom(request(xyzmodem.ZModem, local, ""), "rz"))
	require.ErrorIs(t, err, xyzmodem.ErrSkipped)
	_, err = l.receive(request(xyzmodem.ZModem, local, "f"))
	require.ErrorContains(t, err, "set overwrite")
	_, err = l.send(request(xyzmodem.ZModem, l.here, ""))
	require.ErrorContains(t, err, "not a regular file")
	require.Equal(t, "old", l.exec("cat *; PATH=/nowhere"))
	_, err = l.send(request(xyzmodem.ZModem, local, ""))
	require.ErrorContains(t, err, "rz: not found")
	require.Equal(t, []string{"f"}, l.names(l.here))
}

func TestFileDataNeverRunsAsCommands(t *testing.T) {
	script, cases := bytes.Repeat([]byte("\x03\x15touch ran\n\rtouch ran\n"), 400_000), map[string]func(*testing.T){}
	for _, protocol := range protocols[1:] {
		for _, how := range []string{"cancel", "custom cancel", "crash", "custom crash"} {
			if how == "custom crash" && protocol != xyzmodem.ZModem {
				continue // A block that is already on its way cannot be taken back; docs/files.md says so.
			}
			cases[fmt.Sprint(protocol, how)] = func(t *testing.T) {
				l := newLink(t)
				r, once := request(protocol, l.write(l.here, "f", script), "f"), sync.Once{}
				r.Progress = func(done, _ int64) {
					if done > 20_000 && strings.HasSuffix(how, "cancel") {
						once.Do(func() { l.Files.Cancel(l.target.Port) })
					}
				}
				if how == "custom cancel" {
					r.Command = map[xyzmodem.Protocol]string{
						xyzmodem.XModem1K: "rx -c f", xyzmodem.YModem: "rb", xyzmodem.ZModem: "rz",
					}[protocol]
				} else if how != "cancel" {
					l.exec("ulimit -f 50") // rz dies of a signal when the file outgrows this.
				}
				if how == "custom crash" {
					r.Command, r.Timeout = "rz; stty sane", 100*time.Millisecond
				}
				_, err := l.send(r)
				require.Error(t, err)
				require.NotContains(t, l.exec("ls"), "ran")
			}
		}
	}
	together(t, cases)
}

func TestARawSendIsTheFileAndNothingElse(t *testing.T) {
	l := &link{Bench: rig.NewBench(t), t: t}
	device, target := l.OpenPty()
	data := content(9000)
	sent := rig.Async(func() (int, error) {
		return 0, l.Files.SendRaw(t.Context(), l.Engineer, target, l.write(t.TempDir(), "f", data))
	})
	got := make([]byte, len(data))
	_, err := io.ReadFull(device, got)
	require.NoError(t, err)
	_, err = sent()
	require.NoError(t, err)
	require.Equal(t, data, got)
	require.Empty(t, device.Drain())
}

func TestAnAIIsHeldToTheRoots(t *testing.T) {
	l := newLink(t)
	home, outside := l.here, t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", home+"/AppData/Temp") // As on Windows.
	t.Chdir("/")
	for _, dir := range []string{".ssh", "config", "work", "AppData", "AppData/Temp", "Library"} {
		require.NoError(t, os.Mkdir(filepath.Join(home, dir), 0o700))
		l.write(filepath.Join(home, dir), "f", []byte("x"))
	}
	l.write(outside, "f", []byte("secret"))
	require.NoError(t, os.Symlink(outside, home+"/work/out"))
	require.NoError(t, os.Symlink(outside+"/f", home+"/work/link"))
	require.NoError(t, os.Symlink(outside+"/new", home+"/work/dangling"))
	var err error
	l.Roots, err = roots.New(nil, home+"/config")
	require.NoError(t, err)
	l.Attended = false
	for _, path := range []string{
		outside + "/f", home + "/../" + filepath.Base(outside) + "/f", home + "/work/out/f", home + "/work/link",
		home + "/work/out/../" + filepath.Base(outside) + "/f", "~/.ssh/f", home + "/config/f",
		"~/AppData/f", "~/Library/f",
	} {
		_, err := l.send(request(xyzmodem.ZModem, path, ""))
		require.ErrorContains(t, err, "--file-root", path)
		r := request(xyzmodem.ZModem, path, "f")
		r.Overwrite = true
		_, err = l.receive(r)
		require.ErrorContains(t, err, "--file-root", path)
	}
	_, err = l.receive(request(xyzmodem.ZModem, home+"/work/dangling", "f"))
	require.Error(t, err)
	require.Empty(t, l.names(l.there))
	_, err = l.send(request(xyzmodem.ZModem, "~/work/f", ""))
	require.NoError(t, err)

	l.Attended = true
	asked := rig.Async(func() ([]files.Result, error) { return l.send(request(xyzmodem.ZModem, home+"/work/link", "")) })
	rig.Eventually(t, "the engineer is asked", func() bool { return len(l.Gate.Questions()) == 1 })
	require.Equal(t, outside+"/f", l.Gate.Questions()[0].Detail)
	l.Gate.Questions()[0].Answer(access.AllowOnce)
	_, err = asked()
	require.NoError(t, err)
	_, err = l.send(request(xyzmodem.ZModem, "~/AppData/Temp/f", ""))
	require.NoError(t, err)
}
