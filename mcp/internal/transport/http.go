package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"serialdeck/core/access/caller"
	"serialdeck/core/record/audit"
	"strconv"
	"strings"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Endpoint is the path of the HTTP transport. With CompactEndpoint, results say each thing once.
const (
	Endpoint        = "/mcp"
	CompactEndpoint = Endpoint + "?compact=true"
)

// maxHTTPRequests may be under way at once.
const maxHTTPRequests = 256

// anySession issues session ids and demands none, so that a bare POST works and a client outlives a restart.
type anySession struct{}

func (anySession) Generate() string               { return rand.Text() }
func (anySession) Validate(string) (bool, error)  { return false, nil }
func (anySession) Terminate(string) (bool, error) { return false, nil }

type httpFront struct {
	*Server
	transport *server.StreamableHTTPServer
	visitors  *visitors
	slots     chan struct{}
}

func (s *Server) serveHTTP(ctx context.Context, socket net.Listener) {
	front := &httpFront{
		Server: s, visitors: &visitors{server: s, known: map[string]*visitor{}}, slots: make(chan struct{}, maxHTTPRequests),
	}
	front.transport = server.NewStreamableHTTPServer(s.Protocol,
		server.WithSessionIdManager(anySession{}), server.WithSessionIdleTTL(time.Hour),
		server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
	routes := http.NewServeMux()
	routes.Handle(Endpoint, front)
	loans := s.openLoanDesk(socket.Addr().String())
	defer loans.close()
	routes.Handle(http.MethodPost+" "+loanEndpoint, loans)
	web := &http.Server{
		Handler: routes, BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, callerKey{}, sync.OnceValue(func() caller.Verdict { return s.callerOf(ctx, conn) }))
		},
		ReadHeaderTimeout: stuckAfter, IdleTimeout: 5 * time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	var workers sync.WaitGroup
	workers.Go(func() { _ = web.Serve(socket) }) // It returns only when it is closed below.
	front.visitors.sweepUntil(ctx)
	_ = web.Close()
	workers.Wait()
	for range maxHTTPRequests { // Every request has seen its context end; wait until they return.
		front.slots <- struct{}{}
	}
	front.visitors.dismiss(time.Now().Add(time.Hour))
	_ = front.transport.Shutdown(context.WithoutCancel(ctx))
}

type callerKey struct{}

// callerOf judges a request's connection, once for all its requests.
func callerOf(r *http.Request) caller.Verdict {
	return r.Context().Value(callerKey{}).(func() caller.Verdict)()
}

// refusal returns the status and reason if the request may not be served. The library checks Host.
func (f *httpFront) refusal(r *http.Request) (int, string) {
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || from.Host != r.Host {
			return http.StatusForbidden, "a request from another web origin"
		}
	}
	if callerOf(r) == caller.Stranger {
		return http.StatusForbidden, strangerRefusal
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if f.Token != "" && (!strings.EqualFold(scheme, "Bearer") || !f.admits(token)) {
		return http.StatusUnauthorized, "a wrong or missing token"
	}
	return 0, ""
}

func (f *httpFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	default:
		http.Error(w, "Refused: too many requests are under way", http.StatusServiceUnavailable)
		return
	}
	if status, reason := f.refusal(r); status != 0 {
		f.Log.Add(audit.Entry{IP: hostOf(r.RemoteAddr), Action: audit.Refuse, Detail: reason})
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		http.Error(w, "Refused: "+reason, status)
		return
	}
	message, ok := peek(w, r)
	if !ok {
		return
	}
	id := r.Header.Get(server.HeaderKeySessionID)
	if id == "" && message.Method == string(protocol.MethodNotificationCancelled) {
		// Callers with no session share request ids, so this could end someone else's call. They cancel by hanging up.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	isCompact, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("compact"), "false"))
	if err != nil {
		http.Error(w, "Refused: compact must be true or false", http.StatusBadRequest)
		return
	}
	v := f.visitors.enter(r, message)
	ctx := context.WithValue(withClient(r.Context(), v.client), compactKey{}, isCompact)
	f.transport.ServeHTTP(patientWriter{w}, r.WithContext(ctx))
	f.visitors.exit(v.visitor, w.Header().Get(server.HeaderKeySessionID), r.Method == http.MethodDelete)
}

// peek reads the body and puts it back. It answers the request itself if it cannot.
func peek(w http.ResponseWriter, r *http.Request) (message envelope, ok bool) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(stuckAfter))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxMessage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "Refused: "+errTooLong.Error(), http.StatusRequestEntityTooLarge)
	}
	if err != nil {
		return message, false
	}
	_ = control.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, &message) // The library reports a malformed message.
	if tooManyValues(body) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(errorLine(message.ID, protocol.INVALID_PARAMS, "Refused: "+errTooManyValues.Error()))
		return message, false
	}
	return message, true
}

// patientWriter drops a client that stops reading its response.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stuckAfter))
	return w.ResponseWriter.Write(p)
}

func (w patientWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }
