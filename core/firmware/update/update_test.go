package update_test

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"serialdeck/core/firmware/update"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/rig"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func boardAt(t testing.TB, cable *rig.Pty, imageSize int) (board update.Board, image string) {
	t.Helper()
	bench := rig.NewBench(t)
	image = filepath.Join(t.TempDir(), "signed.bin")
	require.NoError(t, os.WriteFile(image, rig.MCUbootImage(2, imageSize), 0o600))
	return update.Board{Client: bench.AI, Target: bench.Open(cable.Name), Timeout: rig.Patience}, image
}

func unwatched(int, int) {}

func TestAnImageIsConfirmedOnlyOnceItRuns(t *testing.T) {
	ctx := t.Context()
	board, image := boardAt(t, new(rig.Zephyr).Plug(t), 2000)
	_, err := board.Test(ctx, "")
	require.ErrorContains(t, err, "runs already")
	uploaded, err := board.Upload(ctx, image, unwatched)
	require.NoError(t, err)
	require.Equal(t, uploaded.Hash, uploaded.Images[1].Hash)

	_, err = board.Confirm(ctx, hex.EncodeToString(uploaded.Hash[:4]))
	require.ErrorContains(t, err, "does not run")
	images, err := board.Test(ctx, "")
	require.NoError(t, err)
	require.True(t, images[1].Pending)
	require.NoError(t, board.Reset(ctx))
	images, err = board.Confirm(ctx, "")
	require.NoError(t, err)
	require.Equal(t, "2.0.0", images[0].Version)
	require.True(t, images[0].Confirmed)
	require.Regexp(t, `^(<inf> app: tick \d\r\n){9}$`, rig.Received(board.Target.Journal))
}

func TestAnUploadThatBrokeOffGoesOnWhereItWas(t *testing.T) {
	var zephyr rig.Zephyr
	zephyr.DeafAfter.Store(1000)
	board, image := boardAt(t, zephyr.Plug(t), 3000)
	hasty := board
	hasty.Timeout = 2 * time.Second
	_, err := hasty.Upload(t.Context(), image, unwatched)
	require.ErrorContains(t, err, "does not answer SMP, after 1")

	zephyr.DeafAfter.Store(0)
	uploaded, err := board.Upload(t.Context(), image, unwatched)
	require.NoError(t, err)
	require.GreaterOrEqual(t, uploaded.ResumedAt, 1000)
}

func TestAFileThatIsNoImageIsNotSent(t *testing.T) {
	var zephyr rig.Zephyr
	board, image := boardAt(t, zephyr.Plug(t), 10)
	require.NoError(t, os.WriteFile(image, []byte("\x7fELF"), 0o600))
	_, err := board.Upload(t.Context(), image, unwatched)
	require.ErrorContains(t, err, "no MCUboot image")
	require.Zero(t, zephyr.Requests.Load())
}

// BenchmarkUpload reports the share of a 115200 baud line that carries the image.
func BenchmarkUpload(b *testing.B) {
	const size = 100_000
	board, image := boardAt(b, rig.Paced(b, new(rig.Zephyr).Plug(b), uart.Default), size)
	began := time.Now()
	_, err := board.Upload(b.Context(), image, unwatched)
	require.NoError(b, err)
	b.ReportMetric(100*uart.Default.WireTime(size).Seconds()/time.Since(began).Seconds(), "%-of-line")
}
