//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"serialdeck/core/rig"
	"serialdeck/mcp/mcptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAShellViAndZModemWorkThroughSer2netAndSurviveItsRestart(t *testing.T) {
	for _, scheme := range []string{"tcp", "rfc2217"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			dir, url := t.TempDir(), scheme+"://"+rig.FreeAddress(t)
			board := rig.Shell(t, dir, "dash")
			stop := rig.Ser2net(t, url, board.Name)
			ai := startHeadless(t, url).client("agent")
			data := make([]byte, 200_000)
			_, _ = rand.NewChaCha8([32]byte{}).Read(data)
			local := filepath.Join(t.TempDir(), "image")
			require.NoError(t, os.WriteFile(local, data, 0o600))
			for round := range 2 {
				require.Equal(t, "42\n", execute(ai, `{"command":"rm -f note image; echo $((6*7))"}`).Output)
				wait(ai, `{"send":"busybox vi note","patterns":["- note"]}`)
				ai.Call("serial_screen", `{"keys":["ihello","escape",":wq","enter"],"settle_ms":1000}`)
				require.Equal(t, "hello\n", execute(ai, `{"command":"cat note"}`).Output)
				ai.Call("serial_send_file", fmt.Sprintf(`{"local_path":%q}`, local))
				ai.Call("serial_receive_file",
					fmt.Sprintf(`{"local_path":"%s.back","remote_path":"image","overwrite":true}`, local))
				back, err := os.ReadFile(local + ".back")
				require.NoError(t, err)
				require.True(t, bytes.Equal(data, back))
				if round == 1 {
					break
				}
				stop()
				rig.Eventually(t, "the loss is noticed", func() bool {
					return strings.Contains(ai.Call("serial_status", `{}`), "refused")
				})
				ai.Refused("serial_write", `{"data":"touch replayed\n"}`)
				rig.Ser2net(t, url, board.Name)
				rig.Eventually(t, "it is back", func() bool {
					return strings.Contains(ai.Call("serial_status", `{}`), `"state":"open"`)
				})
			}
			require.NoFileExists(t, filepath.Join(dir, "replayed"))
			require.Contains(t, ai.Call("serial_history", `{"pattern":"^42"}`), `"total_matches":2`)
			if scheme == "tcp" {
				require.Contains(t, ai.Refused("serial_configure", `{"baud_rate":9600}`), "carries no line settings")
				require.Contains(t, ai.Refused("serial_set_control", `{"dtr":true}`), "no signal changed")
				require.Contains(t, ai.Call("serial_status", `{}`), `"state":"open"`)
			} else {
				require.Contains(t, ai.Call("serial_configure", `{"baud_rate":9600}`), `"baud_rate":9600`)
				require.Contains(t, ai.Into(new(struct{}), "serial_set_control", `{"dtr":true}`), "does not acknowledge DTR")
			}
		})
	}
}

// host serves each connection on loopback, and counts them.
func host(t *testing.T, serve func(net.Conn)) (address string, connections *atomic.Int32) {
	t.Helper()
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	connections = new(atomic.Int32)
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			connections.Add(1)
			go func() {
				defer func() { _ = conn.Close() }()
				serve(conn)
			}()
		}
	}()
	return socket.Addr().String(), connections
}

func echoes(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func TestAnAssistantReachesOnlyHostsThatTheEngineerAllows(t *testing.T) {
	allowed, _ := host(t, echoes)
	other, connections := host(t, echoes)
	own, shared := rig.FreeAddress(t), rig.FreeAddress(t)
	ownByName := strings.Replace(own, "127.0.0.1", "localhost", 1)
	app := startHeadless(t, "--allow-host", allowed, "--bind", own, "--allow-host", ownByName, "--allow-host", shared,
		"--share", rig.NewPty(t).Name+"=tcp://"+shared)
	ai := app.client("agent")
	open := func(url string) string { return fmt.Sprintf(`{"port":%q}`, url) }
	require.Contains(t, ai.Call("serial_open", open("socket://"+allowed)), "raw TCP")
	require.Equal(t, "hi\n", ai.Call("serial_run_command", fmt.Sprintf(`{"command":"hi","port":"TCP://%s"}`, allowed)))
	require.Contains(t, ai.Refused("serial_open", open("tcp://"+other)), "--allow-host "+other)
	ai.Fails("connect", open("rfc2217://"+other), -1, "--allow-host")
	require.Zero(t, connections.Load())
	for _, address := range []string{ownByName, shared} {
		require.Contains(t, ai.Refused("serial_open", open("tcp://"+address)), "own servers")
	}

	_, stderr, code := runOnce(t, "--headless", "--tcp", "off", "--bind", "off", "--share",
		rig.NewPty(t).Name+"=tcp://0.0.0.0:0")
	require.NotZero(t, code)
	require.Contains(t, stderr, "--share-public")
}

func TestTheWindowAsksAboutAHostEachTimeAndSharesAPort(t *testing.T) {
	address, connections := host(t, echoes)
	device := rig.NewPty(t)
	app := startWindow(t, device.Name)
	app.find("button", "Disconnect")
	ai := app.client("agent")
	for _, answer := range []string{"Allow once", "Deny"} {
		ai.Send(mcptest.Request(1, "serial_open", fmt.Sprintf(`{"port":"tcp://%s"}`, address)))
		app.clickOn(app.shows("button", answer, "true"))
		require.Equal(t, answer == "Deny", ai.Response().Result.IsError)
		ai.Try("serial_close", fmt.Sprintf(`{"port":"tcp://%s"}`, address))
	}
	require.EqualValues(t, 1, connections.Load())

	shared := rig.FreeAddress(t)
	app.choose("Port", "Share with other programs…")
	app.fill(app.shows("entry", "", "127.0.0.1:4000"), "tcp://"+shared)
	app.find("text", "is shared at")
	_, err := io.WriteString(rig.Dial(t, shared), "hello\n")
	require.NoError(t, err)
	device.Expect("hello\n")
	app.find("view", `→ peer 127.0.0.1:\d+: hello`)
	app.find("text", `115200 8N1.*in use by peer`)
}

func TestThirtyTwoNetworkPortsWhileOneHostHangs(t *testing.T) {
	hung, _ := host(t, func(net.Conn) { <-t.Context().Done() })
	addresses, args := []string{hung}, []string{"--allow-host", hung}
	for range 31 {
		address, _ := host(t, echoes)
		addresses, args = append(addresses, address), append(args, "--allow-host", address)
	}
	app := startHeadless(t, args...)
	ai, stuck := app.client("agent"), app.client("stuck")
	for _, address := range addresses {
		ai.Call("serial_open", fmt.Sprintf(`{"port":"tcp://%s","timeout_ms":600000}`, address))
	}
	stuck.Send(mcptest.Request(1, "serial_write",
		fmt.Sprintf(`{"port":"tcp://%s","data":%q}`, hung, strings.Repeat("x", 4_000_000))))
	rig.Eventually(t, "the write has begun", func() bool {
		return strings.Contains(ai.Call("serial_history", fmt.Sprintf(`{"port":"tcp://%s","last_lines":1}`, hung)), "xxx")
	})
	for _, address := range addresses[1:] {
		require.Equal(t, address+"\n", ai.Call("serial_run_command",
			fmt.Sprintf(`{"port":"tcp://%s","command":%[1]q,"max_bytes":%[2]d}`, address, len(address)+1)))
	}
	require.Equal(t, 32, strings.Count(ai.Call("serial_status", `{}`), `"state":"open"`))
	ai.Call("serial_close", fmt.Sprintf(`{"port":"tcp://%s"}`, hung))
	require.Regexp(t, `\d+ of 4000000 bytes were sent`, stuck.Response().Result.Content[0].Text)
}

func TestADriverWithoutRS485Refuses(t *testing.T) {
	_, ai := headlessOnPty(t)
	ai.Fails("set_config", `{"key":"rs485","value":true}`, -1, "no RS-485 direction control")
	require.Equal(t, "false", ai.Call("get_config", `{"key":"rs485"}`))
	require.Contains(t, ai.Call("serial_configure", `{"parity":"mark"}`), `"parity":"mark"`)
}

// BenchmarkShare times a raw TCP client of a share, and of ser2net as it comes and with its character delay off.
func BenchmarkShare(b *testing.B) {
	for _, server := range []string{"serialdeck", "ser2net", "ser2net-tuned"} {
		b.Run(server, func(b *testing.B) {
			device, address := rig.NewPty(b), rig.FreeAddress(b)
			switch server {
			case "serialdeck":
				startHeadless(b, "--share", device.Name+"=tcp://"+address)
			case "ser2net":
				rig.Ser2net(b, "tcp://"+address, device.Name)
			default:
				rig.Ser2net(b, "tcp://"+address, device.Name, "chardelay: false", "dev-to-net-bufsize: 65536",
					"net-to-dev-bufsize: 65536")
			}
			conn := rig.Dial(b, address)
			require.NoError(b, conn.SetDeadline(time.Now().Add(2*time.Minute)))
			pass := func(from io.Writer, to io.Reader, data []byte) {
				_, err := from.Write(data)
				require.NoError(b, err)
				_, err = io.CopyN(io.Discard, to, int64(len(data)))
				require.NoError(b, err)
			}
			times := make([]time.Duration, 2000)
			for i := range times {
				began := time.Now()
				pass(conn, device, []byte("AT\r\n"))
				pass(device, conn, []byte("OK\r\n"))
				times[i] = time.Since(began)
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "round-trip-µs")
			flood := bytes.Repeat([]byte("0123456789abcde\n"), 1<<20)
			for unit, ends := range map[string][2]io.ReadWriter{
				"from-device-MB/s": {device, conn},
				"to-device-MB/s":   {conn, device},
			} {
				began := time.Now()
				written := rig.Async(func() (int, error) { return ends[0].Write(flood) })
				_, err := io.CopyN(io.Discard, ends[1], int64(len(flood)))
				require.NoError(b, err)
				_, err = written()
				require.NoError(b, err)
				b.ReportMetric(float64(len(flood))/1e6/time.Since(began).Seconds(), unit)
			}
		})
	}
}
