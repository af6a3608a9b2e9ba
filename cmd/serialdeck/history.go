package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"serialdeck/core/analyse/formats"
	"serialdeck/core/analyse/recorder"
	"serialdeck/core/app"
	"serialdeck/core/app/workspace"
	"serialdeck/core/base/disk"
	"serialdeck/core/base/notify"
	"serialdeck/core/record/history"
	"serialdeck/core/record/journal"
	"serialdeck/core/record/lines"
	"serialdeck/core/text/vt"
	"serialdeck/core/text/when"
	"strings"
	"text/tabwriter"
	"time"
)

// historyCommand is one use of serialdeck history.
type historyCommand struct {
	folders
	port, export string
	times        when.Range
	filter       lines.Filter
	follow       bool
}

func parseHistory(args []string) (h historyCommand, err error) {
	flags := flag.NewFlagSet("history", flag.ContinueOnError)
	h.declare(flags)
	since, until, grep := flags.String("since", "", ""), flags.String("until", "", ""), flags.String("grep", "", "")
	flags.BoolVar(&h.follow, "follow", false, "")
	flags.StringVar(&h.export, "export", "", "")
	rest, err := parse(flags, args)
	if err != nil {
		return h, err
	}
	if strings.EqualFold(*since, "all") {
		*since = ""
	}
	h.port = strings.Join(rest, " ")
	h.times, err = when.ParseRange(*since, *until, time.Now())
	if err == nil && *grep != "" {
		h.filter.Only, err = lines.NewSearch(lines.Regexp, *grep)
	}
	switch {
	case err != nil:
	case len(rest) > 1:
		err = errors.New("history takes one port; put a name or a time that has a blank in quotes")
	case h.port == "" && (h.times != when.Range{} || *grep != "" || h.follow || h.export != ""):
		err = errors.New("name a port; serialdeck history alone lists those that have a history")
	case h.follow && (*until != "" || h.export != ""):
		err = errors.New("--follow cannot be given with --until or --export")
	case *grep != "" && app.IsCaptureName(h.export):
		err = errors.New("--grep chooses lines, so it cannot be used for a capture")
	}
	if err != nil {
		return h, usageError{err}
	}
	err = h.useDefaults()
	return h, err
}

func showHistory(ctx context.Context, args []string) error {
	h, err := parseHistory(args)
	if err != nil {
		return err
	}
	store := history.OpenToRead(h.historyDir, func(error) {}) // What cannot be read ends the command with an error.
	defer store.Close()
	all, unreadable := recorder.List(ctx, store)
	if h.port == "" {
		return errors.Join(listDevices(all, store.Dir()), unreadable)
	}
	kept := h.pick(all)
	if kept == nil {
		return errors.Join(fmt.Errorf("%s has no history in %s%s", h.port, store.Dir(), recorder.DescribeOthers(all)),
			unreadable)
	}
	subject, err := recorder.Read(ctx, kept.Device, "")
	if err != nil {
		return err
	}
	readFault, span := history.WatchReads(subject.Journal), subject.Journal.Within(h.times)
	switch {
	case h.follow:
		err = h.followDevice(ctx, kept.Device, span.From)
	case h.export != "":
		_, err = disk.Replace(h.export, func(out io.Writer) error { return h.write(ctx, out, subject, span) })
	default:
		err = h.write(ctx, os.Stdout, subject, span)
	}
	return errors.Join(err, readFault())
}

// pick also takes a profile's name.
func (h historyCommand) pick(all []recorder.Kept) *recorder.Kept {
	if kept := recorder.Pick(all, h.port, ""); kept != nil {
		return kept
	}
	profiles, _ := workspace.OpenProfiles(h.configDir) // Those that can be read will do.
	if profile, err := profiles.Get(h.port); err == nil {
		return recorder.Pick(all, profile.Device.Name, profile.Device.Identity)
	}
	return nil
}

func listDevices(all []recorder.Kept, dir string) error {
	if len(all) == 0 {
		warn("there is no history in " + dir)
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "PORT\tFROM\tTO\tBYTES\tON DISK\tUSB") // Flush tells.
	for _, kept := range all {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", vt.Plain(kept.Title), kept.First.Format(time.DateTime),
			kept.Last.Format(time.DateTime), kept.Held.Size(), kept.Device.Size(),
			vt.Plain(strings.TrimRight(kept.Identity, ":")))
	}
	return table.Flush()
}

func (h historyCommand) write(ctx context.Context, out io.Writer, s recorder.Subject, span journal.Span) error {
	if app.IsCaptureName(h.export) {
		library, err := formats.OpenLibrary(h.configDir)
		if err != nil {
			warn(err) // The capture then names no format.
		}
		_, err = app.SaveCapture(ctx, out, s, span, library)
		return err
	}
	return h.filter.Export(ctx, out, s.Journal, s.Lines(), span)
}

// followDevice prints what the app writes, until ctx ends.
// A line is held back until it is finished, or has stood a while.
func (h historyCommand) followDevice(ctx context.Context, device *history.Device, from int64) error {
	const lookInterval, unfinishedWait = 250 * time.Millisecond, 3 * time.Second
	for floor := int64(0); ctx.Err() == nil; floor = from {
		subject, err := recorder.Read(ctx, device, "")
		if err != nil && ctx.Err() == nil {
			return err
		}
		j, options := subject.Journal, subject.Lines()
		to := j.End()
		for last := range lines.Scan(j, options, max(to-1, from), to) {
			isGrowing := last.Kind == journal.Received && last.Data[len(last.Data)-1] != '\n'
			if isGrowing && time.Since(j.TimeAt(to)).Abs() < unfinishedWait {
				to = max(last.Offset, from)
			}
		}
		options.Floor = floor // The start of a line that has been printed is not printed again.
		if err := h.filter.Export(ctx, os.Stdout, j, options, journal.Span{From: from, To: to}); ctx.Err() == nil &&
			err != nil {
			return err
		}
		from = max(from, to)
		_ = notify.Sleep(ctx, lookInterval) // The loop's condition notices a cancel.
	}
	return nil
}
