package tools

import (
	"context"
	"fmt"
	"serialdeck/core/base/notify"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	progressRest = 250 * time.Millisecond
	// Heartbeat is how often a call with nothing to report says that it is alive. Clients extend their time-outs on it.
	Heartbeat = 2 * time.Second
)

// reporter sends the progress of one call, if the client asked for it.
type reporter struct {
	server *server.MCPServer
	token  protocol.ProgressToken

	mu          sync.Mutex
	last        time.Time
	done, total float64
}

// progress reports how far the call is, to its client and to whoever asks after its job.
func (c *call) progress(ctx context.Context, done, total float64, message string) {
	switch {
	case total > 0:
		c.errand.setProgress(fmt.Sprintf("%.0f of %.0f %s", done, total, message))
	case done > 0:
		c.errand.setProgress(fmt.Sprintf("%.0f %s", done, message))
	}
	c.send(ctx, done, total, message)
}

// send tells the client, a few times a second at most.
func (r *reporter) send(ctx context.Context, done, total float64, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.token == nil || time.Since(r.last) < progressRest {
		return
	}
	const step = 0.001 // The protocol wants every report to be above the last.
	r.last, r.done, r.total = time.Now(), max(done, r.done+step), max(total, r.total)
	params := map[string]any{"progressToken": r.token, "progress": r.done, "message": message} // The library's type.
	if r.total > 0 {
		params["total"] = r.total
	}
	_ = r.server.SendNotificationToClient(ctx, "notifications/progress", params) // A slow client only misses some.
}

// keepAlive beats until the returned function is called.
func (r *reporter) keepAlive(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	if r.token != nil {
		beating.Go(func() {
			for notify.Sleep(ctx, Heartbeat) == nil {
				r.send(ctx, 0, 0, "still working")
			}
		})
	}
	return func() {
		cancel()
		beating.Wait()
	}
}
