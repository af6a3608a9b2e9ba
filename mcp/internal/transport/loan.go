package transport

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"serialdeck/core/base/disk"
	"serialdeck/core/base/notify"
	"serialdeck/core/firmware/task"
	"serialdeck/core/record/audit"
	"sync"
	"time"
)

// A loan is one HTTP request that lasts as long as the command, with JSON both ways: a loanRequest, a loanNews that
// the port is free, the exit code, and a loanNews that it is back.
const (
	loanEndpoint = "/loan"
	keyHeader    = "Serialdeck-Key"
)

type loanRequest struct{ Port, Name string }

// loanNews has no Port if the app does not have it open.
type loanNews struct{ Port, Error string }

// keyPath is the file with which the engineer proves to the app on an address who is calling.
func keyPath(configDir, address string) string {
	_, number, _ := net.SplitHostPort(address) // An address with no port names no app.
	return filepath.Join(configDir, "with-"+number+".key")
}

// loanDesk lends ports to serialdeck with. Its key is new at each start, so one that has reached another program is
// of no use.
type loanDesk struct {
	*Server
	key, path string
	loans     sync.WaitGroup
}

func (s *Server) openLoanDesk(address string) *loanDesk {
	d := &loanDesk{Server: s, key: rand.Text(), path: keyPath(s.Hub.Config.Dir(), address)}
	// Without the file, serialdeck with says that it cannot read it.
	_ = os.MkdirAll(filepath.Dir(d.path), 0o700)
	_, _ = disk.ReplaceWithMode(d.path, 0o600, func(w io.Writer) error {
		_, err := io.WriteString(w, d.key)
		return err
	})
	return d
}

func (d *loanDesk) close() {
	d.loans.Wait()
	_ = os.Remove(d.path) // One that stays behind opens nothing.
}

func (d *loanDesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.loans.Add(1)
	defer d.loans.Done()
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // HTTP/1 always can.
	tell := func(port string, err error) {
		news := loanNews{Port: port}
		if err != nil {
			news.Error = err.Error()
		}
		_ = json.NewEncoder(patientWriter{w}).Encode(news) // A caller that has gone is noticed by reading.
		_ = control.Flush()
	}
	defer func() { _ = control.SetReadDeadline(time.Now()) }()
	if subtle.ConstantTimeCompare([]byte(r.Header.Get(keyHeader)), []byte(d.key)) != 1 {
		d.Log.Add(audit.Entry{IP: hostOf(r.RemoteAddr), Action: audit.Refuse, Detail: "a loan without the engineer's key"})
		w.WriteHeader(http.StatusForbidden)
		tell("", errors.New("the key is not this app's; give the --config-dir that the app was started with"))
		return
	}
	const longestMessages = 16 << 10
	var request loanRequest
	messages := json.NewDecoder(io.LimitReader(r.Body, longestMessages))
	if err := messages.Decode(&request); err != nil {
		tell("", err)
		return
	}
	lent, exitCode := make(chan string, 1), make(chan int, 1)
	run, err := d.Tasks.Borrow(r.Context(), d.Hub.Engineer(), task.Borrowing{
		Port: request.Port, Name: request.Name, Lent: func(port string) { lent <- port }, ExitCode: exitCode,
	})
	if run == nil || err != nil {
		tell("", err)
		return
	}
	tell(<-lent, nil)
	var code int
	if messages.Decode(&code) != nil {
		close(exitCode)
		return
	}
	exitCode <- code
	<-run.Done()
	tell("", run.Outcome().Return)
}

// Borrow has the app free a port, and calls run with its name. If the app does not have the port open, run gets the
// name that was asked for. Borrow returns when the port is back.
func (r *Remote) Borrow(ctx context.Context, configDir, port, name string, run func(port string) (exitCode int)) error {
	key, err := os.ReadFile(keyPath(configDir, r.Address))
	if err != nil && notify.Sleep(ctx, time.Second) == nil { // An app that has just started is still writing it.
		key, err = os.ReadFile(keyPath(configDir, r.Address))
	}
	if err != nil {
		return fmt.Errorf("an app listens on %s, but its key cannot be read; give the --config-dir that it was "+
			"started with: %w", r.Address, err)
	}
	body, sending := io.Pipe()
	defer func() { _ = sending.Close() }()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+r.Address+loanEndpoint, body)
	if err != nil {
		return err
	}
	request.Header.Set(keyHeader, string(key))
	out := json.NewEncoder(sending)
	go func() { _ = out.Encode(loanRequest{port, name}) }() // It ends at the latest when the pipe is closed.
	response, err := direct.Do(request)
	if err != nil {
		return fmt.Errorf("SerialDeck does not answer on %s: %w", r.Address, err)
	}
	defer func() { _ = response.Body.Close() }()
	in := json.NewDecoder(response.Body)
	lent, err := readNews(in)
	if err != nil {
		return fmt.Errorf("the command was not run: %w", err)
	}
	if lent == "" {
		run(port)
		return nil
	}
	err = json.NewEncoder(sending).Encode(run(lent))
	if err == nil {
		_, err = readNews(in)
	}
	if err != nil {
		return fmt.Errorf("the port has not come back: %w", err)
	}
	return nil
}

func readNews(in *json.Decoder) (port string, err error) {
	var news loanNews
	if err := in.Decode(&news); err != nil {
		return "", fmt.Errorf("the app gave no answer (%w)", err)
	}
	if news.Error != "" {
		return "", errors.New(news.Error)
	}
	return news.Port, nil
}
