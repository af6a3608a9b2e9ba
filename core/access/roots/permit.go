package roots

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"serialdeck/core/access"
	"slices"
	"strings"
)

// Permit resolves a local path and, for an AI, holds it to the roots. action is a verb such as "read".
func (r *Roots) Permit(ctx context.Context, c access.Asker, portName, action, given string) (string, error) {
	if c.Unverified() { // Not even whether the file exists is told.
		if err := c.Confirm(ctx, portName, action+" a file, and may be another user of this machine", given); err != nil {
			return "", fmt.Errorf("the system cannot tell which user is calling, so files need --token-file, and %w", err)
		}
	}
	resolved, err := resolve(given)
	if err != nil || c.Role() == access.Engineer || r.allow(resolved) && (action != "write" || !r.isGuarded(resolved)) {
		return resolved, err
	}
	if err := c.Confirm(ctx, portName, action+" a file outside the allowed folders", resolved); err != nil {
		return "", fmt.Errorf("%s is outside the folders that are open to AI clients (see --file-root), and %w", given, err)
	}
	return resolved, nil
}

func (r *Roots) isGuarded(path string) bool {
	return r.Guarded != nil && slices.ContainsFunc(r.Guarded(), func(guarded string) bool {
		resolved, _ := resolve(guarded) // It need not exist yet.
		return strings.EqualFold(resolved, path) || same(guarded, path)
	})
}

// PermitNew is Permit for a file that the client makes by itself. One that exists needs overwrite.
func (r *Roots) PermitNew(ctx context.Context, c access.Asker, portName, given string, overwrite bool) (string, error) {
	path, err := r.Permit(ctx, c, portName, "write", given)
	if err != nil {
		return "", err
	}
	if err := c.Permit(ctx, portName, access.Intent{Action: "write a file", Detail: given}); err != nil {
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
