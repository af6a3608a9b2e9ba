package capture

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"serialdeck/core/access"
	"serialdeck/core/base/coded"
	"serialdeck/core/base/disk"
	"serialdeck/core/protocol/frame"
	"serialdeck/core/protocol/uart"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"strings"
	"time"
)

// reader returns a file's next entry, whose data is valid until the next call, or io.EOF.
type reader func() (entry, error)

// contents is a file that is being read.
type contents struct {
	next reader
	// format is the frame format that the file names, or that its packets have. It may be nil.
	format *frame.Format
	// caveat, if set, says what of the file has been left out so far.
	caveat func() string
}

const readBuffer = 64 << 10

// otherKinds are files that are opened by mistake, by their first bytes. A raw log can hold anything else.
var otherKinds = map[string]string{
	"PK\x03\x04":   "a zip archive or an office document",
	"\x1F\x8B\x08": "a gzip archive", "\xFD7zXZ": "an xz archive", "7z\xBC\xAF": "a 7z archive",
	"\x7FELF":    "an ELF program",
	"MZ\x90\x00": "a Windows program", "%PDF-": "a PDF document", "\x89PNG": "a PNG image",
	"\xFF\xD8\xFF\xE0": "a JPEG image",
	"\xFF\xD8\xFF\xE1": "a JPEG image", "GIF8": "a GIF image",
}

// newReader chooses by the file's first bytes. A log with no times of its own is paced by line, if that is set.
func newReader(ctx context.Context, file *os.File, line uart.Settings) (contents, error) {
	stat, err := file.Stat()
	if err != nil {
		return contents{}, err
	}
	extension := strings.ToLower(filepath.Ext(file.Name()))
	in := bufio.NewReaderSize(file, readBuffer)
	head, _ := in.Peek(64) // The first read reports any error.
	for magic, kind := range otherKinds {
		if bytes.HasPrefix(head, []byte(magic)) {
			return contents{}, coded.Errorf("not_capture_log", "it is %s, and not a capture or a log", kind)
		}
	}
	switch {
	case isPcapng(head) || isPcap(head):
		return openPackets(ctx, io.NewSectionReader(file, 0, stat.Size()))
	case strings.HasPrefix(extension, ".pcap"):
		return contents{}, coded.Errorf("does_not_begin_pcap", "it does not begin as a pcap or pcapng capture does")
	case extension == ".txt" || extension == ".log":
		in = bufio.NewReaderSize(disk.TextReader(in), readBuffer)
		head, _ = in.Peek(64)
	}
	if stampedLine.Match(head) {
		return contents{next: stampedReader(in)}, nil
	}
	return contents{next: rawReader(in, stat.ModTime(), line)}, nil
}

// stampedLine matches the start of a line as lines.Line.Stamped writes it.
var stampedLine = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} (←|→|•) `)

// stampedReader reads SerialDeck's own text logs. A line with no stamp goes with the one before.
func stampedReader(in *bufio.Reader) reader {
	var at time.Time
	return func() (e entry, err error) {
		line, err := in.ReadSlice('\n')
		if len(line) == 0 {
			return e, err
		}
		e.Time, e.Data = at, line
		const arrowAt = len(lines.TimeLayout) + 1
		if len(line) < arrowAt+len("← ") || line[arrowAt] != "←"[0] {
			return e, nil
		}
		e.Time, err = time.ParseInLocation(lines.TimeLayout, string(line[:arrowAt-1]), time.Local)
		if err != nil {
			e.Time = at
			return e, nil //nolint:nilerr // It is an ordinary line.
		}
		at, e.Data = e.Time, line[arrowAt+len("← "):]
		switch string(line[arrowAt : arrowAt+len("←")]) {
		case "•":
			e.Kind, e.Data = journal.Note, bytes.TrimRight(e.Data, "\r\n")
		case "→":
			e.Kind = journal.Sent
			if name, text, named := bytes.Cut(e.Data, []byte("] ")); named && bytes.HasPrefix(name, []byte("[")) {
				e.Origin, e.Data = string(name[1:]), text
			}
			if e.Origin == access.EngineerName {
				e.Role = access.Engineer
			}
		}
		return e, nil
	}
}

func rawReader(in io.Reader, at time.Time, line uart.Settings) reader {
	buffer := make([]byte, readBuffer)
	if line.BaudRate > 0 {
		buffer = buffer[:min(1+line.BaudRate/500, readBuffer)] // About 20 ms.
	}
	return func() (entry, error) {
		n, err := in.Read(buffer)
		if n == 0 {
			return entry{}, err
		}
		if line.BaudRate > 0 {
			at = at.Add(line.WireTime(n))
		}
		return entry{Record: journal.Record{Time: at, Data: buffer[:n]}}, nil
	}
}
