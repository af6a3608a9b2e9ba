package tools

import (
	"cmp"
	"context"
	"errors"
	"serialdeck/core/base/notify"
	"serialdeck/core/console/files"
	"serialdeck/core/console/shell"
	"serialdeck/core/protocol/xyzmodem"
	"serialdeck/core/session"
)

const transferJob = "a file transfer"

type checkToolsArgs struct {
	TimeoutMs int `arg:"timeout_ms" default:"10000" range:"1,600000"`
	portArg
}

type transferArgs struct {
	LocalPath    string            `arg:"local_path,required" range:"1,4096" help:"On SerialDeck's machine."`
	RemotePath   string            `arg:"remote_path" range:"0,4096" help:"On the board. To send, a folder or nothing will do."`
	Protocol     xyzmodem.Protocol `arg:"protocol" choices:"xmodem,xmodem-1k,ymodem,zmodem,shell,micropython" help:"Left out: what the board has."`
	Command      string            `arg:"command" range:"0,4096" help:"Starts the board's side, such as loady. Sent as given."`
	StartCommand bool              `arg:"start_command" default:"true" help:"False if it is already waiting."`
	TimeoutMs    int               `arg:"timeout_ms" default:"10000" range:"1,600000" help:"For each answer."`
	backgroundArg
	portArg
}

type sendFileArgs struct {
	transferArgs
	Overwrite *bool `arg:"overwrite" help:"False keeps a file that the board has. Left out, that is replaced."`
}

type receiveFileArgs struct {
	transferArgs
	Overwrite bool `arg:"overwrite" default:"false" help:"Replace local_path if it exists."`
}

func fileTools() []Tool {
	return []Tool{
		declare(Tool{
			Name: "serial_check_modem_tools", Nature: Adjusts, errors: faultsAsResults,
			Description: "Ask a shell which lrzsz programs it has. The transfers do this by themselves.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a checkToolsArgs) (*result, error) {
				has, err := shell.Has(ctx, c.client, t, files.Programs, notify.Millis(a.TimeoutMs))
				return fields(struct {
					Tools map[string]bool `json:"tools"`
				}{has}), err
			})),
		declare(Tool{
			Name: "serial_send_file", Nature: Acts, errors: faultsAsResults, jobName: transferJob,
			Description: "Put a file, or what differs of a folder, on a board at a shell, U-Boot or MicroPython prompt. It " +
				"starts the board's side itself, and needs no lrzsz.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a sendFileArgs) (*result, error) {
				request := a.request(ctx, c)
				request.KeepRemote = !valueOr(a.Overwrite, true)
				results, err := c.Files.Send(ctx, c.client, t, request)
				answer, err := a.report(results, "", err)
				if err == nil && request.KeepRemote && results[0].Replaced == nil {
					addNotes(answer, "overwrite had no effect: your own command decides what the board keeps.")
				}
				return answer, err
			})),
		declare(Tool{
			Name: "serial_receive_file", Nature: Acts, errors: faultsAsResults, jobName: transferJob,
			Description: "Fetch a file from a board at a shell or MicroPython prompt. It starts the board's side itself, " +
				"and needs no lrzsz. XMODEM pads with 1A bytes.",
		},
			onPort(func(ctx context.Context, c *call, t session.Target, a receiveFileArgs) (*result, error) {
				request := a.request(ctx, c)
				request.Overwrite = a.Overwrite
				results, err := c.Files.Receive(ctx, c.client, t, request)
				return a.report(results, a.RemotePath, err)
			})),
	}
}

func (a transferArgs) needsRemotePath() error {
	if a.StartCommand && a.Command == "" && a.RemotePath == "" {
		return errors.New("remote_path is required to start the board's program for this transfer")
	}
	return nil
}

func (a receiveFileArgs) check() error { return a.needsRemotePath() }

func (a sendFileArgs) check() error {
	if files.CanSendMany(a.Protocol) {
		return nil
	}
	return a.needsRemotePath()
}

func (a transferArgs) request(ctx context.Context, c *call) files.Request {
	return files.Request{
		Protocol: a.Protocol, Local: []string{a.LocalPath}, Remote: a.RemotePath,
		Start: a.StartCommand, Command: a.Command, Timeout: notify.Millis(a.TimeoutMs),
		Progress: func(done, size int64) { c.progress(ctx, float64(done), float64(size), "bytes transferred") },
	}
}

func (a transferArgs) report(results []files.Result, remotePath string, err error) (*result, error) {
	if err != nil {
		return nil, err
	}
	r := results[0]
	if r.IsFromFolder {
		return reportFolder(results), nil
	}
	return fields(struct {
		Protocol   xyzmodem.Protocol `json:"protocol"`
		LocalPath  string            `json:"local_path"`
		RemotePath string            `json:"remote_path"`
		Bytes      int64             `json:"bytes_transferred"`
		SHA256     string            `json:"sha256"`
		Replaced   *bool             `json:"replaced,omitempty"`
	}{r.Protocol, r.Local, cmp.Or(remotePath, r.Remote), r.Bytes, r.SHA256, r.Replaced}), nil
}

func reportFolder(results []files.Result) *result {
	report := struct {
		Protocol  xyzmodem.Protocol `json:"protocol"`
		Sent      []string          `json:"sent"`
		Unchanged int               `json:"unchanged"`
		Bytes     int64             `json:"bytes_transferred"`
	}{Protocol: results[0].Protocol, Sent: []string{}}
	for _, r := range results {
		if r.Unchanged {
			report.Unchanged++
		} else {
			report.Sent, report.Bytes = append(report.Sent, r.Remote), report.Bytes+r.Bytes
		}
	}
	return fields(report)
}
