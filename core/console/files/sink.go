package files

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"strings"
	"unicode"
)

// sink writes each file under a temporary name. Only publish gives it its own.
type sink struct {
	// folder takes files by the sender's names. If it is empty, file takes exactly one.
	folder, file string
	overwrite    bool
	// fallback names a file that XMODEM brings.
	fallback string

	draft    *disk.Draft
	buffer   *bufio.Writer
	sum      hash.Hash
	current  Result
	complete []staged
}

type staged struct {
	Result
	draft *disk.Draft
}

func (s *sink) Begin(name string) (io.Writer, error) {
	dir := s.folder
	if dir == "" {
		dir = filepath.Dir(s.file)
		if len(s.complete) > 0 {
			return nil, coded.Errorf("board_offers_more", "the board offers more than one file; receive them one at a time")
		}
	}
	draft, err := disk.NewDraft(dir)
	if err != nil {
		return nil, err
	}
	s.draft, s.sum, s.current = draft, sha256.New(), Result{Remote: cmp.Or(name, s.fallback)}
	s.buffer = bufio.NewWriterSize(io.MultiWriter(draft, s.sum), 64<<10)
	return s, nil
}

func (s *sink) Write(p []byte) (int, error) {
	s.current.Bytes += int64(len(p))
	return s.buffer.Write(p)
}

func (s *sink) Finish() error {
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	if _, err := s.draft.Seal(0o644); err != nil {
		return err
	}
	s.current.SHA256 = hex.EncodeToString(s.sum.Sum(nil))
	s.complete, s.draft = append(s.complete, staged{s.current, s.draft}), nil
	return nil
}

func (s *sink) publish() (results []Result, err error) {
	for _, f := range s.complete {
		f.Local = s.file
		if s.folder != "" {
			f.Local = freeName(s.folder, safeName(f.Remote))
		} else if err := s.checkTarget(); err != nil {
			return results, err
		}
		if err := f.draft.Publish(f.Local); err != nil {
			return results, err
		}
		results = append(results, f.Result)
	}
	return results, nil
}

func (s *sink) checkTarget() error {
	switch stat, err := os.Lstat(s.file); {
	case err != nil:
		return nil //nolint:nilerr // It is free, or creating it will say why not.
	case !stat.Mode().IsRegular():
		return coded.Errorf("not_regular_file_give", "%s is not a regular file; give the name of the file to write", s.file)
	case !s.overwrite:
		return coded.Errorf("exists_already_set", "%s exists already; set overwrite to replace it", s.file)
	}
	return nil
}

// discard removes whatever was not published.
func (s *sink) discard() {
	if s.draft != nil {
		s.draft.Discard()
	}
	for _, f := range s.complete {
		f.draft.Discard()
	}
}

// safeName keeps a sender from choosing a folder, a hidden file or a device.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, path.Base("/"+strings.ReplaceAll(name, `\`, "/")))
	name = strings.TrimRight(name, "./ ")
	switch {
	case name == "":
		return "received.bin"
	case name[0] == '.' || !filepath.IsLocal(name):
		return "_" + name
	}
	return name
}

func freeName(folder, name string) string {
	extension := filepath.Ext(name)
	candidate := filepath.Join(folder, name)
	for n := 2; ; n++ {
		if _, err := os.Lstat(candidate); err != nil {
			return candidate
		}
		candidate = filepath.Join(folder, fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), n, extension))
	}
}
