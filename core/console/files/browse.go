package files

import (
	"cmp"
	"context"
	"serialdeck/core/access"
	"serialdeck/core/session"
	"slices"
	"strings"
	"time"
)

// List returns what a folder on the board holds, folders first. With no name, it is the current one.
func List(ctx context.Context, c *session.Client, t session.Target, folder string) (entries []Entry, err error) {
	err = browse(ctx, c, t, "list the board's files", folder, func(ctx context.Context, b board) (err error) {
		entries, err = b.list(ctx, cmp.Or(folder, "."))
		return err
	})
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(rank[a.IsFolder]-rank[b.IsFolder], strings.Compare(a.Name, b.Name))
	})
	return entries, err
}

// Remove removes a file, or an empty folder, from the board.
func Remove(ctx context.Context, c *session.Client, t session.Target, path string) error {
	return browse(ctx, c, t, "remove a file from the board", path, func(ctx context.Context, b board) error {
		err := b.remove(ctx, path)
		if err == nil {
			t.NoteCoded("file_removed", "Removed %s from the board (%s)", path, c.Title())
		}
		return err
	})
}

func browse(
	ctx context.Context, c *session.Client, t session.Target, action, path string, use func(context.Context, board) error,
) error {
	const timeout = 10 * time.Second
	if err := t.Check(); err != nil {
		return err
	}
	intent := access.Intent{Action: action, IsRaw: true, Detail: path}
	return c.Exclusive(ctx, t, purpose, intent, func(ctx context.Context, wire *session.Wire) error {
		far := &remote{Wire: wire, encoding: t.Status().Settings.Encoding, timeout: timeout}
		if err := far.choose(ctx, nil); err != nil {
			return err
		}
		return far.withBoard(ctx, func(b board) error { return use(ctx, b) })
	})
}
