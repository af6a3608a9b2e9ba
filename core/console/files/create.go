package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"serialdeck/core/access"
	"serialdeck/core/session"
)

// PermitNew is Permit for a file that the client makes by itself. One that exists needs overwrite.
func (s *Service) PermitNew(ctx context.Context, c *session.Client, portName, given string, overwrite bool) (string, error) {
	if err := c.Permit(ctx, portName, access.Intent{Action: "write a file", Detail: given}); err != nil {
		return "", err
	}
	path, err := s.Permit(ctx, c, portName, "write", given)
	if err != nil {
		return "", err
	}
	switch stat, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case !stat.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case !overwrite:
		return "", fmt.Errorf("%s exists; set overwrite to replace it", path)
	}
	return path, nil
}

// Replace gives a file its new content whole, or leaves it as it was. It returns the size.
func Replace(path string, write func(io.Writer) error) (size int64, err error) {
	temp, err := os.CreateTemp(filepath.Dir(path), ".serialdeck-*.part")
	if err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err)) // The temporary name means nothing to the user.
	}
	if err = write(temp); err == nil {
		size, err = temp.Seek(0, io.SeekCurrent)
	}
	if old, missing := os.Stat(path); missing == nil {
		_ = temp.Chmod(old.Mode().Perm()) // Not every disk has modes.
	}
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // The first error is the one to report.
	}
	return size, err
}
