package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/session"
	"strings"
)

// mostFiles bounds what is sent at once.
const mostFiles = 500

// outgoing is the local files of one send, open, each with its result.
type outgoing struct {
	files   []xyzmodem.File
	results []Result
	// hasFolder says that a folder was named. The files' names then have folders in them.
	hasFolder bool
	handles   []*os.File
}

func (o *outgoing) close() {
	for _, handle := range o.handles {
		_ = handle.Close() // It was only read.
	}
}

// gather opens what a request names. Every file is held to the file roots by itself, since it may be a link.
func (o *outgoing) gather(ctx context.Context, c *session.Client, t session.Target, r Request) error {
	permit := func(given string) (string, error) { return c.Hub().Roots.Permit(ctx, c, t.Name(), "send", given) }
	for _, given := range r.Local {
		local, err := permit(given)
		if err != nil {
			return err
		}
		name := filepath.Base(given)
		if stat, statErr := os.Stat(local); statErr != nil || !stat.IsDir() || needsProgram(r.Protocol) {
			err = o.add(local, name)
		} else if len(r.Local) == 1 && r.Remote != "" { // The board's path takes the folder's place.
			err = o.addFolder(local, "", permit)
		} else {
			err = o.addFolder(local, filepath.Base(local), permit)
		}
		if err != nil {
			return err
		}
	}
	if len(o.files) == 0 {
		return coded.Errorf("no_file_send", "there is no file to send; hidden ones are left out")
	}
	return nil
}

// addFolder leaves out hidden entries, and what Python on this machine has compiled.
func (o *outgoing) addFolder(folder, name string, permit func(string) (string, error)) error {
	o.hasFolder = true
	return fs.WalkDir(os.DirFS(folder), ".", func(inside string, entry fs.DirEntry, err error) error {
		isLeftOut := err == nil && inside != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__")
		switch {
		case isLeftOut && entry.IsDir():
			return fs.SkipDir
		case err != nil || isLeftOut || entry.IsDir():
			return err
		}
		local, err := permit(filepath.Join(folder, inside))
		if err != nil {
			return err
		}
		return o.add(local, path.Join(name, inside))
	})
}

func (o *outgoing) add(local, name string) error {
	if len(o.files) == mostFiles {
		return coded.Errorf("nothing_sent_files", "nothing was sent: %d files at most go at once", mostFiles)
	}
	handle, file, err := openToSend(local)
	if err != nil {
		return err
	}
	file.Name = name
	o.handles, o.files = append(o.handles, handle), append(o.files, file)
	o.results = append(o.results, Result{Local: local, Bytes: file.Size})
	return nil
}

func openToSend(name string) (*os.File, xyzmodem.File, error) {
	file, err := disk.OpenRegular(name)
	if err != nil {
		return nil, xyzmodem.File{}, err
	}
	stat, err := file.Stat()
	if err != nil {
		return nil, xyzmodem.File{}, errors.Join(err, file.Close())
	}
	return file, xyzmodem.File{Size: stat.Size(), Modified: stat.ModTime(), Data: file}, nil
}

func digest(ctx context.Context, f xyzmodem.File) (string, error) {
	const step = 16 << 20
	sum := sha256.New()
	for at := int64(0); at < f.Size; at += step {
		if _, err := io.Copy(sum, io.NewSectionReader(f.Data, at, min(step, f.Size-at))); err != nil || ctx.Err() != nil {
			return "", cmp.Or(err, context.Cause(ctx))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
