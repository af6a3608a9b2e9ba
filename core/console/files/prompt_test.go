package files_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/console/files"
	"serialdeck/core/console/python"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// bareShell is a shell that can run only the named programs, and those that every board has.
func bareShell(t testing.TB, dir, programs string) *rig.Pty {
	t.Helper()
	rig.NeedsLinux(t)
	bin := t.TempDir()
	for name := range strings.FieldsSeq("ls dd od mv rm cat mkdir rmdir " + programs) {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	return rig.Shell(t, dir, "env", "PATH="+bin, "/bin/dash")
}

func linkTo(t testing.TB, plug func(dir string) *rig.Pty) *link {
	t.Helper()
	l := &link{Bench: rig.NewBench(t), t: t, here: t.TempDir(), there: t.TempDir()}
	l.target = l.Open(plug(l.there).Name)
	rig.Eventually(t, "a prompt", func() bool { return shell.AtPrompt(l.target) || shell.InPython(l.target) })
	return l
}

// onEachBoard runs a test on boards that have no transfer program.
func onEachBoard(t *testing.T, test func(*testing.T, *link, xyzmodem.Protocol)) {
	on := func(protocol xyzmodem.Protocol, plug func(*testing.T, string) *rig.Pty) func(*testing.T) {
		return func(t *testing.T) { test(t, linkTo(t, func(dir string) *rig.Pty { return plug(t, dir) }), protocol) }
	}
	together(t, map[string]func(*testing.T){
		"base64": on(files.Shell, func(t *testing.T, dir string) *rig.Pty {
			return bareShell(t, dir, "base64 sha256sum head stat chmod")
		}),
		"printf": on(files.Shell, func(t *testing.T, dir string) *rig.Pty { return bareShell(t, dir, "") }),
		"python": on(files.MicroPython, func(t *testing.T, dir string) *rig.Pty { return rig.Python(t, dir, false) }),
	})
}

func automatic(local, remote string) files.Request {
	r := request(files.Automatic, local, remote)
	r.Timeout = rig.Patience
	return r
}

func TestFilesGoBothWaysAndAreListedAndRemovedWithNoTransferProgram(t *testing.T) {
	onEachBoard(t, func(t *testing.T, l *link, protocol xyzmodem.Protocol) {
		const name = "-it's $a ü.bin"
		for _, size := range []int{0, 20_000} {
			data := content(size)
			sent, err := l.send(automatic(l.write(l.here, "f", data), name))
			require.NoError(t, err)
			require.Equal(t, protocol, sent[0].Protocol)
			l.holds(filepath.Join(l.there, name), data)
			back := automatic(filepath.Join(l.here, "back"), name)
			back.Overwrite = true
			_, err = l.receive(back)
			require.NoError(t, err)
			l.holds(back.Local[0], data)
		}
		require.NoError(t, os.Mkdir(filepath.Join(l.there, "lib"), 0o700))
		entries, err := files.List(t.Context(), l.AI, l.target, "")
		require.NoError(t, err)
		require.Equal(t, []files.Entry{{Name: "lib", IsFolder: true}, {Name: name, Size: 20_000}}, entries)
		for _, entry := range entries {
			require.NoError(t, files.Remove(t.Context(), l.AI, l.target, entry.Name))
		}
		require.Empty(t, l.names(l.there))
		_, err = l.receive(automatic(filepath.Join(l.here, "none"), name))
		require.ErrorContains(t, err, "has no file")
	})
}

func TestOfAFolderOnlyWhatDiffersIsSent(t *testing.T) {
	onEachBoard(t, func(t *testing.T, l *link, _ xyzmodem.Protocol) {
		require.NoError(t, os.MkdirAll(filepath.Join(l.here, "lib", ".git"), 0o700))
		for _, name := range []string{"main.py", "lib/a.py", "lib/.git/HEAD", ".env"} {
			l.write(l.here, name, []byte("A = 1"))
		}
		changed := func() (names []string) {
			results, err := l.send(automatic(l.here, "app"))
			require.NoError(t, err)
			for _, r := range results {
				if !r.Unchanged {
					names = append(names, r.Remote)
				}
			}
			return names
		}
		require.Equal(t, []string{"app/lib/a.py", "app/main.py"}, changed())
		l.write(l.here, "lib/a.py", []byte("A = 2"))
		require.Equal(t, []string{"app/lib/a.py"}, changed())
		l.holds(filepath.Join(l.there, "app/lib/a.py"), []byte("A = 2"))
	})
}

func TestAStoppedOrDamagedSendKeepsTheOldFile(t *testing.T) {
	onEachBoard(t, func(t *testing.T, l *link, _ xyzmodem.Protocol) {
		old := l.write(l.there, "f", []byte("old"))
		r := automatic(l.write(l.here, "f", content(20_000)), "")
		r.Progress = func(done, _ int64) {
			if done > 5000 {
				l.Files.Cancel(l.target.Port)
			}
		}
		_, err := l.send(r)
		require.ErrorIs(t, err, files.ErrStopped)

		r.Progress = func(int64, int64) { l.write(l.here, "f", make([]byte, 20_000)) }
		_, err = l.send(r)
		require.ErrorContains(t, err, "size and hash")
		l.holds(old, []byte("old"))
		require.Equal(t, []string{"f"}, l.names(l.there))
	})
}

func TestAFullBoardIsQuotedAndKeepsItsFile(t *testing.T) {
	onEachBoard(t, func(t *testing.T, l *link, protocol xyzmodem.Protocol) {
		if protocol == files.Shell {
			l.exec("trap '' XFSZ; ulimit -f 2")
		} else {
			_, err := python.Exec(t.Context(), l.AI, l.target,
				"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (1000, 1000))", rig.Patience)
			require.NoError(t, err)
		}
		old := l.write(l.there, "f", []byte("old"))
		_, err := l.send(automatic(l.write(l.here, "f", content(100_000)), ""))
		require.Regexp(t, `the board said: .*(too large|I/O error)`, err)
		l.holds(old, []byte("old"))
		require.Equal(t, []string{"f"}, l.names(l.there))
	})
}

func TestASendToALinkReplacesWhatItLeadsTo(t *testing.T) {
	l := newLink(t)
	for _, protocol := range []xyzmodem.Protocol{files.Shell, xyzmodem.ZModem} {
		l.exec("echo old >real; ln -sf real link")
		r := automatic(l.write(l.here, "f", []byte("new")), "link")
		r.Protocol = protocol
		_, err := l.send(r)
		require.NoError(t, err)
		require.Equal(t, "real\nnew", l.exec("readlink link; cat real"))
	}
}
