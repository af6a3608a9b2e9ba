package share

import (
	"bytes"
	"errors"
	"net"
	"os"
	"regexp"
	"serialdeck/core/base/coded"
	"slices"
	"time"
)

const (
	// longestRequestLine is how much of what looks like a URL is read before it is taken for one.
	longestRequestLine = 8192
	// methodTime is how long bytes that begin like a method are held, and pathTime those that have gone on like a URL.
	methodTime, pathTime = 200 * time.Millisecond, 2 * time.Second
)

var (
	errHTTP = coded.Errorf("began_http_request", "it began as an HTTP request, so nothing was written")

	methods     = []string{"GET ", "POST ", "PUT ", "HEAD ", "OPTIONS ", "DELETE ", "PATCH ", "CONNECT ", "TRACE "}
	requestLine = regexp.MustCompile(`^[A-Z]{3,12} \S+ HTTP/`)
	partOfLine  = regexp.MustCompile(`^[A-Z]+ (?:/|\*|http)\S*(?: (?:H(?:T(?:TP?)?)?)?)?$`)
)

// readOpening returns a connection's first bytes, unless they come from a browser.
// Any web page can make one send a request here.
func readOpening(conn net.Conn) ([]byte, error) {
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }() // The next read meets any fault.
	var first []byte
	buffer := make([]byte, longestRequestLine)
	for {
		n, err := conn.Read(buffer)
		first = append(first, buffer[:n]...)
		hold := holdTime(first)
		switch {
		case requestLine.Match(first), isTLSHello(first), hold > 0 && len(first) >= longestRequestLine:
			return nil, errHTTP
		case errors.Is(err, os.ErrDeadlineExceeded):
			return first, nil
		case err != nil, hold == 0:
			return first, err
		}
		_ = conn.SetReadDeadline(time.Now().Add(hold))
	}
}

// holdTime is how long to wait for more of what may become a request line.
func holdTime(first []byte) time.Duration {
	switch {
	case partOfLine.Match(first):
		return pathTime
	case slices.ContainsFunc(methods, func(method string) bool { return bytes.HasPrefix([]byte(method), first) }):
		return methodTime
	}
	return 0
}

// isTLSHello recognises the start of an https request: a handshake record that holds a client's hello.
func isTLSHello(b []byte) bool {
	return len(b) > 10 && b[0] == 0x16 && b[1] == 3 && b[5] == 1 && b[6] == 0 && b[9] == 3
}
