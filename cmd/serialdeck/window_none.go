//go:build headless

package main

import (
	"context"
	"errors"
)

func (d *deck) runWindow(context.Context) error {
	return errors.New("this build has no window; run it with --headless")
}

func hasDisplay() bool { return false }
