package transport

import (
	"context"
	"fmt"
	"io"
	"net"
	"serialdeck/core/access/caller"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/audit"
	"serialdeck/core/session"
	"sync"
	"sync/atomic"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

const (
	// MaxTCPClients may be connected at once.
	MaxTCPClients = 10
	// stuckAfter is how long a client may leave a write blocked before it is dropped.
	stuckAfter = 30 * time.Second
	// lingerTime lets a refused client read the reason before the socket is reset.
	lingerTime = 250 * time.Millisecond
	probeEvery = 100 * time.Millisecond
)

func (s *Server) serveTCP(ctx context.Context, socket net.Listener) {
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	var connections sync.WaitGroup
	defer connections.Wait()
	slots := make(chan struct{}, MaxTCPClients)
	for ctx.Err() == nil {
		conn, err := socket.Accept()
		if err != nil {
			_ = notify.Sleep(ctx, probeEvery) // Closed, or out of descriptors for now.
			continue
		}
		ip := hostOf(conn.RemoteAddr().String())
		refuse := func(message string) {
			s.Log.Add(audit.Entry{IP: ip, Action: audit.Refuse, Detail: message})
			connections.Go(func() {
				_, _ = conn.Write(errorLine(nil, codeFault, message)) // It fits any socket buffer.
				linger(conn)
			})
		}
		who := s.callerOf(ctx, conn)
		if who == caller.Stranger {
			refuse("Refused: " + strangerRefusal)
			continue
		}
		select {
		case slots <- struct{}{}:
			connections.Go(func() {
				s.serveConnection(ctx, conn, ip, who)
				<-slots
				linger(conn)
			})
		default:
			refuse(fmt.Sprintf("Too many clients: %d are connected already", MaxTCPClients))
		}
	}
	_ = socket.Close() // The address must be free when this returns.
}

// linger closes conn without the reset that unread input would cause.
func linger(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok && tcp.CloseWrite() == nil &&
		conn.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
	_ = conn.Close()
}

// connection is one TCP client. It has a goroutine for each of these: reading lines,
// running requests in order, following the port for pushes, noticing that the client has left, and writing.
type connection struct {
	*Server
	conn   net.Conn
	client *session.Client
	ctx    context.Context
	drop   context.CancelFunc

	requests  chan *request
	responses chan []byte
	pushes    chan []byte
	progress  chan protocol.JSONRPCNotification
	// subscribed carries the subscription from initialize to the pusher.
	subscribed chan *session.Subscription
	// initialized and confirmed belong to the goroutine that runs requests.
	initialized bool
	confirmed   time.Time
	// deaf is set while the socket is not being read, so that a client could leave unnoticed.
	deaf       atomic.Bool
	turnedDeaf notify.Signal

	mu      sync.Mutex
	pending map[*request]struct{}
}

func (s *Server) serveConnection(ctx context.Context, conn net.Conn, ip string, who caller.Verdict) {
	c := &connection{
		Server: s, conn: conn, client: s.Hub.Join(TCP, ip),
		requests: make(chan *request, maxQueued), responses: make(chan []byte), pushes: make(chan []byte),
		progress: make(chan protocol.JSONRPCNotification, 16), subscribed: make(chan *session.Subscription, 1),
		pending: map[*request]struct{}{},
	}
	if who != caller.Own {
		c.client.MarkUnverified()
	}
	c.ctx, c.drop = context.WithCancel(s.Protocol.WithContext(withClient(ctx, c.client), c))
	s.Log.Add(entryFor(c.client, audit.Connect, "TCP client connected"))

	var workers sync.WaitGroup
	workers.Go(c.readRequests)
	workers.Go(c.runRequests)
	workers.Go(c.pushTraffic)
	workers.Go(c.watchPeer)
	workers.Go(func() {
		<-c.ctx.Done()
		_ = conn.SetDeadline(time.Now()) // Ends a blocked read or write.
	})
	c.writeLines()
	c.drop()
	workers.Wait()
	select {
	case unused := <-c.subscribed:
		unused.Close()
	default:
	}
	c.client.Leave()
	s.Log.Add(entryFor(c.client, audit.Disconnect, "TCP client left"))
}

// writeLines is the only writer. Responses go before pushes, and a nil response ends the connection.
func (c *connection) writeLines() {
	for {
		var line []byte
		select {
		case line = <-c.responses:
		default:
			select {
			case line = <-c.responses:
			case line = <-c.pushes:
			case notification := <-c.progress:
				line = jsonLine(notification)
			case <-c.ctx.Done():
			}
		}
		if line == nil || c.conn.SetWriteDeadline(time.Now().Add(stuckAfter)) != nil || c.ctx.Err() != nil {
			return
		}
		if _, err := c.conn.Write(line); err != nil {
			return
		}
	}
}

func (c *connection) send(to chan<- []byte, line []byte) {
	select {
	case to <- line:
	case <-c.ctx.Done():
	}
}

// The methods of server.ClientSession.

func (c *connection) Initialize()       {}
func (c *connection) Initialized() bool { return true }
func (c *connection) SessionID() string { return fmt.Sprintf("tcp-%p", c) }

func (c *connection) NotificationChannel() chan<- protocol.JSONRPCNotification { return c.progress }
