//go:build !linux

package notify

import "time"

func nap(d time.Duration) { time.Sleep(d) }
