package files

import (
	"context"
	"encoding/hex"
	"io"
	"path"
	"serialdeck/core/base/coded"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/xyzmodem"
	"strings"
)

var errDamaged = coded.Errorf("transfer_damaged",
	"the copy does not have the file's size and hash, so it was dropped; the file changed, or the line lost bytes")

// copier moves files through a board's prompt.
type copier struct {
	board
	request  Request
	progress func(name string, done, size int64)
}

// counter tells how many bytes have been written to it.
type counter struct {
	done int64
	tell func(done int64)
}

func (c *counter) Write(data []byte) (int, error) {
	c.done += int64(len(data))
	c.tell(c.done)
	return len(data), nil
}

func (c copier) counterFor(name string, size int64) *counter {
	return &counter{tell: func(done int64) { c.progress(path.Base(name), done, size) }}
}

// putAll sends files, whose names may have folders in them. Of a folder's files it sends only those that differ.
func (c copier) putAll(ctx context.Context, o *outgoing) error {
	place := c.request.Remote
	isFolder := place == "" || strings.HasSuffix(place, "/") || len(o.files) > 1 || o.hasFolder
	if !isFolder {
		entry, err := c.look(ctx, place)
		if err != nil {
			return err
		}
		isFolder = entry != nil && entry.IsFolder
	}
	made := map[string]bool{".": true, "/": true, "~": true}
	for i, file := range o.files {
		result := &o.results[i]
		result.Remote = place
		if isFolder {
			result.Remote = path.Join(place, file.Name)
		}
		if o.hasFolder {
			if err := c.makeFolders(ctx, path.Dir(result.Remote), made); err != nil {
				return err
			}
		}
	}
	for i, file := range o.files {
		err := c.put(ctx, file, &o.results[i], o.hasFolder)
		switch {
		case err != nil && i > 0:
			return coded.Errorf("partly_sent", "%d files are on the board, but %s was not sent: %w", i, o.results[i].Remote, err)
		case err != nil:
			return coded.Errorf("not_sent", "%s was not sent: %w", o.results[i].Remote, err)
		}
	}
	return nil
}

func (c copier) makeFolders(ctx context.Context, folder string, made map[string]bool) error {
	if made[folder] {
		return nil
	}
	made[folder] = true
	entry, err := c.look(ctx, folder)
	if err != nil || entry != nil {
		return err
	}
	if err := c.makeFolders(ctx, path.Dir(folder), made); err != nil {
		return err
	}
	return c.makeFolder(ctx, folder)
}

func (c copier) put(ctx context.Context, file xyzmodem.File, result *Result, onlyIfChanged bool) error {
	old, err := c.look(ctx, result.Remote)
	if err != nil {
		return err
	}
	result.Replaced = new(old != nil)
	sum := c.newHash()
	if _, err := io.Copy(sum, io.NewSectionReader(file.Data, 0, file.Size)); err != nil {
		return err
	}
	wanted := hex.EncodeToString(sum.Sum(nil))
	if onlyIfChanged && old != nil && old.Size == file.Size {
		if result.Unchanged, err = c.holds(ctx, result.Remote, file.Size, wanted); result.Unchanged || err != nil {
			result.Replaced = new(false)
			return err
		}
	}
	switch {
	case old != nil && old.IsFolder:
		return coded.Errorf("board_folder_name", "the board has a folder of that name")
	case old != nil && c.request.KeepRemote:
		return coded.Errorf("board_already_overwrite", "the board has it already, and overwrite is false")
	}
	temporary := path.Join(path.Dir(result.Remote), "sd-"+shell.Nonce()+".part")
	err = c.stage(ctx, temporary, io.TeeReader(io.NewSectionReader(file.Data, 0, file.Size),
		c.counterFor(file.Name, file.Size)), file.Size, wanted)
	if err == nil {
		err = c.replace(ctx, temporary, result.Remote)
	}
	if err != nil {
		_ = c.remove(context.WithoutCancel(ctx), temporary) // The first fault is the one to tell.
	}
	return err
}

// stage writes a file and checks it.
func (c copier) stage(ctx context.Context, name string, data io.Reader, size int64, wanted string) error {
	if err := c.write(ctx, name, data); err != nil {
		return err
	}
	entry, err := c.look(ctx, name)
	if err != nil {
		return err
	}
	isWhole, err := c.holds(ctx, name, size, wanted)
	if err == nil && (!isWhole || entry == nil || entry.Size != size) {
		return errDamaged
	}
	return err
}

func (c copier) holds(ctx context.Context, name string, size int64, wanted string) (bool, error) {
	found, err := c.sum(ctx, name, size)
	return found == wanted, err
}

// get fetches one file.
func (c copier) get(ctx context.Context, out *sink) error {
	name := c.request.Remote
	entry, err := c.look(ctx, name)
	switch {
	case err != nil:
		return err
	case entry == nil:
		return coded.Errorf("not_on_board", "the board has no file %s", name)
	case entry.IsFolder:
		return coded.Errorf("folder_board_fetch", "%s is a folder on the board; fetch its files one by one", name)
	}
	file, err := out.Begin(name)
	if err != nil {
		return err
	}
	sum, count := c.newHash(), c.counterFor(name, entry.Size)
	if err := c.read(ctx, name, io.MultiWriter(file, sum, count)); err != nil {
		return err
	}
	isWhole, err := c.holds(ctx, name, count.done, hex.EncodeToString(sum.Sum(nil)))
	if err != nil {
		return err
	}
	if !isWhole || count.done < entry.Size {
		return errDamaged
	}
	return out.Finish()
}
